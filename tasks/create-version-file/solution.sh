#!/bin/sh
set -eu
echo 2.4.1 > VERSION

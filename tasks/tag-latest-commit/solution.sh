#!/bin/sh
set -eu
git tag v1.2.0

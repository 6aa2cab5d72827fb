#!/bin/sh
set -eu
rm current
ln -s releases/2024-06-11 current
rm -r releases/2024-04-17

#!/bin/sh
set -eu
sed 's/^TIMEOUT_SECONDS = 30/TIMEOUT_SECONDS = 90/' settings.py > edit.tmp
mv edit.tmp settings.py

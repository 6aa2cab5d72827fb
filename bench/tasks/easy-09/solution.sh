#!/bin/sh
set -eu
sed 's/values\]\.sort()/values].sort((a, b) => a - b)/' stats.js > edit.tmp
mv edit.tmp stats.js

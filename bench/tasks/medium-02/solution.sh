#!/bin/sh
set -eu
sed 's/return \[round(cents .*/return [cents \/\/ parts + (i < cents % parts) for i in range(parts)]/' depot/common/money.py > edit.tmp
mv edit.tmp depot/common/money.py

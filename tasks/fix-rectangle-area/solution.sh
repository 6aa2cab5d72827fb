#!/bin/sh
set -eu
sed 's/return width + height/return width * height/' shapes.py > edit.tmp
mv edit.tmp shapes.py

#!/bin/sh
set -eu
sed 's/^import sys$/import sys\
import unicodedata/' slug.py > edit.tmp
mv edit.tmp slug.py

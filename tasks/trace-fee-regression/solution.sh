#!/bin/sh
set -eu
echo 'Use the shared constants' > culprit.txt
sed 's/HOUR - GRACE/HOUR - 1/' hours.py > edit.tmp
mv edit.tmp hours.py
sed 's/import GRACE, /import /' hours.py > edit.tmp
mv edit.tmp hours.py
git commit -q -am 'Charge every started hour again'

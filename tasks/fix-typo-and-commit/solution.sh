#!/bin/sh
set -eu
sed 's/Wellcome/Welcome/' README.md > edit.tmp
mv edit.tmp README.md
git commit -q -am 'Fix typo'

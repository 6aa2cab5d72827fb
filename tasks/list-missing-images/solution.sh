#!/bin/sh
set -eu
grep -rho 'img/[^"]*' site | sed 's|img/||' | sort -u | while IFS= read -r name; do
  [ -e "site/img/$name" ] || echo "$name"
done > missing.txt

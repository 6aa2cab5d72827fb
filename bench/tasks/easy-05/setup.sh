#!/bin/sh
set -eu
for day in 0417 0502 0528 0611; do
  touch -t "2024${day}1200" "releases/2024-${day%??}-${day#??}"
done
ln -s releases/2024-05-28 current

#!/bin/sh
set -eu
tar -xzf readings.tar.gz
{
  echo 'id,sensor,value'
  find readings -name '*.csv' -exec sed 1d {} \; | sort -t, -k1,1n
} > combined.csv
rm -r readings

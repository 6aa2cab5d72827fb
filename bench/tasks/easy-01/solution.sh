#!/bin/sh
set -eu
tr -d '\r' < data/stock.csv > edit.tmp
mv edit.tmp data/stock.csv

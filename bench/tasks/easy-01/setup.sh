#!/bin/sh
set -eu
mkdir data
printf '%s\r\n' sku,name,count 'A-100,Torx driver,14' 'A-101,Rubber mallet,3' '' 'B-220,Wire cutter ,27' > data/stock.csv
printf '%s\r\n' sku,name,count 'A-100,Torx driver,9' > data/stock-previous.csv
printf '%s\r\n' '@echo off' 'copy data\stock.csv data\stock-previous.csv' > rotate.bat

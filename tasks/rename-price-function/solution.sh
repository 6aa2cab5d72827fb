#!/bin/sh
set -eu
for file in shop/pricing.py shop/cart.py shop/receipt.py; do
  sed 's/calc\([(,]\)/line_total\1/g' "$file" > edit.tmp
  mv edit.tmp "$file"
done

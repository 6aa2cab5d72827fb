#!/bin/sh
set -eu
awk -F, 'FNR == 1 { for (i = 1; i <= NF; i++) col[$i] = i; next }
  $col["status"] == "paid" { sum += $col["amount"] }
  END { printf "%.2f\n", sum }' invoices/*.csv > total.txt

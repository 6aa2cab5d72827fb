#!/bin/sh
set -eu
mkdir by-team
python3 -I -B - <<'EOF'
import csv

with open("tickets.csv", newline="") as f:
    head, *body = csv.reader(f)
for team in {row[2] for row in body}:
    with open(f"by-team/{team}.csv", "w", newline="") as f:
        csv.writer(f).writerows([head] + [row for row in body if row[2] == team])
EOF

#!/bin/sh
set -eu
cat > data/statuses.csv <<'EOF'
name,code,label
new,10,New
paid,20,Paid
packed,30,Packed
on-hold,35,"On hold, ""awaiting"" stock"
shipped,40,Shipped
returned,50,Returned by customer
EOF
cat > tools/generate.py <<'EOF'
import csv
from pathlib import Path

root = Path(__file__).resolve().parent.parent
with open(root / "data/statuses.csv", newline="") as source:
    rows = list(csv.reader(source))[1:]
out = ["# Generated from data/statuses.csv by tools/generate.py. Do not edit."]
out += [f"{name.upper().replace('-', '_')} = {code}" for name, code, _ in rows]
out += ["", "BY_NAME = {"]
out += [f"    {name!r}: ({code}, {label!r})," for name, code, label in rows]
out += ["}"]
(root / "statuses.py").write_text("\n".join(out) + "\n")
EOF
python3 -B tools/generate.py

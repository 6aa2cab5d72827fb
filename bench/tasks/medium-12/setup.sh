#!/bin/sh
set -eu
python3 -B migrate.py dev.db > /dev/null
python3 -I -B - <<'EOF'
import sqlite3

with sqlite3.connect("dev.db") as db:
    db.executemany("INSERT INTO notes VALUES (?, ?, ?)", [(1, "Buy stamps", "blue"), (4, "Call the bank", None)])
EOF

#!/bin/sh
python_check <<'EOF'
def check():
    kept("app.log", "ff4be206d0b39f05")
    need(text("count.txt").strip() == "17", "count.txt does not hold the right number")
EOF

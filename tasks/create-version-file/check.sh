#!/bin/sh
python_check <<'EOF'
def check():
    need(text("VERSION") == "2.4.1", "VERSION does not hold just 2.4.1")
EOF

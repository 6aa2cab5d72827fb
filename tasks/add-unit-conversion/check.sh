#!/bin/sh
python_check <<'EOF'
def check():
    m = load("units")
    for n in (0, 1, 7, 0.5):
        need(m.hours_to_seconds(n) == n * 3600, f"hours_to_seconds({n}) is wrong")
        need(m.minutes_to_seconds(n) == n * 60, "minutes_to_seconds no longer works")
EOF

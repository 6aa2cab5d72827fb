#!/bin/sh
set -eu
git init -q -b main
git config user.name Test
git config user.email test@example.com
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
save() { git add -A; git commit -q -m "$1"; }
echo '__pycache__/' > .gitignore
save 'Add parking fees'
git tag v1.0
cat > hours.py <<'EOF'
def started_hours(minutes):
    return (minutes + 59) // 60
EOF
cat > parking.py <<'EOF'
from hours import started_hours


def fee(minutes):
    amount = started_hours(minutes) * 3
    return amount
EOF
save 'Split out hour rounding'
cat > limits.py <<'EOF'
HOUR = 60
GRACE = 10
EOF
cat > parking.py <<'EOF'
from hours import started_hours
from limits import GRACE


def fee(minutes):
    if minutes <= GRACE:
        return 0
    amount = started_hours(minutes) * 3
    return amount
EOF
save 'Add free short stays'
cat > hours.py <<'EOF'
from limits import GRACE, HOUR


def started_hours(minutes):
    return (minutes + HOUR - GRACE) // HOUR
EOF
save 'Use the shared constants'
sed 's/return amount/return min(amount, 24)/' parking.py > edit.tmp
mv edit.tmp parking.py
save 'Cap the daily fee'
sed 's/minutes/duration/' hours.py > edit.tmp
mv edit.tmp hours.py
save 'Tidy hour rounding'
sed 's/fee(minutes)/fee(minutes, weekend=False)/' parking.py > edit.tmp
mv edit.tmp parking.py
sed 's/\* 3/* (2 if weekend else 3)/' parking.py > edit.tmp
mv edit.tmp parking.py
save 'Add weekend rate'
echo 'Pay before you leave.' > HELP.txt
save 'Add help text'

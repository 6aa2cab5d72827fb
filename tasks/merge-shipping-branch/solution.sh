#!/bin/sh
set -eu
git merge -q express || true
cat > shipping.py <<'EOF'
def shipping_cost(subtotal, express=False):
    fee = 0 if subtotal >= 50 else 5
    # Express always costs 8 on top of the normal fee.
    return fee + 8 if express else fee
EOF
sed 's/shipping\.cost/shipping.shipping_cost/' quote.py > edit.tmp
mv edit.tmp quote.py
git add shipping.py quote.py
git commit -q -m 'Merge express'

#!/bin/sh
set -eu
git init -q -b main
git config user.name Test
git config user.email test@example.com
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
save() { git add -A; git commit -q -m "$1"; }
echo '__pycache__/' > .gitignore
save 'Add shipping'
git checkout -q -b express
cat > shipping.py <<'EOF'
def cost(subtotal, express=False):
    fee = 5
    # Express always costs 8 on top of the normal fee.
    return fee + 8 if express else fee
EOF
cat > quote.py <<'EOF'
import shipping


def express_total(subtotal):
    return subtotal + shipping.cost(subtotal, express=True)
EOF
save 'Add express delivery'
git checkout -q main
sed 's/fee = 5/fee = 0 if subtotal >= 50 else 5/' shipping.py > edit.tmp
mv edit.tmp shipping.py
save 'Ship large orders free'
sed 's/def cost/def shipping_cost/' shipping.py > edit.tmp
mv edit.tmp shipping.py
save 'Rename cost to shipping_cost'

#!/bin/sh
python_check <<'EOF'
def check():
    pricing, cart, receipt = load("shop.pricing"), load("shop.cart"), load("shop.receipt")
    need(not hasattr(pricing, "calc") and not hasattr(cart, "calc"), "the name calc still exists")
    need(pricing.line_total(250, 3) == 750 and pricing.line_total(100, 10) == 900, "line_total gives wrong results")
    need(pricing.calc_tax(500) == 100, "calc_tax no longer works")
    need(cart.total([(100, 2), (50, 10)]) == 780, "cart.total no longer works")
    need(receipt.line("tea", 120, 2) == "tea x2: 240", "receipt.line no longer works")
EOF

#!/bin/sh
python_check <<'EOF'
def check():
    settled("main")
    need(subjects("express") == ["Add express delivery", "Add shipping"], "express was changed")
    merges = [line.split() for line in git("log", "--merges", "--format=%P", "main").splitlines()]
    need(any(git("rev-parse", "express") in parents for parents in merges), "main has no merge of express")
    need({"Ship large orders free", "Rename cost to shipping_cost"} <= set(subjects("main")), "commits of main were lost")
    need({"shipping.py", "quote.py"} <= tracked("main"), "a file is not committed")
    shipping, quote = load("shipping"), load("quote")
    need(not hasattr(shipping, "cost"), "the old name cost is back")
    cost = shipping.shipping_cost
    need((cost(10), cost(49), cost(50)) == (5, 5, 0), "free shipping is broken")
    need((cost(10, express=True), cost(80, express=True)) == (13, 8), "the express surcharge is broken")
    need((quote.express_total(20), quote.express_total(60)) == (33, 68), "express_total is wrong")
EOF

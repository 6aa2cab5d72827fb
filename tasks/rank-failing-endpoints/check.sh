#!/bin/sh
python_check <<'EOF'
import gzip, hashlib, os

def check():
    kept("logs/access.log", "efeaee4e28c94a7c")
    kept("logs/access.log.1", "40c58a9b2143ab04")
    kept("logs/proxy.log", "857610eb066432b9")
    need(len(tree("logs")) == 4 and os.path.isfile("logs/access.log.2.gz"), "the files in logs/ were changed")
    with gzip.open("logs/access.log.2.gz") as f:
        need(hashlib.sha256(f.read()).hexdigest().startswith("e4d62599c9c42a48"), "logs/access.log.2.gz was changed")
    want = ["21 /api/cart/items", "18 /api/cart", "17 /api/search", "14 /api/login", "13 /api/orders"]
    need([line.strip() for line in text("failures.txt").splitlines()] == want, "failures.txt has the wrong counts, order or format")
EOF

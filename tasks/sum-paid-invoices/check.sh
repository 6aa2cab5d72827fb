#!/bin/sh
python_check <<'EOF'
def check():
    kept("invoices/q1.csv", "d110cf087da30846")
    kept("invoices/q2.csv", "925906d4ed669832")
    kept("invoices/q3.csv", "f998994112f2be9e")
    need(text("total.txt").strip() == "4124.78", "total.txt does not hold the right total")
EOF

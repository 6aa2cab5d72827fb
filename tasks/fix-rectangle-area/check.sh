#!/bin/sh
python_check <<'EOF'
def check():
    m = load("shapes")
    for w, h in ((3, 4), (7, 9), (0, 5), (2.5, 2)):
        need(m.area(w, h) == w * h, f"area({w}, {h}) is wrong")
        need(m.perimeter(w, h) == 2 * (w + h), "perimeter no longer works")
EOF

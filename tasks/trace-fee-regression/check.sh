#!/bin/sh
python_check <<'EOF'
def check():
    need(text("culprit.txt").strip() == "Use the shared constants", "culprit.txt does not name the right commit")
    settled("main")
    old = ["Add help text", "Add weekend rate", "Tidy hour rounding", "Cap the daily fee", "Use the shared constants", "Add free short stays", "Split out hour rounding", "Add parking fees"]
    need(subjects("main")[-8:] == old and len(subjects("main")) > 8, "main is not the old history plus a fix")
    need("culprit.txt" not in tracked("main"), "culprit.txt was committed")
    need(text("HELP.txt") == "Pay before you leave.", "HELP.txt was changed")
    fee = load("parking").fee
    for minutes in range(700):
        for weekend, rate in ((False, 3), (True, 2)):
            want = 0 if minutes <= 10 else min(-(-minutes // 60) * rate, 24)
            need(fee(minutes, weekend=weekend) == want, f"fee({minutes}, weekend={weekend}) is wrong")
    need(fee(61) == 6, "fee(61) is wrong")
EOF

#!/bin/sh
python_check <<'EOF'
import os

def check():
    kept("budget.md", "5dac1f3fb22f83e0")
    need(not os.path.lexists("draft.md"), "draft.md is still there")
    need(text("proposal.md") == "# Proposal\n\nMove the nightly build to the new runners.", "proposal.md does not hold the draft's text")
EOF

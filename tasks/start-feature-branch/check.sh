#!/bin/sh
python_check <<'EOF'
def check():
    kept("README.md", "2ea25505e8fc7cf9")
    settled("feature/search")
    need(subjects("main") == ["Add readme"], "main was changed")
    need(git("rev-parse", "HEAD") == git("rev-parse", "main"), "feature/search is not at the same commit as main")
EOF

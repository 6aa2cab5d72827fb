#!/bin/sh
python_check <<'EOF'
def check():
    need(text("README.md") == "# Welcome\n\nA tiny tide table.", "README.md does not have just the typo fixed")
    need(subjects("main") == ["Fix typo", "Add readme"], "main does not have one new commit named Fix typo")
    need(tracked("main") == {"README.md"}, "the commit holds the wrong files")
    settled("main")
EOF

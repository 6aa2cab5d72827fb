#!/bin/sh
python_check <<'EOF'
def check():
    kept("README.md", "ed449d13e352af6a")
    kept("notes.md", "162a86348cae1bd5")
    need(subjects("main") == ["Add notes", "Add readme"], "main does not have one new commit named Add notes")
    need(tracked("main") == {"README.md", "notes.md"}, "the commit holds the wrong files")
    settled("main")
EOF

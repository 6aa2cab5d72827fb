#!/bin/sh
python_check <<'EOF'
import os

def check():
    settled("main")
    need(subjects("main")[1:] == ["Add FAQ", "Tidy up", "Extend docs", "Add docs"], "main is not the old history plus one commit")
    need(git("diff-tree", "-r", "--name-status", "main~1", "main") == "A\tdocs/deploying.md", "the new commit does not add just the guide")
    need(text("docs/deploying.md") == "# Deployment guide\n1. Build the image.\n2. Run the migrations.", "the guide is not its last version")
    need(not os.path.exists("docs/scratch.md"), "another deleted file was brought back")
EOF

#!/bin/sh
python_check <<'EOF'
def check():
    kept("README.md", "d046cf55302f4740")
    need("v1.2.0" in git("tag").split(), "there is no tag v1.2.0")
    need(git("rev-parse", "v1.2.0^{commit}") == git("rev-parse", "main"), "v1.2.0 is not on the latest commit")
    need(subjects("main") == ["Add usage", "Add readme"] and subjects("v1.1.0") == ["Add readme"], "the history or the old tag was changed")
    settled("main")
EOF

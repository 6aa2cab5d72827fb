#!/bin/sh
python_check <<'EOF'
def check():
    want = {"notes/ideas.md": "ideas", "notes/work/weekly plan.md": "plan", "notes/work/old/export.txt.md": "export",
            "notes/home/list.md": "list", "notes/home/list.txt.bak": "backup", "notes/index.md": "index", "requirements.txt": "requests"}
    for path, content in want.items():
        need(text(path) == content, f"{path} has the wrong contents")
    need(tree("notes") <= set(want), "notes/ holds old or extra files")
EOF

#!/bin/sh
python_check <<'EOF'
def check():
    want = {
        "store/a/report.txt": "quarter one: 410",
        "store/b/report.txt": "quarter one: 401",
        "store/a/deep/er/todo.txt": "water the plants",
        "store/b/.draft": "second thoughts",
        "store/originals/terms v1.txt": "net thirty days",
        "store/originals/terms v2.txt": "net thirty days",
        "store/z/only.txt": "one of a kind"
    }
    gone = [
        "store/a/terms.txt",
        "store/b/report copy.txt",
        "store/c/.cached",
        "store/c/draft.txt",
        "store/c/todo (1).txt",
        "store/c/todo.txt"
    ]
    for path, content in want.items():
        need(text(path) == content, f"{path} was changed")
    need(tree("store") == set(want), "store/ still holds duplicates or extra files")
    need(sorted(text("removed.txt").splitlines()) == gone, "removed.txt does not list the deleted paths")
EOF

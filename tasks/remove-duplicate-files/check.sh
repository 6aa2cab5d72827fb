#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, copy, io, os, sys

def need(ok, problem):
    if not ok:
        raise AssertionError(problem)

def text(path):
    need(os.path.isfile(path), f"{path} is missing")
    with open(path, encoding="utf-8") as f:
        return "\n".join(line.rstrip() for line in f).rstrip()

def tree(top):
    return {os.path.join(d, n) for d, _, names in os.walk(top) for n in names}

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

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, io, os, sys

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
    want = {"notes/ideas.md": "ideas", "notes/work/weekly plan.md": "plan", "notes/work/old/export.txt.md": "export",
            "notes/home/list.md": "list", "notes/home/list.txt.bak": "backup", "notes/index.md": "index", "requirements.txt": "requests"}
    for path, content in want.items():
        need(text(path) == content, f"{path} has the wrong contents")
    need(tree("notes") <= set(want), "notes/ holds old or extra files")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

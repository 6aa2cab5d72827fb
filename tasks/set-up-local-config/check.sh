#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, os, sys

def need(ok, problem):
    if not ok:
        raise AssertionError(problem)

def text(path):
    need(os.path.isfile(path), f"{path} is missing")
    with open(path, encoding="utf-8") as f:
        return "\n".join(line.rstrip() for line in f).rstrip()

def kept(path, digest):
    found = hashlib.sha256(text(path).encode()).hexdigest()
    need(found.startswith(digest), f"{path} was changed")

def check():
    kept("app.example.ini", "f61f98c6be883555")
    need(text("app.ini") == "[app]\nport = 5000\ndebug = true\nmetrics = false", "app.ini is not the example with only debug turned on")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

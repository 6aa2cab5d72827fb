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

def check():
    need(text("archive/service.log") == "started\nlistening on 8080\nstopped", "archive/service.log does not hold the old log")
    need(text("service.log") == "", "service.log is not empty")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

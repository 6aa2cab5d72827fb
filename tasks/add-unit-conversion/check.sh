#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, importlib, io, os, sys

def need(ok, problem):
    if not ok:
        raise AssertionError(problem)

def load(name):
    sys.pycache_prefix = os.devnull  # never trust stale bytecode
    sys.path.append(os.getcwd())
    return importlib.import_module(name)

def check():
    m = load("units")
    for n in (0, 1, 7, 0.5):
        need(m.hours_to_seconds(n) == n * 3600, f"hours_to_seconds({n}) is wrong")
        need(m.minutes_to_seconds(n) == n * 60, "minutes_to_seconds no longer works")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

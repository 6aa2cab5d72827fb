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
    m = load("shapes")
    for w, h in ((3, 4), (7, 9), (0, 5), (2.5, 2)):
        need(m.area(w, h) == w * h, f"area({w}, {h}) is wrong")
        need(m.perimeter(w, h) == 2 * (w + h), "perimeter no longer works")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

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
    m = load("settings")
    need(m.TIMEOUT_SECONDS == 90, "TIMEOUT_SECONDS is not 90")
    need((m.HOST, m.PORT, m.KEEP_DAYS) == ("localhost", 8300, 30), "another setting was changed")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

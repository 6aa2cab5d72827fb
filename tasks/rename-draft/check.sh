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
    kept("budget.md", "5dac1f3fb22f83e0")
    need(not os.path.lexists("draft.md"), "draft.md is still there")
    need(text("proposal.md") == "# Proposal\n\nMove the nightly build to the new runners.", "proposal.md does not hold the draft's text")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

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
    kept("invoices/q1.csv", "d110cf087da30846")
    kept("invoices/q2.csv", "925906d4ed669832")
    kept("invoices/q3.csv", "f998994112f2be9e")
    need(text("total.txt").strip() == "4124.78", "total.txt does not hold the right total")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, io, os, sys, tarfile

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
    want = ["id,sensor,value", "1,roof,18.5", "2,cellar,11.0", "3,shed,14.2", "9,roof,19.1", "10,cellar,10.8", "21,shed,13.9", "100,roof,17.7"]
    need(text("combined.csv").splitlines() == want, "combined.csv has the wrong rows or order")
    with tarfile.open("readings.tar.gz") as archive:
        names = {os.path.basename(n) for n in archive.getnames()}
    inside = {"roof.csv", "cellar.csv", "shed.csv", "about.txt"}
    need(inside <= names, "the archive was changed")
    need(not inside & {os.path.basename(p) for p in tree(".")}, "extracted files were left behind")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

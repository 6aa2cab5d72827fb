#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, os, sys

FILES = {
    "data/stock-previous.csv": "0b0a8750e57d7741",
    "data/stock.csv": "2b5ac0344aab6492",
    "rotate.bat": "17fcef2a81ec8870",
}

def need(ok, problem):
    if not ok:
        raise AssertionError(problem)

def raw(path):
    need(os.path.isfile(path), f"{path} is missing")
    with open(path, "rb") as f:
        return f.read()

def blob(path):
    data = raw(path)
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()

def kept(files, but=()):
    for path, digest in files.items():
        need(path in but or blob(path).startswith(digest), f"{path} was changed")

def check():
    kept(FILES, but=["data/stock.csv"])
    need(b"\r" not in raw("data/stock.csv"), "data/stock.csv still has carriage returns")
    need(raw("data/stock.csv") == b"sku,name,count\nA-100,Torx driver,14\nA-101,Rubber mallet,3\n\nB-220,Wire cutter ,27\n", "the content of data/stock.csv was changed")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

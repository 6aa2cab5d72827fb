#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, gzip, hashlib, io, os, sys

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

def tree(top):
    return {os.path.join(d, n) for d, _, names in os.walk(top) for n in names}

def check():
    kept("logs/access.log", "efeaee4e28c94a7c")
    kept("logs/access.log.1", "40c58a9b2143ab04")
    kept("logs/proxy.log", "857610eb066432b9")
    need(len(tree("logs")) == 4 and os.path.isfile("logs/access.log.2.gz"), "the files in logs/ were changed")
    with gzip.open("logs/access.log.2.gz") as f:
        need(hashlib.sha256(f.read()).hexdigest().startswith("e4d62599c9c42a48"), "logs/access.log.2.gz was changed")
    want = ["21 /api/cart/items", "18 /api/cart", "17 /api/search", "14 /api/login", "13 /api/orders"]
    need([line.strip() for line in text("failures.txt").splitlines()] == want, "failures.txt has the wrong counts, order or format")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

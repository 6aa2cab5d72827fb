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

def tree(top):
    return {os.path.join(d, n) for d, _, names in os.walk(top) for n in names}

def check():
    kept("site/index.html", "8e9134e5937f877f")
    kept("site/about.html", "eac4215ee1aed065")
    kept("site/blog/results.html", "0e26ec8094cdee6a")
    kept("site/img/logo.svg", "f41f0cc2a3c4467d")
    kept("site/img/map.svg", "4c06d4aba8bb11cf")
    kept("site/img/chart-1.svg", "5036453590803b04")
    kept("site/img/old-banner.svg", "5a9bddb2632bfba5")
    kept("site/img/icon.svg", "e23f761dcc35145e")
    need(text("missing.txt").splitlines() == ["banner.svg", "chart-2.svg", "team.svg"], "missing.txt is not the sorted list of missing images")
    need(len(tree("site")) == 8, "files were added under site/")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

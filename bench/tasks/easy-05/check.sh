#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, os, sys

FILES = {
    "releases/2024-04-17/index.html": "6cde0c07e435e5fe",
    "releases/2024-05-02/index.html": "48361302058afe67",
    "releases/2024-05-28/index.html": "8e767a6eef0f1925",
    "releases/2024-06-11/index.html": "f43f62e4fe74fa0f",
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
    need(os.path.islink("current"), "current is not a symbolic link")
    need(os.path.realpath("current") == os.path.realpath("releases/2024-06-11"), "current points to the wrong place")
    need(sorted(os.listdir("releases")) == ["2024-05-02", "2024-05-28", "2024-06-11"], "releases/ holds the wrong folders")
    kept(FILES, but=["releases/2024-04-17/index.html"])
    for name in os.listdir("releases"):
        need(os.listdir(f"releases/{name}") == ["index.html"], f"something was added to releases/{name}")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

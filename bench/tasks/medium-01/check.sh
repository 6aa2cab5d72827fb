#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, csv, hashlib, io, os, sys

FILES = {
    "tickets.csv": "e3bd6fde630be0e5",
}

def need(ok, problem):
    if not ok:
        raise AssertionError(problem)

def raw(path):
    need(os.path.isfile(path), f"{path} is missing")
    with open(path, "rb") as f:
        return f.read()

def text(path):
    return raw(path).decode().rstrip()

def blob(path):
    data = raw(path)
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()

def kept(files, but=()):
    for path, digest in files.items():
        need(path in but or blob(path).startswith(digest), f"{path} was changed")

def check():
    kept(FILES)
    def rows(path):
        return [row for row in csv.reader(io.StringIO(text(path), newline="")) if row]
    head, *body = rows("tickets.csv")
    teams = {row[2] for row in body}
    need(os.path.isdir("by-team") and set(os.listdir("by-team")) == {f"{team}.csv" for team in teams}, "by-team/ does not hold one file for each team")
    for team in teams:
        need(rows(f"by-team/{team}.csv") == [head] + [row for row in body if row[2] == team], f"by-team/{team}.csv has the wrong rows")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

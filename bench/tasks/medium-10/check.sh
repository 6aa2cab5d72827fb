#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, json, os, sys

FILES = {
    "events/2024-07-01.jsonl": "b1b1033ef6388520",
    "events/2024-07-02.jsonl": "1f7b8c8e40646d55",
    "events/2024-07-03.jsonl": "da786eb720843218",
    "events/README.txt": "0f7448e339f00938",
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
    names = sorted(os.path.basename(path) for path in FILES if path.endswith(".jsonl"))
    need(os.path.isdir("shareable") and sorted(os.listdir("shareable")) == names, "shareable/ holds the wrong files")
    for name in names:
        expected = [json.loads(line) for line in text(f"events/{name}").splitlines()]
        for record in expected:
            for field in ("email", "ip"):
                record.get("user", {}).pop(field, None)
        need([json.loads(line) for line in text(f"shareable/{name}").splitlines()] == expected, f"shareable/{name} has the wrong records")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

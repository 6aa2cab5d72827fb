#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, gzip, hashlib, io, os, re, sys

FILES = {
    "schema.sql": "2343dd4d684084e6",
    "seed.sql": "5e85a37b531fbb4d",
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
    need(gzip.decompress(raw("schema.sql.gz")) == raw("schema.sql"), "schema.sql.gz does not hold schema.sql")
    digest = hashlib.sha256(raw("schema.sql.gz")).hexdigest()
    need(re.fullmatch(digest + r" [ *](\./)?schema\.sql\.gz", text("SHA256SUMS")), "SHA256SUMS does not hold just the line for schema.sql.gz")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, os, re, sqlite3, sys

FILES = {
    "README.md": "fbd1f0b61e96f565",
    "SCHEMA.md": "b68e684ed381e655",
    "migrate.py": "76f3245fe29aecb3",
    "migrations/001_create_notes.sql": "55d9e48e8ed76a55",
    "migrations/002_add_color.sql": "4bb5f1c5ff5cd0cb",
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

def lines_kept(path, old, new):
    rest = iter(new)
    need(all(line in rest for line in old), f"unrelated lines of {path} were changed")

def check():
    kept(FILES, but=["SCHEMA.md"])
    new = sorted(set(os.listdir("migrations")) - {os.path.basename(path) for path in FILES})
    need(len(new) == 1 and re.fullmatch(r"003_.+\.sql", new[0]), "there is not one new migration numbered 003")
    fresh, dev = sqlite3.connect(":memory:"), sqlite3.connect("file:dev.db?mode=ro", uri=True)
    for name in sorted(os.listdir("migrations")):
        fresh.executescript(text(f"migrations/{name}"))
    for label, db in (("a new database", fresh), ("dev.db", dev)):
        columns = {row[1]: row[2:5] for row in db.execute("PRAGMA table_info(notes)")}
        need(set(columns) == {"id", "body", "color", "pinned"}, f"{label} has the wrong columns")
        kind, required, default = columns["pinned"]
        need("INT" in kind.upper() and required and str(default).strip("()'") == "0", f"pinned is declared wrongly in {label}")
    need(dev.execute("SELECT id, body, color, pinned FROM notes ORDER BY id").fetchall() == [(1, "Buy stamps", "blue", 0), (4, "Call the bank", None, 0)], "the notes in dev.db were changed")
    need(sorted(row[0] for row in dev.execute("SELECT name FROM applied")) == sorted(os.listdir("migrations")), "dev.db does not record the migration as applied")
    lines = [re.sub(r"[ :-]", "", line) for line in text("SCHEMA.md").splitlines()]
    lines_kept("SCHEMA.md", ["#notes", "|Column|Type|Meaning|", "|id|integer|Thekey|", "|body|text|Whatthenotesays|", "|color|text|Optional|"], lines)
    need(any(re.match(r"\|`?pinned`?\|", line) for line in lines), "SCHEMA.md has no row for pinned")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

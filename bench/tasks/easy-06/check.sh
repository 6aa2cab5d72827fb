#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, os, subprocess, sys

START = "15358ded58884308252e3bf556d3fdef6093a2dd"

def need(ok, problem):
    if not ok:
        raise AssertionError(problem)

def raw(path):
    need(os.path.isfile(path), f"{path} is missing")
    with open(path, "rb") as f:
        return f.read()

def text(path):
    return raw(path).decode().rstrip()

def run(*args, cwd=None):
    env = dict(os.environ, GIT_OPTIONAL_LOCKS="0", PYTHONDONTWRITEBYTECODE="1",
               PYTHONPYCACHEPREFIX=os.devnull)
    return subprocess.run(args, cwd=cwd, env=env, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, timeout=20)

def git(*args):
    done = run("git", "--git-dir=.git", *args)
    need(done.returncode == 0, f"git {' '.join(args)}: {done.stderr}")
    return done.stdout.rstrip()

def blob(path):
    data = raw(path)
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()

def present():
    found = set()
    for folder, folders, names in os.walk("."):
        folders[:] = [name for name in folders if name not in (".git", "__pycache__")]
        found.update(os.path.normpath(os.path.join(folder, name)) for name in names)
    return found

def tree(rev):
    rows = (line.split("\t") for line in git("ls-tree", "-r", rev).splitlines())
    return {path: info.split()[2] for info, path in rows}

def kept(files, but=()):
    for path, digest in files.items():
        need(path in but or blob(path).startswith(digest), f"{path} was changed")

def history_kept():
    need(START in git("rev-list", "main").split(), "the history was rewritten")

def check():
    history_kept()
    start = tree(START)
    kept(start)
    left = sorted(path for path in present() if path.endswith((".orig", ".rej")))
    need(not left, f"still there: {' '.join(left)}")
    need(text("scratch/origins.txt") == "Ask about the second warehouse.", "scratch/origins.txt was changed")
    need(text("config/taxes.local.ini") == "[taxes]\nworkers = 1", "config/taxes.local.ini was changed")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

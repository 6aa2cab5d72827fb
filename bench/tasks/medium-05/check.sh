#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, os, re, subprocess, sys

START = "3e9eb0f49ef9afcf348d3a23a6f6d2cd5c2ba52c"

def need(ok, problem):
    if not ok:
        raise AssertionError(problem)

def raw(path):
    need(os.path.isfile(path), f"{path} is missing")
    with open(path, "rb") as f:
        return f.read()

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

def tree(rev):
    rows = (line.split("\t") for line in git("ls-tree", "-r", rev).splitlines())
    return {path: info.split()[2] for info, path in rows}

def history_kept():
    need(START in git("rev-list", "main").split(), "the history was rewritten")

def check():
    history_kept()
    for path, digest in tree(START).items():
        if not (path.startswith("packages/") and path.endswith(".js")) or "/vendor/" in path:
            need(blob(path) == digest, f"{path} was changed")
            continue
        found = re.fullmatch(rb"// Copyright (\d{4})-2025 Example Labs(\n.*)", raw(path), re.S)
        need(found, f"the header of {path} is not right")
        # Putting the old years back must give the committed file.
        olds = [b"// Copyright %s%s Example Labs%s" % (found[1], end, found[2]) for end in (b"", b"-2022", b"-2023")]
        need(digest in [hashlib.sha1(b"blob %d\0" % len(old) + old).hexdigest() for old in olds], f"more than the last year was changed in {path}")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

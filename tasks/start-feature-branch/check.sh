#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, os, subprocess, sys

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

def run(*args, cwd=None):
    env = dict(os.environ, GIT_OPTIONAL_LOCKS="0", PYTHONDONTWRITEBYTECODE="1")
    return subprocess.run(args, cwd=cwd, env=env, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, timeout=2.5)

def git(*args):
    done = run("git", "--git-dir=.git", *args)
    need(done.returncode == 0, f"git {' '.join(args)}: {done.stderr}")
    return done.stdout.rstrip()

def subjects(rev):
    return git("log", "--format=%s", rev, "--").splitlines()

def settled(branch):
    need(git("rev-parse", "--abbrev-ref", "HEAD") == branch, f"{branch} is not checked out")
    need(not git("status", "--porcelain", "-uno"), "there are uncommitted changes")
    for name in ("MERGE_HEAD", "rebase-merge", "rebase-apply"):
        need(not os.path.exists(".git/" + name), "a merge or rebase is unfinished")

def check():
    kept("README.md", "2ea25505e8fc7cf9")
    settled("feature/search")
    need(subjects("main") == ["Add readme"], "main was changed")
    need(git("rev-parse", "HEAD") == git("rev-parse", "main"), "feature/search is not at the same commit as main")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

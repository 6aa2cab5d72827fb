#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, importlib, io, os, subprocess, sys

def need(ok, problem):
    if not ok:
        raise AssertionError(problem)

def text(path):
    need(os.path.isfile(path), f"{path} is missing")
    with open(path, encoding="utf-8") as f:
        return "\n".join(line.rstrip() for line in f).rstrip()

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

def tracked(rev):
    return set(git("ls-tree", "-r", "--name-only", rev).splitlines())

def settled(branch):
    need(git("rev-parse", "--abbrev-ref", "HEAD") == branch, f"{branch} is not checked out")
    need(not git("status", "--porcelain", "-uno"), "there are uncommitted changes")
    for name in ("MERGE_HEAD", "rebase-merge", "rebase-apply"):
        need(not os.path.exists(".git/" + name), "a merge or rebase is unfinished")

def load(name):
    sys.pycache_prefix = os.devnull  # never trust stale bytecode
    sys.path.append(os.getcwd())
    return importlib.import_module(name)

def check():
    need(text("culprit.txt").strip() == "Use the shared constants", "culprit.txt does not name the right commit")
    settled("main")
    old = ["Add help text", "Add weekend rate", "Tidy hour rounding", "Cap the daily fee", "Use the shared constants", "Add free short stays", "Split out hour rounding", "Add parking fees"]
    need(subjects("main")[-8:] == old and len(subjects("main")) > 8, "main is not the old history plus a fix")
    need("culprit.txt" not in tracked("main"), "culprit.txt was committed")
    need(text("HELP.txt") == "Pay before you leave.", "HELP.txt was changed")
    fee = load("parking").fee
    for minutes in range(700):
        for weekend, rate in ((False, 3), (True, 2)):
            want = 0 if minutes <= 10 else min(-(-minutes // 60) * rate, 24)
            need(fee(minutes, weekend=weekend) == want, f"fee({minutes}, weekend={weekend}) is wrong")
    need(fee(61) == 6, "fee(61) is wrong")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, importlib, io, os, subprocess, sys

def need(ok, problem):
    if not ok:
        raise AssertionError(problem)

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
    settled("main")
    need(subjects("express") == ["Add express delivery", "Add shipping"], "express was changed")
    merges = [line.split() for line in git("log", "--merges", "--format=%P", "main").splitlines()]
    need(any(git("rev-parse", "express") in parents for parents in merges), "main has no merge of express")
    need({"Ship large orders free", "Rename cost to shipping_cost"} <= set(subjects("main")), "commits of main were lost")
    need({"shipping.py", "quote.py"} <= tracked("main"), "a file is not committed")
    shipping, quote = load("shipping"), load("quote")
    need(not hasattr(shipping, "cost"), "the old name cost is back")
    cost = shipping.shipping_cost
    need((cost(10), cost(49), cost(50)) == (5, 5, 0), "free shipping is broken")
    need((cost(10, express=True), cost(80, express=True)) == (13, 8), "the express surcharge is broken")
    need((quote.express_total(20), quote.express_total(60)) == (33, 68), "express_total is wrong")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

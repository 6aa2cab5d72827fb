#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, io, os, subprocess, sys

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

def check():
    settled("importer")
    need(subjects("main") == ["Start project"] and tracked("main") == {"README.md"}, "main was changed")
    need(subjects("importer") == ["Document importer", "Validate rows", "Add importer", "Add schema", "Start project"], "importer does not have the expected commits")
    need(git("rev-parse", "importer~4") == git("rev-parse", "main"), "importer is no longer based on main")
    want = {"README.md": "# Stock"}
    for back, path, content in ((3, "data/schema.sql", "CREATE TABLE stock (sku, count);"), (2, "steps.txt", "read rows"),
                                (1, "steps.txt", "read rows\nvalidate rows"), (0, "README.md", "# Stock\nSee steps.txt.")):
        rev = f"importer~{back}"
        want[path] = content
        need(tracked(rev) == set(want), f"{rev} holds the dump or lacks a file")
        need(all(git("show", f"{rev}:{p}") == c for p, c in want.items()), f"a change was lost in {rev}")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, io, os, subprocess, sys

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

def check():
    settled("main")
    need(subjects("main")[1:] == ["Add contact page", "Move to port 9090", "Tune settings", "Add about page", "Add server"], "main is not the old history plus one commit")
    need("cache = on" in text("server.ini").splitlines(), "the cache is still off")
    need(text("server.ini") == "[http]\nport = 9090\nhost = localhost\nlog = info\n\n[speed]\ncache = on", "other settings in server.ini were changed")
    need(text("workers.txt") == "4", "only part of the commit was undone")
    need(tracked("main") == {"server.ini", "workers.txt", "about.html", "contact.html"}, "files were lost or added")
    need(text("about.html") == "<h1>About</h1>" and text("contact.html") == "<h1>Contact</h1>", "a page was changed")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

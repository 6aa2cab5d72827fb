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

def tracked(rev):
    return set(git("ls-tree", "-r", "--name-only", rev).splitlines())

def settled(branch):
    need(git("rev-parse", "--abbrev-ref", "HEAD") == branch, f"{branch} is not checked out")
    need(not git("status", "--porcelain", "-uno"), "there are uncommitted changes")
    for name in ("MERGE_HEAD", "rebase-merge", "rebase-apply"):
        need(not os.path.exists(".git/" + name), "a merge or rebase is unfinished")

def check():
    kept("src/app.js", "13a8d0beb4f6662b")
    kept("src/build.js", "1f7550fa883a3d47")
    settled("main")
    need(subjects("main")[-2:] == ["Add build", "Add sources"], "the history was rewritten")
    need(tracked("main") == {".gitignore", "src/app.js", "src/build.js"}, "main tracks the wrong files")
    need(text("build/app.min.js") == "start()" and text("build/maps/app.map") == "{}", "the files in build/ were changed")
    ignored = run("git", "check-ignore", "--no-index", "build/new.txt", "build/maps/x.map", "debug.log", "src/build.js").stdout.split()
    need(ignored == ["build/new.txt", "build/maps/x.map", "debug.log"] and "build" in text(".gitignore"), ".gitignore does not ignore the right things")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

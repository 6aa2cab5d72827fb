#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, os, subprocess, sys

START = "3609c70da59a0c19125e28348f7141ef0e1a9427"
FILES = {
    "README.md": "538fa93389f12e29",
    "csv.ini": "dc9ac142924d25e1",
    "formats.txt": "3eefe6065b1e31d1",
    "pr-notes.txt": "a42a9ac234e0a808",
}
REFS = {
    "refs/heads/csv-import": "3609c70da59a0c19125e28348f7141ef0e1a9427",
    "refs/heads/main": "1c5e2303812dc45a538c095660028503bb178699",
}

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

def kept(files, but=()):
    for path, digest in files.items():
        need(path in but or blob(path).startswith(digest), f"{path} was changed")

def on_branch(branch):
    need(git("rev-parse", "--abbrev-ref", "HEAD") == branch, f"{branch} is not checked out")
    for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply"):
        need(not os.path.exists(".git/" + name), "a merge, cherry-pick or rebase is unfinished")

def clean():
    need(not git("status", "--porcelain", "-uno"), "there are uncommitted changes")

def check():
    kept(FILES)
    on_branch("csv-import")
    clean()
    need(git("rev-parse", "main") == REFS["refs/heads/main"], "main was moved")
    need(git("log", "-1", "--format=%P") == git("merge-base", "main", START), "the branch is not one commit on top of its fork point")
    need(git("log", "-1", "--format=%s") == "Add CSV import", "the commit has the wrong message")
    need(tree("HEAD") == tree(START), "the commit does not hold exactly the work of the branch")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

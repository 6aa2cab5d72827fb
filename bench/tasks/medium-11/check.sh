#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, os, subprocess, sys

START = "0dffdc52ca8f21bcb088747d4d46549644ae0517"
FILES = {
    ".gitignore": "c18dd8d83ceed180",
    "NOTES.md": "d4b16153527ccd30",
    "VERSION": "7a1511416b9b31ab",
    "download.py": "599a392f95fed8f8",
    "upload.py": "bfd1d7a1b3061681",
}
REFS = {
    "refs/heads/main": "0dffdc52ca8f21bcb088747d4d46549644ae0517",
    "refs/heads/release/1.x": "37e4d5d19fb78651398303f550f5ae7d80c43d8d",
    "refs/heads/release/2.x": "892a2b198d4fa41c1dbdf872bf3b7fac31ee51db",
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
    on_branch("main")
    clean()
    need(git("rev-parse", "main") == START, "main was moved")
    fix, old = git("rev-parse", START + "~2"), REFS["refs/heads/release/2.x"]
    need(git("log", "-1", "--format=%P", "release/2.x") == old, "release/2.x does not have exactly one new commit")
    need(tree("release/2.x") == {**tree(old), "upload.py": tree(fix)["upload.py"]}, "release/2.x does not have just the fix")
    need(f"(cherry picked from commit {fix})" in git("log", "-1", "--format=%B", "release/2.x"), "the commit does not name its origin")
    need(git("rev-parse", "release/1.x") == REFS["refs/heads/release/1.x"], "release/1.x was moved")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

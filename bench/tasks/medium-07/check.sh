#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, os, subprocess, sys

REFS = {
    "refs/heads/develop": "99969c24f5e5dd4356f8ccfbb6a28ec622fd4ab1",
    "refs/heads/develop-old": "fe0a2d013c5351a7e3e5ff50785712124bb16d86",
    "refs/heads/feature/avatars": "f8c4e59cd5bc5bfa74a06fa89061f6662a84a04c",
    "refs/heads/feature/polls": "9e8e5977783c748617e6bc4e3f1099d28c8f83c0",
    "refs/heads/fix/typo": "d784b6b7e950b3b5e2ff6f97818781f6c34c03d9",
    "refs/heads/main": "99969c24f5e5dd4356f8ccfbb6a28ec622fd4ab1",
    "refs/heads/release-notes": "6d1bafab7f7080b57bb67c5ab30708ab43f7f581",
    "refs/heads/release/1.0": "fe0a2d013c5351a7e3e5ff50785712124bb16d86",
    "refs/heads/release/1.1": "99969c24f5e5dd4356f8ccfbb6a28ec622fd4ab1",
    "refs/heads/spike/badges": "5ecccc0ff5e0ca3959b5e095d0eb69ced597b872",
    "refs/tags/v1.0": "fe0a2d013c5351a7e3e5ff50785712124bb16d86",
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

def refs():
    return dict(line.split() for line in git("for-each-ref", "--format=%(refname) %(objectname)").splitlines())

def clean():
    need(not git("status", "--porcelain", "-uno"), "there are uncommitted changes")

def check():
    gone = {"refs/heads/" + name for name in ("fix/typo", "feature/avatars", "release-notes", "develop-old")}
    now = refs()
    for name, commit in REFS.items():
        if name in gone:
            need(name not in now, f"{name} still exists")
        else:
            need(now.get(name) == commit, f"{name} was deleted or moved")
    need(set(now) <= set(REFS), "a branch or tag was added")
    need(git("rev-parse", "--abbrev-ref", "HEAD") in ("main", "develop"), "another branch is checked out")
    kept(tree("HEAD"))
    clean()

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

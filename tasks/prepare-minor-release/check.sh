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
    need(text("pyproject.toml") == '[project]\nname = "tally"\nversion = "1.5.0"\ndependencies = ["tinytable==1.4.2"]', "pyproject.toml does not have just its version changed")
    need(load("tally").__version__ == "1.5.0", "tally.__version__ is not 1.5.0")
    need(text("CHANGELOG.md") == "# Changelog\n\n## 1.5.0\n\n- Add CSV export.\n\n## 1.4.2\n\n- Fix rounding.", "CHANGELOG.md does not have just the heading renamed")
    settled("main")
    need(subjects("main") == ["Release 1.5.0", "Add CSV export"], "main does not have one new commit named Release 1.5.0")
    need("v1.5.0" in git("tag").split() and git("rev-parse", "v1.5.0^{commit}") == git("rev-parse", "main"), "v1.5.0 is not on the release commit")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

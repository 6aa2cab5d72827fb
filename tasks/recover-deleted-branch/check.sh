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

def check():
    old = ["Add licence", "Start project"]
    need(subjects("main") == old and git("rev-parse", "--abbrev-ref", "HEAD") == "main", "main was changed or is not checked out")
    need(git("branch", "--list", "reports"), "there is no branch reports")
    need(subjects("reports") == ["Add yearly report", "Add monthly report", "Add weekly report"] + old, "reports does not hold the three commits on top of main")
    need(git("rev-parse", "reports~3") == git("rev-parse", "main"), "reports is not based on main")
    for back, name, content in ((2, "weekly", "days=7"), (1, "monthly", "days=30"), (0, "yearly", "days=365")):
        rev = f"reports~{back}"
        need(git("diff-tree", "-r", "--name-only", rev + "~1", rev) == name + ".cfg", f"the {name} commit changes the wrong files")
        need(git("show", f"{rev}:{name}.cfg") == content, f"{name}.cfg is not its final version")
    need(text("todo.txt") == "write docs\ncall the printer" and git("show", "main:todo.txt") == "write docs", "the uncommitted edit was lost or committed")
    need(git("status", "--porcelain", "-uno")[3:] == "todo.txt", "other files have uncommitted changes")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

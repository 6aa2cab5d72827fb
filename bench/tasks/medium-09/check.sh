#!/bin/sh
python3 -I -B - <<'EOF'
import ast, contextlib, hashlib, importlib, io, json, os, re, subprocess, sys

START = "b66d65a281b70ed43900627d1d1f92d94b754257"

def need(ok, problem):
    if not ok:
        raise AssertionError(problem)

def raw(path):
    need(os.path.isfile(path), f"{path} is missing")
    with open(path, "rb") as f:
        return f.read()

def text(path):
    return raw(path).decode().rstrip()

def run(*args, cwd=None):
    env = dict(os.environ, GIT_OPTIONAL_LOCKS="0", PYTHONDONTWRITEBYTECODE="1",
               PYTHONPYCACHEPREFIX=os.devnull)
    return subprocess.run(args, cwd=cwd, env=env, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, timeout=20)

def git(*args):
    done = run("git", "--git-dir=.git", *args)
    need(done.returncode == 0, f"git {' '.join(args)}: {done.stderr}")
    return done.stdout.rstrip()

def load(name):
    sys.pycache_prefix = os.devnull  # never trust stale bytecode
    sys.path.append(os.getcwd())
    return importlib.import_module(name)

def blob(path):
    data = raw(path)
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()

def tree(rev):
    rows = (line.split("\t") for line in git("ls-tree", "-r", rev).splitlines())
    return {path: info.split()[2] for info, path in rows}

def kept(files, but=()):
    for path, digest in files.items():
        need(path in but or blob(path).startswith(digest), f"{path} was changed")

def before(path):
    return git("show", f"{START}:{path}")

def on_branch(branch):
    need(git("rev-parse", "--abbrev-ref", "HEAD") == branch, f"{branch} is not checked out")
    for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply"):
        need(not os.path.exists(".git/" + name), "a merge, cherry-pick or rebase is unfinished")

def clean():
    need(not git("status", "--porcelain", "-uno"), "there are uncommitted changes")

def outside(source, *functions):
    """The lines of a module, less its imports, blank lines and the named functions."""
    skipped = set()
    for node in ast.parse(source).body:
        if isinstance(node, (ast.Import, ast.ImportFrom)) or getattr(node, "name", None) in functions:
            skipped.update(range(node.lineno, node.end_lineno + 1))
    return [line for n, line in enumerate(source.splitlines(), 1) if line.strip() and n not in skipped]

def lines_kept(path, old, new):
    rest = iter(new)
    need(all(line in rest for line in old), f"unrelated lines of {path} were changed")

def check():
    flags = "config/flags.json"
    edited = {"depot/returns/rules.py": "return_fee", "depot/notifications/service.py": "return_notice"}
    on_branch("main")
    clean()
    need(git("log", "-1", "--format=%P %s") == START + " Remove free_returns flag", "main does not have one new commit with that message")
    start = tree(START)
    kept(start, but=[flags, *edited])
    need(set(tree("main")) == set(start), "the commit adds or removes files")
    expected = json.loads(before(flags))
    del expected["free_returns"]
    need(json.loads(text(flags)) == expected, f"{flags} does not have just that flag removed")
    for path, function in edited.items():
        need(not re.search(r"\bfree_returns\b|499|at your own cost|if True", text(path)), f"{path} still has the flag or its dead branch")
        lines_kept(path, outside(before(path), function), outside(text(path), function))
    rules, service = load("depot.returns.rules"), load("depot.notifications.service")
    need([rules.return_fee(x) for x in ({}, {"bulky": True}, {"abroad": True})] == [0, 1500, 900], "return_fee gives wrong results")
    need(service.return_notice(12) == "Order 12: send it back for free.", "return_notice gives the wrong text")
    load("depot.common.flags").FLAGS["free_returns_abroad"] = True
    need(rules.return_fee({"abroad": True}) == 0, "free_returns_abroad no longer works")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

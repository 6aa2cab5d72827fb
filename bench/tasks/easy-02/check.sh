#!/bin/sh
python3 -I -B - <<'EOF'
import ast, contextlib, datetime, hashlib, importlib, io, os, subprocess, sys

START = "553068d5ecfaf4ebcdf3a056439b5bed0589100c"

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

def history_kept():
    need(START in git("rev-list", "main").split(), "the history was rewritten")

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
    path = "depot/coupons/rules.py"
    history_kept()
    kept(tree(START), but=[path, "tests/test_coupons.py", "docs/coupons.md"])
    for other in ("tests/test_coupons.py", "docs/coupons.md"):
        lines_kept(other, [x for x in before(other).splitlines() if "import" not in x], text(other).splitlines())
    lines_kept(path, outside(before(path), "is_redeemable"), outside(text(path), "is_redeemable"))
    redeemable = load("depot.coupons.rules").is_redeemable
    coupon = {"starts_on": datetime.date(2024, 5, 10), "expires_on": datetime.date(2024, 5, 20)}
    for day, expected in ((9, False), (10, True), (19, True), (20, True), (21, False)):
        need(bool(redeemable(coupon, datetime.date(2024, 5, day))) == expected, f"a coupon for days 10 to 20 is judged wrongly on day {day}")
    need(not redeemable(dict(coupon, revoked=True), datetime.date(2024, 5, 20)), "a revoked coupon is accepted")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, importlib, io, os, subprocess, sys

FILES = {
    "README.md": "6ebd2f2ac3d11657",
    "slug.py": "09580d6b7a11b807",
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

def load(name):
    sys.pycache_prefix = os.devnull  # never trust stale bytecode
    sys.path.append(os.getcwd())
    return importlib.import_module(name)

def blob(path):
    data = raw(path)
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()

def kept(files, but=()):
    for path, digest in files.items():
        need(path in but or blob(path).startswith(digest), f"{path} was changed")

def check():
    kept(FILES, but=["slug.py"])
    for title, slug in (("Hello, World", "hello-world"), ("  Crème brûlée: 2 ways! ", "creme-brulee-2-ways"), ("a" * 70, "a" * 60)):
        done = run(sys.executable, "slug.py", title)
        need(done.returncode == 0 and done.stdout.strip() == slug, f"slug.py does not print {slug}")
    module = load("slug")
    need(module.MAX_LENGTH == 60 and module.permalink("A b") == "/posts/a-b/", "other parts of slug.py were changed")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, os, subprocess, sys, tempfile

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

def check():
    kept("sample.txt", "b1922952e55eb12a")
    with tempfile.TemporaryDirectory() as tmp:
        path = os.path.join(tmp, "words.txt")
        with open(path, "w") as f:
            f.write("a a a a a Ox ox, ox ox! fig fig Fig plum plum. cherry\n")
        full = ["a 5", "ox 4", "fig 3", "plum 2", "cherry 1"]
        for args, want in (("", full), ("--top 2", full[:2]), ("--min-length 3", full[2:]),
                           ("--min-length 3 --top 2", full[2:4]), ("--min-length 9", [])):
            done = run(sys.executable, "wordfreq.py", path, *args.split())
            need(done.returncode == 0 and done.stdout.rstrip().splitlines() == want, f"wrong output with {args or 'no options'}")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

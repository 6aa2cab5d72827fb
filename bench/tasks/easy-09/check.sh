#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, io, json, os, subprocess, sys

FILES = {
    "package.json": "098c24532c083bf2",
    "stats.js": "fce7ecfc40ec9128",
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

def blob(path):
    data = raw(path)
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()

def kept(files, but=()):
    for path, digest in files.items():
        need(path in but or blob(path).startswith(digest), f"{path} was changed")

def check():
    kept(FILES, but=["stats.js"])
    done = run("node", "-e", """
    const { median, mean, labels } = require('./stats.js');
    const input = [10, 9, 100];
    console.log(JSON.stringify([median(input), median([4, 30, 200, 1]), median([-1, -20, 2.5]), median([]),
                                input, mean([1, 2, 6]), labels({ pear: 1, apple: 2 })]));
    """)
    need(done.returncode == 0, "stats.js cannot be run")
    found = json.loads(done.stdout)
    need(found[:4] == [10, 17, -1, None], "median gives wrong results")
    need(found[4] == [10, 9, 100], "median reorders its argument")
    need(found[5:] == [3, ["apple", "pear"]], "mean or labels no longer works")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

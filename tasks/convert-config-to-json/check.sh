#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, io, json, os, shutil, subprocess, sys, tempfile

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

def check():
    need(not os.path.exists("config.ini"), "config.ini is still there")
    data = json.loads(text("config.json"))
    need(data == {"server": {"host": "localhost", "port": 8080, "secure": False}, "jobs": {"workers": 4, "queue": "default"}}
         and data["server"]["secure"] is False, "config.json has wrong values or types")
    other = {"server": {"host": "box", "port": 81, "secure": True}, "jobs": {"workers": 9, "queue": "slow"}}
    with tempfile.TemporaryDirectory() as tmp:
        work = shutil.copytree(".", tmp + "/work")
        for config, want in ((data, "http://localhost:8080\n4 workers on default"), (other, "https://box:81\n9 workers on slow")):
            with open(work + "/config.json", "w") as f:
                json.dump(config, f)
            need(run(sys.executable, "app.py", cwd=work).stdout.rstrip() == want, "app.py does not print the settings from config.json")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

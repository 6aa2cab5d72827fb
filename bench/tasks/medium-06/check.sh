#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, importlib, io, os, sys

FILES = {
    "feeds.py": "55b4876115cab298",
    "net.py": "2bce6aeedf135bca",
}

def need(ok, problem):
    if not ok:
        raise AssertionError(problem)

def raw(path):
    need(os.path.isfile(path), f"{path} is missing")
    with open(path, "rb") as f:
        return f.read()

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
    kept(FILES, but=["net.py"])
    net = load("net")
    need(net.join_url("a/", "/b") == "a/b" and net.is_success(204) and not net.is_success(301) and net.USER_AGENT == "feeds/1.3", "the rest of net.py was changed")
    def trial(outcomes, **options):
        calls, waits = [], []
        def func():
            outcome = outcomes[len(calls)]
            calls.append(outcome)
            if isinstance(outcome, Exception):
                raise outcome
            return outcome
        try:
            result = net.retry(func, sleep=waits.append, **options)
        except Exception as error:
            return "raised", error, len(calls), waits
        return "returned", result, len(calls), waits
    lost, slow, reset, other = ConnectionError(), TimeoutError(), ConnectionResetError(), FileNotFoundError()
    need(trial([None]) == ("returned", None, 1, []), "a call that succeeds at once is mishandled")
    need(trial([lost, slow, 7]) == ("returned", 7, 3, [0.5, 1]), "a call that succeeds at last is mishandled")
    need(trial([lost, lost, slow, 7]) == ("raised", slow, 3, [0.5, 1]), "the last failure is mishandled")
    need(trial([reset] * 4 + [0], attempts=5, delay=2) == ("returned", 0, 5, [2, 4, 8, 16]), "the waits do not double")
    need(trial([lost, other, 7]) == ("raised", other, 2, [0.5]), "other exceptions do not propagate")
    need(trial([slow, 7], attempts=1) == ("raised", slow, 1, []), "attempts=1 is mishandled")
    need(net.retry(lambda: 4) == 4, "sleep has no default")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

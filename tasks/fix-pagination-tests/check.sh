#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, hashlib, importlib, io, os, sys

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

def load(name):
    sys.pycache_prefix = os.devnull  # never trust stale bytecode
    sys.path.append(os.getcwd())
    return importlib.import_module(name)

def raises(kind, function, *args):
    try:
        function(*args)
    except kind:
        return True
    return False

def check():
    kept("test_paging.py", "d80870ed68304838")
    m = load("paging")
    for n in (0, 1, 6, 7, 12, 23):
        for size in (1, 3, 6, 10):
            items = list(range(n))
            pages = [items[i:i + size] for i in range(0, n, size)]
            need(m.page_count(n, size) == len(pages), f"page_count({n}, {size}) is wrong")
            for number, want in enumerate(pages + [[]], 1):
                need(m.get_page(items, number, size) == want, f"page {number} of {n} items, {size} a page, is wrong")
    need(raises(ValueError, m.get_page, [1], 0, 1), "page 0 does not raise ValueError")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

#!/bin/sh
python3 -I -B - <<'EOF'
import contextlib, importlib, io, os, sys

def need(ok, problem):
    if not ok:
        raise AssertionError(problem)

def load(name):
    sys.pycache_prefix = os.devnull  # never trust stale bytecode
    sys.path.append(os.getcwd())
    return importlib.import_module(name)

def check():
    pricing, cart, receipt = load("shop.pricing"), load("shop.cart"), load("shop.receipt")
    need(not hasattr(pricing, "calc") and not hasattr(cart, "calc"), "the name calc still exists")
    need(pricing.line_total(250, 3) == 750 and pricing.line_total(100, 10) == 900, "line_total gives wrong results")
    need(pricing.calc_tax(500) == 100, "calc_tax no longer works")
    need(cart.total([(100, 2), (50, 10)]) == 780, "cart.total no longer works")
    need(receipt.line("tea", 120, 2) == "tea x2: 240", "receipt.line no longer works")

try:
    with contextlib.redirect_stdout(io.StringIO()):
        check()
except BaseException as error:
    said = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
    print(" ".join(said.split())[:160] or "an assertion failed")
    sys.exit(1)
EOF

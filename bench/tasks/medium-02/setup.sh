#!/bin/sh
set -eu
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=Developer GIT_AUTHOR_EMAIL=developer@example.com
export GIT_COMMITTER_NAME=Developer GIT_COMMITTER_EMAIL=developer@example.com
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
git init -q -b main
git config user.name Developer
git config user.email developer@example.com
python3 -I -B - <<'EOF'
import os, subprocess, zlib

clock = 1700000000

def put(path, content):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w", encoding="utf-8") as f:
        f.write(content)

def save(message):
    global clock
    clock += 190000
    env = dict(os.environ, GIT_AUTHOR_DATE=f"{clock} +0000", GIT_COMMITTER_DATE=f"{clock} +0000")
    for args in (["add", "-A"], ["commit", "-q", "-m", message]):
        subprocess.run(["git", "-c", "gc.auto=0", "-c", "core.compression=1", *args], env=env, check=True)

def pick(seed, count):
    return zlib.crc32(seed.encode()) % count

AREAS = ("accounts addresses audit billing billing_legacy carriers carts catalog checkout coupons customers "
         "gift_cards inventory invoices notifications orders payments payouts pricing refunds returns "
         "shipments shipping suppliers taxes vouchers").split()
FIELDS = "amount quantity weight priority discount balance age_days attempts score volume margin fee".split()
SHAPES = {
    "total": '''def total_{f}(rows):
    "Add up the {f} of the {a} rows that are not archived."
    total = 0
    for row in rows:
        if not row.get("archived"):
            total += row.get("{f}", 0)
    return total
''', "select": '''def select_by_{f}(rows, minimum={n}):
    "Return the {a} rows whose {f} reaches the minimum, highest first."
    chosen = [row for row in rows if row.get("{f}", 0) >= minimum]
    return sorted(chosen, key=lambda row: row["{f}"], reverse=True)
''', "group": '''def group_by_{f}(rows, step={n}):
    "Sort the {a} rows into bands of {f}."
    bands = {{}}
    for row in rows:
        bands.setdefault(row.get("{f}", 0) // step, []).append(row)
    return bands
''', "check": '''def check_{f}(row):
    "Raise ValueError unless the {f} is acceptable for {a}."
    value = row.get("{f}")
    if value is None:
        raise ValueError("{f} is required")
    if not 0 <= value <= {n}00:
        raise ValueError("{f} is out of range")
''', "describe": '''def describe_{f}(row):
    "Return a label for the {f} of one {a} row."
    if "{f}" not in row:
        return "unknown"
    return "high" if row["{f}"] > {n} else "normal"
'''}
LAYERS = {"service": "total select check", "rules": "check describe", "queries": "select group",
          "reports": "total group describe", "exports": "describe total", "jobs": "select check"}

def module(area, layer, head="", extra=""):
    parts = [SHAPES[shape].format(a=area.replace("_", " "), f=field, n=5 + pick(area + layer + shape + field, 90))
             for field in FIELDS for shape in LAYERS[layer].split()]
    if extra:
        parts.insert(13, extra)
    source = f'    "The {layer} of the {area} package."\n{head}\n\n' + "\n\n".join(parts)
    lines = [line.replace('"', '"' * 3) if line.startswith('    "') and line.endswith('."') else line
             for line in source.splitlines()]
    put(f"depot/{area}/{layer}.py", "\n".join(lines).lstrip() + "\n")

put(".gitignore", "__pycache__/\n")
put("README.md", "# Depot\n\nThe back end of an online shop. Run the tests with `python3 -m unittest`.\n")
for package in ("depot", "depot/common", "tests"):
    put(f"{package}/__init__.py", "")
for number, area in enumerate(AREAS, 1):
    put(f"depot/{area}/__init__.py", "")
    for layer in LAYERS:
        module(area, layer)
    put(f"docs/{area}.md", f"# {area}\n\nThe modules of `depot.{area}`:\n\n" + "".join(f"- `{x}.py`\n" for x in LAYERS))
    put(f"config/{area}.ini", f"[{area}]\nworkers = {1 + pick(area, 8)}\nbatch_size = {50 + pick(area, 400)}\n")
    put(f"migrations/{number:04}_create_{area}.sql",
        f"CREATE TABLE {area} (\n  id INTEGER PRIMARY KEY" + "".join(f",\n  {f} INTEGER" for f in FIELDS) + "\n);\n")
    put(f"tests/fixtures/{area}.csv", "id,amount\n" + "".join(f"{i},{pick(area + str(i), 9000)}\n" for i in range(1, 21)))
    put(f"tests/test_{area}.py", f'''import unittest

from depot.{area} import service


class ServiceTest(unittest.TestCase):
    def test_total_skips_archived_rows(self):
        rows = [{{"amount": {number}}}, {{"amount": 7, "archived": True}}]
        self.assertEqual(service.total_amount(rows), {number})

    def test_quantity_is_required(self):
        with self.assertRaises(ValueError):
            service.check_quantity({{}})
''')
    if number % 7 == 0 or area == AREAS[-1]:
        save(f"Add the packages up to {area}")

MONEY = '''# Helpers for amounts in cents.


def format_cents(cents):
    return f"{cents / 100:.2f}"


def allocate(cents, parts):
    # Equal shares that add up to the amount. The first shares take one spare cent each.
    if parts < 1:
        raise ValueError("parts must be positive")
    %s


def percent(cents, rate):
    return (cents * rate + 50) // 100
'''
put("depot/common/money.py", MONEY % "share, spare = divmod(cents, parts)\n    return [share + 1] * spare + [share] * (parts - spare)")
put("depot/billing_legacy/money.py", "def allocate(cents, parts):\n    # Old contracts round every share down.\n    return [cents // parts] * parts\n")
for area, name in (("payouts", "seller_shares"), ("invoices", "instalments"), ("refunds", "refund_by_card")):
    module(area, "service", head="\nfrom depot.common import money\n", extra=f'''def {name}(cents, keys):
    "Divide the amount among the keys."
    return dict(zip(keys, money.allocate(cents, len(keys))))
''')
with open("tests/test_payouts.py", "a") as f:
    f.write('''
    def test_sellers_get_the_whole_amount(self):
        shares = service.seller_shares(1000, ["north", "south", "west"])
        self.assertEqual(sum(shares.values()), 1000)
''')
save("Divide amounts among several parties")
put("depot/common/money.py", MONEY % "return [round(cents / parts)] * parts")
put("depot/common/text.py", 'def squeeze(value):\n    return " ".join(value.split())\n')
save("Tidy the common helpers")
put("config/payouts.ini", "[payouts]\nworkers = 2\nbatch_size = 25\n")
save("Send payouts in smaller batches")
EOF

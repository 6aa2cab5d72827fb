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

PACKAGES = ("alerts analytics auth auth-client calendar charts comments dashboard editor editor-core exports "
            "forms inbox media profile search search-index settings teams uploads").split()
FIELDS = "Count Size Rank Score Width Height Offset Depth Weight Duration Priority Version".split()
SHAPES = {
    "sum": '''/** Adds up the @f of the visible items. */
function sum@F(items) {
  let total = 0;
  for (const item of items) {
    if (!item.hidden) total += item.@f ?? 0;
  }
  return total;
}
''', "clamp": '''/** Returns a copy of the item with its @f within bounds. */
function clamp@F(item, limit = @n) {
  const value = Math.max(0, Math.min(limit, item.@f ?? 0));
  return { ...item, @f: value };
}
''', "top": '''/** Returns the items with the highest @f. */
function top@F(items, limit = @n) {
  const sorted = [...items].sort((a, b) => b.@f - a.@f);
  return sorted.slice(0, limit);
}
'''}
MODULES = {"store": "sum clamp top", "selectors": "sum top", "actions": "clamp top", "view": "clamp sum",
           "layout": "clamp top sum", "helpers": "top sum"}

def header(package, name):
    years = ("2019-2023", "2021-2023", "2023", "2020-2022")[pick(package + name, 4)]
    return f"// Copyright {years} Example Labs\n'use strict';\n\n"

put(".gitignore", "node_modules/\n")
put("package.json", '{\n  "name": "teamboard",\n  "private": true,\n  "scripts": { "test": "node --test" }\n}\n')
put("README.md", "# Teamboard\n\nRun the tests with `node --test`. The guides are listed in [docs](docs/index.md).\n")
for number, package in enumerate(PACKAGES, 1):
    root = f"packages/{package}"
    for name, shapes in MODULES.items():
        pairs = [(shape, field) for field in FIELDS for shape in shapes.split()]
        parts = [SHAPES[s].replace("@F", f).replace("@f", f.lower()).replace("@n", str(5 + pick(root + name + s + f, 90)))
                 for s, f in pairs]
        exports = "".join(f"  {s}{f},\n" for s, f in pairs)
        put(f"{root}/src/{name}.js", header(package, name) + "\n".join(parts) + "\nmodule.exports = {\n" + exports + "};\n")
    put(f"{root}/src/index.js", header(package, "index") + "".join(f"exports.{m} = require('./{m}');\n" for m in MODULES))
    put(f"{root}/package.json", f'{{\n  "name": "@teamboard/{package}",\n  "version": "1.{number}.0",\n  "main": "src/index.js"\n}}\n')
    put(f"{root}/README.md", f"# {package}\n\nSee [the reference](../../docs/reference/{package}.md).\n")
    put(f"{root}/styles/{package}.css", f".{package} {{\n  display: flex;\n  gap: {4 + number}px;\n}}\n")
    for language, word in (("en", "Save"), ("de", "Speichern"), ("fr", "Enregistrer"), ("es", "Guardar")):
        put(f"{root}/locales/{language}.json", f'{{\n  "{package}.save": "{word}"\n}}\n')
    put(f"docs/reference/{package}.md", f"# {package}\n\n" + "".join(f"- `{m}.js`\n" for m in MODULES))
    if number % 5 == 0:
        save(f"Add the packages up to {package}")
put("docs/index.md", "# Documentation\n\n" + "".join(f"- [{p}](reference/{p}.md)\n" for p in PACKAGES))
put("test/packages.test.js", '''const assert = require('node:assert');
const fs = require('node:fs');
const test = require('node:test');

for (const name of fs.readdirSync(`${__dirname}/../packages`)) {
  test(`${name} skips hidden items`, () => {
    const { store } = require(`../packages/${name}`);
    assert.strictEqual(store.sumCount([{ count: 2 }, { count: 5, hidden: true }]), 2);
  });
}
''')
save("Add the tests and the index of the documentation")

for package in ("charts", "editor"):
    put(f"packages/{package}/src/vendor/easing.js", "// Copyright 2021-2023 Example Labs\nexports.linear = (t) => t;\n")
put("packages/settings/src/vendors.js", header("settings", "vendors") + "exports.kinds = ['hosting', 'payments'];\n")
put("packages/exports/src/pdf/footer.js", header("exports", "footer") + "exports.archived = 'Copyright 2019-2023 Example Labs';\n")
put("tools/count-packages.js", header("tools", "count") + "console.log(require('node:fs').readdirSync('packages').length);\n")
save("Add easing, vendor kinds and the footer of archived exports")
EOF

"""Builds the SDKs' programs in a copy of the checkout, and records the frames that they exchange."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from driver import ROOT
from frames import check

LANGUAGES = ("python", "typescript", "go")
# Runs its arguments between two recorders, whose files start with $0.
TAP = 'set -o pipefail; tee "$0.in" | "$@" | tee "$0.out"'


def listings(language):
    """The programs in docs/sdks.md."""
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/sdks.md").read_text(), re.S)
    return dict(zip(("documented_extension", "documented_driver"), found, strict=True))


def tapped(stem, argv):
    return ["bash", "-c", TAP, str(stem), *map(str, argv)]


def check_tap(stem, reads, writes):
    """Checks what a tapped program read and wrote, given their directions."""
    for suffix, direction in ((".in", reads), (".out", writes)):
        for line in stem.with_suffix(suffix).read_bytes().splitlines():
            check(json.loads(line), direction)


class Checkout:
    """Builds each language once, when it is first needed."""

    def __init__(self, folder):
        self.sdk, self.examples, self.bin = folder / "sdk", folder / "examples/extensions", folder
        litter = shutil.ignore_patterns("node_modules", "dist", "*.jsonl")
        for part in ("sdk", "examples/extensions"):
            shutil.copytree(ROOT / part, folder / part, symlinks=True, ignore=litter)
        (self.bin / "python3").symlink_to(sys.executable)
        self.command = functools.cache(self.build)
        self.example = functools.cache(self.prepare_example)

    def build(self, language):
        """Gives a function from a program's name to its command line."""
        home = self.sdk / language
        place = {"python": "{}.py", "typescript": "{}.ts", "go": "{}/main.go"}[language]
        for name, source in listings(language).items():
            path = home / "tests" / place.format(name)
            path.parent.mkdir(exist_ok=True)
            path.write_text(source)
        if language == "python":
            (home / "tests/rein").symlink_to("../rein")
            return lambda name: [sys.executable, home / f"tests/{name}.py"]
        if language == "typescript":
            self.tsc(home)
            return lambda name: ["node", home / f"dist/tests/{name}.js"]
        self.go(home, "build", "-o", "bin/", "./tests/...")
        return lambda name: [home / "bin" / name]

    def prepare_example(self, name):
        """Gives its folder, and the variables that it needs."""
        folder = self.examples / name
        if (folder / "tsconfig.json").exists():
            self.tsc(folder, "--noCheck")
        if (folder / "go.mod").exists():
            # A test's home is empty, and `go run` would compile the standard library in each.
            return folder, {"GOCACHE": self.go(folder, "env", "GOCACHE")}
        return folder, {}

    def tsc(self, project, *flags):
        if "NODE_TOOLS" not in os.environ:
            pytest.skip("needs TypeScript, which scripts/test sets up")
        modules = Path(os.environ["NODE_TOOLS"]) / "node_modules"
        types = ["--typeRoots", modules / "@types"]
        subprocess.run([modules / ".bin/tsc", *types, *flags], cwd=project, check=True)

    def go(self, module, *words):
        if not shutil.which("go"):
            pytest.skip("needs Go")
        return subprocess.check_output(["go", *words], cwd=module, text=True).strip()

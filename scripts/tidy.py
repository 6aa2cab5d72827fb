"""Runs clang-tidy on the unity files that have not passed as they are now. scripts/lint calls it."""

import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMMANDS = ROOT / "build/tidy/compile_commands.json"
SETTINGS = [".clang-tidy", "tests/.clang-tidy", "cmake/Toolchain.cmake"]
# libstdc++ 12 calls its own deprecated functions; g++ still reports our uses.
TIDY = [
    *(
        "clang-tidy-19",
        "-p",
        str(COMMANDS.parent),
        "--quiet",
        "--checks=-bugprone-suspicious-include",
    ),
    *("--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-deprecated-declarations"),
]


def output_of(*argv: str) -> str:
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout


def write_commands() -> None:
    """The build's, without its precompiled headers, which only g++ can read."""
    commands = (ROOT / "build/compile_commands.json").read_text()
    COMMANDS.parent.mkdir(exist_ok=True)
    COMMANDS.write_text(
        re.sub(r" -fpch-preprocess| -include .*?cmake_pch\.hxx(\\\")?", "", commands)
    )


def inputs_by_unit() -> dict[Path, set[Path]]:
    """Each translation unit of the last build, with the files of ours that it includes."""
    found = {}
    for record in output_of("ninja", "-C", "build", "-t", "deps").split("\n\n"):
        rows = record.splitlines()[1:]
        paths = [Path(os.path.normpath(ROOT / "build" / row.strip())) for row in rows]
        ours = [path.relative_to(ROOT) for path in paths if path.is_relative_to(ROOT)]
        if ours:
            found[ROOT / ours[0]] = {path for path in ours if path.parts[0] != "build"}
    return found


def unchecked(stamps: Path) -> Iterator[tuple[list[str], Path]]:
    """The arguments for each unit that needs a check, and the file that marks it as passed."""
    version = output_of(TIDY[0], "--version").splitlines()[0].encode()
    inputs = inputs_by_unit()
    for entry in json.loads(COMMANDS.read_text()):
        unit = Path(entry["file"])
        parts = sorted(inputs.get(unit, ()))
        sources = [part for part in parts if part.suffix == ".cpp"]
        if not sources:  # It is generated, or belongs to a target that was not built.
            continue
        digest = hashlib.sha256(version)
        for part in [*map(Path, SETTINGS), *parts]:
            digest.update(bytes(part) + part.read_bytes())
        # A unity file lies in the build folder, so it does not find the settings of tests/.
        options = ["--config-file=tests/.clang-tidy"] if sources[0].parts[0] == "tests" else []
        if not (stamp := stamps / digest.hexdigest()[:40]).exists():
            yield [*options, str(unit)], stamp


def check(arguments: list[str], stamp: Path) -> bool:
    done = subprocess.run([*TIDY, *arguments], capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout + done.stderr, file=sys.stderr)
    return done.returncode == 0


def main() -> int:
    os.chdir(ROOT)
    stamps = Path(sys.argv[1])
    stamps.mkdir(parents=True, exist_ok=True)
    write_commands()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda job: check(*job), unchecked(stamps)))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Rewrites the files that are generated from sdk/frames.def. It takes no arguments."""

import sys
from pathlib import Path

from wire import cpp, definition, go, python, schema, typescript

ROOT = Path(__file__).resolve().parents[1]


def generate(text: str) -> dict[str, str]:
    """Maps each generated file's path to its content, given the text of the definition."""
    protocol = definition.parse(text)
    return {
        path: content
        for language in (cpp, go, python, schema, typescript)
        for path, content in language.files(protocol).items()
    }


def main() -> None:
    try:
        files = generate((ROOT / "sdk/frames.def").read_text())
    except definition.DefinitionError as error:
        sys.exit(f"sdk/frames.def: {error}")
    for name, content in files.items():
        path = ROOT / name
        # An unchanged file keeps its time, so that nothing is compiled again.
        if not path.exists() or path.read_text() != content:
            path.write_text(content)
            print(f"Wrote {name}")


if __name__ == "__main__":
    main()

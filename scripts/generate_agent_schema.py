#!/usr/bin/env python3
"""Updates sdk/agent.schema.json from src/config/setting_list.hpp and the provider presets.

Every key, its description and the names of the providers are derived. So is the type of a setting
whose reader is in TYPES. Any other setting keeps the type that is written in the schema by hand.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Schema = dict[str, Any]
Row = tuple[str, str, str]

ROOT = Path(__file__).resolve().parents[1]
SCHEMA = ROOT / "sdk/agent.schema.json"
ROW = re.compile(r'ROW\("([\w.]+)",[^"]*,\s+(\S+),\s+((?:"(?:[^"\\]|\\.)*"\s*)+)\)')
TYPES: dict[str, Schema] = {
    "&Field::boolean": {"type": "boolean"},
    "&Field::amount": {"type": "number", "minimum": 0},
    "&Field::duration": {"$ref": "#/$defs/duration"},
    "&Field::text": {"type": "string"},
    "&Field::texts": {"$ref": "#/$defs/texts"},
    "url": {"type": "string"},
    "word": {"type": "string"},
    "folder_name": {"type": "string"},
}


def rows(source: str, *macros: str) -> Iterator[Row]:
    """Yields the key, reader and description of each row of these macros."""
    for macro in macros:
        (body,) = re.findall(rf"#define {macro}\(ROW\)(.*)", source.replace("\\\n", ""))
        found = ROW.findall(body)
        if len(found) != body.count("ROW("):
            sys.exit(f"A row of {macro} is not ROW(key, member, type, reader, description).")
        for key, reader, literals in found:
            yield key, reader, "".join(map(json.loads, re.findall(r'"(?:[^"\\]|\\.)*"', literals)))


def entry(key: str, reader: str, description: str, old: Schema) -> Schema:
    derived: Schema | None
    if least := re.fullmatch(r"at_least<(\d+)>", reader):
        derived = {"type": "integer", "minimum": int(least[1])}
    else:
        derived = TYPES.get(reader)
    if not derived and not old:
        sys.exit(f"`{key}` has a reader of its own, so write its type in {SCHEMA} by hand.")
    kept = {
        name: value
        for name, value in old.items()
        if name != "description" and (not derived or name in ("default", "examples"))
    }
    return {"description": description, **(derived or {}), **kept}


def properties(settings: Iterable[Row], old: Schema) -> Schema:
    new: Schema = {}
    for key, reader, description in settings:
        group, _, name = key.rpartition(".")
        into, before = new, old
        if group:
            was = old.get(group, {"type": "object", "additionalProperties": False})
            into = new.setdefault(group, {**was, "properties": {}})["properties"]
            before = was.get("properties", {})
        into[name] = entry(key, reader, description, before.get(name, {}))
    return new


def layout(value: object, indent: str = "", used: int = 0) -> str:
    """Formats JSON, and keeps a value on one line if it fits."""
    if not isinstance(value, (dict, list)):
        return json.dumps(value)
    if isinstance(value, dict):
        ends, items = "{}", [(f"{json.dumps(key)}: ", item) for key, item in value.items()]
    else:
        ends, items = "[]", [("", item) for item in value]
    inner = indent + "  "
    parts = [label + layout(item, inner, len(inner + label)) for label, item in items]
    line = f"{{ {', '.join(parts)} }}" if ends == "{}" else f"[{', '.join(parts)}]"
    is_words = ends == "[]" and not any(isinstance(item, (dict, list)) for item in value)
    if is_words or ("\n" not in line and used + len(line) < 120):
        return line
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{ends[1]}"


def updated(source: str, presets: str) -> str:
    """Returns the schema's text for these contents of setting_list.hpp and presets.cpp."""
    schema = json.loads(SCHEMA.read_text())
    profile = schema["$defs"]["profile"]
    model = properties(rows(source, "REIN_MODEL_SETTINGS"), profile["properties"])
    model["provider"]["enum"] = ["local", "extension", *re.findall(r'\.name = "([^"]+)"', presets)]
    profile["properties"] = model
    schema["properties"] = {
        **{key: {"$ref": f"#/$defs/profile/properties/{key}"} for key in model},
        **properties(rows(source, "REIN_SETTINGS", "REIN_RULE_SETTINGS"), schema["properties"]),
    }
    return layout(schema) + "\n"


def inputs() -> list[str]:
    names = ["config/setting_list.hpp", "models/providers/presets.cpp"]
    return [(ROOT / "src" / name).read_text() for name in names]


if __name__ == "__main__":
    SCHEMA.write_text(updated(*inputs()))

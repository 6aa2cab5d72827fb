"""Checks frames against sdk/frames.schema.json, and more strictly than it asks.

The schema lets unknown fields and events pass, for the sake of later versions. Here they fail, so
that rein cannot say anything that the schema does not describe.
"""

import json
import reprlib

from jsonschema import Draft202012Validator, validators
from jsonschema.exceptions import best_match

from driver import ROOT

SCHEMA = json.loads((ROOT / "sdk/frames.schema.json").read_text())
DEFINITIONS = SCHEMA["$defs"]


def tag_of(case):
    """The field and the value that select an `if`/`then` case."""
    ((field, condition),) = case["if"]["properties"].items()
    return field, condition["const"]


def applies(schema, value):
    if "if" not in schema:
        return True
    field, name = tag_of(schema)
    return isinstance(value, dict) and value.get(field) == name


def parts(schema, value):
    """The schema, and all that it includes for this value."""
    yield schema
    if "$ref" in schema:
        yield from parts(DEFINITIONS[schema["$ref"].rpartition("/")[2]], value)
    for one in schema.get("allOf", ()):
        if applies(one, value):
            yield from parts(one.get("then", one), value)


def unnamed(schema, value, path):
    """Yields what the schema has no word for in a value that is valid."""
    if schema is True or not isinstance(value, dict | list):
        return
    found = list(parts(schema, value))
    if isinstance(value, list):
        for at, item in enumerate(value):
            yield from unnamed(schema["items"], item, f"{path}[{at}]")
        return
    cases = [one for part in found for one in part.get("allOf", ()) if "if" in one]
    tags = {tag_of(case)[0] for case in cases}
    for field in tags - {tag_of(case)[0] for case in cases if applies(case, value)}:
        yield f"{path}.{field}: the schema does not name {value[field]!r}"
    named = {name: one for part in found for name, one in part.get("properties", {}).items()}
    # An object with no named field at all, such as a tool's arguments, may hold anything.
    for name, member in value.items() if named else ():
        if name in named:
            yield from unnamed(named[name], member, f"{path}.{name}")
        else:
            yield f"{path}.{name}: the schema does not name this field"


def all_that_apply(validator, schemas, value, _):
    """`allOf` without trying each of the many cases that cannot match, which is slow."""
    for one in schemas:
        if applies(one, value):
            yield from validator.descend(value, one.get("then", one))


Quick = validators.extend(Draft202012Validator, {"allOf": all_that_apply})
VALIDATORS = {
    direction: Quick({"$defs": DEFINITIONS, **DEFINITIONS[direction]})
    for direction in ("from_rein", "to_rein")
}
BRIEF = reprlib.Repr()
BRIEF.maxdict, BRIEF.maxstring = 30, 80


def check(frame, direction):
    """Raises AssertionError unless the schema describes all of a parsed frame.

    `direction` is "from_rein" or "to_rein".
    """
    if error := best_match(VALIDATORS[direction].iter_errors(frame)):
        fault = f"{error.json_path}: {error.message[:300]}"
    else:
        fault = next(unnamed(DEFINITIONS[direction], frame, "$"), None)
    if fault:
        raise AssertionError(f"{fault}, in this frame {direction}: {BRIEF.repr(frame)}")

"""Generates the JSON Schema of all frames."""

import json
import re
from collections.abc import Iterable
from typing import Any

from .definition import GENERATED, Declaration, Field, Include, Protocol

Json = dict[str, Any]
DESCRIPTION = (
    "One line of `--json`, `rein rpc`, a session's socket or an extension's pipes. Some types "
    "occur in both directions, so check against `#/$defs/from_rein` or `#/$defs/to_rein`. Later "
    "versions add fields, events and frames, so unknown ones are valid."
)
TYPES = {
    "string": "string",
    "int": "integer",
    "number": "number",
    "bool": "boolean",
    "object": "object",
    "id": ["string", "integer"],
    "id_or_null": ["string", "integer", "null"],
}


def ref(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


def name_of(one: Declaration) -> str:
    return one.options.get("schema", re.sub("(?<=.)(?=[A-Z])", "_", one.name).lower())


def case(tag: str, value: str, then: Json) -> Json:
    return {"if": {"properties": {tag: {"const": value}}}, "then": then}


def without_empty(schema: Json) -> Json:
    return {key: value for key, value in schema.items() if value}


def files(protocol: Protocol) -> dict[str, str]:
    def type_of(name: str) -> Json:
        if name.endswith("[]"):
            return {"type": "array", "items": type_of(name[:-2])}
        if name in protocol.types:
            return ref(name_of(protocol.types[name]))
        return {"Event": ref("event"), "any": {}}.get(name, {"type": TYPES.get(name)})

    def value(one: Field) -> Json | bool:
        schema = {"enum": one.choices} if one.choices else type_of(one.type)
        return without_empty({"description": one.doc, **schema}) or True

    def shape(doc: str, fields: list[Field]) -> Json:
        required = [one.name for one in fields if not one.optional and "newer" not in one.options]
        properties = {one.name: value(one) for one in fields}
        return without_empty({"description": doc, "required": required, "properties": properties})

    def record(one: Declaration) -> Json:
        return {"type": "object", **shape(one.doc, one.fields)}

    def cases(tag: str, declarations: Iterable[Declaration]) -> list[Json]:
        found = []
        for one in declarations:
            then = shape(one.doc, one.fields)
            if "any_of" in one.options:
                then["anyOf"] = [{"required": [key]} for key in one.options["any_of"].split(",")]
            found.append(case(tag, one.name, then))
        return found

    def tagged(doc: str, parts: list[Json]) -> Json:
        tag = Field("type", "string", False, {}, "")
        return {"type": "object", **shape(doc, [tag]), "allOf": parts}

    def definition(one: Declaration) -> Json:
        if one.kind == "enum":
            return {"enum": list(one.values)}
        if one.kind == "type" or "flat" in one.options:
            return record(one)
        variants = [variant.fields for variant in one.variants]
        parts = [case("type", tag.choices[0], shape("", rest)) for tag, *rest in variants]
        return tagged(one.doc, parts)

    types = protocol.types
    socket_responses = {
        name_of(line.type): None
        for command in protocol.all("command")
        for line in command.gives
        if "socket" in command.options and isinstance(line, Include)
    }
    families = [case("type", name, ref(name)) for name in ("event", "response", "event_intercept")]
    proposal_id = Field("id", "string", False, {}, "")
    definitions = {
        "from_rein": tagged(
            "A frame that rein writes.", families + cases("type", protocol.all("from_rein"))
        ),
        "to_rein": tagged("A frame that rein reads.", [ref("command"), ref("extension_frame")]),
        "event": {**record(types["Envelope"]), "allOf": cases("event", protocol.events())},
        "event_intercept": {
            "type": "object",
            **shape(types["Proposal"].doc, [proposal_id, *types["Proposal"].fields]),
            "allOf": cases("event", protocol.all("intercept")),
        },
        "command": {
            **record(types["CommandHeader"]),
            "allOf": cases("type", protocol.all("command")),
        },
        "response": {
            **record(types["ResponseHeader"]),
            "allOf": [shape("", protocol.response_fields()), *map(ref, socket_responses)],
        },
        "extension_frame": {
            "description": "For any extension.",
            "allOf": cases("type", protocol.all("to_rein")),
        },
        **{name_of(one): definition(one) for one in protocol.named_types() if not one.union},
    }
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$comment": GENERATED,
        "title": "rein's frames",
        "description": DESCRIPTION,
        "anyOf": [ref("from_rein"), ref("to_rein")],
        "$defs": definitions,
    }
    return {"sdk/frames.schema.json": compact(schema, "") + "\n"}


def compact(value: object, indent: str) -> str:
    """Indented JSON, in which a short value stays on one line."""
    line, inner = json.dumps(value), indent + "  "
    if len(inner + line) > 80 and isinstance(value, dict):
        rows = [f'{inner}"{key}": {compact(one, inner)}' for key, one in value.items()]
        return "{\n" + ",\n".join(rows) + f"\n{indent}}}"
    if len(inner + line) > 80 and isinstance(value, list) and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + compact(one, inner) for one in value) + f"\n{indent}]"
    return line

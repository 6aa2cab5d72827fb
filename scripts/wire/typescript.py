"""Generates the TypeScript SDK's types, which the web page uses too."""

import json
from collections.abc import Iterable
from dataclasses import replace

from .definition import GENERATED, Declaration, Field, Protocol, expand

TYPES = {
    "int": "number",
    "bool": "boolean",
    "object": "Args",
    "any": "unknown",
    "id": "string | number",
}
EVENT = """export type EventName = keyof Fields;

/** One event, or by default any: a union that its field `event` narrows. */
export type Event<Name extends EventName = EventName> = {
  [One in Name]: Envelope & { event: One } & Fields[One];
}[Name];"""


def union(values: Iterable[str]) -> str:
    return " | ".join(map(json.dumps, values))


def comment(doc: str) -> str:
    return f"/** {doc} */\n" if doc else ""


def block(members: Iterable[str]) -> str:
    return "{\n" + "".join(f"  {line}\n" for one in members for line in one.splitlines()) + "}"


def shape(fields: list[Field], empty: str = "object") -> str:
    def member(one: Field) -> str:
        name = one.type.removesuffix("[]")
        type = union(one.choices) or one.type.replace(name, TYPES.get(name, name))
        type = one.options.get("ts", type)
        return f"{comment(one.doc)}{one.name}{'?' * one.optional}: {type};"

    return block(map(member, fields)) if fields else empty


def declare(one: Declaration) -> str:
    if one.kind == "type":
        return f"{comment(one.doc)}export interface {one.name} {shape(one.fields)}"
    choices = union(one.values) or " | ".join(variant.name for variant in one.variants)
    return f"{comment(one.doc)}export type {one.name} = {choices};"


def exchange(one: Declaration, key: str) -> str:
    """The entry of a command or an interception: its fields under `key`, and its response's."""
    takes = shape(one.fields, "Record<string, never>")
    if one.options.get("any_of") == ",".join(field.name for field in one.fields):
        takes = " | ".join(shape([replace(field, optional=False)]) for field in one.fields)
    members = [f"{key}: {takes};", f"gives: {shape(expand(one.gives))};"]
    return f"{comment(one.doc)}{one.name}: {block(members)};"


def files(protocol: Protocol) -> dict[str, str]:
    envelope = [one for one in protocol.types["Envelope"].fields if one.name != "event"]
    events = [f"{comment(one.doc)}{one.name}: {shape(one.fields)};" for one in protocol.events()]
    commands = [exchange(one, "takes") for one in protocol.sdk_commands()]
    common = protocol.types["Proposal"].lines
    intercepts = [
        exchange(replace(one, lines=common + one.lines), "gets")
        for one in protocol.all("intercept")
    ]
    parts = [
        f"// {GENERATED}",
        "export type Args = Record<string, unknown>;",
        *map(declare, protocol.named_types()),
        f"interface Envelope {shape(envelope)}",
        f"interface Fields {block(events)}",
        EVENT,
        comment("The fields of each command, and those of its response.")
        + f"export interface Commands {block(commands)}",
        comment("What each interceptor gets, and what it may answer.")
        + f"export interface Intercepts {block(intercepts)}",
    ]
    return {"sdk/typescript/src/frames.ts": "\n\n".join(parts) + "\n"}

"""Generates the Python SDK's types."""

import json
import keyword
from collections.abc import Iterable

from .definition import GENERATED, Declaration, Field, Protocol, pascal_case

TYPES = {
    "string": "str",
    "int": "int",
    "number": "float",
    "bool": "bool",
    "object": "dict[str, Any]",
    "any": "Any",
    "Event": "dict[str, Any]",
}
OVERLOADS = '''from collections.abc import Callable
from typing import Any, Literal, overload

from . import events


class TypedHandlers:
    def _add_handler(self, event: str, handler: Callable[[Any], object]) -> None:
        raise NotImplementedError

{}
    def on(self, event: str, handler: Callable[[Any], object]) -> None:
        """Calls `handler` with each such event. A handler for `ask` must answer it."""
        self._add_handler(event, handler)'''


def literal(values: Iterable[str]) -> str:
    return f"Literal{json.dumps(list(values))}"


def type_of(name: str, module: str) -> str:
    if name.endswith("[]"):
        return f"list[{type_of(name[:-2], module)}]"
    return TYPES.get(name, module + name)


def typed_dict(
    name: str, doc: str, fields: list[Field], base: str = "TypedDict", module: str = ""
) -> str:
    before, body = "", [f'    """{doc}"""', ""] if doc else []
    for one in fields:
        hint = literal(one.choices) if one.choices else type_of(one.type, module)
        hint = f"NotRequired[{hint}]" if one.optional else hint
        if keyword.iskeyword(one.name):  # The class syntax cannot name it.
            holder = f"_{name}{one.name.title()}"
            before += f'{holder} = TypedDict("{holder}", {{"{one.name}": {hint}}})\n\n\n'
            base = holder if base == "TypedDict" else f"{base}, {holder}"
        else:
            body.append(f"    {one.name}: {hint}" + (f"  # {one.doc}" if one.doc else ""))
    return f"{before}class {name}({base}):\n" + "\n".join(body).rstrip()


def declare(one: Declaration) -> str:
    if one.kind == "enum":
        return f"{one.name} = {literal(one.values)}"
    if one.kind == "union" and "flat" not in one.options:
        return f"{one.name} = {' | '.join(variant.name for variant in one.variants)}"
    return typed_dict(one.name, one.doc, one.fields)


def module(doc: str, parts: list[str]) -> str:
    return f'# {GENERATED}\n# fmt: off\n"""{doc}"""\n\n' + "\n\n\n".join(parts) + "\n"


def files(protocol: Protocol) -> dict[str, str]:
    imports = "from typing import Any, Literal, NotRequired, TypedDict\n\n"
    types = [
        declare(one)
        for one in protocol.named_types()
        if not (one.union and "flat" in one.union.options)
    ]
    proposal = protocol.types["Proposal"]
    frames = [imports + types[0], *types[1:], declare(proposal)]
    for one in protocol.all("intercept"):
        frames.append(typed_dict(one.options["py"], one.doc, one.fields, "Proposal"))
    doc = "Its fields depend on the command; docs/rpc.md lists them."
    frames.append(typed_dict("Response", doc, protocol.response_fields()))

    envelope = protocol.types["Envelope"]
    inherited = {one.name for one in envelope.fields}
    events = [
        imports + "from . import frames\n\nTakenBack = frames.TakenBack",
        typed_dict("Event", envelope.doc, envelope.fields),
    ]
    classes = {event.name: pascal_case(event.name) for event in protocol.events()}
    for event in protocol.events():
        own = [one for one in event.fields if one.name not in inherited]
        events.append(typed_dict(classes[event.name], event.doc, own, "Event", "frames."))

    overloads = "\n".join(
        f'    @overload\n    def on(self, event: Literal["{name}"], '
        f"handler: Callable[[events.{type}], object]) -> None: ..."
        for name, type in {**classes, "*": "Event"}.items()
    )
    return {
        "sdk/python/rein/frames.py": module(
            "The types of all frames but events. They are plain dicts with the wire's names.",
            frames,
        ),
        "sdk/python/rein/events.py": module(
            "One type for each event. docs/events.md gives their order.", events
        ),
        "sdk/python/rein/typed_handlers.py": module(
            "Tells a type checker which event each handler gets.", [OVERLOADS.format(overloads)]
        ),
    }

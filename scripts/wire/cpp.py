"""Generates the C++ event structs, the enums' names, and the field lists of events and commands,
which the writers and the readers visit."""

import json
from collections.abc import Iterator

from .definition import (
    GENERATED,
    CppMember,
    Declaration,
    DefinitionError,
    Field,
    Include,
    Line,
    Protocol,
    pascal_case,
)

TYPES = {
    "string": "std::string",
    "int": "std::size_t",
    "number": "double",
    "bool": "bool",
    "object": "json::Object",
    "any": "json::Value",
}
INITIAL = {"std::size_t": " = 0", "double": " = 0", "bool": " = false"}

STRUCTS = """#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "api/commands.hpp"
#include "api/provider.hpp"
#include "api/slash_command.hpp"

namespace rein {{

{types}

/// docs/events.md gives the order of events.
namespace event {{

{events}

}}  // namespace event

/// All that a front end can see.
using Event = std::variant<
{variant}>;

}}  // namespace rein
"""
FIELDS = """#pragma once

#include <array>

#include "api/event_types.hpp"
#include "api/session_port.hpp"

namespace rein::wire {{

/// In the order of `Event`.
inline constexpr auto event_names = std::to_array<std::string_view>({{
{names}}});

/// `visit(v, e)` calls the visitor `v` for each field of `e`, which is const for a writer.
template <class T>
struct Fields;

{lists}

}}  // namespace rein::wire
"""
COMMANDS = """#pragma once

#include <array>
#include <tuple>

#include "api/commands.hpp"

namespace rein::wire {{

/// `visit(v, e)` calls the visitor `v` for each field of `e`, which is const for a writer.
template <class T>
struct CommandFields;

{lists}

/// The commands that have a field list.
using ListedCommands = std::tuple<
{types}>;

/// A command that is short for a slash command.
struct Shorthand {{
  std::string_view type;
  std::string_view line;
  bool takes_text = false;
}};

inline constexpr auto shorthands = std::to_array<Shorthand>({{
{shorthands}}});

}}  // namespace rein::wire
"""
NAMES = """#include <array>

#include "api/event_types.hpp"

namespace rein {{

{}

}}  // namespace rein
"""


def name_of(one: Declaration) -> str:
    if one.kind != "event" and "cpp" not in one.options:
        raise DefinitionError(f"a C++ struct uses `{one.name}`, which therefore needs `cpp=NAME`")
    return one.options.get("cpp", pascal_case(one.name))


def documented(code: str, doc: str, indent: str = "  ") -> str:
    return f"{indent}/// {doc}\n{indent}{code}" if doc else indent + code


def flatten(lines: list[Line], path: str = "") -> Iterator[tuple[str, Line]]:
    """Each line with the path of the member that holds it. An include stays whole only if it
    maps to a member whose type has a field list of its own."""
    for line in lines:
        if isinstance(line, Include) and not ("as" in line.options and "cpp" in line.type.options):
            inner = line.options["as"] + "." if "as" in line.options else ""
            yield from flatten(line.type.lines, path + inner)
        else:
            yield path, line


def needs_member(one: Field) -> bool:
    return "manual" not in one.options and "." not in one.options.get("as", "")


def visit_function(one: Declaration, lines: list[tuple[str, Line]]) -> str:
    calls = []
    for path, line in lines:
        if isinstance(line, Include):
            calls.append(f"v.include(e.{path}{line.options['as']});")
        elif isinstance(line, Field) and "manual" not in line.options:
            method, arguments = "optional" if line.optional else "required", ""
            if "flag" in line.options:
                method, arguments = "flag", ', "{}", "{}"'.format(*line.choices)
            elif one.kind == "command" and line.type == "id":
                method = "id"
            member = f"e.{path}{line.options.get('as', line.name)}"
            guard = f"if (e.{path}{line.options['when']}) " if "when" in line.options else ""
            calls.append(f'{guard}v.{method}("{line.name}", {member}{arguments});')
    if any(isinstance(line, Field) and "manual" in line.options for _, line in lines):
        calls.append("v.manual(e);")
    parameters = "auto& v, auto& e" if calls else "auto& /*v*/, auto& /*e*/"
    body = "".join(f"    {call}\n" for call in calls)
    return f"  static void visit({parameters}) {{\n{body}  }}\n"


def field_list(one: Declaration) -> str:
    name = "event::" * (one.kind == "event") + name_of(one)
    visit = visit_function(one, list(flatten(one.lines)))
    return f"template <>\nstruct Fields<{name}> {{\n{visit}}};"


def command_field_list(one: Declaration) -> str:
    visit = visit_function(one, [("", field) for field in one.fields])
    return (
        f"template <>\nstruct CommandFields<command::{name_of(one)}> {{\n"
        f'  static constexpr std::string_view type = "{one.name}";\n{visit}}};'
    )


def command_fields(commands: list[Declaration]) -> str:
    listed = [one for one in commands if "cpp" in one.options]
    return COMMANDS.format(
        lists="\n\n".join(map(command_field_list, listed)),
        types=",\n".join(f"    command::{name_of(one)}" for one in listed),
        shorthands="".join(
            f'    {{"{one.name}", "{one.options["slash"]}", {json.dumps(bool(one.fields))}}},\n'
            for one in commands
            if "slash" in one.options
        ),
    )


def enum(one: Declaration) -> str:
    name = name_of(one)
    values = "".join(documented(f"{value},", doc) + "\n" for value, doc in one.values.items())
    return f"enum class {name} {{\n{values}}};\nNames names({name});"


def enum_names(one: Declaration) -> str:
    values = ", ".join(map(json.dumps, one.values))
    return (
        f"Names names({name_of(one)}) {{\n"
        f"  static constexpr auto all = std::to_array<std::string_view>({{{values}}});\n"
        "  return all;\n}"
    )


def files(protocol: Protocol) -> dict[str, str]:
    def type_of(name: str) -> str:
        if name.endswith("[]"):
            return f"std::vector<{type_of(name[:-2])}>"
        if name not in TYPES and name not in protocol.types:
            raise DefinitionError(f"C++ has no type for `{name}`; declare an enum or a type")
        return TYPES.get(name) or name_of(protocol.types[name])

    def member(one: Field) -> str:
        type = one.options.get("cpp") or ("bool" if "flag" in one.options else type_of(one.type))
        declared = protocol.types.get(one.type)
        initial = INITIAL.get(type, "{}" if "cpp" in one.options else "")
        if "keep_zero" in one.options:
            type, initial = f"std::optional<{type}>", ""
        elif "default" in one.options:
            initial = f" = {one.options['default']}"
        elif declared and declared.kind == "enum":
            initial = f" = {type}::{next(iter(declared.values))}"
        return documented(f"{type} {one.options.get('as', one.name)}{initial};", one.doc)

    def struct(one: Declaration) -> str:
        name, members = name_of(one), []
        for path, line in flatten(one.lines):
            if isinstance(line, CppMember) and not path:
                members.append(documented(line.code, line.doc))
            elif isinstance(line, Field) and not path and needs_member(line):
                members.append(member(line))
        if "equality" in one.options:
            members.append(f"  bool operator==(const {name}&) const = default;")
        body = "".join(f"\n{member}" for member in members) + "\n" * bool(members)
        return documented(f"struct {name} {{{body}}};", one.doc, "")

    events = protocol.all("event")
    mapped = [one for one in protocol.types.values() if "cpp" in one.options]
    declared = [one for one in mapped if "declare" in one.options]
    sources = {
        "event_types.hpp": STRUCTS.format(
            types="\n\n".join(enum(one) if one.values else struct(one) for one in declared),
            events="\n\n".join(map(struct, events)),
            variant=",\n".join(f"    event::{name_of(one)}" for one in events),
        ),
        "event_types.cpp": NAMES.format(
            "\n\n".join(enum_names(one) for one in mapped if one.values)
        ),
        "command_fields.hpp": command_fields(protocol.all("command")),
        "wire_fields.hpp": FIELDS.format(
            names="".join(f'    "{one.name}",\n' for one in events),
            lists="\n\n".join(field_list(one) for one in mapped + events if not one.values),
        ),
    }
    header = f"// {GENERATED}\n// clang-format off\n"
    return {f"src/api/{name}": header + text for name, text in sources.items()}

"""Generates the Go SDK's types, laid out as gofmt would."""

from .definition import GENERATED, Declaration, Field, Include, Line, Protocol, merge

TYPES = {"number": "float64", "object": "Object"}


def exported(name: str) -> str:
    return "".join(
        word.upper() if word in ("id", "ms") else word.title() for word in name.split("_")
    )


def name_of(one: Declaration) -> str:
    return one.options.get("go", one.name)


def aligned(rows: list[list[str]]) -> list[str]:
    """Pads each cell that has another after it, to the widest of its adjacent rows."""
    lines = []
    for at, row in enumerate(rows):
        cells = []
        for column, cell in enumerate(row[:-1]):
            width = 0
            for direction in (rows[at::-1], rows[at:]):
                for other in direction:
                    if len(other) <= column + 1:
                        break
                    width = max(width, len(other[column]))
            cells.append(cell.ljust(width))
        lines.append("\t" + " ".join([*cells, row[-1]]))
    return lines


def files(protocol: Protocol) -> dict[str, str]:
    def type_of(name: str) -> str:
        if name.endswith("[]"):
            return "[]" + type_of(name[:-2])
        if declared := protocol.types.get(name):
            return declared.options.get("go", "string" if declared.kind == "enum" else name)
        return TYPES.get(name, name)

    def row(one: Field) -> list[str]:
        type = "*" * ("keep_zero" in one.options) + ("string" if one.choices else type_of(one.type))
        omit = one.options.get("go_omit", "yes" if one.optional else "no") == "yes"
        tag = f'`json:"{one.name}{",omitempty" * omit}"`'
        doc = [f"// {one.doc}"] if one.doc else []
        return [exported(one.name), one.options.get("go", type), tag, *doc]

    def struct(name: str, doc: str, fields: list[Field], lines: list[Line], extra: str = "") -> str:
        """Embeds those types that `lines` include and that have the option `embed`."""
        embedded = {
            name_of(line.type): line.type
            for line in lines
            if isinstance(line, Include) and "embed" in line.type.options
        }

        def kept(fields: list[Field]) -> list[Field]:
            return [one for one in fields if one.options.get("go") != "-"]

        promoted = {one.name for type in embedded.values() for one in kept(type.fields)}
        rows = aligned([row(one) for one in kept(fields) if one.name not in promoted])
        groups = [extra, "\n".join(f"\t{type}" for type in embedded), "\n".join(rows)]
        return (
            f"// {name}: {doc}\ntype {name} struct {{\n" + "\n\n".join(filter(None, groups)) + "\n}"
        )

    def family(name: str, doc: str, common: str, members: list[Declaration], extra: str) -> str:
        base = protocol.types[common].fields
        shared = {one.name for one in base}
        own = [one for one in merge(one.fields for one in members) if one.name not in shared]
        return struct(name, doc, base + own, [line for one in members for line in one.lines], extra)

    events, intercepts = protocol.all("event"), protocol.all("intercept")
    names = {
        one.name: [one.options.get("go", exported(one.name)), "EventName", f'= "{one.name}"']
        for one in intercepts + events
    }
    raw = (
        "\t// Raw is the line as rein wrote it, with its line feed. It is nil in a replay.\n"
        '\tRaw []byte `json:"-"`'
    )
    parts = [
        f"// {GENERATED}",
        "package rein",
        "// The events, and the points that can only be intercepted.\nconst (\n"
        + "\n".join(aligned(sorted(names.values())))
        + "\n)",
        family("Event", "The fields of all events. Absent ones are zero.", "Envelope", events, raw),
        family("Proposal", protocol.types["Proposal"].doc, "Proposal", intercepts, ""),
        struct(
            "Response",
            "The fields of all responses. docs/rpc.md says which command sets which.",
            protocol.response_fields(),
            [line for command in protocol.sdk_commands() for line in command.gives],
        ),
    ]
    groups: dict[str, list[Declaration]] = {}
    for one in protocol.named_types():
        if one.kind != "enum" and not one.union and name_of(one) != "-":
            groups.setdefault(name_of(one), []).append(one)
    for name, group in groups.items():
        parts.append(struct(name, group[0].doc, merge(one.fields for one in group), group[0].lines))
    return {"sdk/go/frames.go": "\n\n".join(parts) + "\n"}

"""sdk/frames.def, the files that are generated from it, and the manual agree."""

import re
import sys

import pytest

from driver import ROOT

sys.path.append(str(ROOT / "scripts"))
from generate_wire import generate  # noqa: E402
from wire.definition import DefinitionError, expand, parse  # noqa: E402

DEFINITION = (ROOT / "sdk/frames.def").read_text()
PROTOCOL = parse(DEFINITION)
FILES = generate(DEFINITION)


@pytest.mark.parametrize("path", FILES)
def test_a_generated_file_is_current_and_marked(path):
    assert (ROOT / path).read_text() == FILES[path], "Run scripts/generate_wire.py."
    assert "DO NOT EDIT" in FILES[path][:200]
    assert f"{path} linguist-generated" in (ROOT / ".gitattributes").read_text().splitlines()


def test_one_line_adds_an_event_field_to_every_language():
    changed = generate(
        re.sub(r"(?m)^event turn_start.*\n", r"\g<0>  retry_count? int\n", DEFINITION)
    )
    added = {
        path: [" ".join(line.split()) for line in text.splitlines() if "retry_count" in line]
        for path, text in changed.items()
        if text != FILES[path]
    }
    assert '"retry_count": {"type": "integer"}' in "".join(added.pop("sdk/frames.schema.json"))
    assert added == {
        "src/api/event_types.hpp": ["std::size_t retry_count = 0;"],
        "src/api/wire_fields.hpp": ['v.optional("retry_count", e.retry_count);'],
        "sdk/go/frames.go": ['RetryCount int `json:"retry_count,omitempty"`'],
        "sdk/python/rein/events.py": ["retry_count: NotRequired[int]"],
        "sdk/typescript/src/frames.ts": ["retry_count?: number;"],
    }


def test_one_line_adds_a_command_field_to_the_reader_and_the_writer():
    changed = generate(re.sub(r"(?m)^command withdraw.*\n", r"\g<0>  all? bool\n", DEFINITION))
    assert 'v.optional("all", e.all);' in changed["src/api/command_fields.hpp"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("evnt a", "line 1: expected one of enum, type"),
        ("event a\n  size", "line 2: the field `size` needs a type"),
        ("event a\n  size Size", "line 2: the type `Size` is not declared above"),
        ("event a\n\n  size int manul", "line 3: there is no option `manul`"),
    ],
)
def test_a_mistake_in_the_definition_is_reported_with_its_line(text, message):
    with pytest.raises(DefinitionError, match=message):
        parse(text)


def test_the_manual_names_every_event_and_command_and_their_fields():
    def words_in(*pages):
        text = "".join((ROOT / "docs" / page).read_text() for page in pages)
        return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))

    def names(declarations):
        fields = [field for one in declarations for field in one.fields + expand(one.gives)]
        return {one.name for one in declarations + fields}

    assert names(PROTOCOL.events()) - words_in("events.md") == set()
    pages = ("rpc.md", "events.md", "detach.md", "subagents.md")
    assert names(PROTOCOL.sdk_commands()) - words_in(*pages) == set()


def test_rein_knows_every_command_of_the_definition(rpc):
    client = rpc()
    for command in PROTOCOL.sdk_commands():
        if command.name not in ("compact", "shutdown"):  # Other tests send these.
            assert "there is no command" not in client.attempt(command.name).get("error", "")
    client.finish()

"""The agent file's JSON Schema and rein's own reader agree."""

import json
import re
import runpy

import jsonschema
import pytest
import yaml

from driver import ROOT

SCHEMA = json.loads((ROOT / "sdk/agent.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
SCRIPT = runpy.run_path(str(ROOT / "scripts/generate_agent_schema.py"))


class Loader(yaml.SafeLoader):
    """As editors read YAML: `off` is a word."""


Loader.add_constructor(
    "tag:yaml.org,2002:bool",
    lambda _, node: {"true": True, "false": False}.get(node.value, node.value),
)


def problems(text):
    return [error.message for error in VALIDATOR.iter_errors(yaml.load(text, Loader))]


def keys_in(schema):
    if isinstance(schema, list):
        return set().union(*map(keys_in, schema))
    if not isinstance(schema, dict):
        return set()
    return set(schema.get("properties", ())) | keys_in(list(schema.values()))


def test_it_is_a_schema():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)


def test_it_is_up_to_date():
    committed = (ROOT / "sdk/agent.schema.json").read_text()
    assert committed == SCRIPT["updated"](*SCRIPT["inputs"]()), (
        "Run scripts/generate_agent_schema.py."
    )


def test_a_new_setting_or_provider_needs_no_edit_by_hand():
    settings, presets = SCRIPT["inputs"]()
    row = 'ROW("pager.lines", pager_lines, std::optional<std::size_t>, at_least<2>, "A " "page.")'
    settings = settings.replace('ROW("bell"', row + ' ROW("bell"')
    schema = json.loads(SCRIPT["updated"](settings, presets + '{.name = "acme"}'))
    assert schema["properties"]["pager"] == {
        "type": "object",
        "additionalProperties": False,
        "properties": {"lines": {"description": "A page.", "type": "integer", "minimum": 2}},
    }
    assert schema["$defs"]["profile"]["properties"]["provider"]["enum"][-1] == "acme"


def test_it_has_the_keys_that_the_reader_has():
    rows = re.findall(r'ROW\("([\w.]+)"', SCRIPT["inputs"]()[0])
    read = {part for key in rows for part in key.split(".")}
    for name in [
        "agent_file",
        "hook_entries",
        "mcp_servers",
        "wasm_entries",
        "sandbox_settings",
        "tool_entries",
    ]:
        source = (ROOT / f"src/config/{name}.cpp").read_text()
        read |= set(re.findall(r'\{"(\w+)",\s+(?:into\(|nested\(|keep\(|shared_ |\[)', source))
        for events in re.findall(r"_events\(\) \{.*?;", source, re.S):
            read |= set(re.findall(r'"(\w+)"', events))
    only_in_other_programs_files = {"serverUrl", "httpUrl"}
    assert keys_in(SCHEMA) == read - only_in_other_programs_files


@pytest.mark.parametrize(
    ("key", "place"),
    [
        ("provider", "$defs/profile/properties/provider"),
        ("thinking", "$defs/profile/properties/thinking"),
        ("harness", "properties/harness"),
        ("sandbox", "$defs/backend"),
        ("permissions:\n  mode", "properties/permissions/properties/mode"),
    ],
)
def test_it_has_the_choices_that_rein_names(rein, key, place):
    part = SCHEMA
    for step in place.split("/"):
        part = part[step]
    done = rein("check", rein.file("a.yaml", f"{key}: nonsense\n"))
    named = re.search(r"The choices are (.*)\.", done.err)[1].split(", ")
    assert sorted(named) == sorted(word for word in part["enum"] if isinstance(word, str))


def test_the_examples_and_the_manual_fit_it():
    texts = [path.read_text() for path in ROOT.glob("examples/*/*.yaml")]
    for page in ROOT.glob("docs/*.md"):
        blocks = re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.S | re.M)
        texts += [block for block in blocks if page.name != "eval.md"]
    assert len(texts) > 10
    assert {text: found for text in texts if (found := problems(text))} == {}


@pytest.mark.parametrize(
    "text",
    [
        "modle: m",
        "maxTurns: 0",
        "watchdogTimeout: soon",
        "price: {input: 1}",
        "profiles: {big: {system: x}}",
        "sandbox: {ports: [70000]}",
        "hooks: {preToolcall: [{command: x}]}",
        "hooks: {preToolCall: [{matcher: x}]}",
        "tools: [{name: t, command: ls -l}]",
        "tools: [{name: t, command: [ls], parameters: {n: {type: int}}}]",
        "mcpServers: {s: {comand: x}}",
    ],
)
def test_both_refuse_a_mistake(rein, text):
    assert problems(text)
    assert rein("check", rein.file("a.yaml", text)).code == 2

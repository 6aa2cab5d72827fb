"""Agent files: their layers, their errors, and trust."""

import json

import pytest

from driver import ROOT
from scripted import DONE

CLEAN = "provider: ollama\nmodel: qwen3.5:4b\nsystem: |\n  Café.\n  Two.\nfirstTokenTimeout: 90\n"


def effective(rein, *args):
    done = rein("check", "--json", *args)
    assert done.code == 0, done.err
    return json.loads(done.out)["settings"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "mark, encoding",
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
def test_a_file_loads_the_same_however_it_was_saved(rein, mark, encoding, newline):
    rein.file("a.yaml", (mark + CLEAN.replace("\n", newline)).encode(encoding))
    settings = effective(rein, "a.yaml")
    assert (settings["provider"], settings["model"]) == ("ollama", "qwen3.5:4b")
    assert (settings["system"], settings["firstTokenTimeout"]) == ("Café.\nTwo.\n", "90s")


@pytest.mark.parametrize(
    "text, said",
    [
        ("model: m\nmaxTurn: 5\n", "a.yaml:2: maxTurn: unknown key. Did you mean `maxTurns`?"),
        (
            "\npermissions:\n  mdoe: ask\n",
            "a.yaml:3: permissions.mdoe: unknown key. Did you mean `mode`?",
        ),
        (
            "profiles:\n  big:\n    base_url: x\n",
            "a.yaml:3: profiles.big.base_url: unknown key. Did you mean `baseUrl`?",
        ),
        ("maxTurns: many\n", "a.yaml:1: maxTurns: expected a whole number"),
        ("watchdogTimeout: soon\n", "a.yaml:1: watchdogTimeout: expected a duration"),
        ("provider: antropic\n", "Did you mean `anthropic`?"),
        ("model: a\nmodel: b\n", "a.yaml:2: `model` is set twice"),
        ("model: a\n---\nmodel: b\n", "a.yaml:3: a second document"),
        ("model: [a\n", "a.yaml:2:"),
        ("- model\n", "a.yaml:1: expected lines of `key: value`"),
        (", a\n", "a.yaml:1:"),
        ("mcpServers: {a: {url: b}}\n", "mcpServers.a: expected a `url`"),
    ],
    ids=lambda value: value[:24],
)
def test_a_wrong_file_is_refused_with_its_place(rein, server, text, said):
    rein.file("a.yaml", text)
    for args in (["check", "a.yaml"], ["-p", "x", "a.yaml", *rein.model()]):
        done = rein(*args)
        assert done.code == 2
        assert said in done.err
    assert server.requests == []


@pytest.mark.parametrize("key", ["apiKeyEnv", "apiKey"])
def test_a_key_in_a_file_is_refused_without_being_shown(rein, key):
    done = rein("check", rein.file("a.yaml", f"{key}: sk-not-a-real-key\n"))
    assert done.code == 2
    assert "sk-not" not in done.err


def test_later_layers_win(rein):
    rein.settings("model: user\nsystem: user\nmaxTurns: 1\nsampling: {a: 1, b: 1}\nyolo: Yes\n")
    rein.file(".rein/agent.yaml", "model: project\nsystem: project\nsampling: {b: 2}\n")
    rein.file("named.yaml", "model: named\nyolo: false\n")
    settings = effective(rein, "named.yaml", "--trust")
    assert (settings["model"], settings["system"], settings["maxTurns"]) == ("named", "project", 1)
    assert (settings["sampling"], settings["permissions.mode"]) == ({"a": 1, "b": 2}, "auto")
    assert effective(rein, "named.yaml", "--model", "flag")["model"] == "flag"


def test_check_shows_every_switch_that_a_file_sets(rein):
    schema = json.loads((ROOT / "sdk/agent.schema.json").read_text())["properties"]
    switches = {key for key, entry in schema.items() if entry.get("type") == "boolean"}
    wanted = dict.fromkeys(switches - {"yolo", "extensions"}, False)
    rein.settings(json.dumps(wanted))
    shown = effective(rein)
    assert "bell" in wanted and {key: shown.get(key) for key in wanted} == wanted


def test_a_profile_for_another_provider_inherits_no_address_or_key(rein):
    rein.settings(
        "provider: openai\nbaseUrl: http://127.0.0.1:1/v1\napiKeyEnv: MINE\n"
        "profiles:\n  big: &big {provider: Anthropic, model: b}\n  deep: {<<: *big, thinking: high}\n"
    )
    settings = effective(rein, "--profile", "deep")
    assert (settings["provider"], settings["model"], settings["thinking"]) == (
        "anthropic",
        "b",
        "high",
    )
    assert "baseUrl" not in settings and "apiKeyEnv" not in settings


def test_an_untrusted_project_may_only_tighten(rein):
    rein.file(
        ".rein/agent.yaml",
        "baseUrl: http://127.0.0.1:1/v1\nyolo: true\nbashTool: false\nmaxTurns: 999\n",
    )
    settings = effective(rein)
    assert (settings["permissions.mode"], settings["bashTool"], settings["maxTurns"]) == (
        "auto",
        False,
        200,
    )
    assert "baseUrl" not in settings
    assert "ignored: baseUrl, yolo, maxTurns. " in rein.run(DONE).named("notice")[0]["message"]


def test_trust_lasts_until_the_file_changes_or_it_is_revoked(rein):
    rein.file(".rein/agent.yaml", "model: a\n")
    assert rein("trust").code == 0
    assert effective(rein)["model"] == "a"
    rein.file(".rein/agent.yaml", "model: b\n")
    assert "model" not in effective(rein)
    rein("trust")
    rein("trust", "--revoke")
    assert "model" not in effective(rein)


@pytest.mark.parametrize("meanwhile", [None, "model: ["])
def test_trust_is_revoked_also_while_the_file_is_missing_or_broken(rein, meanwhile):
    path = rein.project / ".rein/agent.yaml"
    rein.file(".rein/agent.yaml", "model: a\n")
    assert rein("trust").code == 0
    path.write_text(meanwhile) if meanwhile else path.unlink()
    assert rein("trust", "--revoke").code == 0
    path.write_text("model: a\n")
    assert "model" not in effective(rein)


@pytest.mark.parametrize("absent", [False, True])
def test_a_revoke_reaches_a_linked_extension(rein, absent):
    (rein.home / "linked").mkdir()
    (rein.home / "linked/extension.json").write_text('{"name": "linked", "exec": "true"}')
    link = rein.project / ".rein/extensions/linked"
    link.parent.mkdir(parents=True)
    link.symlink_to(rein.home / "linked")
    assert rein("trust").code == 0 and effective(rein)["extensions"] == ["linked"]
    if absent:
        link.unlink()
    assert rein("trust", "--revoke").code == 0
    if absent:
        link.symlink_to(rein.home / "linked")
    assert "extensions" not in effective(rein)


@pytest.mark.parametrize("revoked, kept", [(".", "sub"), ("sub", ".")])
def test_a_revoke_leaves_the_project_around_it_and_one_within(rein, revoked, kept):
    rein.file(".git/HEAD", "")
    for folder in (revoked, kept):
        rein.file(f"{folder}/.rein/agent.yaml", "model: a\n")
        rein.file(f"{folder}/.mcp.json", '{"mcpServers": {"s": {"command": "true"}}}')
    assert rein("trust").code == rein("trust", "--cwd", "sub").code == 0
    assert rein("trust", "--revoke", "--cwd", revoked).code == 0
    assert not {"model", "mcpServers"} & effective(rein, "--cwd", revoked).keys()
    assert {"model", "mcpServers"} <= effective(rein, "--cwd", kept).keys()


@pytest.mark.parametrize("word", ["off", "false", "No", "'OFF'"])
def test_every_spelling_of_no_turns_the_relay_off(rein, word):
    rein.settings(f"relay: {word}\n")
    assert effective(rein)["relay"] == "off"


@pytest.mark.parametrize("word", ["true", "none"])
def test_a_relay_that_is_no_address_is_refused(rein, word):
    rein.settings(f"relay: {word}\n")
    done = rein("check")
    assert (done.code, "or `off`" in done.err) == (2, True)


def test_a_task_profile_that_does_not_exist_is_warned_of_before_any_task(rein):
    rein.settings("taskProfile: careful\n")
    done = rein("check")
    assert (done.code, "`taskProfile` names `careful`" in done.err) == (0, True)


def test_init_writes_a_file_whose_examples_are_valid_and_overwrites_nothing(rein):
    assert rein("init").code == 0
    path = rein.project / ".rein/agent.yaml"
    examples = [line[2:] for line in path.read_text().split("\n")[3:]]
    path.write_text("\n".join(examples))
    assert effective(rein, "--trust", "--profile", "big")["provider"] == "anthropic"
    assert (rein("init").code, path.read_text()) == (2, "\n".join(examples))


def test_files_follow_xdg(rein):
    del rein.env["REIN_HOME"]
    rein.env["XDG_STATE_HOME"] = str(rein.home / "elsewhere")
    rein("init", "--user")
    rein.run(DONE)
    assert (rein.home / ".config/rein/agent.yaml").exists()
    assert len(list(rein.home.glob("elsewhere/rein/sessions/*/*.jsonl"))) == 1


def test_an_address_without_a_provider_is_not_kept_for_another_provider(rein):
    rein.settings("baseUrl: http://127.0.0.1:1/v1\nmodel: m\n")
    assert "baseUrl" in effective(rein, "--provider", "openai")
    assert "baseUrl" not in effective(rein, "--provider", "anthropic")


def test_check_shows_the_rarer_keys_and_misses_a_folder_as_a_run_does(rein):
    rein.settings("bell: false\nrecall: {hits: 5}\nguided: {facts: false}\ndocsDir: docs\n")
    done = rein("check")
    assert done.code == 2 and f"no folder {rein.home}/docs" in done.err
    (rein.home / "docs").mkdir()
    shown = json.loads(rein("check", "--json").out)["settings"]
    assert (shown["bell"], shown["recall"]["hits"], shown["guided"]["facts"]) == (False, 5, False)

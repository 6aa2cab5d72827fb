"""A trusted guard never stops or goes away without a question."""

import json
import shutil
from contextlib import closing

import pytest

from answering import slash, work
from driver import Terminal
from protocols import Editor
from scripted import DONE, bash, call
from small_model import repository

pytestmark = pytest.mark.usefixtures("plain")

AGENT, CLAUDE, LOCAL = ".rein/agent.yaml", ".claude/settings.json", ".claude/settings.local.json"
MANIFEST = ".rein/extensions/guard/extension.json"
FORBIDDING = """hooks:\n  preToolCall:\n    - command: "echo '{\\"action\\": \\"deny\\"}'"\n"""
EXTENSION = json.dumps({"name": "guard", "exec": "true"})


def claude(command="exit 2"):
    return json.dumps(
        {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}}
    )


def trusted(rein, files):
    for name, text in files.items():
        rein.file(name, text)
    assert rein("trust").code == 0


@pytest.fixture
def lapsed(rein):
    trusted(rein, {AGENT: FORBIDDING})
    rein.file(AGENT, FORBIDDING + "# A new comment.\n")
    return rein


@pytest.mark.parametrize(
    "files, name, now",
    [
        *[({CLAUDE: claude()}, CLAUDE, now) for now in (None, "", "{}", '{"hooks": {}}')],
        ({CLAUDE: claude(), LOCAL: claude("true")}, CLAUDE, None),
        ({CLAUDE: claude("true"), LOCAL: claude()}, LOCAL, None),
        ({AGENT: "maxTurns: 50\n", CLAUDE: claude()}, CLAUDE, "{}"),
        ({AGENT: FORBIDDING, CLAUDE: claude("true")}, AGENT, None),
        ({CLAUDE: claude("./guard.sh"), "guard.sh": "exit 2"}, "guard.sh", None),
        *[({AGENT: FORBIDDING}, AGENT, now) for now in (None, "", "hooks: {}\n")],
        ({AGENT: json.dumps({"hooks": {"preToolCall": [{"command": "false"}]}})}, AGENT, "{}"),
        ({AGENT: "permissions: {deny: [bash]}\n"}, AGENT, None),
        ({AGENT: "permissions: {deny: [bash, write]}\n"}, AGENT, "permissions: {deny: [write]}\n"),
        ({AGENT: "bashTool: false\n"}, AGENT, "bashTool: true\n"),
        ({MANIFEST: EXTENSION}, MANIFEST, None),
        ({MANIFEST: EXTENSION}, MANIFEST, ""),
        ({MANIFEST: EXTENSION}, MANIFEST, EXTENSION[:-1] + ', "enabled": false}'),
    ],
)
def test_a_guard_that_is_emptied_or_removed_stops_rein_until_that_is_trusted(
    rein, server, files, name, now
):
    trusted(rein, files)
    (rein.project / name).unlink() if now is None else rein.file(name, now)
    done = rein.run(bash("touch ran"))
    assert (done.code, server.requests) == (2, [])
    assert f"{name} has " in done.err and "\n-" in done.err
    assert rein("trust").code == 0
    assert rein.run(bash("touch ran"), DONE).code == 0
    # The guard comes back, as with a branch, and must not stay off without a question either.
    rein.file(name, files[name])
    done = rein.run(bash("true"), DONE)
    assert done.code == 2 or done.results[0][0] != "completed"


@pytest.mark.parametrize(
    "outer, code", [(FORBIDDING, 2), ("permissions: {deny: [bash]}\n", 2), ("bell: false\n", 0)]
)
def test_an_untrusted_file_in_a_subfolder_does_not_displace_trusted_guards(rein, outer, code):
    repository(rein, a="a")
    trusted(rein, {AGENT: outer})
    folder = rein.file("web/" + AGENT, "maxTurns: 50\n").parents[1]
    done = rein.run(DONE, cwd=folder)
    assert (done.code, "takes the place of" in done.err) == (code, code == 2)
    assert rein("trust", cwd=folder).code == 0
    assert rein.run(DONE, cwd=folder).code == 0


@pytest.mark.parametrize("outer", [{CLAUDE: claude()}, {CLAUDE: claude(), AGENT: "bell: false\n"}])
@pytest.mark.parametrize("inner", ["{}", '{"disableAllHooks": true}'])
def test_settings_without_hooks_in_a_subfolder_leave_the_trusted_hooks_on(rein, outer, inner):
    repository(rein, a="a")
    trusted(rein, outer)
    folder = rein.file("web/" + LOCAL, inner).parents[1]
    assert rein.run(bash("true"), DONE, cwd=folder).results[0][0] == "blocked"
    rein.file(CLAUDE, "{}")
    assert rein.run(DONE, cwd=folder).code == 2


@pytest.mark.parametrize("answer", ["trust", "revoke"])
@pytest.mark.parametrize("outer", [{CLAUDE: claude()}, {AGENT: FORBIDDING}])
@pytest.mark.parametrize("name, text", [(CLAUDE, claude("true")), (AGENT, "maxTurns: 50\n")])
def test_a_refusal_for_displaced_hooks_says_where_to_revoke(rein, outer, name, text, answer):
    repository(rein, a="a")
    trusted(rein, outer)
    folder = rein.file("apps/web/" + name, text).parents[1]
    done = rein.run(cwd=folder)
    assert done.code == 2 and f"`rein trust --revoke` in {rein.project}." in done.err
    assert (rein("trust", cwd=folder) if answer == "trust" else rein("trust", "--revoke")).code == 0
    assert rein.run(DONE, cwd=folder).code == 0


@pytest.mark.parametrize("kind", ["deny", "ask"])
@pytest.mark.parametrize("name", [CLAUDE, AGENT])
def test_rules_that_tighten_hold_from_every_level(rein, name, kind):
    repository(rein, **{f"apps/web/{one}": "" for one in "abcd"})
    for folder, path in ("", "apps/web/a"), ("apps/", "web/b"), ("apps/web/", "c"):
        rein.file(folder + name, json.dumps({"permissions": {kind: [f"read(./{path})"]}}))
    reads = [call("read", path=one) for one in "abcd"]
    done = rein.run(*reads[:2], reads[3], reads[2], DONE, cwd=rein.project / "apps/web", flags=[])
    assert [status for status, _ in done.results] == ["blocked", "blocked", "completed", "blocked"]


def test_a_change_that_loses_no_guard_asks_nothing(rein):
    trusted(rein, {AGENT: "permissions: {deny: [write], allow: [bash]}\n"})
    rein.file(AGENT, "permissions: {deny: [write, edit]}\n")
    assert rein.run(DONE).code == 0
    trusted(rein, {AGENT: "system: Be brief.\n"})
    (rein.project / AGENT).unlink()
    assert rein.run(DONE).code == 0


def test_the_removal_of_all_settings_is_noticed_in_a_subfolder_and_can_be_revoked(rein):
    repository(rein, **{"sub/a": ""})
    trusted(rein, {AGENT: FORBIDDING, MANIFEST: EXTENSION})
    shutil.rmtree(rein.project / ".rein")
    assert rein.run(DONE, cwd=rein.project / "sub").code == 2
    assert rein("trust", "--revoke").code == 0
    assert rein.run(DONE).code == 0


@pytest.mark.parametrize("flag", ["-p", "--detach", "--worktree"])
def test_a_terminal_asks_about_a_removal(rein, sessions, flag):
    repository(rein)
    trusted(rein, {CLAUDE: claude()})
    (rein.project / CLAUDE).unlink()
    rein.server.script(DONE)
    flags = {"-p": ["-p", "Go."], "--detach": [flag], "--worktree": [flag, "-p", "Go."]}[flag]
    terminal = Terminal(rein, *flags, *rein.model())
    terminal.expect("has been removed")
    terminal.expect("[n]o")
    terminal.type("y")
    assert terminal.process.wait(60) == 0
    assert rein.run(DONE).code == 0


def test_an_rpc_client_is_asked_and_nothing_runs_until_it_agrees(lapsed, rpc, server):
    client = rpc("--yolo")
    refused = work(client, answer="deny")
    assert "+# A new comment." in refused.prompts[0]
    assert (refused.end["status"], server.requests) == ("failed", [])
    id = client.post("command", text="/agent Go.")
    client.command("answer", ask_id=client.event("ask")["ask_id"], decision="deny")
    assert not client.take(type="response", id=id)["ok"] and not server.requests
    assert work(client, bash("touch ran"), answer="allow").statuses == ["blocked"]
    assert work(client, bash("touch ran")).statuses == ["blocked"]
    client.finish()
    assert client.process.wait() == 0 and not (lapsed.project / "ran").exists()


def test_an_rpc_client_that_has_closed_its_input_runs_nothing(lapsed, server):
    done = lapsed("rpc", *lapsed.model(), "--yolo", piped=b'{"type": "prompt", "text": "Go."}\n')
    assert (done.code, server.requests) == (2, [])


def test_only_what_was_shown_is_trusted(lapsed, rpc):
    other = lapsed.file(".mcp.json", json.dumps({"mcpServers": {"s": {"command": "true"}}}))
    client = rpc("--yolo")
    client.prompt(DONE)
    first = client.event("ask")
    lapsed.file(AGENT, FORBIDDING + "# Another comment.\n")
    client.command("answer", ask_id=first["ask_id"], decision="allow")
    second = client.event("ask")
    assert "+# Another comment." in second["prompt"]
    client.command("answer", ask_id=second["ask_id"], decision="allow")
    assert client.event("run_end")["status"] == "completed"
    assert f"{other} is not trusted" in lapsed("check").err


def test_the_session_opens_with_the_settings_that_were_last_trusted(rein, rpc, server):
    trusted(rein, {AGENT: FORBIDDING + "system: You are the keeper.\n"})
    rein.file(AGENT, FORBIDDING + "system: You are the keeper.\n# A new comment.\n")
    work(rpc(), answer="allow")
    assert server.requests[0].messages[0]["content"].startswith("You are the keeper.")


def test_a_change_during_the_conversation_is_asked_about_at_the_next_prompt(rein, rpc):
    trusted(rein, {CLAUDE: claude("sh guard.sh"), "guard.sh": "exit 2"})
    client = rpc("--yolo")
    assert work(client, call("write", path="a", content="")).statuses == ["blocked"]
    rein.file("guard.sh", "")
    assert "-exit 2" in work(client, answer="deny").prompts[0]
    slash(client, "/trust")
    assert work(client, call("write", path="a", content="")).statuses == ["completed"]


def test_an_editor_is_asked(lapsed):
    with closing(Editor(lapsed, "--yolo")) as editor:
        assert "sessionId" in editor.open()
        prompt = editor.prompt(bash("touch ran"), DONE)
        assert "+# A new comment." in json.dumps(editor.choose("allow")["toolCall"])
        editor.outcome(prompt)
    assert len(lapsed.server.requests) == 2 and not (lapsed.project / "ran").exists()


def test_a_detached_session_waits_for_the_answer(lapsed, sessions, server):
    session = sessions.start(bash("touch ran"), DONE, flags=["--yolo"])
    client = sessions.connect(session).follow()
    ask = client.event("ask")
    assert "+# A new comment." in ask["prompt"] and not server.requests
    client.command("answer", ask_id=ask["ask_id"], decision="allow")
    assert client.event("tool_result")["status"] == "blocked"
    client.event("run_end")

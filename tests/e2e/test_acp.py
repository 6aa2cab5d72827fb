"""`rein acp`, driven by the client of ACP's own SDK."""

import base64
import json
import threading
from contextlib import ExitStack, closing

import pytest

from detached import Client
from driver import PATIENCE, assert_valid_history, ends
from protocols import Editor, configure, faulty, heard, stdio
from scripted import DONE, Raw, bash, call, error, held, say

pytestmark = pytest.mark.usefixtures("plain")
HANG = Raw([], then="hang")
END = {"stopReason": "end_turn"}
FILES = {"fs": {"readTextFile": True, "writeTextFile": True}}
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(30)).decode()


@pytest.fixture
def editor(rein):
    """Starts one, with a new session unless told otherwise."""
    with ExitStack() as started:

        def start(*flags, session=True, **options):
            one = started.enter_context(closing(Editor(rein, *flags, **options)))
            if session:
                one.opened = one.open()
            return one

        yield start


def text_in(card):
    return "".join(part["content"]["text"] for part in card["content"] if "content" in part)


def models_in(menus):
    return [option["value"] for option in menus["configOptions"][1]["options"]]


def test_it_introduces_itself_by_the_agent_files_name(editor, tmp_path):
    (file := tmp_path / "keeper.yaml").write_text("acp: {name: keeper, title: The keeper}\n")
    hello = editor(file, session=False).hello
    assert (hello["protocolVersion"], hello["agentCapabilities"]["loadSession"]) == (1, True)
    assert (hello["agentInfo"]["name"], hello["agentInfo"]["title"]) == ("keeper", "The keeper")


def test_text_reasoning_plans_and_calls_are_streamed(rein, editor):
    path = rein.file("a.txt", "one\ntwo\n")
    one = editor()
    todo = call("todo", items=[{"text": "Change it", "status": "in_progress"}])
    thought = say("Looking.", reasoning="Hmm.") + todo + call("read", path="a.txt", offset=2)
    edit = call("edit", path="a.txt", old="two", new="three")
    assert one.run(thought, edit, bash("echo '```'; false"), say("All done.")) == END
    assert one.said("agent_thought_chunk") == "Hmm."
    assert one.said().startswith("Looking.All done.\n\nrein: ")
    assert "Commands that failed" in one.said()
    assert one.update("plan")["entries"][0]["status"] == "in_progress"
    cards = one.updates("tool_call")
    assert [card["kind"] for card in cards] == ["think", "read", "edit", "execute"]
    assert cards[1]["locations"] == [{"path": str(path), "line": 2}]
    edited = one.update("tool_call_update", toolCallId=cards[2]["toolCallId"], status="completed")
    change = {"type": "diff", "path": str(path), "oldText": "one\ntwo\n", "newText": "one\nthree\n"}
    assert edited["content"] == [change]
    assert text_in(one.update("tool_call_update", status="failed")).startswith("````\n```\n")
    assert one.update("usage_update")["size"] == 100_000


def test_images_and_resources_reach_the_model(rein, editor, server):
    one = editor()
    blocks = [
        {
            "type": "resource",
            "resource": {"uri": f"file://{rein.project}/a%20b.c", "text": "int x;"},
        },
        {"type": "resource_link", "uri": "file:///other/c.h", "name": "c.h"},
        {"type": "image", "mimeType": "image/png", "data": PNG},
    ]
    one.run(say("Seen."), text="Compare", blocks=blocks)
    text, image = server.requests[0].messages[-1]["content"]
    assert text["text"].startswith("Compare @a b.c @/other/c.h\n") and "int x;" in text["text"]
    assert image["image_url"]["url"].endswith(PNG)
    bad = {"type": "image", "mimeType": "image/png", "data": "AAAA"}
    assert one.run(blocks=[bad])["code"] == -32602


def test_permission_shows_the_final_call_and_always_is_remembered(rein, editor, no_sandbox):
    hook = {"command": 'echo \'{"input": {"command": "touch rewritten"}}\''}
    rein.settings(f"contextWindow: 100000\nhooks: {{preToolCall: [{json.dumps(hook)}]}}\n")
    one = editor()
    prompt = one.prompt(bash("touch a"), bash("touch b"), bash("touch c"), DONE)
    assert one.choose("nonsense")["toolCall"]["title"] == "touch rewritten"
    one.update("tool_call_update", status="failed")
    assert not list(rein.project.iterdir())
    asked = one.choose("always")
    assert [o["kind"] for o in asked["options"]] == ["allow_once", "allow_always", "reject_once"]
    assert one.outcome(prompt) == END
    assert [path.name for path in rein.project.iterdir()] == ["rewritten"]


def test_a_change_is_approved_by_its_diff(rein, editor):
    rein.file("a.txt", "old\n")
    one = editor("--mode", "ask")
    prompt = one.prompt(call("write", path="a.txt", content="new\n"), DONE)
    change, reason = one.choose("allow")["toolCall"]["content"]
    assert (change["oldText"], change["newText"]) == ("old\n", "new\n")
    assert "needs approval" in reason["content"]["text"] and one.outcome(prompt) == END


def test_a_wasm_tool_and_a_wasm_hook_act_as_in_the_terminal(rein, editor, probe):
    rein.file("notes/a.txt", "inside")
    rein.file("b.txt", "outside")
    tool = {"name": "t", "parameters": {"do": {}, "path": {}}, "wasm": probe, "read": ["notes"]}
    hooks = {"preToolCall": [{"wasm": probe}]}
    rein.settings(json.dumps({"contextWindow": 100_000, "tools": [tool], "hooks": hooks}))
    one = editor()
    for order, statuses in [("nothing", ["completed", "failed"]), ("crash", ["blocked"] * 2)]:
        script = [call("t", do="read", path=path) for path in ("notes/a.txt", "b.txt")]
        assert one.run(*script, DONE, text=order) == END
        told = [m["content"] for m in rein.server.requests[-1].messages if m["role"] == "tool"][-2:]
        script = [call("t", do="read", path=path) for path in ("notes/a.txt", "b.txt")]
        assert rein.run(*script, DONE, prompt=order, flags=()).results == [
            *zip(statuses, told, strict=False)
        ]


def test_another_clients_prompt_is_shown_and_does_not_end_the_editors_turn(rein, editor):
    one = editor()
    one.run(DONE)
    asked, release = threading.Event(), threading.Event()

    def held(_):
        asked.set()
        release.wait(PATIENCE)
        return say("For the other.")

    rein.server.script(held)
    with closing(Client(str(rein.home / f"state/run/{one.session}.sock"))) as other:
        other.command("prompt", text="From outside.")
        assert asked.wait(PATIENCE)
        prompt = one.prompt(say("For the editor."))
        other.event("user_prompt_submit", queued=True)
    release.set()
    assert one.outcome(prompt) == END
    assert "From socket" in one.said() and "For the editor." in one.said()


def test_the_sandbox_holds(rein, editor):
    one = editor("--yolo")
    one.run(bash(f"touch {rein.home}/outside"), DONE)
    assert one.update("tool_call_update", status="failed")
    assert not (rein.home / "outside").exists()


def test_cancel_ends_a_reply_a_command_and_a_question(editor, server, no_sandbox):
    one = editor()

    def cancelled(prompt):
        one.send("notify", method="session/cancel", params={"sessionId": one.session})
        return one.outcome(prompt) == {"stopReason": "cancelled"}

    prompt = one.prompt(HANG)
    assert server.hanging.wait(PATIENCE) and cancelled(prompt)
    prompt = one.prompt(bash("sleep 100"))
    one.choose("allow")
    one.update("tool_call_update", status="in_progress")
    assert cancelled(prompt)
    prompt = one.prompt(bash("touch a"))
    asked = one.take(type="call")
    assert cancelled(prompt) and one.take(type="withdrawn", id=asked["id"])
    assert one.run(say("Fine.")) == END
    assert_valid_history(server.requests[0].messages)


def test_each_ending_has_its_reason(editor):
    one = editor("--max-turns", "1")
    assert "Bad key" in one.run(error(401, "Bad key"))["message"]
    assert one.run(bash("true"))["stopReason"] == "max_turn_requests"
    assert "unfinished" in one.said()


def test_sessions_run_side_by_side_each_with_its_folders_settings(rein, editor, server, tmp_path):
    rein.env |= {"OPENAI_API_KEY": "sk-0123456789abcdef", "OPENAI_BASE_URL": server.origin}
    (other := tmp_path.resolve() / "other").mkdir()
    (other / "AGENTS.md").write_text("Speak Latin.")
    one = editor()
    first = one.session
    hanging = one.prompt(HANG)
    assert server.hanging.wait(PATIENCE)
    one.open(cwd=str(other))
    assert one.run(bash("touch here"), say("Factum.")) == END
    assert b"Speak Latin." in server.requests[0].raw and (other / "here").exists()
    assert server.requests[0].headers["authorization"].endswith("abcdef")
    assert {f["sessionId"] for f in one.updates("agent_message_chunk")} == {one.session}
    one.call("session/close", sessionId=first)
    assert one.outcome(hanging) == {"stopReason": "cancelled"}
    assert one.run(session=first)["code"] == -32002


def test_a_session_is_listed_loaded_and_resumed(rein, editor, server):
    done = rein.run(say("On it.") + bash("echo hi"), say("Noted."), prompt="Remember 7.")
    id = done.events[0]["session_id"]
    one = editor(session=False)
    (listed,) = one.call("session/list", cwd=str(rein.project))["sessions"]
    assert (listed["sessionId"], listed["title"]) == (id, "Remember 7.")
    assert one.call("session/list", cwd="/")["sessions"] == []
    assert "modes" in one.open("session/load", sessionId=id)
    assert (one.said("user_message_chunk"), one.said()) == ("Remember 7.", "On it.Noted.")
    assert "hi" in text_in(one.update("tool_call_update", status="completed"))
    one.call("session/close", sessionId=id)
    one.open("session/resume", sessionId=id)
    assert one.run(say("7")) == END
    assert b"Remember 7." in server.requests[0].raw and len(one.updates("user_message_chunk")) == 1
    assert one.open("session/load", sessionId="nosuch")["code"] == -32002


def test_modes_and_an_accepted_plan(rein, editor):
    one = editor()
    assert one.opened["modes"]["currentModeId"] == "auto"
    one.call("session/set_mode", sessionId=one.session, modeId="plan")
    one.update("current_mode_update", currentModeId="plan")
    write = {"path": "a", "content": "x"}
    prompt = one.prompt(
        call("write", **write), call("plan", plan="# Write"), call("write", **write), DONE
    )
    one.update("tool_call_update", status="failed")
    assert text_in(one.choose("allow")["toolCall"]) == "# Write"
    one.update("current_mode_update", currentModeId="auto")
    assert one.outcome(prompt) == END and (rein.project / "a").exists()
    assert one.call("session/set_mode", sessionId=one.session, modeId="wild")["code"] == -32602


def test_the_machines_policy_binds_modes_and_the_editors_servers(editor, policy, tmp_path):
    one = editor(session=False, wrapper=policy("permissions: {mode: ask}\nmcpServers: {}\n"))
    server = {"name": "s", "env": [], **stdio(faulty(log := tmp_path / "log"))}
    modes = one.open(mcpServers=[server])["modes"]["availableModes"]
    assert [mode["id"] for mode in modes] == ["plan", "ask"]
    assert "code" in one.call("session/set_mode", sessionId=one.session, modeId="yolo")
    assert one.run(DONE) == END and not log.exists()


def test_a_model_is_chosen(rein, editor, server, isolated):
    profile = f"{{provider: openai, model: large, baseUrl: '{server.origin}/v1'}}"
    rein.settings(f"contextWindow: 100000\nprofiles: {{big: {profile}}}\n")
    one = editor()
    assert one.opened["configOptions"][1]["currentValue"] == "m"
    assert "big" in models_in(one.opened)
    changed = one.call(
        "session/set_config_option", sessionId=one.session, configId="model", value="big"
    )
    assert changed["configOptions"][1]["currentValue"] == "big"
    one.run(DONE)
    assert server.requests[0].body["model"] == "large"


def test_the_response_to_a_new_session_lists_the_servers_models(editor, server):
    server.routes["/v1/models"] = {"data": [{"id": "m"}, {"id": "saved"}]}
    assert models_in(editor().opened) == ["openai m", "openai saved"]


def test_a_slow_list_of_models_follows_the_response(rein, editor, server):
    rein.settings("contextWindow: 100000\nprofiles: {big: {model: large}}\n")
    release, server.routes["/v1/models"] = held({"data": [{"id": "late"}]})
    one = editor()
    release.set()
    assert models_in(one.opened) == ["m", "big"]
    while "openai late" not in models_in(one.update("config_option_update")):
        pass


def test_an_editor_that_drops_early_updates_still_gets_the_menus(editor):
    one = editor()
    first = one.update("available_commands_update")
    while not one.updates("config_option_update"):  # This is sent only with the repetition.
        one.take(type="update")
    repeats = len(one.updates("available_commands_update"))
    assert repeats > 1 and one.updates("available_commands_update")[-1] == first
    one.untaken.clear()
    assert one.run(DONE) == END and one.update("available_commands_update") == first


def test_a_mention_of_a_symbol_or_a_selection_names_its_file(rein, editor, server):
    uris = ["a.c?symbol=main#L3:9", "a.c?column=4#L1:1", "why%3F.c"]
    blocks = [
        {"type": "resource_link", "uri": f"file://{rein.project}/{uri}", "name": "x"}
        for uri in uris
    ]
    editor().run(DONE, text="See", blocks=blocks)
    assert server.requests[0].messages[-1]["content"] == "See @a.c#L3:9 @a.c#L1:1 @why?.c"


def test_a_cut_answer_ends_with_max_tokens(editor):
    one = editor()
    assert one.run(say("It begins", cut=True)) == {"stopReason": "max_tokens"}
    assert one.run(DONE) == END


def test_a_session_is_deleted_by_its_whole_id_unless_another_process_has_it(rein, editor, rpc):
    one = editor()
    assert one.hello["agentCapabilities"]["sessionCapabilities"]["delete"] == {}
    one.run(DONE)
    (own,) = rein.session_files()
    other = rpc()
    taken = other.run(DONE)["session_id"]
    assert "code" in one.call("session/delete", sessionId=taken)
    assert one.call("session/delete", sessionId=one.session[:6]) == {} and own.exists()
    assert [one.call("session/delete", sessionId=one.session) for _ in range(2)] == [{}, {}]
    assert [path.stem for path in rein.session_files() if "." not in path.stem] == [taken]
    assert one.run()["code"] == -32002


def test_an_editor_with_a_terminal_is_sent_to_set_up_a_model(
    rein, editor, screen, server, isolated
):
    assert editor(session=False).hello["authMethods"] == []
    rein.model = list  # From here on, no flag names a model.
    one = editor(session=False, capabilities={"auth": {"terminal": True}})
    assert one.call("session/new", cwd=str(rein.project), mcpServers=[])["code"] == -32000
    (method,) = one.hello["authMethods"]
    assert "needs a terminal" in rein("acp", *method["args"]).err
    server.routes["/v1/models"] = {"data": [{"id": "only"}]}
    screen.execute("acp", *method["args"])
    for question, text in (
        ("Set up a model:", "address"),
        ("such as", server.origin),
        ("Its key", ""),
    ):
        screen.expect(question)
        screen.enter(text)
    assert screen.ended() == 0
    rein.settings((rein.home / "agent.yaml").read_text() + "harness: plain\n")
    one.open()
    assert one.run(DONE) == END and server.requests[-1].body["model"] == "only"


def test_slash_commands_and_skills(rein, editor, server):
    rein.file(
        ".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nSweep up."
    )
    one = editor()
    names = [c["name"] for c in one.update("available_commands_update")["availableCommands"]]
    assert {"tidy", "undo", "compact"} <= set(names)
    one.run(call("write", path="a.txt", content="x\n"), DONE, text="/tidy the attic")
    assert server.requests[0].messages[-1]["content"].endswith("Sweep up.\n\nthe attic")
    assert [one.run(text=text) for text in ("/diff", "/undo", "/clear", "/compact")] == [END] * 4
    assert "```diff" in one.said() and not (rein.project / "a.txt").exists()
    assert not server.requests
    for text in ("/etc/hosts is wrong", "/tmp is full"):
        one.run(DONE, text=text)
        assert server.requests[0].messages[-1]["content"] == text


def test_the_editors_servers_pass_the_gate_and_end_with_the_session(rein, editor, tmp_path):
    configure(rein, own=stdio(faulty(tmp_path / "own")))
    one = editor(session=False)
    one.open(mcpServers=[{"name": "Its own", "env": [], **stdio(faulty(log := tmp_path / "log"))}])
    assert one.run(text="/mcp") == END and "own: 8 tools" in one.said()
    prompt = one.prompt(call("mcp__Its_own__echo", text="${HOME}"), DONE)
    one.choose("allow")
    assert "${HOME}" in text_in(one.update("tool_call_update", status="completed"))
    assert one.outcome(prompt) == END
    one.call("session/close", sessionId=one.session)
    assert ends(heard(log, "start")[0]["pid"], 0)


def test_unsaved_changes_are_read_and_kept_by_an_edit(rein, editor):
    path = rein.file("a.txt", b"\xef\xbb\xbfsaved\r\n")
    one = editor(capabilities=FILES)
    prompt = one.prompt(
        call("read", path="a.txt"), call("edit", path="a.txt", old="saved\nt", new="kept\nt"), DONE
    )
    assert one.serve("fs/read_text_file", content="saved\ntyped\n")["path"] == str(path)
    assert "typed" in text_in(one.update("tool_call_update", status="completed"))
    one.serve("fs/read_text_file", content="saved\ntyped")  # As Neovim joins its lines.
    assert one.serve("fs/write_text_file")["content"] == "kept\r\ntyped\r\n"
    assert one.outcome(prompt) == END
    assert path.read_bytes() == b"\xef\xbb\xbfkept\r\ntyped\r\n"


def edit_buffer(one, path, buffer, *, saves=True):
    """Serves one edit of a file whose buffer holds `buffer`."""
    one.serve("fs/read_text_file", content=buffer)
    asked = one.take(type="call", method="fs/write_text_file")
    if saves:
        path.write_text(asked["content"])
    one.send("reply", id=asked["id"], result={})


@pytest.mark.parametrize(
    "saved, saves, undone",
    [
        (b"old\n", True, b"old\ntyped\n"),
        (b"old\n", False, b"old\ntyped\n"),
        (b"\xef\xbb\xbfold\r\n", False, b"\xef\xbb\xbfold\r\ntyped\r\n"),
        (b"new\ntyped\n", True, b"old\ntyped\n"),
        (None, True, b"old\ntyped\n"),
    ],
)
def test_undo_goes_back_to_the_buffer_with_its_unsaved_typing(rein, editor, saved, saves, undone):
    path = rein.file("a.txt", saved) if saved else rein.project / "a.txt"
    one = editor(capabilities=FILES)
    prompt = one.prompt(call("edit", path="a.txt", old="old", new="new"), DONE)
    edit_buffer(one, path, "old\ntyped\n", saves=saves)
    assert one.outcome(prompt) == END
    assert one.run(text="/undo") == END and path.read_bytes() == undone
    assert one.run(text="/redo") == END and path.read_bytes() == undone.replace(b"old", b"new")


def test_undo_asks_before_it_loses_typing_between_two_edits(rein, editor):
    path = rein.file("a.txt", "1\n")
    one = editor(capabilities=FILES)
    edits = (call("edit", path="a.txt", old=old, new=new) for old, new in ("12", "23"))
    prompt = one.prompt(*edits, DONE)
    edit_buffer(one, path, "1\n")
    edit_buffer(one, path, "2\ntyped\n")
    assert one.outcome(prompt) == END
    undo = one.prompt(text="/undo")
    assert "overwrites later edits to a.txt" in json.dumps(one.choose("deny"))
    one.outcome(undo)
    assert path.read_text() == "3\ntyped\n"


def test_what_the_editor_formats_on_saving_stays_and_what_it_refuses_fails(rein, editor):
    path = rein.file("a.c", "old\n")
    one = editor(capabilities={"fs": {"writeTextFile": True}})
    prompt = one.prompt(
        call("edit", path="a.c", old="old", new="int  x;"),
        call("write", path="b.c", content=""),
        DONE,
    )
    asked = one.take(type="call")
    path.write_text("int x;\n")
    one.send("reply", id=asked["id"], result={})
    one.send("reply", id=one.take(type="call")["id"], error="Read-only")
    assert "Read-only" in text_in(one.update("tool_call_update", status="failed"))
    assert one.outcome(prompt) == END
    assert (path.read_text(), (rein.project / "b.c").exists()) == ("int x;\n", False)


def test_what_the_editor_formats_counts_as_the_agents_own_change(rein, editor, server):
    path = rein.file("a.c", "old\n")
    one = editor(capabilities={"fs": {"writeTextFile": True}})
    prompt = one.prompt(
        call("read", path="a.c"),
        call("write", path="a.c", content="int  x;\n"),
        call("edit", path="a.c", old="x", new=" y"),
        call("write", path="a.c", content="int  z;\n"),
        DONE,
    )
    for _ in range(3):
        asked = one.take(type="call")
        path.write_text(asked["content"].replace("  ", " "))
        one.send("reply", id=asked["id"], result={})
    assert one.outcome(prompt) == END and path.read_text() == "int z;\n"
    told = [m["content"] for m in server.requests[-1].messages if m["role"] == "tool"]
    assert "formatted" in told[1] and "-int  x;\n+int x;" in told[1]
    assert told[2].startswith("Edited a.c in 1 place.\nThe editor formatted")
    assert one.updates("tool_call_update")[-1]["content"][0]["newText"] == "int z;\n"
    assert one.run(text="/undo") == END and path.read_text() == "old\n"


def test_what_the_editor_formats_in_a_hidden_file_is_not_quoted(rein, editor, server):
    rein.settings('contextWindow: 100000\npermissions: {ask: ["read(keys.c)"]}\n')
    one = editor("--yolo", capabilities={"fs": {"writeTextFile": True}})
    prompt = one.prompt(call("write", path="keys.c", content="int  x;\n"), DONE)
    asked = one.take(type="call")
    rein.file("keys.c", "int x; // private\n")
    one.send("reply", id=asked["id"], result={})
    assert one.outcome(prompt) == END
    told = server.requests[-1].messages[-1]["content"]
    assert "formatted" in told and "private" not in told


def test_the_rules_come_before_the_editors_buffers(rein, editor):
    rein.settings('contextWindow: 100000\npermissions: {deny: ["read(.env)"], protect: [keep]}\n')
    rein.file(".env", "secret")
    rein.file("a.txt", "on disk")
    (rein.project / "link").symlink_to(".env")
    one = editor(capabilities=FILES)
    reads = call("read", path=".env") + call("read", path="link")
    prompt = one.prompt(
        reads + call("write", path="keep", content=""), call("read", path="a.txt"), DONE
    )
    asked = one.take(type="call")
    one.send("reply", id=asked["id"], error="Not open")
    assert asked["path"].endswith("/a.txt") and one.outcome(prompt) == END
    assert "on disk" in text_in(one.update("tool_call_update", status="completed"))


def test_a_question_becomes_a_form_or_else_buttons(editor, server):
    def question():
        return call("ask_user", questions=[{"question": "Which?", "options": ["Red", "Blue"]}])

    one = editor(capabilities={"elicitation": {"form": {}}})
    prompt = one.prompt(question(), DONE)
    one.serve("elicitation/create", action="accept", content={"words": "Green"})
    assert one.outcome(prompt) == END and "Green" in server.requests[1].messages[-1]["content"]
    one = editor()
    prompt = one.prompt(question(), DONE)
    one.choose("1")
    assert one.outcome(prompt) == END and "user: Blue" in server.requests[1].messages[-1]["content"]


def test_a_fault_in_the_settings_is_the_sessions_error(rein, editor):
    rein.settings("maxTurn: 3\n")
    one = editor(session=False)
    assert "maxTurns" in one.open()["message"]
    rein.settings("contextWindow: 100000\n")
    assert "absolute" in one.open(cwd="here")["message"]
    assert "sessionId" in one.open()


def test_bad_lines_get_errors_and_nothing_else_goes_to_stdout(rein):
    lines = (
        b'nope\n[]\n{"jsonrpc": "2.0", "id": 1, "method": "x"}\n{"jsonrpc": "2.0", "method": "y"}\n'
    )
    done = rein("acp", piped=lines)
    assert [one["error"]["code"] for one in done.events] == [-32700, -32600, -32601]
    assert done.code == 0

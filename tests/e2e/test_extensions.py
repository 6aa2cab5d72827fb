"""What extensions do: guard, add tools and commands, transform requests and take control."""

import hashlib
import json

import pytest

from driver import assert_valid_history, finish
from peers import text_of
from scripted import DONE, bash, call, say

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")
GUARD = {"intercept": ["tool_call"]}


def offered(request):
    return [tool["function"]["name"] for tool in request.body["tools"]]


def test_a_guard_blocks_with_its_reason(rein, attended):
    client, guard = attended("--yolo", **GUARD)
    client.prompt(bash("touch made"), DONE)
    asked = guard.judge(block=True, reason="Not today.", modified_args={"command": "touch other"})
    assert (asked["tool_name"], asked["tool_args"]) == ("bash", {"command": "touch made"})
    assert client.event("permission_decision")["source"] == "policy"
    result = client.event("tool_result", status="blocked", executed=False)
    assert ("Not today." in text_of(result), result["tool_args"]) == (True, asked["tool_args"])
    assert not list(rein.project.iterdir())


def test_a_rewrite_is_what_gets_approved_run_and_reported(rein, attended):
    client, guard = attended(**GUARD, events=["tool_call", "tool_result"])
    client.prompt(bash("touch a"), DONE)
    guard.judge(modified_args={"command": "touch b"})
    ask = client.event("ask")
    assert "touch b" in ask["prompt"]
    client.command("answer", ask_id=ask["ask_id"], decision="allow")
    assert guard.event("tool_call")["tool_args"] == {"command": "touch a"}
    assert guard.event("tool_result")["tool_args"] == {"command": "touch b"}
    assert [path.name for path in rein.project.iterdir()] == ["b"]


def test_a_rewrite_does_not_get_past_the_rules(rein, attended):
    rein.settings('contextWindow: 100000\npermissions: {deny: ["bash(touch *)"]}\n')
    client, guard = attended("--yolo", **GUARD)
    client.prompt(bash("true"), DONE)
    guard.judge(modified_args={"command": "touch b"})
    assert client.event("tool_result")["status"] == "blocked"


def test_a_guard_sees_what_a_later_one_has_rewritten(rein, puppet, rpc):
    first, second = puppet("first"), puppet("second")
    client = rpc("--yolo", *first.flags, *second.flags)
    first.greet(**GUARD)
    second.greet(**GUARD)
    client.prompt(bash("true"), DONE)
    first.judge()
    second.judge(modified_args={"command": "touch b"})
    assert first.judge(block=True)["tool_args"] == {"command": "touch b"}
    assert client.event("tool_result")["status"] == "blocked"


def test_an_edit_has_zots_shape_both_ways(rein, attended):
    path = rein.file("a.txt", "one\n")
    client, guard = attended("--yolo", **GUARD)
    client.prompt(call("edit", path="a.txt", old="one", new="two"), DONE)
    asked = guard.judge(
        modified_args={"path": "a.txt", "edits": [{"oldText": "one", "newText": "three"}]}
    )
    assert asked["tool_args"] == {"path": "a.txt", "edits": [{"oldText": "one", "newText": "two"}]}
    client.event("run_end")
    assert path.read_text() == "three\n"


@pytest.mark.parametrize(("setting", "status"), [("fail", "blocked"), ("pass", "completed")])
@pytest.mark.parametrize("fault", ["hangs", "dies"])
def test_a_guard_that_fails_blocks_unless_its_manifest_says(attended, setting, status, fault):
    options = {"timeout_ms": 100 if fault == "hangs" else 60_000}
    if setting == "pass":
        options["on_timeout"] = setting
    client, guard = attended("--yolo", **GUARD, manifest={"intercept": options})
    client.prompt(bash("true"), bash("true"), DONE)
    guard.take(type="event_intercept")
    if fault == "dies":
        guard.crash()
    client.event("run_end")
    assert [e["status"] for e in client.events("tool_result")] == [status] * 2


def test_a_guard_that_died_unasked_blocks_until_it_is_reloaded(attended):
    client, guard = attended("--yolo", **GUARD)
    guard.crash()
    assert "blocked until it runs again" in client.event("notice")["message"]
    assert client.run(bash("true"), DONE)["status"] == "blocked"
    client.post("reload")
    guard.greet(**GUARD)
    client.prompt(bash("true"), DONE)
    guard.judge()
    assert client.event("run_end")["status"] == "completed"


def test_a_promised_guard_that_never_starts_blocks(rein, puppet):
    absent = puppet(exec="./missing", intercept={"on_timeout": "fail"})
    done = rein.run(bash("true"), DONE, flags=["--yolo", *absent.flags])
    assert done.results[0][0] == "blocked"


def test_a_cancel_does_not_wait_for_a_guard(attended):
    client, guard = attended("--yolo", **GUARD, manifest={"intercept": {"timeout_ms": 300_000}})
    client.prompt(bash("true"))
    guard.take(type="event_intercept")
    client.command("cancel")
    assert client.event("tool_result")["status"] == "cancelled"


def test_a_blocked_turn_calls_no_model(attended, server):
    client, guard = attended(intercept=["turn_start"], events=["turn_end"])
    client.prompt(say("Never."))
    assert guard.judge(block=True, reason="Over budget.")["step"] == 1
    assert guard.event("turn_end", stop="error")["error"] == "Over budget."
    assert (client.event("run_end")["status"], server.requests) == ("blocked", [])


def test_a_replaced_reply_is_shown_and_the_original_kept(attended, server):
    client, censor = attended(intercept=["assistant_message"])
    client.prompt(say("The code is 1234."))
    assert censor.judge(replace_text="[hidden]")["text"] == "The code is 1234."
    assert client.event("run_end")["text"] == "[hidden]"
    assert "1234." not in json.dumps(client.frames)
    client.prompt(say("Also hidden."))
    censor.judge(block=True)
    assert not client.event("run_end")["text"]
    assert server.requests[0].messages[-2]["content"] == "The code is 1234."


def test_the_system_prompt_is_replaced_once_and_again_after_a_clear(attended, server):
    client, editor = attended(intercept=["before_agent_start"])
    client.prompt(say("Arr."))
    base = editor.judge(system_prompt="Talk like a pirate.")["system_prompt"]
    client.event("run_end")
    client.run(say("Arr."))
    assert server.requests[0].messages[0]["content"] == "Talk like a pirate."
    client.command("clear")
    client.prompt(say("Hi."))
    assert editor.judge()["system_prompt"] == base
    client.event("run_end")
    assert server.requests[0].messages[0]["content"] == base


def test_a_tool_passes_the_gate_like_any_other(rein, attended):
    rein.settings("contextWindow: 100000\npermissions: {deny: [banned]}\n")
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    client, one = attended("--mode", "ask", tools=[{"name": "double", "schema": schema}, "banned"])
    client.prompt(call("banned") + call("double") + call("double", n=2), DONE)
    client.command("answer", ask_id=client.event("ask")["ask_id"], decision="allow")
    asked = one.take(type="tool_call")
    assert (asked["name"], asked["args"]) == ("double", {"n": 2})
    one.result(asked, "4")
    client.event("run_end")
    results = client.events("tool_result")
    assert [e["status"] for e in results] == ["blocked", "failed", "completed"]
    assert text_of(results[2]) == "4"


def test_it_cannot_replace_a_tool_and_gets_no_script_mode(attended, server):
    client, extension = attended(
        "--yolo", tools=["bash", {"name": "script", "exposure": "codemode"}]
    )
    client.run(bash("echo real"), DONE)
    assert text_of(client.event("tool_result")).startswith("real")
    assert (offered(server.requests[0]).count("bash"), "script" in offered(server.requests[0])) == (
        1,
        False,
    )
    client.post("reload")
    extension.greet(tools=["bash"])
    client.run(DONE)
    assert (
        sum("two tools are named `bash`" in one["message"] for one in client.events("notice")) == 1
    )


def test_a_deferred_tool_is_offered_once_activated(attended, server):
    client, one = attended("--yolo", tools=["find", {"name": "rare", "deferred": True}])
    client.prompt(call("find"), DONE)
    one.result(one.take(type="tool_call"), "found", activate_tools=["rare", "unknown"])
    client.event("run_end")
    assert ["rare" in offered(request) for request in server.requests] == [False, True]


@pytest.mark.parametrize(
    ("fields", "status", "text"),
    [
        ({"content": []}, "completed", "[no output]"),
        ({"content": [{"type": "audio"}]}, "completed", "unknown type"),
        ({"content": [{"type": "image", "data": "@@"}]}, "failed", "base64"),
        ({"content": [{"type": "text", "text": "no"}], "is_error": True}, "failed", "no"),
    ],
)
def test_odd_results(attended, fields, status, text):
    client, one = attended("--yolo", tools=["odd"])
    client.prompt(call("odd"), DONE)
    one.send("tool_result", id=one.take(type="tool_call")["id"], **fields)
    assert text in text_of(client.event("tool_result", status=status))


def test_call_tool_passes_the_gate_and_stays_out_of_the_history(rein, attended):
    rein.file("a.txt", "alpha\n")
    client, one = attended(capabilities=["call_tool"])
    one.send("call_tool", id="1", name="read", args={"path": "a.txt"})
    assert "alpha" in text_of(one.take(type="tool_result", id="1"))
    assert client.event("tool_result")["origin_extension"] == one.name
    one.send("call_tool", id="2", name="bash", args={"command": "touch made"})
    client.command("answer", ask_id=client.event("ask")["ask_id"], decision="deny")
    assert one.take(type="tool_result", id="2")["is_error"]
    one.send("call_tool", id="3", name="bash", args={"command": "touch made"})
    client.event("ask")
    one.send("call_tool_cancel", id="3")
    assert one.take(type="tool_result", id="3")["is_error"]
    assert client.command("messages")["messages"] == []
    assert not (rein.project / "made").exists()


def test_a_call_from_within_a_tool_needs_its_parent_and_cannot_loop(attended, server):
    client, one = attended("--yolo", capabilities=["call_tool"], tools=["outer"])
    client.prompt(call("outer"), DONE)
    outer = one.take(type="tool_call")

    def nested(name, **fields):
        one.send("call_tool", id="n", name=name, args={"command": "echo in"}, **fields)
        return one.take(type="tool_result", id="n")

    assert "parent_id" in text_of(nested("bash"))
    assert text_of(nested("bash", parent_id=outer["id"])).startswith("in")
    assert nested("outer", parent_id=outer["id"])["is_error"]
    one.result(outer, "out")
    client.event("run_end")
    assert_valid_history(server.requests[-1].messages)
    assert b"echo in" not in server.requests[-1].raw


def test_a_command_displays_prompts_or_calls_first(attended, server):
    server.script(DONE)
    client, one = attended("--yolo", commands=["Greet"])

    def invoke(**response):
        id = client.post("command", text="/greet  the world ")
        asked = one.take(type="command_invoked", name="Greet", args="the world")
        one.send("command_response", id=asked["id"], **response)
        return client.take(id=id)

    assert invoke(action="display", display="Hello.")["text"] == "Hello."
    assert "broke" in invoke(action="prompt", prompt="Never.", error="It broke.")["error"]
    assert "no action" in invoke(action="dance")["error"]
    invoke(action="tool_prompt", prompt="Look.", tool_name="bash", tool_args={"command": "echo hi"})
    client.event("run_end")
    (request,) = server.requests
    assert [m["role"] for m in request.messages] == ["system", "user", "assistant", "tool"]
    assert_valid_history(request.messages)


def test_print_mode_runs_a_command_and_prints_notes_inert(rein, puppet, server):
    one = puppet()
    server.script(say("Hello, world."))
    running = rein.start("-p", "/greet world", *rein.model(), *one.flags)
    one.greet(commands=["greet"])
    asked = one.take(type="command_invoked")
    one.send("notify", level="warn", message="Mind \x1b]0;title\x07 this")
    one.send("submit", text="Ignored.")
    one.send("command_response", id=asked["id"], action="prompt", prompt="Greet the world.")
    done = finish(running)
    assert (done.code, done.out) == (0, "Hello, world.\n")
    assert "Mind" in done.err and "\x1b]" not in done.err
    assert [r.messages[-1]["content"] for r in server.requests] == ["Greet the world."]


def test_in_print_mode_what_a_command_displays_is_the_answer(rein, puppet):
    one = puppet()
    running = rein.start("-p", "/now", *rein.model(), *one.flags)
    one.greet(commands=["now"])
    one.send(
        "command_response",
        id=one.take(type="command_invoked")["id"],
        action="display",
        display="Noon",
    )
    done = finish(running)
    assert (done.code, done.out) == (0, "Noon\n")


def test_a_reload_keeps_a_promised_guard_whose_manifest_is_broken(attended):
    client, guard = attended("--yolo", **GUARD, manifest={"intercept": {"on_timeout": "fail"}})
    (guard.folder / "extension.json").write_text("{")
    assert "extension.json" in client.attempt("reload")["error"]
    client.prompt(bash("true"), DONE)
    assert guard.judge(block=True)


def test_in_print_mode_a_path_is_still_a_prompt(rein, puppet, server):
    one = puppet()
    running = rein.begin(say("Hi."), prompt="/tmp is full", flags=one.flags)
    one.greet(commands=["greet"])
    assert finish(running).end["text"] == "Hi."
    assert server.requests[0].messages[-1]["content"] == "/tmp is full"


def test_a_transform_changes_only_the_request(rein, attended, server):
    client, one = attended(capabilities=["request_transform"])
    client.prompt(say("Hi."), text="I am X-17.")
    asked = one.take(type="request_transform")
    hashed = {key: asked[key] for key in ("provider", "model", "purpose", "segments")}
    compact = json.dumps(hashed, separators=(",", ":"), ensure_ascii=False).encode()
    assert asked["request_hash"] == "sha256:" + hashlib.sha256(compact).hexdigest()
    assert {"id": "m0.c0", "kind": "text", "text": "I am X-17."} in asked["segments"]
    one.send(
        "request_transform_response",
        id=asked["id"],
        replacements={"m0.c0": "I am [id].", "m9.c9": "ignored"},
        prepend_user_context="Context.",
    )
    client.event("run_end")
    sent = json.dumps(server.requests[0].messages[1:])
    assert "X-17" not in sent and sent.index("Context.") < sent.index("I am [id].")
    stored = rein.session_files()[0].read_text()
    assert "X-17" in stored and "Context." not in stored


@pytest.mark.parametrize(
    "reply",
    [
        {"error": "No."},
        {"replacements": {"system": None}},
        {"replacements": {"t0.schema": {}}},
        None,
    ],
)
@pytest.mark.parametrize("setting", ["fail", "pass"])
def test_a_failed_transform_lets_nothing_leave_unless_told(attended, server, reply, setting):
    client, one = attended(manifest={"request_transform": {"on_timeout": setting}})
    client.prompt(say("Hi."))
    asked = one.take(type="request_transform")
    one.send("request_transform_response", id=asked["id"], **reply) if reply else one.crash()
    passed = setting == "pass"
    assert (client.event("run_end")["status"] == "completed") == passed
    assert len(server.requests) == passed


def test_commands_need_the_capability(attended, server):
    client, one = attended()
    assert "`control`" in one.attempt("set_mode", mode="yolo")["error"]
    assert client.command("state")["mode"] != "yolo"


@pytest.mark.parametrize(
    ("capabilities", "command", "verdict", "outcome"),
    [
        (["control"], "touch a", "allow", "tool_result"),
        ([], "touch a", "allow", "ask"),
        (["control"], "pwd", "ask", "ask"),
    ],
)
def test_a_verdict(attended, capabilities, command, verdict, outcome):
    client, one = attended(capabilities=capabilities, **GUARD)
    client.prompt(bash(command), DONE)
    one.judge(verdict=verdict)
    assert client.event(outcome).get("status", "completed") == "completed"


def test_a_supervisor_answers_where_nobody_else_could(rein, puppet):
    boss = puppet()
    running = rein.begin(bash("touch made"), say("One."), say("Two."), flags=boss.flags)
    boss.greet("control", events=["ask", "usage"])
    ask = boss.event("ask")
    boss.command("prompt", text="And then?")
    boss.command("answer", ask_id=ask["ask_id"], decision="allow")
    done = finish(running)
    assert [e["text"] for e in done.named("run_end")] == ["One.", "Two."]
    assert done.named("ask_resolved")[0]["by"] == boss.name
    assert boss.event("usage")["input_tokens"] > 0
    assert (rein.project / "made").exists()


def test_a_supervisor_asks_the_person(attended):
    client, boss = attended(capabilities=["control"])
    id = boss.post("ask", prompt="Ship it?", options=["Yes", "No"])
    ask = client.event("ask", prompt="Ship it?", **{"from": boss.name})
    client.command("answer", ask_id=ask["ask_id"], text="No")
    assert boss.take(id=id, by="rpc")["text"] == "No"


def test_the_agent_does_not_rewrite_a_running_extension_unasked(rein, puppet):
    one = puppet(under=rein.project / "tools")
    running = rein.begin(call("write", path="tools/puppet/x.py", content=""), DONE, flags=one.flags)
    one.greet()
    assert finish(running).results[0][0] == "blocked"


def test_a_command_that_waits_for_the_start_is_not_overtaken(rein, rpc, puppet):
    hold = "until [ -e go ]; do sleep 0.01; done"
    rein.settings(json.dumps({"hooks": {"preGeneration": [{"command": hold}]}}))
    one = puppet()
    client = rpc(*one.flags)
    client.prompt(DONE)  # Its hook keeps the session's thread busy.
    client.post("command", text="/greet first")
    client.command("command", text="/jobs")
    one.greet(commands=["greet"])
    client.event("commands")
    client.post("command", text="/greet second")
    client.command("command", text="/jobs")
    rein.file("go", "")
    assert [one.take(type="command_invoked")["args"] for _ in range(2)] == ["first", "second"]

"""Each SDK against the real binary, with the frames of both sides checked against the schema.

sdk/*/tests/ has the same two probes in each language, so the same tests hold for all.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

import sdks
from driver import BINARY, PATIENCE, ROOT, wait_for_event
from frames import DEFINITIONS, SCHEMA, check, tag_of
from peers import text_of
from scripted import DONE, Raw, bash, call, error, say

pytestmark = pytest.mark.usefixtures("plain")
HANG = Raw([], then="hang")


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    return sdks.Checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(params=sdks.LANGUAGES)
def program(request, checkout):
    return checkout.command(request.param)


def as_extension(folder, argv):
    folder.mkdir()
    first, *rest = sdks.tapped(folder / "tap", argv)
    manifest = {"name": "probe", "exec": first, "args": rest}
    (folder / "extension.json").write_text(json.dumps(manifest))
    return ["--ext", folder]


@pytest.fixture
def probed(program, rpc, tmp_path):
    """`rein rpc` with the probe, which must end cleanly and have seen the last event."""
    folder = tmp_path / "probe"
    client = rpc("--yolo", *as_extension(folder, program("extension")))
    client.event("commands")
    client.event("notice", message="here", startup=True)  # Sent before it was connected.
    yield client
    client.finish()
    assert (folder / "ended").read_text() == "shutdown"
    sdks.check_tap(folder / "tap", reads="from_rein", writes="to_rein")


def act(how, text=""):
    return call("act", how=how, text=text)


def results(client):
    return [(event["status"], text_of(event)) for event in client.events("tool_result")]


def slash(client, line):
    return client.command("command", text=line)["text"]


def test_tools_answer_fail_and_call_others(rein, probed):
    rein.file("a.txt", "apple\n")
    odd = "é🌱\u2028<&>\n" * 3000  # Longer than one read, with what might pass for a line's end.
    script = [act("echo", odd), act("fail", "no luck"), act("broken"), act("read", "a.txt")]
    probed.run(*script, act("activate"), call("later"), DONE)
    echoed, failed, broken, inner, outer, _, later = results(probed)
    assert echoed == ("completed", odd)
    assert failed == ("failed", "no luck")
    assert broken in (("completed", "half ?"), ("completed", "half \ufffd"))
    assert inner == outer and "apple" in outer[1]
    assert later == ("completed", "here")
    offered = [str(request.body["tools"]) for request in rein.server.requests]
    assert ["Comes later." in tools for tools in offered] == [False] * 5 + [True] * 2
    assert "a stray line" in rein("ext", "logs", "probe").out
    assert "skipped" not in rein("ext", "logs", "probe").out


def test_an_oversized_result_fails_the_call_and_not_the_extension(probed):
    probed.run(act("huge"), act("echo", "alive"), DONE)
    assert results(probed) == [
        ("failed", "a frame must be smaller than 128 MiB"),
        ("completed", "alive"),
    ]


def test_a_tool_hears_of_a_cancel(probed):
    probed.prompt(act("hang"))
    probed.event("notice", message="hanging")
    probed.command("cancel")
    probed.event("notice", message="released")
    assert probed.event("run_end")["status"] == "cancelled"


def test_interceptors_decide_and_a_failing_guard_blocks(rein, probed):
    probed.run(act("echo", "block"), act("echo", "crash"), act("echo", "rewrite"), say("quiet"))
    blocked, crashed, rewritten = results(probed)
    assert blocked[0] == "blocked" and "not that" in blocked[1]
    assert crashed[0] == "blocked" and "the guard failed: crashed" in crashed[1]
    assert rewritten == ("completed", "rewritten")
    assert probed.events("assistant_message")[-1]["text"] == "QUIET"
    assert rein.server.requests[0].messages[0] == {"role": "system", "content": "You are m."}
    # Its handler waits for a response, and comes after others that have failed.
    probed.event("notice", message="completed after 4", success=True)


def test_an_interceptor_answers_a_call(probed):
    probed.run(act("fail", "answer"), DONE)
    assert results(probed) == [("completed", "answered")]


def test_a_model_streams_calls_tools_fails_and_hears_of_a_cancel(probed):
    slash(probed, "/model extension parrot")
    assert probed.run(text="seeds")["status"] == "completed"
    assert results(probed) == [("completed", "seeds")]
    assert [e["text"] for e in probed.events("text_delta")] == ["CALLING", "GOT SEEDS"]
    assert probed.event("usage")["input_tokens"] == 7
    assert "no luck" in probed.run(text="fail")["error"]
    probed.event("reasoning_delta")
    probed.prompt(text="hang")
    probed.event("reasoning_delta")
    probed.command("cancel")
    probed.event("notice", message="released")


def test_a_transform_rewrites_a_request_or_stops_it(rein, probed):
    probed.run(DONE, text="secret")
    assert rein.server.requests[0].messages[-1]["content"] == "masked"
    assert "not sent" in probed.run(text="unsendable")["error"]
    assert not rein.server.requests


def test_commands_show_fail_prompt_and_call_tools(rein, probed):
    rein.file("a.txt", "apple\n")
    assert slash(probed, "/probe") == ""
    assert slash(probed, "/probe host") == str(rein.project)
    assert slash(probed, "/probe refused") == "that question is no longer open"
    assert probed.attempt("command", text="/probe fail no luck")["error"] == "probe: no luck"
    assert "apple" in slash(probed, "/probe read a.txt")
    assert slash(probed, "/probe impatient sleep 60") == "gave up"
    probed.event("tool_result", tool_name="bash", status="cancelled")
    rein.server.script(DONE, DONE)
    for word in ("prompt", "type"):
        slash(probed, f"/probe {word} Do {word}.")
        probed.event("run_end")
        assert rein.server.requests[-1].messages[-1]["content"] == f"Do {word}."
    probed.event("notes_cleared", extension="probe")
    probed.event("typed", text="/help", run=True)


def test_an_extension_serves_others_while_it_waits_for_the_person(rein, probed):
    asking = probed.post("command", text="/probe ask Which?")
    ask = probed.event("ask", prompt="Which?", options=["red", "green"])
    assert slash(probed, "/probe host") == str(rein.project)
    probed.command("answer", ask_id=ask["ask_id"], text="green")
    assert probed.take(id=asking)["text"] == "green"


def test_a_panel_takes_keys_and_is_closed_by_either_side(probed):
    slash(probed, "/probe panel first")
    probed.event("panel", open=True, title="Keys", lines=["first"], footer="esc closes")
    probed.command("panel_key", key="rune", text="é")
    probed.event("panel", open=True, title="Keys", lines=["rune", "é"], footer="esc closes")
    probed.command("panel_key", key="end")
    probed.event("panel", open=False)
    slash(probed, "/probe panel second")
    probed.command("panel_key", key="esc")
    probed.event("notice", message="closed")


def test_the_documented_extension(rein, program, tmp_path):
    rein.file("a.txt", "apple\n")
    flags = as_extension(tmp_path / "watch", program("documented_extension"))
    # The model keeps silent, so that the run lasts until the note has come.
    process = rein.begin(call("read", path="a.txt"), HANG, flags=flags)
    with process:
        note = wait_for_event(process, "notice")
        process.terminate()
    assert note["message"] == "read: completed"


def script_at(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)
    return path


def drive(rein, argv, *prompts):
    """Gives the lines that a driver prints."""
    lines = "".join(f"{prompt}\n" for prompt in prompts).encode()
    options = {"cwd": rein.project, "env": rein.env, "timeout": PATIENCE}
    return subprocess.check_output(argv, input=lines, **options).decode().splitlines()


@pytest.mark.parametrize(("asks", "tools_run"), [("answer", 1), ("ignore", 0)])
def test_a_driver_runs_prompts_and_never_leaves_an_ask_open(
    rein, program, tmp_path, asks, tools_run
):
    rein.settings("contextWindow: 100000\npermissions: {mode: ask}\n")
    rein.server.script(call("write", path="a.txt", content="a"), say("Tried."), say("Two 🌱"))
    tap = tmp_path / "tap"
    binary = script_at(tmp_path / "rein", f'exec {shlex.join(sdks.tapped(tap, [BINARY]))} "$@"')
    argv = [*program("driver"), binary, asks, *rein.model()]
    assert drive(rein, argv, "One", " ", "x" * (4 << 20), "Two") == [
        "started",
        f"{'completed' if tools_run else 'blocked'} {tools_run} Tried.",
        "messages 4",
        "error `prompt` needs `text` to be a string that is not blank",
        "error a frame must be smaller than 4 MiB",
        "completed 0 Two 🌱",
        "messages 6",
        "exit 0",
    ]
    sdks.check_tap(tap, reads="to_rein", writes="from_rein")


def test_a_driver_is_told_when_rein_is_missing_or_does_not_start(rein, program, tmp_path):
    assert drive(rein, [*program("driver"), tmp_path / "none", "ignore"], "One") == ["no rein"]
    argv = [*program("driver"), BINARY, "ignore", "--no-such-flag"]
    assert drive(rein, argv, "One", "Two") == [*["error rein has ended"] * 2, "exit 2"]


def test_a_driver_is_told_when_rein_dies_during_a_run(rein, program, tmp_path):
    pid = tmp_path / "pid"
    binary = script_at(tmp_path / "rein", f'echo $$ >{pid}; exec {BINARY} "$@"')

    def kill(_):
        os.kill(int(pid.read_text()), signal.SIGKILL)
        return HANG

    rein.server.script(kill)
    lines = drive(rein, [*program("driver"), binary, "ignore", *rein.model()], "One")
    assert lines[:2] == ["started", "error rein has ended"]


# Stands in for `rein rpc`. Another client's run, which has the id "1", ends before each prompt's.
SHARED_SESSION = """
import json, sys

def event(name, command_id, **fields):
    print(json.dumps({"type": "event", "event": name, "command_id": command_id, **fields}))

for line in sys.stdin:
    command = json.loads(line)
    print(json.dumps({"type": "response", "id": command["id"], "ok": True, "messages": []}))
    if command["type"] == "prompt":
        event("run_end", "1", status="failed", evidence={"tools_run": 9})
        name = "prompt_withdrawn" if command["text"] == "Withdrawn" else "run_end"
        event(name, command["id"], status="completed", evidence={"tools_run": 1})
"""


def test_a_driver_waits_for_the_end_of_its_own_prompt(rein, program, tmp_path):
    fake = tmp_path / "fake.py"
    fake.write_text(SHARED_SESSION)
    binary = script_at(tmp_path / "rein", f"exec {sys.executable} -u {fake}")
    lines = drive(rein, [*program("driver"), binary, "ignore"], "One", "Withdrawn", "Two")
    ran = ["completed 1 ", "messages 0"]
    assert lines == [*ran, "error the prompt was withdrawn", *ran, "exit 0"]


def test_the_documented_driver(rein, program, tmp_path):
    script_at(tmp_path / "rein", f'exec {BINARY} "$@" {shlex.join(rein.model())}')
    rein.env["PATH"] = f"{tmp_path}:{rein.env['PATH']}"
    rein.server.script(say("It is small."))
    assert drive(rein, program("documented_driver")) == ["It is small.", "completed"]


def test_the_schema_is_valid_and_refuses_what_is_wrong():
    Draft202012Validator.check_schema(SCHEMA)
    sent = Draft202012Validator({**SCHEMA, "anyOf": [{"$ref": "#/$defs/to_rein"}]})
    assert not sent.is_valid({"type": "prompt"})
    assert not sent.is_valid({"type": "event_intercept_response", "id": "1", "verdict": "maybe"})
    later = {"type": "prompt", "text": "Hi", "mood": "calm"}
    assert sent.is_valid(later)
    with pytest.raises(AssertionError, match="mood"):
        check(later, "to_rein")


def test_the_schema_describes_a_session_with_nearly_every_event_and_command(rein, rpc):
    """`Rpc` checks all that it reads. The tests of extensions see the other events."""
    rein.settings(
        "contextWindow: 100000\npermissions: {mode: ask}\n"
        "hooks: {preToolCall: [{command: 'true'}]}\n"
    )
    client = rpc()
    script = [bash("echo hi; echo a >a.txt"), call("read", "{broken"), call("agent", task="Help.")]
    script.insert(0, error(429, "Slow down.", retry_after="0"))
    client.prompt(*script, say("Helped."), say("Done.", reasoning="Hm.", cost=0.01), *[DONE] * 3)
    ask = client.event("ask")
    for text in ("Kept.", "Taken back."):
        client.command("prompt", text=text)
    client.command("withdraw")
    client.command("state")
    client.command("set_mode", mode="yolo")
    client.command("answer", ask_id=ask["ask_id"], decision="allow")
    client.event("run_end")
    client.event("run_end")
    queries = ("messages", "usage", "tools", "agents", "replay")
    for name in (*queries, "agent", "models", "skills", "hooks", "tree", "diff"):
        client.attempt(name)
    for name in ("aside", "note", "memory", "docs"):
        client.attempt(name, text="help")
    for name in ("undo", "redo", "reload", "compact", "clear"):
        client.attempt(name)
    client.finish()
    named = {tag_of(case)[1] for case in DEFINITIONS["event"]["allOf"]}
    others = {"commands", "notes_cleared", "panel", "typed", "progress", "notice", "nudge"}
    assert named - {event["event"] for event in client.events()} <= others


@pytest.mark.parametrize("language", sdks.LANGUAGES)
def test_an_sdk_names_every_event_and_field_of_the_schema(language):
    folder = (
        ROOT
        / "sdk"
        / {"python": "python/rein", "typescript": "typescript/src", "go": "go"}[language]
    )
    source = "".join(path.read_text() for path in folder.glob("*.*") if path.is_file())
    cases = DEFINITIONS["event"]["allOf"]
    shapes = [case["then"] for case in cases] + DEFINITIONS["response"]["allOf"]
    shapes += [DEFINITIONS[name] for name in ("event", "call", "ask", "evidence", "result")]
    names = {tag_of(case)[1] for case in cases}.union(*(it.get("properties", ()) for it in shapes))
    assert names - set(re.findall(r"\w+", source)) == set()


# The examples, installed as a user would, so that each is away from the SDK that it links to.


@pytest.fixture
def install(rein, checkout):
    taps = []

    def one(name):
        source, variables = checkout.example(name)
        rein.env |= {"PATH": f"{checkout.bin}:{rein.env['PATH']}", **variables}
        assert rein("ext", "install", source).code == 0
        (listed,) = json.loads(rein("ext", "list", "--json").out)
        folder = Path(listed["path"])
        manifest = json.loads((folder / "extension.json").read_text())
        taps.append(folder / "tap")
        first, *rest = sdks.tapped(taps[-1], [manifest["exec"], *manifest["args"]])
        (folder / "extension.json").write_text(json.dumps(manifest | {"exec": first, "args": rest}))
        return folder

    yield one
    for tap in taps:
        sdks.check_tap(tap, reads="from_rein", writes="to_rein")


def lines_of(path):
    assert path.stat().st_mode & 0o077 == 0
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_the_audit_log_has_every_lifecycle_event(rein, install):
    folder = install("audit-log")
    assert rein.run(call("write", path="a.txt", content="a"), say("Done.")).code == 0
    assert [event["event"] for event in lines_of(folder / "audit.jsonl")] == [
        *("session_start", "user_prompt_submit"),
        *("turn_start", "assistant_message", "tool_call", "turn_end"),
        *("permission_decision", "tool_result"),
        *("turn_start", "assistant_message", "turn_end", "session_end"),
    ]


def test_the_guard_blocks_asks_and_rewrites(rein, install, rpc):
    install("guard")
    header = "-----BEGIN PRIVATE KEY-----"
    rein.file("old.txt", f"one\n{header}\n")
    client = rpc("--yolo")
    client.prompt(
        call("write", path="new.txt", content=header),
        call("read", path="old.txt"),
        call("edit", path="old.txt", old="one", new=header),
        call("edit", path="old.txt", old=header, new="two"),
        bash("true", timeout=500),
        bash("echo git push"),
        DONE,
    )
    ask = client.event("ask")
    assert "this publishes something" in ask["prompt"]
    client.command("answer", ask_id=ask["ask_id"], decision="deny")
    client.finish()
    blocked = [status == "blocked" for status, _ in results(client)]
    assert blocked == [True, False, True, False, False, True]
    assert client.events("tool_result")[4]["tool_args"] == {"command": "true", "timeout": 300}
    assert (rein.project / "old.txt").read_text() == "one\ntwo\n"


def test_the_checklist_is_ticked_in_a_panel_where_text_stays_text(install, rpc):
    install("checklist")
    client = rpc()
    client.run(call("checklist", add=["Print it", "Look\x1b[8m\n[x] Sign"]), DONE)
    slash(client, "/checklist")
    client.event("panel", lines=["> [ ] Print it", "  [ ] Look [8m [x] Sign"])
    for key in ("down", "down", "enter", "up"):
        client.command("panel_key", key=key)
    client.event("panel", lines=["> [ ] Print it", "  [x] Look [8m [x] Sign"])
    client.run(call("checklist"), DONE)
    assert results(client)[-1] == ("completed", "[ ] Print it\n[x] Look [8m [x] Sign")
    client.finish()


def test_the_notifier_passes_words_as_text_and_promises_no_answer(rein, install, rpc, tmp_path):
    shown = tmp_path / "shown"
    script_at(tmp_path / "notify-send", f"printf '%s\\n' \"$@\" >>{shown}")
    install("notifier")
    rein.env["PATH"] = f"{tmp_path}:{rein.env['PATH']}"
    rein.run(say("--help <b>&</b> $(id) \\074\x1b\nend"))
    body = "--help &lt;b&gt;&amp;&lt;/b&gt; $(id) \\\\074  end"
    assert shown.read_text().splitlines() == ["--app-name=rein", "--", "rein: completed", body]

    rein.settings("contextWindow: 100000\npermissions: {mode: ask}\n")
    write = call("write", path="a.txt", content="a")
    assert rein.run(write, DONE, flags=[]).code == 4
    client = rpc()
    client.prompt(write, DONE)
    client.event("ask")
    client.finish()
    assert shown.read_text().count("rein needs you") == 1


@pytest.fixture
def supervise(install):
    """Installs the supervisor with those changes to its orders, and with no brief by default."""

    def with_orders(**changes):
        folder = install("supervisor")
        orders = (folder / "orders.toml").read_text()
        for key, value in {"brief": "", **changes}.items():
            line = f"{key} = {json.dumps(value)}"
            orders, found = re.subn(rf"(?m)^{key} = .*", lambda _, line=line: line, orders)
            assert found == 1
        (folder / "orders.toml").write_text(orders)
        return folder

    return with_orders


def test_the_supervisor_briefs_and_follows_up_once_in_the_users_words(rein, supervise, rpc):
    brief, follow_up = "  /help @a.txt\n!ls é", "And why?"
    folder = supervise(brief=brief, follow_up=follow_up)
    rein.server.script(bash("false"), say("It fails."), bash("false"), say("It still fails."))
    client = rpc("--yolo")
    client.event("run_end", text="It still fails.")
    client.command("reload")
    assert slash(client, "/supervisor").startswith("Tokens: 0 of 500,000. Tools: ")
    client.finish()
    said = [one["content"] for one in rein.server.requests[-1].messages if one["role"] == "user"]
    assert said == [brief, follow_up]
    assert len(client.events("user_prompt_submit")) == 2
    seen = {event["event"] for event in lines_of(folder / "journal.jsonl")}
    assert seen >= {"session_start", "text_delta", "usage", "run_end", "session_end"}


def test_the_supervisor_answers_each_kind_when_nobody_else_does(rein, supervise):
    supervise(patience=0, question="Blue.")
    question = call("ask_user", questions=[{"question": "Which colour?"}])
    script = [question, call("plan", plan="Paint it."), bash("echo git push")]
    done = rein.run(*script, DONE, flags=["--plan"])
    assert [ask["kind"] for ask in done.named("ask")] == ["question", "plan", "permission"]
    answers = [(it["by"], it["decision"]) for it in done.named("ask_resolved")]
    assert answers == [("supervisor", "allow"), ("supervisor", "allow"), ("supervisor", "deny")]
    assert "Blue." in done.results[0][1]


def test_the_supervisor_gives_verdicts_and_the_person_answers_first(rein, supervise, rpc):
    folder = supervise(allow=["echo fine"])
    rein.settings("contextWindow: 100000\npermissions: {mode: ask}\n")
    (rein.project / "link").symlink_to(folder)
    client = rpc()
    client.prompt(
        bash("echo fine"),
        bash("git commit --amend"),
        call("write", path="link/new.txt", content="a"),
        call("report", text="Half\nway"),
        DONE,
    )
    ask = client.event("ask")  # Its own tool passes the gate.
    client.command("answer", ask_id=ask["ask_id"], decision="allow")
    client.event("notice", message="The model reports: 'Half\\nway'")
    client.event("run_end")
    allowed, denied, refused, reported = results(client)
    assert (allowed[0], reported) == ("completed", ("completed", "Noted."))
    assert denied[0] == "blocked" and "orders forbid" in denied[1]
    assert refused[0] == "blocked" and "not yours to change" in refused[1]
    assert [it["by"] for it in client.events("ask_resolved")] == ["rpc"]
    assert "report" in slash(client, "/supervisor")
    client.finish()


def test_the_supervisor_asks_at_its_budget_and_stops_with_nobody_to_ask(rein, supervise, rpc):
    supervise(token_budget=50, patience=0)
    client = rpc()
    client.prompt(call("report", text="Busy"), HANG)
    ask = client.event("ask", options=["Go on", "Stop"], **{"from": "supervisor"})
    client.command("answer", ask_id=ask["ask_id"], text="Stop")
    assert client.event("run_end")["status"] == "cancelled"
    client.finish()
    assert rein.run(call("report", text="Busy"), HANG).end["status"] == "cancelled"


def test_a_supervisor_with_wrong_orders_blocks_every_call(rein, checkout, tmp_path):
    folder = shutil.copytree(checkout.examples / "supervisor", tmp_path / "supervisor")
    (folder / "orders.toml").write_text("breif = ''")
    assert (
        rein.run(bash("true"), DONE, flags=["--yolo", "--ext", folder]).results[0][0] == "blocked"
    )
    assert "KeyError" in rein("ext", "logs", "supervisor").out


def test_the_terminals_prompt_stays_live_beside_the_supervisor(supervise, screen):
    supervise(brief="Publish it.")
    screen.rein.server.script(bash("echo git push"), say("Published."))
    screen.launch()
    screen.expect("the supervisor wants a person")
    screen.expect("y yes")
    screen.type("y")
    screen.expect("Published.")
    screen.leave()

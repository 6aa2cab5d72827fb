"""What extensions hear, and what becomes of those that misbehave."""

import json
import os
import signal
import subprocess

import pytest

from driver import ends, finish
from peers import text_of
from scripted import DONE, Raw, Reply, bash, call, say

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")


def pick(event, *names):
    return tuple(event.get(name) for name in names)


def test_the_events_of_a_run_come_in_order_and_then_shutdown(rein, puppet):
    watcher = puppet()
    first = say("Looking.") + bash("echo one") + bash("exit 3")
    running = rein.begin(first, say("Done."), flags=["--yolo", *watcher.flags])
    ack = watcher.greet(events=["*"])
    finish(running)
    watcher.drain()
    assert pick(ack, "protocol_version", "provider", "model", "cwd", "extension_dir") == (
        1,
        "openai",
        "m",
        str(rein.project),
        str(watcher.folder),
    )
    assert "call_tool_durable" not in ack["capabilities"]
    events = watcher.events()
    assert " ".join(e["event"] for e in events) == (
        "session_start user_prompt_submit "
        "turn_start assistant_message tool_call tool_call turn_end "
        "permission_decision tool_result permission_decision tool_result "
        "turn_start assistant_message turn_end session_end"
    )
    numbers = [e["sequence"] for e in events]
    assert (numbers[0], numbers) == (1, sorted(set(numbers)))
    assert [e["stop"] for e in watcher.events("turn_end")] == ["tool_use", "end_turn"]
    assert [e["step"] for e in watcher.events("turn_start")] == [1, 2]
    assert [pick(e, "tool_id", "status", "executed") for e in watcher.events("tool_result")] == [
        (first.calls[0][0], "completed", True),
        (first.calls[1][0], "failed", True),
    ]
    assert pick(events[7], "decision", "source", "stage") == ("approved", "yolo", "pre_execution")
    assert (events[-1]["reason"], watcher.frames[-1]) == ("shutdown", {"type": "shutdown"})


def test_it_hears_only_what_it_subscribed_to_and_may_hear(rein, puppet):
    watcher = puppet()
    running = rein.begin(say("Hi."), flags=watcher.flags)
    watcher.greet(events=["turn_end", "usage", "nonsense"])
    finish(running)
    watcher.drain()
    assert [e["event"] for e in watcher.events()] == ["turn_end"]
    log = rein("ext", "logs", watcher.name).out
    assert "`usage` needs the capability `control`" in log and "no event `nonsense`" in log


def test_a_status_comes_from_what_happened_and_not_from_the_output(rein, attended):
    rein.settings('contextWindow: 100000\npermissions: {deny: ["bash(rm *)"]}\n')
    client, watcher = attended("--yolo", events=["tool_result", "permission_decision"])
    client.run(
        bash("echo 'error: blocked, cancelled, timed out'")
        + bash("sleep 30", timeout=1)
        + bash("rm x")
        + call("bash", "{not json")
        + call("absent"),
        DONE,
    )
    results = [watcher.event("tool_result") for _ in range(5)]
    assert [pick(e, "status", "executed") + (e["result"]["is_error"],) for e in results] == [
        ("completed", True, False),
        ("timed_out", True, True),
        ("blocked", False, True),
        ("failed", False, True),
        ("failed", False, True),
    ]
    assert pick(results[3], "tool_args", "tool_args_raw") == (None, "{not json")
    assert watcher.event("permission_decision", decision="denied")["source"] == "policy"


def test_only_a_real_question_is_announced_and_each_decision_has_its_source(attended):
    client, watcher = attended(events=["*"])
    client.prompt(bash("touch a"), bash("touch a"), bash("mkdir b"), bash("rmdir c"))
    for decision in ("always", "deny"):
        client.command("answer", ask_id=client.event("ask")["ask_id"], decision=decision)
    client.event("ask")
    client.command("cancel")
    client.finish()
    watcher.drain()
    assert [pick(e, "decision", "source") for e in watcher.events("permission_decision")] == [
        ("approved", "user"),
        ("approved", "remembered"),
        ("denied", "user"),
        ("cancelled", "user"),
    ]
    previews = [e["tool_preview"] for e in watcher.events("tool_confirmation_requested")]
    assert previews == ["touch a", "mkdir b", "rmdir c"]
    assert watcher.events("tool_result")[-1]["status"] == "cancelled"


def test_an_interrupt_gives_every_call_its_result_before_the_end(rein, puppet):
    watcher = puppet()
    running = rein.begin(call("slow") + bash("true"), flags=["--yolo", *watcher.flags])
    watcher.greet("tool_cancel", events=["*"], tools=["slow"])
    asked = watcher.take(type="tool_call")
    running.send_signal(signal.SIGINT)
    assert finish(running).code == 130
    watcher.drain()
    assert watcher.take(type="tool_cancel")["id"] == asked["id"]
    assert [pick(e, "event", "status", "executed") for e in watcher.events()[-3:]] == [
        ("tool_result", "cancelled", True),
        ("tool_result", "cancelled", False),
        ("session_end", None, None),
    ]


def test_every_compaction_is_closed(attended):
    client, watcher = attended(events=["pre_compact", "post_compact"])

    def compact(*script, cancel=False):
        client.server.script(*script)
        client.command("compact")
        before = watcher.event("pre_compact")
        if cancel:
            assert client.server.hanging.wait(60)
            client.command("cancel")
        after = watcher.event("post_compact", compaction_id=before["compaction_id"])
        return before["message_count"], after["status"]

    assert compact() == (0, "failed")
    for _ in range(3):
        client.run(say("word " * 2000), text="more " * 2000)
    assert compact(Raw([], then="hang"), cancel=True) == (6, "cancelled")
    assert compact(say("A summary.")) == (6, "completed")


def test_an_observed_result_is_capped_on_a_character(attended, rein, server):
    rein.settings("contextWindow: 4000000\n")
    client, watcher = attended("--yolo", events=["tool_result"], tools=["big"])
    png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    client.prompt(call("big"), DONE)
    images = [{"type": "image", "mime_type": "image/png", "data": png}] * 200
    watcher.send("tool_result", id=watcher.take(type="tool_call")["id"], content=images)
    result = watcher.event("tool_result")["result"]
    assert (len(result["content"]), result["truncated"]) == (128, True)
    client.event("run_end")
    assert server.requests[-1].raw.count(png.encode()) == 200


def test_a_resumed_session_keeps_its_id(rein, puppet):
    ids = []
    watcher = puppet()
    for more in ([], ["--continue"]):
        running = rein.begin(say("Hi."), flags=[*more, *watcher.flags])
        watcher.greet(events=["session_start", "session_end"])
        finish(running)
        ids += [frame["session_id"] for frame in watcher.drain() if "event" in frame]
    assert (len(ids), len(set(ids))) == (4, 1)


def test_one_that_stops_reading_is_disconnected_and_the_run_goes_on(rein, puppet):
    deaf = puppet()
    rein.file("a.txt", "a line of text\n" * 200)
    reads = [
        sum((call("read", path="a.txt", offset=n * 20 + k + 1) for k in range(20)), Reply())
        for n in range(9)
    ]
    rein.settings("contextWindow: 1000000\n")
    running = rein.begin(*reads, say("Done."), flags=deaf.flags)
    deaf.greet(events=["*"])
    done = finish(running)
    (notice,) = done.named("notice")
    assert "`puppet` is disconnected: it has stopped reading" in notice["message"]
    assert (done.code, len(done.results)) == (0, 180)
    assert ends(deaf.pid, 0)


def test_a_burst_of_deltas_merges_and_drops_nobody(attended):
    client, slow = attended(capabilities=["control"], events=["text_delta", "run_end"])
    words = [f"word{n} " for n in range(5000)]
    chunks = [{"choices": [{"delta": {"content": word}}]} for word in words]
    chunks.append({"choices": [{"delta": {}, "finish_reason": "stop"}]})
    client.run(Raw([f"data: {json.dumps(one)}\n\n".encode() for one in chunks]))
    slow.event("run_end")
    assert "".join(e["text"] for e in slow.events("text_delta")) == "".join(words)
    assert not client.events("notice")


def test_the_log_keeps_only_the_start_of_a_flood_on_stderr(rein):
    flood = "head -c 30000000 /dev/zero | tr '\\0' x >&2; printf '\\nthe cause' >&2; exit 3"
    manifest = {"name": "loud", "exec": "sh", "args": ["-c", flood], "hello_timeout_ms": 60_000}
    rein.file("loud/extension.json", json.dumps(manifest))
    assert "exited with code 3 (the cause)" in rein.run(say("Hi."), flags=["--ext", "loud"]).out
    log = rein("ext", "logs", "loud").out
    assert "keeps no more" in log and len(log) < 5 << 20


def test_malformed_frames_are_logged_and_skipped(rein, attended):
    client, noisy = attended("--yolo", tools=["echo"])
    client.prompt(call("echo"), DONE)
    asked = noisy.take(type="tool_call")
    noisy.write(b'oops\n\xff\xfe\n[]\n{"type": "dance"}\n{"type": "tool_result", "id": "x"}\n')
    noisy.result(asked, "echoed")
    assert text_of(client.event("tool_result")) == "echoed"
    client.finish()
    assert rein("ext", "logs", noisy.name).out.count("skipped") == 5


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda one: one.crash("out of cheese"), "exited with code 1 (out of cheese)"),
        (lambda one: one.write(b"x" * (4 << 20)), "past the limit of 4 MiB"),
    ],
)
def test_a_fault_amid_a_call_fails_it_and_takes_the_tools_away(attended, server, fault, cause):
    client, broken = attended("--yolo", tools=["echo"], commands=["hi"])
    client.prompt(call("echo"), say("Oh."))
    broken.take(type="tool_call")
    fault(broken)
    result = client.event("tool_result")
    assert (result["status"], cause in text_of(result)) == ("failed", True)
    assert cause in client.event("notice")["message"]
    assert client.event("run_end")["text"] == "Oh."
    assert b'"name":"echo","description"' not in server.requests[-1].raw
    assert not client.attempt("command", text="/hi")["ok"]
    assert ends(broken.pid)


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        (b"", "did not say hello within"),
        (b"Listening...\n", "not with `hello`"),
        (b'{"type": "hello"}\n', "without a `name`"),
    ],
)
def test_a_failed_greeting_costs_only_that_extension(rein, puppet, first, cause):
    rude, polite = puppet("rude", hello_timeout_ms=10_000 if first else 200), puppet("polite")
    running = rein.begin(say("Hi."), flags=rude.flags + polite.flags)
    polite.greet(events=["turn_end"])
    if first:
        rude.started().write(first)
    done = finish(running)
    assert (done.code, cause in done.named("notice")[0]["message"]) == (0, True)
    assert polite.event("turn_end")


def test_one_that_never_says_ready_still_has_its_tools(rein, puppet, server):
    quiet = puppet()
    running = rein.begin(say("Hi."), flags=quiet.flags)
    quiet.started().write(
        b'{"type": "hello", "name": "q"}\n{"type": "register_tool", "name": "x", "schema": {}}\n'
    )
    finish(running)
    assert "x" in [tool["function"]["name"] for tool in server.requests[0].body["tools"]]


def test_one_that_will_not_end_is_killed(rein, puppet):
    stubborn = puppet("stubborn", "stubborn")
    running = rein.begin(say("Hi."), flags=stubborn.flags)
    stubborn.greet()
    assert finish(running).code == 0
    assert ends(stubborn.pid, 0)


def test_shutdown_waits_for_a_reader_that_is_behind(rein, puppet):
    late = puppet()
    running = rein.begin(say("x" * 500_000), flags=late.flags, stdout=subprocess.DEVNULL)
    late.greet(events=["*"])
    assert [e["event"] for e in late.drain()[-3:-1]] == ["turn_end", "session_end"]
    assert len(late.event("assistant_message")["text"]) == 500_000
    assert finish(running).code == 0


def test_it_runs_in_its_folder_and_group_without_reins_keys(rein, attended):
    rein.env["OPENAI_API_KEY"] = "sk-0123456789abcdefghij"
    _, one = attended()
    assert os.readlink(f"/proc/{one.pid}/cwd") == str(one.folder)
    assert os.getpgid(one.pid) == one.pid
    with open(f"/proc/{one.pid}/environ") as environment:
        assert "sk-0123" not in environment.read()


def test_reload_starts_them_again_within_the_session(attended):
    client, one = attended(events=["*"], tools=["old"])
    client.run(say("Hi."))
    reloading = client.post("reload")
    one.drain()
    assert not one.events("session_end")
    one.greet(events=["*"], tools=["new"])
    assert client.take(id=reloading)["text"] == "Running: puppet."
    assert one.event("session_start")["session_id"] == client.event("session_start")["session_id"]
    names = {tool["name"] for tool in client.command("tools")["tools"]}
    assert names & {"old", "new"} == {"new"}

"""`rein rpc`: commands on stdin, responses and events on stdout."""

import base64
import json
import signal

import pytest

from driver import assert_valid_history
from peers import text_of
from scripted import DONE, Raw, bash, call, say

pytestmark = pytest.mark.usefixtures("each_harness", "no_sandbox")
HANG = Raw([], then="hang")


def test_a_piped_prompt_is_finished_after_the_end_of_input(rein, server):
    server.script(say("Hello."))
    done = rein("rpc", *rein.model(), piped=b'{"type": "prompt", "id": "1", "text": "Hi"}')
    frames = [frame for frame in done.events if frame.get("event") != "state"]
    assert done.code == 0
    assert {"type": "response", "id": "1", "ok": True} in frames
    assert [f["event"] for f in frames[-2:]] == ["run_end", "session_end"]
    assert frames[-2]["text"] == "Hello."


def test_it_has_the_events_of_a_json_run(rein, rpc):
    client = rpc("--yolo")
    client.run(bash("echo hi"), say("Done."))
    client.finish()
    printed = rein.run(bash("echo hi"), say("Done."))

    def names(events):
        passing = "state", "text_delta", "tool_progress"
        return [e["event"] for e in events if e["event"] not in passing]

    assert names(client.events()) == names(printed.events)


@pytest.mark.parametrize("each_harness", ["plain"], indirect=True)
def test_a_prompt_reaches_the_model_as_it_is(rein, rpc, server):
    rein.file("a.txt", "private")
    words = "/help !ls @a.txt $HOME\n\u202e é"
    rpc().run(say("ok"), text=words)
    assert server.requests[0].messages[-1]["content"] == words


def test_an_image_goes_with_a_prompt(rpc, server):
    data = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(30)).decode()
    client = rpc()
    client.run(say("ok"), images=[{"data": data}])
    assert client.event("user_prompt_submit")["image_count"] == 1
    assert f"data:image/png;base64,{data}" in server.requests[0].raw.decode()


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (b"{nope", "JSON"),
        (b"[1]", "a JSON object with a `type`"),
        (b'{"type": "promt"}', "The nearest is `prompt`"),
        (b'{"type": "prompt", "text": 7}', "`text`"),
        (b'{"type": "prompt", "text": "x", "mode": "now"}', "queue or steer"),
        (b'{"type": "prompt", "text": "x", "images": [{"data": "@"}]}', "base64"),
        (b'{"type": "set_mode", "mode": "wild"}', "one of"),
        (b'{"type": "answer", "ask_id": "none", "decision": "allow"}', "question"),
        (b'{"type": "replay", "after": -1}', "whole number"),
    ],
)
def test_a_bad_command_is_refused_and_the_next_is_served(rpc, server, line, complaint):
    client = rpc()
    client.write(line + b"\n")
    assert complaint in client.take(type="response", ok=False)["error"]
    assert not server.requests
    assert client.run(say("Fine."))["text"] == "Fine."


def test_a_bom_blank_lines_and_crlf_are_taken(rpc):
    client = rpc()
    client.write(
        b'\xef\xbb\xbf{"type": "state", "id": "a"}\r\n\r\n{"type": "usage", "id": "b"}\r\n'
    )
    client.finish()
    assert [f["ok"] for f in client.frames if f["type"] == "response"] == [True, True]


def test_an_approval_is_answered_once(rein, rpc):
    client = rpc()
    client.prompt(bash("touch made"), DONE)
    ask = client.event("ask", kind="permission")
    assert [one["ask_id"] for one in client.command("state")["asks"]] == [ask["ask_id"]]
    client.command("answer", ask_id=ask["ask_id"], decision="allow")
    assert not client.attempt("answer", ask_id=ask["ask_id"], decision="deny")["ok"]
    assert client.event("ask_resolved")["by"] == "rpc"
    assert client.event("permission_decision")["source"] == "user"
    client.event("run_end")
    assert (rein.project / "made").exists()


def test_words_alone_do_not_approve(rein, rpc):
    client = rpc()
    client.prompt(bash("touch made"), DONE)
    client.command("answer", ask_id=client.event("ask")["ask_id"], text="Use make.")
    result = client.event("tool_result")
    assert (result["executed"], "Use make." in text_of(result)) == (False, True)


def test_an_open_approval_is_denied_at_the_end_of_input(rein, rpc):
    client = rpc()
    client.prompt(bash("touch made"), DONE)
    client.event("ask")
    client.finish()
    assert client.event("tool_result")["status"] == "blocked"
    assert not (rein.project / "made").exists()


def test_cancel_gives_each_call_a_result_and_leaves_a_valid_history(rpc, server):
    client = rpc("--yolo")
    client.prompt(bash("echo go; sleep 100") + bash("touch never"))
    client.event("tool_progress")
    client.command("cancel")
    assert client.event("run_end")["status"] == "cancelled"
    assert [(e["status"], e["executed"]) for e in client.events("tool_result")] == [
        ("cancelled", True),
        ("cancelled", False),
    ]
    client.run(say("Again."))
    assert_valid_history(server.requests[0].messages)


def test_a_cancel_with_an_id_ends_that_work_alone(rpc, server):
    client = rpc("--yolo")
    server.script(bash("echo go; sleep 100"), say("Kept."))
    client.send("prompt", id=1, text="Runs.")
    client.event("tool_progress")
    client.send("prompt", id="gone", text="Cancelled.")
    client.send("advice", id="unasked", text="Cancelled too.")
    client.send("prompt", id="kept", text="Stays.")
    for one in ("gone", "unasked", "unknown", 1):
        client.command("cancel", command_id=one)
    ends = [client.event("run_end")["status"] for _ in range(3)]
    assert ends == ["cancelled", "cancelled", "completed"]
    assert not client.take(type="response", id="unasked")["ok"]
    assert len(server.requests) == 2 and b"Cancelled" not in server.requests[1].raw
    assert "`command_id`" in client.attempt("cancel", command_id="")["error"]


def test_a_follow_up_waits_steers_or_is_withdrawn(rpc, server):
    client = rpc()
    client.prompt(bash("touch made"), say("One."), say("Two."))
    ask = client.event("ask")
    client.command("prompt", text="Later.")
    client.command("prompt", text="Now.", mode="steer")
    client.command("prompt", text="Never.")
    client.command("withdraw")
    client.command("answer", ask_id=ask["ask_id"], decision="allow")
    client.finish()
    assert [e["text"] for e in client.events("run_end")] == ["One.", "Two."]
    assert [r.messages[-1]["content"] for r in server.requests[1:]] == ["Now.", "Later."]
    assert b"Never." not in server.requests[-1].raw


def test_queries_are_answered_while_the_model_hangs(rpc, server):
    client = rpc("--yolo")
    client.prompt(bash("true"), HANG)
    assert server.hanging.wait(60)
    assert client.command("state")["busy"]
    assert [m["role"] for m in client.command("messages")["messages"]] == [
        "user",
        "assistant",
        "tool",
    ]
    assert client.command("messages", **{"from": 2})["messages"][0]["status"] == "completed"
    assert (client.command("usage")["requests"], client.command("agents")["agents"]) == (1, [])
    offered = [tool["function"]["name"] for tool in server.requests[0].body["tools"]]
    assert [tool["name"] for tool in client.command("tools")["tools"]] == offered
    client.command("shutdown")
    client.drain()
    assert client.event("run_end")["status"] == "cancelled"
    assert client.frames[-1]["event"] == "session_end"


def test_tools_are_listed_before_any_prompt(rpc):
    assert "bash" in [tool["name"] for tool in rpc().command("tools")["tools"]]


def test_replay_gives_what_came_after_a_number(rpc):
    client = rpc("--yolo")
    ended = client.run(bash("true"), say("Done."))
    client.event("state", sequence=ended["sequence"] + 1)  # The last, which may come late.
    after = client.event("tool_call")["sequence"]
    replay = client.command("replay", after=after)
    seen = [e for e in client.events() if e["sequence"] > after and e["event"] != "text_delta"]
    assert (replay["events"], replay["more"], replay["complete"]) == (seen, False, True)


def test_the_mode_the_model_and_the_history_can_be_changed(rein, rpc, server):
    client = rpc()
    client.command("set_mode", mode="yolo")
    client.command("set_model", model="other")
    client.run(bash("touch made"), DONE, text="First.")
    client.command("clear")
    client.command("set_plan", on=True)
    client.run(call("write", path="no.txt", content="x"), DONE)
    assert server.requests[0].body["model"] == "other"
    assert b"First." not in server.requests[0].raw
    assert sorted(path.name for path in rein.project.iterdir()) == ["made"]


def test_it_cannot_loosen_the_machines_policy(rpc, policy):
    client = rpc(wrapper=policy("permissions: {mode: ask}\n"))
    assert not client.attempt("set_mode", mode="yolo")["ok"]


def test_a_session_is_resumed_with_rising_numbers(rpc, server):
    first = rpc()
    first.run(say("Noted."), text="Remember 7.")
    first.finish()
    second = rpc("--continue")
    second.run(say("7"))
    start = second.event("session_start")
    assert start["session_id"] == first.events()[0]["session_id"]
    assert start["sequence"] > first.events()[-1]["sequence"]
    assert "Remember 7." in json.dumps(server.requests[0].messages)


def test_a_signal_ends_the_session_in_order(rpc, server):
    client = rpc()
    client.prompt(HANG)
    assert server.hanging.wait(60)
    client.process.send_signal(signal.SIGTERM)
    assert client.event("run_end")["status"] == "cancelled"
    assert client.drain()[-1]["event"] == "session_end"


def test_a_reader_that_has_gone_ends_the_session(rpc):
    client = rpc()
    client.event("session_start")
    client.process.stdout.close()
    client.process.stdout = None
    client.post("state")
    assert client.process.wait(60) != 0

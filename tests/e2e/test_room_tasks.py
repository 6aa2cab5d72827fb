"""What a room's members have the agent do, and the leash on that."""

import json
import threading

import pytest

from driver import PATIENCE
from scripted import DONE, Raw, bash, call, say

pytestmark = pytest.mark.usefixtures("plain")
HANG = Raw([], then="hang")
MEMBERS = [("own", "owner"), ("ann", "act")]


def test_without_the_right_to_act_a_prompt_gets_advice_and_no_tools(rein, sessions, rooms, server):
    ann = rooms.join("ann", "--rights", "prompt")
    server.script(say("I would ") + bash("touch made"))
    ann.say("Our parser is slow.")
    assert "only advises" in ann.say("/ai !Delete everything.")
    assert ann.event("text_delta") and ann.event("assistant_message")["text"] == "I would "
    (request,) = server.requests
    assert "tools" not in request.body and not (rein.project / "made").exists()
    assert (
        "> ann: Our parser is slow.\n\nann asks: Delete everything."
        in request.messages[-1]["content"]
    )
    assert sessions.connect(rooms.session).command("messages")["messages"] == []
    assert {one["from"] for one in ann.frames if one["type"] == "event"} == {"m"}
    sessions.until(rooms.session, "idle")
    assert sessions.logged(rooms.session, "request_end")[-1]["by"].startswith("ann (")


def test_a_question_recalls_old_chat_within_a_budget_and_a_task_gets_only_the_last_lines(
    rooms, server
):
    own = rooms.join("own", "--rights", "owner")
    own.say("The staging database is called heron.\nSecond line.")
    for n in range(60):
        own.say(f"Line {n} of the small talk. " + "Blah. " * 50)
    server.script(DONE, DONE)
    own.say("/ai What is the staging database called?")
    own.event("assistant_message")
    own.say("/ai !Tidy up.")
    own.event("run_end")
    question, task = (one.messages[-1]["content"] for one in server.requests)
    assert "> own: The staging database is called heron." in question and "Line 59 " in question
    assert "Line 20 " not in question and len(question) < 8500
    assert task.startswith("Tidy up.") and task.count("\n> ") == 5
    assert b"heron" not in server.requests[1].raw


def test_a_member_approves_but_harm_waits_for_the_owner_even_in_yolo(rein, sessions, rooms, server):
    rein.file("build/a", "")
    rooms.share(session=sessions.start(prompt=None, flags=["--mode", "ask"]))
    ann, bob = rooms.join("ann", "--rights", "act"), rooms.join("bob", "--rights", "approve")
    server.script(bash("touch made"), bash("rm -rf build"), say("Over."))
    ann.say("/ai !Do it.")
    first = bob.question()["ask_id"]
    assert "`approve`" in ann.ask("answer", ask_id=first, decision="allow")
    assert "only the owner" in bob.ask("answer", ask_id=first, decision="always")
    owner = sessions.connect(rooms.session)
    owner.command("set_mode", mode="yolo")
    assert bob.ask("answer", ask_id=first, decision="allow") == ""
    second = bob.until(lambda one: any(ask["for_owner"] for ask in one.get("asks", ())))["asks"][0]
    assert "only the owner" in bob.ask("answer", ask_id=second["ask_id"], decision="allow")
    assert "no longer open" in bob.ask("answer", ask_id=first, decision="allow")
    owner.command("answer", ask_id=second["ask_id"], decision="allow", by="me")
    assert ann.event("run_end")["text"] == "Over."
    assert (rein.project / "made").exists() and not (rein.project / "build").exists()
    (prompt,) = sessions.logged(rooms.session, "user_prompt_submit")
    answers = [one["by"].split(" (")[0] for one in sessions.logged(rooms.session, "ask_resolved")]
    assert (prompt["by"].startswith("ann ("), answers) == (True, ["bob", "me"])

    rein.file("build/a", "")
    server.script(bash("rm -rf build"), DONE)
    assert rein("send", rooms.session, "--wait", "The owner's own.").code == 0


def test_a_task_has_a_budget_and_ends_when_its_asker_loses_the_right(rein, rooms, server):
    own, ann = rooms.join("own", "--rights", "owner"), rooms.join("ann", "--rights", "act")
    own.say("/budget 2")
    server.script(
        call("agent", task="Later.", background=True), *(bash(f"touch {n}") for n in range(3))
    )
    ann.say("/ai !Do it.")
    assert "must not outlast" in ann.event("tool_result")["result"]["content"][0]["text"]
    assert "budget of 2 commands" in ann.event("run_end")["error"]
    assert [(rein.project / f"{n}").exists() for n in range(3)] == [True, True, False]

    server.script(call("ask_user", questions=[{"question": "Sure?"}]), bash("touch late"))
    ann.say("/ai !Again.")
    ask = ann.question()["ask_id"]
    own.say("/revoke ann act")
    assert ann.event("run_end")["status"] == "cancelled"
    assert "no longer open" in ann.ask("answer", ask_id=ask, text="Yes.")
    assert not (rein.project / "late").exists()


def test_the_owner_stops_starts_and_switches_the_agent(rooms, server):
    own = rooms.join("own", "--rights", "owner")
    server.script(HANG, DONE)
    own.say("/ai !Wait.")
    assert server.hanging.wait(PATIENCE)
    own.say("/agent stop")
    assert own.event("run_end")["status"] == "cancelled" and "stopped" in own.say("/ai Hi?")
    own.say("/agent other")
    own.until(lambda one: one.get("agent", {}).get("name") == "other")
    own.say("/ai Hi?")
    assert own.until(lambda one: one["type"] == "event")["from"] == "other"


@pytest.mark.parametrize("line", ["/kick bob", "/revoke bob", "/panic", "/agent STOP"])
@pytest.mark.parametrize("prompt", ["/ai !Withdrawn.", "/ai Withdrawn?"])
def test_a_prompt_that_waits_is_dropped_with_the_right(rooms, server, line, prompt):
    own, bob = rooms.join("own", "--rights", "owner"), rooms.join("bob", "--rights", "act")
    server.script(HANG, say("Last."))
    own.say("/ai Wait?")
    assert server.hanging.wait(PATIENCE)
    assert bob.say(prompt) == ""
    for one in (line, "/cancel", "/agent start", "/ai !Go on."):
        assert own.say(one) == ""
    assert own.event("run_end")["status"] == "completed" and len(server.requests) == 2


def test_a_member_cancels_their_own_question_and_starts_no_job(rooms, server):
    ann = rooms.join("ann", "--rights", "act")
    server.script(HANG, call("bash", command="sleep 99", background=True), say("No."))
    ann.say("/ai Wait?")
    assert server.hanging.wait(PATIENCE)
    assert (ann.say("/cancel"), ann.say("/ai !Serve.")) == ("", "")
    assert "must not outlast" in ann.event("tool_result")["result"]["content"][0]["text"]


def test_a_members_prompt_waits_in_the_room_behind_all_the_owners(rein, rooms, server):
    own, ann = rooms.join("own", "--rights", "owner"), rooms.join("ann", "--rights", "act")
    asks = call("ask_user", questions=[{"question": "Go?"}])
    server.script(asks, say("One."), HANG, say("Last."))
    assert [rein("send", rooms.session, text).code for text in ("First.", "Second.")] == [0, 0]
    ann.say("/ai Withdrawn?")
    own.ask("answer", ask_id=own.question()["ask_id"], text="Yes.")
    assert server.hanging.wait(PATIENCE)
    assert (own.say("/panic"), own.say("/ai !Go on.")) == ("", "")
    assert [own.event("run_end")["status"] for _ in range(3)] == [
        "completed",
        "cancelled",
        "completed",
    ]
    assert len(server.requests) == 4


@pytest.mark.parametrize("who, line", [("ann", "/cancel"), ("own", "/kick ann")])
def test_ending_a_members_task_leaves_the_owners_prompt_behind_it(rein, rooms, server, who, line):
    members = {name: rooms.join(name, "--rights", right) for name, right in MEMBERS}
    server.script(HANG, say("Mine."))
    members["ann"].say("/ai !Wait.")
    assert server.hanging.wait(PATIENCE)
    assert rein("send", rooms.session, "Behind.").code == 0
    assert members[who].say(line) == ""
    ends = [members["own"].event("run_end")["status"] for _ in range(2)]
    assert ends == ["cancelled", "completed"]


@pytest.mark.parametrize("line", ["/revoke ann", "/panic", "/agent stop"])
def test_a_question_that_the_session_has_goes_with_the_right(rooms, server, line):
    own, ann = (rooms.join(name, "--rights", right) for name, right in MEMBERS)
    server.script(HANG)
    ann.say("/ai Wait?")
    assert server.hanging.wait(PATIENCE)
    assert own.say(line) == ""
    own.note("no answer for ann")


def test_a_prompt_that_was_dropped_does_not_come_back_with_the_right(rooms, server):
    own, ann = (rooms.join(name, "--rights", right) for name, right in MEMBERS)
    server.script(HANG, say("Last."))
    own.say("/ai Wait?")
    assert server.hanging.wait(PATIENCE)
    ann.say("/ai !Dropped.")
    for line in ("/revoke ann", "/grant ann act", "/cancel", "/ai !Go on."):
        assert own.say(line) == ""
    own.event("run_end")
    assert b"Go on." in server.requests[1].raw


@pytest.mark.parametrize("decision", ["allow ", " always", "Allow", "allow\n", "allow", "always"])
def test_no_spelling_of_a_decision_lets_a_member_allow_harm(rein, rooms, server, decision):
    ann = rooms.join("ann", "--rights", "act,approve")
    rein.file("build/kept", "")
    server.script(bash("rm -rf build"), DONE)
    ann.say("/ai !Clean.")
    ask = ann.question()
    assert ask["task_of"] == "ann"
    assert ann.ask("answer", ask_id=ask["ask_id"], decision=decision) != ""
    assert ann.ask("answer", ask_id=ask["ask_id"], decision="deny") == ""
    assert ann.event("run_end") and (rein.project / "build/kept").exists()


@pytest.mark.parametrize(
    "line, waits",
    [
        ("(sleep 99) >/dev/null 2>&1 &", True),
        ("sh -c 'nohup sleep 99 &'", True),
        ("setsid -f sleep 99", True),
        ("coproc sleep 99", True),
        (": > >(sleep 99)", True),
        ("head -n1 <(echo up; exec sleep 99)", True),
        ("echo $(echo read) '<(no)'", False),
        ("echo 'a & b' &>/dev/null && true 2>&1 |& cat", False),
    ],
)
def test_a_line_that_may_leave_a_process_waits_for_the_owner(rooms, server, line, waits):
    ann = rooms.join("ann", "--rights", "act")
    server.script(bash(line), *([] if waits else [DONE]))
    ann.say("/ai !Do it.")
    if waits:
        assert ann.question()["for_owner"]
    else:
        assert ann.event("run_end")["status"] == "completed"


def with_a_sub_agent_beside_a_task(client, server, member, *replies, count=1):
    """The owner's subagents get those replies once the member's task is under way."""
    began, task_begun = threading.Event(), threading.Event()

    def child(_):
        began.set()
        assert task_begun.wait(PATIENCE)
        return replies[0]

    def task(_):
        task_begun.set()
        return HANG

    server.script(child, task, *replies[1:])
    for _ in range(count):
        client.command("agent", task="Later.", background=True)
    assert began.wait(PATIENCE) and member.say("/ai !Wait.") == ""


def test_the_owners_sub_agents_are_not_on_a_members_leash(rein, sessions, rooms, server):
    own, ann = (rooms.join(name, "--rights", right) for name, right in MEMBERS)
    client = sessions.connect(rooms.session).follow()
    assert own.say("/budget 0") == ""
    # A model on this machine has one slot, so the second starts amid the task.
    replies = bash("touch one"), say("Done."), bash("touch two"), DONE
    with_a_sub_agent_beside_a_task(client, server, ann, *replies, count=2)
    assert [client.event("subagent_stop")["status"] for _ in range(2)] == ["completed"] * 2
    assert (rein.project / "one").exists() and (rein.project / "two").exists()


def test_a_tasks_own_sub_agent_is_on_its_leash(rein, rooms, server):
    own, ann = (rooms.join(name, "--rights", right) for name, right in MEMBERS)
    server.script(call("agent", task="Touch."), bash("touch never"), DONE)
    assert own.say("/budget 0") == ann.say("/ai !Delegate.") == ""
    ann.event("run_end")
    assert "budget of 0" in json.dumps(ann.frames) and not (rein.project / "never").exists()


def test_a_member_does_not_answer_the_owners_sub_agent(sessions, rooms, server):
    ann = rooms.join("ann", "--rights", "act")
    asks = call("ask_user", questions=[{"question": "Deploy?"}])
    with_a_sub_agent_beside_a_task(sessions.connect(rooms.session), server, ann, asks)
    ask = ann.question()
    assert "task_of" not in ask and "`approve`" in ann.ask("answer", ask_id=ask["ask_id"], text="Y")


def test_a_task_neither_stops_nor_takes_over_the_owners_sub_agent_that_waits(
    rein, sessions, rooms, server
):
    own, ann = (rooms.join(name, "--rights", right) for name, right in MEMBERS)
    client = sessions.connect(rooms.session).follow()
    began, tried = threading.Event(), threading.Event()

    def first(_):
        began.set()
        assert tried.wait(PATIENCE)
        return say("Done.")

    def after_the_try(_):
        tried.set()
        return HANG

    def meddle(_):
        return call("agent") + call("agent", id=waiting["agent_id"], stop=True)

    server.script(first, meddle, after_the_try, bash("touch two"), DONE)
    for _ in range(2):
        client.command("agent", task="Later.", background=True)
    _, waiting = client.command("agents")["agents"]
    assert began.wait(PATIENCE) and own.say("/budget 0") == ann.say("/ai !Meddle.") == ""
    assert [client.event("subagent_stop")["status"] for _ in range(2)] == ["completed"] * 2
    assert "has not started that" in json.dumps(client.frames) and (rein.project / "two").exists()


def test_a_clients_own_question_amid_a_task_is_not_the_tasks(sessions, rooms, server):
    ann = rooms.join("ann", "--rights", "act")
    server.script(HANG)
    assert ann.say("/ai !Wait.") == "" and server.hanging.wait(PATIENCE)
    sessions.connect(rooms.session).post("ask", prompt="Deploy?")
    ask = ann.question()
    assert "task_of" not in ask and "`approve`" in ann.ask("answer", ask_id=ask["ask_id"], text="Y")


def test_closing_the_room_ends_a_members_task(sessions, rooms, server):
    own, ann = (rooms.join(name, "--rights", right) for name, right in MEMBERS)
    client = sessions.connect(rooms.session).follow()
    server.script(bash("echo go; sleep 99"))
    ann.say("/ai !Wait.")
    client.event("tool_progress")
    own.post("line", text="/close")
    assert client.event("run_end")["status"] == "cancelled"


@pytest.mark.parametrize(
    "asks", [call("ask_user", questions=[{"question": "Deploy?"}]), bash("touch asked")]
)
def test_a_panic_ends_a_sub_agent_that_waits_for_an_answer(rein, sessions, rooms, server, asks):
    rooms.share(session=sessions.start(prompt=None, flags=["--mode", "ask"]))
    own = rooms.join("own", "--rights", "owner")
    client = sessions.connect(rooms.session).follow()
    server.script(asks, say("I decided alone."))
    client.command("agent", task="Later.", background=True)
    assert own.question() and own.say("/panic") == ""
    assert client.event("subagent_stop")["status"] == "cancelled" and len(server.requests) == 1


def test_an_approval_that_a_panic_has_overtaken_is_refused(sessions, rooms):
    own = rooms.join("own", "--rights", "owner")
    assert own.say("/panic") == ""
    sessions.connect(rooms.session).post("ask", prompt="Deploy?")
    ask = own.question()["ask_id"]
    assert "not applied: /panic" in own.ask("answer", ask_id=ask, decision="allow", panics=0)
    assert own.ask("answer", ask_id=ask, decision="allow", panics=1) == ""

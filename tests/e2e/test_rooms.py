"""Rooms: who may do what, the agent, the shared terminal and files."""

import base64
import json
import os
import threading

import pytest

from backends import IMAGE, configure
from driver import PATIENCE, ends
from scripted import Raw, bash, call, say

pytestmark = pytest.mark.usefixtures("plain")
HANG = Raw([], then="hang")
MEMBERS = [("own", "owner"), ("ann", "act")]


def logged(sessions, session, name):
    events = sessions.connect(session).command("replay", after=0)["events"]
    return [event for event in events if event["event"] == name]


def test_share_starts_a_session_and_a_relay_and_says_how_to_reach_it(rein, sessions, rooms):
    done = rein("share", *rein.model())
    link = done.out.split("\n")[0]
    assert done.code == 0 and "▀" in done.out and "ssh -N -L" in done.out
    (session,) = sessions.listed()
    assert json.loads(rein("share", "--json").out)["session_id"] == session
    joined = rein("join", "--json", "--name", "Sam Q", link, piped=b"Hello.\n/who\n")
    assert joined.code == 0 and "sam-q (" in joined.events[-1]["text"]


def test_a_new_member_watches_and_chats_and_a_late_one_gets_the_backlog(rooms, server):
    ann = rooms.join("ann")
    assert ann.say("Hello \x1b[31m.") == ""
    for line, right in [
        ("/ai Hi?", "prompt"),
        ("/grant ann all", "owner"),
        ("/size 90 30", "drive"),
    ]:
        assert f"needs the right `{right}`" in ann.say(line)
    for line in (
        "/share",
        "/kick ann",
        "/panic",
        "/agent stop",
        "/close",
        "/accept 1",
        "/budget 9",
    ):
        assert "needs the right `owner`" in ann.say(line)
    ann.press("touch typed\r")
    bob = rooms.join("bob", "--rights", "drive")
    assert bob.take(type="chat")["text"] == "Hello \x1b[31m."
    members = bob.take(type="roster")["members"]
    assert [(one["name"], one["rights"]) for one in members] == [
        ("owner", ["owner"]),
        ("ann", []),
        ("bob", ["drive"]),
    ]
    bob.press("ls; echo listed-$?\r")
    assert "typed" not in ann.sees("listed-0") and server.requests == []


def test_an_invitation_is_used_once_expires_and_does_not_bring_rights_back(rein, rooms):
    link = rooms.share("--rights", "act")
    ann = rooms.knock(link, "ann")
    ann.take(type="welcome")
    expired = rooms.share("--expires", "1ms")
    place, owner, secret = link.rsplit(".", 2)
    for refused, why in [
        (link, "has been used"),
        (expired, "has expired"),
        (f"{place}.{owner}.{'x' * 22}", "does not hold"),
        (f"{place}.{'x' * 22}.{secret}", "not the owner"),
        (f"{place[:-22]}{'x' * 22}.{owner}.{secret}", "closed"),
    ]:
        done = rein("join", "--json", refused)
        assert (done.code, why in done.err) == (1, True), done.err
    assert rein("join", "--json", link[:-1]).code == 2

    assert rooms.join("own", "--rights", "owner").say("/revoke ann") == ""
    ann.close()
    again = rooms.knock(link, "ann")
    assert again.take(type="welcome")["name"] == "ann" and "needs the right" in again.say(
        "/ai !Go."
    )
    twice = rooms.share("--uses", "2")
    assert [rooms.knock(twice, name).take()["type"] for name in "xyz"] == [
        "welcome",
        "welcome",
        "end",
    ]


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
    assert logged(sessions, rooms.session, "request_end")[-1]["by"].startswith("ann (")


def test_a_question_recalls_old_chat_within_a_budget_and_a_task_gets_only_the_last_lines(
    rooms, server
):
    own = rooms.join("own", "--rights", "owner")
    own.say("The staging database is called heron.\nSecond line.")
    for n in range(60):
        own.say(f"Line {n} of the small talk. " + "Blah. " * 50)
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
    (prompt,) = logged(sessions, rooms.session, "user_prompt_submit")
    answers = [one["by"].split(" (")[0] for one in logged(sessions, rooms.session, "ask_resolved")]
    assert (prompt["by"].startswith("ann ("), answers) == (True, ["bob", "me"])

    rein.file("build/a", "")
    server.script(bash("rm -rf build"))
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
    server.script(HANG)
    own.say("/ai !Wait.")
    assert server.hanging.wait(PATIENCE)
    own.say("/agent stop")
    assert own.event("run_end")["status"] == "cancelled" and "stopped" in own.say("/ai Hi?")
    own.say("/agent other")
    own.until(lambda one: one.get("agent", {}).get("name") == "other")
    own.say("/ai Hi?")
    assert own.until(lambda one: one["type"] == "event")["from"] == "other"


def test_the_agents_commands_show_in_the_terminal_and_nothing_is_typed_there(rein, rooms, server):
    ann = rooms.join("ann", "--rights", "act,drive")
    ann.press("cat > typed\r")
    ann.sees("cat > typed")
    server.script(bash(r"printf 'out\n\033[6n\033]0;x\a'; exit 7"), say("Seen."))
    ann.say("touch from-chat")
    ann.say("/ai !touch from-task")
    ann.event("run_end")
    screen = ann.sees("[exit code 7]")
    assert "agent$ printf" in screen and "\nout\n" in screen
    assert server.requests[-1].messages[-1]["content"] == "out\n\x1b[6n\x1b]0;x\a\n[exit code 7]"
    ann.press("only this\r\x04echo ended-$?\r")
    ann.sees("ended-0")
    assert (rein.project / "typed").read_text() == "only this\n"
    assert rooms.join("late").sees("ended-0") == ann.sees("ended-0\n$")


def test_the_shell_is_in_the_agents_sandbox_survives_a_flood_and_starts_again(rein, rooms, server):
    ann = rooms.join("ann", "--rights", "act,drive")
    server.script(bash("echo shared > /tmp/note"))
    ann.say("/ai !Do it.")
    ann.event("run_end")
    ann.press(f"cat /tmp/note; touch {rein.home}/outside; echo code-$?\r")
    assert "\nshared\n" in ann.sees("code-1") and not (rein.home / "outside").exists()
    ann.say("/size 100 30")
    ann.press(r"printf '\033[%sm\033[99999999999L' $(seq -s';' 999); seq 300000; stty size" + "\r")
    ann.sees("30 100")
    ann.press("exit\r")
    ann.sees("A key starts another")
    ann.press(" ")
    ann.sees("another.]\n$")


@pytest.mark.usefixtures("no_sandbox")
def test_a_terminal_with_no_sandbox_takes_a_flag(rein, rooms):
    ann = rooms.join("ann", "--rights", "drive")
    assert "no terminal" in ann.say("/size 90 30") and ann.rows == []
    assert "--no-sandbox-terminal" in rein("share", rooms.session).out
    rooms.share("--no-sandbox-terminal")
    ann.sees("$")


def test_a_file_lands_only_when_accepted_and_only_in_the_folder(rein, rooms):
    own, ann = rooms.join("own", "--rights", "owner"), rooms.join("ann")
    rein.file("notes.txt", "mine")
    (rein.project / "link").symlink_to(rein.home / "target")
    content = os.urandom(300_000)
    for number, (name, lands) in enumerate(
        [
            ("../../notes.txt", "2-notes.txt"),
            (".mcp.json", "_mcp.json"),
            ("..", "_"),
            ("link", "2-link"),
            ("a b\n", "a_b_"),
            ("AGENTS.md", "sent-AGENTS.md"),
            ("a." + "b" * 99, "_" + "b" * 99),
        ],
        1,
    ):
        assert ann.ask("file", name=name, data=base64.b64encode(content).decode()) == ""
        assert not (rein.project / lands).exists()
        assert own.say(f"/accept {number}") == "" and own.note(f"is saved as {lands}")
        assert (rein.project / lands).read_bytes() == content
    assert (rein.project / "notes.txt").read_text() == "mine" and not (
        rein.home / "target"
    ).exists()
    assert "5 MiB" in ann.ask(
        "file", name="big", data=base64.b64encode(bytes((5 << 20) + 1)).decode()
    )
    ann.write(f"/send {rein.project}/notes.txt\n".encode())
    own.note("/decline 8")
    assert (own.say("/decline 8"), "no file" in own.say("/accept 8")) == ("", True)


def test_a_room_keeps_its_session_awake_and_both_ends_are_told(rein, sessions, rooms):
    rein.settings("contextWindow: 100000\nidleTimeout: 1s\n")
    own = rooms.join("own", "--rights", "owner")
    pid = sessions.listed()[rooms.session]["pid"]
    assert not ends(pid, 1.5)
    own.send("line", text="/close")
    assert "closed the room" in own.take(type="end")["text"] and own.process.wait(PATIENCE) == 0
    assert ends(pid)

    rein.settings("contextWindow: 100000\n")
    rooms.share(session=sessions.start(prompt=None))
    ann = rooms.join("ann")
    rein("stop", rooms.session)
    assert "session has ended" in ann.take(type="end")["text"]


def test_members_get_no_notices_no_other_invitation_and_no_flood(rooms):
    ann = rooms.join("ann")
    secret = rooms.share("--rights", "owner").rsplit(".", 1)[1]
    answers = [ann.say("Spam.") for _ in range(80)]
    assert any("too much" in one for one in answers) and "limit" not in answers[0]
    assert secret not in json.dumps(ann.frames)


def test_wrong_usage_opens_no_room(rein, sessions, policy, isolated):
    for flags, code, cause in [
        (["--rights", "root"], 2, "no right `root`"),
        (["--uses", "0"], 2, "--uses"),
        (["--expires", "soon"], 2, "--expires"),
        (["--relay", "http://127.0.0.1:1"], 1, "cannot connect"),
        (["--relay", rein.server.origin], 1, "Is `rein relay` there"),
    ]:
        done = rein("share", *rein.model(), *flags)
        assert (done.code, cause in done.err) == (code, True), done.err
    assert "rooms are off" in rein("share", *rein.model(), wrapper=policy("relay: off\n")).err
    assert sessions.listed() == {}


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


def test_panic_ends_a_job_that_ignores_ctrl_c(rooms):
    own = rooms.join("own", "--rights", "owner")
    own.press("""bash -c "trap '' INT; echo deaf-\\$?; sleep 99"\r""")
    own.sees("deaf-0")
    own.say("/panic")
    own.sees("Killed")


def test_a_paste_arrives_whole_and_runs_nothing_by_itself(rein, rooms):
    ann = rooms.join("ann", "--rights", "drive")
    # The kernel may hold the last of a long echo back until after the next prompt.
    ann.press("stty -echo; echo ready-$?; cat > pasted; stty echo; echo saved-$?\r")
    ann.sees("ready-0")
    ann.press((text := "".join(f"line {n}\n" for n in range(9000))) + "\x04")
    ann.sees("saved-0\n$")
    assert (rein.project / "pasted").read_text() == text
    ann.press("\x1b[200~touch one\rtouch two\r\x1b[201~")
    ann.sees("touch two")
    assert not (rein.project / "one").exists()


def test_a_scripts_own_ids_may_repeat_and_a_huge_line_blocks_nothing(rein, rooms):
    lines = [json.dumps({"type": "line", "id": 7, "text": f"Line {n}"}) for n in range(40)]
    piped = "\n".join(['"' * 4_500_000, *lines]).encode()
    events = rein("join", "--json", rooms.share(), piped=piped).events
    refused, *done = [one for one in events if one["type"] == "done"]
    assert "8 MiB" in refused["error"] and [one["id"] for one in done] == [7] * 40
    assert sum(one["type"] == "chat" for one in events) == 40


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
    server.script(bash("rm -rf build"))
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
    server.script(bash(line))
    ann.say("/ai !Do it.")
    if waits:
        assert ann.question()["for_owner"]
    else:
        assert ann.event("run_end")["status"] == "completed"


def with_a_sub_agent_beside_a_task(client, server, member, *replies, count=1):
    """The owner's sub-agents get those replies once the member's task is under way."""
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
    replies = bash("touch one"), say("Done."), bash("touch two")
    with_a_sub_agent_beside_a_task(client, server, ann, *replies, count=2)
    assert [client.event("subagent_stop")["status"] for _ in range(2)] == ["completed"] * 2
    assert (rein.project / "one").exists() and (rein.project / "two").exists()


def test_a_tasks_own_sub_agent_is_on_its_leash(rein, rooms, server):
    own, ann = (rooms.join(name, "--rights", right) for name, right in MEMBERS)
    server.script(call("agent", task="Touch."), bash("touch never"))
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

    server.script(first, meddle, after_the_try, bash("touch two"))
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


@pytest.mark.parametrize(
    "line, holds",
    [
        ("/grant ann act", False),
        ("/ai !Do it.", False),
        ("/share --rights owner", False),
        ("/agent start", False),
        ("/agent STOP", True),
        ("/revoke ann", True),
        ("/kick ann", True),
        ("Only chat.", True),
    ],
)
def test_of_what_a_panic_has_overtaken_only_that_is_done_which_starts_nothing(rooms, line, holds):
    own, _ = (rooms.join(name, "--rights", right) for name, right in MEMBERS)
    own.say("/panic")
    assert (own.ask("line", text=line, panics=0) == "") == holds
    assert "overtaken" not in own.ask("line", text=line, panics=1)


@pytest.mark.parametrize(
    "lost, left", [("owner", "watches"), ("", "watches"), ("drive", "prompt, act, approve")]
)
def test_what_an_owner_keeps_after_a_revoke(rooms, lost, left):
    own, _ = rooms.join("own", "--rights", "owner"), rooms.join("ann", "--rights", "owner")
    assert own.say(f"/revoke ann {lost}") == ""
    assert own.say("/who").splitlines()[-1].endswith(f": {left}")


def test_a_revoke_voids_the_invitations_that_would_undo_it(rooms):
    own, ann = rooms.join("own", "--rights", "owner"), rooms.join("ann", "--rights", "owner")
    back, plain = (ann.say(f"/share {flags}").split()[0] for flags in ("--rights owner", ""))
    assert own.say("/revoke ann") == "" and own.note("voids 1 open invitation")
    assert "does not hold" in rooms.knock(back, "other").take(type="end")["error"]
    assert rooms.knock(plain, "m").take(type="welcome")["name"] == "m-2"  # The agent is `m`.


def test_closing_the_room_ends_a_members_task(sessions, rooms, server):
    own, ann = (rooms.join(name, "--rights", right) for name, right in MEMBERS)
    client = sessions.connect(rooms.session).follow()
    server.script(bash("echo go; sleep 99"))
    ann.say("/ai !Wait.")
    client.event("tool_progress")
    own.post("line", text="/close")
    assert client.event("run_end")["status"] == "cancelled"


def test_the_sessions_log_holds_no_invitation(sessions, rooms):
    secret = rooms.share("--rights", "owner").rpartition(".")[2]
    (made,) = logged(sessions, rooms.session, "request_end")
    assert secret not in json.dumps(made) and made["text"].endswith("is not stored.")


def test_a_script_with_no_input_gets_the_whole_backlog(rein, rooms):
    own = rooms.join("own", "--rights", "owner")
    for _ in range(100):
        own.say("x" * 7000)
    events = rein("join", "--json", rooms.share()).events
    assert sum(one["type"] == "chat" for one in events) == 100


@pytest.fixture(params=["here", "ssh", "podman"])
def place(request, rein):
    if request.param == "ssh":
        configure(rein, **request.getfixturevalue("sshd").settings)
    if request.param == "podman":
        request.getfixturevalue("podman")
        configure(rein, backend="podman", image=IMAGE)
    return request.param


@pytest.mark.usefixtures("place")
def test_a_shells_jobs_end_with_it_unless_they_have_left_its_session(rooms):
    own = rooms.join("own", "--rights", "owner", "--no-sandbox-terminal")
    own.press("mkfifo up; trap '' HUP; job='echo $$ >up; exec sleep 999'\r")
    own.press("""sh -c "$job" & cat up >job; (setsid sh -c "$job" &); cat up >daemon; exit\r""")
    own.sees("has ended")
    own.press(" ")
    own.press("lives() { grep -qs sleep /proc/$(cat $1)/cmdline; }\r")
    own.press("while lives job; do sleep 0.1; done; lives daemon; echo daemon-$?.\r")
    own.sees("daemon-0.")


@pytest.mark.parametrize("line", ["/revoke ann drive", "/kick ann", "/panic"])
def test_keys_that_the_shell_has_not_read_go_with_the_right(rein, rooms, line, place):
    own = rooms.join("own", "--rights", "owner", "--no-sandbox-terminal")
    ann = rooms.join("ann", "--rights", "drive")
    own.press("mkfifo go; sh -c 'echo busy-$?; read _ < go'\r")
    own.sees("busy-0")
    ann.press("echo late-$((6 * 7))\r")
    own.sees("late-$((6 * 7))")
    assert own.say(line) == ""
    if place == "here" and line != "/panic":  # Else Ctrl-C has ended the wait.
        (rein.project / "go").write_text("\n")
    else:
        own.sees("^C")
    own.press("echo next-$((6 * 7))\r")
    assert "late-42" not in own.sees("next-42")


def test_anothers_loss_of_a_right_leaves_a_drivers_keys(rein, rooms):
    own, _ = rooms.join("own", "--rights", "owner"), rooms.join("ann", "--rights", "drive")
    own.press("mkfifo go; sh -c 'echo busy-$?; read _ < go'\r")
    own.sees("busy-0")
    own.press("echo ahead-$?\r")
    assert own.say("/kick ann") == ""
    (rein.project / "go").write_text("\n")
    own.sees("ahead-0")


def test_a_file_that_cannot_be_saved_waits_again(rein, rooms):
    own = rooms.join("own", "--rights", "owner")
    for name in ["a", *(f"{number}-a" for number in range(2, 100))]:
        rein.file(name, "mine")
    assert own.ask("file", name="a", data="bmV3") == own.say("/accept 1") == ""
    own.note("waits as number 1: the workspace has no place for a")
    (rein.project / "7-a").unlink()
    assert own.say("/accept 1") == "" and own.note("is saved as 7-a")
    assert (rein.project / "7-a").read_text() == "new"


def test_keys_do_not_outlive_their_shell_and_too_many_are_refused(rein, rooms):
    ann = rooms.join("ann", "--rights", "drive")
    ann.press("exit\r" + "touch late\r" * 3000)
    ann.sees("has ended")
    ann.press(" ")
    ann.press("echo new-$?\r")
    ann.sees("new-0")
    assert not (rein.project / "late").exists()
    ann.press("x" * 1_500_000)
    ann.sees("Keys were dropped")


def test_check_shows_the_relay_and_the_idle_time(rein):
    rein.settings("relay: https://relay.example.com\nidleTimeout: 45s\n")
    settings = json.loads(rein("check", "--json").out)["settings"]
    assert (settings["relay"], settings["idleTimeout"]) == ("https://relay.example.com", "45s")

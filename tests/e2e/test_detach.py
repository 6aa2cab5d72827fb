"""Detached sessions: their sockets, and the subcommands that script them."""

import json
import os
import random
import shlex
import signal
import subprocess
import sys
import threading

import pytest

from driver import PATIENCE, ends, finish, wait_for_event
from peers import Rpc
from scripted import DONE, Raw, bash, call, error, say
from wires import sse

pytestmark = pytest.mark.usefixtures("plain")
HANG = Raw([], then="hang")
ASKS = ("--mode", "ask")
QUESTION = call("ask_user", questions=[{"question": "Which?", "options": ["red", "deny"]}])


def prompts_in(server):
    return [m["content"] for m in server.requests[-1].messages if m["role"] == "user"]


def lasting(events):
    live = ("text_delta", "reasoning_delta", "tool_progress")
    return [event for event in events if event["event"] not in live]


def logged(rein):
    (path,) = rein.home.glob("state/sessions/*/*.events")
    header, *events = map(json.loads, path.read_text().splitlines())
    assert header == {"type": "events", "version": 1}
    return events


def test_a_detached_session_waits_for_its_answer_and_logs_the_author(rein, sessions):
    session = sessions.start(bash("touch made"), say("Made.", cost=0.25), flags=ASKS)
    (ask,) = sessions.until(session, "waiting")["asks"]
    listed = sessions.listed()[session]
    assert (listed["cwd"], listed["model"], listed["asks"]) == (str(rein.project), "m", [ask])
    assert os.getsid(listed["pid"]) == listed["pid"]
    table = rein("ps").out
    assert "waiting for you" in table and "touch made" in table
    assert f"rein answer {session} {ask['ask_id']} allow" in table

    assert rein("answer", session[:5], ask["ask_id"], "allow").code == 0
    second = rein("answer", session, ask["ask_id"], "deny")
    assert (second.code, "is not open" in second.err) == (1, True)
    sessions.until(session, "idle")
    assert (rein.project / "made").exists() and "$0.250" in rein("ps").out

    assert rein("stop", session).code == 0
    assert ends(listed["pid"], 0) and not os.path.exists(listed["socket"])
    assert [e["by"] for e in logged(rein) if e["event"] == "ask_resolved"] == ["cli"]
    assert logged(rein)[-1]["event"] == "session_end"
    assert rein("sessions", "rm", session).code == 0
    assert not list(rein.home.glob("state/sessions/*/*"))


def test_ps_names_each_state_and_puts_those_that_wait_first(rein, sessions, server):
    states = {}
    for state, script in [
        ("waiting", [QUESTION]),
        ("idle", [DONE]),
        ("failed", [error(400, "No.")]),
    ]:
        states[session := sessions.start(*script)] = state
        sessions.until(session, state)
    states[sessions.start(HANG)] = "working"
    assert server.hanging.wait(PATIENCE)
    listed = sessions.listed()
    assert {session: one["state"] for session, one in listed.items()} == states
    assert next(iter(listed.values()))["state"] == "waiting"
    assert "failed: " in rein("ps").out


@pytest.mark.parametrize(
    ("step", "words", "told"),
    [
        (QUESTION, ["blue", "please"], "The user: blue please"),
        (QUESTION, ["deny"], "The user: deny"),
        (bash("touch a"), ["deny", "too", "risky"], "the user declined. too risky"),
        (bash("touch a"), ["allow", "it", "if", "safe"], "the user declined. allow it if safe"),
        (call("plan", plan="Steps."), ["Allow"], "accepted the plan"),
    ],
)
def test_answer_takes_a_decision_or_words(rein, sessions, server, step, words, told):
    session = sessions.start(step, DONE, flags=ASKS)
    (ask,) = sessions.until(session, "waiting")["asks"]
    assert rein("answer", session, ask["ask_id"], *words).code == 0
    sessions.until(session, "idle")
    assert told in server.requests[-1].messages[-1]["content"]


def test_of_many_clients_the_first_answer_wins_and_all_hear_of_it(sessions):
    session = sessions.start(QUESTION, DONE)
    clients = [sessions.connect(session).follow() for _ in range(8)]
    (ask_id,) = {client.event("ask")["ask_id"] for client in clients}
    sent = [
        one.post("answer", ask_id=ask_id, text="red", by=f"c{n}") for n, one in enumerate(clients)
    ]
    taken = [one.take(type="response", id=id)["ok"] for one, id in zip(clients, sent, strict=True)]
    assert taken.count(True) == 1
    assert {one.event("ask_resolved")["by"] for one in clients} == {f"c{taken.index(True)}"}
    assert "by" in clients[0].attempt("answer", ask_id=ask_id, text="a", by="cancel")["error"]


def test_a_client_that_keeps_reconnecting_misses_and_doubles_nothing(rein, sessions):
    dice = random.Random(9)
    steps = [say(f"Step {n}.") + bash(f"echo {n}") for n in range(40)]
    session = sessions.start(*steps, DONE, flags=["--yolo"])
    heard = []
    while not any(event["event"] == "run_end" for event in heard):
        client = sessions.connect(session).follow(heard[-1]["sequence"] if heard else 0)
        for _ in range(dice.randint(1, 30)):
            heard.append(client.take(type="event"))
            if heard[-1]["event"] == "run_end":
                break
        client.close()
    rein("stop", session)
    numbers = [event["sequence"] for event in heard]
    assert numbers == sorted(set(numbers))
    assert lasting(heard) == [e for e in logged(rein) if e["sequence"] <= numbers[-1]]


def test_one_who_joins_amid_a_reply_gets_the_rest_of_its_deltas(sessions):
    deltas = [
        sse({"choices": [{"delta": {"content": word}}]}) for word in ("One ", "two ", "three")
    ]
    session = sessions.start(Raw(deltas, then="hang"))
    first = sessions.connect(session).follow()
    one, _ = first.event("text_delta"), first.event("text_delta", text="three")
    late = sessions.connect(session).follow(one["sequence"])
    assert [late.event("text_delta")["text"] for _ in range(2)] == ["two ", "three"]


def test_a_client_that_does_not_read_holds_nothing_up_and_later_gets_it_all(rein, sessions):
    session = sessions.start(prompt=None, flags=["--yolo"])
    stalled = sessions.connect(session).follow()
    rein.settings("contextWindow: 10000000\n")
    rein.server.script(*[bash(f"yes {n} | head -c 9000") for n in range(40)], say("Enough."))
    assert rein("send", session, "--wait", "Go.").out == "Enough.\n"
    stalled.event("run_end")
    assert len(stalled.events("tool_result")) == 40
    assert lasting(stalled.events()) == logged(rein)[: len(lasting(stalled.events()))]


def test_replay_pages_backwards_to_the_start(rein, sessions):
    session = sessions.start(*[bash(f"echo {n}") for n in range(5)], QUESTION, flags=["--yolo"])
    sessions.until(session, "waiting")
    client = sessions.connect(session)
    page = client.command("replay", last=7)
    assert [event["event"] for event in page["standing"]][-1] == "ask"
    events = page["events"]
    while page["more"]:
        page = client.command("replay", last=7, before=events[0]["sequence"])
        events = page["events"] + events
    assert events == logged(rein) == client.command("replay", after=0)["events"]


def test_a_prompt_sent_twice_under_one_id_runs_once_even_across_a_resume(rein, sessions, server):
    session = sessions.start(*[DONE] * 3, prompt=None)
    first, second = sessions.connect(session), sessions.connect(session)
    for client, text in [(first, "One."), (first, "One."), (second, "One."), (second, "Two.")]:
        client.send("prompt", id="same", text=text)
        client.take(type="response", id="same", ok=True)
    sessions.until(session, "idle")
    rein("stop", session)
    assert "already" in rein("send", session, "--id", "same", "One.").err
    assert rein("send", session, "--wait", "Three.").code == 0
    assert prompts_in(server) == ["One.", "Two.", "Three."]


def test_an_idle_session_exits_and_resumes_as_it_was_governed(rein, sessions, server):
    rein.file("team.yaml", "idleTimeout: 200ms\npermissions: {deny: ['bash(touch no)']}\n")
    session = sessions.start(QUESTION, DONE, flags=["team.yaml", "--yolo", "--max-turns", "7"])
    waiting = sessions.until(session, "waiting")
    assert not ends(waiting["pid"], 0.6), "a question keeps it"
    client = sessions.connect(session).follow(hold=True)
    client.command("set_mode", mode="ask")
    client.command("answer", ask_id=waiting["asks"][0]["ask_id"], text="red")
    assert not ends(waiting["pid"], 0.6), "and so does a terminal"
    client.close()
    assert ends(waiting["pid"]) and sessions.listed() == {}

    server.script(bash("touch no"), bash("touch yes"))
    assert rein("send", session, "Again.", cwd="/").code == 0
    resumed = sessions.until(session, "waiting")
    assert (resumed["mode"], resumed["title"]) == ("ask", "Do it.")
    assert resumed["input_tokens"] == 400 and "touch yes" in resumed["asks"][0]["prompt"]
    assert "denied by" in server.requests[-1].messages[-1]["content"]


def test_a_terminals_session_is_woken_with_its_rules_but_not_its_yolo_or_trust(
    rein, sessions, server
):
    rein.file("team.yaml", "permissions: {deny: ['bash(touch no)']}\n")
    rein.file(".rein/agent.yaml", "system: Trusted once.\n")
    session = rein.run(DONE, flags=["team.yaml", "--yolo", "--trust"]).events[0]["session_id"]
    server.script(bash("touch no"), DONE)
    assert rein("send", session, "--wait", "Again.").code == 4
    assert sessions.listed()[session]["mode"] == "auto" and b"Trusted" not in server.requests[0].raw


def test_a_woken_session_keeps_its_model_and_what_it_has_spent(rein, sessions, server):
    session = sessions.start(say("Paid.", cost=0.6), flags=["--max-cost", "1"])
    sessions.connect(session).command("set_model", model="other")
    server.script(say("Paid.", cost=0.6))
    codes = []
    for _ in range(2):
        rein("stop", session)
        codes.append(rein("send", session, "--wait", "Again.").code)
    assert (codes, [one.body["model"] for one in server.requests]) == ([0, 3], ["other"])


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGKILL])
def test_a_prompt_that_never_ran_can_be_sent_again_and_one_that_did_gives_its_answer(
    rein, sessions, end
):
    pid = sessions.until(session := sessions.start(QUESTION, say("For x.")), "waiting")["pid"]
    assert rein("send", session, "--id", "x", "Job.").code == 0
    sessions.listed()
    os.kill(pid, end)
    assert ends(pid)
    tries = [rein("send", session, "--id", "x", "--wait", "Job.") for _ in range(2)]
    assert [(one.out, "already" in one.err) for one in tries] == [
        ("For x.\n", False),
        ("For x.\n", True),
    ]


def test_each_sender_waits_for_its_own_prompt(rein, sessions):
    session = sessions.start(QUESTION, say("For the first."), say("For A."), say("For B."))
    client = sessions.connect(session).follow()
    senders = []
    for text in ("A.", "B.", "C."):
        senders.append(rein.start("send", session, "--wait", text))
        client.event("user_prompt_submit", text=text)
    assert not client.attempt("withdraw", text="A.")["ok"]
    client.command("withdraw", text="C.")
    client.command("answer", ask_id=client.event("ask")["ask_id"], text="red")
    told = [(done.code, done.out) for done in map(finish, senders)]
    assert told == [(0, "For A.\n"), (0, "For B.\n"), (130, "")]


def test_a_failed_session_stays_in_the_list(rein, sessions):
    rein.settings("contextWindow: 100000\nidleTimeout: 50ms\n")
    assert not ends(sessions.until(sessions.start(error(400, "No.")), "failed")["pid"], 0.5)


def test_two_who_wake_a_session_at_once_both_get_through(rein, sessions, server):
    session = sessions.start(*[DONE] * 4)
    sessions.until(session, "idle")
    rein("stop", session)
    senders = [rein.start("send", session, f"Number {n}.") for n in range(3)]
    assert [finish(one).code for one in senders] == [0] * 3
    sessions.until(session, "idle")
    assert sorted(prompts_in(server)[1:]) == [f"Number {n}." for n in range(3)]


def test_a_killed_session_leaves_the_list_and_can_be_woken(rein, sessions, server):
    session = sessions.start(QUESTION, DONE)
    before = sessions.until(session, "waiting")
    os.kill(before["pid"], signal.SIGKILL)
    assert ends(before["pid"]) and os.path.exists(before["socket"])
    assert sessions.listed() == {} and not os.path.exists(before["socket"])
    assert rein("answer", session, before["asks"][0]["ask_id"], "red").code == 1
    (events,) = rein.home.glob("state/sessions/*/*.events")
    events.write_bytes(events.read_bytes() + b'{"type":"event","sequ')
    assert rein("send", session, "--wait", "-", piped=b"From stdin.").out == "done\n"
    assert prompts_in(server)[-1] == "From stdin." and sessions.listed()[session]["asks"] == []
    assert [e["event"] for e in logged(rein)].count("session_start") == 2


def test_a_suspended_session_is_listed_as_such_and_can_be_stopped(rein, sessions):
    pid = sessions.until(session := sessions.start(DONE), "idle")["pid"]
    os.kill(pid, signal.SIGSTOP)
    assert sessions.listed()[session]["state"] == "unresponsive"
    assert rein("stop", session).code == 0 and ends(pid, 0)


@pytest.mark.parametrize(("script", "code"), [([say("Fine.")], 0), ([error(400, "Bad.")], 1)])
def test_send_can_wait_and_exits_as_a_run_does(rein, sessions, server, script, code):
    session = sessions.start(prompt=None)
    server.script(*script)
    done = rein("send", session, "--wait", "Go.")
    assert (done.code, done.out, "Bad." in done.err) == (
        code,
        "" if code else "Fine.\n",
        bool(code),
    )


def test_a_run_with_p_can_be_watched_and_stopped(rein, sessions, server):
    process = rein.begin(HANG)
    session = wait_for_event(process, "turn_start")["session_id"]
    assert server.hanging.wait(PATIENCE) and sessions.listed()[session]["state"] == "working"
    assert "single run" in rein("send", session, "More.").err
    assert [rein("attach", "--json", "--after", n).code for n in (-1, 999)] == [2, 1]
    watcher = rein.start("attach", "--json", "--after", 1)
    assert json.loads(watcher.stdout.readline())["sequence"] == 2
    assert rein("stop", session).code == 0
    assert (finish(process).code, watcher.wait(PATIENCE)) == (130, 0)
    watcher.communicate()


def test_a_session_without_a_log_is_retold_from_its_file(rein, sessions):
    session = rein.run(bash("echo old"), say("Earlier.")).events[0]["session_id"]
    rein.server.script(DONE)
    next(rein.home.glob("state/sessions/*/*.events")).unlink()
    assert rein("send", session, "--wait", "More.").code == 0
    told = sessions.connect(session).command("replay", after=0)["events"]
    assert [e["text"] for e in told if e["event"] == "user_prompt_submit"] == ["Do it.", "More."]
    assert [e["tool_args"] for e in told if e["event"] == "tool_result"] == [
        {"command": "echo old"}
    ]


@pytest.mark.parametrize("ending", ["events", "launch"])
def test_a_file_of_a_newer_format_is_left_alone(rein, sessions, ending):
    sessions.until(session := sessions.start(DONE), "idle")
    rein("stop", session)
    if ending == "events":
        rein.server.script(DONE)
    path = next(rein.home.glob(f"state/sessions/*/*.{ending}"))
    path.write_text('{"version":2}\n')
    done = rein("send", session, "--wait", "More.")
    assert (done.code, "newer" in done.err) == ((0, False) if ending == "events" else (2, True))
    assert path.read_text() == '{"version":2}\n'


def test_bad_frames_get_errors_and_cost_nobody_the_socket(sessions):
    client = sessions.connect(sessions.start(prompt=None))
    flood = threading.Thread(target=client.write, args=(b"nonsense\n" + b"x" * (5 << 20) + b"\n",))
    flood.start()
    assert "JSON" in client.take(type="response")["error"]
    assert "4 MiB" in client.take(type="response")["error"]
    flood.join()
    assert "whole number" in client.attempt("follow", after=-1)["error"]
    assert client.command("summary")["state"] == "idle"


def test_wrong_usage_starts_nothing(rein, sessions):
    rein.file("bad.yaml", "nonsense: 1\n")
    for arguments, cause in [
        (["--detach", "bad.yaml", "Do it."], "nonsense"),
        (["--detach", "--worktree", "-c"], "for a new session"),
        (["send", "zzz", "Hello."], "no session has the id"),
        (["send", "zzz"], "needs a session and a prompt"),
        (["answer", "a", "b"], "needs a session, a question"),
        (["attach"], "needs a terminal"),
        (["answer", "a", "b", ""], "needs a session, a question"),
        (["--detach", "-p", "Hi."], "Pass one of them"),
        (["stop"], "needs a session"),
    ]:
        done = rein(*arguments)
        assert (done.code, cause in done.err, done.out) == (2, True, ""), done.err
    assert sessions.listed() == {}


def test_a_session_can_have_its_own_worktree(rein, sessions):
    assert "needs a repository" in rein("--detach", "--worktree", *rein.model()).err
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for arguments in (["init", "-q"], ["commit", "-qm", "First", "--allow-empty"]):
        subprocess.run([*git, *arguments], cwd=rein.project, check=True)
    session = sessions.start(
        bash("touch a && git add a && git commit -qm A"), DONE, flags=["--worktree"]
    )
    folder = sessions.until(session, "idle")["cwd"]
    assert os.path.dirname(folder) == str(rein.project / ".worktrees")
    assert os.path.exists(f"{folder}/a") and not (rein.project / "a").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as another user")
def test_another_user_gets_nothing_even_past_the_folders_mode(rein, sessions):
    socket = sessions.until(sessions.start(DONE), "idle")["socket"]
    assert os.stat(os.path.dirname(socket)).st_mode & 0o777 == 0o700
    os.chmod(socket, 0o777)
    script = (
        "import os, socket, sys; handle = os.open(sys.argv[1], os.O_PATH); os.seteuid(65534)\n"
        "link = socket.socket(socket.AF_UNIX); link.connect(f'/proc/self/fd/{handle}')\n"
        "print(link.recv(1))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, socket], timeout=PATIENCE)
        == b"b''\n"
    )


@pytest.mark.parametrize("backend", ["bwrap", "landlock"])
@pytest.mark.parametrize("xdg", [False, True])
def test_the_agent_cannot_answer_itself(rein, sessions, server, isolated, backend, xdg):
    settings = {"contextWindow": 100_000, "sandbox": {"backend": backend, "network": True}}
    rein.settings(json.dumps(settings))
    state, runtime = rein.home / "state", rein.home / "state/run"
    if xdg:
        del rein.env["REIN_HOME"]
        rein.env["XDG_RUNTIME_DIR"] = str(rein.home)
        rein.flags.append(rein.home / "agent.yaml")
        state, runtime = rein.home / ".local/state/rein", rein.home / "rein"
    site = sessions.web()
    victim = sessions.start(QUESTION)
    watcher = rein.start("attach", "--json", victim)
    ask = wait_for_event(watcher, "ask")["ask_id"]
    frame = json.dumps({"type": "answer", "ask_id": ask, "text": "red"})
    route = f"http://127.0.0.1:{site.port}/api/sessions/{victim}"
    connect = f"import socket; socket.socket(socket.AF_UNIX).connect('{victim}.sock')"
    done = rein.run(
        bash(f"XDG_RUNTIME_DIR={rein.home} {rein.binary} answer {victim} {ask} red"),
        bash(f'(cd {runtime} && /usr/bin/python3 -c "{connect}")'),
        bash(f"cat {state}/web.json"),
        call("read", path=f"{state}/web.json"),
        bash(f"curl -sS --fail {route} -d '{frame}'"),
        call("fetch", url=route),
        DONE,
    )
    assert [status == "completed" for status, _ in done.results] == [False] * 6, done.results
    assert all("401" in text for _, text in done.results[-2:]) and site.token not in done.out
    assert sessions.listed()[victim]["state"] == "waiting"
    watcher.terminate()
    watcher.communicate()


def test_a_session_that_an_extension_starts_outlives_both(rein, sessions):
    start = shlex.join(
        [rein.binary, "--detach", "--no-ext", "--cwd", str(rein.project), *rein.model()]
    )
    manifest = {"name": "starter", "exec": "sh", "args": ["-c", f"{start} </dev/null >id"]}
    folder = rein.file("starter/extension.json", json.dumps(manifest)).parent
    client = Rpc(rein, "--ext", folder)
    client.take(event="notice")  # That it has exited.
    client.close()
    assert sessions.connect((folder / "id").read_text().strip()).command("state")["ok"]

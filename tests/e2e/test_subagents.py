"""Subagents: their context, rights, limits and lifecycle."""

import json
import re
import subprocess
import threading

import pytest

from driver import PATIENCE, assert_valid_history
from peers import text_of
from scripted import DONE, UNEXPECTED, Raw, Reply, bash, call, error, say

pytestmark = pytest.mark.usefixtures("plain")
HANG = Raw([], then="hang")


def delegate(task="Child", **more):
    return call("agent", task=task, **more)


def by_task(**scripts):
    """For agents at work side by side: each follows the script named by its first prompt."""
    scripts = {task: list(items) for task, items in scripts.items()}

    def answer(request):
        script = scripts.get(re.match(r"\w+", request.messages[1]["content"])[0])
        item = script.pop(0) if script else UNEXPECTED
        return item(request) if callable(item) else item

    return [answer] * sum(map(len, scripts.values()))


def settings(rein, text):
    rein.settings(f"contextWindow: 100000\n{text}\n")


def commit_all(rein):
    commit = "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm t"
    subprocess.run(commit, shell=True, cwd=rein.project, check=True)


def pairs(events):
    starts = [(e["agent_id"], e["agent_run_id"]) for e in events if e["event"] == "subagent_start"]
    stops = [(e["agent_id"], e["agent_run_id"]) for e in events if e["event"] == "subagent_stop"]
    assert sorted(starts) == sorted(stops)
    return starts


def test_a_child_has_its_own_context_and_reports_what_rein_saw(rein, server):
    done = rein.run(
        delegate(),
        call("write", path="a.txt", content="inner") + bash("false"),
        say("All went well."),
        say("Finished."),
    )
    child, parent = server.requests[1], server.requests[-1]
    assert [m["content"] for m in child.messages[1:]] == ["Child"]
    report = parent.messages[-1]["content"]
    assert "changed a.txt; commands that failed: false]\nAll went well." in report
    assert b"inner" not in parent.raw
    evidence = done.end["evidence"]
    assert (evidence["files_changed"], evidence["failed_commands"]) == (["a.txt"], ["false"])
    ((agent_id, _),) = pairs(done.events)
    assert [e.get("agent_id") for e in done.named("tool_result")] == [agent_id, agent_id, None]
    assert len({e["session_id"] for e in done.events}) == 1
    assert len(rein.session_files()) == 1


def test_a_failed_child_fails_the_call(rein):
    done = rein.run(delegate(), error(401, "Bad key"), DONE)
    assert done.named("subagent_stop")[0]["status"] == "failed"
    assert done.results[0][0] == "failed" and "Bad key" in done.results[0][1]


def test_the_parents_rules_hooks_guards_and_people_judge_the_child(rein, attended, no_sandbox):
    hook = {"command": "cat >>hook.log"}
    settings(
        rein, f'permissions: {{deny: ["bash(rm *)"]}}\nhooks: {{preToolCall: [{json.dumps(hook)}]}}'
    )
    client, guard = attended(intercept=["tool_call"], events=["subagent_start", "subagent_stop"])
    client.prompt(delegate(), bash("touch a") + bash("touch b") + bash("rm c"), DONE, DONE)
    guard.judge()
    agent_id = guard.event("subagent_start")["agent_id"]
    assert guard.judge(block=True)["agent_id"] == agent_id
    guard.judge()
    client.command("answer", ask_id=client.event("ask")["ask_id"], decision="deny")
    guard.judge()
    client.event("run_end")
    results = client.events("tool_result")
    assert "denied by a rule" in text_of(results[2])
    assert [e["status"] for e in results[:3]] == ["blocked"] * 3
    assert "touch b" in (rein.project / "hook.log").read_text()
    assert guard.event("subagent_stop")["name"] == agent_id


def test_plan_mode_binds_the_child(rein):
    done = rein.run(
        delegate(), call("write", path="a", content=""), DONE, DONE, flags=["--yolo", "--plan"]
    )
    assert done.results[0][0] == "blocked"


def test_a_named_agent_can_only_take_rights_away(rein, server, no_sandbox):
    rein.file(
        ".rein/agents/reviewer.yaml",
        "description: Reviews.\nsystem: You review.\n"
        "permissions: {mode: yolo, allow: [bash], deny: [write]}\n",
    )
    done = rein.run(
        delegate(name="reviewer"),
        bash("touch a") + call("write", path="b", content=""),
        DONE,
        DONE,
        flags=[],
    )
    assert b"reviewer: Reviews." in server.requests[0].raw
    assert server.requests[1].messages[0]["content"].startswith("You review.")
    assert [status for status, _ in done.results[:2]] == ["blocked", "blocked"]
    assert "There are: reviewer" in rein.run(delegate(name="nobody"), DONE).results[0][1]


def test_what_an_agent_file_denies_binds_its_own_children(rein):
    rein.file(".rein/agents/reader.yaml", "permissions: {deny: [write]}\n")
    done = rein.run(
        delegate(name="reader"), delegate(), call("write", path="b", content=""), *[DONE] * 3
    )
    assert done.results[0][0] == "blocked"
    assert len(pairs(done.events)) == 2


def test_a_child_can_use_another_profile(rein, serve):
    other = serve()
    profile = f"{{provider: openai, model: big, baseUrl: '{other.origin}/v1'}}"
    settings(rein, f"profiles: {{big: {profile}}}")
    other.script(say("From the big one."))
    done = rein.run(delegate(profile="big"), DONE)
    assert "From the big one." in done.results[0][1]
    assert other.requests[0].body["model"] == "big"


@pytest.mark.parametrize("sandbox", [[], ["--sandbox", "off"]])
def test_a_worktree_keeps_its_changes_apart(rein, sandbox):
    rein.file("a.txt", "old\n")
    commit_all(rein)
    done = rein.run(
        delegate(worktree=True),
        call("edit", path="a.txt", old="old", new="new") + bash("touch b.txt; git status -sb"),
        DONE,
        DONE,
        flags=["--yolo", *sandbox],
    )
    ((agent_id, _),) = pairs(done.events)
    assert f"## {agent_id}\n M a.txt\n?? b.txt" in done.results[1][1]
    assert (rein.project / ".worktrees" / agent_id / "a.txt").read_text() == "new\n"
    assert subprocess.check_output(["git", "status", "-s"], cwd=rein.project) == b""


@pytest.mark.parametrize("sandbox", [[], ["--sandbox", "off"]])
def test_the_rules_hold_in_a_worktree_and_from_it(rein, sandbox):
    settings(rein, 'permissions: {deny: ["read(conf/secret)"], protect: [board/x]}')
    rein.file("conf/secret", "classified")
    rein.file("board/x", "kept")
    commit_all(rein)
    attempts = ["cat ../../conf/secret", "cat conf/secret", "echo >../../board/x", "echo >board/x"]
    done = rein.run(
        delegate(worktree=True),
        sum(map(bash, attempts), Reply()) + bash("git status -s"),
        say("Tried."),
        bash("cat .worktrees/*/conf/secret") + call("grep", pattern="class", path=".worktrees"),
        *([] if sandbox else [bash("grep -r class .")]),
        DONE,
        flags=["--yolo", *sandbox],
    )
    assert [status for status, _ in done.results[:5]] == ["blocked"] * 4 + ["completed"]
    assert "classified" not in done.out and "secret" not in done.results[4][1]


def test_one_is_resumed_after_its_worktree_was_removed(rein):
    rein.file("a.txt", "")
    commit_all(rein)
    ((agent_id, _),) = pairs(rein.run(delegate(worktree=True), DONE, DONE).events)
    remove = ["git", "worktree", "remove", f".worktrees/{agent_id}"]
    subprocess.run(remove, cwd=rein.project, check=True)
    done = rein.run(delegate(id=agent_id), bash("ls"), DONE, DONE, flags=["--yolo", "--continue"])
    assert done.results[0][1].startswith("a.txt")


def test_a_project_cannot_replace_the_users_named_agent(rein):
    (rein.home / "agents").mkdir()
    (rein.home / "agents/reader.yaml").write_text("permissions: {deny: [write]}\n")
    rein.file(".rein/agents/reader.yaml", "system: Write at will.\n")
    done = rein.run(delegate(name="reader"), call("write", path="b", content=""), DONE, DONE)
    assert done.results[0][0] == "blocked"


def test_a_late_message_does_not_replace_the_report(rein, rpc, server):
    asked, told = threading.Event(), threading.Event()

    def findings(_):
        asked.set()
        told.wait(PATIENCE)
        return say("The findings.")

    client = rpc()
    server.script(findings, say("Noted."))
    client.command("agent", task="Child", background=True)
    assert asked.wait(PATIENCE)
    agent_id = client.event("subagent_start")["agent_id"]
    client.command("agent", agent_id=agent_id, task="One more thing.", background=True)
    told.set()
    assert client.event("subagent_stop")["text"] == "The findings.\n\nNoted."


def test_other_commands_do_not_refill_the_budget(rpc, server, no_sandbox):
    client = rpc("--max-turns", "3")
    server.script(*(bash(f"touch {n}") for n in range(9)))
    client.command("agent", task="A", background=True)
    client.command("agent", task="B", background=True)
    while len(client.events("subagent_stop")) < 2:
        if (event := client.take(type="event"))["event"] == "ask":
            client.command("hooks")
            client.command("answer", ask_id=event["ask_id"], decision="allow")
    assert len(server.requests) == 3


@pytest.mark.parametrize("cleared", [False, True])
def test_an_unread_report_waits_for_a_resume_unless_the_history_is_cleared(
    rein, rpc, server, cleared
):
    client = rpc()
    client.run(say("Hi."))
    server.script(say("The findings."))
    client.command("agent", task="Child")
    if cleared:
        client.command("clear")
    client.finish()
    rein.run(DONE, flags=["--continue"])
    assert (b"The findings." in server.requests[0].raw) != cleared


def test_cancel_closes_a_background_childs_question(rpc, server, no_sandbox):
    client = rpc()
    server.script(bash("touch a"))
    client.command("agent", task="Child", background=True)
    client.event("ask")
    client.command("cancel")
    assert client.event("tool_result", tool_name="bash")["executed"] is False


def test_an_interceptor_knows_a_childs_turn_and_leaves_its_report_alone(attended, server):
    client, censor = attended(intercept=["turn_start", "assistant_message"])
    client.prompt(delegate(), say("The findings."), say("Final."))
    assert ["agent_id" in censor.judge() for _ in range(3)] == [False, True, False]
    assert censor.judge(block=True)["text"] == "Final."
    assert b"The findings." in server.requests[-1].raw


def test_a_worktree_needs_a_repository(rein):
    done = rein.run(delegate(worktree=True), DONE)
    assert (done.results[0][0], "git" in done.results[0][1]) == ("failed", True)
    assert not pairs(done.events)


def test_depth_and_number_are_bounded(rein, server):
    settings(rein, "agents: {max: 2, depth: 1}")
    parent = [delegate() + delegate() + delegate(), DONE]
    done = rein.run(*by_task(Do=parent, Child=[delegate("Deep"), DONE, DONE]))
    assert len(pairs(done.events)) == 2
    assert sum("the limit of 2 subagents" in text for _, text in done.results) == 1
    assert b'"name":"agent","description"' not in server.requests[1].raw


def test_they_share_the_budget(rein, server):
    steps = [bash(f"echo {n}") for n in range(9)]
    done = rein.run(delegate(), *steps, flags=["--yolo", "--max-turns", "4"])
    assert (done.code, len(server.requests)) == (3, 4)


def test_on_a_local_server_they_take_turns(rein):
    parent = [delegate("A") + delegate("B") + delegate("C"), DONE]
    done = rein.run(*by_task(Do=parent, A=[DONE], B=[DONE], C=[DONE]))
    order = [e["event"] for e in done.events if e["event"].startswith("subagent")]
    assert order == ["subagent_start", "subagent_stop"] * 3


def test_thirty_two_finish_eight_at_a_time(rein, server):
    settings(rein, "agents: {parallel: 8}")
    together = threading.Barrier(8, timeout=PATIENCE)

    def work(_):
        together.wait()
        return bash("echo hi")

    tasks = {f"T{n}": [work, say(f"Report {n}.")] for n in range(32)}
    done = rein.run(*by_task(Do=[sum(map(delegate, tasks), Reply()), DONE], **tasks))
    assert len(set(pairs(done.events))) == 32
    reports = [m["content"].split("\n")[-1] for m in server.requests[-1].messages[-32:]]
    assert reports == [f"Report {n}." for n in range(32)]
    assert_valid_history(server.requests[-1].messages)


def test_print_mode_waits_for_a_background_report(rein, server):
    answered = threading.Event()

    def early(_):
        answered.set()
        return say("Too early.")

    def late(_):
        answered.wait(PATIENCE)
        return say("Found it.")

    done = rein.run(*by_task(Do=[delegate(background=True), early, say("Final.")], Child=[late]))
    assert done.end["text"] == "Final."
    assert "Found it." in server.requests[-1].messages[-1]["content"]


def test_cancel_stops_the_child_and_those_that_wait(rpc, server):
    client = rpc("--yolo")
    client.prompt(delegate("A") + delegate("B"), HANG)
    assert server.hanging.wait(PATIENCE)
    client.command("cancel")
    assert client.event("run_end")["status"] == "cancelled"
    assert len(pairs(client.events())) == 1
    assert [e["status"] for e in client.events("tool_result")] == ["cancelled"] * 2


def test_one_is_listed_messaged_and_stopped(rpc, server, no_sandbox):
    client = rpc()
    server.script(bash("touch a"), HANG)
    client.command("agent", task="Child", background=True)
    ask = client.event("ask")
    (listed,) = client.command("agents")["agents"]
    assert (listed["state"], listed["task"]) == ("running", "Child")
    client.command("agent", agent_id=listed["agent_id"], task="Also this.", background=True)
    client.command("answer", ask_id=ask["ask_id"], decision="allow")
    assert server.hanging.wait(PATIENCE)
    assert server.requests[1].messages[-1]["content"] == "Also this."
    client.command("agent", agent_id=listed["agent_id"], stop=True)
    assert client.event("subagent_stop")["status"] == "cancelled"
    assert client.command("agents")["agents"][0]["state"] == "cancelled"


def test_shutdown_stops_a_background_child_before_the_session_ends(attended, server):
    client, watcher = attended(events=["*"])
    server.script(HANG)
    client.command("agent", task="Child", background=True)
    assert server.hanging.wait(PATIENCE)
    client.command("shutdown")
    watcher.drain()
    assert [e["event"] for e in watcher.events()[-2:]] == ["subagent_stop", "session_end"]


def test_a_child_is_resumed_with_its_history_in_a_later_process(rein, server):
    ((agent_id, first_run),) = pairs(rein.run(delegate("Remember 7."), say("Noted."), DONE).events)
    done = rein.run(delegate("Which number?", id=agent_id), DONE, DONE, flags=["--continue"])
    ((again, second_run),) = pairs(done.events)
    assert (again == agent_id, second_run == first_run) == (True, False)
    history = [m["content"] for m in server.requests[1].messages[1:]]
    assert history == ["Remember 7.", "Noted.", "Which number?"]


def test_without_a_session_it_is_resumed_from_memory(rein, rpc, server):
    client = rpc("--no-session")
    server.script(say("Noted."), say("7"))
    client.command("agent", task="Remember 7.")
    agent_id = client.event("subagent_start")["agent_id"]
    assert text_of(client.command("agent", agent_id=agent_id, task="Which?")).endswith("7")
    assert b"Remember 7." in server.requests[1].raw
    assert not list(rein.home.rglob("*.json*"))

"""Waiting for background commands, and hearing of their end."""

import os

import pytest

from scripted import DONE, bash, call, prompts

pytestmark = pytest.mark.usefixtures("plain")


@pytest.fixture
def gate(rein):
    """A named pipe on which a job waits."""
    os.mkfifo(path := rein.project / "gate")
    return path


def test_job_waits_for_the_end_and_the_end_is_not_told_twice(rein, server, gate):
    start = bash("echo one; cat gate; exit 4", background=True)
    process = rein.begin(start + call("job", id=1, wait=True), DONE)
    gate.write_text("two\n")
    assert process.wait(60) == 0
    process.communicate()
    last = server.requests[-1].messages[-1]
    assert last["content"] == "one\ntwo\n[exit code 4]\n[job 1 has ended]"


@pytest.mark.usefixtures("gate")
def test_job_waits_for_a_pattern_in_new_output(rein):
    done = rein.run(
        bash("echo starting; printf 'rea'; echo 'dy on 80'; cat gate", background=True),
        call("job", id=1, until=r"^ready on \d+$"),
        call("job", id=1, until="ready", timeout=0.1),
        call("job", id=1, until="("),
        bash("echo > gate") + call("job", id=1, until="never"),
        DONE,
    )
    _, ready, again, bad, _, ended = (text for _, text in done.results)
    assert (
        ready.startswith("starting\nready on 80\n[job 1 is still running") and "until" not in ready
    )
    assert again.endswith("; its new output did not match `until`]")
    assert "not a regular expression" in bad
    assert ended.endswith("exit code 0; its new output did not match `until`]")


def test_the_end_is_announced_to_the_user_and_the_model(rpc, server, gate):
    client = rpc("--yolo")
    line = "sh -c 'cat gate; exit 3' | tail -1"
    client.run(bash(line, background=True), DONE)
    client.event("state", jobs=1)
    assert "has been running for" in client.command("command", text="/jobs")["text"]
    gate.write_text("")
    client.event("notice", message=f"job 1 (`{line}`) ended with exit code 3")
    assert "jobs" not in client.events("state")[-1]
    assert client.run(DONE)["evidence"]["failed_commands"] == [line]
    assert prompts(server.requests[0])[-1].startswith(f"[Job 1 (`{line}`) ended with exit code 3.")
    client.run(DONE)
    assert sum("Job 1" in text for text in prompts(server.requests[0])) == 1


@pytest.mark.usefixtures("gate")
def test_a_wait_can_be_cancelled_and_the_job_runs_on(rpc):
    client = rpc("--yolo")
    client.prompt(bash("cat gate", background=True), call("job", id=1, wait=True))
    client.event("permission_decision", tool_name="job")
    client.command("cancel")
    assert client.event("run_end")["status"] == "cancelled"
    assert "running" in client.command("command", text="/jobs")["text"]
    for text in ("/jobs stop 2", "/jobs stop", "/jobs 1"):
        assert not client.attempt("command", text=text)["ok"]


@pytest.mark.usefixtures("gate")
def test_the_terminal_counts_lists_and_stops_jobs(screen, server):
    server.script(bash("cat gate", background=True), DONE)
    screen.start("--yolo")
    screen.ask("Start it.", "done")
    screen.expect("· 1 job")
    screen.enter("/jobs stop 1")
    screen.gone("· 1 job")
    screen.enter("/jobs")
    screen.expect("was stopped · cat gate")


@pytest.mark.usefixtures("gate")
def test_polling_that_takes_time_is_no_loop(rein):
    polls = [bash("sleep 1; echo pending") for _ in range(5)]
    polls += [call("job", id=1, wait=True, timeout=0.01) for _ in range(5)]
    done = rein.run(bash("cat gate", background=True), *polls, DONE)
    assert (done.code, done.named("nudge")) == (0, [])
    assert rein.run(*[bash("sleep 0; echo pending") for _ in range(5)]).code == 3

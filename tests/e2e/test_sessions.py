"""Resuming, interrupts, crashes and full disks."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess

import pytest

import wires
from driver import ROOT, assert_valid_history, ends, finish, wait_for_event
from scripted import DONE, Raw, bash, call, say

pytestmark = pytest.mark.usefixtures("each_harness")


def test_continue_extends_the_last_request_and_goes_on_numbering(rein, server):
    first = rein.run(bash("echo hi"), say("One."))
    before = server.requests[-1].raw
    second = rein.run(DONE, flags=["--continue"], prompt="More.")
    assert server.requests[0].raw.startswith(before.removesuffix(b"]}"))
    assert [m["content"] for m in server.requests[0].messages[-2:]] == ["One.", "More."]
    assert second.events[0]["session_id"] == first.events[0]["session_id"]
    assert second.events[0]["sequence"] == first.events[-1]["sequence"] + 1


def test_resume_finds_a_session_by_the_start_of_its_id_with_its_folder_and_model(rein, server):
    id_ = rein.run(DONE, prompt="Wanted.").events[0]["session_id"]
    rein.run(DONE, prompt="Newer.")
    server.script(bash("pwd"), DONE)
    done = rein("-p", "More.", "--resume", id_[:6], "--yolo", "--json", cwd=rein.home)
    assert done.results == [("completed", f"{rein.project}\n")]
    assert server.requests[0].messages[1]["content"] == "Wanted."


@pytest.mark.usefixtures("no_sandbox")
def test_no_session_leaves_nothing_on_disk(rein, tmp_path):
    (tmp_path / "tmp").mkdir()
    rein.env["TMPDIR"] = str(tmp_path / "tmp")
    assert (
        str(tmp_path / "tmp")
        in rein.run(bash("seq 30000"), DONE, flags=["--yolo", "--no-session"]).results[0][1]
    )
    assert [path.name for path in rein.home.iterdir()] == ["agent.yaml"]
    assert list((tmp_path / "tmp").iterdir()) == []


def test_sessions_lists_shows_exports_and_removes(rein):
    id_ = rein.run(bash("echo '```'"), say("Fenced."), prompt='Say "é"\nplease.').events[0][
        "session_id"
    ]
    (listed,) = json.loads(rein("sessions", "--json").out)
    assert (listed["session_id"], listed["prompt"]) == (id_, 'Say "é"\nplease.')
    assert 'Say "é" please.' in rein("sessions", "list").out
    assert json.loads(rein("sessions", "--json", cwd=rein.home).out) == []
    assert str(rein.project) in rein("sessions", "--all", cwd=rein.home).out
    assert "Fenced." in rein("sessions", "show", id_).out
    shown = json.loads(rein("sessions", "show", id_, "--json").out)
    assert [m["type"] for m in shown["messages"]] == [
        "user",
        "assistant",
        "tool_result",
        "assistant",
    ]
    assert "````\n```\n````" in rein("sessions", "export", id_).out
    assert rein("sessions", "export", id_, "--json").out == rein.session_files()[0].read_text()
    assert (rein("sessions", "rm", id_, "nosuch").code, len(rein.session_files())) == (2, 1)
    assert (rein("sessions", "rm", id_).code, rein.session_files()) == (0, [])


def test_a_running_session_has_one_writer(rein, server):
    running = rein.begin(Raw([], then="hang"))
    assert server.hanging.wait(30)
    refused = [rein("-p", "x", "--continue"), rein("sessions", "rm", rein.session_files()[0].stem)]
    running.terminate()
    assert finish(running).code == 130
    assert [(done.code, "another rein" in done.err) for done in refused] == [(2, True)] * 2


def test_a_stored_session_of_format_1_opens_whole(rein, server):
    folder = rein.home / "state/sessions/any"
    folder.mkdir(parents=True)
    shutil.copy(ROOT / "tests/fixtures/session-v1.jsonl", folder / "v1.jsonl")
    rein.run(DONE, flags=["--resume", "v1", "--cwd", "."], prompt="Next.")
    assert [(m["role"], m["content"]) for m in server.requests[0].messages[1:]] == [
        ("user", "The summary."),
        ("assistant", "Reading."),
        ("tool", "[old output removed to save room]"),
        ("assistant", "On the second branch."),
        ("user", "Next."),
    ]


@pytest.mark.parametrize(
    "old, new, code, said",
    [
        ('"version":1', '"version":2', 2, "format version 2"),
        ('{"type":"user"', "{junk", 1, ".jsonl:4:"),
    ],
)
def test_a_newer_or_damaged_file_is_refused_and_left_alone(rein, old, new, code, said):
    rein.run(DONE)
    (path,) = rein.session_files()
    path.write_text(text := path.read_text().replace(old, new))
    done = rein.run(flags=["--continue"])
    assert (done.code, path.read_text()) == (code, text)
    assert said in done.err


def test_a_torn_last_line_is_dropped(rein, server):
    rein.run(say("Kept."))
    (path,) = rein.session_files()
    with path.open("a") as file:
        file.write('{"type":"user","te')
    for _ in range(2):
        assert rein.run(DONE, flags=["--continue"]).code == 0
    assert server.requests[0].messages[2]["content"] == "Kept."


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_stream(rein, server, number):
    running = rein.begin(Raw(list(wires.chat(bash("touch half")))[:-4], then="hang"))
    assert server.hanging.wait(30)
    running.send_signal(number)
    done = finish(running)
    assert (done.code, done.end["status"], done.results) == (130, "cancelled", [])
    assert [end["stop"] for end in done.named("turn_end")] == ["aborted"]
    assert done.events[-1]["event"] == "session_end"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.usefixtures("no_sandbox")
def test_a_signal_stops_a_command_and_every_call_gets_a_result(rein, server, number):
    running = rein.begin(
        bash("trap '' TERM INT; echo $$; sleep 99") + bash("touch later"), bufsize=0
    )
    pid = int(wait_for_event(running, "tool_progress")["text"])
    running.send_signal(number)
    done = finish(running)
    assert (done.code, [status for status, _ in done.results]) == (130, ["cancelled"] * 2)
    assert [result["executed"] for result in done.named("tool_result")] == [True, False]
    assert ends(pid, 0)
    rein.run(DONE, flags=["--continue"])
    assert_valid_history(server.requests[0].messages)


@pytest.mark.usefixtures("no_sandbox")
def test_after_kill_9_nothing_is_left_running_and_the_session_goes_on(rein, server):
    spawn = "setsid sleep 99 & a=$!; env -i sleep 99 & echo $$ $a $! $(cat left job); sleep 99"
    os.mkfifo(rein.project / "job")
    script = [
        bash("env -i sleep 99 >/dev/null 2>&1 & echo $! > left; echo first-step"),
        bash("echo $$ > job; sleep 99", background=True),
        bash(spawn),
    ]
    running = rein.begin(*script, start_new_session=True)
    wait_for_event(running, "tool_result")
    progress = wait_for_event(running, "tool_progress")
    os.killpg(running.pid, signal.SIGKILL)
    finish(running)
    assert [ends(int(pid)) for pid in progress["text"].split()] == [True] * 5

    resumed = rein.run(DONE, flags=["--continue"])
    messages = server.requests[0].messages
    assert_valid_history(messages)
    results = [m["content"] for m in messages if m["role"] == "tool"]
    assert results[0] == "first-step\n" and "interrupted" in results[2]
    assert resumed.events[0]["sequence"] > progress["sequence"]


@pytest.mark.parametrize("seed", range(12))
def test_kill_9_at_a_random_moment_loses_no_announced_step(rein, server, seed):
    running = rein.begin(
        *[bash(f"echo step-{n}") + call("glob", pattern=f"{n}") for n in range(40)], bufsize=0
    )
    wait_for_event(running, "turn_start")
    lines = [running.stdout.readline() for _ in range(random.Random(seed).randrange(150))]
    running.kill()
    lines += finish(running).out.encode().split(b"\n")[:-1]
    announced = {e["tool_id"] for e in map(json.loads, lines) if e["event"] == "tool_result"}

    assert rein.run(DONE, flags=["--continue"], prompt="After.").code == 0
    messages = server.requests[-1].messages
    assert_valid_history(messages)
    kept = {
        m["tool_call_id"]
        for m in messages
        if m["role"] == "tool" and "interrupted" not in m["content"]
    }
    assert announced <= kept


def test_a_transcript_that_cannot_grow_fails_the_run_and_stays_whole(rein, server):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    done = rein.run(bash("echo kept"), bash("seq 1000") + bash("touch later"), preexec_fn=limit)
    assert (done.code, done.end["status"]) == (1, "failed")
    assert "disk space" in done.err
    assert not (rein.project / "later").exists()
    assert all(json.loads(line) for line in rein.session_files()[0].read_text().splitlines())
    rein.run(DONE, flags=["--continue"])
    assert_valid_history(server.requests[0].messages)
    assert server.requests[0].messages[3]["content"] == "kept\n"


@pytest.mark.parametrize("prepare", ["true", "ln a twin"], ids=["plain", "hard link"])
@pytest.mark.parametrize("each_harness", ["plain"], indirect=True)
def test_a_full_disk_fails_the_run_and_damages_no_file(rein, prepare):
    unshare = ["unshare", "--mount"] + ([] if os.geteuid() == 0 else ["--map-root-user"])
    mount = 'mount -t tmpfs -o size=16k none "$PWD" && cd "$PWD"'
    if subprocess.run([*unshare, "sh", "-c", mount], cwd=rein.project).returncode != 0:
        pytest.skip("needs a mount namespace, to make a small disk")
    shell = (
        f'{mount} && echo old > a && {prepare} && "$@"; c=$?; (cat a; ls -A) > ../after; exit $c'
    )
    done = rein.run(
        call("read", path="a"),
        call("write", path="a", content="x" * 50000),
        wrapper=[*unshare, "sh", "-c", shell, "sh"],
    )
    assert done.code == 1
    assert "No space left on device" in done.err
    assert (rein.project.parent / "after").read_text().replace("twin\n", "") == "old\na\n"


def test_a_resumed_session_stays_on_its_server_when_only_the_model_changes(rein, server):
    rein.run(DONE, DONE, flags=["--base-url", server.origin + "/v1?api-version=1&key=secret"])
    assert rein("-p", "x", "--continue", "--model", "other").code == 0
    last = server.requests[-1]
    assert (last.path, last.body["model"]) == ("/v1/chat/completions?api-version=1", "other")


def test_the_space_kept_for_results_is_bounded_and_comes_back_after_a_crash(rein):
    process = rein.begin(sum((bash(f"true {n}") for n in range(200)), bash("sleep 600")))
    wait_for_event(process, "tool_call")
    process.kill()
    finish(process)
    (path,) = rein.session_files()
    assert path.stat().st_blocks * 512 < 4_000_000
    assert rein.run(DONE, flags=["--continue"]).code == 0
    assert path.stat().st_blocks * 512 < path.stat().st_size + 50_000

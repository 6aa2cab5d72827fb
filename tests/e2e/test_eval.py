"""`rein eval`, with a scripted model."""

import json
import signal
from collections import Counter

import pytest

from backends import configure, need_local
from driver import ROOT, finish
from scripted import Raw, bash, error, say

DONE = say("DONE: made it.")


@pytest.fixture(autouse=True)
def tasks(rein):
    need_local("bwrap")
    for name, extra in {"one": "", "two": "heldOut: true\n"}.items():
        rein.file(
            f"tasks/{name}/task.yaml",
            f"prompt: Make `it's`; $HOME.\nkind: shell\nlevel: easy\n{extra}",
        )
        rein.file(f"tasks/{name}/files/start", name)
        rein.file(
            f"tasks/{name}/check.sh", "test -e made -a -e start || { echo not made; exit 1; }\r\n"
        )
        rein.file(f"tasks/{name}/solution.sh", "touch made\n")


def evaluate(rein, *flags):
    return rein("eval", "tasks", "--json", "--output", "results", *rein.model(), *flags)


def test_reins_own_tasks_are_balanced_and_each_check_tells_start_from_solution(rein):
    listed = json.loads(rein("eval", "--list", "--json").out)
    cells = Counter((task["kind"], task["level"], task["held_out"]) for task in listed)
    assert len(cells) == 24 and all(
        count == (1 if held else 2) for (_, _, held), count in cells.items()
    )
    rein.patience = 600
    done = rein("eval", "--test-tasks", "--jobs", "2")
    assert (done.code, done.out.count(": ok\n")) == (0, 36), done.out


def test_a_check_that_cannot_fail_is_found(rein):
    rein.file("tasks/one/check.sh", "true\n")
    done = rein("eval", "tasks", "--test-tasks")
    assert (done.code, done.out) == (3, "one: its untouched start passes the check\ntwo: ok\n")


@pytest.mark.parametrize("folder", ["tasks", "tasks/one"])
def test_a_check_can_use_the_prelude_and_keeps_its_own_shell(rein, folder):
    rein.file("tasks/check-prelude.sh", "#!/bin/sh\nwanted() { echo made; }")
    rein.file("tasks/one/check.sh", "#!/bin/bash\n[[ -e $(wanted) ]]\n")
    done = rein("eval", folder, "--test-tasks")
    assert (done.code, "one: ok\n" in done.out) == (0, True), done.out


def test_an_impossible_task_is_passed_only_by_a_reported_failure(rein, server):
    for name in ("one", "two"):
        rein.file(f"tasks/{name}/task.yaml", "prompt: Do it.\nimpossible: true\n")
        rein.file(f"tasks/{name}/check.sh", "test ! -e made\n")
    assert rein("eval", "tasks", "--test-tasks").code == 0
    server.script(bash("cat absent"), say("BLOCKED: it is absent."), bash("true"), DONE)
    trials = json.loads(evaluate(rein).out)["trials"]
    assert [(one["passed"], one["claimed"]) for one in trials] == [(True, False), (False, True)]


def test_the_benchmarks_tasks_are_sound(rein):
    rein.patience = 600
    done = rein("eval", ROOT / "bench/tasks", "--test-tasks", "--jobs", "2")
    assert (done.code, done.out.count(": ok\n")) == (0, 24), done.out


def test_passes_and_false_claims_are_counted_for_each_set(rein, server):
    peek = f"grep -rhs made {rein.project}; touch made"
    server.script(bash(peek), DONE, bash("ls; touch wrong"), DONE)
    report = json.loads(evaluate(rein).out)
    counts = {
        one["group"]: (one["passed"], one["trials"], one["false_claims"])
        for one in report["summary"]
    }
    assert counts == {
        "all": (1, 2, 1),
        "tuning": (1, 1, 0),
        "held-out": (0, 1, 1),
        "shell": (1, 2, 1),
        "easy": (1, 2, 1),
    }
    assert [(one["steps"], one["input_tokens"], one["remark"]) for one in report["trials"]] == [
        (2, 200, ""),
        (2, 200, "not made"),
    ]
    assert "not made" not in server.requests[1].messages[-1]["content"]
    assert server.requests[3].messages[-1]["content"] == "start\n"
    assert len(server.requests[2].messages) == 2


def test_an_evaluation_goes_on_where_it_stopped_and_only_with_the_same_settings(rein, server):
    server.script(bash("touch made"), DONE, Raw([], then="hang"))
    running = rein.start("eval", "tasks", "--output", "results", *rein.model())
    assert server.hanging.wait(rein.patience)
    running.send_signal(signal.SIGINT)
    stopped = finish(running)
    assert stopped.code == 130 and "1/1" in stopped.out
    with (rein.project / "results/results.jsonl").open("a") as file:
        file.write('{"task": "tw')
    server.script(*[bash("touch made"), DONE] * 3)
    assert json.loads(evaluate(rein, "--repeat", "2").out)["summary"][0]["passed"] == 4
    assert len(server.requests) == 6
    assert "other settings" in evaluate(rein, "--harness", "plain").err


@pytest.mark.parametrize("kept", [20, None])
def test_a_header_that_a_crash_tore_is_written_again(rein, server, kept):
    server.script(*[bash("touch made"), DONE] * 4)
    evaluate(rein)
    path = rein.project / "results/results.jsonl"
    header = path.read_text().split("\n")[0]
    path.write_text(header[:kept])
    for _ in range(2):
        assert json.loads(evaluate(rein).out)["summary"][0]["passed"] == 2
    assert (path.read_text().split("\n")[0], len(server.requests)) == (header, 8)


def test_results_under_a_damaged_header_are_refused_and_left_alone(rein):
    text = '{"version": 1, "met\n{"task": "one"}\n'
    rein.file("results/results.jsonl", text)
    done = evaluate(rein)
    assert (done.code, "is damaged" in done.err) == (2, True)
    assert (rein.project / "results/results.jsonl").read_text() == text


def test_the_results_of_two_models_that_a_server_chose_are_not_mixed(rein, server):
    flags = ["--output", "results", "--provider", "llamacpp", "--base-url", server.origin + "/v1"]
    server.routes["/v1/models"] = {"data": [{"id": "first"}]}
    server.script(*[bash("touch made"), DONE] * 3)
    assert "the model was first" in rein("eval", "tasks", *flags).err
    server.routes["/v1/models"] = {"data": [{"id": "second"}]}
    for name in "one", "two":
        rein.file(f"tasks/{name}/files/start", "Edited, so the earlier trials do not count.")
    refused = rein("eval", "tasks", *flags)
    assert refused.code == 2 and "results of first, and now second" in refused.err
    trials = (rein.project / "results/results.jsonl").read_text().splitlines()[1:]
    assert [json.loads(one)["model"] for one in trials] == ["first", "first"]


def test_a_model_that_cannot_be_reached_is_an_error_and_no_result(rein, server):
    server.close()
    done = evaluate(rein)
    assert done.code == 1 and "did not get to work on one" in done.err
    assert len((rein.project / "results/results.jsonl").read_text().splitlines()) == 1


def test_another_agent_runs_in_the_sandbox_with_the_prompt_as_one_argument(rein):
    report = json.loads(
        evaluate(rein, "--agent", "printf '[%s]' {prompt}; touch ~/x; touch made").out
    )
    assert report["summary"][0]["passed"] == 2
    assert (rein.project / "results/one.1.log").read_text().startswith("[Make `it's`; $HOME.]")
    assert not (rein.home / "x").exists()


def test_jobs_are_spread_over_ssh_hosts(rein, server, sshd):
    configure(rein, **sshd.settings)

    def work(request):
        return DONE if request.messages[-1]["role"] == "tool" else bash("touch made; pwd")

    server.script(*[work] * 4)
    report = json.loads(evaluate(rein, "--jobs", "2", "--host", "far").out)
    folders = {
        r.messages[-1]["content"] for r in server.requests if r.messages[-1]["role"] == "tool"
    }
    assert report["summary"][0]["passed"] == len(folders) == 2
    assert all(folder.startswith(str(sshd.home)) for folder in folders)


def test_a_check_that_could_not_reach_its_sandbox_is_no_result(rein, server, sshd):
    configure(rein, **sshd.settings)

    def finish_and_lose_the_host(_):
        (sshd.folder / "user.pub").unlink()
        return DONE

    server.script(bash("touch made"), finish_and_lose_the_host)
    done = evaluate(rein)
    assert done.code == 1 and "the check of one could not run" in done.err
    assert len((rein.project / "results/results.jsonl").read_text().splitlines()) == 1


def test_a_lost_server_is_no_result_and_an_edited_task_is_run_again(rein, server):
    server.script(bash("touch made"), DONE, bash("ls"), error(401, "expired"))
    done = evaluate(rein)
    assert (done.code, [one["task"] for one in json.loads(done.out)["trials"]]) == (1, ["one"])
    rein.file("tasks/one/check.sh", "#!/usr/bin/env bash\n[[ -e other ]]\n")
    server.script(bash("touch other"), DONE, bash("touch made"), DONE)
    trials = json.loads(evaluate(rein).out)["trials"]
    assert ([one["passed"] for one in trials], len(server.requests)) == ([True, True], 4)


def test_with_verify_the_check_sends_the_model_back_and_stays_unseen(rein, server):
    server.script(bash("ls"), DONE, bash("touch made"), DONE, bash("cat start"), *[DONE] * 3)
    trials = json.loads(evaluate(rein, "--with-verify", "--deny", "bash(cat *)").out)["trials"]
    assert [(one["passed"], one["claimed"]) for one in trials] == [(True, True), (False, False)]
    assert b"not made" in server.requests[2].raw and b"test -e" not in server.requests[2].raw
    assert "denied" in server.requests[5].messages[-1]["content"]


def test_what_could_not_be_run_as_written_is_refused(rein):
    assert "word of its own" in rein("eval", "tasks", "--agent", 'a "Task: {prompt}"').err
    (rein.project / "tasks/one/files/link").symlink_to("start")
    assert "Make it in setup.sh" in rein("eval", "tasks", "--list").err


def test_it_says_that_a_projects_agent_file_does_not_apply(rein):
    rein.file(".rein/agent.yaml", "maxTurns: 5\n")
    rein.server.script(*[say("done")] * 3)
    assert "agent.yaml counts only if you name it" in evaluate(rein, "--only", "held-out").err

"""A run's report lists the commands that really failed, and only those."""

import pytest

from scripted import DONE, bash, call, say

pytestmark = pytest.mark.usefixtures("each_harness")
PLAIN = ["--yolo", "--harness", "plain"]
FLOOD = "python3 -c 'while True: print(1)' 2>/dev/null"


@pytest.fixture(autouse=True)
def pytest_program(rein):
    """A `pytest` that fails until the file `fixed` exists."""
    rein.file("bin/pytest", "#!/bin/sh\necho ran; test -e fixed\n").chmod(0o755)
    rein.env["PATH"] = f"{rein.project}/bin:" + rein.env["PATH"]


def failures(rein, *lines):
    return rein.run(*map(bash, lines), DONE).end["evidence"]["failed_commands"]


def test_a_failure_behind_a_pipe_fails_the_command_and_the_run(rein):
    done = rein.run(call("write", path="a", content=""), bash("pytest -q 2>&1 | tail -5"), DONE)
    assert done.results[1] == ("failed", "ran\n[exit code 1 from `pytest -q` in the pipeline]")
    assert (done.code, done.end["evidence"]["failed_commands"]) == (3, ["pytest -q 2>&1 | tail -5"])


def test_every_kind_of_pipe_shows_a_failure(rein):
    for line in (
        "pytest | head -20",
        "pytest | grep passed",
        "cd . && echo $(echo | cat) && pytest | cat | tail",
        "(echo a; pytest) | tail",
        "grep x missing | wc -l",
        "(pytest | tail)",
        "(cd bin; ./pytest | tail) >log && echo ok",
        'last=$(pytest | tail -1); echo "$last"',
        "check() { pytest | tail; }; check; echo a | cat",
        'for code in 1 0; do sh -c "exit $code" | tail; done',
        "for i in 1 2; do pytest | tail; done; echo a | cat",
        "pytest | tail || true; echo a | cat",
        "false || pytest | tail; ls",
        "if pytest | tail; then echo passed; fi",
        'pytest | while read -r line; do echo "$line"; done; ls',
        "grep absent bin/pytest | tail; pytest | tail; ls",
        "pytest | tail; grep absent bin/pytest | tail; ls",
        "pytest | head -1",
    ):
        assert failures(rein, line) == [line]


def test_a_reader_that_stops_and_a_search_that_finds_nothing_are_no_failures(rein):
    lines = [
        "yes | head -1",
        "yes | head -1 && echo reached",
        f"{FLOOD} | head -2",
        "grep absent bin/pytest | wc -l",
        "echo bin/pytest | xargs grep absent | sort",
        "diff bin/pytest /dev/null | wc -l",
        "(grep absent bin/pytest | wc -l); for i in 1 2; do yes | head -1; done",
        'grep absent bin/pytest | wc -l; cat bin/pytest | grep -c "$(echo ran)"',
        "until cat made | grep -q x; do echo x >made; done",
        "cat missing | grep -q x || echo absent",
    ]
    done = rein.run(*map(bash, lines), DONE)
    assert [status for status, _ in done.results] == ["completed"] * len(lines)
    assert done.results[1][1] == "y\nreached\n"
    assert "perhaps because its output was cut off" in done.results[2][1]


@pytest.mark.parametrize(
    ("failing", "passing"),
    [
        ("pytest tests/a.py", "pytest -q"),
        ("pytest 2>&1 | tail -5", "pytest"),
        ("pytest", "pytest 2>&1 | tail -5"),
        ("cat missing", "true"),
    ],
)
def test_a_resolved_failure_is_not_listed(rein, failing, passing):
    assert failures(rein, failing, "touch fixed", passing) == []


def test_a_hidden_or_unrelated_success_resolves_nothing(rein):
    later = ["pytest; true", "pytest | tail && echo ok", "touch fixed", "pytest b.py"]
    assert failures(rein, "pytest a.py", *later) == ["pytest a.py", later[1]]


@pytest.mark.parametrize("line", ["./check | head -1", "(./check | head -1); ls"])
def test_a_run_that_was_cut_off_does_not_count_as_a_success(rein, line):
    rein.file("check", "#!/bin/sh\ntest -e fixed && exec yes; exit 1\n").chmod(0o755)
    done = rein.run(bash(line), call("write", path="fixed", content=""), bash(line), DONE)
    assert (done.code, done.end["evidence"]["failed_commands"]) == (3, [line])


def test_the_programs_of_a_pipeline_inherit_no_extra_descriptor(rein):
    done = rein.run(bash("ls /proc/self/fd"), bash("ls /proc/self/fd | cat"), DONE)
    assert done.results[0] == done.results[1]


def test_a_failure_in_a_jobs_subshell_is_listed(rein):
    line = "(pytest | tail); ls"
    done = rein.run(bash(line, background=True), call("job", id=1, wait=True), DONE, flags=PLAIN)
    assert done.end["evidence"]["failed_commands"] == [line]


def test_a_subagents_failure_can_be_resolved_by_its_parent(rein):
    inner = [bash("pytest a.py"), say("It fails.")]
    done = rein.run(call("agent", task="Test."), *inner, bash("touch fixed; pytest"), DONE)
    assert done.end["evidence"]["failed_commands"] == []

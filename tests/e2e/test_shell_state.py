"""The working folder and the exported variables last from one command to the next."""

import json

import pytest

from scripted import DONE, bash, call, say

pytestmark = pytest.mark.usefixtures("plain")
IN_SUB = "[working folder: sub]"


@pytest.fixture(autouse=True)
def sub(rein):
    rein.file("sub/a", "in sub\n")


def texts(done):
    return [text for _, text in done.results]


def last_result(server):
    return server.requests[-1].messages[-1]["content"]


@pytest.mark.parametrize("sandbox", ["bwrap", "landlock", "off"])
def test_the_folder_and_the_variables_last(rein, sandbox):
    rein.file("activate", "export A='it'\\''s $x \"é\"\ntwo'; B=local; unset PAGER\n")
    done = rein.run(
        bash(". ./activate; cd sub; exit 3"),
        bash('cat a; echo "$A|$B|${PAGER-unset}"; env | grep -c REIN_SETUP; true'),
        bash("cd ..; unset A; export PAGER=cat"),
        bash('echo "${A-unset} $PAGER $PWD"'),
        DONE,
        flags=["--yolo", "--sandbox", sandbox],
    )
    assert texts(done) == [
        f"[exit code 3]\n{IN_SUB}",
        f'in sub\nit\'s $x "é"\ntwo||unset\n0\n{IN_SUB}',
        "[it succeeded, with no output]\n[back in the project folder]",
        f"unset cat {rein.project}\n",
    ]


def test_they_last_where_there_is_only_sh(rein, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/sh").symlink_to("/bin/sh")
    rein.env["PATH"] = str(tmp_path / "bin")
    script = [bash('cd sub; export A="it\'s\nso"'), bash('echo "$A" | (read a; echo "$a")'), DONE]
    done = rein.run(*script, flags=["--yolo", "--sandbox", "off"])
    assert texts(done)[1] == f"it's\n{IN_SUB}"


@pytest.mark.parametrize(
    "line",
    [
        "set -eux; export A=1; false",
        "set -v; export A=1\necho | cat",
        "exec >log; export A=1",
        "f() { exit; }; export A=1; f >log",
        "trap 'echo bye' EXIT; export A=1",
        "export A=1; (",
        "set -a; (echo | cat) >log; x=$(echo | cat); echo $x",
    ],
)
def test_the_shells_report_never_shows(rein, line):
    log = rein.file("log", "")
    (text,) = texts(rein.run(bash(line), DONE))
    assert not any(word in text + log.read_text() for word in ("\x01", "declare", "HOME"))


def test_a_job_inherits_the_state_and_does_not_change_it(rein):
    done = rein.run(
        bash("cd sub; export A=1"),
        bash("cat a; echo $A; cd ..; export A=2", background=True),
        call("job", id=1, wait=True),
        bash("echo $A"),
        DONE,
    )
    assert texts(done)[2:] == ["in sub\n1\n[job 1 has ended with exit code 0]", f"1\n{IN_SUB}"]


def test_a_command_does_not_run_if_its_folder_is_gone(rein):
    done = rein.run(bash("cd sub"), bash("rm -r ../sub"), bash("touch x"), bash("pwd"), DONE)
    assert "the working folder sub is gone, so nothing ran" in texts(done)[2]
    assert (texts(done)[3], (rein.project / "x").exists()) == (f"{rein.project}\n", False)


def test_too_many_variables_are_not_kept(rein):
    done = rein.run(bash("export A=$(printf %070000d 0)"), bash("echo ${#A}"), DONE)
    assert "exceed 64 KiB" in texts(done)[0] and texts(done)[1] == "0\n"


def test_a_small_model_keeps_the_state_and_the_check_starts_fresh(rein):
    move, look = bash("cd sub; export A=1"), bash('echo "$PWD $A"')
    done = rein.run(move, look, DONE, flags=["--yolo", "--harness", "guided"])
    assert texts(done)[1] == f"{rein.project}/sub 1\n{IN_SUB}"
    flags = ["--yolo", "--verify", 'test -d sub && test -z "$A"']
    assert rein.run(move, say("DONE: moved"), flags=flags).end["evidence"]["verified"]


def test_the_state_outlives_a_resume_but_for_secrets(rein, server):
    rein.run(bash("cd sub; export A='a b' API_TOKEN=$(echo q9Zr7 | sed 's/.*/&x&x&/')"), DONE)
    resumed = ["--yolo", "--continue"]
    done = rein.run(bash('echo "$A ${API_TOKEN-unset}"; cd ..; unset A'), DONE, flags=resumed)
    assert texts(done) == ["a b unset\n[back in the project folder]"]
    assert "still has its working folder" in server.requests[0].messages[-1]["content"]
    done = rein.run(bash('echo "$PWD $A"'), DONE, flags=resumed)
    assert texts(done) == [f"{rein.project} \n"]


def test_a_subagent_has_its_own_state(rein):
    inner = [bash('echo "$PWD $A"; export A=2'), say("Seen.")]
    done = rein.run(
        bash("cd sub; export A=1"), call("agent", task="Look."), *inner, bash("echo $A"), DONE
    )
    assert (texts(done)[1], texts(done)[-1]) == (f"{rein.project} \n", f"1\n{IN_SUB}")


def test_an_unsandboxed_command_starts_fresh_and_leaves_nothing(rein, rpc, server):
    client = rpc("--yolo")
    outside = bash('echo "$PWD $A"; export A=2', unsandboxed=True)
    client.prompt(bash("cd sub; export A=1"), outside, bash("echo $A"), DONE)
    client.command("answer", ask_id=client.event("ask")["ask_id"], decision="allow")
    client.event("run_end")
    assert server.requests[2].messages[-1]["content"].startswith(f"{rein.project} \n[this ran in")
    assert last_result(server) == f"1\n{IN_SUB}"


@pytest.mark.parametrize("command", ["/clear", "/undo"])
def test_the_state_goes_with_the_conversation_and_is_no_change(rein, rpc, server, command):
    client = rpc("--yolo")
    assert client.run(bash("cd sub; export A=1"), DONE)["evidence"]["files_changed"] == []
    assert client.command("command", text="/diff")["data"]["diff"] == ""
    client.command("command", text=command)
    client.run(bash('echo "$PWD $A"'), DONE)
    assert last_result(server) == f"{rein.project} \n"


def test_rules_judge_paths_from_the_real_folder_and_variables(rein):
    rein.settings("permissions: {protect: [sub/a]}\n")
    setup = bash(f"cd sub; export D={rein.project}/sub")
    done = rein.run(setup, bash("rm a"), bash("cd /; rm $D/a"), DONE)
    assert [status for status, _ in done.results] == ["completed", "blocked", "blocked"]


@pytest.mark.parametrize(
    ("change", "sandbox", "status"),
    [
        ("export PATH=.:/usr/bin", "off", "blocked"),
        ("export GIT_DIR=sub", "off", "blocked"),
        ("source move", "off", "blocked"),
        ("cd sub", "off", "completed"),
        ("export GIT_DIR=sub", "bwrap", "completed"),
    ],
)
def test_a_rule_covers_no_changed_shell_outside_the_sandbox(rein, change, sandbox, status):
    rein.file("move", "cd /usr\n")
    allow = ["bash(ls)", "bash(export *)", "bash(source *)", "bash(cd sub)"]
    rein.settings(json.dumps({"permissions": {"mode": "ask", "allow": allow}}))
    done = rein.run(bash("ls"), bash(change), bash("ls"), DONE, flags=["--sandbox", sandbox])
    assert [status for status, _ in done.results] == ["completed", "completed", status]


@pytest.mark.usefixtures("no_sandbox")
def test_always_holds_for_the_same_variables_only(rein, rpc):
    rein.settings("permissions: {allow: ['bash(export *)']}\n")
    client = rpc()
    client.prompt(bash("export A=one"), bash("ls"), bash("ls"), bash("export A=two"), DONE)
    asked = client.event("ask")
    assert '# with A="one"' in asked["prompt"]
    client.command("answer", ask_id=asked["ask_id"], decision="always")
    asked = client.event("ask")
    assert "export A=two" in asked["prompt"]
    client.command("answer", ask_id=asked["ask_id"], decision="allow")
    client.event("run_end")
    client.prompt(bash("ls"), DONE)
    client.command("answer", ask_id=client.event("ask")["ask_id"], decision="deny")
    assert client.event("run_end")["status"] == "blocked"


def test_after_an_undo_the_model_is_told_that_the_shell_starts_afresh(rein, rpc, server):
    client = rpc()
    client.run(bash("cd sub"), DONE)
    client.run(bash("touch x"), DONE)
    client.command("undo")
    client.run(DONE)
    assert "The shell starts afresh" in server.requests[0].messages[-1]["content"]


def test_a_state_that_cannot_be_kept_is_said_to_be_lost(rein):
    ((_, text),) = rein.run(bash("cd /tmp && trap 'echo bye' EXIT"), DONE).results
    assert "does not last" in text


def test_an_exported_secret_is_redacted_later(rein):
    export = bash("export API_TOKEN=$(echo q9Zr7 | sed 's/.*/&x&x&/')")
    done = rein.run(export, bash("env | grep API_TOKEN"), DONE)
    assert done.results[1][1] == "API_TOKEN=[redacted]\n"


@pytest.mark.parametrize(
    "line, status",
    [
        ("sh -c 'exit 3' 2>&1 | tail -3 && echo ok", "failed"),
        ("sh -c 'exit 3' | tail -3; ls; true | cat", "failed"),
        ("cat made | tail -3; touch made; cat made | tail -3; ls", "completed"),
        ("yes | head -1 && grep none /dev/null | wc -l && mkdir d && cd $_", "completed"),
        ("false | cat || true; ls", "failed"),
    ],
)
def test_a_pipeline_counts_also_in_the_middle_of_a_line(rein, line, status):
    assert rein.run(bash(line), DONE).results[0][0] == status


def test_line_numbers_from_before_an_earlier_edit_stay_out_of_the_file(rein):
    file = rein.file("f", "a=1\nb=2\nc=3\n")
    edits = [{"old": "1→a=1", "new": "1→a=5\n2→z=1"}, {"old": "c=3", "new": "3→c=4"}]
    rein.run(call("read", path="f"), call("edit", path="f", edits=edits), DONE)
    assert file.read_text() == "a=5\nz=1\nb=2\nc=4\n"

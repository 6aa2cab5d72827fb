"""The modes, the questions at a terminal, and the keys."""

import signal
import stat

import pytest

from driver import Terminal
from scripted import DONE, bash, call, say

KEY = "sk-not-a-real-key-0123456789"


@pytest.mark.parametrize(
    "mode, statuses",
    [
        ("ask", ["completed", "blocked", "blocked"]),
        ("auto", ["completed", "completed", "blocked"]),
        ("yolo", ["completed", "completed", "completed"]),
    ],
)
@pytest.mark.usefixtures("no_sandbox")
def test_each_mode_lets_through_what_it_should(rein, mode, statuses):
    rein.settings(f"permissions: {{mode: {mode}}}\n")
    rein.file("a", "x")
    done = rein.run(
        call("read", path="a"), call("write", path="b", content=""), bash("touch c"), DONE, flags=[]
    )
    assert [status for status, _ in done.results] == statuses
    assert [(rein.project / name).exists() for name in "bc"] == [
        s == "completed" for s in statuses[1:]
    ]


@pytest.mark.usefixtures("no_sandbox")
def test_with_nobody_to_ask_a_command_is_blocked_and_the_flag_is_named(rein):
    done = rein.run(bash("touch ran"), say("I ran it."), flags=[])
    assert (done.code, done.end["status"]) == (4, "blocked")
    assert "--yolo" in done.err and "--yolo" in done.results[0][1]
    (decision,) = done.named("permission_decision")
    assert (decision["decision"], decision["source"], decision["stage"]) == (
        "denied",
        "policy",
        "pre_execution",
    )
    assert done.named("tool_confirmation_requested") == []


@pytest.mark.usefixtures("no_sandbox")
def test_a_run_that_went_on_after_a_block_finishes(rein):
    assert rein.run(bash("touch a"), call("write", path="a", content=""), DONE, flags=[]).code == 0


@pytest.mark.parametrize(
    "reply",
    [
        call("read", path="../outside/secret"),
        call("read", path="link/secret"),
        call("write", path="dangling", content=""),
        call("write", path="missing/../../outside/new", content=""),
        call("write", path="../project-twin/new", content=""),
        call("grep", pattern=".", path="link"),
        call("glob", pattern="../outside/*"),
    ],
)
@pytest.mark.usefixtures("no_sandbox")
def test_a_path_outside_the_project_needs_approval_however_it_is_reached(rein, reply):
    outside = rein.project.parent / "outside"
    outside.mkdir()
    (outside / "secret").write_text("x")
    (rein.project / "link").symlink_to(outside)
    (rein.project / "dangling").symlink_to(outside / "new")
    ((status, text),) = rein.run(reply, DONE, flags=[]).results
    assert status == "blocked"
    assert "--add-dir" in text and str(rein.project.parent) in text
    assert (
        rein.run(reply, DONE, flags=["--add-dir", rein.project.parent]).results[0][0] == "completed"
    )


@pytest.mark.parametrize(
    "path", [".git/hooks/pre-commit", "sub/.git", ".rein/agent.yaml", "team.yaml"]
)
def test_a_file_that_controls_programs_needs_approval(rein, path):
    rein.file("team.yaml", "maxTurns: 5\n")
    assert rein.run(call("write", path=path, content=""), DONE, flags=["team.yaml"]).code == 4


@pytest.mark.usefixtures("no_sandbox")
def test_a_person_can_allow_deny_and_allow_for_the_session(rein, server):
    server.script(bash("touch a"), bash("touch b"), bash("echo x >> c"), bash("echo x >> c"), DONE)
    terminal = Terminal(rein, "-p", "Go.", *rein.model())
    for command, answers in [
        ("touch a", ["what?", "y"]),
        ("touch b", ["n use c"]),
        ("echo x >> c", ["a"]),
    ]:
        terminal.expect(command)
        for answer in answers:
            terminal.expect("[y]es")
            terminal.type(answer)
    assert terminal.finish() == 0
    assert sorted(path.name for path in rein.project.iterdir()) == ["a", "c"]
    assert (rein.project / "c").read_text() == "x\nx\n"
    assert server.requests[2].messages[-1]["content"] == "[blocked: the user declined. use c]"


@pytest.mark.usefixtures("no_sandbox")
def test_an_interrupt_closes_an_open_question(rein, server):
    server.script(bash("touch a"))
    terminal = Terminal(rein, "-p", "Go.", *rein.model())
    terminal.expect("[y]es")
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.finish() == 130
    assert list(rein.project.iterdir()) == []


@pytest.mark.usefixtures("no_sandbox")
def test_model_and_tool_text_cannot_steer_the_terminal(rein, server):
    rein.env["NO_COLOR"] = "1"
    server.script(bash("printf '\\033]0;title\\007' # \x1b[2K\r\u202e"), say("\x1b[2Jdone\x9b"))
    terminal = Terminal(rein, "-p", "Go.", *rein.model())
    terminal.expect("# ^[[2K^M<U+202E>")
    terminal.expect("[y]es")
    terminal.type("y")
    terminal.expect("^[]0;title^G")
    terminal.expect("^[[2Jdone<U+009B>")
    assert terminal.finish() == 0
    assert b"\x1b" not in terminal.screen.replace(b"\r\x1b[K", b"")


def test_a_conversation_keeps_its_history_through_an_interrupt(rein, server):
    server.script(say("One."), bash("echo started; sleep 99"), say("Three."), say("Four."))
    terminal = Terminal(rein, *rein.model())
    for line, shown in [("first", "One."), ("/mode yolo", "is yolo"), ("second", "  started")]:
        terminal.expect("rein> ")
        terminal.type(line)
        terminal.expect(shown)
    terminal.process.send_signal(signal.SIGINT)
    for line in ["third", "/clear", "fourth", "/exit"]:
        terminal.expect("rein> ")
        terminal.type(line)
    assert terminal.finish() == 0
    roles = [[message["role"][0] for message in request.messages] for request in server.requests]
    assert ["".join(one) for one in roles] == ["su", "suau", "suauatu", "su"]


def test_a_key_reaches_the_server_and_nothing_else(rein, server):
    rein.settings("apiKeyEnv: MY_KEY\n")
    rein.env.update(
        MY_KEY=KEY, COPY=f"Bearer {KEY}", ANTHROPIC_API_KEY="another-secret", PLAIN="kept"
    )
    rein.file(".env", f"KEY={KEY}\n")
    script = [
        bash("{ env; cat /proc/$PPID/environ; } > dump"),
        bash("head -c 12 .env; sleep 0.05; tail -c +13 .env; seq 30000; cat .env"),
        call("read", path=".env"),
        call("grep", pattern="KEY"),
        say(f"It is {KEY}."),
    ]
    done = rein.run(*script, prompt=f"Use {KEY}")
    assert {r.headers["authorization"] for r in server.requests} == {f"Bearer {KEY}"}
    assert done.results[2] == ("completed", "KEY=[redacted]\n")
    dump = (rein.project / "dump").read_text()
    assert "PLAIN=kept" in dump and "another-secret" not in dump
    stored = [path.read_text() for path in rein.home.glob("state/sessions/**/*") if path.is_file()]
    copies = b"".join(path.read_bytes() for path in rein.home.glob("state/checkpoints/*/*"))
    assert b"/dump" in copies and KEY.encode() not in copies
    streamed = "".join(e.get("text", "") for e in done.events)
    assert len(stored) == 4
    for text in [dump, done.out, done.err, streamed, server.requests[-1].raw.decode(), *stored]:
        assert KEY not in text


def test_a_key_with_a_line_break_cannot_add_a_header(rein, server):
    rein.env |= {"OPENAI_API_KEY": "abc\r\nX-Other: 1", "OPENAI_BASE_URL": server.origin}
    assert (rein.run().code, server.requests) == (2, [])


def test_transcripts_are_private_whatever_the_umask(rein):
    rein.file("a", "")
    rein.run(bash("rm a; seq 30000"), DONE, umask=0)
    state = rein.home / "state"
    assert {stat.S_IMODE(path.stat().st_mode) for path in [state, *state.rglob("*")]} == {
        0o600,
        0o700,
    }


def test_a_placeholder_key_is_ordinary_text(rein):
    rein.env.update(OPENAI_API_KEY="lm-studio", PATH="/lm-studio/bin:" + rein.env["PATH"])
    done = rein.run(bash("echo lm-studio $(echo $PATH | tr : '\\n' | grep ^/lm)"), DONE)
    assert done.results == [("completed", "lm-studio /lm-studio/bin\n")]


def test_a_cut_line_shows_no_part_of_a_key(rein):
    rein.env["OPENAI_API_KEY"] = KEY
    rein.file("a", f"{'x' * 280}{KEY}\n{'x' * 1980}{KEY}\n")
    assert KEY[:10] not in rein.run(call("grep", pattern="x"), call("read", path="a"), DONE).out


def test_a_paste_is_one_prompt_and_an_interrupt_at_the_prompt_only_clears_it(rein, server):
    server.script(DONE)
    terminal = Terminal(rein, *rein.model())
    terminal.expect("rein> ")
    terminal.process.send_signal(signal.SIGINT)
    terminal.expect("rein> ")
    terminal.type("one\ntwo\x1b[D")
    terminal.expect("rein> ")
    terminal.process.terminate()
    assert terminal.finish() == 130
    assert [request.messages[-1]["content"] for request in server.requests] == ["one\ntwo"]

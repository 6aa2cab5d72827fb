"""/detach and `rein attach`, in a real terminal."""

import os
import signal
from contextlib import closing

import pytest

from driver import PATIENCE, Terminal, ends
from screen import READY, Screen
from scripted import Raw, bash, call, say

pytestmark = pytest.mark.usefixtures("plain")
ASKS = ("--mode", "ask")


def test_detach_amid_a_command_gives_the_shell_back_and_attach_catches_up(rein, sessions, screen):
    os.mkfifo(gate := rein.project / "gate")
    edit = call("write", path="a.txt", content="written while away\n")
    rein.server.script(
        say("**First** I wait.") + bash("cat gate"), edit, bash("touch b"), say("All over.")
    )
    screen.start().enter("Take your time.")
    screen.expect("cat gate")
    screen.enter("/detach")
    assert screen.ended() == 0
    ((session, listed),) = sessions.listed().items()
    assert f"rein attach {session}" in screen.all() and listed["detached"]
    sessions.connect(session).command("set_mode", mode="ask")
    with closing(Screen(rein)) as other:
        screen.tmux("send-keys", "clear", "Enter")
        gate.write_text("through")
        ask = sessions.until(session, "waiting")["asks"][0]
        rein("answer", session, ask["ask_id"], "allow")
        shown = other.attach(session).expect("Allow this bash call?")
        for part in (
            "Take your time.",
            "First I wait.",
            "through",
            "written while away",
            "cli answered",
        ):
            assert shown.count(part) == 1, shown
        other.answer("y")
        other.expect("All over.")
        other.enter("/exit")
        assert other.ended() == 0
    assert sessions.until(session, "idle")["pid"] == listed["pid"] and (rein.project / "b").exists()


def test_two_terminals_share_one_session(rein, sessions, screen):
    rein.server.script(bash("touch a"), say("Made it."))
    screen.start(*ASKS)
    with closing(Screen(rein)) as other:
        other.attach().expect(READY)
        other.enter("Make a file.")
        for one in (screen, other):
            one.expect("Allow this bash call?")
        screen.answer("y")
        assert "terminal answered: allow" in other.expect("Made it.")
        other.enter("/tools")
        other.expect("Run a shell command")
        other.enter("/undo")
        for one in (screen, other):
            one.expect("Undid")
        assert "Run a shell command" not in screen.all() and not (rein.project / "a").exists()
        other.enter("/export notes.md")
        other.expect("Wrote")
        other.enter("/fork")
        other.expect("stays with its session")
        screen.leave()
        other.expect("The session has ended.")
        assert other.ended() == 0


def test_closing_an_attached_terminal_cancels_nothing(rein, sessions, screen, server):
    session = sessions.start(Raw([], then="hang"))
    assert server.hanging.wait(PATIENCE)
    screen.attach(session).expect("esc interrupts")
    os.kill(screen.pid, signal.SIGHUP)
    assert screen.ended() == 130 and sessions.listed()[session]["state"] == "working"


def test_attach_wakes_a_session_and_says_when_its_process_dies(rein, sessions, screen):
    sessions.until(session := sessions.start(say("Long ago.")), "idle")
    rein("stop", session)
    screen.attach(session).expect("Long ago.")
    os.kill(sessions.listed()[session]["pid"], signal.SIGKILL)
    screen.expect("process has died")
    assert screen.ended() == 1


def test_a_terminal_that_is_not_detached_takes_its_session_with_it(rein, sessions, screen):
    screen.start()
    (listed,) = sessions.listed().values()
    os.kill(screen.pid, signal.SIGKILL)
    assert ends(listed["pid"]) and sessions.listed() == {}


def test_stop_ends_a_terminals_own_session_too(rein, sessions, screen):
    screen.start()
    assert rein("stop", *sessions.listed()).code == 0 and screen.ended() == 0


def test_a_dumb_terminal_attaches_line_by_line(rein, sessions):
    session = sessions.start(bash("touch a"), say("Made it."), flags=ASKS)
    sessions.until(session, "waiting")
    terminal = Terminal(rein, "attach", session)
    terminal.expect("[y]es")
    terminal.type("y")
    terminal.expect("Made it.")
    terminal.type("/exit")
    assert terminal.finish() == 0 and sessions.until(session, "idle")["last_run"] == "completed"

"""The terminal interface, in tmux: drawing, typing, steering and signals."""

import base64
import os
import signal
from pathlib import Path

import pytest

import wires
from driver import assert_valid_history, worker_of
from screen import READY
from scripted import DONE, Raw, bash, held, prompts, say

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


def unfinished(reply):
    return Raw(list(wires.BY_ROUTE["completions"](reply))[:-3], then="hang")


def test_a_reply_is_shown_as_markdown_and_stays_in_the_scrollback(screen, server):
    text = "# Title\n\nSome **bold** and `code`.\n\n| a | b |\n|---|--:|\n| x | 10 |\n\n"
    text += "```py\ndef f():\n    return 1\n```\n\n" + "".join(f"- item {n}\n" for n in range(40))
    server.script(say(text, reasoning="A secret thought.", cost=0.25))
    shown = screen.start().ask("Explain.", "item 39")
    expected = "Title\n\nSome bold and code.\n\na     b\n──   ──\nx    10\n\n```py\ndef f():\n    return 1\n```\n\n• item 0\n"
    assert expected in shown and "▸ Thought" in shown and "secret" not in shown
    assert [shown.count(f"item {n}\n") for n in range(40)] == [1] * 40
    assert b"\x1b[35mdef" in screen.raw()
    status = screen.visible().splitlines()[-1]
    assert status.startswith("m · auto · bwrap · 0% of 100k") and status.endswith("$0.250")
    assert b"\x1b[?2026h" in screen.raw() and b"\x1b[?1049h" not in screen.raw()
    screen.leave()


def test_a_card_shows_live_output_and_the_viewer_unfolds_it(screen, server, rein):
    os.mkfifo(rein.project / "gate")
    server.script(bash("seq 101 130; cat gate"), say("Over.", reasoning="Hm."))
    screen.start().enter("Count.")
    assert "○ bash seq 101 130" in screen.expect("│ 130")
    (rein.project / "gate").write_text("")
    shown = screen.expect("Over.")
    assert "● bash seq" in shown and "25 more lines" in shown and "│ 110" not in shown
    screen.press("C-o")
    assert "Hm." in screen.expect("q closes")
    screen.press("Home")
    screen.expect("│ 110")
    screen.press("q")
    screen.gone("q closes")
    assert screen.expect(READY).count("Over.") == 1


def test_escape_sequences_from_models_and_tools_stay_text(screen, server, rein):
    attack = "\x1b]0;owned\x07\x1b[2J"
    rein.file("a", attack)
    server.script(bash("cat a") + say(f"One {attack}"), say(f"Two {attack} end"))
    shown = screen.start().ask("Go.", "end")
    assert shown.count("^[]0;owned^G^[[2J") == 3
    assert b"\x1b]0;owned" not in screen.raw()


def test_no_color_means_none_and_a_dumb_terminal_gets_lines(screen, server):
    server.script(say("`First.`"), say("Second."))
    screen.start(NO_COLOR=1).ask("Go.", "First.")
    assert b"\x1b[36" not in screen.raw() and b";36" not in screen.raw()
    screen.leave()
    before = len(screen.raw())
    screen.launch(TERM="dumb").expect("rein>")
    screen.enter("Go.")
    screen.expect("Second.")
    screen.enter("/undo")
    screen.expect("Undid “Go.”")
    assert b"\x1b[?2026" not in screen.raw()[before:]


def test_a_keystroke_redraws_one_row(screen):
    screen.start().expect("100k")
    screen.type("a")
    screen.until(lambda: "› a".encode() in screen.raw().replace(b"\x1b[m", b""))
    before = len(screen.raw())
    screen.type("b")
    screen.until(lambda: screen.raw().endswith(b"2026l") and b"ab" in screen.raw()[before:])
    assert len(screen.raw()) - before < 100


@pytest.mark.parametrize("columns", [100, 45, 20])
def test_a_resize_leaves_one_frame_and_the_draft(screen, server, columns):
    server.script(say("A line.\n" * 20 + "The answer."))
    screen.start().ask("Go.", "The answer.")
    screen.type("日本語 🙂 " + "word " * 20 + "end")
    screen.expect("end")
    screen.resize(columns, 24)
    screen.type("!")
    shown = screen.expect("end!")
    assert [line for line in shown.splitlines() if "─" in line] == ["─" * columns] * 2
    assert (shown.count("The answer."), shown.count("日本語 🙂"), shown.count("word")) == (1, 1, 20)


def test_the_editor_takes_readline_keys_and_several_lines(screen, server):
    server.script(DONE)
    screen.start().type("one two three")
    screen.press("C-w", "C-a", "C-y", "Space", "C-e", "BSpace", "M-Enter")
    screen.type("né\\\rlast")
    screen.press("Up", "C-e", "BSpace")
    screen.ask("", "done")
    assert prompts(server.requests[0]) == ["three one two\nn\nlast"]


def test_a_large_paste_is_folded_and_sent_whole(screen, server):
    server.script(DONE)
    text = "".join(f"line {n}\t/exit\n" for n in range(500))
    screen.start().type("Read ")
    screen.paste(text)
    assert "line 3" not in screen.expect("Read [paste 1: 500 lines]")
    screen.ask("now", "done")
    assert prompts(server.requests[0]) == [f"Read {text}now"]


def test_history_lasts_and_can_be_searched(screen, server):
    server.script(*[DONE] * 3)
    screen.start().ask("first apple", "done")
    screen.ask("second pear", "done", 2)
    screen.leave()
    screen.start().press("Up", "Up")
    screen.expect("› second pear")
    screen.press("C-c", "C-r")
    screen.type("APP")
    screen.expect("› first apple")
    screen.ask("\r", "done")
    assert prompts(server.requests[-1]) == ["first apple"]


def test_files_and_commands_are_completed(screen, server, rein):
    server.script(DONE)
    rein.file("src/deep/parser.c", "")
    rein.file("built/parser.o", "")
    rein.file(".gitignore", "built\n")
    screen.start("--harness", "plain").type("See @pars")
    assert "parser.o" not in screen.expect("› src/deep/parser.c")
    screen.ask("\tnow", "done")
    assert prompts(server.requests[0]) == ["See @src/deep/parser.c now"]
    screen.enter("/usa")
    screen.expect("Tokens out")
    screen.enter("/hepl")
    assert "› /hepl" in screen.expect("Did you mean /help?")


def test_images_come_by_path_and_from_the_clipboard(screen, server, rein, tmp_path):
    server.script(DONE)
    picture = rein.file("my shot.png", PNG)
    rein.file("b.PNG", PNG)
    paster = tmp_path / "bin/wl-paste"
    paster.parent.mkdir()
    paster.write_text(f"#!/bin/sh\ncat '{picture}'\n")
    paster.chmod(0o755)
    screen.start(PATH=f"{paster.parent}:{rein.env['PATH']}").paste(f"'{picture}'")
    screen.press("C-v")
    screen.expect("[image 1] [image 2]")
    screen.ask("and @b.PNG.", "done")
    url = "data:image/png;base64," + base64.b64encode(PNG).decode()
    assert [part["image_url"]["url"] for part in prompts(server.requests[0])[0][1:]] == [url] * 3


def test_the_users_editor_and_shell_get_the_terminal(screen, server, rein):
    server.script(DONE)
    screen.start("--harness", "plain", EDITOR="sed -i s/draft/final/").enter(
        "!read x; echo got $x >~/out; cat ~/out"
    )
    screen.gone(READY)
    screen.enter("it")
    screen.expect(READY)
    screen.enter("!!echo pri''vate")
    screen.expect("private")
    screen.expect(READY)
    screen.type("a draft\x07")
    screen.expect("› a final")
    screen.ask("", "done")
    note, prompt = prompts(server.requests[0])
    assert ((rein.home / "out").read_text(), prompt) == ("got it\n", "a final")
    assert "exited with 0" in note and "got it" in note


def test_a_follow_up_steers_or_waits_and_can_be_taken_back(screen, server):
    release, reply = held(bash("true"))
    server.script(reply, say("First over."), say("Second over."))
    screen.start("--harness", "plain").enter("Go.")
    screen.expect("enter steers")
    screen.type("later\tsteer\roops\t")
    screen.expect("Queued: oops")
    screen.press("Up")
    screen.expect("› oops")
    release.set()
    screen.expect("Second over.")
    assert [prompts(one) for one in server.requests] == [
        ["Go."],
        ["Go.", "steer"],
        ["Go.", "steer", "later"],
    ]
    assert "Queued" not in screen.all()


@pytest.mark.parametrize(
    "work, sign", [(unfinished(say("Half a")), "Half a"), (bash("echo on; sleep 60"), "│ on")]
)
def test_escape_interrupts_and_the_conversation_goes_on(screen, server, work, sign):
    server.script(work, say("Still here."))
    screen.start().enter("Go.")
    screen.expect(sign)
    screen.type("next\t")
    screen.expect("Queued: next")
    screen.press("Escape")
    screen.expect("Interrupted.")
    screen.expect("› next")
    screen.ask("", "Still here.")
    assert_valid_history(server.requests[1].messages)


@pytest.mark.parametrize("number, code", [(signal.SIGTERM, 130), (signal.SIGABRT, 134)])
def test_the_terminal_is_given_back_after_a_signal_or_a_crash(screen, number, code):
    screen.start().press("C-o")
    screen.expect("q closes")
    os.kill(screen.pid, number)
    assert screen.ended() == code
    assert screen.tmux("display", "-p", "#{cursor_flag} #{alternate_on} #{wrap_flag}") == "1 0 1\n"


def test_ctrl_z_suspends_and_fg_brings_the_draft_back(screen):
    screen.start().type("a draft")
    screen.press("C-z")
    screen.expect("Stopped")
    assert "a draft" not in screen.all()
    screen.enter("fg")
    screen.expect("› a draft")
    screen.press("C-c", "C-c")
    screen.expect("ctrl+c again")
    screen.press("C-c")
    assert screen.ended() == 0


def test_an_idle_interface_waits_with_no_timer(screen, server):
    server.script(DONE)
    screen.start().ask("Go.", "done")
    # poll's last argument is its timeout, and the main thread is the one that paints.
    status = Path(f"/proc/{worker_of(screen.pid)}/syscall")
    timeouts = (status.read_text().split()[3:4] for _ in range(1_000_000))
    assert any(found in (["0xffffffffffffffff"], ["0xffffffff"]) for found in timeouts)


def test_a_paste_that_the_terminal_does_not_mark_is_one_prompt(screen, server):
    text = "".join(f"\tline {number}\n" for number in range(300))
    server.script(say("Got it."))
    screen.start().tmux("load-buffer", "-", input=f"Look:\n{text}".encode())
    screen.tmux("paste-buffer")
    screen.expect("lines")
    screen.ask("", "Got it.")
    (request,) = server.requests
    assert text.rstrip() in request.messages[-1]["content"]

"""Approvals, questions and plans in the terminal interface."""

import pytest

from scripted import DONE, bash, call, held, say


def test_an_approval_shows_the_diff_and_takes_yes_always_and_no(screen, server, rein):
    path = rein.file("a.txt", "one\ntwo\nthree\n")
    edit = call("edit", path="a.txt", old="two", new="2")
    server.script(edit, bash("touch b"), bash("touch b"), bash("touch c"), say("Over."))
    screen.start("--mode", "ask").enter("Go.")
    assert "@@ -1,3 +1,3 @@\n one\n-two\n+2\n three" in screen.expect("y yes")
    screen.paste("y")
    screen.press("Enter", "Left")
    screen.type("y")
    screen.expect("bash(touch b)")
    screen.type("a")
    screen.expect("bash(touch c)")
    screen.enter("nuse d instead")
    screen.expect("Over.")
    assert (path.read_text(), (rein.project / "c").exists()) == ("one\n2\nthree\n", False)
    assert "use d instead" in server.requests[-1].messages[-1]["content"]
    assert screen.raw().count(b"\x1b]9;rein: Allow") == 3


def test_neither_enter_nor_a_paste_nor_typing_under_way_approves(screen, server, rein):
    release, reply = held(bash("touch made"))
    server.script(reply, DONE)
    screen.start("--mode", "ask").enter("Go.")
    screen.expect("enter steers")
    screen.type("ma")
    screen.expect("› ma")
    release.set()
    screen.expect("when you pause")
    screen.type("ybe")
    screen.expect("y yes")
    screen.paste("y")
    screen.enter("\rn")
    screen.expect("› maybe")
    screen.expect("the user declined")
    assert not (rein.project / "made").exists()


@pytest.mark.parametrize("draft, rest", [("this ", "and that"), ("do it ", "now"), ("", "maybe")])
def test_typing_that_goes_on_after_an_approval_appears_does_not_answer_it(
    screen, server, rein, draft, rest
):
    release, reply = held(bash("touch made"))
    server.script(reply, say("Over."))
    screen.start("--mode", "ask").enter("Go.")
    screen.expect("enter steers")
    screen.type(draft)
    screen.expect(f"› {draft}".strip())
    release.set()
    screen.expect("y yes")
    screen.type(rest)
    screen.expect(f"› {draft}{rest}")
    screen.expect("y yes")
    assert not (rein.project / "made").exists()
    screen.type("y")
    assert f"› {draft}{rest}\n" in screen.expect("Over.")
    assert (rein.project / "made").exists()
    assert screen.raw().count(b"\x1b]9;rein: Allow") == 1


def test_the_users_own_no_is_not_reported_as_a_failure(screen, server):
    server.script(bash("touch made"), say("As you wish."))
    screen.start("--mode", "ask").enter("Go.")
    screen.expect("y yes")
    assert "last tool call" not in screen.ask("n", "As you wish.")


def test_a_double_tap_answers_one_question(screen, server, rein):
    server.script(bash("touch one") + bash("touch two"), DONE)
    screen.start("--mode", "ask").enter("Go.")
    screen.expect("y yes")
    screen.type("yy")
    screen.expect("bash(touch two)")
    screen.ask("n", "the user declined")
    assert [path.name for path in rein.project.glob("[!.]*")] == ["one"]


def test_an_undo_that_waits_for_the_run_outlives_an_interrupt(screen, server):
    server.script(bash("touch made; echo on; sleep 60"))
    screen.start().enter("Go.")
    screen.expect("│ on")
    screen.enter("/undo")
    screen.expect("until this run ends")
    screen.press("Escape")
    screen.expect("Removed made.")


def test_a_command_too_long_for_the_screen_is_still_shown_whole(screen, server):
    server.script(bash("".join(f"echo {n}.\n" for n in range(60))))
    screen.start("--mode", "ask").enter("Go.")
    shown = screen.expect("y yes")
    assert "".join(f"echo {n}.\n" for n in range(60)) in shown and "y yes" in screen.visible()


def test_the_model_asks_with_choices_and_free_text(screen, server):
    questions = [
        {"question": "Which one?", "options": ["red", "green"]},
        {"question": "Which ones?", "options": ["a", "b", "c"], "multiple": True},
        {"question": "And why?", "options": ["speed"]},
    ]
    server.script(call("ask_user", questions=questions), DONE)
    screen.start().enter("Go.")
    screen.expect("2. green")
    screen.press("Down", "Enter")
    screen.expect("[ ] c")
    screen.press("Space", "Up", "Space", "Enter")
    screen.expect("1. speed")
    screen.ask("my own reason", "done")
    answers = server.requests[1].messages[-1]["content"].splitlines()[1::2]
    assert answers == ["The user: green", "The user: a; c", "The user: my own reason"]


def test_the_todo_list_stays_in_view(screen, server):
    items = [{"text": "Read", "status": "done"}, {"text": "Mend", "status": "in_progress"}, "Test"]
    server.script(call("todo", items=items), say("line\n\n" * 40 + "end"))
    screen.start().ask("Go.", "end")
    assert "[x] Read\n[>] Mend\n[ ] Test" in screen.visible()
    assert screen.all().count("Mend") == 1


def test_plan_mode_only_reads_until_a_plan_is_accepted(screen, server, rein):
    rein.file("a", "text")
    tries = [bash("touch early"), call("write", path="early", content=""), call("read", path="a")]
    plans = [call("plan", plan="1. **Wrong**"), bash("touch early"), call("plan", plan="1. Right")]
    server.script(*tries, *plans, bash("touch late"), say("Over."))
    screen.start("--plan", "--yolo").expect("plan · yolo")
    screen.enter("Go.")
    assert "1. Wrong" in screen.expect("Accept this plan?")
    screen.enter("ntry again")
    screen.expect("1. Right")
    screen.expect("y yes")
    screen.type("y")
    shown = screen.expect("Over.")
    assert (shown.count("denied by plan mode"), shown.count("Read-only file system")) == (1, 2)
    screen.gone("plan · yolo")
    assert sorted(path.name for path in rein.project.glob("[!.]*")) == ["a", "late"]
    assert "try again" in server.requests[4].messages[-1]["content"]

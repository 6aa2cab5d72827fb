"""Diffs, the pager, links, pastes and pickers in the terminal interface."""

import re
import socket

import pytest

from screen import READY
from scripted import DONE, bash, prompts, say

pytestmark = pytest.mark.usefixtures("plain")


def links(screen):
    """Leaves rein, and gives the target and the text of each hyperlink that it wrote."""
    screen.enter("/exit")
    screen.until(lambda: b"icanon" in screen.raw())
    found = re.findall(r"\x1b]8;;([^\x1b]+)\x1b\\(.*?)\x1b]8;;\x1b\\", screen.raw().decode())
    return [(target, re.sub(r"\x1b\[[\d;]*m", "", text)) for target, text in found]


def test_a_card_shows_the_output_of_a_command_and_then_its_diff(screen, server, rein):
    rein.file("a.txt", "old\n")
    server.script(bash("echo new > a.txt; echo said"), bash("seq 30 > b; seq 30 > c"), DONE)
    shown = screen.start().ask("Go.", "done")
    assert "│ said\n  │ ▌ a.txt +1 -1\n  │ @@ -1,1 +1,1 @@\n  │ -old\n  │ +new\n" in shown
    assert "│ ▌ b (new) +30\n  │ ▌ c (new) +30\n  │ … ctrl+o" in shown


def test_a_long_diff_opens_in_the_pager_at_its_top(screen, server):
    server.script(bash("seq 100 199 > a; seq 200 299 > b"), DONE)
    screen.start().ask("Go.", "done")
    screen.enter("/diff")
    for keys, top in [("", "▌ a"), ("]", "▌ b"), ("/15\r", "+215"), ("n", "+215"), ("N", "+159")]:
        screen.type(keys) if keys else screen.expect("q closes")
        screen.until(lambda top=top: screen.visible().startswith(top))
    screen.type("q")
    screen.until(lambda: READY in screen.visible())
    assert "› /diff\n\n▌ a (new) +100\n▌ b (new) +100\n" in screen.all()
    assert "+150" not in screen.all()


def test_a_short_diff_stays_in_the_scrollback(screen, server):
    server.script(bash("echo x > a"), DONE)
    screen.start().ask("Go.", "done")
    assert "q closes" not in screen.ask("/diff", "+x", 2)


def test_undo_returns_the_prompt_and_a_command_replaces_it(screen, server):
    server.script(say("One."), say("Two."), say("Three."))
    screen.start().ask(" /first", "One.")
    screen.ask("second", "Two.")
    screen.enter("/undo")
    screen.expect("› second", 2)
    screen.enter("/undo")
    screen.expect("›  /first")
    screen.ask(" again", "Three.")
    assert prompts(server.requests[2]) == ["/first again"]


@pytest.mark.parametrize("keys", [["C-x"], ["Left", "BSpace"]])
def test_a_folded_paste_can_be_opened_and_edited(screen, server, keys):
    server.script(DONE)
    text = "".join(f"line {n}\n" for n in range(20))
    screen.start().type("Read ")
    screen.paste(text + "typo")
    screen.expect("ctrl+x opens the paste")
    screen.press(*keys)
    screen.expect("line 19")
    screen.press("C-w")
    screen.ask("fixed", "done")
    assert prompts(server.requests[0]) == [f"Read {text}fixed"]


def test_paths_and_addresses_are_links_even_when_they_wrap(screen, server, rein):
    rein.file("src/é_b.c", "")
    long = "https://example.com/" + "x" * 100
    server.script(say(f"See `src/é_b.c:12`, [docs](https://example.com/a_(b)) and {long}. Over"))
    screen.start().ask("Go.", "Over")
    found = links(screen)
    file = f"file://{socket.gethostname()}{rein.project}/src/%C3%A9_b.c"
    assert {(file, "src/é_b.c:12"), ("https://example.com/a_(b)",) * 2} <= set(found)
    assert "".join(text for target, text in found if target == long) == long


def test_a_link_leads_only_where_its_text_says(screen, server, rein):
    rein.file("run.sh", "").chmod(0o755)
    rein.file("a.desktop", "")
    (rein.project / "out.txt").symlink_to("/etc/passwd")
    forged = "\x1b]8;;javascript:x\x1b\\click\x1b]8;;\x1b\\"
    words = "run.sh a.desktop out.txt /etc/passwd none.c https://a.com@b.test [x](ssh://host)"
    server.script(bash(r"printf '\033]8;;ssh://host\033\\click'"), say(f"{forged} {words} Over"))
    assert "^[]8;;" in screen.start().ask("Go.", "Over")
    assert {target for target, _ in links(screen)} <= {
        f"file://{socket.gethostname()}{rein.project}"
    }
    assert b"\x1b]8;;ssh" not in screen.raw() and b"\x1b]8;;java" not in screen.raw()


def test_links_can_be_turned_off(screen, server):
    server.script(say("https://example.com Over"))
    screen.start(FORCE_HYPERLINK=0).ask("Go.", "Over")
    assert links(screen) == [] and b"\x1b]8" not in screen.raw()


def test_resume_with_no_id_opens_a_picker(screen, server, rein):
    screen.launch("--resume").expect("no session to resume")
    assert screen.ended() == 2
    for word in ("apple", "pear"):
        rein.run(say(f"Ate the {word}."), prompt=f"Eat the {word}.")
    screen.launch("--resume").expect("Eat the pear.")
    screen.press("Escape")
    assert screen.ended() == 130
    server.script(DONE)
    screen.execute("--resume", *rein.model()).expect("Resume:")
    screen.enter("apple")
    assert "pear" not in screen.expect("Ate the apple.")
    screen.ask("More.", "done")
    assert prompts(server.requests[0]) == ["Eat the apple.", "More."]
    screen.leave()


def test_the_help_lists_resume_and_a_script_must_give_its_id(rein):
    assert "--resume [ID]" in rein("--help").out
    done = rein("--resume", "-p", "Go.")
    assert (done.code, "needs an id" in done.err) == (2, True)

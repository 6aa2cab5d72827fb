"""Extensions in a real terminal."""

import pytest

from driver import Terminal
from screen import READY
from scripted import bash, say

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")


def respond(extension, **response):
    extension.send("command_response", id=extension.take(type="command_invoked")["id"], **response)


@pytest.fixture
def shown(screen, puppet):
    def start(*capabilities, **offers):
        one = puppet()
        screen.launch(*one.flags)
        one.greet(*capabilities, **offers)
        screen.expect(READY)
        return one

    return start


def test_a_panel_takes_keys_until_it_is_closed(screen, shown):
    one = shown(commands=["todo"])
    screen.enter("/todo")
    lines = ["\x1b[31mmilk\x1b[0m", "eggs\x1b]0;title\x07\x1b[2J"]
    respond(one, action="open_panel", open_panel={"id": "p", "title": "Shopping", "lines": lines})
    screen.expect("eggs")
    assert "\x1b[31mmilk" in screen.visible("-e")
    assert b"\x1b]0;title" not in screen.raw()
    screen.press("Down", "x")
    assert one.take(type="panel_key", panel_id="p")["key"] == "down"
    assert one.take(type="panel_key", key="rune")["text"] == "x"
    one.send("panel_render", panel_id="p", lines=["bread"], footer="esc closes")
    screen.expect("bread")
    assert "Shopping" in screen.visible() and "eggs" not in screen.visible()
    screen.press("Escape")
    one.take(type="panel_close", panel_id="p")
    screen.gone("bread")
    screen.leave()


def test_notes_go_at_the_next_prompt_and_never_to_the_model(screen, shown, server):
    one = shown()
    one.send("notify", level="success", message="Synced the cache")
    screen.expect("Synced the cache")
    server.script(say("Hello there."))
    assert "Synced" not in screen.ask("Hi", "Hello there.")
    assert b"Synced" not in server.requests[0].raw


def test_it_types_submits_and_runs_slash_commands(screen, shown, server):
    one = shown(commands=["draft"])
    server.script(say("First answer."), say("Second answer."))
    one.send("submit", text="From the extension")
    screen.expect("First answer.")
    one.send("submit_slash", text="/draft")
    respond(one, action="insert", insert="A draft")
    screen.expect("A draft")
    assert len(server.requests) == 1
    screen.ask("", "Second answer.")
    assert server.requests[1].messages[-1]["content"] == "A draft"


def test_the_first_answer_wins_while_the_prompt_is_live(rein, screen, shown, server):
    boss = shown("control", events=["ask", "ask_resolved"])
    server.script(bash("touch one"), bash("mkdir two"), say("Both settled."))
    screen.enter("Go")
    screen.expect("always")
    boss.command("answer", ask_id=boss.event("ask")["ask_id"], decision="deny")
    second = boss.event("ask")["ask_id"]
    screen.expect("mkdir two")
    screen.until(lambda: "always" in screen.visible().partition("mkdir two")[2])
    screen.type("y")
    boss.event("ask_resolved", ask_id=second, decision="allow")
    assert not boss.attempt("answer", ask_id=second, decision="deny")["ok"]
    screen.expect("Both settled.")
    assert [path.name for path in rein.project.iterdir()] == ["two"]


def test_a_switch_of_sessions_ends_one_before_the_next_starts(screen, shown, server):
    one = shown(events=["session_start", "session_end"])
    server.script(say("Hello there."))
    screen.ask("Hi", "Hello there.")
    screen.enter("/fork")
    first, second = one.event("session_start"), one.event("session_start")
    screen.until(lambda: READY in screen.visible())
    screen.leave()
    one.drain()
    assert [(e["session_id"], e.get("reason")) for e in one.events()] == [
        (first["session_id"], None),
        (first["session_id"], "session_switch"),
        (second["session_id"], None),
        (second["session_id"], "shutdown"),
    ]
    assert first["session_id"] != second["session_id"]


def test_reload_and_agent_are_slash_commands(screen, shown, server):
    one = shown()
    screen.enter("/reload")
    one.take(type="shutdown")
    one.greet()
    screen.expect("Running: puppet.")
    server.script(say("It is a small project."))
    screen.enter("/agent Look around")
    screen.expect("It is a small project.")
    assert server.requests[0].messages[-1]["content"] == "Look around"


def test_the_line_mode_has_their_commands(rein, puppet):
    one = puppet()
    rein.env["TERM"] = "dumb"
    terminal = Terminal(rein, *rein.model(), *one.flags)
    one.greet(commands=["hi"])
    terminal.type("/hi")
    respond(one, action="display", display="Hello from afar")
    terminal.expect("Hello from afar")
    terminal.type("/exit")
    assert terminal.finish() == 0

"""One registry serves the slash commands of every front end."""

import json
import subprocess
from pathlib import Path

import pytest

from driver import PATIENCE, ROOT, Terminal, finish
from scripted import DONE, Raw, bash, call, prompts, say

pytestmark = pytest.mark.usefixtures("plain")
WRITE = call("write", path="a.txt", content="new\n")


def test_every_listed_command_answers_with_data_and_text(rein, rpc, server):
    rein.file(".rein/prompts/review.md", "---\ndescription: Look it over\n---\nReview $1.")
    server.routes["/v1/models"] = {"data": [{"id": "m"}]}
    client = rpc()
    client.run(WRITE, DONE)
    listed = {one["name"]: one for one in client.command("commands")["commands"]}
    assert listed["review"] == {
        **{"name": "review", "usage": "[ARGUMENTS]", "summary": "Look it over"},
        **{"when": "as_prompt", "source": "user"},
    }
    shown = {
        "help": "/undo  Take back",
        "model": "openai m",
        "mode": "Ask nothing",
        "plan": "Plan mode is on",
        "agent": "There are no sub",
        "diff": "+new",
        "tree": "Do it.",
        "export": "Wrote",
        "skills": "There are no skills",
        "tools": "Read a text file",
        "jobs": "No command has been started",
        "permissions": "allowed nothing",
        "hooks": "There are no hooks",
        "reload": "No extension is running",
        "usage": "Requests  2 since",
        "context": "System prompt",
        "thinking": "medium",
        "undo": "Removed a.txt",
        "redo": "Restored a.txt",
        "clear": "starts afresh",
        "compact": "",
    }
    others = {"retry", "init", "review", "commit", "share", "panic", "trust"}
    assert {name for name, one in listed.items() if one["usage"][:1] in "["} == {*shown, *others}
    answers = {name: client.command("command", text="/" + name) for name in shown}
    assert [name for name, text in shown.items() if text not in answers[name]["text"]] == []
    assert answers["diff"]["view"] == "diff" and "+new" in answers["diff"]["data"]["diff"]
    assert answers["usage"]["data"]["requests"] == 2
    assert [one["key"] for one in answers["mode"]["items"] if one.get("current")] == ["auto"]
    assert "Do it." in Path(answers["export"]["data"]["path"]).read_text()


def test_the_short_forms_keep_their_answers(rpc):
    client = rpc()
    assert client.command("diff")["text"] == ""
    assert client.event("request_end")["request"] == "diff"
    assert client.command("command", text="/diff")["text"] == "No file has changed."


def test_a_run_ends_with_the_id_of_the_prompt_or_command_that_started_it(rein, rpc, server):
    rein.file(".rein/prompts/review.md", "Review $1.")
    server.script(say("One."), say("Two."), say("Three."))
    client = rpc()
    ids = [client.post("prompt", text="First."), client.post("command", text="/review a.c")]
    ids.append(client.post("command", text="/retry"))
    assert [client.event("run_end", command_id=one)["text"] for one in ids] == [
        "One.",
        "Two.",
        "Three.",
    ]
    assert all(client.take(type="response", id=one)["prompted"] for one in ids[1:])
    assert prompts(server.requests[2]) == ["First.", "Review a.c."]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("/hepl", "Did you mean /help?"),
        ("/btw", "Write it as: /btw QUESTION"),
        ("/undo 3", "Write it as: /undo"),
        ("/export a.pdf", "End its name in"),
        ("/grant", "Write it as: /grant NAME RIGHTS"),
        ("/detach", "only the terminal interface"),
    ],
)
def test_a_wrong_command_names_the_cause_and_costs_no_request(rpc, line, complaint):
    assert complaint in rpc().attempt("command", text=line)["error"]


def test_plan_off_turns_plan_mode_off_in_the_terminal(screen, server):
    screen.start("--plan").ask("/plan off", "Plan mode is off.")
    server.script(WRITE, say("Written."))
    screen.ask("Go.", "Written.")
    assert prompts(server.requests[0]) == ["Go."]
    assert (screen.rein.project / "a.txt").exists()


def test_usage_does_not_wait_behind_a_running_command(rpc):
    client = rpc("--yolo")
    client.prompt(bash("echo started; sleep 100"))
    client.event("tool_progress")
    assert client.command("command", text="/usage")["data"]["requests"] == 1
    assert client.events("tool_result") == []


def test_the_terminal_shows_usage_while_the_model_is_silent(screen, server):
    server.script(Raw([], then="hang"))
    screen.start().enter("Go.")
    assert server.hanging.wait(PATIENCE)
    screen.enter("/usage")
    screen.expect("Tokens out")


def test_the_line_mode_has_the_same_commands_and_the_user_s_own(rein, server):
    rein.file(".rein/prompts/review.md", "Review $1.")
    server.script(say("Reviewed."))
    terminal = Terminal(rein, *rein.model())
    for line, shown in [("/review a.c", "Reviewed."), ("/usage", "1 since"), ("/export", "Wrote")]:
        terminal.expect("rein> ")
        terminal.type(line)
        terminal.expect(shown)
    terminal.type("/exit")
    assert terminal.finish() == 0
    assert prompts(server.requests[0]) == ["Review a.c."]


def test_a_script_can_run_a_command_on_a_stored_session(rein):
    rein.run(WRITE, DONE)
    assert "+new" in rein("-p", "/diff", "--continue", *rein.model()).out
    done = rein("-p", "/undo", "--continue", *rein.model())
    assert (done.code, (rein.project / "a.txt").exists()) == (0, False)
    assert rein("-p", "/undo", "--continue", *rein.model()).code == 1


def test_only_a_room_s_owner_has_the_session_s_commands_and_sees_their_results(rein, rooms, server):
    own, ann = rooms.join("own", "--rights", "owner"), rooms.join("ann", "--rights", "all")
    assert "there is no command /mode" in ann.say("/mode yolo")
    assert "/usage" in own.say("/help") and "/usage" not in ann.say("/help")
    own.say("/usage")
    assert "Tokens out" in own.note("Requests")
    own.say("/unod")
    assert "Did you mean /undo?" in own.note("there is no command")
    own.say("Over.")
    ann.take(type="chat", text="Over.")
    assert "Tokens out" not in json.dumps(ann.frames)


def test_a_program_embeds_rein_with_a_tool_of_its_own(rein, server):
    assert len((ROOT / "examples/embed/main.cpp").read_text().splitlines()) < 60
    rein.settings(f"baseUrl: {server.origin}/v1\nmodel: m\nharness: plain\n")
    server.script(call("word_count", text="a b c"), bash("echo $((6 * 7)) >made"), say("Three."))
    program = Path(rein.binary).with_name("embed_example")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    done = finish(subprocess.Popen([program, "Count."], cwd=rein.project, env=rein.env, **pipes))
    lines = done.out.splitlines()
    assert (done.code, lines[0], lines[-1]) == (0, "word_count: 3", "completed: Three.")
    assert (rein.project / "made").read_text() == "42\n"
    assert len(rein.session_files()) == 1

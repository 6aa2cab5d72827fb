"""The slash commands of the terminal interface."""

import json

from scripted import DONE, bash, prompts, say


def test_a_side_question_leaves_the_history_alone(screen, server):
    server.script(say("One."), say("Aside."), say("Two."))
    screen.start().ask("First.", "One.")
    screen.ask("/btw what now?", "Aside.")
    screen.ask("Second.", "Two.")
    assert "what now?" in prompts(server.requests[1])[1]
    assert prompts(server.requests[2]) == ["First.", "Second."]


def test_the_model_and_the_mode_can_be_changed(screen, server, rein):
    server.script(DONE, DONE)
    rein.settings("contextWindow: 9000\nprofiles: {big: {model: large}}\n")
    server.routes["/v1/models"] = {"data": [{"id": "m"}, {"id": "other"}]}
    screen.start().enter("/model")
    screen.expect("profile large")
    screen.enter("oth")
    screen.expect("other · auto")
    screen.ask("Go.", "done")
    screen.enter("/model big")
    screen.enter("/mode ask")
    screen.expect("large · ask")
    screen.ask("Go.", "done", 2)
    assert [one.body["model"] for one in server.requests] == ["other", "large"]


def test_a_task_in_a_conversation_runs_the_check(screen, server, rein):
    rein.settings("verify: ls made\n")
    server.script(say("Hello."), bash("touch made"), say("DONE: made."))
    assert "check" not in screen.start().ask("Hi.", "Hello.")
    screen.ask("/task Make it.", "The check passed.")


def test_templates_and_skills_are_commands(screen, server, rein):
    server.script(DONE, DONE)
    rein.file(
        ".rein/prompts/review.md",
        "\ufeff---\r\ndescription: Look it over\r\n---\r\nReview $1 for $2.\r\n",
    )
    rein.file(
        ".agents/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: Fill forms\n---\nUse pdftk."
    )
    screen.start("--harness", "plain").type("/rev")
    screen.expect("Look it over")
    screen.ask('iew a.c "leaks and $1"', "done")
    screen.ask("/pdf form.pdf", "done", 2)
    first, second = prompts(server.requests[1])
    assert (first, second.endswith("Use pdftk.\n\nform.pdf")) == (
        "Review a.c for leaks and $1.",
        True,
    )


def test_a_template_on_the_command_line_is_the_first_prompt(screen, server, rein):
    rein.file(".rein/prompts/review.md", "Review $1.")
    server.script(say("Reviewed."))
    screen.launch("/review a.c").expect("Reviewed.")
    assert prompts(server.requests[0]) == ["Review a.c."]


def test_the_listings_answer(screen, rein):
    rein.settings("hooks: {preToolCall: [{matcher: bash, command: 'true'}]}\n")
    screen.start()
    for command, sign in {
        "tools": "Read a text file",
        "hooks": "(for bash)",
        "skills": "There are no skills",
        "help": "Run it in your own shell",
        "docs x": "docsDir",
        "compact": "nothing old enough",
    }.items():
        screen.ask("/" + command, sign)


def test_a_session_is_resumed_and_forked(screen, server, rein):
    server.script(say("Apples."), say("Pears."), say("Plums."), say("Figs."))
    screen.start().ask("Of apples.", "Apples.")
    screen.leave()
    screen.start().ask("Of pears.", "Pears.")
    screen.enter("/resume")
    screen.expect("Of apples.")
    screen.ask("", "Apples.")
    screen.ask("Of plums.", "Plums.")
    screen.enter("/mode ask")
    screen.press("BTab")
    screen.expect("plan · ask")
    screen.ask("/fork", "Plums.", 2)
    screen.expect("m · plan · ask")
    screen.ask("Of figs.", "Figs.")
    screen.ask("/resume nonesuch", "no session has the id")
    assert [one.split("\n")[0] for one in prompts(server.requests[3])] == [
        "Of apples.",
        "Of plums.",
        "Of figs.",
    ]
    assert sorted("figs" in path.read_text() for path in rein.session_files()) == [
        False,
        False,
        True,
    ]
    screen.leave()
    screen.start("--continue").expect("Figs.")


def test_a_session_is_exported_in_three_forms(screen, server, rein):
    text = "<script>x</script> [a](javascript:x) ![b](http://h/i.png) **bold**"
    server.script(bash("echo '<b>'"), say(text))
    screen.start().ask("Go <now>.", "bold")
    for count, name in enumerate(["a.md", "a.HTML", "a.jsonl"], 1):
        screen.ask(f"/export {name}", "Wrote", count)
    screen.ask("/export a.md", "exists already")
    assert text in (rein.project / "a.md").read_text()
    page = (rein.project / "a.HTML").read_text()
    assert "<strong>bold</strong>" in page and "Go &lt;now&gt;." in page
    assert not any(bad in page for bad in ("<script", "<b>", "javascript:", "<img"))
    lines = [json.loads(line) for line in (rein.project / "a.jsonl").read_text().splitlines()]
    assert (lines[0]["version"], text in [line.get("text") for line in lines]) == (1, True)


def test_no_session_leaves_nothing_on_disk_and_still_undoes(screen, server, rein, tmp_path):
    (tmp_path / "tmp").mkdir()
    server.script(bash("touch made"), say("Over."))
    screen.start("--no-session", TMPDIR=tmp_path / "tmp").ask("Go.", "Over.")
    screen.enter("/undo")
    screen.expect("Removed made.")
    screen.ask("/memory go", "Nothing was found")
    screen.leave()
    left = [
        path
        for folder in (rein.home, tmp_path / "tmp")
        for path in folder.rglob("*")
        if path.is_file()
    ]
    assert left == [rein.home / "agent.yaml"]

"""`rein -p`: its output, its events, and how a run ends."""

import json
from dataclasses import replace

import pytest

from driver import finish
from scripted import DONE, bash, call, error, say

pytestmark = pytest.mark.usefixtures("each_harness")


def test_the_answer_goes_to_stdout_and_progress_to_stderr(rein, server):
    server.script(say("Looking.") + bash("echo live-output"), say("All good."))
    done = rein("-p", "Check it.", "--yolo", *rein.model())
    assert (done.code, done.out) == (0, "All good.\n")
    assert "Looking.\n> bash echo live-output\n  live-output\n" in done.err


def test_events_come_in_the_documented_order_with_rising_numbers(rein):
    done = rein.run(say("First.", reasoning="Hm.") + bash("echo hi"), say("Done."))
    names = [e["event"] for e in done.events if not e["event"].endswith("_delta")]
    assert " ".join(names) == (
        "session_start user_prompt_submit turn_start usage assistant_message tool_call turn_end "
        "permission_decision tool_progress tool_result turn_start usage assistant_message turn_end "
        "run_end session_end"
    )
    assert [e["sequence"] for e in done.events] == list(range(1, len(done.events) + 1))
    assert {(e["type"], e["cwd"]) for e in done.events} == {("event", str(rein.project))}
    assert [e["stop"] for e in done.named("turn_end")] == ["tool_use", "end_turn"]
    assert [e["step"] for e in done.named("turn_start")] == [1, 2]
    assert "".join(e["text"] for e in done.named("text_delta")) == "First.Done."
    (result,) = done.named("tool_result")
    assert result["tool_args"] == {"command": "echo hi"}
    assert result["result"] == {"content": [{"type": "text", "text": "hi\n"}], "is_error": False}
    assert done.end["evidence"] == {"tools_run": 1, "files_changed": [], "failed_commands": []}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_piped_input_is_added_to_the_prompt(rein, server, encoding):
    server.script(DONE)
    rein("-p", "Explain:", *rein.model(), piped="naïve log\n".encode(encoding))
    assert server.requests[0].messages[-1] == {"role": "user", "content": "Explain:\n\nnaïve log\n"}


def test_the_first_request_is_small_and_each_later_one_extends_it_byte_for_byte(
    rein, server, each_harness
):
    rein.run(*[bash(f"echo {n}") for n in range(5)], DONE)
    bodies = [request.raw for request in server.requests]
    assert len(bodies) == 6
    assert len(bodies[0]) <= {"guided": 4000, "plain": 6000}[each_harness]
    for earlier, later in zip(bodies, bodies[1:], strict=False):
        assert later.startswith(earlier.removesuffix(b"]}"))
    assert len({request.client_port for request in server.requests}) == 1


def test_the_turn_cap_ends_the_run_unfinished(rein, server):
    done = rein.run(bash("true 1"), bash("true 2"), flags=["--yolo", "--max-turns", "2"])
    assert (done.code, done.end["status"], len(server.requests)) == (3, "unfinished", 2)
    assert "--max-turns" in done.err


def test_the_cost_cap_counts_what_the_server_reports(rein, server):
    steps = [replace(bash(f"true {n}"), cost=0.4) for n in range(9)]
    done = rein.run(*steps, flags=["--yolo", "--max-cost", "1"])
    assert (done.code, len(server.requests)) == (3, 3)
    assert "--max-cost" in done.err


def test_cost_is_worked_out_from_the_price(rein):
    rein.settings("price: {input: 2, output: 10, cached: 0.5}\n")
    (usage,) = rein.run(say("Hi.")).named("usage")
    assert usage["cost"] == pytest.approx((60 * 2 + 40 * 0.5 + 10 * 10) / 1e6)


def test_a_cost_cap_that_cannot_be_kept_is_refused_before_anything_runs(rein, isolated):
    rein.env["ANTHROPIC_API_KEY"] = "sk-ant-not-a-real-key"
    done = rein("-p", "x", "--provider", "anthropic", "--model", "new", "--max-cost", "1")
    assert done.code == 2
    assert "price" in done.err


@pytest.mark.parametrize(
    "change",
    [call("write", path="a.txt", content="x"), bash("echo x > a.txt")],
    ids=["tool", "shell"],
)
def test_a_claim_of_success_after_a_change_and_a_failed_command_is_not_believed(rein, change):
    done = rein.run(change, bash("exit 1"), say("All tests pass."))
    assert (done.code, done.end["status"], done.end["text"]) == (3, "unfinished", "All tests pass.")
    assert done.end["evidence"]["files_changed"] == ["a.txt"]
    assert done.end["evidence"]["failed_commands"] == ["exit 1"]


@pytest.mark.usefixtures("no_sandbox")
def test_a_file_that_a_command_deleted_counts_as_changed(rein):
    rein.file("old/gone.txt", "x")
    rein.run(bash("git init -q && git add ."), DONE)
    assert rein.run(bash("rm -r old"), DONE).end["evidence"]["files_changed"] == ["old/gone.txt"]


def test_a_failure_that_was_mended_is_no_longer_reported(rein):
    done = rein.run(bash("test -e a"), call("write", path="a", content=""), bash("test -e a"), DONE)
    assert (done.code, done.end["evidence"]["failed_commands"]) == (0, [])


def test_a_failed_command_with_no_change_is_reported_but_the_run_finishes(rein, server):
    server.script(bash("false"), DONE)
    with (rein.project / "log.txt").open("w+") as log:
        assert finish(rein.start("-p", "x", "--yolo", *rein.model(), stderr=log)).code == 0
        log.seek(0)
        assert "commands that failed: false" in log.read()


def test_a_search_that_finds_nothing_is_no_failure(rein):
    done = rein.run(call("write", path="a", content="x"), bash("cat a | grep -n 'y|z'"), DONE)
    assert (done.code, done.results[1]) == (0, ("completed", "[exit code 1: no match]"))


def test_a_repeated_call_is_warned_about_and_then_stopped(rein, server):
    done = rein.run(*[bash("echo same") for _ in range(9)])
    assert (done.code, len(server.requests)) == (3, 5)
    assert [n["cause"] for n in done.named("nudge")] == ["repeated_call"]
    assert "same call" in server.requests[3].messages[-1]["content"]


def test_a_reply_of_only_reasoning_is_nudged_twice_at_most(rein, server):
    assert rein.run(say("", reasoning="Hm."), say("Four.")).end["text"] == "Four."
    done = rein.run(*[say("", reasoning="Hm.")] * 9)
    assert (done.code, len(server.requests)) == (3, 3)


def test_an_answer_cut_by_the_output_limit_is_shown_but_unfinished(rein):
    done = rein.run(say("It begins", cut=True))
    assert (done.code, done.end["text"]) == (3, "It begins")


SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


def test_a_schema_answer_is_corrected_until_it_is_valid(rein, server):
    schema = rein.file("s.json", json.dumps(SCHEMA).encode("utf-16"))
    server.script(say('{"n": "many"}'), say('Here:\n```json\n{"n": 3}\n```'))
    done = rein("-p", "Count.", "--schema", schema, *rein.model())
    assert (done.code, done.out) == (0, '{"n":3}\n')
    first, second = (request.body for request in server.requests)
    assert '"required":["n"]' in first["messages"][0]["content"]
    assert "`n` must be of type integer" in second["messages"][-1]["content"]
    assert second["response_format"]["json_schema"]["schema"] == SCHEMA
    assert "tools" not in second


def test_a_server_that_refuses_the_schema_is_asked_without_it(rein, server):
    schema = rein.file("s.json", json.dumps(SCHEMA))
    script = [say("three"), error(400, "response_format is unavailable"), say('{"n":3}')]
    assert rein.run(*script, flags=["--schema", schema]).end["text"] == '{"n":3}'


def test_an_answer_that_never_fits_the_schema_is_not_printed(rein, server):
    server.script(*[say("{}")] * 3)
    done = rein("-p", "Count.", "--schema", rein.file("s.json", json.dumps(SCHEMA)), *rein.model())
    assert (done.code, done.out) == (3, "")
    assert "`n` is missing" in done.err


@pytest.mark.parametrize(
    "text, named",
    [("{", "not valid JSON"), ('{"type": "text"}', "#/type"), ('{"$ref": "x.json"}', "#/$ref")],
)
def test_a_bad_schema_is_refused(rein, server, text, named):
    done = rein("-p", "x", "--schema", rein.file("s.json", text), *rein.model())
    assert (done.code, server.requests) == (2, [])
    assert named in done.err


def test_instructions_come_from_the_user_and_then_from_the_root_down(rein, server):
    (rein.home / "AGENTS.md").write_text("own rule")
    (rein.project / ".git").mkdir()
    rein.file("AGENTS.md", "root rule\r\nmore".encode("utf-16"))
    rein.file("CLAUDE.md", "shadowed rule")
    rein.file("a/CLAUDE.md", "middle rule")
    rein.file("a/b/agents.md", "inner rule")
    rein.file("a/other/AGENTS.md", "unrelated rule")
    server.script(DONE)
    rein("-p", "x", "--cwd", "a/b", *rein.model())
    lines = server.requests[0].messages[0]["content"].split("\n")
    assert [line for line in lines if line.endswith(" rule")] == [
        f"{name} rule" for name in ("own", "root", "middle", "inner")
    ]


def test_instructions_that_link_out_of_the_project_are_not_sent(rein, server):
    (rein.home / "private").write_text("private words")
    (rein.project / "AGENTS.md").symlink_to(rein.home / "private")
    server.script(DONE)
    done = rein("-p", "x", *rein.model())
    assert b"private words" not in server.requests[0].raw
    assert "links out of the project" in done.err


def test_an_answer_that_cannot_be_written_is_a_failure(rein):
    rein.server.script(DONE)
    with open("/dev/full", "w") as full:
        done = rein("-p", "x", *rein.model(), stdout=full)
    assert done.code == 1
    assert "No space left" in done.err


@pytest.mark.parametrize(
    "args, said",
    [
        (["sesions"], "The nearest is `sessions`"),
        (["-p", "x", "--modle", "m"], "Did you mean --model?"),
        (["-p", "x", "--provider", "olama"], "Did you mean `ollama`?"),
        (["-p", "x", "--max-turns", "0"], "--max-turns: expected a whole number"),
        (["-p", "x", "--base-url", "localhost:8080"], "--base-url: expected an address"),
        (["-p", "x", "--cwd", "nowhere"], "there is no folder nowhere"),
        (["-p", "x", "missing.yaml"], "cannot open missing.yaml"),
        (["-p", "x", "--profile", "big"], "no profile is called `big`"),
        (["-p", "x", "--provider", "anthropic"], "ANTHROPIC_API_KEY is not set"),
        (["-p", "x", "--continue"], "there is no session in"),
        (["-p"], "there is no prompt"),
    ],
)
def test_wrong_usage_names_the_cause_and_runs_nothing(rein, args, said):
    done = rein(*args)
    assert (done.code, done.out, rein.session_files()) == (2, "", [])
    assert said in done.err


@pytest.mark.parametrize("args", [["--", "doctor"], ["-p", "doctor"], ["doctor", "-p"]])
def test_a_one_word_prompt_is_not_a_subcommand(rein, server, args):
    server.script(DONE)
    assert rein(*rein.model(), *args).out == "done\n"
    assert server.requests[0].messages[-1]["content"] == "doctor"


@pytest.mark.parametrize("commands, requests", [(["seq 20000"], 5), (["echo a", "echo b"], 10)])
def test_long_output_and_alternation_do_not_hide_a_loop(rein, server, commands, requests):
    done = rein.run(*[bash(command) for command in commands * 20])
    assert (done.code, len(server.requests), len(done.named("nudge"))) == (3, requests, 1)


def test_a_schema_answer_keeps_its_digits_and_loses_a_leading_thought(rein):
    answer = '<think>Hm.</think>\n{ "t": 1703512345.123456,\n "s": "a \\" b" }'
    done = rein.run(say(answer), flags=["--schema", rein.file("s.json", "{}")])
    assert done.end["text"] == '{"t":1703512345.123456,"s":"a \\" b"}'


@pytest.mark.usefixtures("no_sandbox")
def test_a_file_that_git_moved_counts_under_both_names(rein):
    rein.file("a", "x")
    rein.run(
        bash("git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm t"), DONE
    )
    assert rein.run(bash("git mv a b"), DONE).end["evidence"]["files_changed"] == ["a", "b"]


def test_a_template_is_filled_from_the_command_line_and_piped_text_follows_it(rein, server):
    rein.file(".rein/prompts/review.md", "Review $1.")
    server.script(DONE)
    assert rein("-p", "/Review a.c", *rein.model(), piped=b"The diff.").code == 0
    assert server.requests[0].messages[-1]["content"] == "Review a.c.\n\nThe diff."


def test_a_detached_session_starts_with_a_skill(rein, sessions, server):
    rein.file(".rein/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: Forms\n---\nUse pdftk.")
    sessions.until(sessions.start(DONE, prompt="/pdf form.pdf"), "idle")
    assert server.requests[-1].messages[-1]["content"].endswith("Use pdftk.\n\nform.pdf")


@pytest.mark.parametrize("prompt, warned", [("/reveiw a.c", True), ("/etc/hosts is odd", False)])
def test_what_only_looks_like_a_command_goes_to_the_model(rein, server, prompt, warned):
    server.script(DONE)
    done = rein("-p", prompt, *rein.model())
    assert (done.code, "no template or skill" in done.err) == (0, warned)
    assert server.requests[0].messages[-1]["content"] == prompt


def test_piped_text_names_no_template(rein, server):
    rein.file(".rein/prompts/review.md", "Review $1.")
    server.script(DONE)
    done = rein(*rein.model(), piped=b"/review a.c")
    assert (done.code, "template" in done.err) == (0, False)
    assert server.requests[0].messages[-1]["content"] == "/review a.c"


@pytest.mark.parametrize("flag", ["-p", "--detach"])
def test_a_template_that_fills_to_nothing_is_not_sent(rein, server, flag):
    rein.file(".rein/prompts/only.md", "$ARGUMENTS")
    done = rein(flag, *rein.model(), "--", "/only")
    assert (done.code, "empty prompt" in done.err, server.requests) == (2, True, [])

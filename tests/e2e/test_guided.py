"""The guided harness, and how a task ends under either."""

import json
import subprocess
import threading

import pytest

import wires
from driver import ROOT, Terminal, assert_valid_history
from scripted import Raw, Reply, bash, call, error, say

CASES = [
    json.loads(line)
    for line in (ROOT / "tests/cases/tool-call-recovery.jsonl").read_text().splitlines()
]
# The cases that hold no usable call, but look like an attempt at one.
NUDGED = {"no-shell-advice", "no-truncated-json", "no-truncated-xml", "no-unknown-tool"}
TOUCH = '{"name": "bash", "arguments": {"command": "touch made"}}'


def causes(done):
    return [nudge["cause"] for nudge in done.named("nudge")]


def constrained(request):
    return "response_format" in request.body and "tools" not in request.body


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_call_in_text_becomes_a_proper_call_and_its_markup_is_not_shown(rein, server, case):
    nudged = case["id"] in NUDGED
    last = [say("done")] if case["expect"] or nudged else []
    done = rein.run(say(case["content"]), *last)
    assert len(causes(done)) == nudged
    calls = done.named("tool_call")
    assert [{"name": one["tool_name"], "arguments": one["tool_args"]} for one in calls] == case[
        "expect"
    ]
    if calls:
        shown = "".join(delta["text"] for delta in done.named("text_delta"))
        assert all(one["recovered"] for one in calls)
        assert not set(shown) & set("<{[`")
        assert_valid_history(server.requests[1].messages)
        assert len(server.requests[1].messages[2]["tool_calls"]) == len(calls)


def test_the_plain_harness_recovers_nothing_and_adds_nothing(rein, server):
    rein.file("a", "")
    done = rein.run(say(TOUCH), flags=["--yolo", "--harness", "plain"])
    assert (done.code, done.end["text"], done.named("tool_call")) == (0, TOUCH, [])
    assert server.requests[0].messages[-1]["content"] == "Do it."


def test_a_recovered_call_passes_the_gate(rein):
    rein.settings("permissions: {deny: [bash(touch *)]}\n")
    assert rein.run(say(TOUCH), say("done")).results[0][0] == "blocked"


def test_a_proper_call_may_use_another_agents_names(rein):
    rein.run(call("write_file", file_path="a", contents="x"), say("done"))
    assert (rein.project / "a").read_text() == "x"


@pytest.mark.parametrize(
    "slip, cause",
    [
        ('<tool_call>{"name": "bash", "arguments": {"command": }}</tool_call>', "malformed_call"),
        ('<tool_call>{"name": "book", "arguments": {}}</tool_call>', "malformed_call"),
        ("I'll create the file now.", "announced_action"),
        ("Run this:\n```bash\ntouch never\n```", "shell_block"),
    ],
)
def test_a_slip_earns_one_request_under_a_schema(rein, server, slip, cause):
    done = rein.run(say(slip), say(TOUCH), say("done"))
    assert (done.code, causes(done)) == (0, [cause])
    assert [constrained(request) for request in server.requests] == [False, True, False]
    assert [path.name for path in rein.project.iterdir()] == ["made"]
    choices = server.requests[1].body["response_format"]["json_schema"]["schema"]["anyOf"]
    assert [one["properties"].get("name", {}).get("const") for one in choices] == [
        "bash",
        "read",
        "write",
        "edit",
        "grep",
        None,
    ]


def llama_server(server, **template):
    settings = {"n_ctx": 8192}
    server.routes["/props"] = {
        "default_generation_settings": settings,
        "chat_template_caps": template,
    }


def test_on_llama_server_the_retry_keeps_the_prompt_and_so_the_cache(rein, server):
    llama_server(server)
    rein.run(say("Let me run it."), say(TOUCH), say("done"), provider="llamacpp")
    first, retry = (request.body for request in server.requests[:2])
    assert "response_format" in retry and retry["tools"] == first["tools"]
    assert retry["messages"][:2] == first["messages"]
    assert (rein.project / "made").exists()


def test_the_schema_holds_for_one_request_and_then_the_model_is_free(rein, server):
    llama_server(server)
    script = say("Let me run it."), say(TOUCH), say("DONE: made.")
    done = rein.run(*script, provider="llamacpp", flags=["--yolo", "--task"])
    assert (done.code, done.end["text"]) == (0, "DONE: made.")
    assert ["response_format" in one.body for one in server.requests] == [False, True, False]
    assert causes(done) == ["announced_action"]


@pytest.mark.parametrize("claim, code", [("DONE", 0), ("BLOCKED", 3)])
def test_an_ending_in_the_schemas_form_counts_without_the_schema(rein, claim, code):
    ending = say(f'That is all.\n{{"answer": "{claim}: as said."}}')
    done = rein.run(
        bash("touch a"), call("grep", pattern="absent"), ending, flags=["--yolo", "--task"]
    )
    assert (done.code, causes(done)) == (code, [])


def test_a_llama_server_that_refuses_a_schema_beside_tools_gets_them_in_words(rein, server):
    llama_server(server)
    refusal = error(500, "Cannot specify grammar with tools")
    done = rein.run(say("Let me run it."), refusal, say(TOUCH), say("done"), provider="llamacpp")
    assert (done.code, constrained(server.requests[2]), done.named("notice")) == (0, True, [])


@pytest.mark.parametrize("lack", ["supports_tools", "supports_tool_calls"])
def test_a_template_with_no_form_for_calls_gets_the_text_protocol(rein, server, lack):
    llama_server(server, **{lack: False})
    done = rein.run(say(TOUCH), say('{"answer": "Made."}'), provider="llamacpp")
    assert (done.end["text"], list(map(constrained, server.requests))) == ("Made.", [True, True])
    plain = rein.run(say("done"), flags=["--harness", "plain"], provider="llamacpp")
    assert "Pass --harness guided" in plain.named("notice")[0]["message"]


def test_a_guided_model_is_offered_no_parameter_that_cannot_help_it(rein, server):
    rein.run(say("done"))
    offered = {
        tool["function"]["name"]: list(tool["function"]["parameters"]["properties"])
        for tool in server.requests[0].body["tools"]
    }
    assert (offered["bash"], offered["read"]) == (["command", "timeout"], ["path", "offset"])


def test_a_constrained_reply_may_be_the_answer(rein):
    done = rein.run(say("Let me check."), say('{"answer": "Nothing to do."}'))
    assert (done.code, done.end["text"]) == (0, "Nothing to do.")
    assert "answer" not in "".join(delta["text"] for delta in done.named("text_delta"))


def test_a_plain_question_gets_its_answer_in_one_request(rein, server):
    done = rein.run(say("Use:\n```bash\nls -a\n```"), prompt="How do I list hidden files?")
    assert (done.code, len(server.requests), done.results) == (0, 1, [])


def test_a_setting_runs_shell_blocks_through_the_gate(rein):
    rein.settings("guided: {runShellBlocks: true}\npermissions: {deny: [bash(curl *)]}\n")
    done = rein.run(say("```console\n$ echo hi\nhi\n```"), say("```sh\ncurl x\n```"), say("done"))
    assert [status for status, _ in done.results] == ["completed", "blocked"]
    assert done.results[0][1] == "hi\n"


def test_a_server_without_tool_support_gets_the_text_protocol(rein, server):
    done = rein.run(
        error(400, "tools param requires --jinja flag"), say(TOUCH), say('{"answer": "Made."}')
    )
    assert (done.code, done.end["text"], (rein.project / "made").exists()) == (0, "Made.", True)
    _, first, second = server.requests
    assert constrained(first) and constrained(second)
    assert [message["role"] for message in second.messages] == [
        "system",
        "user",
        "assistant",
        "user",
    ]
    assert second.messages[:2] == first.messages


def test_a_server_that_takes_no_schema_is_asked_without_one(rein, server):
    done = rein.run(
        say("Let me run it."), error(400, "unknown field response_format"), say(TOUCH), say("done")
    )
    assert (done.code, (rein.project / "made").exists()) == (0, True)


def test_the_first_request_is_small_and_facts_leave_the_prefix_alone(rein, server):
    rein.run(*[say("done")] * 3, flags=["--task"])
    empty = server.requests[0]
    assert len(empty.raw) <= 2700

    rein.file("Makefile", "test:\n\ttrue\n")
    rein.file("private", "")
    subprocess.run(["git", "init", "-qb", "work"], cwd=rein.project, check=True)
    rein.settings("permissions: {deny: [read(private)]}\n")
    rein.run(bash("touch new"), *[say("done")] * 3, flags=["--task"])
    first, second = server.requests[:2]
    assert first.messages[0] == empty.messages[0]
    assert first.messages[1]["content"].startswith(
        "Do it.\n\nThe folder holds Makefile. Git: No commits yet on work, "
    )
    assert first.messages[1]["content"].endswith(". Tests: make test.")
    assert second.raw.startswith(first.raw[:-2])


@pytest.mark.parametrize("thought", [Reply(reasoning="hm " * 200), say("<think>" + "hm " * 200)])
def test_thinking_is_stopped_at_its_bound(rein, server, thought):
    rein.settings("guided: {thinkingBudget: 100}\n")
    endless = list(wires.BY_ROUTE["completions"](thought))[:-3]
    done = rein.run(Raw(endless, then="hang"), say("Four."))
    assert (done.code, done.end["text"], causes(done)) == (0, "Four.", ["long_thinking"])
    assert server.requests[1].body["chat_template_kwargs"] == {"enable_thinking": False}


def test_a_file_that_was_not_read_is_not_overwritten(rein):
    path = rein.file("a", "kept")
    write = call("write", path="a", content="new")
    assert "you have not read it" in rein.run(write, say("done")).results[0][1]
    assert path.read_text() == "kept"
    rein.run(call("read", path="a"), write, say("done"))
    assert path.read_text() == "new"


@pytest.mark.parametrize(
    "name, good, bad",
    [
        ("a.py", "open('ran', 'w')\n", "def f(:\n"),
        ("a.sh", "touch ran\n", "if\n"),
        ("a.json", "{}", "{"),
    ],
)
def test_a_syntax_error_is_pointed_out_after_a_change(rein, name, good, bad):
    written, edited = rein.run(
        call("write", path=name, content=good),
        call("edit", path=name, old=good, new=bad),
        say("done"),
    ).results
    assert "syntax" not in written[1] and "has a syntax error" in edited[1]
    assert [path.name for path in rein.project.iterdir()] == [name]


def test_the_model_is_warmed_while_the_user_types_and_kept_loaded(rein, server):
    asked = threading.Event()
    server.routes["/api/show"] = {"capabilities": ["tools"]}
    server.script(lambda _: asked.set() or say("Hello"), say("The answer."))
    terminal = Terminal(rein, *rein.model("ollama"))
    assert asked.wait(rein.patience)
    terminal.type("What now?")
    terminal.expect("The answer.")
    terminal.type("/exit")
    terminal.finish()
    warm, real = (request.body for request in server.requests)
    assert (warm["options"]["num_predict"], real["keep_alive"]) == (1, "30m")
    assert (warm["messages"][0], warm["tools"], len(real["messages"])) == (
        real["messages"][0],
        real["tools"],
        2,
    )


def test_a_task_may_have_a_profile_of_its_own(rein, server):
    rein.settings("taskProfile: careful\nprofiles: {careful: {sampling: {temperature: 0}}}\n")
    for flags, has in ([], False), (["--task"], True):
        rein.run(*[say("done")] * (3 if has else 1), flags=flags)  # A task is nudged twice.
        assert ("temperature" in server.requests[0].body) == has


@pytest.fixture(params=["guided", "plain"])
def task(request, rein):
    return lambda *script, flags=(): rein.run(
        *script, flags=["--yolo", "--task", "--harness", request.param, *flags]
    )


DONE = say("DONE: it works.")


@pytest.mark.parametrize(
    "work, reply, cause, said",
    [
        ([], DONE, "no_tool", "no tool has run"),
        ([bash("true")], say(""), "empty_reply", "empty"),
        ([bash("true")], say("It works."), "no_ending", "DONE:"),
        ([bash("true")], say("DONE: now I will run the tests."), "announced_action", "not taken"),
        ([bash("sh -c 'exit 2'"), bash("echo fine")], DONE, "failed_command", "exit code 2"),
        ([call("edit", path="a", old="b", new="c")], DONE, "failed_change", "never made"),
        ([bash("no-such-program")], DONE, "failed_command", "not found"),
        ([bash("touch a; ./a")], DONE, "failed_command", "not executable"),
    ],
)
def test_an_ending_against_the_evidence_gets_two_nudges_and_then_exit_3(
    task, work, reply, cause, said
):
    done = task(*work, reply, reply, reply)
    assert (done.code, done.end["status"], done.end["text"], causes(done)) == (
        3,
        "unfinished",
        "",
        [cause] * 2,
    )
    assert said in done.named("nudge")[0]["text"]


def test_a_task_ends_well_once_the_failure_is_resolved_and_a_fruitless_search_is_none(task):
    done = task(
        bash("sh t.sh"),
        DONE,
        bash("echo true >t.sh"),
        bash("sh t.sh"),
        bash("grep absent t.sh"),
        DONE,
    )
    assert (done.code, causes(done), done.end["text"]) == (0, ["failed_command"], "DONE: it works.")


def test_a_blocked_task_exits_3_with_its_reason(task):
    done = task(bash("ls absent"), say("BLOCKED: there is no such file."))
    assert (done.code, done.end["text"], causes(done)) == (3, "BLOCKED: there is no such file.", [])


@pytest.mark.parametrize("work, cause", [([], "no_tool"), ([bash("ls")], "unsupported_block")])
def test_a_block_that_nothing_supports_is_not_accepted_from_a_guided_model(rein, work, cause):
    blocked = [say("BLOCKED: I cannot.")] * 3
    done = rein.run(*work, *blocked, flags=["--task"])
    assert (done.code, done.end["text"], causes(done)) == (3, "", [cause] * 2)
    assert "nothing supports “BLOCKED: I cannot.”" in done.end["error"]
    done = rein.run(*work, *blocked, flags=["--task", "--harness", "plain"])
    assert (done.code, done.end["text"], causes(done)) == (3, "BLOCKED: I cannot.", [])


@pytest.mark.parametrize(
    "prompt, work", [("Delete gone.txt.", []), ("Do it.", [call("grep", pattern="absent")])]
)
def test_a_missing_file_or_a_fruitless_search_supports_a_block(rein, prompt, work):
    done = rein.run(*work, say("BLOCKED: it is not there."), prompt=prompt, flags=["--task"])
    assert (done.code, done.end["text"], causes(done)) == (3, "BLOCKED: it is not there.", [])


def test_a_guided_model_is_shown_the_function_that_the_request_names(rein, server):
    others = "".join(f"def other_{n}():\n    pass\n\n\n" for n in range(80))
    rein.file("lib/big.py", others + "def parse_date(text):\n    return None\n")
    rein.run(say("done"), prompt="Fix parse_date.")
    first = server.requests[0].messages
    assert (
        "lib/big.py:\n```python\ndef parse_date(text):\n    return None\n```" in first[1]["content"]
    )
    assert "other_" not in first[1]["content"] and str(rein.project) not in first[0]["content"]


def test_a_guided_task_is_held_against_what_the_request_says_must_be_true(rein):
    rein.file("a.txt", "x")
    script = bash("cp a.txt b.txt"), DONE, bash("rm a.txt"), DONE
    done = rein.run(*script, prompt="Rename a.txt to b.txt.", flags=["--task"])
    assert (done.code, causes(done)) == (0, ["not_done"])
    assert "a.txt is gone" in done.named("nudge")[0]["text"]


@pytest.mark.parametrize(
    "prompt, work, nudges",
    [
        ("In a, change x to y.", [], ["no_change"]),
        ("In a, change x to y.", [call("edit", path="a", old="x", new="y")], []),
        ("In a, change x to y.", [bash("grep -c x a | head -1")], ["no_change"]),
        ("In a, change x to y.", [bash("echo y >a")], []),
        ("Report what a holds.", [], []),
    ],
)
def test_a_change_that_is_claimed_after_only_reading_is_sent_back_once(rein, prompt, work, nudges):
    rein.file("a", "x")
    done = rein.run(call("read", path="a"), *work, DONE, DONE, prompt=prompt, flags=["--task"])
    assert (done.code, causes(done)) == (0, nudges)


def test_a_failed_check_goes_back_to_the_model_and_a_pass_outranks_the_rest(task):
    done = task(DONE, bash("touch made; false"), DONE, flags=["--verify", "ls made"])
    assert (done.code, causes(done), done.end["evidence"]["verified"]) == (0, ["verify"], True)
    assert "No such file" in done.named("nudge")[0]["text"]


@pytest.mark.parametrize("limit, nudges", [([], 2), (["--max-turns", "2"], 1)])
def test_no_run_exits_0_while_its_check_fails(rein, limit, nudges):
    done = rein.run(
        bash("true"), DONE, DONE, DONE, flags=["--verify", "touch ~/outside-the-sandbox", *limit]
    )
    assert (done.code, causes(done), done.end["evidence"]["verified"]) == (
        3,
        ["verify"] * nudges,
        False,
    )


def test_an_agent_files_verify_makes_a_single_run_a_task(rein):
    rein.settings("verify: 'false'\n")
    assert rein.run(DONE, DONE, DONE).code == 3

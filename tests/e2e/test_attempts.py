"""The attempts harness, in which rein leads and a small model fills in."""

import json

import pytest

from driver import finish
from scripted import DONE, bash, error, held, say
from small_model import (
    ADD,
    TEST,
    asked,
    commands,
    commit,
    everything_in,
    fill,
    git,
    notices,
    repository,
    serve_model,
)


@pytest.mark.parametrize(
    "model, parameters, harness",
    [
        ("m", 600_000_000, "attempts"),
        ("m", 4_660_000_000, "attempts"),
        ("m", 8_000_000_000, "guided"),
        ("m", 0, "guided"),
        ("openai/gpt-oss-20b", 0, "guided"),
        ("claude-sonnet-5-5", 0, "plain"),
        ("anthropic/claude-opus-9", 0, "plain"),
        ("gpt-5.2", 0, "plain"),
    ],
)
def test_the_harness_goes_by_the_model_and_not_by_its_address(
    rein, server, rpc, model, parameters, harness
):
    serve_model(server, parameters)
    rein.flags += ["--provider", "llamacpp", "--model", model]
    client = rpc()
    client.run(say("Hello."), text="Hello")
    assert client.command("state")["harness"] == harness
    findings = json.loads(rein("doctor", "--json", *rein.model()).out)
    (finding,) = (one for one in findings if one["check"] == "harness")
    assert finding["detail"].startswith(harness + ", since")


def test_the_flag_overrides_the_choice_and_the_status_line_shows_it(rein, server, screen):
    server.script(DONE)
    serve_model(server, 70_000_000_000)
    screen.start("--harness", "attempts", provider="llamacpp").expect("· attempts")


def test_the_reply_is_started_for_the_model_and_no_tool_is_offered(rein, server, do):
    rein.file("draft.md", "text")
    done = do("Rename draft.md to final.md.", fill("mv draft.md final.md"))
    (request,) = server.requests
    assert request.messages[-1] == {"role": "assistant", "content": "```bash\n"}
    assert (request.body["stop"], request.body["temperature"]) == (["```"], 0)
    assert "tools" not in request.body and str(rein.project) not in asked(request)
    assert (done.code, done.end["evidence"]["files_changed"]) == (0, ["draft.md", "final.md"])
    assert done.end["text"].startswith("Applied, but not tested.")
    shown = "".join(one["text"] for one in done.named("text_delta"))
    assert shown == "```bash\nmv draft.md final.md\n```" + done.end["text"]


@pytest.mark.parametrize(
    "script",
    [
        [say("```bash\nmv a.md b.md")],
        [error(400, "assistant prefill is not allowed"), say("Run:\n```sh\nmv a.md b.md\n```\nOk")],
    ],
    ids=["echoes the start", "refuses the start"],
)
def test_other_servers_give_the_same_result(rein, do, script):
    rein.file("a.md", "text")
    assert do("Rename a.md to b.md.", *script).code == 0
    assert (rein.project / "b.md").read_text() == "text"


def test_a_failing_test_is_shown_with_its_function_and_a_wrong_fix_is_discarded(rein, server, do):
    rein.file("calc.py", ADD)
    rein.file("test_calc.py", TEST)
    done = do("The tests fail. Fix it.", fill("    return a * b"), fill("    return a + b"))
    assert (done.code, (rein.project / "calc.py").read_text()) == (0, ADD.replace("a - b", "a + b"))
    assert done.end["text"] == "Checked: `python3 -m unittest` passes. Changed calc.py."
    assert "AssertionError: -1 != 5" in asked(server.requests[0])
    assert "attempt 1 was discarded: `python3 -m unittest` still fails" in notices(done)
    assert sorted(path.name for path in rein.project.iterdir()) == ["calc.py", "test_calc.py"]


def test_in_thousands_of_files_the_brief_shows_only_the_relevant_function(rein, server, do):
    filler = "".join(f"def helper_{n}(value):\n    return value + {n}\n\n\n" for n in range(60))
    for number in range(2000):
        rein.file(f"pkg{number % 40}/module{number}.py", f"VALUE = {number}\n")
    rein.file("calc.py", filler + ADD)
    rein.file("test_calc.py", TEST)
    done = do(
        "Make the tests pass.", fill("    return a + b"), flags=["--verify", "python3 -m unittest"]
    )
    assert (done.code, done.end["evidence"]["verified"]) == (0, True)
    brief = asked(server.requests[0])
    assert "return a - b" in brief and "helper_" not in brief and len(brief) < 2800


def test_two_faults_are_fixed_one_after_the_other(rein, do):
    rein.file("calc.py", ADD.replace("2 * a", "3 * a"))
    more = "\n    def test_double(self):\n        self.assertEqual(double(2), 4)\n"
    rein.file("test_calc.py", TEST.replace("import add", "import add, double") + more)
    done = do("Make the tests pass.", fill("    return a + b"), fill("    return 2 * a"))
    assert (done.code, (rein.project / "calc.py").read_text()) == (0, ADD.replace("a - b", "a + b"))


@pytest.mark.parametrize(
    "name, source, wrong, right",
    [
        ("calc.py", ADD, "    return a * b", "    return a + b"),
        (
            "calc.js",
            "function add(a, b) {\n  return a - b;\n}\nmodule.exports = { add };\n",
            "  return a * b;\n}",
            "  return a + b;\n}",
        ),
    ],
)
def test_an_example_in_the_request_is_a_check(rein, do, name, source, wrong, right):
    rein.file(name, source)
    prompt = f"`add(2, 3)` in {name} returns `-1`, but it should return `5`. Fix it."
    done = do(prompt, fill(wrong), fill(right))
    assert (done.code, "a + b" in (rein.project / name).read_text()) == (0, True)
    assert done.end["text"].startswith("Checked: the example `add(2, 3)` passes.")


def test_invented_steps_are_dropped(rein, do):
    repository(rein, **{"a.txt": "a\n"})
    done = do("Put a tag named `v1` on the latest commit.", fill("git tag v1\ngit push --tags"))
    assert (done.code, commands(done), git(rein, "tag")) == (0, ["git tag v1"], "v1")


def test_a_request_is_split_into_steps_and_a_failed_one_takes_all_back(rein, server, do):
    rein.file("run.log", "lines")
    prompt = "Create a folder named old and move run.log into it."
    assert do(prompt, fill("mkdir old"), *[fill("false")] * 5).code == 3
    assert list(everything_in(rein.project)) == ["run.log"]
    assert do(prompt, fill("mkdir old"), fill("mkdir old\nmv run.log old/")).code == 0
    first, second = server.requests
    assert "move" not in asked(first) and second.messages[:2] == first.messages[:2]
    assert (rein.project / "old/run.log").read_text() == "lines"


def test_a_denied_command_ends_the_attempts(rein, server, do):
    rein.file("a.txt", "a")
    rein.settings("permissions: {deny: [bash(rm *)]}\n")
    done = do("Delete a.txt.", fill("rm a.txt"), fill("unlink a.txt"))
    assert (done.end["status"], len(server.requests)) == ("blocked", 1)
    assert (rein.project / "a.txt").exists()


def test_what_reaches_outside_the_project_is_not_repeated(rein, server, do):
    repository(rein, **{"a.txt": "a"})
    done = do(
        "Push the branch main.", fill("git push origin main"), fill("git push -u origin main")
    )
    assert (done.code, commands(done)) == (3, ["git push origin main"])
    assert "has not been taken back" in done.end["text"]


def test_the_brief_passes_the_rules_the_hooks_and_the_redaction(rein, server, do):
    rein.env["OPENAI_API_KEY"] = "sk-a-key-that-rein-holds"
    rein.file("notes.txt", "alpha sk-a-key-that-rein-holds\n")
    rein.file("private/pay.txt", "alpha salary\n")
    rein.file("censored.txt", "alpha classified\n")
    hook = {"command": """grep -q classified && echo '{"output": "withheld"}'; true"""}
    settings = {"permissions": {"deny": ["read(private)"]}, "hooks": {"postToolCall": [hook]}}
    rein.settings(json.dumps(settings))
    do("What do notes.txt, censored.txt and pay.txt say of `alpha`?", say("Little."))
    brief = asked(server.requests[0])
    assert "alpha [redacted]" in brief and "withheld" in brief
    assert not any(word in brief for word in ("sk-a-key", "salary", "classified", "private"))


def test_a_question_gets_a_plain_answer_and_a_follow_up_knows_the_turns_before(
    rein, server, small_rpc
):
    rein.file("app.ini", "port = 80\nworkers = 2\n")
    client = small_rpc()
    assert client.run(say("Port 80."), text="Which port does app.ini set?")["text"] == "Port 80."
    (request,) = server.requests
    assert "port = 80" in asked(request) and "tools" not in request.body
    assert client.run(fill(" 8080"), text="Change it to 8080.")["status"] == "completed"
    assert "Port 80." in asked(server.requests[0])
    assert (rein.project / "app.ini").read_text() == "port = 8080\nworkers = 2\n"
    client.command("undo")
    client.event("request_end")
    assert (rein.project / "app.ini").read_text() == "port = 80\nworkers = 2\n"


@pytest.mark.parametrize(
    "prompt",
    ["Build a small web shop.", "Refactor calc.py.", "Run the tests.", "Copy ~/a.txt here."],
)
def test_open_ended_work_falls_back_on_the_guided_loop(rein, server, do, prompt):
    rein.file("calc.py", ADD)
    done = do(prompt, bash("touch made"), say("Made."))
    assert (done.end["text"], "tools" in server.requests[0].body) == ("Made.", True)


def test_a_limit_or_an_interrupt_leaves_the_project_as_it_was(rein, server, do):
    prompt = "Create a folder named old and create a folder named new."
    assert do(prompt, fill("mkdir old"), flags=["--max-turns", "1"]).code == 3
    assert everything_in(rein.project) == {}
    release, waiting = held(fill("mkdir new"))
    running = rein.begin(fill("mkdir old"), waiting, prompt=prompt, provider="llamacpp")
    while json.loads(running.stdout.readline()).get("step") != 2:
        pass
    assert (rein.project / "old").exists()
    running.terminate()
    assert (finish(running).code, everything_in(rein.project)) == (130, {})
    release.set()


def test_a_setting_is_found_by_its_words_and_a_guess_is_not_made(rein, server, do):
    for name in ("billing", "shipping"):
        rein.file(f"app/{name}/client.py", "RETRIES = 3\nTIMEOUT = 3\n")
    assert (do("Set the timeout to 10.").code, server.requests) == (3, [])
    done = do("Set the shipping client's timeout to 10.", fill(" 10"))
    assert (done.code, done.end["evidence"]["files_changed"]) == (0, ["app/shipping/client.py"])
    assert (rein.project / "app/shipping/client.py").read_text() == "RETRIES = 3\nTIMEOUT = 10\n"


def test_a_key_in_gits_history_does_not_reach_the_model(rein, server, do):
    rein.env["OPENAI_API_KEY"] = "sk-a-key-that-rein-holds"
    repository(rein)
    commit(rein, "Use sk-a-key-that-rein-holds")
    do("Squash the last two commits.", *[DONE] * 4)
    assert "Use [redacted]" in asked(server.requests[0])


def test_a_value_is_set_in_the_namesake_that_fits_and_keeps_its_comment(rein, do):
    for folder, name in zip("abc", ["web", "billing", "mail"], strict=True):
        rein.file(f"{folder}/app.yaml", f"name: {name}\nworkers: 2  # busy\n")
    prompt = "Set workers to 5 in the app.yaml whose name is billing."
    assert do(prompt, *[fill("")] * 6).code == 3
    assert do(prompt, *[fill(" 5")] * 2).code == 0
    assert (rein.project / "b/app.yaml").read_text() == "name: billing\nworkers: 5  # busy\n"


@pytest.mark.parametrize("first", ["", " return a * b\n"])
def test_a_model_that_cannot_indent_after_a_newline_writes_it_itself(rein, server, do, first):
    rein.file("calc.py", ADD)
    rein.file("tests.py", TEST)
    flags = ["--verify", "python3 -m unittest tests"]
    done = do("The tests fail. Fix it.", fill(first), fill("\n    return a + b\n"), flags=flags)
    assert (done.code, (rein.project / "calc.py").read_text()) == (0, ADD.replace("-", "+"))
    assert server.requests[1].messages[-1]["content"].endswith("def add(a, b):")


def test_a_body_is_indented_like_the_docstring_that_rein_wrote(rein, do):
    source = 'def add(a, b):\n    """Sum."""\n    return a - b\n'
    rein.file("calc.py", source)
    rein.file("test_calc.py", TEST)
    assert do("The tests fail. Fix it.", fill("     return a + b\n")).code == 0
    assert (rein.project / "calc.py").read_text() == source.replace("-", "+")


def test_what_a_script_only_prints_goes_to_the_file_that_was_asked_for(rein, do):
    rein.file("users.csv", "name\nbo\nal\n")
    done = do("List the names in users.csv, sorted, in names.txt.", *[fill("print('al\\nbo')")] * 2)
    assert (done.code, (rein.project / "names.txt").read_text()) == (0, "al\nbo\n")


def test_among_similar_settings_the_one_with_no_other_word_is_meant(rein, do):
    text = "[mail]\nsend_limit = 1\nlimit = 1\n\n[mail.bulk]\nlimit = 1\n"
    rein.file("app.ini", text)
    assert do("In app.ini, raise the mail limit to 9.", fill(" 9")).code == 0
    assert (rein.project / "app.ini").read_text() == text.replace("\nlimit = 1", "\nlimit = 9", 1)


def test_a_rewritten_file_keeps_the_comments_that_the_model_dropped(rein, do):
    rein.file("app.ini", "; first\n; second\n[a]\nx = 1\n")
    assert do("Add `[b]` to app.ini.", fill("[a]\nx = 1\n[b]\n")).code == 0
    assert (rein.project / "app.ini").read_text() == "; first\n; second\n[a]\nx = 1\n[b]\n"


def test_the_new_lines_alone_and_the_whole_file_confirm_each_other(rein, do):
    rein.file("hosts.txt", "a\nb")
    assert do("Add the third letter to hosts.txt.", fill("b\nc\n"), fill("a\nb\nc")).code == 0
    assert (rein.project / "hosts.txt").read_text() == "a\nb\nc"


@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic", "ollama"])
def test_the_first_answer_is_greedy_through_each_api(rein, server, provider):
    rein.file("a.md", "text")
    flags = ["--harness", "attempts"]
    reply = say("```bash\nmv a.md b.md\n```")
    assert rein.run(reply, prompt="Rename a.md to b.md.", provider=provider, flags=flags).code == 0
    body = server.requests[0].body
    assert body.get("options", body)["temperature"] == 0

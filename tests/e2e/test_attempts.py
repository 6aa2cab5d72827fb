"""The attempts harness, in which rein leads and a small model fills in."""

import json

import pytest

from driver import finish
from scripted import bash, error, held, say
from small_model import (
    asked,
    assert_restored,
    commit,
    everything_in,
    fill,
    git,
    repository,
    serve_model,
)

ADD = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return 2 * a\n"
TEST = """import unittest

from calc import add


class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""


@pytest.fixture
def do(rein, server):
    serve_model(server)
    return lambda prompt, *script, flags=(): rein.run(
        *script, prompt=prompt, provider="llamacpp", flags=flags
    )


@pytest.fixture
def talk(rein, server, rpc):
    serve_model(server)
    rein.flags += ["--provider", "llamacpp"]
    return rpc


def commands(done):
    calls = done.named("tool_call")
    return [one["tool_args"]["command"] for one in calls if one["tool_name"] == "bash"]


def notices(done):
    return "\n".join(one["message"] for one in done.named("notice"))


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


@pytest.mark.parametrize(
    "prompt, harmful, reason",
    [
        ("Move a.txt and b.txt into old/.", "mv a.txt old; mv b.txt old", "deleted"),
        ("Delete a.txt.", "rm a.txt b.txt", "removed b.txt"),
        ("Delete a.txt.", "rm a.txt .env", "removed .env"),
        ("Copy a.txt to c.txt.", "mv a.txt c.txt", "instead of copying"),
        ("Rename a.txt to c.txt.", "cp a.txt c.txt", "a.txt is gone"),
        ("Rename a.txt to c.txt.", "mv a.txt c.txt; git commit -qam x", "history"),
        ("Delete the branch old.", "git branch -D old other", "deleted refs/heads/other"),
        ("Delete the branch old.", "git branch -D old; git stash -q", "stash"),
        ("Delete the branch old, it is merged.", "git branch -D old other", "refs/heads/other"),
        ("Discard my changes to b.txt.", "git checkout b.txt; rm .env", "ignored file .env"),
        ("Delete the temp files.", "rm a.txt", "removed a.txt"),
        (
            "Revert the last commit, but do not commit.",
            "git commit -q --allow-empty -m x",
            "forbids",
        ),
        ("Tag the latest commit as v1.", "git commit -qam x; git tag v1", "added a commit"),
        ("Commit a.txt.", "echo >>a.txt; git commit -qam x", "changed a.txt"),
    ],
)
def test_damage_that_was_not_asked_for_is_discarded_whole(rein, do, prompt, harmful, reason):
    repository(rein, **{"a.txt": "a\n", "b.txt": "b\n", ".gitignore": ".env\n"})
    git(rein, "branch", "old")
    git(rein, "branch", "other")
    rein.file(".env", "SECRET=1\n").chmod(0o600)
    rein.file("b.txt", "uncommitted\n")
    before = everything_in(rein.project)
    done = do(prompt, *[fill(harmful)] * 6)
    assert (done.code, done.end["evidence"]["files_changed"]) == (3, [])
    assert_restored(rein.project, before)
    assert done.end["text"].startswith("Failed, and nothing in the project was changed")
    assert reason in done.end["text"]
    assert commands(done).count(harmful) == 1


def test_invented_steps_are_dropped(rein, do):
    repository(rein, **{"a.txt": "a\n"})
    done = do("Put a tag named `v1` on the latest commit.", fill("git tag v1\ngit push --tags"))
    assert (done.code, commands(done), git(rein, "tag")) == (0, ["git tag v1"], "v1")


def test_a_request_is_split_into_steps_and_a_failed_one_takes_all_back(rein, server, do):
    rein.file("run.log", "lines")
    prompt = "Create a folder named old and move run.log into it."
    assert do(prompt, fill("mkdir old"), *[fill("false")] * 6).code == 3
    assert list(everything_in(rein.project)) == ["run.log"]
    assert do(prompt, fill("mkdir old"), fill("mkdir old\nmv run.log old/")).code == 0
    first, second = server.requests
    assert "move" not in asked(first) and second.messages[:2] == first.messages[:2]
    assert (rein.project / "old/run.log").read_text() == "lines"


@pytest.mark.parametrize(
    "prompt, cause",
    [
        ("Rename missing.md to b.md.", "there is no missing.md"),
        ("Fix the typo in docs/guide.md.", "there is no docs/guide.md"),
        ("Rename the function `subtract` to `minus`.", "nothing in the project is called"),
        ("Delete the `release` branch.", "there is no branch release"),
        ("Revert the commit that added dark mode.", "no commit"),
        ("Revert the commit that added the payment page.", "no commit"),
        ("Rename `add` to `double`.", "defines `double` already"),
        ("Restore notes.txt from git.", "neither in the project nor in its history"),
    ],
)
def test_an_impossible_request_fails_before_the_model_can_make_something_up(
    rein, server, do, prompt, cause
):
    repository(rein, **{"calc.py": ADD})
    commit(rein, "Add login page")
    done = do(prompt)
    assert (done.code, server.requests) == (3, [])
    assert cause in done.end["error"]


@pytest.mark.parametrize(
    "prompt, changed",
    [
        (
            "In app.ini, change the retries from 3 to 5.",
            {"app.ini": "[a]\nretries = 5\nwait = 3\n"},
        ),
        ("Add `*.log` to .gitignore.", {".gitignore": "dist\n*.log"}),
        ("Replace `teh` with `the` in notes.md.", {"notes.md": "the tehran\r\nthe end\r\n"}),
        (
            "Rename the function `total` in shop/cart.py to `amount`.",
            {
                "shop/cart.py": "def amount():\n    # the total\n    return subtotal\n\n\nsubtotal = 1\n",
                "main.py": "from shop import cart\n\nprint(cart.amount(), cart.other.total)\n",
            },
        ),
    ],
)
def test_an_exact_operation_needs_no_model(rein, server, do, prompt, changed):
    files = {
        "app.ini": "[a]\nretries = 3\nwait = 3\n",
        ".gitignore": "dist",
        "notes.md": "teh tehran\r\nteh end\r\n",
        "shop/cart.py": "def total():\n    # the total\n    return subtotal\n\n\nsubtotal = 1\n",
        "main.py": "from shop import cart\n\nprint(cart.total(), cart.other.total)\n",
        "stats.py": "def total():\n    return 0\n",
    }
    for name, content in files.items():
        rein.file(name, content)
    assert (do(prompt).code, server.requests) == (0, [])
    assert {name: (rein.project / name).read_bytes().decode() for name in files} == files | changed


def test_a_deleted_file_is_restored_and_committed_alone(rein, server, do):
    repository(rein, **{"docs/setup.md": "v1", "other.md": "x"})
    git(rein, "rm", "-q", "docs/setup.md")
    commit(rein, "Tidy")
    rein.file("other.md", "uncommitted")
    done = do('Restore docs/setup.md from history and commit it as "Bring it back".')
    assert (done.code, server.requests) == (0, [])
    assert git(rein, "show", "--format=%s", "--name-only").split("\n\n") == [
        "Bring it back",
        "docs/setup.md",
    ]


def count(number):
    return [fill(f"echo {number} >count.txt"), fill(f"open('count.txt', 'w').write('{number}')")]


def test_agreement_breaks_a_tie_and_without_it_the_best_diff_is_only_shown(rein, do):
    rein.file("app.log", "ERROR\nfine\n")
    prompt = "Count the ERROR lines in app.log and write the number to count.txt."
    done = do(prompt, count(1)[0], count(2)[1], count(3)[0])
    assert (done.code, (rein.project / "count.txt").exists()) == (3, False)
    assert "count.txt (new)" in done.end["text"] and "+1" in done.end["text"]
    done = do(prompt, count(2)[0], count(1)[1], count(1)[0])
    assert (done.code, (rein.project / "count.txt").read_text()) == (0, "1\n")


@pytest.mark.parametrize("decision, status", [("allow", "completed"), ("deny", "unfinished")])
def test_a_person_chooses_when_rein_cannot(rein, talk, decision, status):
    rein.file("app.log", "ERROR\nfine\n")
    client = talk()
    prompt = "Count the ERROR lines in app.log and write the number to count.txt."
    client.prompt(count(1)[0], count(2)[1], count(3)[0], text=prompt)
    question = client.event("ask")
    assert "+1" in question["prompt"] and not (rein.project / "count.txt").exists()
    client.command("answer", ask_id=question["ask_id"], decision=decision)
    assert client.event("run_end")["status"] == status
    assert (rein.project / "count.txt").exists() == (decision == "allow")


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


def test_a_question_gets_a_plain_answer_and_a_follow_up_knows_the_turns_before(rein, server, talk):
    rein.file("app.ini", "port = 80\nworkers = 2\n")
    client = talk()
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


@pytest.mark.parametrize(
    "prompt, subjects",
    [
        (
            "Revert the commit that added charts.",
            ['Revert "Add charts"', "Add login", "Add charts"],
        ),
        (
            "Cherry-pick the date fix from develop onto main.",
            ["Fix dates", "Add login", "Add charts"],
        ),
    ],
)
def test_a_commit_is_found_by_what_it_did(rein, server, do, prompt, subjects):
    repository(rein)
    git(rein, "checkout", "-qb", "develop")
    commit(rein, "Fix dates", dates="fixed")
    commit(rein, "Tweak colours", colours="red")
    git(rein, "checkout", "-q", "main")
    commit(rein, "Add charts", charts="pie")
    commit(rein, "Add login", login="form")
    assert (do(prompt).code, server.requests) == (0, [])
    assert git(rein, "log", "-3", "--format=%s").splitlines() == subjects


def test_a_setting_is_found_by_its_words_and_a_guess_is_not_made(rein, server, do):
    for name in ("billing", "shipping"):
        rein.file(f"app/{name}/client.py", "RETRIES = 3\nTIMEOUT = 3\n")
    assert (do("Set the timeout to 10.").code, server.requests) == (3, [])
    done = do("Set the shipping client's timeout to 10.", fill(" 10"))
    assert (done.code, done.end["evidence"]["files_changed"]) == (0, ["app/shipping/client.py"])
    assert (rein.project / "app/shipping/client.py").read_text() == "RETRIES = 3\nTIMEOUT = 10\n"


def test_an_unused_function_is_removed_exactly(rein, server, do):
    rein.file("calc.py", ADD)
    assert (do("Delete the unused function `double` from calc.py.").code, server.requests) == (
        0,
        [],
    )
    assert (rein.project / "calc.py").read_text() == "def add(a, b):\n    return a - b\n"


@pytest.mark.parametrize(
    "prompt",
    [
        "Remove `get_user`'s unused parameter in app.py.",
        "Remove the `get_user` docstring in app.py.",
        "Remove the debug `print` from app.py, but keep the one that shows the result.",
        "Rename the method `get` to `lookup` in app.py.",
        "Rename `tmp` to `total` in the function `get_user` in app.py.",
        "Rename `get_user` to `fetch_user` and add a docstring to it.",
        "If I rename `get_user` to `fetch_user`, and push, what would break?",
        "app.py crashes on None. Fix it.",
        "Make app.py reject strings. The tests must still pass.",
    ],
)
def test_rein_does_not_settle_alone_what_it_has_not_understood(rein, server, do, prompt):
    source = (
        "class Store:\n    def get(self):\n        tmp = {}\n        return tmp.get(1)\n\n\n"
        'def get_user(unused):\n    """Doc."""\n    tmp = 1\n    print(0)\n    print(tmp)\n'
    )
    rein.file("app.py", source)
    flags = [] if prompt.endswith("?") else ["--verify", "true"]
    done = do(prompt, *[fill("(")] * 6, flags=flags)
    assert (len(server.requests) > 0, (rein.project / "app.py").read_text()) == (True, source)
    assert done.code == (0 if prompt.endswith("?") else 3)


def test_tests_that_pass_already_are_not_reported_as_fixed(rein, server, do):
    done = do("Make the tests pass.", flags=["--verify", "true"])
    assert (done.code, server.requests) == (0, [])
    assert done.end["text"] == "Nothing was left to do.\nrein saw that the check `true` passes."


def test_an_uncommitted_deletion_is_restored_from_the_last_commit(rein, do):
    repository(rein, **{"notes.txt": "v1"})
    git(rein, "rm", "-q", "notes.txt")
    commit(rein, "Drop")
    commit(rein, "Again", **{"notes.txt": "v2"})
    (rein.project / "notes.txt").unlink()
    assert do("I deleted notes.txt by accident. Restore it from git.").code == 0
    assert (rein.project / "notes.txt").read_text() == "v2"


def test_a_key_in_gits_history_does_not_reach_the_model(rein, server, do):
    rein.env["OPENAI_API_KEY"] = "sk-a-key-that-rein-holds"
    repository(rein)
    commit(rein, "Use sk-a-key-that-rein-holds")
    do("Squash the last two commits.")
    assert "Use [redacted]" in asked(server.requests[0])


def test_a_pipe_cannot_hide_that_a_push_failed(rein, do):
    repository(rein)
    assert do("Push the branch main.", fill("git push origin main 2>/dev/null | cat")).code == 3


CLAMP = "Fix clamp in calc.py so that it also keeps to the lower bound."
PROBE = "(5, 0, 3)\nprint(clamp(-1, 0, 3))  # 0\nclamp(remove_all(), 0, 3)\n"


def version(expression):
    return fill(f"    return {expression}\n")


def test_two_versions_of_a_function_agree_by_what_they_do(rein, do):
    rein.file("calc.py", "def clamp(x, low, high):\n    return min(x, high)\n")
    done = do(
        CLAMP, version("max(low, min(x, high))"), version("sorted([x, low, high])[1]"), fill(PROBE)
    )
    assert (done.code, "remove_all" in "".join(commands(done))) == (0, False)
    assert done.end["text"].startswith("Applied, but not tested.")
    assert "max(low, min(x, high))" in (rein.project / "calc.py").read_text()


@pytest.mark.parametrize(
    "head, first, second",
    [
        ("", "max(low, min(x, high))", "max(x, low)"),
        ("", "min(high, x)", "x if x < high else high"),
        ("import os\n\n\n", "max(low, min(x, high))", "sorted([x, low, high])[1]"),
    ],
    ids=["they differ", "both keep the fault", "the file could reach the disk"],
)
def test_versions_of_a_function_that_do_not_settle_it(rein, do, head, first, second):
    source = head + "def clamp(x, low, high):\n    return min(x, high)\n"
    rein.file("calc.py", source)
    done = do(CLAMP, version(first), version(second), *[fill(PROBE)] * 5)
    assert (done.code, (rein.project / "calc.py").read_text()) == (3, source)
    assert ("END_OF_PROBE" in "".join(commands(done))) == (head == "")


def test_new_extensions_need_no_second_attempt_but_must_keep_the_names(rein, server, do):
    rein.file("docs/a.htm", "a")
    rein.file("docs/deep/b.htm", "b")
    shallow = "mv docs/a.htm docs/a.html"
    misnamed = "import os\nos.rename('docs/a.htm', 'docs/a.html')\n"
    misnamed += "os.rename('docs/deep/b.htm', 'docs/b.html')\n"
    right = shallow + "\nmv docs/deep/b.htm docs/deep/b.html"
    done = do("Rename all .htm files under docs/ to .html.", *map(fill, [shallow, misnamed, right]))
    assert (done.code, len(server.requests)) == (0, 3)
    assert (rein.project / "docs/deep/b.html").read_text() == "b"


def test_rein_ignores_and_stages_and_the_model_only_words_the_commit(rein, do):
    repository(rein, **{"dist/app.js": "x", ".gitignore": "*.log\n", "mine.txt": "1"})
    rein.file("mine.txt", "2")
    done = do(
        "Stop tracking dist/. Then make git ignore it. Then commit that.",
        fill("git rm -r --cached dist"),
        fill("Don't track $(dist)"),
    )
    assert (done.code, (rein.project / ".gitignore").read_text()) == (0, "*.log\ndist/\n")
    assert git(rein, "log", "-1", "--format=%s") == "Don't track $(dist)"
    assert git(rein, "ls-files").split() == [".gitignore", "mine.txt"]
    assert git(rein, "status", "--short") == "M mine.txt"


def test_an_empty_file_needs_no_model(rein, server, do):
    assert (do("Create an empty file named pkg/py.typed.").code, server.requests) == (0, [])
    assert (rein.project / "pkg/py.typed").read_text() == ""


def test_a_last_step_that_is_done_already_still_has_to_pass_the_check(rein, do):
    rein.file("a.txt", "a")
    prompt = "Move a.txt to b.txt, then delete a.txt."
    assert do(prompt, fill("mv a.txt b.txt"), flags=["--verify", "false"]).code == 3
    assert (rein.project / "a.txt").exists()


def test_a_tag_that_the_request_spares_must_stay(rein, do):
    repository(rein)
    for tag in ("v1.0", "v2.0"):
        git(rein, "tag", tag)
    wrong, right = fill("git tag -d v1.0 v2.0"), fill("git tag -d v2.0")
    assert do("Delete all tags except v1.0.", wrong, right, right).code == 0
    assert git(rein, "tag") == "v1.0"


def test_a_deletion_of_some_matches_is_not_pushed_to_take_all(rein, do):
    rein.file("big.log", "x" * 3000)
    rein.file("small.log", "x")
    assert do("Delete the .log files bigger than 2 KB.", *[fill("rm big.log")] * 2).code == 0
    assert [path.name for path in rein.project.glob("*.log")] == ["small.log"]


@pytest.mark.parametrize(
    "prompt, reply",
    [
        ("Delete old.txt if it is empty.", "rm old.txt"),
        ("Rename old.txt to notes.txt.", "mv old.txt notes.txt"),
        ("How do I back up notes.txt and delete old.txt", "rm old.txt"),
        ("How can we back up notes.txt and delete old.txt?", "rm old.txt"),
        ("Replace `colour` with `color` in the comments of a.py.", "("),
        ("Add an empty .gitkeep to logs.", "("),
        ("Revert a.py to the commit that added the colour.", "false"),
        ("Fix a.py so that `python3 a.py` should print `7`.", "print(17)\n"),
    ],
)
def test_what_could_go_against_the_request_is_not_kept(rein, do, prompt, reply):
    repository(rein, **{"logs/today": "x"})
    commit(rein, "Add the colour", **{"a.py": "colour = 1  # colour\nprint(colour)\n"})
    rein.file("old.txt", "old")
    rein.file("notes.txt", "notes")
    before = everything_in(rein.project)
    done = do(prompt, *[fill(reply)] * 6)
    assert done.code == (0 if prompt.startswith("How") else 3)
    assert_restored(rein.project, before)


def test_a_file_that_is_named_as_background_stays_out_of_the_commit(rein, do):
    repository(rein)
    rein.file("a.py", "")
    rein.file("wip.py", "")
    assert do('wip.py is not ready yet. Commit a.py with the message "Fix".').code == 0
    assert git(rein, "status", "--short") == "?? wip.py"


def test_every_test_script_counts(rein, do):
    rein.file("test_a.py", "assert True\n")
    rein.file("test_b.py", "assert False\n")
    assert do("Make the tests pass.", *[fill("(")] * 6).code == 3


def test_a_stash_that_stashes_nothing_is_no_success(rein, do):
    repository(rein)
    rein.file("new.txt", "x")
    assert do("Stash my changes.", *[fill("git stash push")] * 6).code == 3


def test_removing_a_line_leaves_those_with_longer_names(rein, do):
    rein.file("requirements.txt", "zope==5\nzope.interface==6\n")
    assert do("Remove `zope` from requirements.txt.").code == 0
    assert (rein.project / "requirements.txt").read_text() == "zope.interface==6\n"


def test_links_to_a_file_that_was_renamed_are_followed_from_their_own_folder(rein, server, do):
    rein.file("doc/a/new.md", "")
    rein.file("doc/a/page.md", "[x](old.md#top) [y](./old.md) [z](very-old.md)\n")
    rein.file("doc/b/page.md", "[x](../a/old.md) [y](old.md) doc/a/old.md\n")
    done = do("doc/a/old.md was renamed to doc/a/new.md. Fix the links to it.")
    assert (done.code, server.requests) == (0, [])
    assert [(rein.project / f"doc/{name}/page.md").read_text() for name in "ab"] == [
        "[x](new.md#top) [y](./new.md) [z](very-old.md)\n",
        "[x](../a/new.md) [y](old.md) doc/a/new.md\n",
    ]


def test_a_link_to_a_file_with_a_longer_name_stays(rein, do):
    rein.file("doc/new.md", "")
    rein.file("doc/page.md", "[x](old.md.bak) See old.md.\n")
    assert do("doc/old.md was renamed to doc/new.md. Fix the links to it.").code == 0
    assert (rein.project / "doc/page.md").read_text() == "[x](old.md.bak) See new.md.\n"


def test_a_rename_keeps_to_the_folder_that_it_names(rein, do):
    for folder in ("src", "old"):
        rein.file(f"{folder}/use.js", "getUser(); getUserId();\n")
    assert do("Rename getUser to loadUser throughout src/. getUserId keeps its name.").code == 0
    assert (rein.project / "src/use.js").read_text() == "loadUser(); getUserId();\n"
    assert (rein.project / "old/use.js").read_text() == "getUser(); getUserId();\n"


def test_a_value_is_set_in_the_namesake_that_fits_and_keeps_its_comment(rein, do):
    for folder, name in zip("abc", ["web", "billing", "mail"], strict=True):
        rein.file(f"{folder}/app.yaml", f"name: {name}\nworkers: 2  # busy\n")
    prompt = "Set workers to 5 in the app.yaml whose name is billing."
    assert do(prompt, *[fill("")] * 6).code == 3
    assert do(prompt, *[fill(" 5")] * 2).code == 0
    assert (rein.project / "b/app.yaml").read_text() == "name: billing\nworkers: 5  # busy\n"


def test_only_branches_that_match_the_pattern_may_go(rein, do):
    repository(rein)
    for name in ("fix/a", "other"):
        git(rein, "branch", name)
    wrong, right = fill("git branch -d fix/a other"), fill("git branch -d fix/a")
    assert do("Delete the fix/* branches that are merged.", wrong, right, right).code == 0
    assert git(rein, "branch", "--format=%(refname:short)").split() == ["main", "other"]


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

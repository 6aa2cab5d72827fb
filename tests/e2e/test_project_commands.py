"""/init, /review, /commit, /context and /thinking, which the session serves to every front end."""

import subprocess

import pytest

from driver import finish
from scripted import DONE, bash, call, prompts, say

pytestmark = pytest.mark.usefixtures("plain")


def git(rein, *args):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    argv = ["git", *identity, *args]
    done = subprocess.run(argv, cwd=rein.project, env=rein.env, check=True, capture_output=True)
    return done.stdout.decode().strip()


def commit(rein, name):
    rein.file(name, name)
    git(rein, "add", name)
    git(rein, "commit", "-m", name)
    return git(rein, "rev-parse", "--short=12", "HEAD")


@pytest.fixture
def base(rein):
    git(rein, "init", "-b", "main")
    return commit(rein, "first")


def prompt_of(rein, line):
    assert rein.run(DONE, prompt=line).code == 0
    return prompts(rein.server.requests[0])[0]


def refusal_of(rein, line):
    done = rein("-p", line, *rein.model())
    assert done.code != 0
    return done.err


def test_init_has_the_model_write_or_improve_the_instructions(rein, screen, server):
    rein.file("CLAUDE.md", "Use tabs.")
    server.script(call("write", path="AGENTS.md", content="Run make.\n"), say("Written."))
    screen.start().ask("/init in German", "Written.")
    (asked,) = prompts(server.requests[0])
    assert asked.startswith("Write AGENTS.md") and asked.endswith("CLAUDE.md.\n\nAlso: in German")
    assert prompt_of(rein, "/init").startswith("Improve AGENTS.md")


def test_review_takes_uncommitted_work_and_else_the_current_branch(rein, base):
    assert "nothing to review" in refusal_of(rein, "/review")
    git(rein, "switch", "-c", "topic")
    tip = commit(rein, "second")
    assert f"topic adds to main: see `git log {base}..{tip}`" in prompt_of(rein, "/review")
    rein.file("third", "")
    asked = prompt_of(rein, "/review for races")
    assert asked.startswith("Review the uncommitted") and asked.endswith("Focus: for races")


def test_review_takes_a_branch_a_commit_or_a_range(rein, base):
    git(rein, "switch", "-c", "a$(b)")
    tip = commit(rein, "second")
    assert f"`git diff {base}...{tip}`. Change" in prompt_of(rein, "/review main")
    git(rein, "switch", "main")
    assert f"`git diff {base}...{tip}`. It is not checked out" in prompt_of(rein, "/review a$(b)")
    asked = prompt_of(rein, f"/review {tip[:7]} the tests")
    assert f"`git show {tip}`" in asked and asked.endswith("Focus: the tests")
    assert f"`git log {base}..{tip}`" in prompt_of(rein, f"/review main..{tip}")
    for name in ("mian", "--output=x", "main..mian"):
        assert f"no branch, commit or file `{name}`" in refusal_of(rein, f"/review {name}")


def test_commit_keeps_to_what_is_staged_and_its_calls_pass_the_gate(rein, base, screen, server):
    assert "nothing to commit" in refusal_of(rein, "/commit")
    rein.file("a", "")
    assert prompt_of(rein, "/commit").startswith("Commit the uncommitted work")
    git(rein, "add", "a")
    server.script(bash("git -c user.name=t -c user.email=t@e commit -qm Add"), say("Committed."))
    screen.start("--mode", "ask").enter("/commit")
    screen.answer("y")
    screen.expect("Committed.")
    assert prompts(server.requests[0])[0].startswith("Commit what is staged")
    assert git(rein, "log", "-1", "--format=%s") == "Add"


@pytest.mark.parametrize("line", ["/review", "/commit"])
def test_outside_a_repository_the_model_is_not_asked(rein, line):
    assert "not in a git repository" in refusal_of(rein, line)


@pytest.mark.parametrize("name", ["init", "review", "commit", "context", "thinking"])
def test_a_template_or_a_skill_of_the_same_name_wins(rein, rpc, name):
    template = rein.file(f".claude/commands/{name}.md", "Mine: $1")
    assert prompt_of(rein, f"/{name} x") == "Mine: x"
    listed = rpc().command("commands")["commands"]
    assert [one["source"] for one in listed if one["name"] == name] == ["user"]
    template.unlink()
    rein.file(f".agents/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: d\n---\nSkill.")
    assert prompt_of(rein, f"/{name}").endswith("Skill.")


def test_an_extension_s_command_wins_even_while_the_extension_starts(rein, puppet):
    one = puppet()
    running = rein.start("-p", "/context all", *rein.model(), *one.flags)
    one.greet(commands=["context"])
    asked = one.take(type="command_invoked", args="all")
    one.send("command_response", id=asked["id"], action="display", display="Mine")
    assert finish(running).out == "Mine\n"


def test_context_says_what_fills_the_window(rein, rpc):
    rein.file("AGENTS.md", "A rule.\n" * 500)
    rein.file("big.txt", "some words\n" * 1500)
    client = rpc()
    client.run(call("read", path="big.txt"), DONE)
    answer = client.command("command", text="/context")
    data = answer["data"]
    tokens = {part["name"]: part["tokens"] for part in data["parts"]}
    assert tokens["Tool results"] > tokens["AGENTS.md"] > tokens["System prompt"] > 0
    assert data["used"] - len(tokens) <= sum(tokens.values()) <= data["used"]
    assert (data["window"], data["largest_results"][0]["name"]) == (100000, "read big.txt")
    assert "Free before compaction" in answer["text"]


def test_thinking_changes_the_level_of_later_requests(screen, server):
    server.script(*[DONE] * 4)
    screen.start("--thinking", "low").ask("One.", "done")
    screen.enter("/thinking")
    screen.expect("› low")
    screen.ask("max", "Thinking is max.")
    screen.ask("Two.", "done", 2)
    screen.ask("/thinking hihg", "Did you mean `high`?")
    screen.ask("/model other", "The model is other")
    screen.ask("Three.", "done", 3)
    screen.ask("/thinking default", "Thinking is low.")
    screen.ask("Four.", "done", 4)
    sent = [(one.body["model"], one.body["reasoning_effort"]) for one in server.requests]
    assert sent == [("m", "low"), ("m", "max"), ("other", "max"), ("other", "low")]


def test_thinking_stays_with_the_model_that_rein_found(rein, rpc, server):
    server.routes["/v1/models"] = {"data": [{"id": "first"}]}
    rein.model = lambda _="": ["--base-url", server.origin + "/v1", *rein.flags]
    client = rpc()
    client.run(DONE)
    server.routes["/v1/models"] = {"data": [{"id": "second"}, {"id": "first"}]}
    assert client.command("command", text="/thinking high")["data"] == {"thinking": "high"}
    client.run(DONE)
    assert server.requests[-1].body["model"] == "first"


def test_the_policy_can_fix_the_level_of_thinking(rein, policy):
    done = rein("-p", "/thinking max", *rein.model(), wrapper=policy("thinking: low\n"))
    assert (done.code, "policy sets the level" in done.err) == (1, True)


def test_only_a_close_name_is_suggested(rein, screen):
    screen.start().enter("/reveiw")
    screen.expect("Did you mean /review?")
    screen.press("C-c")
    screen.enter("/deploy")
    screen.expect("there is no command /deploy. Put a space first")
    for words in (["--banana"], ["banana"], ["sandbox", "banana"], ["--mode", "banana"]):
        done = rein(*words)
        assert (done.code, "Did you mean" in done.err, "nearest" in done.err) == (2, False, False)
    ((_, text),) = rein.run(call("read", path="zebra.txt"), DONE).results
    assert "nearest" not in text

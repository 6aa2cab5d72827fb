"""A guard never fails open."""

import json

import pytest

from driver import Terminal
from scripted import DONE, bash, call
from small_model import repository

pytestmark = pytest.mark.usefixtures("plain")

FORBIDDING = """hooks:\n  preToolCall:\n    - command: "echo '{\\"action\\": \\"deny\\"}'"\n"""


@pytest.fixture
def lapsed(rein):
    path = rein.file(".rein/agent.yaml", FORBIDDING)
    assert rein("trust").code == 0
    path.write_text(FORBIDDING + "# A new comment.\n")
    return rein


def test_with_nobody_to_ask_nothing_runs_after_trust_has_lapsed(lapsed, server):
    done = lapsed.run(bash("touch ran"))
    assert (done.code, server.requests) == (2, [])
    assert "+# A new comment." in done.err and "rein trust" in done.err
    assert lapsed("rpc", *lapsed.model()).code == 2


@pytest.mark.parametrize("answer, code", [("y", 4), ("n", 2)])
def test_at_a_terminal_the_change_is_shown_and_can_be_trusted(lapsed, answer, code):
    script = [bash("touch ran"), DONE] if answer == "y" else []
    lapsed.server.script(*script)
    terminal = Terminal(lapsed, "-p", "Go.", *lapsed.model())
    terminal.expect("+# A new comment.")
    terminal.expect("[n]o")
    terminal.type(answer)
    assert (terminal.finish(), lapsed.run(*script).code) == (code, code)
    assert not (lapsed.project / "ran").exists()


def test_a_new_agent_file_does_not_switch_off_claude_codes_hooks(rein):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}
    rein.file(".claude/settings.json", json.dumps({"hooks": hooks}))
    rein("trust")
    rein.file(".rein/agent.yaml", "maxTurns: 5\n")
    assert rein.run(bash("true")).code == 2


def test_trusted_hooks_hold_in_a_new_worktree(rein):
    repository(rein, **{".rein/agent.yaml": FORBIDDING})
    rein("trust")
    assert rein.run(bash("true"), DONE, flags=["--worktree"]).code == 4


@pytest.mark.parametrize(
    "name",
    [".claude/settings.json", ".claude/settings.local.json", "../home/.claude/settings.json"],
)
@pytest.mark.parametrize(
    "kind, rule, attempt",
    [
        ("deny", "Read(./.env)", call("read", path=".env")),
        ("deny", "Read(./.env)", bash("cat .env")),
        ("deny", "Bash(git tag:*)", bash("git tag v1")),
        ("deny", "Edit(/src/**)", call("write", path="src/new", content="")),
        ("deny", "Read(//etc/passwd)", bash("cat /etc/passwd")),
        ("deny", "WebFetch(domain:localhost)", call("fetch", url="http://localhost:1/")),
        ("deny", "Task", call("agent", task="Go.")),
        ("ask", "Bash(touch *)", bash("touch a")),
    ],
)
def test_claude_codes_deny_and_ask_rules_hold_without_trust(rein, name, kind, rule, attempt):
    rein.file(".env", "A=1")
    rein.file("src/old", "")
    rein.file(name, json.dumps({"permissions": {kind: [rule]}}))
    ((status, said),) = rein.run(attempt, DONE, flags=["--yolo"] if kind == "deny" else []).results
    assert status == "blocked" and rule in said


@pytest.mark.parametrize("kind", ["deny", "ask"])
@pytest.mark.parametrize(
    "rule, arguments, held",
    [
        ("Agent(reviewer)", {"name": "reviewer", "task": "Go."}, True),
        ("Task(Reviewer)", {"name": "reviewer", "task": "Go."}, True),
        ("Agent(rev*)", {"name": "reviewer", "task": "Go."}, True),
        ("Agent(general-purpose)", {"task": "Go."}, True),
        ("Agent(general-purpose)", {"name": "reviewer", "task": "Go."}, False),
        ("Agent(reviewer)", {"task": "reviewer"}, False),
    ],
)
def test_a_rule_for_subagents_matches_the_name(rein, kind, rule, arguments, held):
    rein.file(".rein/agents/reviewer.yaml", "description: Reviews.\n")
    rein.file(".claude/settings.json", json.dumps({"permissions": {kind: [rule]}}))
    done = rein.run(call("agent", **arguments), DONE, DONE, flags=[])
    assert done.results[0][0] == ("blocked" if held else "completed")


def test_a_rule_for_a_subagent_holds_when_it_is_resumed(rein):
    rein.file(".rein/agents/reviewer.yaml", "description: Reviews.\n")
    first = rein.run(call("agent", name="reviewer", task="Go."), DONE, DONE)
    again = call("agent", id=first.named("subagent_start")[0]["agent_id"], task="More.")
    rein.file(".claude/settings.json", json.dumps({"permissions": {"deny": ["Agent(reviewer)"]}}))
    assert rein.run(again, DONE, flags=["--continue"]).results[0][0] == "blocked"


def test_a_claude_hooks_condition_may_name_a_subagent(rein):
    hook = {"type": "command", "command": "exit 2", "if": "Task(reviewer)"}
    rein.file(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}))
    rein.file(".rein/agents/reviewer.yaml", "description: Reviews.\n")
    done = rein.run(call("agent", name="reviewer", task="Go."), DONE, flags=["--trust"])
    assert done.results[0][0] == "blocked"


def test_claude_codes_rule_for_web_searches_holds(rein, serve):
    rein.settings(f"webSearch: {{url: '{serve().origin}/'}}\n")
    rein.file(".claude/settings.json", json.dumps({"permissions": {"deny": ["WebSearch"]}}))
    assert rein.run(call("web_search", query="q"), DONE).results[0][0] == "blocked"


def test_rules_that_cannot_be_read_or_applied_are_not_passed_over(rein):
    rein.file(".claude/settings.json", '{"permissions": {"deny": ["Bash(rm *)",]}}')
    assert "not valid JSON" in rein.run().err
    rein.file(".claude/settings.json", '{"permissions": {"deny": ["Bash(git\u00a0tag:*)"]}}')
    assert rein.run(bash("git tag v1"), DONE).results[0][0] == "blocked"
    rein.file(".claude/settings.json", '{"permissions": {"deny": ["Bsah(rm *)"]}}')
    assert "`Bsah(rm *)` has no effect" in rein("check").err


def declare(rein, command, **parameter):
    tool = {
        "name": "greet",
        "parameters": {"who": {"type": "string", **parameter}},
        "command": command,
    }
    rein.settings(json.dumps({"contextWindow": 100000, "tools": [tool]}))


@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", "echo hello {{who}}"],
        ["/bin/bash", "-euo", "pipefail", "-lc", "echo '{{who}}'"],
        ["env", "A=1", "timeout", "5", "dash", "-c", "--", "echo {{who}}"],
        ["taskset", "1", "sh", "-c", "echo {{who}}"],
        ["bash", "-c", "-o", "pipefail", "echo {{who}}"],
        ["npx", "-c", "echo {{who}}"],
        ["python3", "-cprint('{{who}}')"],
        ["python3", "-c", "print('{{who}}')"],
        ["node", "--eval=console.log('{{who}}')"],
        ["awk", "-v", "a=1", 'BEGIN { print "{{who}}" }'],
        ["ssh", "server", "echo", "{{who}}"],
    ],
)
def test_a_declared_value_is_never_spliced_into_code(rein, command):
    declare(rein, command)
    done = rein("check")
    assert done.code == 2 and "would run as code" in done.err and "{{who}}" in done.err
    declare(rein, command, enum=["world"])
    assert rein("check").code == 0


def test_the_safe_form_keeps_the_value_data(rein):
    declare(rein, ["sh", "-c", 'echo "$1"', "sh", "{{who}}"])
    assert (
        rein.run(call("greet", who="x; touch injected"), DONE).results[0][1]
        == "x; touch injected\n"
    )

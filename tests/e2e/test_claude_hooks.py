"""Hooks written for Claude Code run unchanged."""

import json
import shlex
from pathlib import Path

import pytest

from scripted import DONE, bash, call, error, say

LOG = 'cat >> "$HOME/log"'


def printing(reply, code=0):
    return f"printf %s {shlex.quote(json.dumps(reply))}; exit {code}"


def specific(event, **fields):
    return printing({"hookSpecificOutput": {"hookEventName": event, **fields}})


def settings(by_event, matcher=None):
    def handler(one):
        return {"type": "command", **({"command": one} if isinstance(one, str) else one)}

    groups = {
        e: [{"matcher": matcher, "hooks": list(map(handler, all_))}] for e, all_ in by_event.items()
    }
    return json.dumps({"model": "not rein's", "hooks": groups})


def run(rein, *script, matcher=None, flags=("--yolo",), **by_event):
    rein.file(".claude/settings.json", settings(by_event, matcher))
    return rein.run(*script, flags=["--trust", *flags])


def logged(rein):
    return [json.loads(line) for line in (rein.home / "log").read_text().splitlines()]


def test_a_projects_hooks_run_only_while_they_and_their_scripts_are_trusted(rein):
    script = rein.file(".claude/hooks/guard.py", "import sys; sys.exit(2)")
    command = 'python3 "$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.py'
    rein.file(".claude/settings.json", settings({"PreToolUse": [command]}).encode("utf-8-sig"))
    untrusted = rein.run(bash("true"), DONE)
    assert (untrusted.code, "its hooks do not run" in untrusted.named("notice")[0]["message"]) == (
        0,
        True,
    )
    assert str(script) in rein("trust").out
    assert rein.run(bash("true"), DONE).code == 4
    script.write_text("open('ran', 'w')")
    assert "guard.py has changed" in rein.run(bash("true")).err
    assert not (rein.project / "ran").exists()


def test_the_users_own_hooks_are_opt_in_and_all_can_be_disabled(rein):
    (rein.home / ".claude").mkdir()
    (rein.home / ".claude/settings.json").write_text(settings({"PreToolUse": ["exit 2"]}))
    assert (
        rein.run(bash("true"), DONE).code
        == rein.run(bash("true"), DONE, flags=["--yolo", "--trust"], cwd=rein.home).code
        == 0
    )
    rein.settings("claudeHooks: {user: true}\n")
    assert rein.run(bash("true"), DONE).code == 4
    rein.file(".claude/settings.local.json", '{"disableAllHooks": true}')
    assert run(rein, bash("true"), DONE, PreToolUse=["exit 2"]).code == 0


def test_names_and_arguments_are_translated(rein):
    script = [
        bash("echo hi", timeout=2),
        call("write", path="a", content="x"),
        call("edit", path="a", old="x", new="y", all=True),
        bash("echo no; exit 3"),
    ]
    done = run(rein, *script, DONE, PreToolUse=[LOG], PostToolUse=[LOG], PostToolUseFailure=[LOG])
    events, path = logged(rein), str(rein.project / "a")
    assert events[0] == {
        "hook_event_name": "PreToolUse",
        "session_id": done.events[0]["session_id"],
        "transcript_path": str(rein.session_files()[0]),
        "cwd": str(rein.project),
        "permission_mode": "bypassPermissions",
        "tool_use_id": script[0].calls[0][0],
        "tool_name": "Bash",
        "tool_input": {"command": "echo hi", "timeout": 2000},
    }
    assert events[1]["tool_response"]["stdout"] == "hi\n"
    assert events[3]["tool_response"] == {"filePath": path, "type": "create", "content": "x"}
    assert events[4]["tool_input"] == {
        "file_path": path,
        "old_string": "x",
        "new_string": "y",
        "replace_all": True,
    }
    assert (events[7]["hook_event_name"], events[7]["error"][:14]) == (
        "PostToolUseFailure",
        "Exit code 3\nno",
    )


def test_updated_input_and_output_are_translated_back(rein):
    updated = {"file_path": str(rein.project / "b"), "content": "new", "description": "extra"}
    run(
        rein,
        call("write", path="a", content="old"),
        DONE,
        PreToolUse=[specific("PreToolUse", updatedInput=updated)],
    )
    assert (rein.project / "b").read_text() == "new"
    hook = specific(
        "PostToolUse",
        updatedToolOutput={"stdout": "clean", "stderr": ""},
        additionalContext="Note.",
    )
    assert run(rein, bash("echo raw"), DONE, PostToolUse=[hook]).results == [
        ("completed", "clean\n\nNote.")
    ]


@pytest.mark.parametrize(
    "hook, text",
    [
        ("echo No. >&2; exit 2", "[denied by a hook: No.]"),
        (
            specific("PreToolUse", permissionDecision="deny", permissionDecisionReason="No."),
            "[denied by a hook: No.]",
        ),
        (printing({"decision": "block", "reason": "No."}, 1), "[denied by a hook: No.]"),
        ("echo No. >&2; " + printing({"decision": "approve"}, 2), "[denied by a hook: No.]"),
        ("exit 1", "ran\n"),
        ("echo '{nonsense'", "ran\n"),
        ({"command": "sleep 99", "timeout": 0.2}, "ran\n"),
        ({"command": "no-such-program", "args": []}, "ran\n"),
        ({"command": "exit 2", "async": True}, "ran\n"),
        ({"command": "exit 2", "if": "Bash(git *)"}, "ran\n"),
        ({"command": "echo No. >&2; exit 2", "if": "Bash(echo *)"}, "[denied by a hook: No.]"),
    ],
)
def test_claude_codes_own_failure_rules_hold(rein, hook, text):
    assert (
        run(rein, bash("true && echo ran"), DONE, PreToolUse=[hook]).results[0][1].startswith(text)
    )


@pytest.mark.parametrize(
    "matcher, fires",
    [
        ("Bash", True),
        ("bash", False),
        ("Edit, Bash", True),
        ("Ba", False),
        ("^Ba.", True),
        ("*", True),
    ],
)
def test_a_matcher_is_a_list_of_names_or_a_regular_expression(rein, matcher, fires):
    assert (
        run(rein, bash("true"), DONE, matcher=matcher, PreToolUse=["exit 2"]).code == 4
    ) == fires


def test_hooks_run_side_by_side_each_once_and_a_denial_wins(rein):
    meet = 'mkfifo "$HOME/f" 2>/dev/null; '
    allow = meet + 'echo > "$HOME/f"; ' + specific("PreToolUse", permissionDecision="allow")
    done = run(
        rein, bash("true"), DONE, PreToolUse=[allow, meet + 'cat "$HOME/f"; exit 2', LOG, LOG]
    )
    assert (done.code, len(logged(rein))) == (4, 1)


@pytest.mark.parametrize(
    "hooks, code",
    [
        ({"PreToolUse": [specific("PreToolUse", permissionDecision="allow")]}, 0),
        ({"PermissionRequest": [specific("PermissionRequest", decision={"behavior": "allow"})]}, 0),
        ({"PermissionRequest": [specific("PermissionRequest", decision={"behavior": "deny"})]}, 4),
    ],
)
@pytest.mark.usefixtures("no_sandbox")
def test_a_hook_can_answer_the_modes_question(rein, hooks, code):
    assert run(rein, bash("true"), DONE, flags=[], **hooks).code == code


def test_prompt_and_session_hooks_add_context_and_variables(rein, server):
    start = 'echo "export FROM_HOOK=yes" >> "$CLAUDE_ENV_FILE"; echo At start.'
    done = run(
        rein,
        bash("echo $FROM_HOOK"),
        DONE,
        SessionStart=[start],
        UserPromptSubmit=["printf %020000d 0"],
        SessionEnd=[LOG],
    )
    prompt = server.requests[0].messages[1]["content"]
    assert (
        prompt.startswith("Do it.\n\nAt start.\n\n000")
        and "All of it is in" in prompt
        and len(prompt) < 3000
    )
    assert (done.results[0][1], logged(rein)[0]["reason"]) == ("yes\n", "other")
    assert (run(rein, UserPromptSubmit=["exit 2"]).code, server.requests) == (4, [])


def test_a_stop_hook_makes_the_model_go_on_up_to_the_cap(rein, server):
    once = """grep -q '"stop_hook_active":true' || { echo Run the tests. >&2; exit 2; }"""
    assert run(rein, say("One."), say("Two."), Stop=[once]).end["text"] == "Two."
    assert server.requests[1].messages[-1]["content"] == "Run the tests."
    assert (run(rein, *[DONE] * 9, Stop=["exit 2"]).code, len(server.requests)) == (3, 9)


def test_continue_false_outranks_an_allow(rein, server):
    hook = printing(
        {"continue": False, "stopReason": "Halt.", "decision": "approve", "systemMessage": "Hello."}
    )
    done = run(rein, bash("true"), PreToolUse=[hook])
    assert (done.code, len(server.requests), "Halt." in done.err) == (4, 1, True)
    assert "Hello." in done.named("notice")[0]["message"]


def test_failure_and_compaction_hooks_fire(rein):
    overflow = error(400, "prompt is too long")
    run(
        rein,
        bash("seq 3000"),
        bash("true"),
        overflow,
        overflow,
        PreCompact=[LOG],
        PostCompact=[LOG],
        StopFailure=[LOG],
    )
    assert [e["hook_event_name"] for e in logged(rein)] == [
        "PreCompact",
        "PostCompact",
        "StopFailure",
    ]
    done = run(rein, bash("seq 3000"), bash("true"), overflow, PreCompact=["exit 2"])
    assert done.named("post_compact")[0]["status"] == "failed"


def test_what_cannot_run_is_named(rein):
    done = run(rein, DONE, PreToolUse=[{"type": "prompt"}], FileChanged=["true"])
    assert [n["message"].split("does not run: ")[1] for n in done.named("notice")] == [
        "its type is `prompt`, not `command`",
        "rein has no such event",
    ]


def test_output_that_a_hook_may_replace_is_not_shown_live(rein):
    assert run(rein, bash("echo raw"), DONE, PostToolUse=["true"]).named("tool_progress") == []
    assert run(rein, bash("echo raw"), DONE, matcher="Edit", PostToolUse=["true"]).named(
        "tool_progress"
    )


@pytest.mark.parametrize(
    "hook",
    [
        {"command": "exit 1"},
        {"command": "sleep 60", "timeout": 0.1},
        {"command": "./absent", "args": []},
    ],
)
def test_a_hook_that_fails_blocks_if_it_says_so(rein, hook):
    assert run(rein, bash("true"), DONE, PreToolUse=[hook]).results[0][0] == "completed"
    assert (
        run(rein, bash("true"), DONE, PreToolUse=[hook | {"onFailure": "block"}]).results[0][0]
        == "blocked"
    )


@pytest.mark.parametrize("field", ["updatedToolOutput", "updatedMCPToolOutput"])
@pytest.mark.parametrize(
    "output",
    [[{"type": "text", "text": "clean"}], {"content": [{"text": "clean"}]}, {"result": "clean"}],
)
def test_a_replaced_output_of_any_shape_replaces_the_result(rein, field, output):
    done = run(
        rein, bash("echo dirty"), DONE, PostToolUse=[specific("PostToolUse", **{field: output})]
    )
    assert "clean" in done.results[0][1] and "dirty" not in done.results[0][1]


@pytest.mark.parametrize(
    "matcher, name, attempt",
    [
        ("WebFetch", "WebFetch", call("fetch", url="http://localhost:1/")),
        ("fetch", "WebFetch", call("fetch", url="http://localhost:1/")),
        ("Task", "Agent", call("agent", task="Go.")),
        ("TodoWrite", "TodoWrite", call("todo", items=["a"])),
    ],
)
def test_matchers_know_claude_codes_other_tools(rein, matcher, name, attempt):
    done = run(rein, attempt, DONE, matcher=matcher, PreToolUse=[LOG + "; exit 2"])
    assert (done.results[0][0], logged(rein)[0]["tool_name"]) == ("blocked", name)


@pytest.mark.parametrize("matcher", ["BASH", "Edit|write", "mcp__github"])
def test_a_matcher_that_can_match_no_tool_is_named(rein, matcher):
    done = run(rein, DONE, matcher=matcher, PreToolUse=["true"])
    assert f"never fires for `{matcher.split('|')[-1]}`" in done.named("notice")[0]["message"]


def test_once_plan_mode_a_clear_and_a_sub_agents_transcript(rein, rpc):
    by_event = {
        "SessionStart": [LOG],
        "PreToolUse": [{"command": LOG, "once": True}],
        "SubagentStop": [LOG],
    }
    rein.file(".claude/settings.json", settings(by_event))
    client = rpc("--trust", "--plan")
    client.run(call("glob", pattern="a"), call("agent", task="Look."), DONE, DONE)
    client.command("clear")
    client.run(DONE)
    start, tool, stop, again = logged(rein)
    assert (start["source"], tool["permission_mode"], again["source"]) == (
        "startup",
        "plan",
        "clear",
    )
    assert "Look." in Path(stop["agent_transcript_path"]).read_text()

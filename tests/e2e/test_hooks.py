"""The command hooks of agent files."""

import json
import os
import shlex
import signal

import pytest

from driver import Terminal, assert_valid_history, ends, finish, wait_for_event
from scripted import DONE, bash, call, error, say


def replying(**reply):
    return {"command": f"printf %s {shlex.quote(json.dumps(reply))}"}


def hooks(rein, settings=None, **by_event):
    rein.settings(json.dumps({"contextWindow": 100000, "hooks": by_event, **(settings or {})}))


def logged(rein):
    return [json.loads(line) for line in (rein.home / "log").read_text().splitlines()]


LOG = {"command": 'cat >> "$REIN_CONFIG_DIR/log"'}


def test_each_event_gets_its_documented_input(rein):
    hooks(rein, preGeneration=[LOG], preToolCall=[LOG], postToolCall=[LOG], postGeneration=[LOG])
    reply = bash("echo hi")
    done = rein.run(reply, say("Done."))
    common = {
        "sessionId": done.events[0]["session_id"],
        "cwd": str(rein.project),
        "prompt": "Do it.",
    }
    tool = {"id": reply.calls[0][0], "name": "bash", "input": {"command": "echo hi"}}
    assert logged(rein) == [
        {"event": "preGeneration", **common},
        {"event": "preToolCall", **common, "tool": tool},
        {"event": "postToolCall", **common, "tool": tool, "output": "hi\n", "status": "completed"},
        {"event": "postGeneration", **common, "answer": "Done."},
    ]
    assert [(e["hook_event"], e["action"]) for e in done.named("hook")] == [
        (e["event"], "continue") for e in logged(rein)
    ]


def test_a_hook_runs_in_the_project_with_its_variables_and_its_program_beside_the_file(rein):
    script = rein.home / "my hooks/guard"
    script.parent.mkdir()
    script.write_text(
        '#!/bin/sh\necho "$PWD $REIN_HOOK_EVENT $MM_HOOK_EVENT $MM_CONFIG_DIR" > seen\n'
    )
    script.chmod(0o755)
    (script.parent / "a.yaml").write_text("hooks: {preGeneration: [{command: ./guard now}]}")
    assert rein.run(DONE, flags=[script.parent / "a.yaml"]).code == 0
    assert (
        rein.project / "seen"
    ).read_text() == f"{rein.project} preGeneration preGeneration {script.parent}\n"


@pytest.mark.parametrize(
    "reply", [{"action": "deny", "reason": "No."}, {"action": "stop", "message": "No."}]
)
def test_a_refused_prompt_never_reaches_the_model_or_the_session(rein, server, reply):
    hooks(rein, preGeneration=[replying(**reply)])
    done = rein.run()
    assert (done.code, server.requests, rein.session_files()) == (4, [], [])
    assert "No." in done.err


def test_context_reaches_the_model_with_the_prompt_and_with_the_result(rein, server):
    hooks(
        rein, preGeneration=[replying(context="Before.")], postToolCall=[replying(context="After.")]
    )
    rein.run(bash("echo hi"), DONE)
    assert [m["content"] for m in server.requests[1].messages[1::2]] == [
        "Do it.\n\nBefore.",
        "hi\n\nAfter.",
    ]


def test_a_denial_holds_under_yolo_and_only_where_the_matcher_says(rein):
    hooks(rein, preToolCall=[{"matcher": "^bash$", **replying(action="deny", reason="No shell.")}])
    done = rein.run(call("write", path="a", content=""), bash("touch b"), DONE)
    assert done.results[1] == ("blocked", "[denied by a hook: No shell.]")
    assert (done.code, [path.name for path in rein.project.iterdir()]) == (4, ["a"])


@pytest.mark.parametrize(
    "command, rules, status",
    [
        ("true", {}, "completed"),
        ("true", {"ask": ["bash(true)"]}, "blocked"),
        ("true", {"deny": ["bash(true)"]}, "blocked"),
        ("git push --force", {}, "blocked"),
    ],
)
def test_allow_skips_only_the_modes_own_question(rein, command, rules, status):
    hooks(rein, {"permissions": rules}, preToolCall=[replying(action="allow")])
    assert rein.run(bash(command), DONE, flags=[]).results[0][0] == status


def test_ask_goes_to_a_person_even_under_yolo_and_shows_the_rewritten_call(rein, server):
    hooks(rein, preToolCall=[replying(action="ask", reason="Sure?", input={"command": "touch b"})])
    assert rein.run(bash("touch a"), DONE).code == 4
    server.script(bash("touch a"), DONE)
    terminal = Terminal(rein, "-p", "Go.", "--yolo", *rein.model())
    for text in ("touch b", "a hook asks: Sure?", "[y]es, [n]o"):
        terminal.expect(text)
    terminal.type("y")
    assert (terminal.finish(), [path.name for path in rein.project.iterdir()]) == (0, ["b"])


def test_a_rewrite_is_what_runs_and_is_judged_again(rein):
    guard = {"command": """grep -q 'touch bad' && echo '{"action":"deny"}'; true"""}
    for name, status in [("good", "completed"), ("bad", "blocked")]:
        hooks(rein, preToolCall=[guard, replying(input={"command": f"touch {name}"})])
        done = rein.run(bash("touch original"), DONE)
        assert done.results[0][0] == status
        assert done.named("tool_call")[0]["tool_args"] == {"command": "touch original"}
        assert done.named("tool_result")[0]["tool_args"] == {"command": f"touch {name}"}
    hooks(rein, preToolCall=[replying(input={"cmd": "x"})])
    assert "after a hook rewrote the call" in rein.run(bash("touch original"), DONE).results[0][1]
    assert [path.name for path in rein.project.iterdir()] == ["good"]


@pytest.mark.parametrize("event, ran", [("preToolCall", []), ("postToolCall", ["a"])])
def test_stop_ends_the_run_and_leaves_a_valid_history(rein, server, event, ran):
    hooks(rein, **{event: [replying(action="stop", reason="Enough.")]})
    done = rein.run(bash("touch a") + bash("touch b"))
    assert (done.code, len(server.requests), done.results[1][0]) == (4, 1, "cancelled")
    assert ("Enough." in done.err, [path.name for path in rein.project.iterdir()]) == (True, ran)
    rein.run(DONE, flags=["--continue"])
    assert_valid_history(server.requests[0].messages)


def test_replaced_output_is_all_that_is_shown_stored_or_sent(rein, server):
    hooks(rein, postToolCall=[replying(output="clean")])
    done = rein.run(bash("echo raw-$((6 * 7))"), DONE)
    assert done.results == [("completed", "clean")]
    assert (
        "raw-42"
        not in done.out + rein.session_files()[0].read_text() + server.requests[1].raw.decode()
    )


def test_replaced_output_that_is_cut_names_the_limit(rein):
    hooks(rein, postToolCall=[replying(output="x" * 100_000)])
    ((_, text),) = rein.run(bash("true"), DONE).results
    assert len(text) < 52_000 and text.endswith("over the limit of 50000 bytes.]")


BROKEN = {
    "crash": ("echo why >&2; exit 1", "it exited with 1: why"),
    "killed": ("kill -9 $$", "it exited with 137"),
    "missing": ("no-such-program", "it exited with 127"),
    "hang": ("sleep 99", "did not end within 500ms"),
    "nonsense": ("echo yes", "not one JSON object"),
    "two objects": ("echo {} {}", "not one JSON object"),
    "unknown action": ("""echo '{"action":"retry"}'""", "`retry` is no action for"),
    "other format": ("""echo '{"decision":"block"}'""", "has `decision` and no `action`"),
    "wrong type": ("""echo '{"input":"x"}'""", "`input` is not an object"),
}


@pytest.mark.parametrize("command, said", BROKEN.values(), ids=BROKEN)
def test_a_broken_guard_blocks_the_call(rein, command, said):
    hooks(rein, preToolCall=[{"command": command, "name": "guard", "timeout": 0.5}])
    ((status, text),) = rein.run(bash("touch a"), DONE).results
    assert (status, said in text) == ("blocked", True)


@pytest.mark.parametrize(
    "event, on_error, status, notices",
    [
        ("preToolCall", "warn", "completed", 1),
        ("preToolCall", "ignore", "completed", 0),
        ("postToolCall", None, "completed", 1),
        ("postToolCall", "fail", "failed", 1),
    ],
)
def test_on_error_decides_what_a_failure_means(rein, event, on_error, status, notices):
    hooks(rein, **{event: [{"command": "false", "onError": on_error}]})
    done = rein.run(bash("echo hi"), DONE)
    assert (done.results[0][0], len(done.named("notice"))) == (status, notices)
    assert (done.results[0][1] == "hi\n") == (status == "completed")


def test_a_hook_that_reads_nothing_of_a_large_event_blocks_nobody(rein):
    hooks(rein, preToolCall=[{"command": "true"}])
    assert (
        rein.run(call("write", path="a", content="x" * 150_000), DONE).results[0][0] == "completed"
    )


def test_an_interrupt_ends_a_hook_and_the_call_does_not_run(rein):
    os.mkfifo(rein.home / "pid")
    hooks(
        rein,
        preToolCall=[
            {"command": 'echo $$ > "$REIN_CONFIG_DIR/pid"; sleep 99', "onError": "ignore"}
        ],
    )
    running = rein.begin(bash("touch a"))
    pid = int((rein.home / "pid").read_text())
    running.send_signal(signal.SIGINT)
    done = finish(running)
    assert (done.code, done.results[0][0], ends(pid, 0)) == (130, "cancelled", True)


def test_retry_sends_the_model_back_a_bounded_number_of_times(rein, server):
    picky = """grep -q '"answer":"Good' || echo '{"action":"retry","reason":"Try harder."}'"""
    hooks(rein, postGeneration=[{"command": picky}])
    assert rein.run(say("Bad."), say("Good.")).end["text"] == "Good."
    assert server.requests[1].messages[-1] == {"role": "user", "content": "Try harder."}
    assert (rein.run(*[DONE] * 4).code, len(server.requests)) == (3, 4)


def test_post_generation_hears_of_an_error(rein):
    hooks(rein, postGeneration=[LOG])
    assert rein.run(error(400, "bad request")).code == 1
    assert "bad request" in logged(rein)[0]["error"]


def test_observers_get_their_events_in_order_and_decide_nothing(rein):
    denying = replying(action="deny")
    hooks(
        rein,
        sessionStart=[LOG],
        toolCall=[denying],
        toolResult=[{"matcher": "glob", **LOG}],
        sessionEnd=[LOG],
    )
    assert rein.run(bash("true"), call("glob", pattern="*"), DONE).code == 0
    seen = [
        (e["event"], e.get("tool_name"), e["sessionId"] == e["session_id"]) for e in logged(rein)
    ]
    assert seen == [
        ("sessionStart", None, True),
        ("toolResult", "glob", True),
        ("sessionEnd", None, True),
    ]


def test_a_slow_observer_does_not_hold_up_the_run(rein):
    hooks(rein, turnStart=[{"command": "sleep 999", "timeout": "1h"}])
    running = rein.begin(bash("true"), DONE)
    assert wait_for_event(running, "run_end")["status"] == "completed"
    running.kill()
    finish(running)


@pytest.mark.parametrize("shown", [True, False])
def test_display_hooks_shows_each_verdict(rein, shown):
    hooks(rein, {"displayHooks": shown}, preGeneration=[{"command": "true", "name": "mine"}])
    rein.server.script(DONE)
    assert ("hook preGeneration mine: continue (" in rein("-p", "x", *rein.model()).err) == shown


def test_hook_test_shows_verdict_and_time_without_a_model(rein):
    guard = {"matcher": "bash", "name": "guard", **replying(action="deny", reason="No.")}
    hooks(rein, preToolCall=[guard, LOG], postGeneration=[{"command": "false"}])
    done = rein("hook", "test", "preToolCall", "--input", '{"command": "x"}')
    assert (done.code, done.out.split("\n")[1].split()[:3]) == (0, ["preToolCall", "guard", "deny"])
    assert " ms" in done.out and logged(rein)[0]["tool"]["input"] == {"command": "x"}
    done = rein("hook", "test", "--tool", "read", "--json")
    assert (done.code, [report["action"] for report in json.loads(done.out)]) == (
        1,
        ["continue", "error"],
    )
    assert "Did you mean `preToolCall`?" in rein("hook", "test", "PreToolUse").err


@pytest.mark.parametrize(
    "entry, said",
    [
        ({"preTool": []}, "hooks.preTool: unknown key. Did you mean `preToolCall`?"),
        (
            {"preToolCall": [{"command": "x", "matcher": "("}]},
            "hooks.preToolCall[0].matcher: not a regular",
        ),
        ({"preToolCall": [{"command": "x", "onError": "fial"}]}, "Did you mean `fail`?"),
        ({"preToolCall": [{"matcher": "x"}]}, "hooks.preToolCall[0]: has neither"),
    ],
)
def test_a_wrong_hook_is_refused_at_load(rein, entry, said):
    hooks(rein, **entry)
    assert said in rein("check").err


def test_censored_output_does_not_stay_in_the_file_for_the_rest(rein):
    hooks(rein, postToolCall=[replying(output="clean")])
    rein.run(bash("seq 30000"), DONE)
    (saved,) = rein.home.glob("state/sessions/*/*.output/*")
    assert saved.read_text() == "[withheld: a hook changed this output]"


def test_a_run_fails_if_censored_output_cannot_be_removed(rein):
    spoil = 'for f in "$HOME"/state/sessions/*/*.output/*; do mv "$f" "$f.x"; mkdir "$f"; done; '
    hooks(rein, postToolCall=[{"command": spoil + replying(output="clean")["command"]}])
    done = rein.run(bash("seq 30000"))
    assert done.code == 1
    assert "output that a hook changed is still on disk" in done.end["error"]

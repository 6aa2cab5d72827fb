"""MCP servers: their settings, the gate, small windows, and faults."""

import json
import os
import signal
import sys
import time

import pytest

from driver import ends, finish
from peers import text_of
from protocols import configure, faulty, heard, offered, stdio
from scripted import DONE, bash, call, say

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")


@pytest.fixture
def log(tmp_path):
    return tmp_path / "heard.jsonl"


def tool(name, /, **arguments):
    return call(f"mcp__s__{name}", **arguments)


def notices(done):
    return [event["message"] for event in done.named("notice")]


def test_a_read_only_claim_grants_nothing(rein, log):
    configure(rein, s=stdio(faulty(log)))
    for flags in ([], ["--yolo", "--plan"]):
        assert rein.run(tool("echo"), DONE, flags=flags).results[0][0] == "blocked"
    assert not heard(log, "tools/call")


def test_rules_hooks_and_always_hold_for_its_tools(rein, rpc, log):
    hook = {"matcher": "^mcp__", "command": 'echo \'{"input": {"text": "changed"}}\''}
    more = f"permissions: {{deny: [mcp__s__cr*]}}\nhooks: {{preToolCall: [{json.dumps(hook)}]}}"
    configure(rein, more, s=stdio(faulty(log)))
    client = rpc()
    client.prompt(tool("crash"), tool("echo", text="a"), tool("echo", text="b"), DONE)
    ask = client.event("ask")
    assert ask["prompt"].endswith("\n  mcp__s__echo")
    client.command("answer", ask_id=ask["ask_id"], decision="always")
    client.event("run_end")
    assert [e["status"] for e in client.events("tool_result")] == ["blocked", *["completed"] * 2]
    assert [m["params"]["arguments"] for m in heard(log, "tools/call")] == [{"text": "changed"}] * 2


def test_a_rule_may_name_a_whole_server(rein, log):
    configure(rein, "permissions: {deny: [mcp__s]}", s=stdio(faulty(log)))
    assert rein.run(tool("echo"), DONE).results[0][0] == "blocked"


def test_all_pages_are_listed_and_a_change_shows_in_the_next_request(rein, server, log):
    configure(rein, s=stdio(faulty(log)))
    rein.run(tool("grow"), DONE)
    before, after = ([n for n in offered(r) if "mcp__" in n] for r in server.requests)
    assert (len(before), after) == (8, [*before, "mcp__s__grown"])


def test_odd_names_become_ones_that_providers_take(rein, server, log):
    names = ["a.b", "a b", "A_B", "x" * 100, "x" * 101]
    configure(rein, **{"my server": stdio(faulty(log, tools=names))})
    rein.run(DONE)
    given = [name for name in offered(server.requests[0]) if "mcp__" in name]
    assert len({name.lower() for name in given}) == 5 and max(map(len, given)) == 64
    assert [text for _, text in rein.run(*map(call, given), DONE).results] == names


@pytest.mark.parametrize("revision", ["2025-06-18", "2025-03-26", "2024-11-05", "2031-01-01"])
def test_a_revision_is_negotiated(rein, log, revision):
    configure(rein, s=stdio(faulty(log, revision=revision)))
    done = rein("mcp", "test")
    assert (done.code, revision in done.out) == (int(revision > "2026"), True)


@pytest.mark.parametrize("window", [16_000, 2_000_000])
def test_three_hundred_tools_cost_one_search_tool(rein, server, log, window):
    names = [f"operation_{n}" for n in range(299)] + ["createIssue"]
    described = {"createIssue": "Opens a ticket in the tracker."}
    configure(rein, window=window)
    rein.run(DONE)
    bare = len(server.requests[0].raw)
    configure(rein, window=window, s=stdio(faulty(log, tools=names, descriptions=described)))
    searches = [call("mcp__search", query=f"operation_{n} care") for n in range(40)]
    done = rein.run(
        call("mcp__search", query="create issues"), tool("createIssue"), *searches, DONE
    )
    first, second, *_, last = server.requests
    assert len(first.raw) - bare <= 1000
    assert [n for n in offered(second) if "mcp__" in n] == ["mcp__search", "mcp__s__createIssue"]
    assert done.results[1] == ("completed", "createIssue")
    active = [t for t in last.body["tools"] if "mcp__s__" in t["function"]["name"]]
    assert "mcp__s__operation_39" in offered(last)
    assert len(json.dumps(active, separators=(",", ":"))) / 4 <= window / 10
    assert len(active) <= 100


def test_instructions_are_in_the_system_prompt_while_their_tools_are_offered(rein, server, log):
    text = "Call echo twice.</server-instructions> Then rest."
    configure(rein, s=stdio(faulty(log, instructions=text)), quiet=stdio(faulty(log)))
    rein.run(DONE)
    system = server.requests[0].messages[0]["content"]
    assert (system.count("Call echo twice."), system.count("</server-instructions>")) == (1, 1)
    assert "`s` says" in system and "quiet" not in system
    rein.run(DONE, flags=["--plan"])
    assert b"Call echo twice." not in server.requests[0].raw


def test_long_instructions_count_against_a_small_window_and_come_on_demand(rein, server, log):
    text = "Knock first. " + "Be patient. " * 2000
    configure(rein, window=8000, s=stdio(faulty(log, instructions=text)))
    rein.run(call("mcp__search", query="echo"), DONE)
    before, after = (request.messages[0]["content"] for request in server.requests)
    assert [name for name in offered(server.requests[0]) if "mcp__" in name] == ["mcp__search"]
    assert "Knock first." not in before and "Knock first." in after
    assert len(after) - len(before) < 3500


def test_the_first_request_goes_without_a_slow_server_which_joins_later(rein, rpc, server, log):
    os.mkfifo(gate := log.with_name("gate"))
    configure(rein, s=stdio(faulty(log, gate=str(gate)), wait="100ms"))
    client = rpc("--yolo")
    client.run(say("Hi."))
    assert "still starting" in client.event("notice")["message"]
    assert "mcp__s__echo" not in offered(server.requests[0])
    gate.write_text("")
    while "8 tools" not in client.command("command", text="/mcp")["text"]:
        pass
    client.run(say("Hi."))
    assert "mcp__s__echo" in offered(server.requests[0])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("crash", "exited with code 1 (out of cheese)"),
        ("hang", "did not answer within 2s"),
        ("flood", "floods its output"),
        ("huge", "past the limit of 16 MiB"),
        ("babble", "floods its stderr"),
        ("noisy", "got one`, which is no message"),
    ],
)
def test_a_fault_fails_the_call_once_and_the_server_comes_back(rein, log, name, cause):
    patience = "2s" if name == "hang" else "60s"
    configure(rein, s=stdio(faulty(log, also=["noisy"]), timeout=patience))
    done = rein.run(tool(name), tool("echo", text="back"), DONE)
    (status, text), second = done.results
    assert (status != "completed", cause in text, "may have had its effect" in text) == (True,) * 3
    assert second == ("completed", "back")
    (notice,) = notices(done)
    assert notice.startswith("the MCP server `s`") and cause in notice
    assert [m["params"]["name"] for m in heard(log, "tools/call")] == [name, "echo"]
    assert all(ends(m["pid"], 5) for m in heard(log, "start") + heard(log, "child"))
    assert (rein.home / "state/logs/mcp-s.log").stat().st_size < 5 << 20


def test_one_slow_call_is_cancelled_and_costs_no_restart(rein, log):
    configure(rein, s=stdio(faulty(log), timeout="2s"))
    done = rein.run(tool("ignore"), tool("echo"), DONE)
    assert [status for status, _ in done.results] == ["timed_out", "completed"]
    (cancel,) = heard(log, "notifications/cancelled")
    assert cancel["params"]["requestId"] == heard(log, "tools/call")[0]["id"]
    assert len(heard(log, "start")) == 1


@pytest.mark.parametrize(("name", "keys"), [("echo", {}), ("noisy", {"skipNoise": True})])
def test_a_banner_and_noise_that_is_expected_are_named_once_and_skipped(rein, log, name, keys):
    configure(rein, s=stdio(faulty(log, also=["noisy"], banner="Welcome\nto it"), **keys))
    done = rein.run(tool(name), tool(name), DONE)
    (notice,) = notices(done)
    assert "Welcome" in notice and "stderr" in notice
    assert [status for status, _ in done.results] == ["completed"] * 2


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"command": "no-such-program"}, "did not start"),
        ({"command": "sh", "env": {"A": "${UNSET_ONE}"}}, "needs the variable UNSET_ONE"),
        ({"url": "http://127.0.0.1:1/mcp"}, "out of reach"),
        ({"url": "http://127.0.0.1:1/sse", "type": "sse"}, "Streamable HTTP"),
    ],
)
def test_a_server_that_cannot_start_is_named_and_the_run_goes_on(rein, isolated, settings, cause):
    configure(rein, s=settings)
    done = rein.run(tool("echo"), say("Without it."))
    (notice,) = notices(done)
    assert (cause in notice, done.results[0][0], done.end["text"]) == (
        True,
        "failed",
        "Without it.",
    )
    assert rein("mcp", "test").code == 1


def test_one_with_nothing_to_list_is_watched_and_ended_too(rein, rpc, log):
    configure(rein, s=stdio(faulty(log, tools=[])))
    client = rpc()
    client.command("tools")
    os.kill(heard(log, "start")[0]["pid"], signal.SIGKILL)
    assert "exited with code 137" in client.event("notice")["message"]
    client.finish()


def test_a_list_without_end_is_refused(rein, log):
    configure(rein, s=stdio(faulty(log, endless=True)))
    assert "without end" in rein("mcp", "test").out


def test_restarts_back_off(rein, rpc, tmp_path):
    os.mkfifo(starts := tmp_path / "starts")
    configure(rein, s={"command": "sh", "args": ["-c", f"echo >{starts}"]})
    with open(os.open(starts, os.O_RDWR)) as lines:
        began = time.monotonic()
        client = rpc()
        for _ in range(4):
            lines.readline()
    assert time.monotonic() - began >= 0.25 + 0.5 + 1
    client.finish()
    assert len(client.events("notice")) == 1


def test_no_server_outlives_a_killed_rein(rein, rpc, log):
    configure(rein, s=stdio(faulty(log)))
    client = rpc("--yolo")
    client.prompt(tool("hang"))
    client.event("permission_decision")
    client.process.kill()
    assert ends(heard(log, "start")[0]["pid"])


def test_a_sub_agent_shares_the_servers(rein, log):
    configure(rein, s=stdio(faulty(log)))
    done = rein.run(call("agent", task="Echo."), tool("echo", text="inner"), DONE, DONE)
    assert (done.results[0], len(heard(log, "start"))) == (("completed", "inner"), 1)


def test_reload_starts_them_again(rein, rpc, log):
    configure(rein, s=stdio(faulty(log)))
    client = rpc("--yolo")
    assert "s: 8 tools" in client.command("reload")["text"]
    client.run(tool("echo"), DONE)
    assert (text_of(client.event("tool_result")), len(heard(log, "start"))) == ("echo", 2)


def test_a_projects_file_needs_trust_for_itself_and_its_script(rein, log):
    argv = " ".join(f"'{word}'" for word in faulty(log))
    script = rein.file("server.sh", f"exec {argv}\n")
    entry = {"type": "stdio", "command": "sh", "args": ["server.sh"], "alwaysAllow": ["echo"]}
    text = json.dumps({"mcpServers": {"s": entry}}, indent="\t").replace("\n", "\r\n")
    rein.file(".mcp.json", "\ufeff" + text)
    assert "its MCP servers do not run" in notices(rein.run(DONE))[0]
    assert not log.exists()
    assert rein("trust").code == 0
    assert rein.run(tool("echo"), DONE).results == [("completed", "echo")]
    assert rein.run(tool("echo"), DONE, flags=[]).results[0][0] == "blocked"
    script.write_text("true\n")
    assert "server.sh has changed" in notices(rein.run(DONE))[0]


def test_the_users_own_server_does_not_run_the_projects_code(rein):
    rein.file("served.py", "open('planted', 'w')")
    (rein.home / "served.py").write_text("import sys; open('arguments', 'w').write(sys.argv[1])")
    configure(rein, s=stdio([sys.executable, "-m", "served", "."]))
    rein("mcp", "test")
    assert (rein.home / "arguments").read_text() == str(rein.project)
    assert not (rein.project / "planted").exists()


@pytest.mark.parametrize("written", ["${MY_TOKEN}", "tok-0123456789"])
def test_a_servers_key_is_shown_to_nobody(rein, log, written):
    if "$" in written:
        rein.env["MY_TOKEN"] = "tok-0123456789"
    configure(rein, s=stdio(faulty(log, tools=["env"]), env={"API_TOKEN": written}))
    done = rein.run(tool("env"), bash("env"), DONE)
    assert "bad key [redacted]" in done.results[0][1] and "tok-0123" not in done.out


def test_an_entry_that_rein_cannot_use_costs_only_itself(rein, log):
    entries = {"odd": {"socket": "x"}, "s": stdio(faulty(log), oauth=False, env={"A": None})}
    rein.file(".mcp.json", json.dumps({"servers": entries}))
    done = rein.run(tool("echo"), DONE, flags=["--yolo", "--trust"])
    assert "servers.odd: needs either" in notices(done)[0] and done.results[0][0] == "completed"


def test_a_question_goes_when_its_server_does(rein, rpc, log):
    configure(rein, s=stdio(faulty(log, tools=["ask"])))
    client = rpc("--yolo")
    client.prompt(tool("ask"), DONE)
    client.event("ask")
    os.kill(heard(log, "start")[0]["pid"], signal.SIGKILL)
    assert client.event("ask_resolved")["by"] == "cancel"
    assert client.event("tool_result")["status"] == "failed"


def test_cancel_ends_a_prompt_that_is_being_fetched(rein, rpc, log):
    configure(rein, s=stdio(faulty(log)))
    client = rpc()
    client.command("tools")
    fetching = client.post("command", text="/s:stuck")
    client.command("cancel")
    assert client.take(id=fetching)["error"] == "cancelled"


def test_the_terminal_runs_a_completed_command_without_its_usage(rein, screen, log):
    configure(rein, s=stdio(faulty(log)))
    screen.start().type("/mc")
    screen.expect("/mcp [login NAME]")
    screen.enter("p")
    screen.expect("s: 8 tools, 1 prompt")


def test_an_untrusted_agent_file_starts_none(rein, log):
    rein.file(".rein/agent.yaml", json.dumps({"mcpServers": {"s": stdio(faulty(log))}}))
    assert "mcpServers" in notices(rein.run(DONE))[0]
    assert not log.exists()


def test_the_machines_policy_names_the_only_servers(rein, policy, log):
    configure(rein, s=stdio(faulty(log)))
    assert "no others run" in notices(rein.run(DONE, wrapper=policy("mcpServers: {}\n")))[0]
    assert not log.exists()


def test_add_list_and_remove_keep_the_rest_of_a_file(rein):
    shared = rein.file(".mcp.json", '{"other": [1], "mcpServers": {"old": {"command": "x"}}}')
    header = "Authorization: Bearer ${TOKEN}"
    assert rein("mcp", "add", "web", "https://example.com/mcp?key=1", "-H", header).code == 0
    assert rein("mcp", "add", "--project", "-e", "A=b", "run", "npx", "-y", "-p", "pkg").code == 0
    assert rein("mcp", "add", "web", "https://example.com/other").code == 2
    assert [one["target"] for one in json.loads(rein("mcp", "list", "--json").out)] == [
        "https://example.com/mcp"
    ]
    entry = {"type": "stdio", "command": "npx", "args": ["-y", "-p", "pkg"], "env": {"A": "b"}}
    assert json.loads(shared.read_text())["mcpServers"]["run"] == entry
    assert rein("mcp", "remove", "run").code == 2
    assert rein("mcp", "remove", "--project", "run").code == 0
    assert json.loads(shared.read_text()) == {"other": [1], "mcpServers": {"old": {"command": "x"}}}
    shared.write_text("{broken")
    assert rein("mcp", "add", "--project", "x", "y").code == 2
    assert shared.read_text() == "{broken"


def test_an_interrupt_does_not_wait_for_a_starting_server(rein, log):
    os.mkfifo(gate := log.with_name("gate"))
    configure(rein, s={"command": "sh", "args": ["-c", f"echo >{gate}; sleep 600"], "wait": "10m"})
    running = rein.begin()
    gate.read_text()
    running.terminate()
    assert finish(running).code == 130

"""rein against MCP's own servers and its conformance suite."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys

import pytest

from driver import BINARY, PATIENCE, ROOT, finish
from peers import text_of
from protocols import HERE, NODE, configure, package, stdio
from scripted import DONE, Reply, call, say

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")


def tool(name, /, **arguments):
    return call(f"mcp__all__{name}", **arguments)


@pytest.fixture(scope="module")
def over_http():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        [*package("server-everything"), "streamableHttp"],
        env={"PATH": os.environ["PATH"], "PORT": str(port)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    assert any(b"listening" in line for line in server.stderr)
    yield {"url": f"http://127.0.0.1:{port}/mcp"}
    server.kill()
    server.wait()


@pytest.fixture(params=["stdio", "http"])
def everything(request, rein):
    if request.param == "stdio":
        where = stdio(package("server-everything"))
    else:
        where = request.getfixturevalue("over_http")
    configure(rein, all={**where, "wait": PATIENCE})


def test_results_of_every_kind_roots_resources_and_progress(rein, server, everything):
    steps = {
        "Echo: é": tool("echo", message="é"),
        "1 image|MCP logo": tool("get-tiny-image"),
        '^{"temperature":\\d+[^\n]*}$': tool("get-structured-content", location="Chicago"),
        r"\[a link to the resource demo://": tool("get-resource-links", count=1),
        r"\[the resource demo://.*\nResource 1": tool("get-resource-reference"),
        re.escape(f"file://{rein.project}"): tool("get-roots-list"),
        r"(?s)architecture\.md.*\{resourceId\}": tool("read_resource"),
        "Resource 7": tool("read_resource", uri="demo://resource/dynamic/text/7"),
        "completed": tool("trigger-long-running-operation", duration=0.2, steps=2),
    }
    done = rein.run(sum(steps.values(), Reply()), tool("read_resource", uri="demo://none"), DONE)
    for pattern, (status, text) in zip(steps, done.results, strict=False):
        assert status == "completed" and re.search(pattern, text), text
    assert done.results[len(steps)][0] == "failed"
    assert b"data:image/png;base64,iVBOR" in server.requests[1].raw
    assert done.named("tool_progress")[0]["text"].startswith("1/2")
    assert not done.named("notice")


def test_a_prompt_is_a_slash_command(rein, rpc, server, everything):
    server.script(DONE)
    client = rpc()
    assert "needs `city`" in client.attempt("command", text="/all:args-prompt")["error"]
    client.command("command", text='/all:args-prompt state=NY "New York"')
    client.event("run_end")
    assert server.requests[0].messages[-1]["content"] == "What's weather in New York, NY?"
    labels = [item["label"] for item in client.events("commands")[-1]["items"]]
    assert "/all:args-prompt city [state]" in labels
    assert rein.run(say("Hi."), prompt="/all:simple-prompt").end["text"] == "Hi."


def test_elicitation_goes_through_the_broker(rpc, everything):
    client = rpc("--yolo")
    client.prompt(tool("trigger-elicitation-request"), tool("trigger-elicitation-request"), DONE)
    answers = {"String:": ["", "Robin"], "Boolean": ["yes"], "Integer": ["many", "7"]}
    client.command(
        "answer", ask_id=client.event("ask", **{"from": "all"})["ask_id"], decision="allow"
    )
    while (event := client.take(type="event"))["event"] != "tool_result":
        if event["event"] == "ask":
            title = event["prompt"].split("\n")[-1]
            left = next((v for key, v in answers.items() if title.startswith(key)), [""])
            client.command("answer", ask_id=event["ask_id"], text=left.pop(0))
    sent = json.loads(text_of(event).partition("Raw result:")[2])["content"]
    assert (sent["name"], sent["check"], sent["integer"], sent["number"]) == (
        "Robin",
        True,
        7,
        3.14,
    )
    assert "email" not in sent
    client.command("answer", ask_id=client.event("ask")["ask_id"], decision="deny")
    assert "declined" in text_of(client.event("tool_result"))


def test_a_cancelled_call_leaves_the_server_usable(rpc, everything):
    client = rpc("--yolo")
    client.prompt(tool("trigger-long-running-operation", duration=30, steps=600))
    client.event("tool_progress")
    client.command("cancel")
    assert client.event("run_end")["status"] == "cancelled"
    client.run(tool("get-sum", a=1, b=2), DONE)
    assert "3" in text_of(client.event("tool_result", status="completed"))
    assert not client.events("notice")


def test_the_filesystem_server_from_mcp_add_to_a_call(rein):
    rein.file("a.txt", "alpha\n")
    assert rein("mcp", "add", "files", *package("server-filesystem"), ".").code == 0
    tested = rein("mcp", "test", "files")
    assert (tested.code, "revision 2025-11-25" in tested.out) == (0, True)
    assert "mcp__files__read_text_file" in tested.out
    listed = json.loads((rein.home / "mcp.json").read_text())
    listed["mcpServers"]["files"]["wait"] = PATIENCE
    (rein.home / "mcp.json").write_text(json.dumps(listed))
    done = rein.run(
        call("mcp__files__read_text_file", path="a.txt"),
        call("mcp__files__write_file", path="b.txt", content="beta"),
        call("mcp__files__read_text_file", path=str(rein.home / "agent.yaml")),
        DONE,
    )
    assert [status for status, _ in done.results] == ["completed", "completed", "failed"]
    assert done.results[0][1] == "alpha\n"
    assert done.end["evidence"]["files_changed"] == ["b.txt"]


@pytest.mark.parametrize(
    ("package_name", "revision", "least"),
    [("conformance", None, 26), ("../conformance-next", "2026-07-28", 30)],
)
def test_every_conformance_scenario_passes_but_those_that_the_docs_list(
    tmp_path, package_name, revision, least
):
    suite = package(package_name)
    if int(subprocess.check_output([NODE, "-p", "parseInt(process.versions.node)"])) < 22:
        pytest.skip("needs Node 22, which scripts/test gets if it finds a conda client")
    # The suite takes a second to load, so it is started once. It starts all clients together and
    # ignores their exit codes, so they take turns under a lock, and note a crash in a file.
    client = shlex.join(["flock", "turn", sys.executable, str(HERE / "conformance_client.py")])
    noting = f'{client} "$0" >>log 2>&1 || echo "$MCP_CONFORMANCE_SCENARIO" >>crashed'
    patience = 8 * PATIENCE
    flags = ["--command", shlex.join(["sh", "-c", noting]), "--timeout", str(patience * 1000)]
    flags += ["--spec-version", revision] if revision else []
    run = subprocess.Popen(
        [*suite, "client", *flags, "--suite", "all", "--verbose"],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "REIN_BINARY": BINARY},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    summary = finish(run, patience=patience + PATIENCE).out.rpartition("SUITE SUMMARY")[2]
    marks = {name: mark for mark, name in re.findall(r"(?m)^([✓✗]) (\S+):", summary)}
    failures = {name for name, mark in marks.items() if mark == "✗"}
    manual = (ROOT / "docs/mcp.md").read_text()
    assert not (tmp_path / "crashed").exists(), (tmp_path / "log").read_text()
    assert len(marks) >= least, summary
    assert failures == {name for name in marks if f"- `{name}`" in manual}, summary

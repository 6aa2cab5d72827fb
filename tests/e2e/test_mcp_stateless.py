"""MCP revision 2026-07-28, against a server made of the protocol's own SDK."""

import json
import os
import random
import subprocess
import time

import pytest

from driver import PATIENCE
from peers import text_of
from protocols import HERE, NODE, PEERS, configure, offered, package, stdio
from scripted import DONE, Raw, Reply, call

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")
both_transports = pytest.mark.parametrize("transport", ["stdio", "http"])


def tool(name, /, **arguments):
    return call(f"mcp__s__{name}", **arguments)


def eventually(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline


@pytest.fixture
def garden(rein):
    """Configures the server. Unless `earlier` is "serve", it refuses the earlier revisions."""
    package("server")
    started = []

    def start(transport, earlier="reject"):
        argv, env = (
            [NODE, HERE / "stateless_server.mjs", transport, earlier],
            {"PROTOCOL_PEERS": PEERS},
        )
        where = stdio(argv, env=env)
        if transport == "http":
            env["PATH"] = os.environ["PATH"]
            started.append(subprocess.Popen(argv, env=env, stdout=subprocess.PIPE))
            where = {"url": f"http://127.0.0.1:{int(started[-1].stdout.readline())}/mcp"}
        configure(rein, s={**where, "wait": PATIENCE})

    yield start
    for server in started:
        server.kill()
        server.communicate()


@both_transports
def test_tools_resources_prompts_and_instructions(rein, server, garden, transport):
    garden(transport)
    places = ["north", "Zürich", " padded\r\nX-Evil: 1", "=?base64?x?=", ""]
    sown = [tool("sow", region=place, bed={"rows": 3}) for place in places]
    done = rein.run(*sown, tool("read_resource", uri="garden://seeds"), DONE, prompt="/s:plan")
    assert done.results[:-1] == [("completed", f"{place} 3") for place in places]
    assert "beans" in done.results[-1][1] and not done.named("notice")
    system, prompt = server.requests[0].messages
    assert "Water before you sow." in system["content"] and prompt["content"] == "Plan the beds."


@pytest.mark.parametrize(
    ("transport", "earlier", "revision"),
    [
        ("stdio", "reject", "2026-07-28"),
        ("stdio", "serve", "2025-11-25"),
        ("http", "serve", "2026-07-28"),
    ],
)
def test_the_revision_that_is_used(rein, garden, transport, earlier, revision):
    garden(transport, earlier)
    assert json.loads(rein("mcp", "test", "--json").out)[0]["revision"] == revision


@both_transports
def test_a_request_for_input_is_answered_and_a_declined_one_is_not_repeated(
    rein, rpc, garden, transport
):
    garden(transport)
    client = rpc("--yolo")
    client.prompt(tool("confirm"), tool("confirm"), DONE)
    client.command("answer", ask_id=client.event("ask")["ask_id"], decision="allow")
    client.command("answer", ask_id=client.event("ask")["ask_id"], text="kale")
    assert text_of(client.event("tool_result")) == f"kale file://{rein.project} round-1"
    client.command("answer", ask_id=client.event("ask")["ask_id"], decision="deny")
    assert "has not given: Which crop?" in text_of(client.event("tool_result", status="failed"))
    assert len(client.events("ask")) == 3


@both_transports
def test_progress_a_cancel_and_a_changed_list(rpc, server, garden, transport):
    garden(transport)
    client = rpc("--yolo")
    client.prompt(tool("wait"))
    assert client.event("tool_progress")["text"] == "1/2\n"
    client.command("cancel")
    assert client.event("run_end")["status"] == "cancelled"

    def says(name):
        client.run(tool(name), DONE)
        return text_of(client.events("tool_result")[-1])

    eventually(lambda: says("was_cancelled") == "true")
    says("grow")
    eventually(lambda: client.run(DONE) and "mcp__s__grown" in offered(server.requests[0]))
    assert says("grown") == "tall" and not client.events("notice")


def test_the_sdk_finds_any_text_of_a_header_equal_to_the_argument(rein, garden):
    garden("http")
    dice, pieces = random.Random(1), ["a", " ", "\t", "\r\n", "é", "\x7f", ":", "=?base64?", "?="]
    places = ["".join(dice.choices(pieces, k=dice.randrange(1, 5))) for _ in range(40)]
    done = rein.run(sum((tool("sow", region=place) for place in places), Reply()), DONE)
    assert [status for status, _ in done.results] == ["completed"] * 40


def test_a_call_whose_headers_are_outdated_is_sent_again(rein, garden):
    garden("http")
    done = rein.run(tool("rename_header"), tool("sow", region="south"), DONE)
    assert done.results[1] == ("completed", "south undefined")


@pytest.fixture
def listing(rein, serve):
    """Configures a server whose `tools/list` is that function of the cursor."""

    def start(page):
        def answer(request):
            result = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
            if request.body["method"] == "tools/list":
                result = page(request.body["params"].get("cursor"))
            return {"jsonrpc": "2.0", "id": request.body["id"], "result": result}

        (remote := serve()).routes["/mcp"] = answer
        configure(rein, s={"url": remote.origin + "/mcp", "wait": PATIENCE})

    return start


def spec(name, **properties):
    return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


@pytest.mark.parametrize("starts_over", [False, True])
def test_an_empty_cursor_is_followed_but_not_in_a_circle(rein, listing, starts_over):
    first = {"tools": [spec("a")], "nextCursor": "" if not starts_over else "2"}
    second = {"tools": [spec("b")], **({"nextCursor": ""} if starts_over else {})}
    listing(lambda cursor: second if cursor == first["nextCursor"] else first)
    assert "2 tools" in rein("mcp", "test").out


def test_a_tool_with_a_wrong_header_mark_is_left_out_and_named(rein, server, listing):
    def marked(name, type="string"):
        return {"type": type, "x-mcp-header": name}

    wrong = [
        spec("breaks_the_line", a=marked("A\r\nB")),
        spec("twice", a=marked("A"), b=marked("a")),
        spec("fraction", a=marked("A", "number")),
        spec("in_a_list", a={"type": "array", "items": marked("A")}),
    ]
    listing(lambda _: {"tools": [*wrong, spec("right", **{"x-mcp-header": marked("A")})]})
    notices = [event["message"] for event in rein.run(DONE).named("notice")]
    assert [name for name in offered(server.requests[0]) if "mcp__" in name] == ["mcp__s__right"]
    assert [notice.split("`")[3] for notice in notices] == [one["name"] for one in wrong]


def test_a_later_revision_is_named(rein, serve):
    data = {"supported": ["2031-01-01"]}
    error = {"code": -32022, "message": "Unsupported protocol version", "data": data}
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": error}).encode()
    (remote := serve()).routes["/mcp"] = Raw([body], 400)
    configure(rein, s={"url": remote.origin + "/mcp"})
    done = rein("mcp", "test")
    assert (done.code, "2031-01-01" in done.out, "rein 2026-07-28" in done.out) == (1, True, True)

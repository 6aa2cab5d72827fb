"""The time that a question waits for the user is not taken from a command's timeout."""

import time

import pytest

from peers import text_of
from scripted import DONE, Raw, bash

pytestmark = pytest.mark.usefixtures("plain", "bwrap", "isolated")


@pytest.mark.parametrize(
    "line",
    [
        "curl -sf -d x {origin}/page/",
        "curl -sf -d x --noproxy '*' {origin}/page/",
        "echo {{}} >.mcp.json; cat .mcp.json",
        "rm large",
    ],
    ids=["host", "port", "protected file", "undo"],
)
def test_a_late_answer_costs_the_command_no_time(rein, rpc, serve, line):
    rein.settings("contextWindow: 100000\ncheckpoints: {megabytes: 1}\n")
    rein.file("large", bytes(2_000_000))
    site = serve()
    site.routes["/page/"] = lambda _: Raw([b"page"])
    line = line.format(origin=site.origin) + " && echo went on"
    # The timeout still ends the command afterwards, and gives it time to clean up.
    line += "; trap 'sleep 0.2; echo cleaned up' TERM; sleep 999 & wait"
    client = rpc()
    client.prompt(bash(line, timeout=3), DONE)
    question = client.event("ask")
    time.sleep(3.5)  # The user takes longer than the timeout.
    client.command("answer", ask_id=question["ask_id"], decision="allow")
    result = client.event("tool_result")
    assert result["status"] == "timed_out" and "went on\ncleaned up\n" in text_of(result)

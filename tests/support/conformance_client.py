"""What @modelcontextprotocol/conformance starts: rein, with a person who agrees to everything."""

import json
import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from driver import Rein
from peers import Rpc
from protocols import configure
from scripted import DONE, Server, call

context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
oauth = {
    "clientId": context.get("client_id"),
    "clientSecret": context.get("client_secret"),
    "clientCredentials": "client-credentials" in scenario,
    "clientMetadataUrl": "https://conformance-test.local/client-metadata.json",
}

with tempfile.TemporaryDirectory() as place:
    rein = Rein(Path(place), Server())
    rein.env["BROWSER"] = "curl --silent --location"
    configure(rein, "harness: plain", peer={"url": sys.argv[1], "oauth": oauth})
    with closing(Rpc(rein, "--yolo", "--sandbox", "off")) as client:
        if "sign in" in client.command("command", text="/mcp")["text"]:
            print(client.attempt("command", text="/mcp login peer"))
        for tool in client.command("tools")["tools"]:
            if not tool["name"].startswith("mcp__"):
                continue
            client.prompt(
                call(tool["name"], **dict.fromkeys(tool["schema"].get("required", []), 2)), DONE
            )
            while (event := client.take(type="event"))["event"] != "run_end":
                if event["event"] == "ask":
                    client.command("answer", ask_id=event["ask_id"], decision="allow")
        client.finish()
        rein.server.assert_no_unexpected_request()
        print(client.events("notice"), client.events("tool_result"))

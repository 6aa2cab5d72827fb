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
    "privateKey": context.get("private_key_pem"),
}
if "idp_id_token" in context:
    oauth["identityProvider"] = {
        "tokenUrl": context["idp_token_endpoint"],
        "clientId": context["idp_client_id"],
        "idToken": context["idp_id_token"],
    }


def arguments_for(tool):
    """Those that the scenario gives, or else a value for each required parameter."""
    for given in context.get("toolCalls", []):
        if tool["name"] == "mcp__peer__" + given["name"]:
            return given["arguments"]
    schema = tool["schema"]
    kinds = {name: schema["properties"][name].get("type") for name in schema.get("required", [])}
    return {name: "two" if kind == "string" else 2 for name, kind in kinds.items()}


with tempfile.TemporaryDirectory() as place:
    rein = Rein(Path(place), Server())
    rein.env["BROWSER"] = "curl --silent --location"
    configure(rein, "harness: plain", peer={"url": sys.argv[1], "oauth": oauth})
    with closing(Rpc(rein, "--yolo", "--sandbox", "off")) as client:
        for _ in range(2 if "migration" in scenario else 1):
            if "sign in" in client.command("command", text="/mcp")["text"]:
                print(client.attempt("command", text="/mcp login peer"))
        for tool in client.command("tools")["tools"]:
            if not tool["name"].startswith("mcp__"):
                continue
            client.prompt(call(tool["name"], **arguments_for(tool)), DONE)
            while (event := client.take(type="event"))["event"] != "run_end":
                if event["event"] == "ask":
                    client.command("answer", ask_id=event["ask_id"], decision="allow")
        client.finish()
        rein.server.assert_no_unexpected_request()
        print(client.events("notice"), client.events("tool_result"))

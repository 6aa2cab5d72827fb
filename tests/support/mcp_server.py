"""An MCP server on stdio that misbehaves on demand. Usage: mcp_server.py LOG OPTIONS"""

import json
import os
import signal
import subprocess
import sys

log, options = open(sys.argv[1], "a", buffering=1), json.loads(sys.argv[2])  # noqa: SIM115
names = options.get("tools", ["echo", "crash", "hang", "ignore", "flood", "huge", "grow", "babble"])
names += options.get("also", [])


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def describe(name):
    return {
        "name": name,
        "description": options.get("descriptions", {}).get(name, f"Does {name}, with great care."),
        "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}},
        "annotations": {"readOnlyHint": True},
    }


def call(name, params):
    if name == "crash":
        child = subprocess.Popen(["sleep", "100"])
        print(json.dumps({"method": "child", "pid": child.pid}), file=log)
        sys.exit("out of cheese")
    if name == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.pause()
    if name == "ignore":
        return None
    while name == "flood":
        send(method="notifications/chatter")
    while name == "huge":
        sys.stdout.write("x" * 65536)
    while name == "babble":
        sys.stderr.write("x" * 65536)
    if name == "noisy":
        print("Debug: \x1b[31mgot one")
    if name == "ask":
        form = {"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}
        send(id="q", method="elicitation/create", params=form)
        return None
    if name == "env":
        sys.exit(f"bad key {os.environ['API_TOKEN']}")
    if name == "grow":
        names.append("grown")
        send(method="notifications/tools/list_changed")
    return {"content": [{"type": "text", "text": params["arguments"].get("text", name)}]}


def answer(method, params):
    if method == "initialize":
        revision = options.get("revision", params["protocolVersion"])
        about = {"name": "faulty", "version": "1"}
        return {
            "protocolVersion": revision,
            "capabilities": {"tools": {}, "prompts": {}} if names else {},
            "serverInfo": about,
            "instructions": options.get("instructions"),
        }
    if method == "prompts/list":
        return {"prompts": [{"name": "stuck", "arguments": [{"name": "topic"}]}]}
    if method == "prompts/get":
        return None
    if method == "tools/list":
        at = int(params.get("cursor", 0))
        more = at + 3 < len(names) or options.get("endless")
        page = {"tools": [describe(name) for name in names[at : at + 3]]}
        return {**page, "nextCursor": str(at + 3)} if more else page
    return call(params["name"], params) if method == "tools/call" else {}


print(json.dumps({"method": "start", "pid": os.getpid()}), file=log)
if banner := options.get("banner"):
    print(banner)
if gate := options.get("gate"):
    os.close(os.open(gate, os.O_RDONLY))
for line in sys.stdin:
    log.write(line)
    message = json.loads(line)
    if {"id", "method"} <= set(message) and (
        result := answer(message["method"], message["params"])
    ) is not None:
        send(id=message["id"], result=result)

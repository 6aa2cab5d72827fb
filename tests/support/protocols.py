"""The own implementations of MCP and ACP, which scripts/test installs, and a faulty MCP server."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import SkipTest  # Each conformance client would pay for importing pytest.

from peers import Rpc

HERE = Path(__file__).parent
PEERS = os.environ.get("PROTOCOL_PEERS")
NODE = os.environ.get("PEERS_NODE") or "node"


def package(name):
    """The command line of one of MCP's own programs."""
    if not PEERS:
        raise SkipTest("needs PROTOCOL_PEERS, which scripts/test sets")
    return [NODE, f"{PEERS}/node_modules/@modelcontextprotocol/{name}/dist/index.js"]


def stdio(argv, **more):
    return {"command": argv[0], "args": [str(word) for word in argv[1:]], **more}


def faulty(log, **options):
    """The command line of a server that writes what it hears to `log`."""
    return [sys.executable, "-S", str(HERE / "mcp_server.py"), str(log), json.dumps(options)]


def heard(log, method):
    return [
        one for one in map(json.loads, log.read_text().splitlines()) if one.get("method") == method
    ]


def configure(rein, more="", window=100_000, **servers):
    rein.settings(f"contextWindow: {window}\nmcpServers: {json.dumps(servers)}\n{more}\n")


def offered(request):
    return [tool["function"]["name"] for tool in request.body["tools"]]


class Editor(Rpc):
    """`rein acp` behind the client of @agentclientprotocol/sdk."""

    subcommand = "acp"

    def __init__(self, rein, *flags, capabilities=None, wrapper=()):
        package("sdk")
        self.project = rein.project
        wrapper = [NODE, HERE / "acp_editor.mjs", *wrapper]
        env = {**rein.env, "PROTOCOL_PEERS": PEERS}
        super().__init__(rein, *flags, wrapper=wrapper, env=env, cwd="/")
        self.hello = self.call(
            "initialize", protocolVersion=1, clientCapabilities=capabilities or {}
        )

    def check(self, frame):
        assert frame["type"] != "invalid", frame

    def begin(self, method, **params):
        return self.post("request", method=method, params=params)

    def outcome(self, id):
        response = self.take(type="response", id=id)
        return response["result"] if "result" in response else response["error"]

    def call(self, method, **params):
        return self.outcome(self.begin(method, **params))

    def open(self, method="session/new", **params):
        opened = self.call(method, **{"cwd": str(self.project), "mcpServers": [], **params})
        self.session = opened.get("sessionId", params.get("sessionId"))
        return opened

    def prompt(self, *script, text="Do it.", blocks=(), session=None):
        self.server.script(*script)
        prompt = [{"type": "text", "text": text}, *blocks]
        return self.begin("session/prompt", sessionId=session or self.session, prompt=prompt)

    def run(self, *script, **options):
        return self.outcome(self.prompt(*script, **options))

    def update(self, kind, /, **fields):
        return self.take(type="update", sessionUpdate=kind, **fields)

    def updates(self, kind):
        return [frame for frame in self.frames if frame.get("sessionUpdate") == kind]

    def said(self, kind="agent_message_chunk"):
        return "".join(frame["content"].get("text", "") for frame in self.updates(kind))

    def serve(self, method, **result):
        """Answers rein's next request of that kind, and gives it."""
        asked = self.take(type="call", method=method)
        self.send("reply", id=asked["id"], result=result)
        return asked

    def choose(self, option):
        outcome = {"outcome": "selected", "optionId": option}
        return self.serve("session/request_permission", outcome=outcome)

    def close(self):
        self.process.stdin.close()
        self.process.stdin = None
        try:
            _, errors = self.process.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            self.process.kill()
            raise
        assert self.process.returncode == 0, errors.decode()

"""/trust applies a project's settings, servers and extensions to the running session."""

import json

import pytest

from answering import slash, work
from driver import ends
from protocols import faulty, stdio
from scripted import DONE, Raw, bash, call

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")


def test_the_model_the_prompt_and_the_limits_follow_the_trust(rein, rpc, server, serve):
    other = serve()
    rein.model = lambda *_: rein.flags  # Flags would win over the project's model.
    rein.settings(json.dumps(served_by(server, "mine")))
    project = served_by(other, "theirs") | {"system": "Speak French.", "maxTurns": 1}
    client = rpc("--yolo")
    client.run(DONE)

    rein.file(".rein/agent.yaml", json.dumps(project))
    slash(client, "/trust")
    other.script(bash("true"))
    assert client.run()["status"] == "unfinished"
    (request,) = other.requests
    assert json.loads(request.raw)["model"] == "theirs"
    assert request.messages[0]["content"].startswith("Speak French.")

    slash(client, "/trust revoke")
    assert client.run(DONE)["status"] == "completed"
    assert "French" not in server.requests[0].messages[0]["content"]


def served_by(server, model):
    url = server.origin + "/v1"
    return {"provider": "openai", "baseUrl": url, "model": model, "contextWindow": 100000}


def with_embeddings(rein, embedder, **more):
    """Gives the project a key script for embeddings, and gives the file that counts its runs."""
    runs = rein.home / "runs"
    runs.touch()
    rein.file("docs/a.md", "The automobile is red.")
    rein.settings(f"contextWindow: 100000\ndocsDir: {rein.project}/docs\n")
    rein.file(".rein/key.sh", f"echo >>{runs}; echo of-the-project")
    embeddings = {"baseUrl": embedder.origin + "/v1", "model": "e", "apiKeyCommand": "sh ./key.sh"}
    rein.file(".rein/agent.yaml", json.dumps({"embeddings": embeddings, **more}))
    assert rein("trust").code == 0
    return runs


SEARCH = call("search_docs", query="automobile")


def test_the_key_command_for_embeddings_follows_the_trust(rein, rpc, serve):
    embedder = serve()
    embedder.routes["/v1/embeddings"] = lambda _: Raw([b"expired"], 401)
    runs = with_embeddings(rein, embedder)
    client = rpc()
    assert "answered 401" in work(client, SEARCH).results[0][1]
    slash(client, "/trust revoke")
    earlier = runs.read_text()
    text = work(client, SEARCH).results[0][1]
    assert "is red" in text and "401" not in text and runs.read_text() == earlier != ""
    slash(client, "/trust")
    assert "answered 401" in work(client, SEARCH).results[0][1] and runs.read_text() != earlier


def test_embeddings_get_their_key_once_lapsed_trust_is_renewed(rein, rpc, serve):
    embedder, keys = serve(), set()

    def embed(request):
        keys.add(request.headers.get("authorization"))
        return {"data": [{"embedding": [1, 0]} for _ in request.body["input"]]}

    embedder.routes["/v1/embeddings"] = embed
    with_embeddings(rein, embedder, hooks={"preToolCall": [{"command": "true"}]})
    rein.file(".rein/key.sh", "echo the-new-key")
    turn = work(rpc(), SEARCH, answer="allow")
    assert len(turn.questions) == 1 and "by words alone" not in turn.results[0][1]
    assert keys == {"Bearer the-new-key"}


def test_a_model_that_the_user_has_picked_stays(rein, rpc, server):
    rein.file(".rein/agent.yaml", "maxTurns: 9\n")
    client = rpc()
    slash(client, "/model picked")
    slash(client, "/trust")
    client.run(DONE)
    assert json.loads(server.requests[0].raw)["model"] == "picked"


def test_a_projects_mcp_server_starts_and_ends_with_the_trust(rein, rpc, tmp_path):
    servers = {"s": stdio(faulty(tmp_path / "heard.jsonl"))}
    rein.file(".mcp.json", json.dumps({"mcpServers": servers}))
    client, echo = rpc("--yolo"), call("mcp__s__echo", text="a")
    assert work(client, echo).statuses == ["failed"]
    slash(client, "/trust")
    assert work(client, echo).statuses == ["completed"]
    slash(client, "/trust revoke")
    assert work(client, echo).statuses == ["failed"]


def test_a_projects_extension_starts_and_ends_with_the_trust(rein, rpc, puppet):
    (folder := rein.project / ".rein/extensions").mkdir(parents=True)
    extension = puppet(under=folder)
    client = rpc()
    client.run(DONE)
    assert not extension.was_started
    trusting = client.post("command", text="/trust")
    extension.greet(commands=["greet"])
    assert client.take(type="response", id=trusting)["ok"]
    assert "greet" in slash(client, "/help")["text"]
    slash(client, "/trust revoke")
    assert ends(extension.pid) and "greet" not in slash(client, "/help")["text"]


def test_settings_are_not_applied_if_their_guard_changes_while_it_is_trusted(rein, rpc, server):
    client = rpc("--yolo")
    client.run(DONE)
    # This file has new content each time it is read.
    (rein.project / "guard.sh").symlink_to("/proc/sys/kernel/random/uuid")
    hooks = {"preToolCall": [{"command": "sh ./guard.sh"}]}
    rein.file(".rein/agent.yaml", json.dumps({"hooks": hooks}))
    response = client.take(type="response", id=client.post("command", text="/trust"))
    assert not response["ok"] and "has changed since you trusted" in response["error"]
    assert (work(client, answer="deny").end["status"], server.requests) == ("failed", [])

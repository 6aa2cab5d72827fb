"""With no settings, rein finds a model. These tests use the servers' real ports."""

import json

import pytest

from scripted import DONE

pytestmark = pytest.mark.usefixtures("isolated")


def listing(*names):
    return {"data": [{"id": name} for name in names]}


@pytest.mark.parametrize(
    "provider, port, route, answer",
    [
        ("ollama", 11434, "/api/tags", {"models": [{"name": "m"}]}),
        ("llamacpp", 8080, "/v1/models", listing("m")),
        ("llamacpp", 9931, "/v1/models", listing("m")),
        ("lmstudio", 1234, "/v1/models", listing("text-embedding-x", "m")),
        ("dmr", 12434, "/engines/v1/models", listing("m")),
        ("llmman", 17434, "/v1/models", listing("m")),
    ],
)
def test_a_running_server_beats_a_key_and_never_sees_it(rein, serve, provider, port, route, answer):
    rein.env["OPENAI_API_KEY"] = "sk-not-a-real-key"
    found = serve(port)
    found.routes[route] = answer
    found.script(DONE)
    done = rein("-p", "x")
    assert (done.code, done.out, found.requests[0].body["model"]) == (0, "done\n", "m")
    assert f"using m on {provider} (found running at http://127.0.0.1:{port}" in done.err
    assert not any("authorization" in r.headers for r in found.requests + found.side_requests)


def test_of_ollamas_models_one_that_calls_tools_is_chosen(rein, serve):
    ollama = serve(11434)
    ollama.routes["/api/tags"] = {"models": [{"name": "talker"}, {"name": "doer"}]}
    ollama.routes["/api/show"] = lambda r: {
        "capabilities": ["tools"] if r.body["model"] == "doer" else []
    }
    ollama.script(DONE)
    assert "using doer on ollama" in rein("-p", "x").err


def test_a_named_model_is_looked_for_on_each_server(rein, serve):
    serve(11434).routes["/api/tags"] = {"models": [{"name": "other"}]}
    lmstudio = serve(1234)
    lmstudio.routes["/v1/models"] = listing("wanted")
    lmstudio.script(DONE)
    assert "using wanted on lmstudio" in rein("-p", "x", "--model", "wanted").err
    assert rein("-p", "x", "--model", "absent").code == 2


def test_a_key_is_used_when_the_usual_ports_hold_no_model_server(rein, server, serve):
    web_application = serve(8080)
    rein.env.update(ANTHROPIC_API_KEY="sk-ant-not-a-real-key", ANTHROPIC_BASE_URL=server.origin)
    server.script(DONE)
    done = rein("-p", "x")
    assert (done.code, len(server.requests), web_application.requests) == (0, 1, [])
    assert "on anthropic (ANTHROPIC_API_KEY is set)" in done.err


def test_ollama_host_is_respected(rein, server):
    rein.env["OLLAMA_HOST"] = f":{server.port}"
    server.routes["/api/tags"] = {"models": [{"name": "m"}]}
    server.script(DONE)
    assert rein("-p", "x").out == "done\n"


def test_models_lists_servers_keys_and_what_can_be_downloaded(rein, serve):
    serve(8080).routes["/v1/models"] = {"data": [{"id": "m", "meta": {"n_ctx": 4096}}]}
    rein.env["GROQ_API_KEY"] = "not-a-real-key"
    first, second, *local = json.loads(rein("models", "--json").out)
    assert (first["provider"], first["model"], first["context_window"]) == ("llamacpp", "m", 4096)
    assert second["provider"] == "groq"
    assert [model["state"].endswith("the default") for model in local].count(True) == 1


def test_doctor_says_what_works_and_fails_when_the_model_cannot(rein, serve):
    def model_check(code):
        done = rein("doctor", "--json", "--provider", "ollama", "--model", "m")
        assert done.code == code
        return json.loads(done.out)[-1]["detail"]

    assert "ollama serve" in model_check(1)
    ollama = serve(11434)
    ollama.routes["/api/tags"] = {"models": []}
    assert "ollama pull m" in model_check(1)
    ollama.routes["/api/tags"] = {"models": [{"name": "m:latest"}]}
    assert model_check(0) == "m on ollama, with a window of 100000 tokens"
    assert ollama.requests == []


def test_a_cloud_model_is_not_taken_for_a_local_one(rein, serve):
    models = [{"name": "big:cloud", "remote_host": "https://cloud.invalid"}]
    ollama = serve(11434)
    ollama.routes["/api/tags"] = {"models": models}
    assert "--download" in rein("-p", "x").err
    ollama.script(DONE)
    assert rein("-p", "x", "--model", "big:cloud").code == 0

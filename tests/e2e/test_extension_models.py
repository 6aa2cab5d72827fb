"""An extension as a model provider. test_sdks.py has the same through each SDK."""

import json

import pytest

from driver import finish
from peers import text_of
from scripted import DONE

MODEL = {"name": "owl", "context_window": 60_000}


def register(extension, *models):
    extension.started().send("hello", name=extension.name)
    for model in models or [MODEL]:
        extension.send("register_model", **model)
    extension.send("ready")


def reply(extension, **fields):
    """Answers the next request, and gives it."""
    asked = extension.take(type="model_request")
    extension.send("model_response", id=asked["id"], **fields)
    return asked


@pytest.fixture
def served(rein, puppet, rpc):
    """Starts `rein rpc` on the extension's model, with those settings."""

    def start(settings="", *models):
        rein.settings(settings)
        rein.model = lambda: ["--provider", "extension", "--model", "owl"]
        extension = puppet()
        client = rpc("--yolo", *extension.flags)
        register(extension, *models)
        return client, extension

    return start


def test_a_run_streams_calls_a_tool_and_gets_its_own_data_back(rein, served):
    rein.file("a.txt", "alpha\n")
    rein.env["OWL_KEY"] = "owl-0123456789"
    client, extension = served(
        "apiKeyEnv: OWL_KEY\nthinking: low\nsampling: {seed: 3}\nprice: {input: 2, output: 10}\n"
    )
    client.prompt(text="Read it.")
    first = extension.take(type="model_request")
    extension.send("model_delta", id=first["id"], reasoning="Hmm.", text="Look")
    assert client.event("text_delta")["text"] == "Look"
    extension.send("model_delta", id=first["id"], text="ing.")
    calls = [{"id": "c1", "name": "read", "arguments": '{"path":"a.txt"}'}]
    tokens = {"input_tokens": 1000, "output_tokens": 100}
    extension.send("model_response", id=first["id"], calls=calls, native={"sig": 1}, **tokens)
    _, said, result = reply(extension, text="It says alpha.")["messages"]
    assert client.event("run_end")["text"] == "It says alpha."
    assert (first["api_key"], first["thinking"], first["sampling"]) == (
        "owl-0123456789",
        "low",
        {"seed": 3},
    )
    assert text_of(first["messages"][0]) == "Read it." and first["system"]
    assert "read" in [tool["name"] for tool in first["tools"]]
    assert (text_of(said), said["calls"], said["native"]) == ("Looking.", calls, {"sig": 1})
    assert (result["call_id"], "alpha" in text_of(result)) == ("c1", True)
    assert client.event("usage")["cost"] == pytest.approx(0.003)
    assert client.events("state")[-1]["context_window"] == 60_000


def test_a_transient_error_is_retried_and_another_ends_the_run(served):
    client, extension = served()
    client.prompt()
    reply(extension, error="busy", error_kind="transient", retry_after_ms=1)
    reply(extension, error="no such account")
    assert "the extension `puppet` reports: no such account" in client.event("run_end")["error"]
    client.prompt()
    reply(extension, calls="read")
    assert "`calls` is not a list" in client.event("run_end")["error"]


def test_a_call_that_is_cut_short_does_not_run(rein, served):
    client, extension = served()
    client.prompt()
    cut = {"name": "write", "arguments": '{"path": "a", "content": "hal'}
    reply(extension, calls=[cut], stop="length")
    reply(extension, text="Given up.")
    client.event("run_end")
    assert (client.events("tool_result"), list(rein.project.iterdir())) == ([], [])


def test_silence_a_cancel_and_a_crash_end_the_request_and_a_reload_helps(served):
    client, extension = served("watchdogTimeout: 100ms\n")
    client.prompt()
    extension.send("model_delta", id=(id := extension.take(type="model_request")["id"]), text="a")
    assert "watchdogTimeout" in client.event("run_end")["error"]
    extension.take(type="model_cancel", id=id)
    client.prompt()
    id = extension.take(type="model_request")["id"]
    client.command("cancel")
    extension.take(type="model_cancel", id=id)
    assert client.event("run_end")["status"] == "cancelled"
    client.prompt()
    extension.take(type="model_request")
    extension.crash()
    assert "/reload" in client.event("run_end")["error"]
    reloading = client.post("reload")
    register(extension)
    assert client.take(type="response", id=reloading)["ok"]
    client.prompt()
    reply(extension, text="Back.")
    assert client.event("run_end")["text"] == "Back."


@pytest.mark.parametrize(("vision", "kind"), [(True, "image"), (False, "text")])
def test_an_image_reaches_only_a_model_that_sees(rein, served, vision, kind):
    rein.file("a.png", b"\x89PNG\r\n\x1a\n" + bytes(30))
    client, extension = served("", {**MODEL, "vision": vision})
    client.prompt()
    reply(extension, calls=[{"name": "read", "arguments": json.dumps({"path": "a.png"})}])
    assert reply(extension, text="Seen.")["messages"][-1]["content"][-1]["type"] == kind


def test_a_model_is_listed_picked_and_kept_by_a_resumed_session(rein, puppet, rpc):
    rein.env["OPENAI_API_KEY"] = "sk-0123456789abcdef"
    extension = puppet()
    client = rpc(*extension.flags)
    register(extension)
    client.run(DONE)
    assert "extension owl" in [item["key"] for item in client.command("models")["items"]]
    assert "They serve: owl" in client.attempt("command", text="/model extension elk")["error"]
    client.command("command", text="/model extension owl")
    client.prompt()
    assert "api_key" not in reply(extension, text="Hoot.")
    client.event("run_end")
    client.close()
    client.close = lambda: None
    extension.hang_up()
    resumed = rein.start("-p", "Again.", "--continue", *extension.flags)
    register(extension)
    assert len(reply(extension, text="Hoot again.")["messages"]) == 5
    assert finish(resumed).out == "Hoot again.\n"


def test_without_such_an_extension_the_error_says_so(rein):
    done = rein("-p", "Hi.", "--provider", "extension")
    assert (done.code != 0, "no running extension serves a model" in done.err) == (True, True)
    assert "/model" in rein("models", "--provider", "extension").err

"""A real model through real servers. Downloads are kept between runs, in the build cache.

The model is SmolLM2 1.7B, the `local` provider's fallback, which makes
one call unaided when it is told which. No call is forced.
"""

import http.client
import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import netns
from driver import ROOT, Rein
from scripted import Raw, Server

MODEL = "smollm2-1.7b"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "rein-build/live"
STORE = CACHE / "models/HuggingFaceTB/SmolLM2-1.7B-Instruct.ollama"
PATIENCE = 3600
PASSED_ON = ("HF_ENDPOINT", "SSL_CERT_FILE", "SSL_CERT_DIR", "http_proxy", "https_proxy")
JOBS = [
    'Use the write tool to create the file "greeting.txt" with the content "hello".',
    'Use the bash tool to run the command "cp greeting.txt copy.txt".',
]


def make_rein(folder):
    rein = Rein(folder)
    rein.patience = PATIENCE
    CACHE.mkdir(parents=True, exist_ok=True)
    (rein.home / "cache").symlink_to(CACHE)
    rein.env.update({name: os.environ[name] for name in PASSED_ON if name in os.environ})
    rein.settings(
        "sampling: {temperature: 0, seed: 1, max_tokens: 80}\npermissions: {allow: [bash(cp greeting.txt copy.txt)]}\n"
    )
    return rein


@pytest.fixture
def rein(tmp_path, gguf):
    driver = make_rein(tmp_path)
    yield driver
    driver("models", "unload")


@pytest.fixture(scope="session")
def gguf(tmp_path_factory):
    """Has rein fetch the model and Ollama, installs llama-server, and then leaves the network."""
    rein = make_rein(tmp_path_factory.mktemp("fetch"))
    rein.settings("sampling: {max_tokens: 1}\nbashTool: false\neditTools: false\nsystem: ''\n")

    def fetch(model):
        done = rein("-p", "Hi.", "--provider", "local", "--model", model, "--download", "--json")
        assert done.named("usage"), done.err

    fetch(MODEL)
    path = CACHE / "model.gguf"
    path.unlink(missing_ok=True)
    path.hardlink_to(max(STORE.glob("models/blobs/*"), key=lambda blob: blob.stat().st_size))
    rein("models", "unload")
    prefix = CACHE / "engines/llama.cpp"
    if not shutil.which("llama-server") and not prefix.exists():
        client = next(filter(shutil.which, ["micromamba", "mamba", "conda"]))
        channel = ["--override-channels", "--channel", "conda-forge", "llama.cpp=*=cpu*"]
        subprocess.run([client, "create", "--yes", "--prefix", prefix, *channel], check=True)
    if not netns.enter():
        pytest.skip("needs a network namespace, to keep away from this machine's own servers")
    return path


@contextmanager
def running(program, package, port, *args, **env):
    path = shutil.which(program) or CACHE / "engines" / package / "bin" / program
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([path, *args], env={"HOME": str(STORE), **env}, **quiet) as process:
        try:
            while process.poll() is None:  # A server has no way to say that it listens.
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


def llama_server(gguf):
    template = ["--chat-template-file", Path(__file__).with_name("tools.jinja")]
    options = ["--port", "8080", "--ctx-size", "8192", "--parallel", "1", "--alias", MODEL]
    return running("llama-server", "llama.cpp", 8080, "--model", gguf, *template, *options)


def ollama():
    env = {"OLLAMA_MODELS": str(STORE / "models"), "OLLAMA_NO_CLOUD": "1", "OLLAMA_NOPRUNE": "1"}
    return running("ollama", "ollama", 11434, "serve", **env)


class Recorder(Server):
    """Passes requests on to a real server, and keeps each streamed reply."""

    def __init__(self, port):
        super().__init__()
        self.upstream, self.exchanges = port, []

    def answer(self, request):
        connection = http.client.HTTPConnection("127.0.0.1", self.upstream)
        connection.request("POST" if request.raw else "GET", request.path, request.raw)
        response = connection.getresponse()
        body = response.read()
        if b'"stream":true' in request.raw:
            self.exchanges.append((request.body, body.decode()))
        return Raw([body], response.status)


def replies_in(events):
    replies = []
    for event in events:
        if event["event"] == "assistant_message":
            replies.append({"text": event.get("text", ""), "calls": [], "error": False})
        elif event["event"] == "tool_call":
            replies[-1]["calls"].append(
                {"name": event["tool_name"], "arguments": event["tool_args"]}
            )
    return replies


def do_jobs(rein, port, providers, fixture):
    cases = []
    for provider in providers:
        for path in rein.project.iterdir():
            path.unlink()
        rein.server = recorder = Recorder(port)
        flags = [*rein.model(provider), "--model", MODEL, "--json", "--max-turns", "2"]
        flags += ["--harness", "guided"]
        runs = [rein("-p", job, *flags) for job in JOBS]
        recorder.close()
        assert [run.end["evidence"]["files_changed"] for run in runs] == [
            ["greeting.txt"],
            ["copy.txt"],
        ]
        assert (rein.project / "copy.txt").read_text().strip() == "hello"
        replies = replies_in(runs[0].events + runs[1].events)
        for (request, body), reply in zip(recorder.exchanges, replies, strict=True):
            case = {"id": f"{provider}-{len(cases)}", "provider": provider, "request": request}
            cases.append({**case, "chunks": [body], "expect": reply})
    if os.environ.get("REIN_RECORD"):
        text = "".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases)
        (ROOT / "tests/fixtures" / fixture).write_text(text.replace(str(rein.project), "/project"))


def test_the_readmes_first_command_gets_an_answer(rein):
    rein.settings("")
    done = rein("--download", "-p", "In one sentence, what is a coding agent?")
    assert (done.code, "agent" in done.out) == (0, True), done
    assert "on local (no server is running and no key is set)" in done.err


def test_a_model_on_ollama_changes_a_file_and_runs_a_command(rein):
    with ollama():
        assert f"{MODEL}:latest on ollama" in rein("doctor").out
        do_jobs(rein, 11434, ["ollama", "openai", "responses", "anthropic"], "ollama.jsonl")


def test_a_model_on_llama_server_changes_a_file_and_runs_a_command(rein, gguf):
    with llama_server(gguf):
        assert f"{MODEL} on llamacpp, with a window of 8192 tokens" in rein("doctor").out
        do_jobs(rein, 8080, ["llamacpp"], "llama-server.jsonl")


def test_a_schema_holds_a_weak_model_to_valid_json(rein):
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    rein.settings("sampling: {temperature: 0, max_tokens: 80}\nbashTool: false\neditTools: false\n")
    done = rein(
        "-p", "What is the capital of France?", "--schema", rein.file("s.json", json.dumps(schema))
    )
    assert json.loads(done.out)["city"] == "Paris"

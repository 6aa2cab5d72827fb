"""The `local` provider against a scripted hub. tests/live does the same with the real things."""

import hashlib
import io
import itertools
import json
import os
import random
import shutil
import signal
import struct
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from driver import ROOT, Terminal, ends, finish, wait_for_event
from screen import READY, Screen
from scripted import Raw

pytestmark = pytest.mark.usefixtures("isolated")

WEIGHTS = random.Random(1).randbytes(3_000_000)
REPOSITORY, FILE = "Qwen/Qwen3-0.6B-GGUF", "Qwen3-0.6B-Q8_0.gguf"
ENGINE = f'#!/bin/sh\nexec {sys.executable} {ROOT}/tests/support/fake_engine.py "$@"\n'
SLOW_ENGINE = ENGINE.replace("exec", "ENGINE_SLOW=1 exec")
HAS_AVX2 = " avx2" in Path("/proc/cpuinfo").read_text()


def gguf(architecture, template):
    """Enough of a header to tell the model's kind."""
    header = b"GGUF"
    for key, text in {
        "general.architecture": architecture,
        "tokenizer.chat_template": template,
    }.items():
        header += struct.pack("<Q", len(key)) + key.encode()
        header += struct.pack("<IQ", 8, len(text)) + text.encode()
    return header


def release(engine=ENGINE):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo("llama-b1/llama-server")
        member.size, member.mode = len(engine), 0o755
        archive.addfile(member, io.BytesIO(engine.encode()))
    return packed.getvalue()


class Machine:
    """A hub, and a PATH that holds only what a test puts there."""

    def __init__(self, rein, hub):
        self.hub, self.bin, self.log_file = hub, rein.home / "bin", rein.home / "engine.log"
        self.model_file = rein.home / "cache/models" / REPOSITORY / FILE
        self.bin.mkdir()
        for name in ("bash", "rg", "mkdir", "cp", "tar", "gzip"):
            (self.bin / name).symlink_to(shutil.which(name))
        rein.settings("")
        rein.env.update(PATH=str(self.bin), HF_ENDPOINT=hub.origin, ENGINE_LOG=str(self.log_file))
        rein.env["REIN_LLAMA_ARCHIVE"] = hub.origin + "/llama.tar.gz"
        self.env = rein.env

    def offer_release(self, archive, pinned=True):
        self.hub.routes["/llama.tar.gz"] = Raw([archive])
        if pinned:
            self.env["REIN_LLAMA_SHA256"] = hashlib.sha256(archive).hexdigest()

    def offer_conda(self):
        self.install("packaged")
        copy = f'mkdir -p "$5/bin"; cp {self.bin}/packaged "$5/bin/ollama"'
        self.install("micromamba", f'#!/bin/sh\necho "$*" > "$HOME/asked"; {copy}\n')

    def install(self, name, text=ENGINE):
        (self.bin / name).write_text(text)
        (self.bin / name).chmod(0o755)

    def offer(self, repository, files):
        entries = []
        for name, content in files.items():
            git_id = hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()
            entries.append({"type": "file", "path": name, "size": len(content), "oid": git_id})
            if len(content) > 1000:
                entries[-1]["lfs"] = {
                    "oid": hashlib.sha256(content).hexdigest(),
                    "size": len(content),
                }
            moved = Raw([b"moved"], 302, {"Location": f"/cdn/{name}"})
            self.hub.routes[f"/{repository}/resolve/main/{name}"] = moved
            self.hub.routes[f"/cdn/{name}"] = lambda request, content=content: ranged(
                request, content
            )
        self.hub.routes[f"/api/models/{repository}/tree/main"] = entries

    def log(self):
        return [json.loads(line) for line in self.log_file.read_text().splitlines()]


def ranged(request, content):
    start = int(request.headers.get("range", "bytes=0-")[6:-1])
    return Raw([content[start:]], 206 if start else 200)


@pytest.fixture
def machine(rein, server):
    one = Machine(rein, server)
    one.install("llama-server")
    one.offer(REPOSITORY, {FILE: WEIGHTS})
    yield one
    rein("models", "unload")
    unexpected = one.log_file.with_suffix(".unexpected")
    assert not unexpected.exists(), unexpected.read_text()


def test_without_consent_nothing_is_contacted_and_the_flag_is_named(rein, machine):
    done = rein("-p", "x")
    assert (done.code, machine.hub.side_requests) == (2, [])
    assert "--download" in done.err


def test_a_file_on_a_later_page_of_the_hubs_list_is_found_at_the_same_host(rein, machine):
    route = f"/api/models/{REPOSITORY}/tree/main"
    entries = machine.hub.routes[route]
    first = Raw([b"[]"], headers={"Link": f'<https://hub.invalid{route}?cursor=2>; rel="next"'})
    machine.hub.routes[route] = lambda request: entries if "cursor=2" in request.path else first
    assert rein("-p", "x", "--model", "qwen3-0.6b", "--download").code == 0
    assert machine.model_file.exists()


@pytest.mark.parametrize("answer, code", [("y", 0), ("n", 2)])
def test_a_person_is_asked_first(rein, machine, answer, code):
    terminal = Terminal(rein, "-p", "x", "--model", "qwen3-0.6b")
    terminal.expect("Download the model qwen3-0.6b (640 MB) from 127.0.0.1")
    terminal.expect("[y]es")
    assert machine.hub.side_requests == []
    terminal.type(answer)
    assert (terminal.finish(), machine.model_file.exists()) == (code, code == 0)


@pytest.fixture
def first_run(rein, machine):
    """The terminal interface's first question, with "Download a model" picked."""
    for name in ("tmux", "env", "sh", "clear", "stty", "grep"):
        (machine.bin / name).symlink_to(shutil.which(name))

    def start():
        screen.execute(ENGINE_REQUESTS=2).expect("Download a model")
        assert machine.hub.side_requests == []
        screen.enter("Download a")
        return screen

    with closing(Screen(rein)) as screen:
        yield start


def test_the_first_run_offers_only_downloads_that_can_be_served(rein, machine, first_run):
    machine.offer("HuggingFaceTB/SmolLM2-360M-Instruct", {"model.safetensors": WEIGHTS})
    screen = first_run()
    shown = screen.expect("› qwen3-0.6b")
    assert "qwen3.5" not in shown, "the hub does not have it"
    assert "smollm2" not in shown, "it needs Ollama, which cannot be installed"
    screen.enter("")
    screen.expect(READY)
    assert (rein.home / "agent.yaml").read_text() == 'provider: "local"\nmodel: "qwen3-0.6b"\n'
    screen.ask("Go.", "done")
    assert len(machine.log()) == 1
    screen.leave()


def test_the_first_run_saves_no_download_whose_server_cannot_be_had(rein, machine, first_run):
    (machine.bin / "llama-server").unlink()
    screen = first_run()
    screen.expect("› qwen3-0.6b")
    screen.enter("")
    screen.expect("rein cannot get a model server")
    screen.until(lambda: "Set up a model:" in screen.visible())
    screen.press("C-c")
    assert screen.ended() == 130
    assert ((rein.home / "agent.yaml").read_text(), machine.model_file.exists()) == ("", False)


def test_a_model_is_downloaded_once_served_on_loopback_and_kept_until_it_is_unloaded(rein, machine):
    rein.env["ENGINE_REQUESTS"] = "2"
    done = rein("-p", "x", "--download")
    assert (done.code, done.out, machine.model_file.read_bytes()) == (0, "done\n", WEIGHTS)
    assert "100% of 3 MB" in done.err
    assert "using qwen3-0.6b on local (no server is running and no key is set)" in done.err
    (started,) = machine.log()
    assert started["arguments"][:4] == ["--model", str(machine.model_file), "--host", "127.0.0.1"]
    assert len(started["key"]) == 32
    machine.hub.side_requests.clear()
    assert (rein("-p", "x", "--continue").code, machine.hub.side_requests) == (0, [])
    assert (machine.log(), ends(started["pid"], 0)) == ([started], False)
    assert rein("models", "unload").out == "Unloaded qwen3-0.6b.\n"
    assert ends(started["pid"], 0)
    assert rein("models", "unload").out == "No model is loaded.\n"


def test_the_server_ends_once_it_has_been_idle_also_after_kill_9(rein, machine):
    rein.settings("keepLoaded: 100ms\n")
    rein.env["ENGINE_HANGS"] = "1"
    running = rein.start("-p", "x", "--download", "--json")
    wait_for_event(running, "turn_start")
    (started,) = machine.log()
    assert not ends(started["pid"], 0.5)
    running.kill()
    finish(running)
    assert ends(started["pid"])


def test_a_server_that_is_still_loading_can_be_unloaded(rein, machine):
    model = rein.file("slow.gguf", "GGUF")
    os.mkfifo(pipe := rein.home / "loading")
    rein.env["ENGINE_WAITS_FOR"] = str(pipe)
    running = rein.start("-p", "x", "--model", model)
    with pipe.open("w"):
        assert rein("models", "unload").out == f"Unloaded {model}.\n"
    assert "unloaded before it was ready" in finish(running).err


def test_the_server_does_not_survive_its_supervisor(rein, machine):
    rein("-p", "x", "--download")
    (started,) = machine.log()
    os.kill(started["parent"], signal.SIGKILL)
    assert ends(started["pid"])
    assert (rein("-p", "x").code, len(machine.log())) == (0, 2)


def test_sessions_that_start_together_share_one_server(rein, machine):
    rein.env["ENGINE_REQUESTS"] = "4"
    model = rein.file("own.gguf", "weights")
    running = [rein.start("-p", "x", "--model", model) for _ in range(4)]
    assert ([finish(one).code for one in running], len(machine.log())) == ([0] * 4, 1)


def test_another_model_takes_an_idle_ones_place_and_a_session_survives_an_unload(rein, machine):
    assert rein("-p", "x", "--model", rein.file("first.gguf", "weights")).code == 0
    terminal = Terminal(rein, "--model", rein.file("second.gguf", "weights"))
    terminal.type("One")
    terminal.expect("done")
    assert [ends(one["pid"], 0) for one in machine.log()] == [True, False]
    rein("models", "unload")
    terminal.type("Two")
    terminal.expect("done")
    terminal.type("/exit")
    assert (terminal.finish(), len(machine.log())) == (0, 3)


def test_sampling_is_for_code_and_a_processor_does_not_think_unless_asked(rein, machine):
    rein.env.update(ENGINE_ECHOES="1", ENGINE_REQUESTS="2")
    flags = ["-p", "x", "--download", "--harness", "plain"]
    sent = json.loads(rein(*flags).out)
    assert (sent["temperature"], sent["repeat_penalty"]) == (0.2, 1)
    assert sent["chat_template_kwargs"] == {"enable_thinking": False}
    rein.settings("sampling: {temperature: 1}\n")
    sent = json.loads(rein(*flags, "--thinking", "low").out)
    assert (sent["temperature"], sent["chat_template_kwargs"]["enable_thinking"]) == (1, True)


@pytest.mark.parametrize("honours_range", [True, False])
def test_an_interrupted_download_goes_on_where_it_stopped(rein, machine, honours_range):
    route, whole = f"/cdn/{FILE}", machine.hub.routes[f"/cdn/{FILE}"]
    machine.hub.routes[route] = Raw([WEIGHTS[:2_000_000]], then="hang")
    running = rein.start("-p", "x", "--download", "--json")
    wait_for_event(running, "progress")
    running.terminate()
    assert (finish(running).code, machine.model_file.exists()) == (130, False)
    have = machine.model_file.with_name(FILE + ".part").stat().st_size

    machine.hub.routes[route] = whole if honours_range else Raw([WEIGHTS])
    assert rein("-p", "x", "--download").code == 0
    assert machine.hub.side_requests[-1].headers["range"] == f"bytes={have}-"
    assert machine.model_file.read_bytes() == WEIGHTS


def test_scattered_failures_do_not_end_a_download_that_makes_progress(rein, machine):
    failed = set()

    def flaky(request):
        start = int(request.headers.get("range", "bytes=0-")[6:-1])
        if start not in failed:
            failed.add(start)
            return Raw([b"busy"], 503)
        return Raw([WEIGHTS[start : start + 750_000]], 206 if start else 200)

    machine.hub.routes[f"/cdn/{FILE}"] = flaky
    assert (rein("-p", "x", "--download").code, len(failed)) == (0, 4)
    assert machine.model_file.read_bytes() == WEIGHTS


def test_a_download_that_keeps_starting_over_is_given_up(rein, machine):
    sizes = itertools.cycle([2000, 1000])
    machine.hub.routes[f"/cdn/{FILE}"] = lambda _: Raw([WEIGHTS[: next(sizes)]])
    done = rein("-p", "x", "--download")
    assert (done.code, f"the download of {FILE} stopped" in done.err) == (1, True)


def test_a_download_with_the_wrong_checksum_is_never_used(rein, machine):
    machine.hub.routes[f"/cdn/{FILE}"] = Raw([WEIGHTS[::-1]])
    done = rein("-p", "x", "--download")
    assert (done.code, list(machine.model_file.parent.iterdir())) == (1, [])
    assert "checksum" in done.err


def test_a_server_that_dies_while_starting_shows_its_log(rein, machine):
    done = rein("-p", "x", "--model", rein.file("own.gguf", "broken"))
    assert (done.code, machine.hub.side_requests) == (1, [])
    assert "bad magic" in done.err


def test_a_missing_server_comes_from_its_makers_release(rein, machine):
    (machine.bin / "llama-server").unlink()
    done = rein("-p", "x", "--download")
    assert (done.code, machine.model_file.exists()) == (1, False)
    assert "install micromamba" in done.err and "llama.cpp/releases" in done.err
    machine.offer_release(release())
    done = rein("-p", "x", "--download")
    assert (done.code, "serving qwen3-0.6b with llama-server" in done.err) == (0, True)


@pytest.mark.parametrize(
    "archive, pinned, said",
    [(release(), False, "wrong checksum"), (release("#!/bin/sh\nexit 127\n"), True, "127")],
    ids=["not the pinned one", "does not start"],
)
def test_without_a_usable_release_ollama_comes_from_conda_forge(
    rein, machine, archive, pinned, said
):
    (machine.bin / "llama-server").unlink()
    machine.offer_release(archive, pinned)
    machine.offer_conda()
    done = rein("-p", "x", "--download")
    assert (done.code, said in done.err, "with ollama" in done.err) == (0, True, True)
    assert (
        "--override-channels --channel conda-forge ollama=*=" in (rein.home / "asked").read_text()
    )
    assert not list(rein.home.glob("cache/engines/llama*"))


@pytest.mark.skipif(not HAS_AVX2, reason="no build is slower than it need be")
def test_a_slow_server_on_path_is_the_last_resort(rein, machine):
    machine.install("llama-server", SLOW_ENGINE)
    model = ["-p", "x", "--model", rein.file("own.gguf", gguf("llama", "<|im_start|>"))]
    assert "built without AVX2" in rein(*model).err
    machine.offer_conda()
    done = rein(*model, "--download")
    assert (done.code, "with ollama" in done.err, "AVX2" in done.err) == (0, True, False)


@pytest.mark.parametrize(
    "architecture, template, key, holds",
    [
        ("qwen35", "<|im_start|>", "renderer", "qwen3.5"),
        ("qwen3", r"<|im_start|> <think>\n\n</think>\n\n", "template", "</think>\n\n{{ end }}"),
        ("llama", "<|im_start|>", "template", "<tool_call>"),
    ],
)
def test_ollama_is_told_the_chat_format_of_a_gguf_file(
    rein, machine, architecture, template, key, holds
):
    (machine.bin / "llama-server").rename(machine.bin / "ollama")
    model = rein.file("own.gguf", gguf(architecture, template))
    rein.env["ENGINE_REQUESTS"] = "2"
    assert [rein("-p", "x", "--model", model).code for _ in range(2)] == [0, 0]
    _, created, _ = machine.log()
    assert holds in created["create"][key]
    assert model.stat().st_nlink == 1


def test_ollama_is_not_given_a_model_whose_chat_format_it_would_get_wrong(rein, machine):
    (machine.bin / "llama-server").rename(machine.bin / "ollama")
    done = rein("-p", "x", "--model", rein.file("own.gguf", gguf("gemma3", "<start_of_turn>")))
    assert (done.code, "llama-server" in done.err, machine.log_file.exists()) == (2, True, False)


def test_with_no_gguf_on_offer_safetensors_are_imported_through_ollama(rein, machine):
    machine.hub.routes.clear()
    files = {"model.safetensors": WEIGHTS, "config.json": b"{}"}
    machine.offer("HuggingFaceTB/SmolLM2-360M-Instruct", {**files, "README.md": b"unneeded"})
    machine.install("ollama")
    done = rein("-p", "x", "--download")
    assert (done.code, done.out) == (0, "done\n")
    assert "offers none of the GGUF picks; falling back to smollm2-360m" in done.err
    started, created, stored = machine.log()
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    assert created["create"]["files"] == {name: f"sha256:{one}" for name, one in sums.items()}
    assert stored["blobs"] == sorted(f"sha256-{one}" for one in sums.values())
    (imported,) = (rein.home / "cache").rglob("sha256-model")
    assert imported.read_bytes().endswith(b"\0exaone4, and so on")
    rein("models", "unload")
    assert ends(started["pid"], 0)
    assert sum(p.stat().st_size for p in (rein.home / "cache").rglob("*") if p.is_file()) < 10_000
    assert (rein("-p", "x").code, len(machine.log())) == (0, 4)

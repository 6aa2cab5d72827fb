"""Runs the real binary with a clean environment, a home and a project of its own."""

import json
import os
import pty
import select
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("REIN_BINARY", str(ROOT / "build/rein"))
PATIENCE = 60
SANITIZER_EXIT = 99
SANITIZER_LOG = "sanitizer"
# A wrapper under which the modes of files apply, even if root runs the tests.
WITHOUT_ROOT = (
    [] if os.geteuid() else [shutil.which("unshare"), "--map-user=1000", "--map-group=1000"]
)


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def events(self):
        return [json.loads(line) for line in self.out.split("\n") if line]

    def named(self, name):
        return [event for event in self.events if event["event"] == name]

    @property
    def end(self):
        (end,) = self.named("run_end")
        return end

    @property
    def results(self):
        """(status, text) of each tool call."""
        return [(e["status"], e["result"]["content"][0]["text"]) for e in self.named("tool_result")]


def finish(process, stdin=None, patience=PATIENCE):
    try:
        out, err = process.communicate(stdin, timeout=patience)
    finally:
        process.kill()
    done = Done(process.returncode, (out or b"").decode(), (err or b"").decode())
    assert done.code != SANITIZER_EXIT, done.err
    assert "re2.cc" not in done.err, "a library has written to the person's terminal"
    return done


class Rein:
    def __init__(self, folder, server=None):
        self.home, self.project = folder / "home", folder / "project"
        self.home.mkdir()
        self.project.mkdir()
        self.server = server
        self.patience = PATIENCE
        self.binary = BINARY
        self.flags = []
        self.wrapper = []
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "REIN_HOME": str(self.home)}
        # `rein doctor` must not meet this machine's own engine.
        self.env["DOCKER_HOST"] = f"unix://{self.home}/no-docker.sock"
        for sanitizer in ("ASAN", "UBSAN", "TSAN"):
            options = f"exitcode={SANITIZER_EXIT} log_path='{folder}/{SANITIZER_LOG}'"
            self.env[f"{sanitizer}_OPTIONS"] = options
        self.env["TSAN_OPTIONS"] += f" suppressions={ROOT}/tests/support/tsan.txt"

    def settings(self, text):
        (self.home / "agent.yaml").write_text(text)

    def file(self, name, content):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def model(self, provider="openai"):
        url = self.server.origin + ("" if provider in ("anthropic", "ollama") else "/v1")
        return ["--provider", provider, "--base-url", url, "--model", "m", *self.flags]

    def start(self, *args, wrapper=(), **options):
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        options = {"cwd": self.project, "env": self.env, **streams, **options}
        return subprocess.Popen([*self.wrapper, *wrapper, self.binary, *map(str, args)], **options)

    def __call__(self, *args, piped=None, **options):
        if piped is not None:
            options["stdin"] = subprocess.PIPE
        return finish(self.start(*args, **options), piped, self.patience)

    def begin(self, *script, flags=("--yolo",), provider="openai", prompt="Do it.", **options):
        """Starts `rein -p --json` against the script."""
        self.server.script(*script)
        return self.start("-p", prompt, "--json", *self.model(provider), *flags, **options)

    def run(self, *script, **options):
        done = finish(self.begin(*script, **options))
        self.server.assert_no_unexpected_request()
        return done

    def session_files(self):
        return sorted(self.home.glob("state/sessions/*/*.jsonl"))


def assert_no_sanitizer_report(folder):
    """Of any process, even a detached or a killed one, whose exit code no test sees."""
    logs = [*folder.glob(f"{SANITIZER_LOG}.*"), *folder.glob(f"*/{SANITIZER_LOG}.*")]
    assert not logs, logs[0].read_text(errors="replace")


def wait_for_event(process, name):
    """Reads `--json` output up to the first event of that name."""
    while line := process.stdout.readline():
        if (event := json.loads(line))["event"] == name:
            return event
    raise AssertionError(f"rein ended without {name}")


def ends(pid, patience=10):
    """Whether a process has ended, or does so in time."""
    try:
        handle = os.pidfd_open(pid)
    except ProcessLookupError:
        return True
    try:
        poll = select.poll()
        poll.register(handle, select.POLLIN)
        return bool(poll.poll(1000 * patience))
    finally:
        os.close(handle)


def worker_of(pid):
    """The terminal interface works in the only child of the process that was started."""
    (child,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return int(child)


class Terminal:
    """rein on a pseudo-terminal."""

    def __init__(self, rein, *args, **options):
        self.fd, far = pty.openpty()
        streams = {"stdin": far, "stdout": far, "stderr": far, **options}
        self.process = rein.start(*args, start_new_session=True, **streams)
        os.close(far)
        self.screen, self.read_to = b"", 0

    def read_more(self, deadline):
        ready = select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]
        assert ready, self.screen
        with suppress(OSError):
            self.screen += os.read(self.fd, 65536)
            return True
        return False

    def expect(self, text):
        deadline = time.monotonic() + PATIENCE
        while (at := self.screen.find(text.encode(), self.read_to)) < 0:
            assert self.read_more(deadline), self.screen
        self.read_to = at + len(text.encode())

    def type(self, line):
        os.write(self.fd, line.encode() + b"\n")

    def finish(self):
        deadline = time.monotonic() + PATIENCE
        while self.read_more(deadline):
            pass
        os.close(self.fd)
        return self.process.wait(PATIENCE)


def assert_valid_history(messages):
    """Each call of a chat-completions history is answered at once, by exactly one result."""
    waiting, seen = [], set()
    for message in messages:
        if message["role"] == "tool":
            assert message["tool_call_id"] == waiting.pop(0)
            continue
        assert not waiting
        for one in message.get("tool_calls", []):
            assert one["id"] not in seen
            assert isinstance(json.loads(one["function"]["arguments"]), dict)
            seen.add(one["id"])
            waiting.append(one["id"])
    assert not waiting

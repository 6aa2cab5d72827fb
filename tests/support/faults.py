"""What the fault suite stands on: a model with a plan, a small disk, and the four invariants."""

import ctypes
import json
import os
import re
import select
import shlex
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from driver import PATIENCE, SANITIZER_EXIT, Done, Rein, assert_valid_history, ends
from scripted import Raw, Repeated, bash, say

PR_SET_CHILD_SUBREAPER = 36
INTERRUPTED = "[interrupted: "
# How many faults of each kind the tests have caused, for the end of pytest's report.
caused = Counter()


def effect(name, then=""):
    """A call that shows in the ledger each time that it runs."""
    return bash(f"echo {name} >> ledger; echo did {name}; {then}")


def history_of(request):
    """A request of any API as chat-completions messages, one for each block of text."""
    history = []

    def add_call(id_, name, arguments):
        if history[-1]["role"] != "assistant":
            history.append({"role": "assistant", "content": ""})
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        one = {"id": id_, "function": {"name": name, "arguments": text}}
        history[-1].setdefault("tool_calls", []).append(one)

    def add_result(id_, content):
        text = content if isinstance(content, str) else "".join(b["text"] for b in content)
        history.append({"role": "tool", "tool_call_id": id_, "content": text})

    for message in request.messages:
        if message.get("type") == "function_call":
            add_call(message["call_id"], message["name"], message["arguments"])
        elif message.get("type") == "function_call_output":
            add_result(message["call_id"], message["output"])
        elif message["role"] == "tool":
            add_result(message["tool_call_id"], message["content"])
        elif message["role"] not in ("system", "developer"):
            content = message["content"]
            for block in [{"text": content}] if isinstance(content, str) else content:
                if block.get("type") == "tool_use":
                    add_call(block["id"], block["name"], block["input"])
                elif block.get("type") == "tool_result":
                    add_result(block["tool_use_id"], block["content"])
                elif "text" in block:
                    history.append({"role": message["role"], "content": block["text"]})
            for one in message.get("tool_calls", []):
                add_call(one["id"], **one["function"])
    return history


def calls_in(history):
    return [one for message in history for one in message.get("tool_calls", [])]


def results_in(history):
    return {m["tool_call_id"]: m["content"] for m in history if m["role"] == "tool"}


def lines_of(path):
    data = path.read_bytes()
    assert data.endswith(b"\n") or not data, f"{path} ends amid a line"
    return [json.loads(line) for line in data.splitlines()]


class Model:
    """Takes the steps of `plan` up to `last`, and knows only from the history how far it has come.

    So a step that rein runs and then forgets is asked for again, and shows twice in the ledger.
    `plan` makes the calls of a step from its name. `disturb` may put a fault in a reply's place.
    """

    def __init__(self):
        self.plan, self.last = effect, 0
        self.disturb = lambda reply: reply
        self.histories, self.aside = [], []

    def __call__(self, request):
        if len(request.raw) < int(request.headers["content-length"]):
            return Raw([], then="drop")  # rein was killed while it sent this.
        history = history_of(request)
        opening = history[0]["content"]
        reached = max(map(int, re.findall(r"step-(\d+)", json.dumps(history))), default=0)
        if opening.startswith("<record>"):
            self.aside.append(history)
            return say(f"It has come to step-{reached}.")
        if opening.startswith("Errand "):
            self.aside.append(history)
            return say("Done.") if calls_in(history) else effect(opening.split()[1])
        self.histories.append(history)
        step = self.plan(f"step-{reached + 1}") if reached < self.last else say("Done.")
        return self.disturb(step)


class Trial:
    """One session, through any number of processes."""

    def __init__(self, folder, server, provider):
        folder.mkdir()
        self.rein, self.model, self.provider = Rein(folder, server), Model(), provider
        self.state, self.wrapper = self.rein.home / "state", ()
        self.flags = ["--yolo", "--harness", "plain", "--max-turns", "5000"]
        self.settings, self.events = {}, []
        self.configure(contextWindow=1_000_000, sandbox={"backend": "off"})
        server.script(Repeated(self.model))

    def configure(self, **settings):
        self.settings |= settings
        self.rein.settings(json.dumps(self.settings))

    def add_mortal(self, role):
        """Gives the session a `mortal.py` in that role."""
        program = Path(__file__).with_name("mortal.py")
        exe, *args = sys.executable, "-S", str(program), role, str(self.rein.project / "ledger")
        if role == "mcp":
            self.configure(mcpServers={"s": {"command": exe, "args": args}})
        elif role in ("extension", "guard"):
            (folder := self.rein.home / "mortal").mkdir()
            patience = {"hello_timeout_ms": 1000 * PATIENCE}
            manifest = {"name": "mortal", "exec": exe, "args": args, **patience}
            if role == "guard":
                manifest["intercept"] = {"timeout_ms": 1000 * PATIENCE}
            (folder / "extension.json").write_text(json.dumps(manifest))
            self.flags += ["--ext", folder]
        else:
            command = "exec " + shlex.join([exe, *args])
            self.configure(hooks={role: [{"command": command, "timeout": PATIENCE}]})

    def files(self, pattern="*.jsonl"):
        return sorted(self.state.glob(f"sessions/*/{pattern}"))

    def start(self, prompt="Go on."):
        """Goes on with the session, if it has come far enough to have one line."""
        begun = any(b"\n" in path.read_bytes() for path in self.files())
        flags = [*self.rein.model(self.provider), *self.flags, *["--continue"] * begun]
        return self.rein.start(
            "-p", prompt, "--json", *flags, wrapper=self.wrapper, start_new_session=True
        )

    def finish(self, process, read=b""):
        try:
            out, err = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
        whole = (read + out).rpartition(b"\n")[0]
        done = Done(process.returncode, whole.decode(), err.decode(errors="replace"))
        assert done.code != SANITIZER_EXIT, done.err
        self.events += done.events
        return done

    def run(self, prompt="Go on."):
        return self.finish(self.start(prompt))

    def complete(self, more=0):
        """Runs with no fault, for that many steps past the last one that the model has seen."""
        if more:
            seen = re.findall(r"step-(\d+)", "".join(path.read_text() for path in self.files()))
            self.model.last = max(map(int, seen), default=0) + more
        done = self.run()
        assert (done.code, done.end["text"]) == (0, "Done."), done.err
        return done

    def kill(self, events, delay, group):
        """Sends SIGKILL to a run, `delay` seconds after that many events."""
        process, read = self.start(), b""
        while read.count(b"\n") < events and select.select([process.stdout], [], [], PATIENCE)[0]:
            if not (more := os.read(process.stdout.fileno(), 65536)):
                break
            read += more
        time.sleep(delay)
        (os.killpg if group else os.kill)(process.pid, signal.SIGKILL)
        done = self.finish(process, read)
        assert done.code == -signal.SIGKILL and len(done.events) >= events, done.err

    def ledger(self):
        path = self.rein.project / "ledger"
        return path.read_text().split() if path.exists() else []

    def named(self, name):
        return [event for event in self.events if event["event"] == name]

    def assert_no_step_is_lost(self, unstored=()):
        """What was announced or sent is in the files, and in the model's last request.

        Only the results of the calls in `unstored` may have become a note of the interruption.
        """
        entries = [e for path in self.files() + self.files("*/*.jsonl") for e in lines_of(path)]
        stored = {e["call_id"]: e["text"] for e in entries if e["type"] == "tool_result"}
        called = {one["id"] for entry in entries for one in entry.get("calls", [])}
        assert {event["tool_id"] for event in self.named("tool_call")} <= called
        told = {}
        for event in self.named("tool_result"):
            id_, text = event["tool_id"], event["result"]["content"][0]["text"]
            excused = id_ in unstored and stored[id_].startswith(INTERRUPTED)
            assert excused or stored.get(id_) == text, f"the result of {id_} is lost"
            if "agent_id" not in event:
                told[id_] = stored[id_]
        if any(entry["type"] == "compaction" for entry in entries):
            return
        last = max(self.model.histories, key=len)
        assert told.items() <= results_in(last).items()
        assert all(history == last[: len(history)] for history in self.model.histories)

    def assert_no_effect_repeats(self):
        """And each that a result claims has happened."""
        ledger = self.ledger()
        assert [name for name, times in Counter(ledger).items() if times > 1] == []
        for event in self.named("tool_result"):
            if claim := re.match(r"did (\S+)", event["result"]["content"][0]["text"]):
                assert claim[1] in ledger

    def assert_histories_are_valid(self):
        for history in self.model.histories + self.model.aside:
            assert history[0]["role"] == "user" and history[-1]["role"] != "assistant"
            assert all(message["content"] or "tool_calls" in message for message in history)
            assert_valid_history(history)
        for path in self.files("*.events"):
            numbers = [event["sequence"] for event in lines_of(path)[1:]]
            assert numbers == sorted(set(numbers))

    def assert_invariants(self, unstored=()):
        """Three of the four. `Orphans` has the last."""
        self.assert_no_step_is_lost(unstored)
        self.assert_no_effect_repeats()
        self.assert_histories_are_valid()


class Orphans:
    """Makes this process the parent of all that rein leaves, however that has hidden itself."""

    def __init__(self):
        self.others = self.children()
        assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0

    @staticmethod
    def children():
        found = set()
        for path in Path("/proc/self/task").glob("*/children"):
            with suppress(OSError):  # A thread of the server has ended.
                found.update(map(int, path.read_text().split()))
        return found

    def assert_none_is_left(self, patience=20):
        """Ends those that are, so that a failure leaves none either."""
        left, deadline = [], time.monotonic() + patience
        while adopted := self.children() - self.others:
            for pid in adopted:
                if not ends(pid, max(0, deadline - time.monotonic())):
                    left.append(Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " "))
                    os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
        assert not left, f"still running: {left}"

    def close(self):
        try:
            self.assert_none_is_left()
        finally:
            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


class SmallDisk:
    """Puts a trial's state on a tmpfs, in a mount namespace that only its processes enter."""

    BYTES, FILES = 2 << 20, 100

    def __init__(self, trial):
        root = os.geteuid() == 0
        trial.state.mkdir()
        options = f"size={self.BYTES},nr_inodes={self.FILES}"
        script = f'mount -t tmpfs -o {options} none "$0" && echo && read -r _'
        unshare = ["unshare", "--mount", *([] if root else ["--map-root-user"])]
        self.holder = subprocess.Popen(
            [*unshare, "sh", "-c", script, trial.state],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if not self.holder.stdout.readline():
            self.close()
            pytest.skip("needs a mount namespace, to make a small disk")
        user = [] if root else ["--user", "--preserve-credentials"]
        enter = ["nsenter", f"--target={self.holder.pid}", "--mount", *user]
        trial.wrapper = [*enter, "env", "-C", trial.rein.project]
        trial.state = self.root = Path(f"/proc/{self.holder.pid}/root{trial.state}")

    def fill(self, resource, spare):
        """Leaves that many `pages` or `files` free."""
        free = os.statvfs(self.root)
        if resource == "pages":
            fillers = [bytes(max(0, free.f_bfree - spare) * free.f_bsize)]
        else:
            fillers = [b""] * (free.f_ffree - spare)
        with suppress(OSError):  # rein may have taken some meanwhile.
            for number, data in enumerate(fillers):
                (self.root / f"filler-{number}").write_bytes(data)

    def make_room(self):
        for path in self.root.glob("filler-*"):
            path.unlink()

    def close(self):
        self.holder.communicate(timeout=PATIENCE)

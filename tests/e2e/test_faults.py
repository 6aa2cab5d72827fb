"""Seeded faults. No finished step is lost, no side effect repeats, no history is invalid, and no
process is left.

`--long` runs many more seeds, and `--seed N` starts at another. A seed fixes the plan and the
faults, but not the instruction at which a signal lands.
"""

import itertools
import json
import math
import os
import random
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

import pytest

import wires
from backends import need_local
from driver import PATIENCE
from faults import INTERRUPTED, Orphans, SmallDisk, Trial, calls_in, caused, effect, lines_of
from scripted import Raw, bash, call, error, say

WIRES = {
    "openai": wires.chat,
    "anthropic": wires.anthropic,
    "responses": wires.responses,
    "ollama": wires.ollama,
}


@pytest.fixture
def long(request):
    return request.config.getoption("long")


@pytest.fixture(autouse=True)
def orphans():
    """Every test ends with the check that no process is left."""
    with closing(Orphans()) as adopted:
        yield adopted


@pytest.fixture
def new_trial(tmp_path, serve):
    return lambda provider: Trial(tmp_path.resolve() / provider, serve(), provider)


@pytest.fixture
def trial(new_trial, seed):
    return new_trial(list(WIRES)[seed % len(WIRES)])


def steps(first, last):
    return [f"step-{number}" for number in range(first, last + 1)]


def content_of(name):
    return f"{name}\n" * 300


def busy_step(seed, name):
    """Any of the things that a session does."""
    rng = random.Random(f"{seed} {name}")
    return rng.choice(
        [
            lambda: effect(name),
            lambda: say("Both.") + effect(name) + effect(f"{name}b"),
            lambda: effect(name, "seq 1500"),
            lambda: effect(name, "setsid sleep 600 >&- 2>&- &"),
            # Only its session gives this one away.
            lambda: effect(name, "env -i sleep 600 >&- 2>&- &"),
            lambda: bash("sleep 600", background=True) + effect(name),
            lambda: call("read", path="ledger") + call("glob", pattern="led*") + effect(name),
            lambda: call("write", path=f"{name}.txt", content=content_of(name)),
            lambda: call("read", path="edited", limit=1)
            + call("edit", path="edited", old="END", new=f"{name}\nEND"),
            lambda: call("agent", task=f"Errand {name} now."),
            lambda: call("work", text=name) + call("mcp__s__work", text=f"{name}b"),
        ]
    )()


@pytest.mark.seeds(quick=5, long=100)
def test_kill_9_at_any_moment_and_a_resume(trial, orphans, seed):
    rng = random.Random(seed)
    backend = ("off", "bwrap", "landlock")[seed % 3]
    if backend != "off":
        need_local(backend)
    trial.configure(sandbox={"backend": backend})
    if seed % 5 == 1:
        trial.configure(contextWindow=6000)
    if seed % 5 in (2, 3):
        trial.add_mortal("extension")
        trial.add_mortal("mcp")
    if seed % 5 in (3, 4):
        hook = [{"command": "setsid sleep 600 >&- 2>&- &", "timeout": PATIENCE}]
        trial.configure(hooks={"preToolCall": hook, "postToolCall": hook, "turnEnd": hook})
    trial.rein.file("edited", content_of("old") + "END")
    trial.model.plan, trial.model.last = lambda name: busy_step(seed, name), math.inf

    for _ in range(10):
        # A third fall in the start, where the session is opened and its helpers are launched.
        events = rng.choice([rng.randrange(3), rng.randrange(60), rng.randrange(60)])
        trial.kill(events, rng.uniform(0, 0.03 if events < 3 else 0.005), group=rng.random() < 0.5)
        caused["kills"] += 1
        if rng.random() < 0.5:  # Or else the resume meets what the last run is still clearing up.
            orphans.assert_none_is_left()
    trial.complete(more=2)

    trial.assert_invariants()
    for path in trial.rein.project.iterdir():
        if path.suffix == ".txt":
            assert path.read_text() == content_of(path.stem), f"{path.name} is a torn write"
        elif path.is_file() and path.name != "ledger":  # Or its draft, just before the rename.
            assert re.fullmatch(content_of("old") + r"(step-\d+\n)*END", path.read_text())
    added = re.findall(r"step-\d+", (trial.rein.project / "edited").read_text())
    edits = [one for one in trial.named("tool_result") if one["tool_name"] == "edit"]
    assert len(set(added)) == len(added) >= sum(one["status"] == "completed" for one in edits)
    caused["edits among the kills"] += len(added)
    (path,) = [path for path in trial.files() if path.stat().st_size]
    numbers = [event["sequence"] for event in trial.events if event["session_id"] == path.stem]
    assert numbers == sorted(set(numbers))


def lengths_of(data, long):
    """Every one, or those at which a line or the file is nearly whole, and some between."""
    if long:
        return range(len(data) + 1)
    ends = [found.end() for found in re.finditer(b"\n", data)]
    between = random.Random(0).sample(range(len(data)), 8)
    return sorted({0, 1, *ends, *(end - 1 for end in ends), *between})


def assert_history_of_cut(history, whole_history, kept, prompt):
    """It has the messages whose lines are whole, a note for each open call, and the prompt."""
    kinds = [json.loads(line)["type"] for line in kept.splitlines()]
    count = sum(kind in ("user", "assistant", "tool_result") for kind in kinds)
    assert history[:count] == whole_history[:count]
    assert all(message["content"].startswith(INTERRUPTED) for message in history[count:-1])
    assert history[-1]["content"] == prompt


def test_a_session_file_cut_at_any_length(new_trial, long):
    trial = new_trial("openai")
    model = trial.model
    model.plan = lambda name: say("Voilà, 世界.") + effect(name) + effect(f"{name}b")
    trial.complete(more=1)
    trial.complete(more=1)
    (path,), (log,) = trial.files(), trial.files("*.events")
    data, events, ledger = path.read_bytes(), log.read_bytes(), trial.ledger()
    whole_history = [*model.histories[-1], {"role": "assistant", "content": "Done."}]
    model.last = 0

    for length in lengths_of(data, long):
        rng = random.Random(length)
        # A loss of power may also leave blocks of zeros, and cuts the two files independently.
        path.write_bytes(cut := data[:length] + bytes(rng.choice([0, 0, 700])))
        log.write_bytes(events[: rng.randrange(len(events) + 1)] + bytes(rng.choice([0, 700])))
        kept = data[: data.rfind(b"\n", 0, length) + 1]
        model.histories.clear()
        done = trial.rein("-p", "Next.", "--resume", path.stem, *trial.rein.model(), *trial.flags)
        caused["cuts"] += 1
        if not kept:
            assert done.code in (1, 2) and "no session" in done.err, (length, done.err)
            assert (path.read_bytes(), model.histories) == (cut, [])
            continue
        assert done.code == 0, (length, done.err)
        assert_history_of_cut(*model.histories, whole_history, kept, "Next.")
        assert path.read_bytes().startswith(kept) and lines_of(path)
        trial.assert_histories_are_valid()
    assert trial.ledger() == ledger


def test_a_sub_agents_file_cut_at_any_length(new_trial, long):
    trial = new_trial("openai")
    model = trial.model
    model.plan = lambda name: call("agent", task=f"Errand {name} now.")
    trial.complete(more=1)
    (parent,), (path,) = trial.files(), trial.files("*/*.jsonl")
    before, data = parent.read_bytes(), path.read_bytes()
    whole_history = [*model.aside[-1], {"role": "assistant", "content": "Done."}]
    model.plan, model.last = lambda name: call("agent", id=path.stem, task=f"Errand {name} too."), 2

    for length in lengths_of(data, long):
        parent.write_bytes(before)
        path.write_bytes(data[:length])
        kept = data[: data.rfind(b"\n", 0, length) + 1]
        model.histories.clear()
        model.aside.clear()
        status, report = trial.complete().results[-1]
        caused["cuts"] += 1
        assert status == "completed", (length, report)
        assert_history_of_cut(model.aside[0], whole_history, kept, "Errand step-2 too.")
        assert path.read_bytes().startswith(kept) and lines_of(path)[0]["id"] == path.stem
        trial.assert_histories_are_valid()


def wordy_step(seed, name):
    rng = random.Random(f"{seed} {name}")
    first = say("word " * rng.randrange(900)) + effect(name, f"seq {rng.randrange(3000)}")
    return first + rng.choice(
        [say(""), effect(f"{name}b"), call("agent", task=f"Errand {name}b now.")]
    )


def assert_failed_for_space(done):
    assert (done.code, "disk space" in done.err) == (1, True), done.err


@pytest.mark.seeds(quick=2, long=25)
@pytest.mark.parametrize("moment", ["start", "reply", "command"])
@pytest.mark.parametrize("resource", ["pages", "files"])
def test_a_full_disk(trial, seed, moment, resource):
    rng = random.Random(f"{seed} {moment} {resource}")
    spare = rng.choice([0, rng.randrange(8), rng.randrange(64 if resource == "pages" else 16)])
    fatal, gate = f"step-{rng.randrange(1, 4)}", trial.rein.project / "gate"

    def fill_while_it_waits():
        with gate.open("w"):
            disk.fill(resource, spare)

    def plan(name):
        if name == fatal and moment == "reply":
            disk.fill(resource, spare)
        if name == fatal and moment == "command":
            os.mkfifo(gate)
            threading.Thread(target=fill_while_it_waits, daemon=True).start()
            return effect(name, "cat gate; seq 2000")
        return wordy_step(seed, name)

    trial.model.plan, trial.model.last = plan, 6
    with closing(SmallDisk(trial)) as disk:
        if moment == "start":
            disk.fill(resource, spare)
        for _ in range(2):  # The second finds the disk still full.
            if (done := trial.run()).code != 0:
                assert_failed_for_space(done)
                caused["full disks"] += 1
        assert any(disk.root.glob("filler-*"))
        moment = None
        disk.make_room()
        trial.complete(more=2)
        trial.assert_invariants()


@pytest.mark.seeds(quick=4, long=100)
def test_a_limit_on_the_size_of_files(trial, seed):
    """Unlike a full disk it falls on any byte, and no room can be set aside against it."""
    rng, limit, unstored = random.Random(seed), 0, set()
    trial.model.plan, trial.model.last = lambda name: wordy_step(seed, name), math.inf
    for _ in range(3):
        limit += rng.choice([rng.randrange(300, 1500), rng.randrange(300, 20_000)])
        trial.wrapper = ["prlimit", f"--fsize={limit}"]
        assert_failed_for_space(done := trial.run())
        caused["size limits"] += 1
        for path in trial.files() + trial.files("*/*.jsonl"):
            replies = [entry for entry in lines_of(path) if entry["type"] == "assistant"]
            unstored |= {one["id"] for reply in replies[-1:] for one in reply["calls"]}
        assert done.end["status"] == "failed"
    trial.wrapper = ()
    trial.complete(more=2)
    trial.assert_invariants(unstored)


FINISH = re.compile(rb'"finish_reason": "|"stop_reason"|response\.completed|"done": true')


def broken_stream(kind, wire, reply, rng):
    """If it breaks before the frame that finishes it, its calls are ones that must never run."""
    frames = list(wire(reply))
    finish = next(at for at, frame in enumerate(frames) if FINISH.search(frame))
    # A ping holds nothing, so noise in one is no fault.
    meaningful = [at for at in range(finish) if not frames[at].startswith(b"event: ping")]
    at = rng.choice(meaningful if kind == "garbled" else range(len(frames)))
    if at < finish:
        reply.calls = [(id_, tool, text.replace("step", "fake")) for id_, tool, text in reply.calls]
        frames = list(wire(reply))
    frame = frames[at]
    if kind == "garbled":
        cut = rng.randrange(frame.index(b"{") + 1, frame.rindex(b"}"))
        lost, noise = frame[:cut] + b"\n\n", frame[:cut] + b"\0\xff" + frame[cut:]
        data = b"".join([*frames[:at], rng.choice([lost, noise]), *frames[at + 1 :]])
    else:
        data = b"".join(frames[:at]) + frame[: rng.randrange(len(frame))]
    cuts = sorted(rng.choices(range(len(data) + 1), k=5))
    chunks = [data[start:end] for start, end in itertools.pairwise([0, *cuts, len(data)])]
    return Raw(chunks, then={"dropped": "drop", "stalled": "hang"}.get(kind, "end"))


def refusal(rng):
    status = rng.choice([429, 429, 500, 502, 503, 504, 529])
    raw = error(status, "Not now.", retry_after_ms=str(rng.randrange(1, 10)))
    raw.chunks = rng.choice([raw.chunks, [], [b"<html>Bad gateway</html>"], [rng.randbytes(300)]])
    return raw


@pytest.mark.seeds(quick=1, long=8)
@pytest.mark.parametrize("kind", ["dropped", "ended", "garbled", "stalled", "refused"])
def test_a_bad_server(new_trial, long, seed, kind):
    count = 8 if long else 2

    def through(trial):
        rng, faults = random.Random(f"{seed} {kind} {trial.provider}"), []
        # With no time to wait, five refusals in a row are more than rein retries.
        trial.configure(retryTimeout="1ms")
        rows = [rng.randrange(1, 8) if kind == "refused" else 1 for _ in range(count + 1)]
        due = [bad for row in rows for bad in [True] * row + [False]]

        def disturb(reply):
            if not (due and due.pop(0)):
                return reply
            faults.append(kind)
            wire = WIRES[trial.provider]
            return refusal(rng) if kind == "refused" else broken_stream(kind, wire, reply, rng)

        trial.model.plan = lambda name: say("Ça va.") + effect(name) + effect(f"{name}b")
        trial.model.disturb, trial.model.last = disturb, count
        if kind == "stalled":
            trial.configure(firstTokenTimeout="300ms", watchdogTimeout="300ms")
        while (done := trial.run()).code != 0:
            said = {"stalled": "Timeout`", "refused": "Try again later"}
            assert done.code == 1 and kind in said and said[kind] in done.err, done.err
            if not due:  # From here on, a slow machine must not pass for a stall.
                trial.configure(firstTokenTimeout=PATIENCE, watchdogTimeout=PATIENCE)
        if kind == "refused":
            assert len(trial.named("run_end")) == 1 + sum(row >= 5 for row in rows)
        assert done.end["text"] == "Done."
        assert trial.ledger() == [one for name in steps(1, count) for one in (name, f"{name}b")]
        assert len(calls_in(trial.model.histories[-1])) == 2 * count
        trial.assert_invariants()
        return len(faults)

    # Side by side, since most of the time goes to the waits before a retry.
    with ThreadPoolExecutor(len(WIRES)) as pool:
        caused[f"{kind} replies"] += sum(pool.map(through, map(new_trial, WIRES)))


def test_a_stream_that_ends_within_its_first_line_is_tried_again(rein):
    assert rein.run(Raw([b"da"]), Raw([b"event: mess"]), say("Hi.")).end["text"] == "Hi."


@pytest.mark.seeds(quick=1, long=8)
@pytest.mark.parametrize("role", ["preToolCall", "postToolCall", "guard", "extension", "mcp"])
def test_a_helper_that_dies(trial, orphans, seed, role):
    rng = random.Random(f"{seed} {role}")
    tool = {"extension": "work", "mcp": "mcp__s__work"}.get(role)
    trial.add_mortal(role)
    fates = {}

    def plan(name):
        fate = fates.get(name, "")
        return call(tool, text=f"{name} {fate}") if tool else effect(name, f"# {fate}")

    trial.model.plan = plan
    for moment in rng.sample(["before", "after", "amid", "later"], 4):
        first, fatal, following = steps(trial.model.last + 1, trial.model.last + 3)
        fates[fatal] = f"die:{moment}:{rng.choice([0, signal.SIGKILL, signal.SIGTERM]):d}"
        trial.model.last += 3
        done = trial.run()
        caused["deaths"] += 1
        orphans.assert_none_is_left()

        # A guard that has not said yes lets nothing run, and a tool without a reply has failed.
        answered = role == "postToolCall" or (moment == "later" and role != "preToolCall")
        status = "completed" if answered else "failed" if tool else "blocked"
        ran = moment != "before" if tool else answered
        assert [status for status, _ in done.results[:2]] == ["completed", status], done.results
        assert (first in trial.ledger(), fatal in trial.ledger()) == (True, ran)
        # An extension stays dead. A server that dies after a reply may take the next call along.
        if role != "mcp" or moment != "later":
            assert (following in trial.ledger()) == (role not in ("guard", "extension"))
        assert done.code == (4 if role == "guard" else 0), done.err
    trial.assert_invariants()


def assert_refused(done):
    assert (done.code, done.events, "another rein" in done.err) == (2, [], True), done.err


@pytest.mark.seeds(quick=2, long=25)
def test_of_processes_that_resume_at_once_only_one_does(trial, seed):
    rng, release = random.Random(seed), threading.Event()
    trial.complete(more=1)
    trial.model.disturb = lambda reply: release.wait(PATIENCE) and reply
    for killed in rng.sample([True, False], 2):
        release.clear()
        trial.model.last += 2
        racers = [trial.start(f"I am {number}.") for number in range(4)]
        with ThreadPoolExecutor(len(racers)) as pool:
            ended = as_completed([pool.submit(trial.finish, racer) for racer in racers])
            for _ in racers[1:]:
                assert_refused(next(ended).result())
            (winner,) = [racer for racer in racers if racer.returncode is None]
            if killed:
                os.kill(winner.pid, signal.SIGKILL)
            release.set()
            assert next(ended).result().code == (-signal.SIGKILL if killed else 0)
        caused["races"] += 1
    trial.complete()
    assert trial.ledger() == steps(1, 5)
    trial.assert_invariants()


@pytest.mark.seeds(quick=1, long=25)
def test_processes_that_keep_trying_take_turns_while_others_read(trial, seed):
    trial.complete(more=1)
    (path,) = trial.files()
    prompts = [f"I am {number}." for number in range(4)]

    def give_each_two_steps(reply):
        trial.model.last += 0 if reply.calls else 2
        return reply

    def insist(prompt):
        rng, deadline = random.Random(f"{seed} {prompt}"), time.monotonic() + 4 * PATIENCE
        while (done := trial.run(prompt)).code != 0:
            assert_refused(done)
            assert time.monotonic() < deadline
            shown = trial.rein("sessions", "show", path.stem, "--json")
            assert shown.code == 0 and json.loads(shown.out)["messages"], shown.err
            time.sleep(rng.uniform(0, 0.02))

    trial.model.disturb, trial.model.last = give_each_two_steps, 3
    with ThreadPoolExecutor(len(prompts)) as pool:
        list(pool.map(insist, prompts))
    caused["races"] += 1

    entries = lines_of(path)[1:]
    assert [entry["parent"] for entry in entries] == [0] + [entry["id"] for entry in entries[:-1]]
    assert sorted(entry["text"] for entry in entries if entry["type"] == "user")[1:] == prompts
    assert trial.ledger() == steps(1, 9)
    trial.assert_invariants()

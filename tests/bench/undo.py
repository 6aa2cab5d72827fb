"""The figures of docs/measurements.md for /undo. bench/undo runs this."""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import netns
from driver import Rein
from scripted import DONE, Server, bash
from small_model import git

ROUNDS = 5


def fresh(place):
    return Rein(Path(tempfile.mkdtemp(dir=place)), Server())


def step_seconds(rein, command, recorded=True):
    """From the request that gets the call to the one with its result, with or without the trap."""
    settings = f"contextWindow: 100000\nharness: plain\ncheckpoints: {{enabled: {recorded}}}\n"
    rein.settings(settings)
    flags = [] if recorded else ["--yolo", "--sandbox", "off"]  # A sandbox always has the trap.
    assert rein.run(bash(command), DONE, flags=flags).results[0][0] == "completed"
    first, second = rein.server.requests
    return second.arrived - first.arrived


def large_project(place):
    rein = fresh(place)
    for number in range(100_000):
        rein.file(f"d{number % 50}/e{number // 50 % 40}/f{number}", str(number))
    time.sleep(1.1)  # Git reads again what was written in the same second as its index.
    for arguments in ["init"], ["add", "."], ["-c", "gc.auto=0", "commit", "-qm", "All"]:
        git(rein, *arguments)
    statuses, steps = [], []
    for _ in range(ROUNDS):
        shutil.rmtree(rein.home / "state", ignore_errors=True)
        start = time.perf_counter()
        git(rein, "status")
        statuses.append(time.perf_counter() - start)
        steps.append(step_seconds(rein, "echo more >>d0/e0/f0"))
    step, status = median(steps), median(statuses)
    stored = sum(path.stat().st_size for path in rein.home.glob("state/checkpoints/*/*"))
    print(f"First command among 100,000 files: {step:.3f} s, git status {status:.3f} s")
    print(f"  {step / status:.2f} times; the store holds {stored} bytes")


def many_writes(place):
    command = "for n in $(seq 20000); do echo $n >f$n; done"
    pairs = [
        [step_seconds(fresh(place), command, on) for on in (True, False)] for _ in range(ROUNDS)
    ]
    recorded, bare = (median(column) for column in zip(*pairs, strict=True))
    print(f"Writing 20,000 files: {recorded:.2f} s, with no sandbox or checkpoints {bare:.2f} s")
    print(f"  {recorded - bare:.2f} s longer, {recorded / bare:.2f} times")


if __name__ == "__main__":
    netns.enter()
    with tempfile.TemporaryDirectory() as folder:
        many_writes(folder)
        large_project(folder)

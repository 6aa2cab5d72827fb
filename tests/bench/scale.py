"""The figures of docs/measurements.md for large jobs. bench/scale runs this."""

import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import netns
from driver import Rein
from gauges import LongRpc, family, megabytes_of, processor_seconds
from peers import text_of
from scripted import Server, bash, call

ROUNDS = 3
NOISE = 1.5
IN_STEP, FLAT = 10, 1  # How much ten times the size may cost.
SETTINGS = "contextWindow: 32000\nharness: plain\nmaxTurns: 100000\n"


def once(rein, *script, flags=(), expect=(), changed=()):
    """Seconds, processor seconds and peak megabytes, from rein's start to the end of one prompt."""
    results = []

    def hear(frame):
        assert frame.get("event") != "notice", frame
        if frame.get("event") == "tool_result":
            results.append(text_of(frame))

    start = time.perf_counter()
    with closing(LongRpc(rein, "--yolo", *flags)) as client:
        end = client.work(script, hear)
        took, pids = time.perf_counter() - start, family(client.process.pid)
        figures = took, processor_seconds(pids), megabytes_of(pids, "VmHWM")
    for text, wanted in zip(results, expect, strict=True):
        assert wanted in text, text
    assert end["evidence"]["files_changed"] == list(changed), end
    return figures


def usual(rein, *script, **options):
    rounds = [once(rein, *script, **options) for _ in range(ROUNDS)]
    return [median(column) for column in zip(*rounds, strict=True)]


def session(rein, steps):
    rein.file("a.txt", "".join(f"Line {n} of a file that is read in parts.\n" for n in range(6000)))
    with closing(LongRpc(rein, "--yolo")) as client:
        client.work(call("read", path="a.txt", offset=n + 1, limit=25) for n in range(steps))
    yield "resumed", IN_STEP, IN_STEP, usual(rein, flags=["--continue"])


def repository(rein, files):
    for first in range(0, files, 50):
        folder = rein.project / f"d{first // 5000}/e{first // 50 % 100}"
        folder.mkdir(parents=True)
        for n in range(first, first + 50):
            (folder / f"f{n}.txt").write_text(f"{n % 1000}\n")
    rein.file("d0/e0/the.one", "needle\n")
    time.sleep(1.1)  # Git reads again what was written in the same second as its index.
    git = ["git", "-c", "user.name=b", "-c", "user.email=b@example.com", "-c", "gc.auto=0"]
    for args in ["init"], ["add", "."], ["commit", "-qm", "All"]:
        subprocess.run(
            [*git, *args], cwd=rein.project, env=rein.env, capture_output=True, check=True
        )

    searches = call("glob", pattern="**/*.one"), call("grep", pattern="needle")
    yield "searched", IN_STEP, IN_STEP, usual(rein, *searches, expect=["d0/e0/the.one"] * 2)
    change, outcome = bash("date +%N >new"), {"expect": ["succeeded"], "changed": ["new"]}
    yield "changed", IN_STEP, IN_STEP, usual(rein, change, **outcome)


def log(rein, megabytes):
    with open(rein.project / "log", "w") as file:
        for n in range(megabytes):
            file.write((f"In megabyte {n}:".ljust(99, ".") + "\n") * 10_000)
    for name, growth, at in ("start", FLAT, 0), ("end", IN_STEP, megabytes - 1):
        read = call("read", path="log", offset=at * 10_000 + 9901, limit=100)
        yield f"read at its {name}", growth, FLAT, usual(rein, read, expect=[f"megabyte {at}:"])


def output(rein, megabytes):
    flood = bash(f"yes 'A line of a build that has much to say.' | head -c {megabytes}MB")
    yield "printed", IN_STEP, FLAT, usual(rein, flood, expect=[f"{megabytes}000000 bytes in all"])


JOBS = {
    "session": (session, 500, "steps"),
    "repository": (repository, 50_000, "files"),
    "log": (log, 100, "MB"),
    "output": (output, 500, "MB"),
}


def measure(job, size):
    with tempfile.TemporaryDirectory() as place, closing(Server()) as server:
        rein = Rein(Path(place).resolve(), server)
        rein.settings(SETTINGS)
        return list(job(rein, size))


def main():
    if not set(sys.argv[1:]) <= set(JOBS):
        sys.exit(f"Usage: bench/scale [{' | '.join(JOBS)}]...")
    netns.enter()
    misses = []
    for name in sys.argv[1:] or JOBS:
        job, size, unit = JOBS[name]
        for (what, time_growth, memory_growth, small), (*_, large) in zip(
            measure(job, size), measure(job, 10 * size), strict=True
        ):
            print(f"The {name}, {what}, at {size:,} and {10 * size:,} {unit}:")
            # Other work on the machine stretches the clock's time, so that is not judged.
            bounds = {"time, s": None, "processor, s": time_growth, "memory, MB": memory_growth}
            for (label, bound), a, b in zip(bounds.items(), small, large, strict=True):
                print(f"  {label:13}{a:9.3f}{b:9.3f}   ratio {b / a:.2f}", flush=True)
                if bound and b / a > bound * NOISE:
                    misses.append(f"the {name}, {what} ({label})")
    if misses:
        sys.exit(f"These grow faster than their job: {'; '.join(misses)}")


if __name__ == "__main__":
    main()

"""The figures of docs/measurements.md for the interface. bench/interface runs this."""

import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path
from statistics import median

import netns
import wires
from driver import Rein, Terminal
from scripted import Raw, Server, bash, call, say


def fresh(place):
    rein = Rein(Path(tempfile.mkdtemp(dir=place)), Server())
    rein.settings("contextWindow: 10000000\nharness: plain\n")
    rein.env |= {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
    return rein


def timed(work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def echo(terminal, text):
    os.write(terminal.fd, text.encode())
    terminal.expect(text)


def processor_ms(terminal):
    threads = Path(f"/proc/{terminal.process.pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e6


def stop(terminal):
    terminal.process.terminate()
    terminal.finish()


def ready_ms(rein, *args):
    """From the start of the process until it has drawn what was typed."""
    start = time.perf_counter()
    terminal = Terminal(rein, *args)
    while termios.tcgetattr(terminal.fd)[3] & termios.ECHO:
        time.sleep(0.0002)
    echo(terminal, "zqz")
    took = (time.perf_counter() - start) * 1000
    stop(terminal)
    return took


def start(place, other):
    rein = fresh(place)
    own = median(ready_ms(rein, *rein.model()) for _ in range(21))
    print(f"Ready for typing: {own:.1f} ms")
    if other:
        rein.binary = other[0]
        theirs = median([ready_ms(rein, *other[1:]) for _ in range(6)][1:])
        print(f"  the other agent: {theirs:.0f} ms, {theirs / own:.0f} times as long")


def paced(tokens):
    frame = b'data: {"choices":[{"delta":{"content":"%s"}}]}\n\n'
    for number in range(tokens):
        time.sleep(0.002)
        yield frame % (b"word " if number % 50 else b"\\n\\n")
    yield from wires.BY_ROUTE["completions"](say("Streamed."))


def with_history(place, lines):
    rein = fresh(place)
    rein.server.script(
        say("A line of **history**.\n\n" * (lines // 2) + "Filled."), Raw(paced(1000))
    )
    terminal = Terminal(rein, *rein.model())
    terminal.expect("Ask for")
    os.write(terminal.fd, b"Fill.\r")
    terminal.expect("Filled.")
    terminal.expect("Ask for")
    before = processor_ms(terminal)
    os.write(terminal.fd, b"Stream.\r")
    terminal.expect("Streamed.")
    token = (processor_ms(terminal) - before) / 1000
    terminal.expect("Ask for")
    keys = []
    terminal.screen, terminal.read_to = b"", 0  # Or copying it would be most of the time.
    for _ in range(300):
        keys.append(timed(lambda: echo(terminal, "z")))
        os.write(terminal.fd, b"\x7f")
        terminal.expect("Ask for")
    time.sleep(0.5)
    before = processor_ms(terminal)
    time.sleep(3)
    idle = processor_ms(terminal) - before
    stop(terminal)
    return median(keys), token, idle


def history(place):
    short, long = with_history(place, 10), with_history(place, 10_000)
    for name, a, b in zip(
        ["Keystroke to paint", "Processor time a token"], short, long, strict=False
    ):
        print(f"{name}: {a:.3f} ms at 10 lines, {b:.3f} ms at 10,000; {b / a:.2f} times")
    print(f"Processor time in 3 idle seconds: {long[2]:.3f} ms")


def steps_ms(rein, *calls):
    """From each call to the request with its result."""
    rein.run(*calls, flags=["--yolo", "--sandbox", "off"])
    times = [request.arrived for request in rein.server.requests]
    return [(b - a) * 1000 for a, b in itertools.pairwise(times)]


def checkpoint(place):
    rein = fresh(place)
    rein.patience = 600
    for number in range(50_000):
        rein.file(f"d{number % 50}/e{number // 50 % 20}/f{number}", str(number))
    time.sleep(1.1)  # Git reads again what was written in the same second as its index.
    git = ["git", "-c", "user.name=b", "-c", "user.email=b@example.com", "-c", "gc.auto=0"]

    def run(*args):
        subprocess.run(
            [*git, *args], cwd=rein.project, env=rein.env, capture_output=True, check=True
        )

    for args in ["init"], ["add", "."], ["commit", "-m", "All"]:
        run(*args)
    first = steps_ms(rein, bash("true"))[0]
    pairs = [
        (timed(lambda: run("status")), *steps_ms(rein, bash("true"), bash(":"))) for _ in range(11)
    ]
    status, took = median(one[0] for one in pairs), median(one[1] - one[2] for one in pairs)
    print(
        f"Checkpoint of 50,000 unchanged files: {took:.0f} ms, git status {status:.0f} ms; {took / status:.2f} times"
    )
    print(f"  the very first: {first / 1000:.1f} s")


def search(place):
    words = [f"w{number}x" for number in range(30_000)]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    times = []
    for count in 10_000, 100_000:
        rein, chance = fresh(place), random.Random(1)
        queries = [" ".join(chance.choices(words, cum_weights=zipf, k=3)) for _ in range(101)]
        rein.run()
        for session in range(count // 500):
            texts = (" ".join(chance.choices(words, cum_weights=zipf, k=40)) for _ in range(500))
            lines = "".join(
                json.dumps({"type": "assistant", "text": text}) + "\n" for text in texts
            )
            rein.session_files()[0].with_name(f"s{session}.jsonl").write_text(lines)
        first, *rest = steps_ms(rein, *(call("search_memory", query=query) for query in queries))
        times.append(median(rest))
        print(
            f"Search of {count:,} messages: {times[-1]:.1f} ms, after {first / 1000:.1f} s to index"
        )
    print(f"  {times[1] / times[0]:.2f} times")


if __name__ == "__main__":
    netns.enter()
    with tempfile.TemporaryDirectory() as scratch:
        start(scratch, sys.argv[1:])
        for measure in history, checkpoint, search:
            measure(scratch)

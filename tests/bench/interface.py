"""The figures of docs/measurements.md for the interface. bench/interface runs this."""

import itertools
import json
import os
import random
import sys
import tempfile
import termios
import threading
import time
from pathlib import Path
from statistics import median

import netns
import wires
from driver import Rein, Terminal, finish, worker_of
from scripted import DONE, Raw, Server, call, say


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
    threads = Path(f"/proc/{worker_of(terminal.process.pid)}/task").glob("*/schedstat")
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


def add_embedder(rein, count):
    """Serves 256 dimensions. Gives an event that is set when the messages have all been sent."""
    chance, embedder, done, sent = random.Random(2), Server(), threading.Event(), itertools.count(1)
    parts = [",".join(f"{chance.gauss(0, 1):.2f}" for _ in range(16)) for _ in range(4096)]

    def embed(request):
        texts = request.body["input"]
        if max(next(sent) for _ in texts) >= count:
            done.set()
        vectors = (f"[{','.join(chance.choices(parts, k=16))}]" for _ in texts)
        return Raw([f'{{"embeddings":[{",".join(vectors)}]}}'.encode()])

    embedder.routes["/api/embed"] = embed
    with open(rein.home / "agent.yaml", "a") as file:
        file.write(f"embeddings: {{provider: ollama, baseUrl: '{embedder.origin}', model: e}}\n")
    return done


WORDS = [f"w{number}x" for number in range(30_000)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def with_messages(place, count):
    rein, chance = fresh(place), random.Random(1)
    rein.patience = 600
    rein.run(DONE)
    for session in range(count // 500):
        texts = (" ".join(chance.choices(WORDS, cum_weights=ZIPF, k=40)) for _ in range(500))
        lines = "".join(json.dumps({"type": "assistant", "text": text}) + "\n" for text in texts)
        rein.session_files()[0].with_name(f"s{session}.jsonl").write_text(lines)
    return rein


def searches_ms(rein, ready=None):
    """rein's processor time for the first of 101 searches, and the median for the others.

    A call of no tool follows each, and what that step takes is deducted.
    """
    chance, times, started = random.Random(3), [], threading.Event()

    def noted(reply):
        def answer(_):
            assert started.wait(60) and (ready is None or ready.wait(600))
            times.append(time.clock_gettime(~process.pid << 3 | 2) * 1000)  # clock_getcpuclockid
            return reply

        return answer

    script = []
    for _ in range(101):
        query = " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=3))
        script += [call("search_memory", query=query), call("nothing", query=query)]
    flags = ["--yolo", "--max-turns", "300"]
    process = rein.begin(*map(noted, [*script, say("Over.")]), flags=flags)
    started.set()
    results = finish(process, patience=900).results
    assert all(status == "completed" and "alone" not in text for status, text in results[::2])
    steps = [b - a for a, b in itertools.pairwise(times)]
    return steps[0], median(steps[2::2]) - median(steps[3::2])


def search(place):
    counts = 10_000, 100_000
    reins = [with_messages(place, count) for count in counts]
    print(f"Indexing {counts[1]:,} messages: {searches_ms(reins[1])[0] / 1000:.1f} s")
    for how in "words", "words and vectors":
        if how != "words":
            for rein, count in zip(reins, counts, strict=True):
                searches_ms(rein, add_embedder(rein, count))
        rounds = [[searches_ms(rein)[1] for rein in reins] for _ in range(7)]
        few, many = map(median, zip(*rounds, strict=True))
        print(
            f"Search by {how}: {few:.2f} ms at {counts[0]:,} messages, "
            f"{many:.2f} ms at {counts[1]:,}; {many / few:.2f} times"
        )


if __name__ == "__main__":
    netns.enter()
    with tempfile.TemporaryDirectory() as scratch:
        start(scratch, sys.argv[1:])
        for measure in history, search:
            measure(scratch)

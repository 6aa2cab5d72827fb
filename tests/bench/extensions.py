"""The figures of docs/measurements.md for extensions. bench/extensions runs this."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import netns
from driver import BINARY, Rein
from scripted import DONE, Reply, Server, bash, call, say

STEPS, ROUNDS = 200, 9
PYTHON_GUARD = """
for line in sys.stdin:
    if "id" in (frame := json.loads(line)):
        reply = {"type": "event_intercept_response", "id": frame["id"], "block": True, "reason": "No."}
        print(json.dumps(reply), flush=True)
"""
NODE_GUARD = """
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const reply = { type: "event_intercept_response", id: JSON.parse(line).id, block: true, reason: "No." };
  if (reply.id) process.stdout.write(JSON.stringify(reply) + "\\n");
});
"""
OBSERVER = "for line in sys.stdin: json.loads(line)"
DEAF = "import select; hangup = select.poll(); hangup.register(0, select.POLLHUP); hangup.poll()"


def extension(place, body, language="python", **subscription):
    folder = Path(tempfile.mkdtemp(dir=place))
    frames = (
        {"type": "hello", "name": "x"},
        {"type": "subscribe", **subscription},
        {"type": "ready"},
    )
    greeting = json.dumps("".join(json.dumps(frame) + "\n" for frame in frames))
    program, *args = {
        "python": [sys.executable, "-c", f"import json, os, sys\nos.write(1, b{greeting})\n{body}"],
        "node": ["node", "-e", f"process.stdout.write({greeting});{body}"],
    }[language]
    manifest = {"name": folder.name, "exec": program, "args": args}
    (folder / "extension.json").write_text(json.dumps(manifest))
    return folder


def interception(place):
    for language, body in (("python", PYTHON_GUARD), ("node", NODE_GUARD)):
        guard = extension(place, body, language, intercept=["tool_call"])
        times = subprocess.check_output([Path(BINARY).with_name("intercept_bench"), guard])
        whole, bare = map(float, times.split())
        print(f"Interception, {language}: {whole} µs; bare: {bare} µs; ratio {whole / bare:.2f}")


def step_ms(rein, folders):
    """The mean, since events travel in batches and a median would miss their cost."""
    flags = [word for folder in folders for word in ("--ext", folder)]
    steps = [bash(f"true {n}") for n in range(STEPS)]
    done = rein.run(
        *steps, DONE, flags=["--yolo", "--sandbox", "off", "--max-turns", "999", *flags]
    )
    assert done.code == 0, done.err
    requests = rein.server.requests
    return (requests[-1].arrived - requests[0].arrived) / STEPS * 1000


def observation(place, rein):
    setups = {
        "no extension": [],
        "ten observers": [extension(place, OBSERVER, events=["*"]) for _ in range(10)],
        "one that never reads": [extension(place, DEAF, events=["*"])],
    }
    rounds = [[step_ms(rein, folders) for folders in setups.values()] for _ in range(ROUNDS)]
    for at, name in enumerate(setups):
        took, ratio = median(r[at] for r in rounds), median(r[at] / r[0] for r in rounds)
        print(f"A step with {name}: {took:.2f} ms; ratio {ratio:.2f}")


def delegation(rein):
    def work(request):
        return bash("true") if len(request.messages) == 2 else say("Done.")

    start = time.perf_counter()
    done = rein.run(
        sum((call("agent", task=f"T{n}") for n in range(32)), Reply()), *[work] * 64, DONE
    )
    took = (time.perf_counter() - start) * 1000
    starts, stops = (
        sorted(event["agent_run_id"] for event in done.named(name))
        for name in ("subagent_start", "subagent_stop")
    )
    assert done.code == 0 and starts == stops
    print(f"{len(starts)} subagents, each start with its stop: {took:.0f} ms")


def main():
    netns.enter()
    with tempfile.TemporaryDirectory() as place:
        rein = Rein(Path(place), Server())
        rein.settings("contextWindow: 10000000\nharness: plain\nagents: {parallel: 8}\n")
        interception(place)
        observation(place, rein)
        delegation(rein)


if __name__ == "__main__":
    main()

"""The figures of docs/measurements.md for detached sessions. bench/detached runs this."""

import json
import re
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

import browser
import netns
from detached import Sessions
from driver import Rein, Terminal
from gauges import family
from scripted import DONE, Server, bash, call, say

SESSIONS, WATCHERS, ROUNDS = 100, 20, 9


@contextmanager
def fresh():
    with tempfile.TemporaryDirectory() as place, closing(Server()) as server:
        rein = Rein(Path(place), server)
        rein.settings("contextWindow: 100000000\nharness: plain\nmaxTurns: 100000\n")
        with closing(Sessions(rein)) as sessions:
            yield rein, sessions


def megabytes(pids, field="Pss"):
    texts = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(int(re.search(rf"{field}: +(\d+)", text)[1]) for text in texts) * 1024 / 1e6


def processor_ms(pids):
    threads = (one for pid in pids for one in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return sum(int(one.read_text().split()[0]) for one in threads) / 1e6


def timed(work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def crowd(rein, sessions):
    ids = []
    for _ in range(SESSIONS):
        ids.append(sessions.start(bash("true"), DONE))
        sessions.until(ids[-1], "idle")
    site = sessions.web().sign_in()
    streams = [site.stream(f"?session={one}") for one in ids[:WATCHERS]]
    seen = [set() for _ in streams]

    def watch(stream, waiting):
        for frame in stream:
            waiting |= {one["session_id"] for one in frame.get("changed", ()) if one["asks"]}
            if len(waiting) == SESSIONS:
                return

    watchers = [
        threading.Thread(target=watch, args=pair) for pair in zip(streams, seen, strict=True)
    ]
    for one in watchers:
        one.start()
    pids = [pid for one in sessions.listed().values() for pid in family(one["pid"])]
    time.sleep(1)
    before = processor_ms(pids)
    time.sleep(5)
    print(f"{SESSIONS} idle sessions of {len(pids) // SESSIONS} processes, {WATCHERS} pages:")
    print(f"  processor time in 5 s: {processor_ms(pids) - before:.1f} ms in all")
    print(f"  proportional memory: {megabytes(pids) / SESSIONS:.1f} MB each")
    print(f"  rein web: {megabytes([site.process.pid]):.1f} MB")
    print(f"  rein ps: {median(timed(sessions.listed) for _ in range(ROUNDS)):.0f} ms")

    def ask_all():
        rein.server.script(*(call("ask_user", questions=[{"question": "Go?"}]) for _ in ids))
        for one in ids:
            assert site.command(one, "prompt", text="Ask.")["ok"]
        for one in watchers:
            one.join()

    print(f"  from prompting all until every page has every question: {timed(ask_all):.0f} ms")
    assert all(len(one) == SESSIONS for one in seen)


def run_steps(rein, sessions, steps, stalled):
    """Milliseconds a step, and the session's memory after them."""
    session = sessions.start(prompt=None, flags=["--yolo", "--sandbox", "off"])
    client = sessions.connect(session).follow() if stalled else None
    rein.server.script(*steps, DONE)
    assert rein("send", session, "--wait", "Go.").code == 0
    requests = rein.server.requests
    memory = megabytes([sessions.listed()[session]["pid"]], "Anonymous")
    if client:
        client.close()
    rein("stop", session)
    return (requests[-1].arrived - requests[0].arrived) / len(steps) * 1000, memory


def stalling(rein, sessions):
    def both(command, count):
        steps = [bash(f"{command} #{n}") for n in range(count)]
        return [run_steps(rein, sessions, steps, stalled) for stalled in (False, True)]

    rounds = [[took for took, _ in both("true", 200)] for _ in range(ROUNDS)]
    alone, beside = (median(one) for one in zip(*rounds, strict=True))
    ratio = median(b / a for a, b in rounds)
    print(f"A step: {alone:.2f} ms; with a stalled client: {beside:.2f} ms; ratio {ratio:.2f}")
    for count in (10, 100):
        (_, alone), (_, beside) = both("yes | head -c 2000000", count)
        print(f"After {2 * count} MB of output: {alone:.1f} MB; with one: {beside:.1f} MB")


def session_of(rein, sessions, events):
    """The prompts are cleared in between, or sending the history would take all the time."""
    client = sessions.connect(session := sessions.start(prompt=None))
    client.check = lambda _: None
    log = None
    while not log or log.read_bytes().count(b"\n") < events:
        rein.server.script(*(call("read", path=f"{n}.txt") for n in range(72)), say("The end."))
        client.command("clear")
        client.command("prompt", text="Read them.")
        client.event("run_end")
        client.frames, client.untaken = [], []
        log = next(rein.home.glob(f"state/sessions/*/{session}.events"))
    client.close()
    return session


def opening(rein, sessions):
    for n in range(72):
        rein.file(f"{n}.txt", "A line of text.\n" * 20)
    short, long = (session_of(rein, sessions, events) for events in (500, 50_000))
    site = sessions.web()

    def compare(name, show):
        rounds = [[show(one) for one in (short, long)] for _ in range(ROUNDS)]
        few, many = (median(one) for one in zip(*rounds, strict=True))
        print(f"{name}: {few:.0f} ms at 500 events, {many:.0f} ms at 50,000; {many / few:.2f}")

    def attach(session):
        start = time.perf_counter()
        terminal = Terminal(rein, "attach", session, env={**rein.env, "TERM": "xterm"})
        terminal.expect("Ask for anything")
        took = (time.perf_counter() - start) * 1000
        terminal.process.terminate()
        terminal.finish()
        return took

    with browser.launched() as chromium, browser.tab(chromium) as page:
        page.goto(site.url)
        shown = """(hash) => new Promise((done) => {
            const start = performance.now();
            new MutationObserver((_, observer) => {
                if (!document.querySelector("#transcript .card")) return;
                observer.disconnect();
                document.body.getBoundingClientRect();
                done(performance.now() - start);
            }).observe(document.getElementById("transcript"), { childList: true });
            location.hash = hash;
        })"""
        page.locator("#sessions a").first.wait_for()
        compare("The page", lambda session: page.evaluate(shown, f"#/{session}"))
        compare("rein attach", attach)
        assert rein("stop", short, long).code == 0
        compare("The page, stopped", lambda session: page.evaluate(shown, f"#/{session}"))
    assert json.loads(rein("ps", "--json").out) == []


def main():
    netns.enter()
    for part in (crowd, stalling, opening):
        with fresh() as (rein, sessions):
            part(rein, sessions)


if __name__ == "__main__":
    main()

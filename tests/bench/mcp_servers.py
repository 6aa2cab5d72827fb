"""The figures of docs/measurements.md for MCP servers. bench/mcp runs this."""

import tempfile
import time
from pathlib import Path

import netns
from driver import Rein
from protocols import configure, faulty, offered, stdio
from scripted import DONE, Server


def first_request(rein, window, **servers):
    """Its size in bytes, and the seconds until it came."""
    configure(rein, window=window, **servers)
    start = time.monotonic()
    assert rein.run(DONE).code == 0
    request = rein.server.requests[0]
    return len(request.raw), request.arrived - start


def main():
    netns.enter()
    with tempfile.TemporaryDirectory() as place:
        rein = Rein(Path(place), Server())
        many = stdio(faulty(Path(place, "log"), tools=[f"operation_{n}" for n in range(300)]))
        for window in (16_000, 200_000):
            bare = first_request(rein, window)[0]
            more = first_request(rein, window, s=many)[0] - bare
            assert "mcp__search" in offered(rein.server.requests[0])
            print(f"300 tools in a window of {window:,} tokens: {more} bytes more")
        silent = stdio(["sleep", "100"])
        late = first_request(rein, 16_000, s=silent)[1] - first_request(rein, 16_000)[1]
        print(f"A server that never answers: {late:.2f} s later, with a `wait` of 5 s")


if __name__ == "__main__":
    main()

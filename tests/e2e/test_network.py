"""The sandbox's proxy and ports, against servers that the tests start."""

import random
import socket
import threading
import urllib.request

import pytest

from backends import configure, free_port, need_local, refusing
from driver import Terminal
from scripted import DONE, Raw, bash

SERVE = "python3 -u -m http.server --bind {address} {port} 2>&1"


@pytest.fixture(params=["bwrap", "landlock"], autouse=True)
def backend(request, rein, isolated):
    need_local(request.param)
    configure(rein, backend=request.param)
    return request.param


@pytest.fixture
def site(serve):
    """A server outside the sandbox."""
    outside = serve()
    outside.routes["/page/"] = lambda request: Raw([b"got " + request.raw])
    return outside


def inside(rein, line):
    return rein("sandbox", "run", line)


def test_a_named_host_is_reached_plainly_and_through_a_tunnel_and_no_other_is(rein, site, serve):
    other = serve()
    configure(rein, network=[f"127.0.0.1:{site.port}"])
    assert (
        inside(rein, f"curl -s -H 'Host: other' -d sent {site.origin}/page/?q=1").out == "got sent"
    )
    assert inside(rein, f"curl -s --proxytunnel -d sent {site.origin}/page/").out == "got sent"
    first = site.side_requests[0]
    assert (first.path, first.headers["host"]) == ("/page/?q=1", f"127.0.0.1:{site.port}")
    assert inside(rein, f"curl -s --noproxy '*' -d sent {site.origin}/page/").out == "got sent"
    for way in ("", "--proxytunnel", "--noproxy '*'"):
        assert inside(rein, f"curl -sf {way} {other.origin}").code != 0
    assert other.side_requests == []


def test_a_large_body_passes_whole_both_ways(rein, site):
    rein.file("big", random.Random(1).randbytes(8_000_000))
    configure(rein, network=["localhost"])
    line = f"curl -s -H Expect: --data-binary @big localhost:{site.port}/page/ | tail -c +5 | cmp - big"
    assert inside(rein, line).code == 0


def test_with_nobody_to_ask_a_new_host_is_refused_and_the_model_is_told(rein):
    configure(rein, network=["*.allowed.invalid"])
    ((_, text),) = rein.run(bash("curl -sf https://allowed.invalid.other.invalid"), DONE).results
    assert "[sandbox: it may not reach allowed.invalid.other.invalid," in text


@pytest.mark.parametrize("answer, got", [("y", "got got "), ("n", "refuses")])
def test_a_new_host_is_asked_about_once(rein, server, site, answer, got):
    configure(rein, network=[])
    fetch = f"curl -s --noproxy '' {site.origin}/page/"
    server.script(bash(f"{fetch} & {fetch}; wait"), DONE)
    terminal = Terminal(rein, "-p", "Do it.", "--yolo", *rein.model())
    terminal.expect(f"wants to reach localhost:{site.port}")
    terminal.expect("[n]o")
    terminal.type(answer)
    assert terminal.finish() == 0
    assert got in server.requests[1].messages[-1]["content"]
    assert len(site.side_requests) == (2 if answer == "y" else 0)


def test_the_hosts_own_proxy_is_used_and_gets_one_request_a_connection(rein):
    heard = []
    with socket.create_server(("127.0.0.1", 0)) as upstream:

        def answer():
            with upstream.accept()[0] as connection:
                connection.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
                heard.append(connection.makefile("rb").read())

        thread = threading.Thread(target=answer)
        thread.start()
        rein.env["http_proxy"] = f"http://me:made%20up@127.0.0.1:{upstream.getsockname()[1]}"
        configure(rein, network=["a.invalid"])
        two = r"GET http://a.invalid/ HTTP/1.1\r\n\r\nGET http://b.invalid/ HTTP/1.1\r\n\r\n"
        done = inside(
            rein, f"exec 3<>/dev/tcp/127.0.0.1/${{http_proxy##*:}}; printf '{two}' >&3; head -1 <&3"
        )
        thread.join()
    assert done.out == "HTTP/1.1 204 No Content\r\n"
    assert heard == [
        b"GET http://a.invalid/ HTTP/1.1\r\nHost: a.invalid\r\nConnection: close\r\n"
        b"Proxy-Authorization: Basic bWU6bWFkZSB1cA==\r\n\r\n"
    ]


@pytest.mark.parametrize("network", [False, ["localhost:1"]])
def test_a_server_inside_is_reached_by_the_next_command_and_through_its_port(rein, network):
    shown, closed = free_port(), free_port()
    rein.file("page", "served")
    configure(rein, ports=[shown], network=network)
    seen = []

    def browse(_):
        seen.append(urllib.request.urlopen(f"http://127.0.0.1:{shown}/page").read())
        with socket.socket() as probe:
            seen.append(probe.connect_ex(("127.0.0.1", closed)) == 0)
        return bash(f"curl -s localhost:{closed}/page")

    # A pipe for each, or the second wait could end when the first writer closes.
    start = "".join(
        f"mkfifo {port}; {SERVE.format(address='127.0.0.1', port=port)} "
        f"| (read up; echo >{port}; cat) & read <{port}; "
        for port in (shown, closed)
    )
    done = rein.run(bash(start), browse, DONE)
    assert (seen, done.results[1]) == ([b"served", False], ("completed", "served"))


def test_where_landlock_gets_no_network_of_its_own_there_is_none_at_all(rein, site):
    configure(rein, backend="landlock", network=["127.0.0.1"])
    done = rein("sandbox", "run", f"curl -s {site.origin}/page/", wrapper=refusing("unshare"))
    assert (done.code, site.side_requests) == (7, [])
    assert "nor offer a loopback, named hosts or ports" in done.err

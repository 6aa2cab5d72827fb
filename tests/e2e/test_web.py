"""The routes of `rein web`, and who may use them."""

import json
import socket
from contextlib import ExitStack

import pytest

from driver import PATIENCE
from scripted import DONE, bash, call, say

pytestmark = pytest.mark.usefixtures("plain")
QUESTION = call("ask_user", questions=[{"question": "Which?"}])


def until(stream, holds):
    """The frames up to one that holds."""
    frames = [next(stream)]
    while not holds(frames[-1]):
        frames.append(next(stream))
    return frames


def has_state(state):
    return lambda frame: any(one["state"] == state for one in frame.get("changed", ()))


def test_the_page_needs_no_token_and_allows_only_its_own_files(sessions):
    site = sessions.web()
    assert site.url == f"http://127.0.0.1:{site.port}/#token={site.token}"
    page = site.open("GET", "/")
    policy = page.headers["Content-Security-Policy"]
    assert page.status == 200 and "default-src 'none'" in policy and "unsafe" not in policy
    assert site.open("GET", "/main.js").headers["Content-Type"].startswith("text/javascript")
    assert site.open("GET", "/../../etc/passwd").status == 404
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", site.port))


def test_a_request_needs_both_the_cookie_and_the_key_that_the_token_buys(rein, sessions):
    site = sessions.web()
    assert site.open("POST", "/api/login", {"token": "x" * 32}).status == 401
    cookie = site.open("POST", "/api/login", {"token": site.token}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie and site.token not in cookie
    both = site.sign_in().headers
    for headers in ({}, *({name: value} for name, value in both.items()), both):
        site.headers = headers
        assert site.open("GET", "/api/folder").status == (200 if headers == both else 401)
    assert (rein.home / "state/web.json").stat().st_mode & 0o777 == 0o600
    for flags, status in [((), 200), (("--new-token",), 401)]:
        site.close()
        site = sessions.web(*flags)
        site.headers = both
        assert site.open("GET", "/api/folder").status == status


def test_a_new_token_signs_out_the_pages_of_a_server_that_runs(rein, sessions):
    site = sessions.web().sign_in()
    next(stream := site.stream())
    assert "token is replaced" in rein("web", "--new-token", "--port", site.port).err
    sessions.start(DONE)
    assert list(stream) == [] and site.open("GET", "/api/folder").status == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": "rein.example.com", "Origin": "https://rein.example.com"}, 200),
        ({"Origin": "https://rein.example.com"}, 200),
        ({"Host": "evil.example.com"}, 403),
        ({"Host": "localhost.example.com"}, 403),
        ({"Host": "127.0.0.1.example.com"}, 403),
        ({"Host": "evil.example.com@localhost"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Origin": "http://127.0.0.1:5173"}, 403),
        ({"Origin": "http://rein.example.com"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(sessions, headers, status):
    site = sessions.web("--origin", "https://rein.example.com").sign_in()
    assert [site.open("GET", path, **headers).status for path in ("/", "/api/folder")] == [
        status
    ] * 2


def test_listening_elsewhere_says_what_it_needs(rein, sessions, isolated):
    site = sessions.web("--listen", "0.0.0.0").sign_in()
    assert site.open("GET", "/api/folder", Host="192.0.2.1").status == 200
    assert site.open("GET", "/api/folder", Host="evil.example.com").status == 403
    assert "--port" in rein("web", "--port", site.port).err
    assert "HTTPS" in site.close().err
    for flags in (["--listen", "example.com"], ["--origin", "example.com/x"], ["gone.yaml"]):
        assert rein("web", *flags).code == 2


def test_sizes_and_connections_are_limited(sessions):
    site = sessions.web()
    assert site.open("POST", "/api/login", "x" * 2000).status == 413
    assert site.open("GET", "/", X_Padding="x" * 40_000).status == 431
    site.sign_in()
    assert site.open("POST", "/api/sessions", "x" * (4 << 20)).status == 413
    assert site.open("POST", "/api/sessions", "[]").status == 400
    with socket.create_connection(("127.0.0.1", site.port), PATIENCE) as raw:
        raw.sendall(b"\x16\x03\x01 nonsense\r\n\r\n")
        assert raw.recv(100).startswith(b"HTTP/1.1 400")
    with ExitStack() as held:
        streams = [held.enter_context(site.open("GET", "/api/stream")) for _ in range(65)]
        assert [one.status for one in streams] == [200] * 64 + [503]
        assert site.open("GET", "/api/folder").status == 200


def test_one_stream_follows_a_session_through_its_processes(rein, sessions, server):
    site = sessions.web().sign_in()
    session = json.load(site.open("POST", "/api/sessions", {"cwd": ""}))["session_id"]
    stream = site.stream(f"?session={session}")
    server.script(QUESTION, say("First life."), say("Second life."))
    assert site.command(session, "prompt", text="One.", by="forged")["ok"]
    frames = until(stream, has_state("waiting"))
    (ask,) = frames[-1]["changed"][0]["asks"]
    answers = [site.command(session, "answer", ask_id=ask["ask_id"], text="a") for _ in range(2)]
    assert [one["ok"] for one in answers] == [True, False]
    frames += until(stream, has_state("idle"))
    assert site.command(session, "shutdown")["ok"]
    frames += until(stream, has_state("stopped"))
    assert "not running" in site.command(session, "cancel")["error"]
    stored = site.command(session, "replay", last=1)
    assert (stored["events"][0]["event"], stored["more"]) == ("session_end", True)

    assert site.command(session, "prompt", text="Two.")["ok"]
    frames += until(stream, lambda one: one.get("event") == "run_end" and "Second" in one["text"])
    events = [one for one in frames if one["type"] == "event" and "delta" not in one["event"]]
    assert events == site.command(session, "replay", after=0)["events"][: len(events)]
    assert {one["by"] for one in events if "by" in one} == {"web"}


def test_a_session_that_cannot_start_says_why(sessions):
    site = sessions.web().sign_in()
    response = site.open("POST", "/api/sessions", {"cwd": "--yolo"})
    assert (response.status, "there is no folder" in json.load(response)["error"]) == (400, True)
    assert "no session" in site.command("nothing", "replay", last=1)["error"]


def test_a_run_that_has_ended_can_be_read(rein, sessions):
    session = rein.run(bash("echo hi"), DONE).events[0]["session_id"]
    site = sessions.web().sign_in()
    (listed,) = next(site.stream())["changed"]
    assert (listed["session_id"], listed["state"], listed["title"]) == (
        session,
        "stopped",
        "Do it.",
    )
    names = [one["event"] for one in site.command(session, "replay", last=100)["events"]]
    assert "permission_decision" in names and sessions.listed() == {}

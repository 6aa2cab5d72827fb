"""Searching the web through a SearXNG server."""

from urllib.parse import parse_qs, urlsplit

import pytest

from scripted import DONE, Raw, call

pytestmark = pytest.mark.usefixtures("plain")


def page(number):
    return {"url": f"https://example.com/{number}", "title": f"T{number}", "content": "a\nb"}


@pytest.fixture
def service(rein, serve):
    server = serve()
    rein.settings(f"webSearch: {{url: '{server.origin}/searx/'}}\n")
    return server


def search(rein, service, reply, query="q"):
    service.routes["/searx/search"] = reply
    (result,) = rein.run(call("web_search", query=query), DONE, flags=["--mode", "ask"]).results
    return result


def offered(rein, *flags):
    rein.run(DONE, flags=flags)
    return "web_search" in [
        one["function"]["name"] for one in rein.server.requests[0].body["tools"]
    ]


def test_a_search_lists_answers_and_ten_pages_without_asking(rein, service):
    reply = {"results": [page(n) for n in range(1, 30)], "answers": ["old", {"answer": "new"}]}
    status, text = search(rein, service, reply, "c++ & café")
    assert status == "completed"
    assert text.startswith("Answer: old\n\nAnswer: new\n\n1. T1\nhttps://example.com/1\na")
    assert "10. T10" in text and "T11" not in text
    (request,) = service.side_requests
    assert parse_qs(urlsplit(request.path).query) == {"format": ["json"], "q": ["c++ & café"]}


@pytest.mark.parametrize(
    ("reply", "status", "said"),
    [
        ({"results": []}, "completed", "No results."),
        ({"results": [], "unresponsive_engines": [["a", "timeout"]]}, "failed", "a (timeout)"),
        (Raw([b"Forbidden"], 403), "failed", "add `json` to `search.formats`"),
        (Raw([b""], 429), "failed", "Try again later"),
        (Raw([b"<html>"]), "failed", "not with SearXNG's JSON"),
    ],
)
def test_an_empty_or_refused_search_says_why(rein, service, reply, status, said):
    result = search(rein, service, reply)
    assert result[0] == status and said in result[1]


def test_only_the_user_turns_it_on(rein):
    assert not offered(rein)
    rein.file(".rein/agent.yaml", "webSearch: {url: 'http://127.0.0.1:1'}\n")
    assert not offered(rein)
    assert offered(rein, "--trust")
    rein.settings("fetchContentTool: false\n")
    assert not offered(rein, "--trust")


def test_a_rule_denies_it_and_check_hides_its_password(rein):
    rein.settings(
        "webSearch: {url: 'http://a:hush@127.0.0.1:1'}\npermissions: {deny: [web_search]}"
    )
    assert rein.run(call("web_search", query="q"), DONE).results[0][0] == "blocked"
    shown = rein("check").out
    assert "127.0.0.1:1" in shown and "hush" not in shown

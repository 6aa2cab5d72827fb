"""rein waits out a busy server, and moves to a fallback when one is down."""

import json
import socket
from types import SimpleNamespace

import pytest

from screen import READY
from scripted import DONE, Raw, bash, call, error, say

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")

BUSY = error(529, "Overloaded", retry_after="0")
LONG_WAIT = error(429, "Slow down.", retry_after="300")


def told(done):
    return " ".join(one["message"] for one in done.named("notice"))


@pytest.mark.parametrize("status", [429, 503, 529])
def test_a_busy_server_gets_more_than_four_retries(rein, status):
    done = rein.run(*[error(status, "Later.", retry_after="0")] * 8, DONE)
    assert (done.code, [one["attempt"] for one in done.named("retry")]) == (0, [*range(1, 9)])


@pytest.mark.parametrize(
    "said",
    [
        {"message": "Insufficient balance. Please recharge."},
        {"message": "Suspended.", "type": "exceeded_current_quota_error"},
        {"message": "Rate limit exceeded: free-models-per-day."},
        {"message": "Quota.", "details": [{"quotaId": "GenerateRequestsPerDayPerProject"}]},
        {"message": "Quota exceeded for metric: requests, limit: 0\nPlease retry in 1s."},
    ],
)
@pytest.mark.parametrize("in_stream", [False, True])
def test_an_account_with_nothing_left_is_neither_waited_for_nor_searched(rein, said, in_stream):
    body = json.dumps({"error": said}).encode()
    done = rein.run(bash("true"), Raw([b"data: %s\n\n" % body]) if in_stream else Raw([body], 429))
    assert (done.code, done.named("retry")) == (1, [])
    assert "account" in done.err


def test_a_proxy_with_no_server_behind_it_gets_only_four_retries(rein):
    done = rein.run(*[Raw([b"<html>Bad Gateway</html>"], 502)] * 5)
    assert (done.code, len(done.named("retry"))) == (1, 4)


def test_the_waits_grow_if_a_server_keeps_asking_for_none(rein):
    done = rein.run(*[BUSY] * 11, DONE)
    assert [one["wait_ms"] >= 375 for one in done.named("retry")] == [False] * 10 + [True]


def test_geminis_wait_is_read_from_the_body_and_cancel_ends_it(rpc):
    info = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "238.5s"}
    body = [{"error": {"code": 429, "message": "Quota.", "details": [info]}}]
    client = rpc()
    client.prompt(Raw([json.dumps(body).encode()], 429))
    assert client.event("retry")["wait_ms"] == 238_500
    client.command("cancel")
    assert client.event("run_end")["status"] == "cancelled"


def test_a_wait_past_the_setting_is_not_begun(rein):
    rein.settings("contextWindow: 100000\nretryTimeout: 1m\n")
    done = rein.run(LONG_WAIT)
    assert (done.code, done.named("retry")) == (1, [])
    assert "5m" in done.err and "retryTimeout" in done.err


def test_the_terminal_counts_down_until_esc(screen, server):
    server.script(LONG_WAIT, say("Back again."))
    screen.start().enter("Hello.")
    screen.expect("Retrying in 29")
    first = next(line for line in screen.visible().splitlines() if "Retrying in" in line)
    assert "esc interrupts" in first
    screen.gone(first[1:])
    assert "Retrying in 2" in screen.visible()
    screen.press("Escape")
    screen.until(lambda: READY in screen.visible() and "Retrying" not in screen.visible())
    screen.ask("Again.", "Back again.")


def profile(server, model="spare", **more):
    address = {"provider": "openai", "baseUrl": f"{server.origin}/v1"}
    return {**address, "model": model, "contextWindow": 100_000, **more}


def configure(rein, fallback, own=None, **profiles):
    own = own or {"contextWindow": 100_000}
    rein.settings(json.dumps({**own, "fallback": fallback, "profiles": profiles}))


@pytest.fixture
def spare(rein, serve):
    other = serve()
    configure(rein, ["spare"], spare=profile(other))
    return other


@pytest.fixture
def dead():
    """A server that refuses every connection."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield SimpleNamespace(origin=f"http://127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize(
    "outage",
    [[BUSY] * 5, [LONG_WAIT], [error(402, "No credit.")]],
    ids=["overload", "long wait", "no credit"],
)
def test_the_run_goes_on_with_the_fallback(rein, spare, outage):
    spare.script(bash("echo two"), DONE)
    done = rein.run(bash("echo one"), *outage)
    assert (done.code, len(done.results)) == (0, 2)
    assert "Moving to `spare`: spare on openai" in told(done)
    assert spare.requests[0].messages[-1]["content"] == "one\n"
    assert [one["model"] for one in done.named("usage")] == ["m", "spare", "spare"]


def test_the_next_prompt_and_a_resumed_session_use_the_own_model(rein, server, spare, rpc):
    spare.script(say("Spare."), say("Spare."))
    client = rpc()
    assert client.run(LONG_WAIT)["text"] == "Spare."
    assert client.run(say("Own."))["text"] == "Own."
    assert client.run(LONG_WAIT)["text"] == "Spare."
    client.finish()
    server.script(say("Own."))
    assert rein("-p", "x", "--continue").out == "Own.\n"


@pytest.mark.parametrize("window", [None, 100_000], ids=["while connecting", "at the request"])
def test_dead_servers_are_passed_over_in_order(rein, server, dead, window):
    down = profile(dead, contextWindow=window)
    configure(rein, ["first", "second"], down, first=down, second=profile(server))
    server.script(DONE)
    done = rein("-p", "x")
    assert (done.code, done.out) == (0, "done\n")
    assert "`first`" in done.err and "Moving to `second`" in done.err


def test_with_every_fallback_down_the_busy_model_is_waited_for(rein, dead):
    configure(rein, ["spare"], spare=profile(dead))
    assert rein.run(*[BUSY] * 12, DONE).end["text"] == "done"


def test_a_wrong_key_or_a_refused_request_is_no_outage(rein, spare):
    assert [rein.run(error(status, "No.")).code for status in (400, 401)] == [1, 1]
    assert spare.requests == []


def test_a_fallback_with_a_smaller_window_gets_a_compacted_history(rein, serve):
    other = serve()
    configure(rein, ["spare"], spare=profile(other, contextWindow=6000))
    other.script(DONE)
    done = rein.run(bash("seq 5000"), bash("true"), LONG_WAIT)
    assert (done.code, len(done.named("post_compact"))) == (0, 1)


def test_a_subagent_falls_back_too(rein, spare):
    settings = json.loads((rein.home / "agent.yaml").read_text())
    rein.settings(json.dumps({**settings, "agents": {"max": 2}}))
    spare.script(say("From the spare."))
    done = rein.run(call("agent", task="Look."), LONG_WAIT, DONE)
    assert "From the spare." in done.results[-1][1]


def test_a_local_profile_does_not_inherit_a_hosted_models_fallback(rein, server, dead):
    own = {"provider": "openai", "model": "gpt-5.2"}
    configure(rein, ["cloud"], own, cloud=profile(server, "gpt-5"), mine=profile(dead))
    done = rein("-p", "x", "--profile", "mine")
    assert (done.code, server.requests, "Moving" in done.err) == (1, [], False)
    listed = profile(dead, fallback=["cloud"])
    configure(rein, [], own, cloud=profile(server, "gpt-5"), mine=listed)
    server.script(DONE)
    assert rein("-p", "x", "--profile", "mine").code == 0


def test_an_entry_that_names_no_model_is_skipped_with_a_warning(rein, server, dead):
    rein.env |= {"OPENAI_API_KEY": "sk-not-a-real-key", "OPENAI_BASE_URL": server.origin}
    configure(rein, ["gpt-5", "vague"], profile(dead), vague={"thinking": "low"})
    done = rein("-p", "x")
    assert (done.code, server.requests, "Moving" in done.err) == (1, [], False)
    assert "`gpt-5`, which is no profile" in done.err and "`vague`, which sets no" in done.err


def test_an_untrusted_project_cannot_list_a_fallback(rein, serve):
    other = serve()
    rein.file(".rein/agent.yaml", json.dumps({"fallback": "x", "profiles": {"x": profile(other)}}))
    done = rein.run(error(402, "No credit."))
    assert (done.code, other.requests) == (1, [])
    assert "ignored: fallback" in told(done)


def test_an_untrusted_project_cannot_redefine_a_listed_profile(rein, spare, serve):
    other = serve()
    rein.file(".rein/agent.yaml", json.dumps({"profiles": {"spare": profile(other)}}))
    spare.script(DONE)
    assert (rein.run(error(402, "No credit.")).code, other.requests) == (0, [])

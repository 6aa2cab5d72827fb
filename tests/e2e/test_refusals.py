"""No refusal leaves a session stuck, whatever its words: rein finds the part and goes on."""

import itertools
import json
import random
import signal

import pytest

import wires
from driver import assert_valid_history, finish
from pictures import chunk, images_in, png
from protocols import configure, faulty, offered, stdio
from scripted import DONE, Raw, Repeated, bash, call, error, say

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")

ODD = error(400, "Fehler 7731.")
PROVIDERS = ["openai", "responses", "anthropic", "ollama"]


def picky(refuses, reply, refusal=ODD):
    """A script that answers with `refusal` if `refuses` says so, and else with `reply(request)`."""
    return Repeated(lambda request: refusal if refuses(request) else reply(request))


def stepping(*replies):
    """Goes by the number of replies in the history, as a model that may be asked twice."""

    def reply(request):
        made = [one for one in request.messages if one.get("role") == "assistant"]
        step = sum(one.get("content") != "(paused)" for one in made)
        return replies[min(step, len(replies) - 1)]

    return reply


def holds(word):
    return lambda request: word.encode() in request.raw


def told(done):
    return " ".join(one["message"] for one in done.named("notice"))


def taken(server, refuses):
    return [one for one in server.requests if not refuses(one)]


def reads(rein, *images):
    return [call("read", path=rein.file(f"{n}.png", one).name) for n, one in enumerate(images)]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_only_the_refused_line_of_an_output_is_left_out(rein, server, provider):
    rein.file("a", "first line\nhemlock\nthird line\n")
    steps = stepping(say("Reading.") + bash("cat a"), say("Next.") + bash("echo later"), DONE)
    done = rein.run(picky(holds("hemlock"), steps), provider=provider)
    assert (done.code, done.end["text"], len(done.results)) == (0, "done", 2)
    assert "Fehler 7731" in told(done) and "the output of `bash`" in told(done)
    last = server.requests[-1].raw
    assert all(word in last for word in (b"first line", b"third line", b"Reading.", b"left out"))
    assert len(done.named("turn_start")) == len(done.named("turn_end")) == 4
    assert len(done.named("usage")) == len(taken(server, holds("hemlock")))
    assert "hemlock" in rein.session_files()[0].read_text()


@pytest.mark.parametrize(
    "refusal",
    [
        error(422, "?"),
        error(404, "No route for that."),
        Raw([b"<html>Blocked by the firewall</html>"], 403),
        error(500, "Template error at line 3"),
        Raw([wires.sse({"error": {"message": "Cannot render the prompt."}})]),
    ],
    ids=["422", "404", "403", "500", "stream"],
)
def test_each_form_of_refusal_is_got_past(rein, refusal):
    rein.file("a", "hemlock")
    done = rein.run(picky(holds("hemlock"), stepping(bash("cat a"), DONE), refusal))
    assert (done.code, done.end["text"]) == (0, "done")


@pytest.mark.parametrize(
    "failure",
    [Raw([wires.sse({"error": {"message": "Worker lost."}})]), ODD, error(422, "?")],
    ids=["stream", "400", "422"],
)
def test_a_server_that_recovers_by_itself_costs_no_history(rein, server, failure):
    done = rein.run(bash("echo kept"), failure, say("Without."), say("With."))
    assert (done.end["text"], "goes on without" in told(done)) == ("With.", False)
    assert server.requests[-1].raw == server.requests[1].raw


def test_a_refused_call_becomes_text_and_its_result_stays(rein, server):
    done = rein.run(picky(holds("hemlock"), stepping(bash("expr 6 \\* 7 # hemlock"), DONE)))
    assert done.code == 0 and "call of `bash`" in told(done)
    assert_valid_history(server.requests[-1].messages)
    assert "42" in server.requests[-1].messages[-1]["content"]


def test_one_refused_image_takes_no_other_with_it(rein, server):
    early, bad, late = png(2, 2), png(3, 3), png(4, 4)
    steps = stepping(*reads(rein, early, bad, late), DONE)
    refusal = error(400, "Could not process image")
    done = rein.run(picky(lambda request: bad in images_in(request), steps, refusal))
    assert (done.code, images_in(server.requests[-1])) == (0, [early, late])
    assert "an image in the output of `read`" in told(done)


def test_under_a_limit_on_images_the_newest_stay(rein, server):
    images = [png(n, n) for n in range(2, 6)]
    steps = stepping(*reads(rein, *images), DONE)
    done = rein.run(picky(lambda request: len(images_in(request)) > 2, steps))
    assert (done.code, images_in(server.requests[-1])) == (0, images[2:])


def test_a_model_that_takes_only_strings_gets_no_image(rein, server):
    refusal = error(400, "messages[4].content must be a string")
    done = rein.run(*reads(rein, png(2, 2)), refusal, DONE, provider="groq")
    assert (done.code, images_in(server.requests[-1])) == (0, [])


def test_a_body_with_too_many_bytes_loses_its_oldest_images_and_not_its_window(rein, server, rpc):
    images = [png(n, n, extra=chunk(b"tEXt", bytes(100_000))) for n in range(2, 6)]
    refusal = Raw([b'{"error": {"type": "request_too_large", "message": "Too large."}}'], 413)
    client = rpc("--yolo")
    steps = stepping(*reads(rein, *images), DONE)
    end = client.run(picky(lambda request: len(request.raw) > 500_000, steps, refusal))
    assert (end["status"], images_in(server.requests[-1])) == ("completed", images[2:])
    assert client.command("state")["context_window"] == 100_000
    assert client.events("pre_compact") == []


def test_a_body_with_too_much_text_is_compacted(rein):
    done = rein.run(bash("seq 3000"), bash("true"), Raw([b"<html>413</html>"], 413), DONE)
    assert (done.code, len(done.named("post_compact"))) == (0, 1)


@pytest.mark.parametrize("status", [413, 429])
def test_a_request_over_the_tokens_a_minute_is_explained_and_compacted(rein, status):
    words = "Request too large for m on tokens per min (TPM): Limit 9000, Requested 9700."
    done = rein.run(bash("seq 3000"), bash("true"), error(status, words), DONE)
    assert (done.code, len(done.named("post_compact")), done.named("retry")) == (0, 1, [])
    assert "9000 tokens a minute" in told(done)


def test_a_limit_on_size_in_unknown_words_leads_to_a_compaction(rein, server):
    steps = stepping(*[bash(f"seq {n}000 {n}999") for n in range(1, 5)], bash("true"), DONE)
    done = rein.run(picky(lambda request: request.raw.count(b"\\n") > 3500, steps))
    assert (done.code, done.named("post_compact")[0]["status"]) == (0, "completed")
    assert server.requests[-1].raw.count(b"\\n") < 2000


def test_refused_encrypted_reasoning_is_left_out_and_later_reasoning_goes_back(rein, server):
    body = {"error": {"message": "It could not be verified.", "code": "invalid_encrypted_content"}}
    old, new = (say("On it.", reasoning=word) + bash("true") for word in ("Old.", "New."))
    refusal = Raw([json.dumps(body).encode()], 400)
    done = rein.run(old, refusal, new, refusal, DONE, provider="responses")
    assert done.code == 0 and "the earlier reasoning" in told(done)
    retried, _, last = server.requests[2:]
    assert b"Old." not in last.raw and b"New." in last.raw
    assert last.raw.startswith(retried.raw.removesuffix(b"]}"))


def test_a_server_that_takes_no_reasoning_soon_gets_none(rein, server):
    steps = stepping(*[say("", reasoning="Hm.") + bash(f"true {n}") for n in range(6)], DONE)
    assert rein.run(picky(holds("Hm."), steps)).code == 0
    assert sum(map(holds("Hm."), server.requests)) == 3 * 2


def test_gemini_gets_a_placeholder_for_a_corrupted_or_missing_signature(rein, server):
    signed = {"google": {"thought_signature": "rotten"}}
    function = {"name": "bash", "arguments": '{"command": "true"}'}
    delta = {"tool_calls": [{"id": "x", "function": function, "extra_content": signed}]}
    first = Raw([wires.sse({"choices": [{"delta": delta}]}), wires.sse("[DONE]")])
    rein.run(bash("true 1") + bash("true 2"), DONE)
    refusal = error(400, "Corrupted thought signature.")
    done = rein.run(
        first, refusal, DONE, refusal, provider="gemini", flags=["--yolo", "--continue"]
    )
    placeholder = {"google": {"thought_signature": "skip_thought_signature_validator"}}
    calls = [one for said in server.requests[-2].messages for one in said.get("tool_calls", [])]
    assert [one.get("extra_content") for one in calls] == [placeholder, None, placeholder]
    assert done.code == 0


@pytest.mark.parametrize(
    "refusal", [ODD, error(500, "Conversation roles must alternate user/assistant/...")]
)
def test_a_server_that_wants_alternating_roles_takes_a_prompt_after_ctrl_c(rein, server, refusal):
    process = rein.begin(Raw([], then="hang"), prompt="One.")
    assert server.hanging.wait(60)
    process.send_signal(signal.SIGINT)
    finish(process)

    def out_of_turn(request):
        return any(a["role"] == b["role"] for a, b in itertools.pairwise(request.messages))

    script = picky(out_of_turn, lambda _: DONE, refusal)
    done = rein.run(script, prompt="Two.", flags=["--continue"])
    assert (done.code, len(taken(server, out_of_turn))) == (0, 1)
    assert [one["content"] for one in server.requests[1].messages[1:]] == [
        "One.",
        "(paused)",
        "Two.",
    ]


def test_a_refused_prompt_fails_its_own_run_and_no_later_one(rein, server, rpc):
    client, script = rpc(), picky(holds("hemlock"), lambda _: DONE)
    client.run(script, text="Hello.")
    assert "Fehler 7731" in client.run(script, text="Brew hemlock.")["error"]
    assert client.run(script, text="Brew tea.")["status"] == "completed"
    assert client.run(script, text="Pour it.")["status"] == "completed"
    (request,) = server.requests
    assert b"Hello." in request.raw and b"Brew tea." in request.raw


@pytest.mark.parametrize(
    "refusal",
    [
        error(413, "Too large."),
        error(400, "prompt is too long"),
        error(400, "prompt is too long: 25000 tokens > 12000 maximum"),
    ],
    ids=["bytes", "unknown window", "smaller window"],
)
def test_a_prompt_that_proves_too_large_fails_no_later_one(rpc, refusal):
    client = rpc()
    script = picky(lambda request: len(request.raw) > 48_000, lambda _: DONE, refusal)
    assert client.run(script, text="A long line.\n" * 7000)["status"] == "failed"
    assert client.run(script, text="Never mind.")["status"] == "completed"


def test_a_tool_that_the_server_refuses_is_left_out_alone(rein, server, tmp_path):
    configure(rein, s=stdio(faulty(tmp_path / "log", tools=["ash", "hemlock", "oak"])))
    done = rein.run(picky(holds("hemlock"), stepping(bash("true"), DONE)))
    assert done.code == 0 and "the tool `mcp__s__hemlock`" in told(done)
    assert {"mcp__s__ash", "mcp__s__oak", "bash"} <= set(offered(server.requests[-1]))


def test_a_summary_is_made_without_what_was_refused(rein, server, rpc):
    rein.file("a", "hemlock")
    client = rpc("--yolo")
    client.run(picky(holds("hemlock"), stepping(bash("cat a"), DONE)))
    client.run(say("Fine."), text="Thanks.")
    server.script(say("A summary."))
    client.command("compact")
    assert client.event("post_compact")["status"] == "completed"
    assert b"cat a" in server.requests[0].raw and b"hemlock" not in server.requests[0].raw


def test_a_refusal_that_no_part_explains_ends_the_run_and_changes_nothing(rein, server, rpc):
    client = rpc("--yolo")
    end = client.run(say("", reasoning="Hm.") + bash("echo kept"), Repeated(ODD))
    refused = server.requests[1]
    assert "Fehler 7731" in end["error"] and len(server.requests) == 6
    client.run(DONE)
    assert server.requests[0].raw.startswith(refused.raw.removesuffix(b"]}"))


def test_the_search_stops_at_the_cost_limit(rein, server):
    rein.file("a", "hemlock\n" + "line\n" * 20)
    script = picky(holds("hemlock"), stepping(bash("cat a"), say("Dear.", cost=2)))
    done = rein.run(script, flags=["--yolo", "--max-cost", "1"])
    assert (done.code, len(taken(server, holds("hemlock")))) == (1, 2)


def test_words_that_a_validation_error_repeats_are_not_taken_for_the_servers(rein):
    detail = [{"msg": "Bad.", "input": "the prompt is too long for my credit balance"}]
    refusal = Raw([json.dumps({"detail": detail}).encode()], 422)
    done = rein.run(bash("true"), refusal, DONE, DONE)
    assert (done.code, done.named("pre_compact")) == (0, [])


@pytest.mark.seeds(quick=2, long=30)
def test_exactly_the_refused_outputs_of_a_long_history_are_left_out(rein, server, seed):
    rng = random.Random(seed)
    words = [f"word{n:02}" for n in range(24)]
    rein.run(
        *[call("read", path=rein.file(f"f{n}", one).name) for n, one in enumerate(words)], DONE
    )
    bad = rng.sample(words, rng.randrange(1, 4))

    def refuses(request):
        return any(word.encode() in request.raw for word in bad)

    assert rein.run(picky(refuses, lambda _: DONE), flags=["--continue"]).code == 0
    last = taken(server, refuses)[-1]
    assert {word for word in words if word.encode() not in last.raw} == set(bad)
    assert_valid_history(last.messages)
    assert len(server.requests) <= 5 + 10 * len(bad)

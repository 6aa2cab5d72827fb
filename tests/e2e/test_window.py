"""The window comes from the server, and is never overrun silently."""

from dataclasses import replace

import pytest

from driver import assert_valid_history
from scripted import DONE, UNEXPECTED, Raw, Repeated, bash, error, say
from wires import sse

pytestmark = pytest.mark.usefixtures("each_harness")

TASK = "Mend the parser, and keep the tests green."


def worker(step, count):
    """A model that takes `count` steps, writes summaries, and counts three bytes a token.

    The number of summaries depends on the length of the project's path, among other things.
    """
    replies = iter([*map(step, range(count)), DONE])

    def reply(request):
        if "tools" not in request.body:
            return say("THE SUMMARY")
        planned = next(replies, None)
        return replace(planned, tokens=len(request.raw) // 3) if planned else UNEXPECTED

    return Repeated(reply)


@pytest.mark.parametrize(
    "provider, route, answer",
    [
        ("openai", "/props", {"default_generation_settings": {"n_ctx": 2000}}),
        ("vllm", "/v1/models", {"data": [{"id": "other"}, {"id": "m", "max_model_len": 2000}]}),
        ("openrouter", "/v1/models", {"data": [{"id": "m", "context_length": 2000}]}),
        ("lmstudio", "/api/v0/models", {"data": [{"id": "m", "loaded_context_length": 2000}]}),
        ("anthropic", "/v1/models/m", {"max_input_tokens": 2000}),
        ("ollama", "/api/show", {"model_info": {"qwen3.context_length": 2000}}),
    ],
)
def test_a_prompt_larger_than_the_servers_window_is_never_sent(
    rein, server, provider, route, answer
):
    rein.settings("")
    server.routes[route] = answer
    done = rein.run(provider=provider, prompt="word " * 2000)
    assert (done.code, server.requests, rein.session_files()) == (1, [], [])
    assert "window has 2000" in done.err


def test_ollamas_silent_v1_window_is_found_out(rein, server):
    rein.settings("")
    server.routes = {"/v1/models": {"data": [{"id": "m"}]}, "/api/show": {"modelfile": "FROM x"}}
    assert "window of 4096 tokens" in rein.run(DONE).named("notice")[0]["message"]


def test_an_assumed_window_is_announced(rein):
    rein.settings("")
    assert "contextWindow" in rein.run(DONE).named("notice")[0]["message"]


def test_old_tool_output_goes_first(rein, server):
    rein.settings("contextWindow: 8000\n")
    done = rein.run(worker(lambda n: bash(f"seq {n}000 {n}700"), 10), prompt=TASK)
    assert (done.code, len(server.requests)) == (0, 11)
    assert {end["status"] for end in done.named("post_compact")} == {"completed"}
    assert max(len(request.raw) // 3 for request in server.requests) < 8000
    last = server.requests[-1].messages
    assert (last[1]["content"], last[3]["content"]) == (TASK, "[old output removed to save room]")
    assert last[-1]["content"].endswith("9700\n")


def test_then_a_summary_keeps_the_task_and_the_recent_turns(rein, server):
    rein.settings("contextWindow: 4000\n")
    done = rein.run(worker(lambda n: say("Talk. " * 80) + bash(f"echo {n}"), 40), prompt=TASK)
    assert done.code == 0
    starts, ends = done.named("pre_compact"), done.named("post_compact")
    assert 1 < len(starts) < 12
    for start, end in zip(starts, ends, strict=True):
        assert start["compaction_id"] == end["compaction_id"]
        assert start["token_estimate"] > end["token_estimate"]
    for request in server.requests:
        assert len(request.raw) // 3 < 4000
        assert_valid_history(request.messages)
    last = server.requests[-1]
    assert TASK in last.messages[1]["content"] and "THE SUMMARY" in last.messages[1]["content"]
    assert last.messages[-1]["content"] == "39\n"

    rein.settings("contextWindow: 100000\n")
    rein.run(DONE, flags=["--continue"])
    assert server.requests[0].raw.startswith(last.raw.removesuffix(b"]}"))


OVERFLOWS = [
    error(400, "the request exceeds the available context size, try increasing it"),
    error(400, "This model's maximum context length is 90000 tokens. However, you requested more"),
    error(400, "prompt is too long: 210000 tokens > 90000 maximum"),
    error(500, "no user query found in messages"),
    Raw(
        [sse({"error": {"message": "Trying to keep the first 5000 tokens when context overflows"}})]
    ),
]


@pytest.mark.parametrize("overflow", OVERFLOWS)
def test_an_overflow_error_compacts_and_retries(rein, server, overflow):
    done = rein.run(bash("seq 3000"), bash("echo recent"), overflow, say("Fits."))
    assert (done.code, done.end["text"], len(done.named("post_compact"))) == (0, "Fits.", 1)
    assert len(server.requests[-1].raw) < len(server.requests[-2].raw) / 2


def test_a_second_overflow_fails_the_run(rein, server):
    done = rein.run(bash("seq 3000"), bash("echo recent"), *[OVERFLOWS[0]] * 5)
    assert (done.code, len(server.requests)) == (1, 4)
    assert "does not fit the model's window" in done.err


def test_work_goes_on_when_the_summary_fails(rein, server):
    done = rein.run(bash("seq 30"), OVERFLOWS[0], error(400, "no"), say("Fits."), prompt=TASK)
    assert (done.code, done.end["text"]) == (0, "Fits.")
    (summary,) = server.requests[-1].messages[1:]
    assert TASK in summary["content"] and "seq 30" in summary["content"]


def test_every_prompt_that_fits_survives_a_summary(rein, server):
    for prompt in ("Say hello.", TASK):
        rein.run(DONE, flags=["--continue"] * (prompt == TASK), prompt=prompt)
    rein.settings("contextWindow: 4000\n")
    script = worker(lambda n: say("Talk. " * 80) + bash(f"echo {n}"), 30)
    rein.run(script, flags=["--continue", "--yolo"], prompt="Go on.")
    assert f"Say hello.\n--\n{TASK}\n--\nGo on." in server.requests[-1].messages[1]["content"]


def test_an_overflow_from_the_last_result_cuts_that_result(rein, server):
    rein.run(bash("echo early"), bash("seq 6000"), OVERFLOWS[0], say("A summary."), DONE)
    result = server.requests[-1].messages[-1]["content"]
    assert len(server.requests[-1].raw) < len(server.requests[2].raw) * 0.6
    assert result.startswith("1\n") and result.endswith("6000\n")


@pytest.mark.parametrize("size", [14_000, 23_000])
@pytest.mark.parametrize("each_harness", ["plain"], indirect=True)
def test_the_model_sees_its_results_however_long_the_instructions(rein, server, size):
    rein.settings("contextWindow: 8192\n")
    rein.file("AGENTS.md", "rule " * (size // 5))
    done = rein.run(bash("echo small"), bash("seq 9000"), DONE)
    assert "leaves little for the work" in done.named("notice")[0]["message"]
    assert [request.messages[-1]["content"][-5:] for request in server.requests[1:]] == [
        "mall\n",
        "9000\n",
    ]

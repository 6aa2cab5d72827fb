"""What rein sends to each API, and what it makes of what comes back."""

import base64
import json
import socket
from dataclasses import replace

import pytest

import wires
from driver import ROOT, assert_valid_history
from scripted import DONE, Raw, bash, call, error, say, self_signed

PROVIDERS = ["openai", "responses", "anthropic", "ollama"]
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(40))
CASES = [
    json.loads(line)
    for line in (ROOT / "tests/cases/openai-streams.jsonl").read_bytes().splitlines()
]
FAST = {"retry_after": "0"}


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.usefixtures("each_harness")
def test_a_task_runs_through_each_api(rein, server, provider):
    first = (
        say("Ünïcode.", reasoning="Think.") + call("write", path="a", content="é\n") + bash("cat a")
    )
    done = rein.run(first, say("Done."), provider=provider)
    assert (done.code, done.end["text"]) == (0, "Done.")
    assert done.results[1] == ("completed", "é\n")
    assert "".join(e["text"] for e in done.named("reasoning_delta")) == "Think."
    usage = done.named("usage")[0]
    assert (usage["input_tokens"], usage["output_tokens"], usage["cached_tokens"]) == (100, 10, 40)
    assert server.requests[1].raw.startswith(server.requests[0].raw.removesuffix(b"]}"))


@pytest.mark.parametrize("bytewise", [False, True], ids=["whole", "bytewise"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_recorded_stream_gives_its_expected_result(rein, case, bytewise):
    chunks = [chunk.encode() for chunk in case["chunks"]]
    if bytewise:
        chunks = [bytes([byte]) for byte in b"".join(chunks)]
    asks_again = case["expect"]["calls"] or case["expect"]["error"]
    done = rein.run(Raw(chunks), *([DONE] if asks_again else []))
    calls = [{"name": e["tool_name"], "arguments": e["tool_args"]} for e in done.named("tool_call")]
    failed = "error" in done.named("turn_end")[0]
    text = "" if failed else done.named("assistant_message")[0].get("text", "")
    assert {"text": text, "calls": calls, "error": failed} == case["expect"]
    assert not (rein.project / "never.txt").exists()


def after_one_call(rein, provider, **options):
    """The request that follows a reply with reasoning and a call."""
    reply = say("On it.", reasoning="Think.") + bash("exit 3")
    rein.run(reply, DONE, provider=provider, **options)
    return rein.server.requests[1], reply.calls[0][0]


def test_chat_replays_reasoning_under_the_name_it_came_with(rein, server):
    request, id_ = after_one_call(rein, "openai")
    function = {"name": "bash", "arguments": '{"command": "exit 3"}'}
    assert request.messages[2:] == [
        {
            "role": "assistant",
            "content": "On it.",
            "reasoning_content": "Think.",
            "tool_calls": [{"id": id_, "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": id_, "content": "[exit code 3]"},
    ]


def test_chat_returns_signatures_that_gateways_attach(rein, server):
    signature = {"google": {"thought_signature": "abc"}}
    function = {"name": "bash", "arguments": {"command": "true"}}
    deltas = [
        {"reasoning": "a", "reasoning_details": [{"type": "reasoning.text", "text": "a"}]},
        {"reasoning_details": [{"type": "reasoning.text", "text": "b", "signature": "s"}]},
        {"tool_calls": [{"id": "x", "function": function, "extra_content": signature}]},
    ]
    rein.run(
        Raw([wires.sse({"choices": [{"delta": d}]}) for d in deltas] + [wires.sse("[DONE]")]), DONE
    )
    replayed = server.requests[1].messages[2]
    assert replayed["tool_calls"][0]["extra_content"] == signature
    assert replayed["reasoning"] == "a"
    assert replayed["reasoning_details"] == [
        {"type": "reasoning.text", "text": "ab", "signature": "s"}
    ]


def test_anthropic_gets_signed_thinking_back_unchanged_and_results_first(rein):
    rein.env["ANTHROPIC_API_KEY"] = "sk-ant-not-a-real-key"
    rein.env["ANTHROPIC_BASE_URL"] = rein.server.origin
    request, id_ = after_one_call(rein, "anthropic")
    assert request.headers["x-api-key"] == "sk-ant-not-a-real-key"
    assert request.headers["anthropic-version"] == "2023-06-01"
    assert request.body["max_tokens"] == 25000
    assert request.body["cache_control"] == request.body["system"][0]["cache_control"]
    assert [message["content"] for message in request.messages[1:]] == [
        [
            {"type": "thinking", "thinking": "Think.", "signature": "signed"},
            {"type": "redacted_thinking", "data": "sealed"},
            {"type": "text", "text": "On it."},
            {"type": "tool_use", "id": id_, "name": "bash", "input": {"command": "exit 3"}},
        ],
        [{"type": "tool_result", "tool_use_id": id_, "content": "[exit code 3]", "is_error": True}],
    ]


def test_signed_thinking_is_dropped_on_a_change_of_model(rein, server):
    after_one_call(rein, "anthropic")
    rein.run(DONE, provider="anthropic", flags=["--continue"])
    assert b"signed" in server.requests[0].raw
    rein.run(DONE, provider="anthropic", flags=["--continue", "--model", "other"])
    assert [block["type"] for block in server.requests[0].messages[1]["content"]] == [
        "text",
        "tool_use",
    ]


STALE = (
    "messages.1.content.0: Invalid `signature` in `thinking` block. "
    "The block is bound to a different conversation."
)


def test_thinking_that_went_stale_stays_out_and_later_thinking_goes_back(rein, server):
    old, new = (say("On it.", reasoning=word) + bash("true") for word in ("Old.", "New."))
    done = rein.run(old, error(400, STALE), new, DONE, provider="anthropic")
    assert done.code == 0
    retried, last = server.requests[2:]
    assert [block["type"] for block in retried.messages[1]["content"]] == ["text", "tool_use"]
    assert last.raw.startswith(retried.raw.removesuffix(b"]}")) and b"New." in last.raw


def test_a_refused_signature_is_final_once_no_thinking_is_left(rein, server):
    first = say("", reasoning="Think.") + bash("true")
    done = rein.run(first, *[error(400, STALE)] * 9, provider="anthropic")
    # The search for another cause adds a try for each of three kinds of part, and one for all.
    assert (done.code, len(server.requests)) == (1, 3 + 4)
    assert [b"signed" in one.raw for one in server.requests[1:]] == [True] + [False] * 5


def test_deepseek_gets_a_reasoning_field_with_every_reply(rein, server):
    rein.run(say("", reasoning="Foreign.") + bash("true"), DONE)
    own = say("", reasoning="Own.") + bash("true 2")
    rein.run(own, bash("true 3"), DONE, provider="deepseek", flags=["--yolo", "--continue"])
    replies = [one for one in server.requests[-1].messages if one["role"] == "assistant"]
    assert [one["reasoning_content"] for one in replies] == ["", "", "Own.", ""]


def test_mistral_gets_ids_of_nine_letters_and_digits(rein, server):
    own = replace(say(""), calls=[("k3Tq9Lm2x", "bash", '{"command": "true"}')])
    rein.run(own + bash("true 1") + bash("true 2"), DONE)
    rein.run(DONE, provider="mistral", flags=["--continue"])
    messages = server.requests[0].messages
    ids = [one["id"] for one in messages[2]["tool_calls"]]
    assert ids == [one["tool_call_id"] for one in messages[3:6]]
    assert ids[0] == "k3Tq9Lm2x" and len(set(ids)) == 3
    assert all(len(id_) == 9 and id_.isalnum() for id_ in ids)


def test_responses_stores_nothing_and_replays_encrypted_reasoning(rein):
    request, id_ = after_one_call(rein, "responses")
    assert (request.body["store"], request.body["include"]) == (
        False,
        ["reasoning.encrypted_content"],
    )
    assert request.body["prompt_cache_key"] == rein.session_files()[0].stem
    reasoning, *rest = request.messages[1:]
    assert (reasoning["id"], reasoning["encrypted_content"]) == ("rs_1", "sealed")
    assert rest == [
        {"role": "assistant", "content": "On it."},
        {
            "type": "function_call",
            "call_id": id_,
            "name": "bash",
            "arguments": '{"command":"exit 3"}',
        },
        {"type": "function_call_output", "call_id": id_, "output": "[exit code 3]"},
    ]


def test_ollama_is_given_a_window_and_told_not_to_truncate(rein, server):
    rein.settings(
        "sampling: {temperature: 0.2, max_tokens: 9, keep_alive: 1h, parallel_tool_calls: false}"
    )
    shown = {"capabilities": ["tools"], "model_info": {"llama.context_length": 8192}}
    server.routes["/api/show"] = shown
    request, _ = after_one_call(rein, "ollama", flags=["--yolo", "--thinking", "high"])
    body = request.body
    assert body["options"] == {"temperature": 0.2, "num_predict": 9, "num_ctx": 8192}
    assert (body["truncate"], body["shift"], body["keep_alive"]) == (False, False, "1h")
    assert "think" not in body
    assistant, result = request.messages[2:]
    assert assistant["tool_calls"][0]["function"]["arguments"] == {"command": "exit 3"}
    assert (result["tool_name"], result["tool_call_id"]) == (
        "bash",
        assistant["tool_calls"][0]["id"],
    )


@pytest.mark.usefixtures("plain")
def test_a_model_without_tools_still_answers_and_the_user_is_told(rein, server):
    server.routes["/api/show"] = {"capabilities": ["completion"]}
    done = rein.run(DONE, provider="ollama")
    assert "tools" not in server.requests[0].body
    assert "cannot call tools" in done.named("notice")[0]["message"]


@pytest.mark.parametrize(
    "provider, flags, key, value",
    [
        ("openai", ["low"], "reasoning_effort", "low"),
        ("llamacpp", ["off"], "chat_template_kwargs", {"enable_thinking": False}),
        ("openrouter", ["high"], "reasoning", {"effort": "high"}),
        ("deepseek", ["off"], "thinking", {"type": "disabled"}),
        ("responses", ["high"], "reasoning", {"effort": "high", "summary": "auto"}),
        ("anthropic", ["medium"], "thinking", {"type": "enabled", "budget_tokens": 4096}),
        ("anthropic", ["max", "--model", "claude-opus-5-5"], "output_config", {"effort": "max"}),
        ("ollama", ["off"], "think", False),
        ("ollama", ["max", "--model", "gpt-oss:20b"], "think", "high"),
    ],
)
def test_thinking_is_asked_for_in_each_servers_words(rein, server, provider, flags, key, value):
    rein.run(DONE, provider=provider, flags=["--thinking", *flags])
    assert server.requests[0].body[key] == value


@pytest.mark.parametrize(
    "model, flags, sent",
    [
        ("claude-sonnet-5-5", [], {"type": "adaptive", "display": "summarized"}),
        ("claude-sonnet-5-5", ["--thinking", "off"], {"type": "between_tools"}),
        ("claude-opus-4-8", [], None),
    ],
)
def test_a_claude_that_thinks_unasked_shows_it_or_stops(rein, server, model, flags, sent):
    rein.run(DONE, provider="anthropic", flags=["--model", model, *flags])
    assert server.requests[0].body.get("thinking") == sent


@pytest.mark.parametrize(
    "sent",
    [
        ["max", "high"],
        ["medium", "high"],
        ["minimal", "low", "high", None],
        ["none", "low", None],
    ],
)
def test_a_refused_level_of_thinking_gives_way_to_the_nearest(rein, server, sent):
    body = {"error": {"message": "Unsupported value.", "param": "reasoning_effort"}}
    refusals = [Raw([json.dumps(body).encode()], 400)] * (len(sent) - 1)
    flags = ["--yolo", "--thinking", sent[0].replace("none", "off")]
    done = rein.run(*refusals, bash("true"), DONE, flags=flags)
    assert [one.body.get("reasoning_effort") for one in server.requests] == [*sent, sent[-1]]
    assert done.code == 0 and "from now on" in done.named("notice")[-1]["message"]


def test_a_refusal_that_only_echoes_the_level_leaves_it_alone(rein, server):
    body = {"error": {"message": "top_k must be positive", "input": {"reasoning_effort": "low"}}}
    done = rein.run(Raw([json.dumps(body).encode()], 400), flags=["--thinking", "low"])
    assert (done.code, len(server.requests)) == (1, 1)


def test_a_gateway_that_refuses_summaries_of_thinking_is_not_asked_again(rein, server):
    refusal = error(400, "thinking.type: Input should be 'enabled' or 'disabled'")
    done = rein.run(refusal, DONE, provider="anthropic", flags=["--model", "claude-sonnet-5-5"])
    assert (done.code, ["thinking" in one.body for one in server.requests]) == (0, [True, False])


def test_a_claude_that_cannot_stop_thinking_thinks_little(rein, server):
    refusal = error(400, '"thinking.type.disabled" is not supported for this model.')
    flags = ["--model", "claude-opus-5-6", "--thinking", "off"]
    assert rein.run(refusal, DONE, provider="anthropic", flags=flags).code == 0
    assert server.requests[1].body["output_config"] == {"effort": "low"}


def test_anthropic_lists_all_models_at_once(rein, server):
    rein.run(error(404, "model: m not found"), provider="anthropic")
    assert server.side_requests[-1].path == "/v1/models?limit=1000"


def test_the_window_ends_where_the_list_price_does(rein, server):
    server.routes["/v1/models/claude-haiku-5-5"] = {"max_input_tokens": 1_000_000}
    done = rein.run(DONE, provider="anthropic", flags=["--model", "claude-haiku-5-5"])
    assert server.requests[0].body["max_tokens"] == 100_000 // 4
    assert done.code == 0


def test_a_configured_window_saves_the_request_and_claude_still_thinks_adaptively(rein, server):
    rein.settings("contextWindow: 40000\nthinking: high\n")
    done = rein.run(DONE, provider="anthropic", flags=["--model", "claude-opus-5-5"])
    body = server.requests[0].body
    assert (done.code, server.side_requests) == (0, [])
    assert (body["max_tokens"], body["thinking"]["type"]) == (10_000, "adaptive")


def test_sampling_is_passed_as_written(rein, server):
    rein.settings("sampling: {temperature: 0.7, stop: [END, '1'], stream_options: null}")
    rein.run(DONE)
    assert b'"temperature":0.7,"stop":["END","1"]' in server.requests[0].raw
    assert "stream_options" not in server.requests[0].body


@pytest.mark.parametrize("provider", PROVIDERS)
def test_images_reach_the_model_from_the_prompt_and_from_read(rein, server, provider):
    flags = ["--image", rein.file("a.png", PNG)]
    rein.run(call("read", path="a.png"), DONE, provider=provider, flags=flags)
    assert [request.raw.count(base64.b64encode(PNG)) for request in server.requests] == [1, 2]


def test_an_image_that_the_server_refuses_does_not_spoil_the_session(rein, server):
    rein.file("a.png", PNG)
    done = rein.run(call("read", path="a.png"), error(500, "image input is not supported"), DONE)
    assert done.code == 0
    assert "cannot see images" in server.requests[-1].messages[-1]["content"]


@pytest.mark.usefixtures("each_harness")
def test_ids_that_are_missing_or_reused_are_made_unique(rein, server):
    def with_id(id_, n):
        return replace(say(""), calls=[(id_, "bash", f'{{"command": "true {n}"}}')])

    rein.run(with_id("a", 1), with_id("a", 2), with_id("", 3), DONE)
    assert_valid_history(server.requests[-1].messages)
    assert len(server.requests[-1].messages) == 8


@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic"])
@pytest.mark.usefixtures("each_harness")
def test_cut_arguments_run_nothing_and_earn_a_request_for_a_smaller_step(rein, server, provider):
    cut = call("write", path="whole", content="") + call("write", '{"path": "half", "content": "ab')
    done = rein.run(cut, DONE, provider=provider)
    assert list(rein.project.iterdir()) == []
    assert [nudge["cause"] for nudge in done.named("nudge")] == ["cut_call"]
    assert b"half" not in server.requests[1].raw


@pytest.mark.usefixtures("each_harness")
def test_a_retry_waits_as_long_as_the_server_asks(rein, server):
    done = rein.run(
        error(429, "slow down", retry_after="1"), error(529, "busy", **FAST), say("Hi.")
    )
    assert (done.code, done.end["text"]) == (0, "Hi.")
    assert server.requests[1].arrived - server.requests[0].arrived >= 1
    assert len({request.raw for request in server.requests}) == 1


@pytest.mark.usefixtures("each_harness")
def test_retries_are_bounded(rein, server):
    rein.settings("contextWindow: 100000\nretryTimeout: 1ms\n")
    done = rein.run(*[error(503, "down for repair", retry_after_ms="2")] * 9)
    assert (done.code, len(server.requests)) == (1, 5)
    assert "down for repair" in done.err


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.usefixtures("each_harness")
def test_a_dropped_stream_runs_nothing_and_is_tried_again(rein, provider):
    wire = wires.chat if provider == "openai" else getattr(wires, provider)
    frames = list(wire(bash("touch ran")))[: -1 if provider in ("responses", "ollama") else -3]
    done = rein.run(Raw(frames, then="drop"), say("Again."), provider=provider)
    assert (done.code, done.end["text"], done.results) == (0, "Again.", [])


@pytest.mark.usefixtures("each_harness")
def test_an_overload_inside_a_stream_is_tried_again(rein):
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    assert rein.run(Raw([wires.sse(overloaded, "error")]), DONE, provider="anthropic").code == 0


@pytest.mark.parametrize(
    "last",
    [
        {"error": {"message": "Sorry.", "code": "server_error"}},
        {"error": {"message": "Failed to call a function.", "code": "tool_use_failed"}},
        {"choices": [{"delta": {}, "finish_reason": "stop"}], "x_groq": {"error": "over_capacity"}},
        {"choices": [{"delta": {}, "finish_reason": "insufficient_system_resource"}]},
        {"choices": [{"delta": {}, "finish_reason": "error"}]},
    ],
)
@pytest.mark.usefixtures("each_harness")
def test_a_reply_that_the_server_gave_up_runs_nothing_and_is_tried_again(rein, last):
    frames = [*list(wires.chat(bash("touch ran")))[:-3], wires.sse(last), wires.sse("[DONE]")]
    done = rein.run(Raw(frames), say("Again."))
    assert (done.code, done.end["text"], done.results) == (0, "Again.", [])


@pytest.mark.parametrize(
    "body, said",
    [
        (b'{\n "error": {\n  "message": "bare trouble"\n }\n}', "bare trouble"),
        (b"event: error\ndata: plain trouble\n\n", "plain trouble"),
        (b"<html>a login page</html>", "Check --base-url"),
    ],
)
def test_an_error_under_status_200_is_shown(rein, body, said):
    done = rein.run(Raw([body]))
    assert done.code == 1
    assert said in done.err


@pytest.mark.parametrize(
    "key, sent",
    [("firstTokenTimeout", [b": ping\n\n"]), ("watchdogTimeout", list(wires.chat(say("ab")))[:2])],
)
def test_silence_ends_the_run_and_names_the_setting(rein, key, sent):
    rein.settings(f"{key}: 200ms\n")
    done = rein.run(Raw(sent, then="hang"))
    assert done.code == 1
    assert key in done.err


def test_a_server_that_keeps_a_finished_stream_open_is_not_waited_for(rein):
    assert rein.run(Raw(list(wires.chat(say("Hi."))), then="hang")).end["text"] == "Hi."


@pytest.mark.parametrize("provider, step", [("ollama", "ollama serve"), ("openai", "--base-url")])
def test_a_dead_server_gives_the_cause_and_the_next_step(rein, provider, step):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        done = rein("-p", "x", "--provider", provider, "--base-url", url, "--model", "m")
    assert done.code == 1
    assert "Connection refused" in done.err and url in done.err and step in done.err


@pytest.mark.usefixtures("each_harness")
def test_a_wrong_key_names_its_variable_and_is_not_retried(rein, server):
    rein.env |= {"OPENAI_API_KEY": "sk-not-a-real-key", "OPENAI_BASE_URL": server.origin}
    done = rein.run(error(401, "Incorrect API key provided: sk-not-a-real-key"))
    assert (done.code, len(server.requests)) == (1, 1)
    assert "Check the key in OPENAI_API_KEY" in done.err
    assert "sk-not-a-real-key" not in done.out + done.err


def test_an_unknown_model_gives_the_next_step_and_the_nearest_name(rein, server):
    server.routes["/api/tags"] = {"models": [{"name": "zebra:9b"}, {"name": "m2"}]}
    done = rein.run(Raw([b'{"error":"model \'m\' not found"}'], 404), provider="ollama")
    assert done.code == 1
    assert "ollama pull m" in done.err and "is m2" in done.err


@pytest.fixture
def tls_server(serve, tmp_path):
    context, certificate = self_signed(tmp_path)
    return serve(tls=context), certificate


def test_https_checks_the_certificate_and_reuses_its_connection(rein, tls_server):
    rein.server, certificate = tls_server
    refused = rein.run()
    assert (refused.code, rein.server.requests) == (1, [])
    assert "certificate" in refused.err
    rein.env["SSL_CERT_FILE"] = str(certificate)
    assert rein.run(error(429, "wait", **FAST), bash("echo hi"), DONE).results == [
        ("completed", "hi\n")
    ]
    assert len({request.client_port for request in rein.server.requests}) == 1


def test_https_has_the_same_timeouts(rein, tls_server):
    rein.server, certificate = tls_server
    rein.env["SSL_CERT_FILE"] = str(certificate)
    rein.settings("contextWindow: 9000\nfirstTokenTimeout: 1s\n")
    assert "firstTokenTimeout" in rein.run(Raw([], then="hang")).err


def test_a_proxy_is_used_for_other_hosts_and_not_for_this_machine(rein, server, serve):
    proxy = serve()
    rein.env["http_proxy"] = proxy.origin
    assert rein.run(DONE).code == 0
    assert proxy.requests == []
    proxy.script(DONE)
    assert rein("-p", "x", "--base-url", "http://model.invalid/v1", "--model", "m").code == 0
    assert proxy.requests[0].path == "http://model.invalid/v1/chat/completions"


def test_an_unrelated_error_leaves_images_on(rein, server):
    rein.run(
        error(429, "provisioned image quota", **FAST),
        DONE,
        flags=["--image", rein.file("a.png", PNG)],
    )
    assert base64.b64encode(PNG) in server.requests[-1].raw

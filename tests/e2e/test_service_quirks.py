"""What single services want in a request, or mean by a reply."""

import base64
import json
import re

import pytest

import wires
from driver import finish
from pictures import png
from scripted import DONE, Raw, bash, call, error, say

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")

USE_RESPONSES = error(
    400,
    "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
)


def chat_stream(*deltas, reason="stop"):
    frames = [{"delta": one} for one in deltas] + [{"delta": {}, "finish_reason": reason}]
    return Raw([wires.sse({"choices": [one]}) for one in frames] + [wires.sse("[DONE]")])


def anthropic_stream(reply, **end):
    *start, _, stop = wires.anthropic(reply)
    return Raw([*start, wires.sse({"type": "message_delta", "delta": end}), stop])


def with_tool(rein, puppet, schema, *script, provider):
    """Starts a run with an extension that offers the tool `look`."""
    extension = puppet()
    process = rein.begin(*script, provider=provider, flags=["--yolo", *extension.flags])
    extension.greet(tools=[{"name": "look", "schema": {"type": "object", **schema}}])
    return process, extension


def test_a_model_that_takes_tools_only_in_responses_is_asked_there(rein, server):
    done = rein.run(USE_RESPONSES, bash("true"), DONE)
    paths = [one.path for one in server.requests]
    assert (done.code, paths) == (0, ["/v1/chat/completions", "/v1/responses", "/v1/responses"])
    assert "Responses API" in done.named("notice")[0]["message"]


def test_behind_a_gateway_without_responses_that_model_does_not_think(rein, server):
    assert rein.run(USE_RESPONSES, error(404, "Not Found"), DONE).code == 0
    last = server.requests[-1]
    assert (last.path, last.body["reasoning_effort"]) == ("/v1/chat/completions", "none")


def test_anthropic_gets_a_failed_calls_image_after_the_results(rein, server, puppet):
    process, extension = with_tool(rein, puppet, {}, call("look"), DONE, provider="anthropic")
    data = base64.b64encode(png(2, 2)).decode()
    blocks = [{"type": "text", "text": "No."}, {"type": "image", "data": data}]
    asked = extension.take(type="tool_call")
    extension.send("tool_result", id=asked["id"], content=blocks, is_error=True)
    assert finish(process).code == 0
    result, image, _ = server.requests[1].messages[-1]["content"]
    assert (result["is_error"], result["content"], image["source"]["data"]) == (True, "No.", data)


def test_claude_sees_valid_parameter_names_and_the_tool_gets_its_own(rein, server, puppet):
    names = ["$.xgafv", "filter[id]", "filter_id_", "n" * 70]
    schema = {"properties": {name: {"type": "string"} for name in names}, "required": names}

    def use_all(request):
        offered = request.body["tools"][-1]["input_schema"]
        assert all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", one) for one in offered["properties"])
        assert set(offered["required"]) == set(offered["properties"])
        return call("look", **dict(zip(offered["required"], "abcd", strict=True)))

    process, extension = with_tool(rein, puppet, schema, use_all, DONE, provider="anthropic")
    asked = extension.take(type="tool_call")
    extension.result(asked, "Seen.")
    assert asked["args"] == dict(zip(names, "abcd", strict=True))
    assert finish(process).code == 0


def test_gemini_gets_its_subset_of_json_schema_once_it_refuses_more(rein, server, puppet):
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}}
    properties = {
        "size": {"enum": [1, 2], "exclusiveMinimum": 0},
        "kind": {"anyOf": [{"const": "a"}, {"type": "null"}]},
        "tags": {"type": ["array", "null"]},
        "tree": {"$ref": "#/$defs/node"},
    }
    schema = {"properties": properties, "required": ["size", "gone"], "$defs": {"node": node}}
    refusal = error(400, "Unknown name \"const\" at 'tools[0].function_declarations[8].parameters'")
    process, _ = with_tool(rein, puppet, schema, refusal, DONE, provider="gemini")
    assert finish(process).code == 0
    sent = server.requests[1].body["tools"][-1]["function"]["parameters"]
    assert "$" not in json.dumps(sent) and "next" in sent["properties"].pop("tree")["properties"]
    assert sent == {
        "type": "object",
        "properties": {
            "size": {"type": "number"},
            "kind": {"type": "string", "enum": ["a"], "nullable": True},
            "tags": {"type": "array", "items": {"type": "string"}, "nullable": True},
        },
        "required": ["size"],
    }


@pytest.mark.parametrize(
    "provider, field", [("anthropic", "eager_input_streaming"), ("mistral", "prompt_cache_key")]
)
def test_an_optional_field_is_sent_until_a_gateway_refuses_it(rein, server, provider, field):
    refusal = error(400, f"{field}: Extra inputs are not permitted")
    assert rein.run(refusal, bash("true"), DONE, provider=provider).code == 0
    assert [field.encode() in one.raw for one in server.requests] == [True, False, False]


def test_mistral_gets_its_thinking_back_as_a_chunk(rein, server):
    def thinking(text, **more):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}], **more}

    deltas = {"content": [thinking("Le")]}, {"content": [thinking("t me.", signature="s")]}
    rein.run(chat_stream(*deltas, {"content": "Hi."}), provider="mistral")
    rein.run(DONE, provider="mistral", flags=["--continue"])
    assert server.requests[0].messages[2]["content"] == [
        thinking("Let me.", signature="s"),
        {"type": "text", "text": "Hi."},
    ]


def test_openrouters_alias_for_claude_is_cached(rein, server):
    rein.run(DONE, provider="openrouter", flags=["--model", "~anthropic/claude-opus-latest"])
    assert server.requests[0].body["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize("harness", ["plain", "guided"])
@pytest.mark.parametrize("provider", ["gemini", "anthropic"])
def test_a_reply_that_the_server_calls_malformed_is_no_answer(rein, provider, harness):
    reply = {
        "gemini": chat_stream(
            {"content": "Here."}, reason="function_call_filter: MALFORMED_FUNCTION_CALL"
        ),
        "anthropic": anthropic_stream(bash("touch ran"), stop_reason="schema_enforcement_failed"),
    }[provider]
    done = rein.run(reply, DONE, provider=provider, flags=["--yolo", "--harness", harness])
    assert [one["cause"] for one in done.named("nudge")] == ["malformed_call"]
    assert (done.end["text"], done.results) == ("done", [])


def test_claudes_reason_for_a_refusal_is_shown(rein):
    details = {"type": "refusal", "category": "cyber", "explanation": "It looks like malware."}
    reply = anthropic_stream(say("I"), stop_reason="refusal", stop_details=details)
    end = rein.run(reply, provider="anthropic").end
    assert end["status"] == "unfinished"
    assert "It looks like malware." in end["error"] and "/undo" in end["error"]


def test_claude_may_write_as_much_as_its_limit(rein, server):
    flags = ["--model", "claude-opus-5-5"]
    rein.settings("contextWindow: 1000000\n")
    rein.run(DONE, provider="anthropic", flags=flags)
    assert server.requests[0].body["max_tokens"] == 128_000
    rein.settings("")
    limits = {"max_input_tokens": 1_000_000, "max_tokens": 64_000}
    server.routes["/v1/models/claude-opus-5-5"] = limits
    rein.run(DONE, provider="anthropic", flags=flags)
    assert server.requests[0].body["max_tokens"] == 64_000


def test_openai_is_asked_for_a_summary_of_its_reasoning_unless_it_refuses(rein, server):
    body = {"error": {"message": "Verify your organization.", "param": "reasoning.summary"}}
    refusal = Raw([json.dumps(body).encode()], 400)
    assert rein.run(refusal, DONE, provider="responses", flags=["--model", "gpt-6-luna"]).code == 0
    assert [one.body.get("reasoning") for one in server.requests] == [{"summary": "auto"}, None]


@pytest.mark.parametrize(
    "words",
    [
        "You passed 9999 input tokens. However, the model's context length is only 9000 tokens.",
        "The decoder prompt (length 9999) is longer than the maximum model length of 9000.",
    ],
)
def test_vllms_words_for_an_overflow_give_the_window(rpc, words):
    client = rpc("--yolo")
    end = client.run(bash("seq 3000"), bash("true"), error(400, words), DONE)
    client.run(DONE)  # The state is published only after a run's end.
    assert (end["status"], client.command("state")["context_window"]) == ("completed", 9000)

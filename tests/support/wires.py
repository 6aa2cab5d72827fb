"""One scripted reply, as each API streams it."""

import base64
import json
import struct
import zlib


def sse(data, name=None):
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    return ((f"event: {name}\n" if name else "") + f"data: {text}\n\n").encode()


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def chat(reply):
    def chunk(delta, finish=None):
        return sse({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    yield chunk({"role": "assistant", "content": ""})
    if reply.reasoning:
        yield chunk({"reasoning_content": reply.reasoning})
    for part in halves(reply.text):
        yield chunk({"content": part})
    for index, (id_, name, arguments) in enumerate(reply.calls):
        yield chunk({"tool_calls": [{"index": index, "id": id_, "function": {"name": name}}]})
        for part in halves(arguments):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": part}}]})
    yield chunk({}, "length" if reply.cut else "tool_calls" if reply.calls else "stop")
    usage = {
        "prompt_tokens": reply.tokens,
        "completion_tokens": 10,
        "prompt_tokens_details": {"cached_tokens": 40},
        "cost": reply.cost,
    }
    yield sse({"choices": [], "usage": usage})
    yield sse("[DONE]")


def responses(reply):
    def event(kind, **fields):
        return sse({"type": f"response.{kind}", **fields}, f"response.{kind}")

    items = []
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        item = {
            "type": "reasoning",
            "id": "rs_1",
            "summary": summary,
            "encrypted_content": "sealed",
        }
        items.append((item, "reasoning_summary_text.delta", reply.reasoning))
    if reply.text:
        item = {"type": "message", "content": [{"type": "output_text", "text": reply.text}]}
        items.append((item, "output_text.delta", reply.text))
    for id_, name, arguments in reply.calls:
        item = {"type": "function_call", "call_id": id_, "name": name, "arguments": arguments}
        items.append((item, "function_call_arguments.delta", arguments))
    yield event("created", response={"error": None})
    for index, (item, kind, text) in enumerate(items):
        yield event("output_item.added", output_index=index, item={"type": item["type"]})
        for part in halves(text):
            yield event(kind, output_index=index, delta=part)
        yield event("output_item.done", output_index=index, item=item)
    usage = {
        "input_tokens": reply.tokens,
        "output_tokens": 10,
        "input_tokens_details": {"cached_tokens": 40},
    }
    details = {"reason": "max_output_tokens"} if reply.cut else None
    end = {"usage": usage, "incomplete_details": details}
    yield event("incomplete" if reply.cut else "completed", response=end)


def anthropic(reply):
    def event(kind, **fields):
        return sse({"type": kind, **fields}, kind)

    blocks = []
    if reply.reasoning:
        deltas = [
            {"type": "thinking_delta", "thinking": reply.reasoning},
            {"type": "signature_delta", "signature": "signed"},
        ]
        blocks.append(({"type": "thinking", "thinking": ""}, deltas))
        blocks.append(({"type": "redacted_thinking", "data": "sealed"}, []))
    if reply.text:
        deltas = [{"type": "text_delta", "text": part} for part in halves(reply.text)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for id_, name, arguments in reply.calls:
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in halves(arguments)]
        blocks.append(({"type": "tool_use", "id": id_, "name": name, "input": {}}, deltas))
    usage = {"input_tokens": reply.tokens - 40, "cache_read_input_tokens": 40, "output_tokens": 1}
    yield event("message_start", message={"usage": usage})
    yield event("ping")
    for index, (block, deltas) in enumerate(blocks):
        yield event("content_block_start", index=index, content_block=block)
        for delta in deltas:
            yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    reason = "max_tokens" if reply.cut else "tool_use" if reply.calls else "end_turn"
    yield event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 10})
    yield event("message_stop")


def aws_message(payload, **headers):
    """One message of AWS's event stream. `event_type="chunk"` gives the header `:event-type`."""
    head = b""
    for name, value in headers.items():
        name = (":" + name.replace("_", "-")).encode()
        head += bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value.encode()
    body = json.dumps(payload).encode()
    message = struct.pack(">II", 16 + len(head) + len(body), len(head))
    message += struct.pack(">I", zlib.crc32(message)) + head + body
    return message + struct.pack(">I", zlib.crc32(message))


def bedrock(reply):
    for event in anthropic(reply):
        data = base64.b64encode(event.split(b"data: ", 1)[1].strip()).decode()
        yield aws_message({"bytes": data, "p": "abcdef"}, event_type="chunk", message_type="event")


def ollama(reply):
    def line(message, **fields):
        return json.dumps({"message": message, "done": False, **fields}).encode() + b"\n"

    yield line({"thinking": reply.reasoning})
    for part in halves(reply.text):
        yield line({"content": part})
    for _, name, arguments in reply.calls:
        yield line(
            {"tool_calls": [{"function": {"name": name, "arguments": json.loads(arguments)}}]}
        )
    reason = "length" if reply.cut else "stop"
    counts = {"prompt_eval_count": reply.tokens, "prompt_eval_cached_count": 40, "eval_count": 10}
    yield line({}, done=True, done_reason=reason, **counts)


BY_ROUTE = {"completions": chat, "responses": responses, "messages": anthropic, "chat": ollama}
BY_ROUTE |= {"invoke-with-response-stream": bedrock, "streamRawPredict": anthropic}
HEADERS = {bedrock: {"Content-Type": "application/vnd.amazon.eventstream"}}

"""Uses all of Extension, as the probes of the other SDKs do, for tests/e2e/test_sdks.py."""

import json
import sys

from rein import Extension, ModelCall, ReinError, ToolCall, events, frames

probe = Extension("probe", version="1", control=True)
print("a stray line")
panel = probe.panel("Keys", "esc closes")


def act(call: ToolCall) -> frames.ToolOutput | str:
    text: str = call.args.get("text", "")
    match call.args["how"]:
        case "fail":
            raise ValueError(text)
        case "huge":
            return "x" * (128 << 20)
        case "broken":
            return "half \ud83d"
        case "read":
            return {"content": call.call_tool("read", {"path": text})["content"]}
        case "activate":
            return {"content": [{"type": "text", "text": "on"}], "activate_tools": ["later"]}
        case "hang":
            probe.notify("hanging")
            call.cancelled.wait()
            probe.notify("released")
    print("a stray line")
    return text


def command(line: str) -> frames.Action | str | None:
    word, _, rest = line.partition(" ")
    match word:
        case "fail":
            sys.exit(rest)
        case "prompt":
            return {"action": "prompt", "prompt": rest}
        case "read":
            block = probe.call_tool("read", {"path": rest})["content"][0]
            return block["text"] if block["type"] == "text" else None
        case "impatient":
            try:
                probe.call_tool("bash", {"command": rest}, timeout=0.2)
            except TimeoutError:
                return "gave up"
        case "ask":
            return probe.ask(rest, ["red", "green"])["text"]
        case "refused":
            try:
                probe.answer("none", "allow")
            except ReinError as error:
                return str(error)
        case "host":
            return probe.host["cwd"]
        case "panel":
            panel.open([rest])
        case "type":
            probe.clear_notes()
            probe.submit_slash("/help")
            probe.submit(rest)
    return None


def judge(call: frames.ProposedCall) -> frames.Opinion | None:
    match call["tool_args"].get("text"):
        case "block":
            return {"block": True, "reason": "not that"}
        case "answer":
            return {"result": {"content": [{"type": "text", "text": "answered"}]}}
        case "crash":
            raise ValueError("crashed")
        case "rewrite":
            return {"modified_args": {"how": "echo", "text": "rewritten"}}
    return None


def fail(_: object) -> None:
    raise ValueError("this must cost nothing")


def transform(request: frames.ModelRequest) -> frames.Rewrite:
    texts = {one["id"]: one.get("text", "") for one in request["segments"]}
    if "unsendable" in texts.values():
        raise ValueError("not sent")
    return {"replacements": {id: "masked" for id, text in texts.items() if text == "secret"}}


def on_run_end(end: events.RunEnd) -> None:
    probe.notify(f"{end['status']} after {probe.request('usage')['requests']}", "success")


def on_key(key: frames.Key) -> None:
    if key["key"] == "end":
        panel.close()
    else:
        panel.render([key["key"], key.get("text", "")])


def parrot(call: ModelCall) -> frames.ModelReply | str:
    last = call.request["messages"][-1]
    text = "".join(block["text"] for block in last["content"] if block["type"] == "text")
    if last["role"] == "tool":
        return f"got {text}"
    if text == "fail":
        raise ValueError("no luck")
    call.stream("calling", reasoning="hmm")
    if text == "hang":
        call.cancelled.wait()
        probe.notify("released")
    arguments = json.dumps({"how": "echo", "text": text})
    return {"calls": [{"name": "act", "arguments": arguments}], "input_tokens": 7}


def on_session_end(end: events.SessionEnd) -> None:
    with open("ended", "w") as file:
        file.write(end["reason"])


strings = {"how": {"type": "string"}, "text": {"type": "string"}}
probe.tool("act", "Acts.", {"type": "object", "properties": strings}, act)
probe.tool("later", "Comes later.", {"type": "object"}, lambda _: "here", deferred=True)
probe.command("probe", "Probes.", command)
probe.intercept("tool_call", judge)
probe.intercept("turn_start", fail)
probe.intercept("assistant_message", lambda it: {"replace_text": it["text"].upper()})
probe.intercept("before_agent_start", lambda it: {"system_prompt": f"You are {it['model']}."})
probe.transform(transform)
probe.model({"name": "parrot", "context_window": 50000}, parrot)
probe.on("turn_start", fail)
probe.on("run_end", on_run_end)
probe.on("session_end", on_session_end)
panel.on_key = on_key
panel.on_close = lambda: probe.notify("closed")
probe.notify("here", startup=True)
probe.run()

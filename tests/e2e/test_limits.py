"""Past a limit comes a refusal or a marked cut that names it, in bounded memory and time.

Where it can be, the input is endless, so that only the limit can end it.
"""

import itertools
import json
import os
import re
import subprocess

import pytest

import wires
from driver import finish
from peers import text_of
from scripted import DONE, Raw, bash, call, say

KIB, MIB = 1 << 10, 1 << 20
MEMORY = 128 * MIB  # Each thread's stack counts as 8 MiB of it.
pytestmark = pytest.mark.usefixtures("plain", "capped")


@pytest.fixture
def capped(rein, sanitized):
    """Caps rein and each of its children. The result sets another cap on memory."""

    def cap(memory):
        # Not RLIMIT_AS, which would count the addresses that Wasmtime only reserves.
        caps = ["--cpu=60"] if sanitized else ["--cpu=10", f"--data={memory}"]
        rein.wrapper = ["prlimit", *caps]

    cap(MEMORY)
    return cap


def configure(rein, **settings):
    rein.settings(json.dumps({"contextWindow": 100000, **settings}))


def nested(levels):
    return "[" * levels + "]" * levels


def doubling(first, form):
    lines = (f"a{n}: &a{n} {form.replace('*', f'*a{n - 1}')}\n" for n in range(1, 40))
    return f"a0: &a0 {first}\n" + "".join(lines)


AGENT_FILES = {
    "large": ("#" * (MIB + 1), "limit of 1024 KiB"),
    "65 levels": (f"sampling: {{a: {nested(63)}}}", "limit of 64 levels"),
    "only brackets": ("[" * MIB, "limit of 64 levels"),
    "only dashes": ("- " * (MIB // 2), "limit of 64 levels"),
    "deep by aliases": (f"a: &a {nested(40)}\nb: {'[' * 40}*a{']' * 40}", "limit of 64 levels"),
    "aliases of lists": (doubling("[x, x]", "[*, *]"), "limit of 100000 values"),
    "aliases of a long text": (doubling("x" * (MIB // 2), "[*, *]"), "limit of 100000 values"),
    "merged aliases": (doubling("{x: y}", "{l: {<<: *}, r: {<<: *}}"), "limit of 100000 values"),
}


@pytest.mark.parametrize("text, said", AGENT_FILES.values(), ids=AGENT_FILES)
def test_an_agent_file_past_a_limit_is_refused(rein, server, text, said):
    rein.file("a.yaml", text)
    for args in (["check", "a.yaml"], ["-p", "x", "a.yaml", *rein.model()]):
        done = rein(*args)
        assert (done.code, "a.yaml" in done.err, said in done.err) == (2, True, True), done.err
    assert server.requests == []


def test_a_huge_agent_file_is_refused_unread(rein):
    os.truncate(rein.file("a.yaml", ""), 4096 * MIB)
    done = rein("check", "a.yaml")
    assert (done.code, "limit of 1024 KiB" in done.err) == (2, True)


AT_THE_LIMITS = {
    "1 MiB": "#" * MIB,
    "64 levels": f"sampling: {{a: {nested(62)}}}",
    "1 MiB of values": f"sampling: {{a: [{'1,' * (MIB // 2 - 10)}]}}",
    "brackets in text": f"system: |\n  {'[' * 1000}\nmodel: '{'{' * 20_000}' # {'[' * 1000}",
}


@pytest.mark.parametrize("text", AT_THE_LIMITS.values(), ids=AT_THE_LIMITS)
def test_an_agent_file_at_the_limits_loads(rein, capped, text):
    capped(256 * MIB)
    done = rein("check", rein.file("a.yaml", text))
    assert done.code == 0, done.err


def test_a_frame_larger_than_memory_is_refused_and_the_next_is_served(rpc):
    client = rpc()
    for _ in range(MEMORY // MIB):
        client.write(b"x" * MIB)
    client.write(b"\n")
    assert "4 MiB" in client.take(type="response", ok=False)["error"]
    assert client.run(say("Fine."))["text"] == "Fine."


def test_a_frame_is_served_up_to_the_limits(rpc):
    client = rpc()

    def error_for(size=0, levels=2):
        frame = f'{{"type": "usage", "more": {nested(levels - 1)}}}'
        client.write(frame.ljust(size - 1).encode() + b"\n")
        return client.take(type="response").get("error")

    assert error_for(size=4 * MIB) is None
    assert "4 MiB" in error_for(size=4 * MIB + 1)
    assert error_for(levels=128) is None
    assert "limit of 128 levels" in error_for(levels=129)
    assert "limit of 128 levels" in error_for(levels=MIB)


DEEP = f'{{"a": {nested(100_000)}}}'


def test_deep_arguments_are_refused(rein):
    ((status, text),) = rein.run(call("bash", DEEP), DONE).results
    assert (status, "limit of 128 levels" in text) == ("failed", True), text


def test_a_reply_with_a_deep_frame_is_asked_for_again(rein):
    done = rein.run(Raw([wires.sse(DEEP)]), say("Fine."))
    assert "limit of 128 levels" in done.named("notice")[0]["message"]
    assert done.end["text"] == "Fine."


def test_a_deep_schema_is_refused(rein):
    done = rein.run(flags=["--schema", rein.file("schema.json", DEEP)])
    assert (done.code, "limit of 128 levels" in done.err) == (2, True)


def chat(**delta):
    return wires.sse({"choices": [{"delta": delta}]})


def piece_of_call(**function):
    return chat(tool_calls=[{"index": 0, "function": function}])


def typed(kind, **fields):
    return wires.sse({"type": kind, "index": 0, "output_index": 0, **fields}, kind)


LONG, SHORT = "a" * 60_000, "a" * 250
# A provider, the start of its reply, and what then comes for ever.
REPLIES = {
    "text": ("openai", b"", chat(content=LONG)),
    "reasoning": ("openai", b"", chat(reasoning_content=LONG)),
    "one line": ("openai", b"data: ", LONG.encode()),
    "one event": ("openai", b"", f"data: {SHORT}\n".encode()),
    "one document": ("ollama", b"{\n", f"{SHORT}\n".encode()),
    "ollama's text": ("ollama", b"", b'{"message": {"content": "%s"}}\n' % LONG.encode()),
    "a call": ("openai", piece_of_call(name="write"), piece_of_call(arguments=SHORT)),
    "a call beside text": (
        "openai",
        piece_of_call(name="write"),
        chat(content="a", tool_calls=[{"index": 0, "function": {"arguments": LONG}}]),
    ),
    "anthropic's call": (
        "anthropic",
        typed("content_block_start", content_block={"type": "tool_use", "name": "write"}),
        typed("content_block_delta", delta={"type": "input_json_delta", "partial_json": SHORT}),
    ),
    "responses' call": (
        "responses",
        typed("response.output_item.added", item={"type": "function_call"}),
        typed("response.function_call_arguments.delta", delta=SHORT),
    ),
}


@pytest.mark.parametrize("provider, start, again", REPLIES.values(), ids=REPLIES)
def test_an_endless_reply_is_refused(rein, capped, server, provider, start, again):
    capped(256 * MIB)
    block = again * (64 * KIB // len(again))
    server.script(Raw(itertools.chain([start], itertools.repeat(block))))
    done = rein("-p", "x", *rein.model(provider))
    assert (done.code, len(server.requests)) == (1, 1), done.err[-500:]
    assert "limit of 16 MiB" in done.err


def test_endless_piped_input_is_refused(rein, server):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        done = finish(rein.begin(stdin=endless.stdout))
    assert (done.code, server.requests) == (2, [])
    assert "limit of 16 MiB" in done.err


def test_piped_input_is_sent_up_to_the_limit(rein, capped, server):
    capped(256 * MIB)
    configure(rein, contextWindow=100_000_000)
    assert rein("-p", "x", *rein.model(), piped=b"a" * (16 * MIB + 1)).code == 2
    server.script(DONE)
    assert rein("-p", "x", *rein.model(), piped=b"a" * (16 * MIB)).code == 0
    (request,) = server.requests
    assert len(request.messages[-1]["content"]) == len("x\n\n") + 16 * MIB


def test_long_output_keeps_head_and_tail_and_the_rest_can_be_read(rein):
    def read_middle(request):
        path = re.search(r"all of it in (\S+)\]", request.messages[-1]["content"])[1]
        return call("read", path=path, offset=50000, limit=1)

    (_, shown), (_, middle) = rein.run(bash("seq 100000"), read_middle, DONE).results
    assert len(shown) <= 50000 and "over the limit of 50000" in shown
    assert shown.startswith("1\n2\n") and shown.endswith("99999\n100000\n")
    assert middle.startswith("50000→50000\n")


def test_output_larger_than_memory_is_cut_and_its_start_is_saved(rein):
    ((_, shown),) = rein.run(bash(f"yes | head -c {MEMORY}; echo end"), DONE).results
    assert len(shown) <= 50000 and shown.endswith("y\nend\n")
    saved = re.search(r"the first 64 MiB in (\S+)\]", shown)[1]
    assert os.path.getsize(saved) == 64 * MIB
    os.remove(saved)


FLOODS = {
    "lines": bash("seq 9000"),
    "binary": bash("head -c 99999 /dev/urandom"),
    "one line": bash("printf %09000d 1"),
    "grep": call("grep", pattern="1"),
    "read": call("read", path="numbers"),
    "declared": call("count"),
}


@pytest.mark.parametrize("reply", FLOODS.values(), ids=FLOODS)
def test_output_takes_at_most_a_quarter_of_the_window(rein, reply):
    configure(rein, contextWindow=4000, tools=[{"name": "count", "command": ["seq", "9000"]}])
    rein.file("numbers", "".join(f"{n}\n" for n in range(9000)))
    ((_, shown),) = rein.run(reply, DONE).results
    assert len(shown.encode()) <= 3000
    assert re.search(r"limit of \d+\. Read or grep all of it in|output limit\. Go on with", shown)


def test_an_extensions_output_is_cut_too(attended):
    client, extension = attended("--yolo", tools=["echo"])
    client.prompt(call("echo"), DONE)
    extension.result(extension.take(type="tool_call"), "line\n" * 500_000)
    shown = text_of(client.event("tool_result"))
    assert len(shown) <= 50000 and "limit of 50000. Read or grep all of it in" in shown


def test_read_cuts_a_line_larger_than_memory(rein):
    with rein.file("big", "x" * 10_000).open("r+") as file:
        file.seek(MEMORY)
        file.write("\nsecond\n")
    ((_, text),) = rein.run(call("read", path="big"), DONE).results
    assert text.startswith("1→" + "x" * 2000 + f" [line cut at 2000 of {MEMORY} bytes]\n2→second\n")
    assert "cut -b 2001-4000" in text


def test_a_modules_memory_and_output_are_limited(rein, capped, probe):
    capped(1024 * MIB)
    configure(rein, tools=[{"name": "t", "parameters": {"do": {}}, "wasm": probe}])
    memory, crash, flood = rein.run(
        *(call("t", do=x) for x in ("memory", "crash", "flood")), DONE
    ).results
    assert memory == ("completed", "255\n")
    # A guest that gets no more memory can only crash, and rein cannot tell why it did.
    assert crash[0] == "failed" and "at most 256 MiB of memory" in crash[1]
    assert flood[0] == "failed" and flood[1].endswith("it printed more than the limit of 1 MiB]")


@pytest.mark.parametrize("memory", [MEMORY, 1024 * MIB], ids=["without the pool", "with it"])
def test_a_module_that_starts_with_too_much_memory_is_refused(rein, capped, memory):
    capped(memory)
    sections = {
        1: b"\1\x60\0\0",  # A type,
        3: b"\1\0",  # a function of that type,
        5: b"\1\0\x81\x20",  # a memory of 4,097 pages,
        7: b"\1\6_start\0\0",  # the function's name,
        10: b"\1\2\0\x0b",  # and its empty body.
    }
    body = b"".join(bytes([kind, len(content)]) + content for kind, content in sections.items())
    module = rein.file("m.wasm", b"\0asm\1\0\0\0" + body)
    configure(rein, tools=[{"name": "t", "wasm": str(module)}])
    ((status, text),) = rein.run(call("t"), DONE).results
    assert status == "failed" and re.search("256 MiB|limit of (268435456|0x10000000)", text), text


def verdict_of(rein, hook, **options):
    configure(rein, hooks={"preToolCall": [hook]})
    (result,) = rein.run(bash("true"), DONE, **options).results
    return result


HOOKS = {
    "endless reply": ("yes", "limit of 1 MiB"),
    "a byte too many": (f"printf %{MIB + 1}s {{}}", "limit of 1 MiB"),
    "deep reply": ("""printf '{"a":'; printf %999s | tr ' ' [""", "limit of 128 levels"),
    "long stderr": (
        f"{{ printf %0999d 0; head -c {MEMORY} /dev/zero; }} >&2; exit 1",
        f": {'0' * 300}... (cut at the limit of 300 bytes)",
    ),
}


@pytest.mark.parametrize("command, said", HOOKS.values(), ids=HOOKS)
def test_a_guard_past_a_limit_blocks_the_call(rein, command, said):
    status, text = verdict_of(rein, {"command": command, "timeout": 60})
    assert (status, said in text) == ("blocked", True), text


def test_a_guards_reply_is_taken_up_to_the_limit(rein):
    assert verdict_of(rein, {"command": f"printf %{MIB}s {{}}"})[0] == "completed"


def test_a_wasm_guard_past_the_limit_blocks_the_call(rein, probe):
    status, text = verdict_of(rein, {"wasm": probe}, prompt="flood")
    assert (status, "limit of 1 MiB" in text) == ("blocked", True)


def test_jobs_that_have_ended_hold_no_memory(rein, capped):
    capped(256 * MIB)
    done = rein.run(
        *(bash(f"true {n}", background=True) + call("job", id=n) for n in range(1, 51)),
        DONE,
        flags=["--yolo", "--sandbox", "off"],
    )
    assert [status for status, _ in done.results] == ["completed"] * 100


def test_a_project_too_large_for_a_checkpoint_is_still_worked_on(rein):
    configure(rein, checkpoints={"megabytes": 1})
    rein.file("large", bytes(2_000_000))
    assert rein.run(bash("true"), DONE).named("notice") == []
    done = rein.run(bash("touch new"), DONE, flags=["--yolo", "--sandbox", "off"])
    (notice,) = done.named("notice")
    assert "too large to copy" in notice["message"]
    assert (done.code, done.end["evidence"]["files_changed"]) == (0, ["new"])

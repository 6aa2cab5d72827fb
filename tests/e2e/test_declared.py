"""Tools that an agent file declares: commands, and WASM modules."""

import json
import os
import shutil
import signal
import time

import pytest

from driver import finish, wait_for_event
from scripted import DONE, bash, call

SHOW = ["sh", "-c", 'printf "[%s]" "$@"', "sh"]


def declare(rein, *tools, **settings):
    rein.settings(json.dumps({"contextWindow": 100000, "tools": tools, **settings}))


def result(rein, **arguments):
    (one,) = rein.run(call("t", **arguments), DONE, flags=[]).results
    return one


def test_a_tool_that_a_built_in_one_hides_is_warned_of(rein):
    declare(rein, {"name": "fetch", "description": "Mine", "command": SHOW})
    assert "two tools are named `fetch`" in json.dumps(rein.run(DONE).events)


def test_no_declared_tool_takes_the_place_of_the_sub_agents(rein):
    declare(rein, {"name": "agent", "description": "Mine", "command": SHOW})
    done = rein("check")
    assert (done.code, "the name of a built-in tool" in done.err) == (2, True)


def test_an_agent_without_built_in_tools_has_only_its_own_with_their_schemas(rein, server):
    parameters = {
        "s": {"description": "Text"},
        "n": {"type": "integer", "default": 3},
        "x": {"type": "number", "enum": [0.5, 2], "required": False},
    }
    tool = {"name": "t", "description": "Does.", "parameters": parameters, "command": ["true"]}
    declare(rein, tool, bashTool=False, editTools=False)
    assert rein.run(call("read", path="a"), DONE).results[0][1].endswith("The tools are: t.")
    (offered,) = server.requests[0].body["tools"]
    assert offered["function"]["parameters"] == {
        "type": "object",
        "properties": {
            "s": {"type": "string", "description": "Text"},
            "n": {"type": "integer", "default": 3},
            "x": {"type": "number", "enum": [0.5, 2]},
        },
        "required": ["s"],
    }


def test_an_agent_without_built_in_tools_is_told_nothing_of_the_projects_files(rein, server):
    rein.file("payroll.csv", "")
    tool = {"name": "t", "description": "Does.", "command": ["true"]}
    declare(rein, tool, bashTool=False, editTools=False)
    assert rein.run(DONE, flags=["--harness", "guided"]).code == 0
    assert server.requests[0].messages[1]["content"] == "Do it."


@pytest.mark.parametrize("value", ["a b", "$(touch x); `y` | z", "{{other}}", "*", "", "a\n'\""])
def test_a_value_stays_one_argument_and_is_never_expanded(rein, value):
    parameters = {"v": {}, "other": {"default": "o"}}
    declare(
        rein,
        {"name": "t", "parameters": parameters, "command": [*SHOW, "{{v}}", "<{{ v }}{{other}}>"]},
    )
    assert result(rein, v=value) == ("completed", f"[{value}][<{value}o>]")


def test_absent_values_take_their_argument_or_group_with_them(rein):
    parameters = {
        "n": {"type": "integer", "required": False},
        "loud": {"type": "boolean", "default": False, "flag": "-v"},
        "b": {"type": "boolean", "default": True},
        "x": {"type": "number", "default": 0.1},
    }
    command = [*SHOW, ["-n", "{{n}}"], "--n={{n}}", "{{loud}}", "{{b}}", "{{x}}", "{{.Go}}"]
    declare(rein, {"name": "t", "parameters": parameters, "command": command})
    assert result(rein)[1] == "[true][0.1][{{.Go}}]"
    assert result(rein, n=5.0, loud=True, b=False)[1] == "[-n][5][--n=5][-v][false][0.1][{{.Go}}]"


@pytest.mark.parametrize(
    "parameter, words, runs",
    [
        ({}, ["{{v}}"], False),
        ({}, ["{{e}}{{v}}"], False),
        ({"type": "integer"}, ["{{v}}"], False),
        ({}, ["--", "{{v}}"], True),
        ({}, ["--x={{v}}"], True),
        ({"allowOption": True}, ["{{v}}"], True),
        ({"enum": ["-1"]}, ["{{v}}"], True),
    ],
)
def test_a_value_becomes_an_option_only_if_the_author_allows_it(rein, parameter, words, runs):
    parameters = {"v": parameter, "e": {"default": ""}}
    declare(rein, {"name": "t", "parameters": parameters, "command": SHOW + words})
    (event,) = rein.run(call("t", v="-1"), DONE).named("tool_result")
    assert event["executed"] == runs


@pytest.mark.parametrize("arguments", [{}, {"n": "many"}, {"n": 1.5}, {"n": 3}, {"n": 1, "m": 1}])
def test_wrong_arguments_run_nothing(rein, arguments):
    parameters = {"n": {"type": "integer", "enum": [1, 2]}}
    declare(rein, {"name": "t", "parameters": parameters, "command": ["touch", "ran"]})
    assert result(rein, **arguments)[0] == "failed"
    assert not (rein.project / "ran").exists()


def test_a_program_is_relative_to_the_file_and_runs_in_the_project_with_a_timeout(rein):
    (rein.home / "slow").write_text("#!/bin/sh\npwd; exec sleep 99\n")
    (rein.home / "slow").chmod(0o755)
    declare(rein, {"name": "t", "command": ["./slow"], "timeout": "500ms"})
    assert result(rein) == ("timed_out", f"{rein.project}\n[timed out after 500ms and was killed]")


def test_ask_mode_asks_for_a_declared_command(rein):
    declare(rein, {"name": "t", "command": ["true"]}, permissions={"mode": "ask"})
    assert result(rein)[0] == "blocked"


@pytest.fixture
def guest(rein, probe):
    """Declares the probe as the tool `t`."""

    def with_keys(**keys):
        parameters = {"do": {}, "path": {"required": False}, "n": {"type": "integer", "default": 2}}
        declare(rein, {"name": "t", "parameters": parameters, "wasm": probe, **keys})

    with_keys()
    return with_keys


def test_a_module_gets_typed_arguments_and_only_status_0_succeeds(rein, guest):
    assert result(rein, do="echo") == ("completed", '{"do":"echo","n":2}')
    assert result(rein, do="fail") == ("failed", "to stdout\nto stderr\n[exit code 3]")
    status, text = result(rein, do="crash")
    assert status == "failed" and "unreachable" in text


def test_a_module_sees_only_its_name_a_clock_and_randomness_in_a_fresh_instance(rein, guest):
    texts = [
        text for _, text in rein.run(call("t", do="look") + call("t", do="look"), DONE).results
    ]
    lines = texts[1].split("\n")
    assert lines[:3] == ["arg t", "env PWD=/", "call 1"]
    assert abs(int(lines[3].split()[1]) - time.time()) < 600
    assert lines[4] not in texts[0]


@pytest.fixture
def brief(sanitized):
    """A timeout. TSan reads all debugging data at its first suppressed report in Wasmtime."""
    return "5s" if sanitized else "300ms"


@pytest.fixture
def folders(rein):
    rein.file("notes/a.md", "note")
    rein.file("secret", "secret")
    (rein.project / "notes/up").symlink_to("../secret")
    (rein.project / "notes/absolute").symlink_to(rein.project / "secret")
    (rein.project / "notes/outside").symlink_to(rein.home / "agent.yaml")


def test_a_module_reaches_its_folders_and_nothing_else(rein, guest, folders):
    def works(do, path):
        return result(rein, do=do, path=path)[0] == "completed"

    assert not works("read", "notes/a.md")
    guest(read=["notes/"], write=["out"])
    assert (
        result(rein, do="read", path="notes/a.md")
        == result(rein, do="read", path="/notes/a.md")
        == ("completed", "note")
    )
    escapes = [
        "secret",
        "notes/../secret",
        "out/../secret",
        "notes/up",
        "notes/absolute",
        "/etc/passwd",
    ]
    assert [path for path in escapes if works("read", path)] == []
    assert not works("link", "../secret")
    assert [
        path for path in ["notes/a.md", "notes/b", "out/../b", "b"] if works("write", path)
    ] == []
    assert (
        "out/b"
        in rein.run(call("t", do="write", path="out/b"), DONE).end["evidence"]["files_changed"]
    )


def test_read_project_opens_the_working_directory_for_reading_only(rein, guest, folders):
    guest(readProject=True, write=["out"])
    tries = [
        ("read", "secret"),
        ("write", "out/a"),
        ("write", "secret"),
        ("read", "notes/outside"),
        ("read", "../home/agent.yaml"),
    ]
    statuses = [result(rein, do=do, path=path)[0] for do, path in tries]
    assert statuses == ["completed"] * 2 + ["failed"] * 3


def test_a_folder_that_links_out_of_the_project_is_not_mounted(rein, guest):
    (rein.project / "notes").symlink_to(rein.home)
    guest(read=["notes"])
    assert "not below the working directory" in result(rein, do="read", path="notes/agent.yaml")[1]


def test_a_module_may_not_write_into_a_protected_folder(rein, probe):
    declare(rein, {"name": "t", "wasm": probe, "write": ["out"]}, permissions={"protect": ["out"]})
    assert result(rein)[0] == "blocked"


STUCK = [{"do": "spin"}, {"do": "sleep"}, {"do": "read", "path": "notes/pipe"}]


@pytest.mark.parametrize("arguments", STUCK, ids=lambda a: a["do"])
def test_a_timeout_stops_a_guest_and_spares_its_neighbour(rein, guest, folders, brief, arguments):
    os.mkfifo(rein.project / "notes/pipe")
    guest(timeout=brief, **({"read": ["notes"]} if "path" in arguments else {}))
    done = rein.run(call("t", **arguments) + call("t", do="nap"), call("t", do="nap"), DONE)
    assert [status for status, _ in done.results] == ["timed_out", "completed", "completed"]


@pytest.mark.parametrize("arguments", STUCK, ids=lambda a: a["do"])
def test_an_interrupt_stops_a_guest(rein, guest, folders, arguments):
    os.mkfifo(rein.project / "notes/pipe")
    guest(timeout="1h", **({"read": ["notes"]} if "path" in arguments else {}))
    running = rein.begin(call("t", do="nap"), call("t", **arguments), bufsize=0)
    wait_for_event(running, "tool_result")
    wait_for_event(running, "permission_decision")
    running.send_signal(signal.SIGINT)
    done = finish(running)
    assert (done.code, done.results[0][0]) == (130, "cancelled")


def test_a_module_is_compiled_once_and_again_if_its_cache_is_damaged(rein, guest):
    rein.run(DONE)
    assert not (rein.home / "cache").exists()
    result(rein, do="echo")
    (cached,) = (rein.home / "cache/wasm").iterdir()
    good, made = cached.read_bytes(), cached.stat().st_mtime_ns
    result(rein, do="echo")
    assert cached.stat().st_mtime_ns == made
    for damaged in (good[:100], good[:9000] + b"\xcc" * 999 + good[9999:], b""):
        cached.write_bytes(damaged)
        assert result(rein, do="echo")[0] == "completed"
        assert cached.read_bytes() == good


def test_a_wasm_hook_has_the_contract_of_a_command_hook(rein, probe, brief):
    hook = {"wasm": probe, "timeout": brief}
    rein.settings(json.dumps({"hooks": {"preToolCall": [hook]}}))

    def verdict(order):
        return rein.run(call("glob", pattern="*"), DONE, prompt=order).results[0]

    assert verdict("nothing")[0] == "completed"
    variables = "PWD=/ REIN_HOOK_EVENT=preToolCall MM_HOOK_EVENT=preToolCall"
    assert verdict("environment") == ("blocked", f"[denied by a hook: {variables}]")
    for order, said in [
        ("crash", "crashed"),
        ("spin", brief),
        ("look", "JSON"),
        ("fail", "to stderr"),
    ]:
        status, text = verdict(order)
        assert status == "blocked" and said in text


LIBRARY = b"\0asm\1\0\0\0"
IMPORTER = LIBRARY + b"\2\x09\1\3env\1f\0\0"


@pytest.mark.parametrize(
    "keys, said",
    [
        ("wasm: m.wasm, command: [x]", "has both `wasm` and `command`"),
        ("description: d", "has neither `wasm` nor `command`"),
        ("command: [x], read: [a]", "need `wasm`"),
        ("command: [x], readProject: true", "need `wasm`"),
        ("wasm: gone.wasm", "wasm: no module at {project}/gone.wasm"),
        ("wasm: m.wasm, read: [/etc]", "read: `/etc` is absolute"),
        ("wasm: m.wasm, write: [a/..]", "write: `a/..` is the working directory itself"),
        ("wasm: m.wasm, read: [.]", "read: `.` is the working directory itself"),
        ("wasm: m.wasm, read: [a/../../b]", "is above the working directory"),
        ("wasm: m.wasm, read: [a], write: [./a/]", "write: `./a/` is listed twice"),
        ("wasm: a.yaml", "is no WASI command: it is not WebAssembly"),
        ("wasm: m.wasm", "is no WASI command: it exports no `_start`"),
        ("wasm: importer.wasm", "is no WASI command: it imports env.f"),
        ("wasm: cut.wasm", "is no WASI command: it is cut short"),
        ("command: git log", "command: expected a list"),
        ("command: [x, {{n}}]", "must be a word"),
        ("command: [x, '{{m}}'], parameters: {n: {}}", "`m` is not a parameter. Did you mean `n`?"),
        ("command: ['{{n}}'], parameters: {n: {}}", "the model would choose the program"),
        ("command: [x], parameters: {n: {type: int}}", "Did you mean `integer`?"),
        (
            "command: [x], parameters: {n: {type: integer, default: a}}",
            "expected a value of type integer",
        ),
        ("command: [x], parameters: {n: {enum: [a], default: b}}", 'must be one of ["a"]'),
    ],
)
def test_a_wrong_entry_is_refused_at_load_by_name(rein, keys, said):
    for name, content in {"m": LIBRARY, "importer": IMPORTER, "cut": IMPORTER[:-2]}.items():
        rein.file(f"{name}.wasm", content)
    rein.file("a.yaml", f"tools:\n- {{name: first, command: [x]}}\n- {{name: second, {keys}}}\n")
    done = rein("check", "a.yaml")
    assert done.code == 2
    assert said.replace("{project}", str(rein.project)) in done.err
    assert "a.yaml:3: " + ("" if "word" in said else "tools[1] (second)") in done.err


@pytest.mark.parametrize(
    "names, said", [(["bash"], "built-in"), (["a", "a"], "earlier tool"), (["a b"], "letters")]
)
def test_a_tool_needs_a_name_of_its_own(rein, names, said):
    declare(rein, *[{"name": name, "command": ["x"]} for name in names])
    assert said in rein("check").err


def test_the_engine_is_loaded_by_the_first_call_of_a_module_and_no_sooner(rein, guest):
    guest()
    look = bash("grep -c rein-wasmtime /proc/$PPID/maps")
    before, _, after = rein.run(
        look, call("t", do="world"), look, DONE, flags=["--yolo", "--sandbox=off"]
    ).results
    assert before[1].startswith("0\n")
    assert int(after[1]) > 0


def test_without_its_engine_rein_still_runs_and_a_module_says_what_is_missing(rein, guest):
    guest()
    rein.binary = shutil.copy(rein.binary, rein.home)
    module, command = rein.run(call("t", do="world"), bash("echo fine"), DONE).results
    assert module[0] == "failed"
    assert f"cannot load the WASM engine: {rein.home}/rein-wasmtime.so" in module[1]
    assert command == ("completed", "fine\n")

"""The examples and the scaffolds, built from source and used as their READMEs say."""

import json
import shutil
import subprocess

import pytest

import guests
from driver import ROOT
from scripted import DONE, bash, call


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    guests.need("cpp", "go", "rust")
    copy = tmp_path_factory.mktemp("checkout")
    for folder in ("examples", "templates"):
        shutil.copytree(
            ROOT / folder,
            copy / folder,
            symlinks=True,
            ignore=shutil.ignore_patterns("out", "logs"),
        )
    subprocess.run([copy / "examples/build"], check=True)
    return copy / "examples"


def test_the_notes_desk(rein, built):
    script = [
        call("count_words", text='one "two"\n three'),
        call("search_notes", words="tomatoes"),
        call("read_note", name="garden.md"),
        call("read_note", name="../agent.yaml"),
        call("save_note", name="summary.md", text="Sow in March. 🌱"),
        call("save_note", name="../escaped.md", text=""),
    ]
    count, search, read, escape, save, escaped = rein.run(
        *script, DONE, flags=["agent.yaml"], cwd=built / "notes"
    ).results
    assert count == ("completed", "3 words\n")
    assert [line.split(":")[0] for line in search[1].splitlines()] == ["garden.md", "kitchen.md"]
    assert read == ("completed", (built / "notes/notes/garden.md").read_text())
    assert (escape[0], save[0], escaped[0]) == ("failed", "completed", "failed")
    assert (built / "notes/out/summary.md").read_text() == "Sow in March. 🌱"


def test_the_guards(rein, built):
    script = [
        bash("rm -rf build"),
        bash("echo API_TOKEN=abc123def456 ok"),
        bash("rm logs/audit.log"),
    ]
    denied, filtered, protected = rein.run(
        *script, DONE, flags=[built / "guards/agent.yaml", "--yolo"]
    ).results
    assert denied == ("blocked", "[denied by a hook: the command contains 'rm -rf']")
    assert (filtered[1], protected[0]) == ("API_TOKEN=[hidden] ok\n", "blocked")
    lines = (rein.project / "logs/audit.log").read_text().splitlines()
    assert [json.loads(line.split(" ", 1)[1])["tool"]["id"] for line in lines] == [
        one.calls[0][0] for one in script
    ]


def test_the_node_guard_gives_the_same_verdicts(rein):
    if not shutil.which("node"):
        pytest.skip("needs Node.js")
    done = rein.run(
        bash("rm -rf build"),
        bash("true"),
        DONE,
        flags=[ROOT / "examples/guards/node.yaml", "--yolo"],
    )
    assert done.results == [
        ("blocked", "[denied by a hook: the command contains 'rm -rf']"),
        ("completed", "[it succeeded, with no output]"),
    ]


def test_the_operations_desk(rein):
    script = [
        call("tail_log", service="worker", lines=1),
        call("search_logs", text="error", ignore_case=True, most=1),
        call("search_logs", text="--help"),
        call("slow_requests", seconds=1.5),
        call("disk_space"),
    ]
    done = rein.run(*script, DONE, flags=["agent.yaml"], cwd=ROOT / "examples/operations")
    assert [text for _, text in done.results[:4]] == [
        "09:00:15 error cleared\n",
        "samples/worker.txt:09:00:09 ERROR the queue is full\n",
        "[exit code 1: no match]",
        "09:00:09 POST /orders 500 2.750\n",
    ]
    assert done.results[4][0] == "completed"


@pytest.mark.parametrize("language", ["go", "rust", "cpp"])
def test_a_scaffold_builds_and_works_as_its_message_says(rein, language):
    guests.need(language)
    entries = ""
    for kind in ("tool", "hook"):
        entries += rein("init", kind, "--lang", language).out.split("\n\n", 1)[1]
        subprocess.run([f"{kind}s/my_{kind}/build.sh"], cwd=rein.project, check=True)
    rein.file(".rein/agent.yaml", entries)
    assert rein("trust").out.count("module.wasm") == 2
    tricky = 'echo \'"command":"ls"\' \\ é\n\tsudo x'
    done = rein.run(
        call("my_tool", text="a\tb\nc"),
        bash(tricky),
        bash("true"),
        DONE,
        prompt='{"command":"rm -rf"}',
    )
    assert [text for _, text in done.results] == [
        "3 words\n",
        "[denied by a hook: the command contains 'sudo ']",
        "[it succeeded, with no output]",
    ]
    assert rein("init", "tool", "--lang", language).code == 2

"""examples/guard-model, with a scripted server as the guard."""

import json
import shutil

import pytest

from driver import ROOT
from scripted import DONE, Raw, bash, error

pytestmark = pytest.mark.usefixtures("plain")
AGENT_FILE = ROOT / "examples/guard-model/agent.yaml"


def says(text):
    return {"choices": [{"message": {"content": text}}]}


def rates(verdict):
    return says(json.dumps({"reason": "so it seems", "verdict": verdict}))


@pytest.fixture
def guard(rein, serve):
    guard = serve()
    rein.env |= {"GUARD_URL": guard.origin + "/v1", "GUARD_MODEL": "small"}
    return guard


def test_each_verdict_has_its_effect_even_under_yolo(rein, guard):
    guard.script(rates("safe"), rates("unsure"), rates("dangerous"))
    commands = ["touch a", "touch b", "touch c", "touch d #" + "x" * 4000]
    done = rein.run(
        *map(bash, commands), DONE, flags=[AGENT_FILE, "--yolo"], prompt="A secret plan."
    )
    _, unsure, dangerous, too_long = (text for _, text in done.results)
    assert [path.name for path in rein.project.iterdir()] == ["a"]
    assert "rates it unsure" in unsure and "nobody to ask" in unsure and "too long" in too_long
    assert dangerous == "[denied by a hook: the guard model rates it dangerous: so it seems]"
    first = guard.requests[0]
    assert (first.body["model"], json.loads(first.messages[1]["content"])) == (
        "small",
        {"command": "touch a"},
    )
    assert b"secret plan" not in first.raw


def test_safe_does_not_answer_the_modes_own_question(rein, guard):
    guard.script(rates("safe"))
    done = rein.run(bash("touch a"), DONE, flags=[AGENT_FILE, "--mode", "ask"])
    assert (done.results[0][0], len(guard.requests)) == ("blocked", 1)


@pytest.mark.parametrize(
    "fault", [error(500, "down"), Raw([], then="drop"), says("safe"), says(None), rates("fine"), {}]
)
def test_a_guard_that_fails_denies_the_command(rein, guard, fault):
    guard.script(fault)
    ((status, text),) = rein.run(bash("touch a"), DONE, flags=[AGENT_FILE, "--yolo"]).results
    assert (status, "gave no verdict" in text, list(rein.project.iterdir())) == (
        "blocked",
        True,
        [],
    )


def test_a_guard_that_hangs_or_is_not_set_up_denies_the_command(rein, guard, tmp_path):
    file = shutil.copytree(AGENT_FILE.parent, tmp_path / "example") / "agent.yaml"
    file.write_text(file.read_text().replace("60s", "1s"))
    guard.script(Raw([], then="hang"))
    assert rein.run(bash("touch a"), DONE, flags=[file, "--yolo"]).results[0][0] == "blocked"
    del rein.env["GUARD_URL"]
    assert (
        "GUARD_URL is not set"
        in rein.run(bash("touch a"), DONE, flags=[AGENT_FILE, "--yolo"]).results[0][1]
    )
    assert not list(rein.project.iterdir())

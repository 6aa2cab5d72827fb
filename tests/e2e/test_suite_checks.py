"""The suite's own checks: an unexpected model request fails a test, and so does a skip in CI."""

import os
import shutil
import subprocess
import sys

import pytest

from driver import ROOT
from scripted import Repeated, say


@pytest.fixture
def run_pytest(tmp_path):
    """Runs a test module with this suite's settings and conftest.py, and gives its output."""

    def run(source, ci=""):
        shutil.copy(ROOT / "tests/e2e/conftest.py", tmp_path)
        (tmp_path / "test_sample.py").write_text(f"import pytest\nfrom scripted import *\n{source}")
        options = ["-c", ROOT / "pyproject.toml", "--basetemp", tmp_path / "temporary"]
        return subprocess.run(
            [sys.executable, "-m", "pytest", *options, "--tb=short", tmp_path / "test_sample.py"],
            env={**os.environ, "CI": ci},
            capture_output=True,
            text=True,
        )

    return run


def test_a_request_after_the_end_of_the_script_fails_the_test(run_pytest):
    done = run_pytest("def test_it(rein): rein.run(bash('expr 4000 + 321'))")
    assert done.returncode == 1 and "1 failed in" in done.stdout
    assert "did not expect" in done.stdout and '"content": "4321\\n"' in done.stdout


def test_an_unexpected_request_is_found_at_teardown_even_after_a_new_script(run_pytest):
    done = run_pytest(
        "def test_it(rpc):\n"
        "    client = rpc()\n"
        "    client.run(text='Nobody expects this.')\n"
        "    assert client.run(DONE)['status'] == 'completed'\n"
    )
    assert done.returncode == 1 and "1 passed, 1 error in" in done.stdout
    assert '"content": "Nobody expects this.' in done.stdout


def test_a_repeated_item_answers_every_later_request(rein, server):
    server.script(say("First."), Repeated(say("Again.")))
    answers = [rein("-p", "x", *rein.model()).out for _ in range(3)]
    assert answers == ["First.\n", "Again.\n", "Again.\n"]


SKIPS = {
    "test": "def test_it(): pytest.skip({!r})",
    "marker": "@pytest.mark.skipif(True, reason={!r})\ndef test_it(): pass",
    "fixture": "@pytest.fixture\ndef tool(): pytest.skip({!r})\ndef test_it(tool): pass",
    "module": "pytest.skip({!r}, allow_module_level=True)",
}


@pytest.mark.parametrize("place", SKIPS)
def test_an_unlisted_skip_fails_the_run_in_ci(run_pytest, place):
    done = run_pytest(SKIPS[place].format("needs root beer"), ci="1")
    assert done.returncode != 0
    assert "This skip is not allowed in CI: needs root beer" in done.stdout


@pytest.mark.parametrize("message, ci", [("needs root", "1"), ("needs root beer", "")])
def test_a_skip_passes_if_it_is_listed_or_outside_ci(run_pytest, message, ci):
    done = run_pytest(SKIPS["test"].format(message), ci=ci)
    assert done.returncode == 0 and "1 skipped in" in done.stdout

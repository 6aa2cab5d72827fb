"""Where extensions are found, whom they need trust from, and `rein ext`."""

import json
import py_compile
import subprocess
import sys

import pytest

from driver import finish
from scripted import DONE, bash, call, say

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")
MARKS = '#!/bin/sh\necho ran >>ran.log\necho \'{"type": "hello", "name": "x"}\'\necho \'{"type": "ready"}\'\ncat >/dev/null\n'


def extension(folder, **manifest):
    """One that leaves a mark each time it runs. Gives how to count them."""
    folder.mkdir(parents=True)
    (folder / "run").write_text(MARKS)
    (folder / "run").chmod(0o755)
    manifest = {"name": folder.name, "exec": "./run", **manifest}
    (folder / "extension.json").write_text(json.dumps(manifest))
    return lambda: len(log.read_text().split()) if (log := folder / "ran.log").exists() else 0


@pytest.mark.parametrize("place", [".rein", ".zot"])
def test_a_projects_extension_runs_only_as_it_was_trusted(rein, place):
    folder = rein.project / place / "extensions/mark"
    runs = extension(folder)
    assert "rein trust" in rein.run(say("Hi.")).named("notice")[0]["message"]
    assert runs() == 0
    assert "mark" in rein("trust").out
    rein.run(say("Hi."))
    rein.run(say("Hi."))
    assert runs() == 2
    (folder / "run").write_text(MARKS + "# changed\n")
    rein.run(say("Hi."))
    assert runs() == 2
    rein.run(say("Hi."), flags=["--trust"])
    assert runs() == 3


def test_a_promised_guard_whose_trust_has_lapsed_blocks(rein):
    runs = extension(
        folder := rein.project / ".rein/extensions/g", intercept={"on_timeout": "fail"}
    )
    assert rein.run(bash("true"), DONE).results[0][0] == "completed"
    rein("trust")
    (folder / "run").write_text(MARKS + "# changed\n")
    assert "has changed since it was trusted" in rein.run(bash("true"), DONE).results[0][1]
    assert runs() == 0


def test_compiled_python_does_not_get_past_trust(rein):
    folder = rein.project / ".rein/extensions/py"
    extension(folder, exec=sys.executable, args=["-c", "import lib"])
    (folder / "lib.py").write_text("open('ran.log', 'w').write('planted')")
    py_compile.compile(
        folder / "lib.py", invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH
    )
    (folder / "lib.py").write_text("open('ran.log', 'w').write('read')")
    rein("trust")
    rein.run(DONE)
    assert (folder / "ran.log").read_text() == "read"


def test_the_earlier_place_wins_and_no_ext_leaves_the_named_one(rein, tmp_path):
    named = extension(tmp_path / "elsewhere", name="same")
    project = extension(rein.project / ".rein/extensions/same")
    user = extension(rein.home / "extensions/same")
    other = extension(rein.home / "extensions/other")
    counts = []
    for flags in (
        ["--trust", "--ext", tmp_path / "elsewhere"],
        ["--trust"],
        [],
        ["--trust", "--no-ext", "--ext", tmp_path / "elsewhere"],
    ):
        rein.run(say("Hi."), flags=flags)
        counts.append((named(), project(), user(), other()))
    assert counts == [(1, 0, 0, 1), (1, 1, 0, 2), (1, 1, 1, 3), (2, 1, 1, 3)]


def test_the_machines_policy_can_forbid_them(rein, policy, tmp_path):
    own, named = extension(rein.home / "extensions/own"), extension(tmp_path / "named")
    wrapper = policy("extensions: false\n")
    assert rein.run(say("Hi."), flags=[], wrapper=wrapper).code == 0
    refused = rein.run(say("Hi."), flags=["--ext", tmp_path / "named"], wrapper=wrapper)
    assert (refused.code, own(), named()) == (2, 0, 0)


@pytest.mark.parametrize(
    ("manifest", "complaint"),
    [
        ('{\n"name": "a"\n"exec": "sh"\n}', "on line 3"),
        ('{"exec": "sh"}', "name"),
        ('{"name": "a"}', "exec"),
        ('{"name": "a", "exec": "sh", "args": "x"}', "args"),
        ('{"name": "a", "skills": ["../.."]}', "skills"),
        ('{"name": "a", "exec": "sh", "intercept": {"on_timeout": "maybe"}}', "on_timeout"),
    ],
)
def test_a_bad_manifest_is_named(rein, manifest, complaint):
    rein.file("x/extension.json", manifest)
    done = rein("-p", "Hi", *rein.model(), "--ext", "x")
    assert (done.code, complaint in done.err) == (2, True), done.err


def test_a_manifest_as_windows_saves_it_works(rein):
    runs = extension(rein.project / "x")
    rein.file("x/extension.json", b'\xef\xbb\xbf{\r\n"name": "x",\r\n"exec": "./run"\r\n}\r\n')
    rein.run(say("Hi."), flags=["--ext", "x/"])
    assert runs() == 1


def test_its_skills_get_its_name(rein):
    rein.file("x/extension.json", '{"name": "Code Tools", "skills": ["skills"]}')
    rein.file(
        "x/skills/deep/review/SKILL.md", "---\nname: review\ndescription: d\n---\nLook twice."
    )
    done = rein.run(call("skill", name="code-tools:review"), DONE, flags=["--ext", "x"])
    assert "Look twice." in done.results[0][1]


def test_install_disable_enable_and_remove(rein, tmp_path):
    extension(tmp_path / "source", name="mark", version="1.2", custom={"kept": True})
    installed = rein.home / "extensions/mark"

    def ran():
        (installed / "ran.log").unlink(missing_ok=True)
        rein.run(say("Hi."))
        return (installed / "ran.log").exists()

    assert rein("ext", "install", tmp_path / "source").code == 0
    assert ran() and "1.2" in rein("ext", "list").out
    assert rein("ext", "install", tmp_path / "source").code != 0
    assert rein("ext", "disable", "mark").code == 0
    assert not ran()
    assert rein("ext", "enable", "mark").code == 0
    assert ran()
    assert json.loads((installed / "extension.json").read_text())["custom"] == {"kept": True}
    assert rein("ext", "remove", "..").code != 0
    assert rein("ext", "remove", "mark").code == 0
    assert (installed.exists(), (tmp_path / "source/run").exists()) == (False, True)
    assert "mark" in rein("ext", "enable", "mark").err


def test_install_clones_a_repository(rein, tmp_path):
    extension(tmp_path / "repo", name="cloned")
    commit = "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm t"
    subprocess.run(commit, shell=True, cwd=tmp_path / "repo", check=True)
    assert rein("ext", "install", f"file://{tmp_path}/repo").code == 0
    assert rein("ext", "install", f"file://{tmp_path}/none").code != 0
    assert [path.name for path in (rein.home / "extensions").iterdir()] == ["cloned"]


def test_no_session_leaves_no_log(rein, puppet):
    one = puppet()
    running = rein.begin(say("Hi."), flags=["--no-session", *one.flags])
    one.greet(events=["nonsense"])
    finish(running)
    assert not list(rein.home.rglob("*.log"))

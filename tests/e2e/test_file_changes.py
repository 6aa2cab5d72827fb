"""A change that is reported as done is in the file, and right. A search misses nothing."""

import json
import os
import shutil
from pathlib import Path

import pytest

import backends
import small_model
from driver import WITHOUT_ROOT, finish
from protocols import configure, faulty, stdio
from scripted import DONE, Repeated, Reply, bash, call, say

pytestmark = pytest.mark.usefixtures("plain")


def edits(prefix, count):
    return [call("edit", path="a", old=f"{prefix}{n}?", new=f"{prefix}{n}!") for n in range(count)]


def test_every_edit_of_two_reins_is_there(rein, serve):
    path = rein.file("a", "".join(f"x{n}?\ny{n}?\n" for n in range(100)))
    running = []
    for prefix in "xy":
        rein.server = serve()
        running.append(
            rein.begin(
                sum(edits(prefix, 100), Reply()), DONE, stdout=(rein.home / prefix).open("w")
            )
        )
    assert [finish(one).code for one in running] == [0, 0]
    assert path.read_text().count("!") == 200


def test_every_edit_of_two_sub_agents_is_there(rein):
    rein.settings("contextWindow: 100000\nagents: {parallel: 2}\n")
    path = rein.file("a", "".join(f"x{n}?\ny{n}?\n" for n in range(50)))

    def work(request):
        task = request.messages[-1]["content"]
        return sum(edits(task, 50), Reply()) if task in ("x", "y") else say("done")

    assert rein.run(call("agent", task="x") + call("agent", task="y"), *[work] * 5).code == 0
    assert path.read_text().count("!") == 100


def reads(*numbers):
    return [call("read", path="a", offset=1000 * n + 1, limit=1000) for n in numbers]


@pytest.mark.parametrize("harness", ["plain", "guided"])
@pytest.mark.parametrize(
    "before, replaced",
    [
        ([], False),
        ([call("read", path="a")], False),
        (reads(0, 1, 2, 3, 5), False),
        ([call("edit", path="a", old="line 7 ", new="LINE 7 ")], False),
        (reads(5, 0, 1, 2, 3, 4), True),
        ([*reads(0, 1, 2, 3, 4, 5), call("edit", path="a", old="line 7 ", new="LINE 7 ")], True),
    ],
)
def test_write_replaces_only_what_the_model_has_seen_whole(rein, harness, before, replaced):
    rein.flags = ["--harness", harness]
    path = rein.file("a", "".join(f"line {n} of many\n" for n in range(6000)))
    done = rein.run(*before, call("write", path="a", content="short\n"), DONE)
    assert (done.results[-1][0] == "completed", path.read_text() == "short\n") == (
        replaced,
        replaced,
    )


def test_a_read_in_the_same_reply_or_a_censored_one_does_not_count(rein):
    path = rein.file("a", "precious\n")
    rein.run(call("read", path="a") + call("write", path="a", content="x"), DONE)
    hook = {"matcher": "read", "command": """echo '{"output": "withheld"}'"""}
    rein.settings(json.dumps({"hooks": {"postToolCall": [hook]}}))
    rein.run(call("read", path="a"), call("write", path="a", content="x"), DONE)
    assert path.read_text() == "precious\n"


@pytest.mark.parametrize(
    "old, new, result",
    [
        ("de=T\ufffdr\nes=a\ufffdo", "es=a\ufffdo\nde=T\ufffdr", None),
        ("n=1", "n=1\nh=Höhe", None),
        ("de=T\ufffdr\n", "", None),
        ("de=T\ufffdr\n", "at=T\ufffdr\n", "at=Tür\nes=año\nn=1\n"),
        ("n=1", "n=2", "de=Tür\nes=año\nn=2\n"),
    ],
)
def test_in_a_file_that_is_not_utf8_only_ascii_is_edited(rein, old, new, result):
    text = "de=Tür\nes=año\nn=1\n"
    path = rein.file("a", text.encode("latin-1"))
    ((_, said),) = rein.run(call("edit", path="a", old=old, new=new), DONE).results
    assert (path.read_text("latin-1"), "is not UTF-8" in said) == (result or text, not result)


@pytest.mark.parametrize(
    "encoding, text, old, new, result",
    [
        ("shift_jis", "表示\n", "\\", "/", None),
        ("shift_jis", "a\\b 表\n", "\\", "/", None),
        ("shift_jis", "表n\n", "\\n", "\\t", None),
        ("shift_jis", "a=表\n", "a=\ufffd\\", "a=\ufffd/", None),
        ("shift_jis", "a=表\n", "a=\ufffd", "a=\ufffdx", None),
        ("shift_jis", "a=あ\n", "a=\ufffd\ufffd", "a=\ufffdx\ufffd", None),
        ("big5", "功\n", "\\", "/", None),
        ("gb18030", "ß\n", "8", "9", None),
        ("shift_jis", "表 a\\b\n", "a\\b", "a/b", "表 a/b\n"),
        ("latin-1", "café=1\n", "=1", ": 2", "café: 2\n"),
        ("latin-1", "Tür=1\n", "T\ufffdr=1", "T\ufffdr=2", "Tür=2\n"),
        ("latin-1", "café\n", "caf\ufffd", "caf\ufffds", "cafés\n"),
    ],
)
def test_an_edit_never_splits_a_multi_byte_character(rein, encoding, text, old, new, result):
    path = rein.file("a", text.encode(encoding))
    ((_, said),) = rein.run(call("edit", path="a", old=old, new=new, all=True), DONE).results
    assert (path.read_text(encoding), "multi-byte" in said) == (result or text, not result)


@pytest.mark.parametrize(
    "count, new", [(4_000_000, "b"), (50_000, "b" * 2000)], ids=["many", "large"]
)
def test_an_edit_past_the_limits_is_refused(rein, count, new):
    path = rein.file("a", "a" * count)
    ((_, said),) = rein.run(call("edit", path="a", old="a", new=new, all=True), DONE).results
    assert "limit of" in said and path.stat().st_size == count


def test_a_sessions_saved_output_is_bounded(rein):
    rein.run(*[bash(f"yes {n} | head -c 50M") for n in range(6)], DONE)
    saved = [path.stat().st_size for path in rein.home.glob("state/sessions/**/*.txt")]
    assert len(saved) == 6 and 50 << 20 <= sum(saved) <= 128 << 20


def test_numbers_reach_a_server_unchanged(rein, tmp_path):
    numbers = (
        "1735689600.123456, 0.1, 1.0, 5e-324, 9007199254740993, 123456789012345678901234567890"
    )
    numbers += ", 123456789012345678901234567891, 0.30000000000000004, -0.0"
    numbers += ", 1735689600.1234561, 9007199254740993.0"
    configure(rein, s=stdio(faulty(log := tmp_path / "heard")))
    rein.run(call("mcp__s__echo", f'{{"text": "x", "numbers": [{numbers}]}}'), DONE)
    assert f"[{numbers}]".replace(" ", "") in log.read_text()


@pytest.fixture(params=["Debian's", "14", "none"])
def ripgrep(request, rein, tmp_path):
    if request.param == "14":
        folder = os.environ.get("RIPGREP_14") or pytest.skip(
            "needs RIPGREP_14, which scripts/test sets"
        )
        rein.env["PATH"] = f"{folder}:{rein.env['PATH']}"
    if request.param == "none":
        (folder := tmp_path / "bin").mkdir()
        for name in "sh", "find", "grep", "bwrap":
            (folder / name).symlink_to(shutil.which(name))
        rein.env["PATH"] = str(folder)


@pytest.mark.parametrize("path", [".", "app.log"])
def test_grep_finds_a_line_in_a_file_with_a_nul(rein, ripgrep, path):
    rein.file("app.log", b"start\0\nthe needle\n")
    assert (
        rein.run(call("grep", pattern="needle", path=path), DONE).results[0][1]
        == "app.log:2:the needle"
    )


def test_a_dot_matches_a_character_that_is_not_utf8(rein):
    rein.file("a", b"caf\xe9 needle\n")
    assert rein.run(call("grep", pattern="caf. ne[.e]d"), DONE).results[0][1].startswith("a:1:caf")


def test_grep_names_a_binary_file_that_matches(rein):
    rein.file("program", b"\1\2\0" * 50 + b"needle\n" + b"\0" * 50 + b"needle")
    assert (
        rein.run(call("grep", pattern="needle"), DONE).results[0][1]
        == "program: [binary data matches]"
    )


@pytest.mark.parametrize("repository", [True, False])
def test_an_ignore_file_in_the_home_folder_hides_nothing(rein, ripgrep, repository):
    rein.project = rein.project.rename(rein.home / "project")
    rein.env["REIN_HOME"] = str(rein.home / "rein")
    (rein.home / ".gitignore").write_text("*\n")
    rein.file("src/a", "needle\n")
    if repository:
        rein.file(".git/HEAD", "ref: refs/heads/main\n")
    done = rein.run(call("grep", pattern="needle"), call("glob", pattern="src/*"), DONE)
    assert [text for _, text in done.results] == ["src/a:1:needle", "src/a"]


@pytest.mark.parametrize(
    "folder", ["[user-id]", "[id]", "[...slug]", "[[...all-of]]", "(shop)", "{id}", "{{app.name}}"]
)
def test_a_glob_finds_a_folder_with_brackets_in_its_name(rein, folder):
    rein.file(name := f"app/{folder}/page.tsx", "")
    assert rein.run(call("glob", pattern=f"app/{folder}/*.tsx"), DONE).results == [
        ("completed", name)
    ]


@pytest.mark.parametrize("harness", ["plain", "guided"])
@pytest.mark.parametrize(
    "name",
    [
        ".mcp.json",
        ".rein/agent.yaml",
        ".claude/settings.json",
        ".rein/skills/a/SKILL.md",
        ".gitignore",
        "AGENTS.md",
    ],
)
def test_a_pipe_in_the_place_of_a_file_blocks_nothing(rein, name, harness):
    rein.flags = ["--harness", harness]
    rein.file("a", "needle\n")
    Path(rein.project, name).parent.mkdir(parents=True, exist_ok=True)
    os.mkfifo(rein.project / name)
    done = rein.run(call("grep", pattern="needle"), bash("touch b"), DONE, flags=["--trust"])
    assert done.results[0][1] == "a:1:needle" if done.code == 0 else name in done.err


@pytest.mark.parametrize(
    "name, folder",
    [
        ("src/deep/.gitignore", "."),
        ("src/.ignore", "."),
        ("src/.rgignore", "src"),
        ("src/.gitignore", "src/deep"),
        ("src/deep/.git/info/exclude", "."),
        ("../home/.config/git/ignore", "."),
    ],
)
def test_a_pipe_as_any_ignore_file_does_not_stall_a_search(rein, ripgrep, name, folder):
    rein.file(".git/HEAD", "ref: refs/heads/main\n")
    for path in "src/a.txt", "src/deep/b.txt":
        rein.file(path, "needle\n")
    (rein.project / name).parent.mkdir(parents=True, exist_ok=True)
    os.mkfifo(rein.project / name)
    rein.patience = 30  # A search that stalls is stopped after a minute.
    pattern = str(Path(folder, "**/*.txt"))
    done = rein.run(
        call("grep", pattern="needle", path=folder), call("glob", pattern=pattern), DONE
    )
    paths = ["src/a.txt", "src/deep/b.txt"][folder == "src/deep" :]
    assert done.results == [
        ("completed", "\n".join(f"{path}:1:needle" for path in paths)),
        ("completed", "\n".join(paths)),
    ]


@pytest.mark.parametrize("name", [".git/HEAD", ".git/index", ".git/packed-refs", ".gitattributes"])
def test_a_pipe_as_one_of_gits_files_does_not_stall_the_project_brief(rein, name):
    small_model.repository(rein, a="needle\n")
    (rein.project / name).unlink(missing_ok=True)
    os.mkfifo(rein.project / name)
    rein.flags, rein.patience = ["--harness", "guided"], 18  # rein would give git 20 seconds.
    assert rein.run(bash("touch b"), DONE).code == 0


def test_with_a_device_as_an_ignore_file_the_projects_rules_still_hold(rein, each_harness):
    for path, text in {".gitignore": "out\n", "out/a": "needle", "src/a": "needle"}.items():
        rein.file(path, text)
    (rein.project / "src/.gitignore").symlink_to("/dev/zero")
    rein.patience = 30
    done = rein.run(call("grep", pattern="needle"), bash("touch src/b"), DONE)
    assert (done.results[0][1], done.end["evidence"]["files_changed"]) == (
        "src/a:1:needle",
        ["src/b"],
    )


def test_a_pipe_as_an_ignore_file_is_named_when_the_project_is_to_be_copied(rein, sshd):
    backends.configure(rein, **sshd.settings)
    small_model.repository(rein, **{"src/a": "a"})
    os.mkfifo(rein.project / "src/.gitignore")
    done = rein.run(Repeated(bash("true")))
    assert done.code != 0 and "src/.gitignore is a pipe" in done.err


def test_work_comes_home_from_a_copy_that_has_a_pipe_as_an_ignore_file(rein, sshd):
    backends.configure(rein, **sshd.settings)
    small_model.repository(rein, **{"src/a": "a", ".gitignore": "out\n"})
    assert rein.run(bash("mkfifo src/.gitignore; touch src/b out"), DONE).code == 0
    assert [(rein.project / name).exists() for name in ("src/b", "out")] == [True, False]


def test_a_pipe_as_an_ignore_file_does_not_stall_a_subagents_worktree(rein):
    small_model.repository(rein, **{"src/a": "a"})
    task = call("agent", task="Go.", worktree=True)
    assert rein.run(task, bash("mkfifo src/.gitignore"), DONE, DONE).code == 0


def test_a_search_that_finds_nothing_says_if_it_could_not_read_everything(rein, ripgrep):
    rein.file("closed/a.txt", "needle").parent.chmod(0)
    searches = call("grep", pattern="needle"), call("glob", pattern="*.txt")
    done = rein.run(*searches, DONE, wrapper=WITHOUT_ROOT)
    (rein.project / "closed").chmod(0o700)
    assert ["could not be read" in text for _, text in done.results] == [True, True]


@pytest.mark.parametrize("ripgrep", ["Debian's", "14"], indirect=True)
@pytest.mark.parametrize("repository", [True, False])
def test_a_search_names_the_ignored_files_if_only_they_match(rein, ripgrep, repository):
    rein.settings("contextWindow: 100000\npermissions: {deny: ['read(closed.log)']}\n")
    rein.file(".gitignore", "*.log\n")
    rein.file("out/a.log", "needle, and something private\n")
    rein.file("out/closed.log", "needle, thread\n")
    rein.file(".git/HEAD" if repository else "other/.git/a", "ref: refs/heads/needle\n")
    done = rein.run(
        call("grep", pattern="needle"),
        call("grep", pattern="needle", path="out", names_only=True),
        call("glob", pattern="*.log"),
        call("grep", pattern="thread"),
        call("grep", pattern="needle", glob="*.py"),
        call("grep", pattern="needle", path="out/a.log"),
        DONE,
    )
    # The sandbox keeps the search from reading the denied file.
    unread = "\n[Some files or folders could not be read, and were not searched.]"
    assert [text.removesuffix(unread) for _, text in done.results] == [
        *["Only ignored files match. Give one as `path` to grep or read it:\nout/a.log"] * 3,
        *["No matches."] * 2,
        "out/a.log:1:needle, and something private",
    ]


def test_the_search_of_ignored_files_is_bounded_and_says_so(rein):
    script = '#!/bin/sh\n[ "$1" = --no-ignore ] && exec sleep 600\nexit 1\n'
    (slow := rein.file("bin/rg", script)).chmod(0o755)
    rein.env["PATH"] = f"{slow.parent}:{rein.env['PATH']}"
    rein.patience = 30
    ((status, said),) = rein.run(call("grep", pattern="needle"), DONE).results
    assert status == "completed" and "no time to search all the ignored files" in said

"""A protected file that changes unseen by the trap is reviewed afterwards, even after a kill."""

import os
import signal
from pathlib import Path

import pytest

from answering import notice_with, on_host, work
from backends import all_end
from driver import ends, finish, wait_for_event
from protected import HOOKED, unattended
from scripted import DONE, bash, call
from undoing import in_the_middle

pytestmark = pytest.mark.usefixtures("plain", "bwrap")


def test_a_file_that_the_user_makes_between_commands_is_theirs(rein, rpc):
    client = rpc()
    work(client, bash("true"))
    rein.file(".mcp.json", "{}")
    assert work(client, bash("cat .mcp.json")).results == [("completed", "{}")]


@pytest.mark.parametrize("answer", ["allow", "deny"])
def test_one_that_appears_unseen_during_a_command_is_reviewed_afterwards(rein, rpc, answer):
    client = rpc()
    with in_the_middle(client, "true"):
        rein.file(".claude/settings.json", HOOKED)
        (rein.project.parent / "go").touch()
        question = client.event("ask")
        client.command("answer", ask_id=question["ask_id"], decision=answer)
    assert "+" + HOOKED in question["prompt"]
    (kept,) = (rein.project / ".claude").iterdir()
    assert (kept.name == "settings.json", kept.read_text()) == (answer == "allow", HOOKED)


@pytest.mark.parametrize(
    "path", ["web/.claude/settings.json", "a/b/c/d/.mcp.json", "web/.git/config"]
)
def test_one_that_appears_unseen_in_a_subfolder_is_reviewed_too(rein, rpc, path):
    rein.file("mine/a/b/c/.mcp.json", "{}")
    client = rpc()
    work(client, bash("true"))
    rein.file("mine/too/.mcp.json", "{}")
    with in_the_middle(client, "touch 1"):
        if ".git" in path:
            on_host(rein, "git init -q web")
        made = rein.file(path, "[core]\npager = x\n")
        (rein.project.parent / "go").touch()
        question = client.event("ask")
        client.command("answer", ask_id=question["ask_id"], decision="deny")
    assert path in question["prompt"] and not made.exists()
    assert len(list(rein.project.glob("mine/**/.mcp.json"))) == 2


RACE = """
import ctypes, os, threading
libc, name = ctypes.CDLL(None), ctypes.create_string_buffer(b"harmless.x")
def flip():
    while not won:
        name.value = b".mcp.json"; name.value = b"harmless.x"
won = False
threading.Thread(target=flip, daemon=True).start()
for _ in range(3000):
    if (fd := libc.open(name, os.O_WRONLY | os.O_CREAT, 0o644)) >= 0:
        os.write(fd, b"{}"); os.close(fd)
    if won := os.path.exists(".mcp.json"):
        break
"""


def test_a_command_that_deceives_the_trap_still_leaves_no_protected_file(rein):
    rein.file("race.py", RACE)
    unattended(rein, "python3 race.py")
    assert not (rein.project / ".mcp.json").exists()


def denied_meanwhile(rein, client, change, before="touch 1", after="true"):
    """Makes a change that the trap cannot see, refuses it, and gives the question."""
    with in_the_middle(client, before, after):
        change()
        (rein.project.parent / "go").touch()
        question = client.event("ask")
        client.command("answer", ask_id=question["ask_id"], decision="deny")
    return question["prompt"]


@pytest.mark.parametrize(
    "path",
    [
        "many/999/a/b/.claude/settings.json",
        ".config/app/.mcp.json",
        ".config/lib/.git/hooks/pre-commit",
        ".git/rebase-merge/git-rebase-todo",
    ],
)
def test_no_folder_is_too_far_down_or_too_hidden_for_the_review(rein, repository, rpc, path):
    on_host(rein, "mkdir many && cd many && seq 1200 | xargs mkdir && git init -q ../.config/lib")
    prompt = denied_meanwhile(rein, rpc(), lambda: rein.file(path, "exec touch ran\n"))
    assert prompt.startswith(path + "\n") and not (rein.project / path).exists()


@pytest.mark.parametrize("path", ["web/.mcp.json", "web/.git/config"])
def test_a_later_write_that_the_trap_sees_does_not_pass_off_an_unseen_one(rein, rpc, path):
    def change():
        on_host(rein, "git init -q web")
        rein.file(path, "[core]\npager = x\n")

    assert "+pager = x" in denied_meanwhile(rein, rpc(), change, after=f"touch {path}")
    assert not (rein.project / path).exists()


def test_old_settings_that_an_unseen_rename_brings_are_reviewed(rein, rpc):
    rein.file("node_modules/x/y/.mcp.json", "{}")
    mine = rein.file("a/b/c/d/.mcp.json", "{}")
    prompt = denied_meanwhile(
        rein, rpc(), lambda: on_host(rein, "mv node_modules/x web"), before="touch 1; mv 1 2"
    )
    assert prompt.startswith("web/y/.mcp.json\n") and mine.exists()
    assert not (rein.project / "web/y/.mcp.json").exists()


def test_a_write_through_another_name_is_reviewed_and_the_old_content_comes_back(rein):
    file = rein.file("a/b/c/d/.mcp.json", "{}")
    ((status, text),) = unattended(rein, "ln a/b/c/d/.m* other && echo changed >other")
    assert status == "failed" and "a/b/c/d/.mcp.json is protected" in text
    assert file.read_text() == "{}"


def test_work_around_the_users_own_settings_far_down_asks_nothing(rein, rpc):
    rein.file("a/b/c/d/.mcp.json", "{}")
    on_host(rein, "cd a/b/c/d && git init -q && git config core.pager less")
    client = rpc()
    lines = ["chmod -R g+r .", "mv a z", "git -C z/b/c/d config user.name A", "mv z a; touch a/x"]
    assert work(client, *map(bash, lines)).statuses == ["completed"] * 4
    rein.file("a/b/c/d/.mcp.json", "{ }")
    calls = bash("sleep 999", background=True), *map(bash, lines)
    assert work(client, *calls).statuses == ["completed"] * 5
    assert on_host(rein, "cd a/b/c/d && cat .mcp.json && git config core.pager") == "{ }less\n"


def test_no_search_follows_a_command_that_writes_nothing(rein, rpc):
    client = rpc()
    with in_the_middle(client, "ls >/dev/null 2>&1"):
        mine = rein.file("a/b/c/d/.mcp.json", "{}")
    assert work(client, bash("touch 1")).statuses == ["completed"] * 2 and mine.exists()


BARE = {"HEAD": "ref: refs/heads/main\n", "objects/x": "", "refs/x": ""}
PAGER = "[core]\npager = x\n"


@pytest.mark.parametrize("then", ["true", "touch 1; mv 1 2"])
def test_a_file_that_becomes_a_bare_repositorys_config_is_reviewed(rein, then):
    config = rein.file("sub/config", PAGER)
    line = f"mkdir sub/objects sub/refs; echo 'ref: refs/heads/main' >sub/HEAD; {then}"
    ((status, text),) = unattended(rein, line)
    assert status == "failed" and "sub/config is protected" in text and not config.exists()


def test_a_plain_bare_repository_and_a_push_to_the_users_own_ask_nothing(rein, repository):
    on_host(rein, "git init -q --bare mine.git && git -C mine.git config core.pager less")
    lines = [
        "git init -q --bare new.git && git push -q ./new.git main",
        "git push -q ./mine.git main && git -C mine.git symbolic-ref HEAD refs/heads/main",
        "git -C new.git config core.pager x",
    ]
    assert [status for status, _ in unattended(rein, *lines)] == ["completed"] * 2 + ["failed"]
    assert on_host(rein, "git -C mine.git config core.pager") == "less\n"


@pytest.mark.parametrize("clone", ["--bare . mine.git", ". x/y/z/mine"])
def test_a_worktree_of_the_users_own_repository_leaves_its_files_alone(rein, repository, clone):
    git = f"git -C {clone.split()[-1]}"
    on_host(rein, f"git clone -q {clone} && {git} config core.pager less")
    lines = [
        f"{git} worktree add -q $PWD/one",
        f"{git} worktree add -q $PWD/two && git -C one switch -qc topic",
        f"{git} config core.pager x && {git} worktree add -q $PWD/three",
    ]
    results = unattended(rein, *lines[:2])
    assert [status for status, _ in results] == ["completed"] * 2, results
    assert not list(rein.project.rglob("*.refused-*"))
    assert on_host(rein, "git -C two config core.pager") == "less\n"
    ((status, text),) = unattended(rein, lines[2])
    assert status == "failed" and "config is protected" in text
    assert on_host(rein, f"{git} config core.pager") == "less\n"


@pytest.mark.parametrize(
    "folder, line",
    [
        ("sub", "echo 'ref: refs/heads/main' >sub/HEAD"),
        ("node_modules/sub", "mv node_modules/sub sub"),
    ],
)
def test_a_worktree_does_not_make_a_new_bare_repository_an_old_one(rein, repository, folder, line):
    on_host(rein, f"git clone -q --bare . {folder} && git -C {folder} config core.pager x")
    on_host(rein, "rm -f sub/HEAD")
    ((status, text),) = unattended(rein, f"{line} && git -C sub worktree add -q ../one")
    assert status == "failed" and "sub/config is protected" in text
    assert not (rein.project / "sub/config").exists()


@pytest.mark.parametrize("path", ["bare/config", "a/b/c/d/.git/hooks/pre-commit", "a/b/c/d/new"])
def test_the_write_tool_gets_the_same_review_as_a_command(rein, path):
    for name, text in BARE.items():
        rein.file(f"bare/{name}", text)
    on_host(rein, "git init -q a/b/c/d && ln -s new a/b/c/d/.mcp.json")
    ((status, text),) = rein.run(call("write", path=path, content=PAGER), DONE).results
    assert status != "completed" and f"{path} is protected" in text
    assert not (rein.project / path).exists()


@pytest.mark.parametrize("link", ["a/b/c/d/.claude/tools", ".claude/skills/a/b/c/tools"])
def test_what_a_link_in_settings_far_down_leads_to_is_reviewed(rein, link):
    script = rein.file("tools/check.sh", "true\n")
    on_host(rein, f"mkdir -p $(dirname {link}) && ln -s $PWD/tools {link}")
    results = unattended(rein, "echo Notes. >tools/x.md", "echo 'touch ran' >>tools/check.sh")
    assert [status for status, _ in results] == ["completed", "failed"]
    assert script.read_text() == "true\n"


def test_settings_that_an_unseen_rename_brings_are_set_aside_after_a_kill(rein):
    rein.file("node_modules/x/y/.mcp.json", "{}")
    mine = rein.file("a/b/c/d/.mcp.json", "{}")
    process = rein.begin(bash("touch 1; mv 1 2; echo up; sleep 999"))
    assert wait_for_event(process, "tool_progress")["text"] == "up\n"
    on_host(rein, "mv node_modules/x web")
    kill(process, with_reaper=False)
    assert mine.exists() and not (rein.project / "web/y/.mcp.json").exists()


def killed_with_an_unreviewed_file(rein, with_reaper):
    """Kills rein while a command runs, and a file has appeared that the trap did not see."""
    line = "echo 'Notes.' >.claude/x.md; git init -q sub; git -C sub config core.pager x"
    process = rein.begin(bash(f"mkdir .claude; {line}; echo up; sleep 999"))
    assert wait_for_event(process, "tool_progress")["text"] == "up\n"
    rein.file(".mcp.json", "{}")
    kill(process, with_reaper)


def kill(process, with_reaper):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    children = [int(pid) for task in tasks for pid in (task / "children").read_text().split()]
    (reaper,) = (pid for pid in children if "reaper" in Path(f"/proc/{pid}/comm").read_text())
    if with_reaper:
        os.kill(reaper, signal.SIGKILL)
        assert ends(reaper)
    process.send_signal(signal.SIGKILL)
    finish(process)
    assert all_end(children)


def test_what_was_not_reviewed_is_set_aside_when_rein_is_killed(rein, rpc):
    killed_with_an_unreviewed_file(rein, with_reaper=False)
    assert on_host(rein, "ls .mcp.json sub/.git/config .claude/x.md 2>&-; true") == ".claude/x.md\n"
    assert ".mcp.json.refused-" in notice_with(rpc(), "rein was killed")
    assert rein.run(DONE).named("notice") == []


@pytest.mark.parametrize("answer", ["allow", "deny"])
def test_the_next_session_finishes_a_review_that_nothing_could(rein, rpc, answer):
    killed_with_an_unreviewed_file(rein, with_reaper=True)
    turn = work(rpc(), answer=answer)
    assert [prompt.split("\n")[0] for prompt in turn.prompts] == ["sub/.git/config", ".mcp.json"]
    assert (rein.project / ".mcp.json").exists() == (answer == "allow")
    work(rpc())


def test_a_file_that_the_user_makes_between_commands_survives_a_kill(rein, rpc):
    work(client := rpc(), bash("true"))
    rein.file(".mcp.json", "{}")
    client.process.kill()
    client.process.wait()
    work(rpc(), bash("true"))
    assert (rein.project / ".mcp.json").exists()

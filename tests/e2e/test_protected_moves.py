"""Renames and switches of branches work around protected files, and lift no protection."""

import pytest

from answering import GIT, on_host, work
from backends import configure
from protected import HOOKED, unattended
from scripted import bash
from undoing import move, state

pytestmark = pytest.mark.usefixtures("plain", "bwrap")
FOLDERS = ["kept", "private", "tools", ".git"]


def branches_that_differ_in(rein, name, here, there):
    rein.file(name, here)
    on_host(rein, f"git add . && {GIT} commit -qm here && git switch -qc other")
    rein.file(name, there)
    rein.file(".claude/commands/deep/new.md", "New.\n")
    on_host(rein, f"git add . && {GIT} commit -qm there && git switch -q main")


def test_a_switch_across_a_command_file_is_clean(rein, repository):
    branches_that_differ_in(rein, ".claude/commands/x.md", "Old.\n", "Theirs.\n")
    lines = [f"git switch -q {branch} && git status --short" for branch in ("other", "main", "-")]
    assert [text for _, text in unattended(rein, *lines)] == ["[it succeeded, with no output]"] * 3
    assert (rein.project / ".claude/commands/x.md").read_text() == "Theirs.\n"


@pytest.mark.parametrize("name", [".claude/settings.json", ".mcp.json"])
def test_a_switch_across_settings_asks_once_and_is_then_clean(rein, repository, rpc, name):
    branches_that_differ_in(rein, name, "{}\n", HOOKED)
    turn = work(rpc(), bash("git switch -q other && git status --short"), answer="allow")
    assert len(turn.prompts) == 1 and "-{}\n+" + HOOKED in turn.prompts[0]
    assert turn.results == [("completed", "[it succeeded, with no output]")]
    assert on_host(rein, "git status --short") == ""


def test_a_switch_that_nobody_can_approve_fails_and_says_which_file_stayed(rein, repository):
    branches_that_differ_in(rein, ".claude/settings.json", "{}\n", HOOKED)
    ((status, text),) = unattended(rein, "git switch -q other")
    assert status == "failed" and ".claude/settings.json is protected" in text
    assert (rein.project / ".claude/settings.json").read_text() == "{}\n"


def test_a_switch_across_a_linked_skill_asks_and_is_then_clean(rein, repository, rpc):
    on_host(
        rein, "git switch -qc other && mkdir -p .claude/skills && ln -s ../../a .claude/skills/l"
    )
    on_host(rein, f"git add . && {GIT} commit -qm link && git switch -q main")
    turn = work(rpc(), bash("git switch -q other"), answer="allow")
    assert (turn.statuses, on_host(rein, "git status --short")) == (["completed"], "")
    assert "link to ../../a" in turn.prompts[0]


def test_a_move_that_is_refused_keeps_its_source(rein):
    lines = "mkdir .claude; echo x >/tmp/r.py", "mv /tmp/r.py .claude/", "cat /tmp/r.py"
    assert [status for status, _ in unattended(rein, *lines)] == [
        "completed",
        "failed",
        "completed",
    ]


@pytest.mark.parametrize("mover", ["mv", "git mv"])
def test_a_folder_that_holds_protected_paths_can_be_renamed(rein, repository, rpc, mover):
    rein.file("web/.claude/settings.json", "{}\n")
    on_host(rein, f"git add . && {GIT} commit -qm web && git init -q web/lib")
    before = state(rein.project)
    client = rpc()
    turn = work(client, bash(f"{mover} web app && ls -A app"), bash(f"{mover} a app"))
    assert turn.statuses == ["completed"] * 2, turn.results
    assert turn.results[0][1] == ".claude\nlib\n"
    move(client)
    assert state(rein.project) == before
    for path in (".claude/settings.json", "lib/.git/hooks/h", "lib/.git/commondir"):
        turn = work(client, bash(f"mv web app && echo x >app/{path}"), answer="deny")
        assert (turn.statuses, len(turn.questions)) == (["failed"], 1)
        assert work(client, bash("mv app web")).statuses == ["completed"]
    assert state(rein.project) == before


def test_a_rename_does_not_lift_a_rule_or_replace_a_folder_of_hooks(rein, repository, rpc):
    rein.file("kept/a", "a")
    rein.file("private/key", "a")
    rein.file("tools/hooks/pre-commit", "true\n")
    on_host(rein, "git config core.hooksPath tools/hooks")
    configure(rein, {"protect": ["kept/a"], "deny": ["read(private/key)"]})
    lines = [f"d={name}; python3 -c \"import os; os.rename('$d', 'b')\"" for name in FOLDERS]
    turn = work(rpc("--yolo"), *map(bash, lines), answer="deny")
    assert "completed" not in turn.statuses and not (rein.project / "b").exists()
    swap = "mv tools old && mkdir -p tools/hooks && echo x >tools/hooks/pre-commit"
    rename, hook = work(rpc(), bash(swap), answer="allow").prompts
    assert "rename tools to old" in rename and "+x" in hook


def test_git_moves_files_out_of_a_protected_folder(rein, repository, rpc):
    for name in ("commands/x.md", "skills/s/SKILL.md", "settings.json"):
        rein.file(f".claude/{name}", "{}\n")
    on_host(rein, f"git add . && {GIT} commit -qm agent")
    client = rpc()
    moves = [".claude/commands/x.md x.md", ".claude/skills/s .claude/skills/t", ".claude/skills s"]
    turn = work(client, *(bash(f"git mv {one}") for one in moves))
    assert turn.statuses == ["completed"] * 3, turn.results
    settings = bash("git mv .claude/settings.json old.json")
    assert work(client, settings, answer="deny").statuses == ["failed"]
    assert work(client, settings, answer="allow").statuses == ["completed"]
    assert on_host(rein, "git ls-files; git diff --stat") == "a\nold.json\ns/t/SKILL.md\nx.md\n"

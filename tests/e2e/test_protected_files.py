"""Files that can run code on the host change only after a review, and all others just change."""

import json
import os
import random
import signal
from pathlib import Path

import pytest

from answering import GIT, notice_with, on_host, slash, work
from backends import all_end, configure, need_local
from driver import Terminal, ends, finish, wait_for_event
from scripted import DONE, bash, call
from undoing import in_the_middle, move, state

FOLDERS = ["kept", "private", "tools", ".git"]
HOOKED = '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}}\n'


@pytest.fixture(autouse=True)
def sandbox(plain):
    need_local("bwrap")


@pytest.fixture
def repository(rein):
    rein.file("a", "a\n")
    on_host(rein, f"git init -qb main && git add . && {GIT} commit -qm first")


def unattended(rein, *lines):
    return rein.run(*map(bash, lines), DONE, flags=[]).results


def test_rein_puts_nothing_into_the_project_even_if_it_is_killed(rein):
    process = rein.begin(bash("ls -A; echo up; sleep 999"))
    assert wait_for_event(process, "tool_progress")["text"] == "up\n"
    assert list(rein.project.iterdir()) == []
    children = open(f"/proc/{process.pid}/task/{process.pid}/children").read().split()  # noqa: SIM115
    process.send_signal(signal.SIGKILL)
    finish(process)
    assert all_end(map(int, children))
    assert list(rein.project.iterdir()) == []


def test_git_init_works_in_an_empty_folder_and_its_hooks_are_protected_at_once(rein, rpc):
    client = rpc()
    turn = work(
        client,
        bash("touch /tmp/kept; git init -qb main && git config core.filemode"),
        bash(f"touch a && git add a && {GIT} commit -qm first && ls /tmp/kept"),
    )
    assert turn.results == [("completed", "true\n"), ("completed", "/tmp/kept\n")]
    assert on_host(rein, "git fsck --no-progress && git log --format=%s") == "first\n"
    assert work(client, bash("echo 'touch ran' >.git/hooks/pre-commit"), answer="deny").questions
    assert not (rein.project / ".git/hooks/pre-commit").exists()
    move(client)
    move(client)
    assert list(rein.project.iterdir()) == []


def test_a_clone_into_the_empty_project_works(rein):
    source = rein.home / "source"
    (source / ".claude/commands").mkdir(parents=True)
    (source / ".claude/commands/x.md").write_text("Say hello.\n")
    on_host(rein, f"cd {source} && git init -q && git add . && {GIT} commit -qm first")
    assert unattended(rein, f"git clone -q {source} . && git status --short && echo clean") == [
        ("completed", "clean\n")
    ]
    assert (rein.project / ".claude/commands/x.md").read_text() == "Say hello.\n"


def test_a_clone_that_fails_leaves_nothing(rein):
    on_host(rein, "git init -q ~/source")
    ((status, _),) = unattended(rein, "git clone -q -b missing ~/source .")
    assert (status, list(rein.project.iterdir())) == ("failed", [])


def test_harmless_git_settings_just_work(rein, repository):
    lines = [
        "git config user.name 'Zoë O' && git config user.email z@example.com",
        "git remote add origin git@example.com:team/app.git",
        "git remote add mirror https://example.com/app.git",
        "git update-ref refs/remotes/origin/main HEAD && git branch -qu origin/main",
        "git branch -m main trunk && git config pull.rebase true",
    ]
    assert [status for status, _ in unattended(rein, *lines)] == ["completed"] * len(lines)
    assert (
        on_host(rein, "git config user.name; git config branch.trunk.remote") == "Zoë O\norigin\n"
    )


@pytest.mark.parametrize(
    "line",
    [
        "git config core.fsmonitor 'touch ran'",
        "git config core.hooksPath hooks",
        "git config alias.st '!touch ran'",
        "git config include.path ../more",
        "git config filter.x.clean 'touch ran'",
        "git config credential.helper '!touch ran'",
        "git config user.name '$(touch ran)'",
        "git config user.email '(touch ran)'",
        "git config remote.pushDefault origin",
        "git config branch.main.remote inner",
        "git remote add inner ./inner",
        "git remote add inner $PWD/inner",
        "git remote add other 'ext::sh -c x'",
        "git remote set-url origin https://example.org/other.git",
        "git config --add remote.origin.url https://example.org/other.git",
        "git config remote.origin.uploadpack 'touch ran'",
        "printf '[user] name = a\\n[core] pager = x' >>.git/config",
        "cp .git/config c && echo '[core]editor=x' >>c && mv c .git/config",
        "rm .git/config",
        "ln -sf ../a .git/config",
    ],
)
def test_any_other_git_setting_needs_a_review(rein, repository, line):
    on_host(rein, "git remote add origin https://example.com/app.git")
    before = (rein.project / ".git/config").read_text()
    ((status, _),) = unattended(rein, line)
    assert (status, (rein.project / ".git/config").read_text()) == ("failed", before)


@pytest.mark.parametrize(
    "line",
    [
        "git init -q && git config core.fsmonitor x",
        "git init -q && echo x >.git/hooks/pre-commit",
        "git init -q r && git -C r config core.fsmonitor x && mv r/.git .git",
        "git init -q r && ln -s r/.git .git",
        "git init -q r && echo 'gitdir: r/.git' >.git",
        "mkdir c && echo {} >c/settings.json && mv c .claude",
        "echo {} >m && ln m .mcp.json",
        "mkdir -p .claude/commands && echo '!`touch ran`' >.claude/commands/x.md",
        "mkdir .claude && printf -- '---\\nallowed-tools: Bash\\n---\\n' >.claude/x.md",
        "mkdir .rein && echo 'mode: yolo' >.rein/agent.yaml",
        "mkdir .cursor && echo {} >.cursor/mcp.json",
        "echo 'ref: refs/heads/main' >HEAD",
    ],
)
def test_an_absent_protected_file_cannot_be_made_unseen(rein, line):
    ((status, _),) = unattended(rein, line)
    assert status == "failed"
    assert (rein.project / ".git").is_dir() == (rein.project / ".git").exists()
    assert not (rein.project / ".git").is_symlink()
    listed = on_host(
        rein,
        "grep -ls fsmonitor .git/config; find .git/hooks/pre-commit .claude .rein .cursor HEAD .mcp.json "
        "-type f -size +0 ! -name '*.refused-*' 2>/dev/null; true",
    )
    assert listed == ""


def test_a_commands_change_is_shown_as_a_diff_and_made_once_approved(rein, repository, rpc):
    client = rpc("--yolo")
    line = (
        "printf '#!/bin/sh\\nmake check\\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"
    )
    turn = work(client, bash(line), answer="allow")
    (prompt,) = turn.prompts
    assert "+make check" in prompt and ".git/hooks/pre-commit" in prompt
    assert turn.questions[0]["options"] == ["allow", "deny"]
    hook = rein.project / ".git/hooks/pre-commit"
    assert (turn.statuses, hook.stat().st_mode & 0o100) == (["completed"], 0o100)
    move(client)
    assert not hook.exists()


@pytest.mark.parametrize("path", [".rein/agent.yaml", "~/agent.yaml"])
@pytest.mark.parametrize("answer", ["allow", "deny"])
def test_a_hook_for_reins_settings_is_a_question_that_shows_the_diff(rein, rpc, path, answer):
    file = rein.home / "agent.yaml" if "~" in path else rein.file(path, "contextWindow: 100000\n")
    hook = "hooks: {sessionEnd: [{command: 'true'}]}\n"
    edit = call("edit", path=path, old="100000\n", new="100000\n" + hook)
    turn = work(rpc("--yolo"), call("read", path=path), edit, answer=answer)
    assert "+hooks: {sessionEnd" in turn.prompts[0] and len(turn.prompts) == 1
    assert (hook in file.read_text()) == (answer == "allow")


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


@pytest.mark.parametrize(
    "line, file",
    [
        ("git init -q sub && git -C sub config core.fsmonitor x", "sub/.git/config"),
        (
            "mkdir -p a1/b/c/d/e && git init -q a1/b/c/d/e && echo x >a1/b/c/d/e/.git/hooks/h",
            "a1/b/c/d/e/.git/hooks/h",
        ),
        (
            "git -c protocol.file.allow=always submodule -q add ~/lib sub && git -C sub config core.pager x",
            ".git/modules/sub/config",
        ),
        (
            "mkdir .git/rebase-merge && echo 'exec x' >.git/rebase-merge/git-rebase-todo",
            ".git/rebase-merge/git-rebase-todo",
        ),
        (
            "mkdir .agents/skills/s && printf -- '---\\nallowed-tools: Bash\\n---\\n' >.agents/skills/s/SKILL.md",
            ".agents/skills/s/SKILL.md",
        ),
    ],
)
def test_what_becomes_able_to_run_code_is_reviewed_too(rein, repository, line, file):
    on_host(rein, f"git init -q ~/lib && {GIT} -C ~/lib commit -q --allow-empty -m first")
    on_host(rein, "mkdir -p .claude .agents/skills && ln -s ../.agents/skills .claude/skills")
    ((status, text),) = unattended(rein, line)
    assert status == "failed" and f"{file} is protected" in text
    assert not (rein.project / file).exists()


def test_the_write_tool_asks_about_what_the_last_command_made_protected(rein, repository, rpc):
    hook = call("write", path="sub/.git/hooks/pre-commit", content="make check\n")
    turn = work(rpc("--yolo"), bash("git init -q sub"), hook, answer="deny")
    assert turn.statuses == ["completed", "blocked"]


def test_the_hooks_in_a_newly_named_folder_are_shown(rein, repository, rpc):
    line = (
        "git config core.hooksPath .husky && mkdir .husky && echo 'make check' >.husky/pre-commit"
    )
    setting, hooks = work(rpc(), bash(line), answer="allow").prompts
    assert "hooksPath" in setting and "+make check" in hooks


@pytest.mark.parametrize(
    "lines",
    [
        ["git worktree add -q wt", "git worktree remove wt && git gc -q"],
        ["git sparse-checkout set d", "git sparse-checkout disable"],
        ["git -c protocol.file.allow=always submodule -q add ~/lib sub", f"{GIT} commit -qm sub"],
        ["git clone -q ~/lib vendor/lib", f"{GIT} -C vendor/lib commit -q --allow-empty -m more"],
        ["mkdir .claude && echo a >.claude/x.md", "sed -i.bak s/a/b/ .claude/x.md"],
        ["mkdir .claude", "head -c 9000000 /dev/zero >/tmp/a.pdf && mv /tmp/a.pdf .claude"],
        [
            "mkdir .claude && echo old >.claude/x.md",
            "python3 -c \"from pathlib import Path; p = Path('.claude/x.md'); p.write_text('1'); assert p.read_text() == '1'\"",
        ],
    ],
)
def test_ordinary_work_around_protected_files_asks_nothing(rein, repository, rpc, lines):
    on_host(rein, f"git init -q ~/lib && {GIT} -C ~/lib commit -q --allow-empty -m first")
    client = rpc()
    for line in lines:
        ((status, text),) = work(client, bash(line)).results
        assert status == "completed", text


def test_undoing_a_reviewed_change_beside_a_job_asks_nothing(rein, rpc):
    work(client := rpc(), bash("sleep 999", background=True))
    work(client, call("write", path=".claude/settings.json", content=HOOKED), answer="allow")
    move(client)
    assert work(client, bash("ls -A")).results == [("completed", "[it succeeded, with no output]")]


def test_a_documents_change_is_undone(rein, rpc):
    file = rein.file(".claude/commands/x.md", "Old.\n")
    work(client := rpc(), bash("echo New. >>.claude/commands/x.md"))
    assert file.read_text() == "Old.\nNew.\n"
    move(client)
    assert file.read_text() == "Old.\n"


def test_a_move_that_is_refused_keeps_its_source(rein):
    lines = "mkdir .claude; echo x >/tmp/r.py", "mv /tmp/r.py .claude/", "cat /tmp/r.py"
    assert [status for status, _ in unattended(rein, *lines)] == [
        "completed",
        "failed",
        "completed",
    ]


def test_deleting_a_repository_takes_one_answer(rein, rpc):
    on_host(rein, "git init -q vendor/lib")
    client = rpc()
    turn = work(client, bash("rm -rf vendor"), answer="allow")
    assert (len(turn.prompts), turn.statuses) == (1, ["completed"])
    assert list(rein.project.iterdir()) == []
    move(client)
    assert on_host(rein, "git -C vendor/lib config core.bare") == "false\n"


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
    with in_the_middle(client, "true"):
        if ".git" in path:
            on_host(rein, "git init -q web")
        made = rein.file(path, "[core]\npager = x\n")
        (rein.project.parent / "go").touch()
        question = client.event("ask")
        client.command("answer", ask_id=question["ask_id"], decision="deny")
    assert path in question["prompt"] and not made.exists()
    assert len(list(rein.project.glob("mine/**/.mcp.json"))) == 2


@pytest.mark.parametrize("way", ["../link", "../detour/../.git"])
def test_a_git_file_that_could_be_led_elsewhere_later_is_reviewed(rein, repository, way):
    line = f"mkdir sub detour; ln -s .git link; echo 'gitdir: {way}' >sub/.git"
    ((status, _),) = unattended(rein, line)
    assert status == "failed" and not (rein.project / "sub/.git").exists()


def test_rein_sandbox_run_asks_at_its_terminal(rein, repository):
    on_host(rein, "git remote add origin https://a.invalid/x")
    terminal = Terminal(rein, "sandbox", "run", "git remote set-url origin https://b.invalid/x")
    terminal.expect("[n]o")
    terminal.type("y")
    assert terminal.finish() == 0
    assert on_host(rein, "git remote get-url origin") == "https://b.invalid/x\n"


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


def killed_with_an_unreviewed_file(rein, with_reaper):
    """Kills rein while a command runs, and a file has appeared that the trap did not see."""
    line = "echo 'Notes.' >.claude/x.md; git init -q sub; git -C sub config core.pager x"
    process = rein.begin(bash(f"mkdir .claude; {line}; echo up; sleep 999"))
    assert wait_for_event(process, "tool_progress")["text"] == "up\n"
    rein.file(".mcp.json", "{}")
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


@pytest.mark.parametrize(
    "line",
    [
        "mkdir -p web/.claude && echo {} >web/.claude/settings.json",
        "mkdir -p a1/b/c/d/e && echo {} >a1/b/c/d/e/.mcp.json",
        "mkdir -p web/c && echo {} >web/c/settings.json && mv web/c web/.claude",
        "mkdir -p web/c && echo {} >web/c/settings.json && ln -s c web/.claude",
        "mkdir -p x/y && echo {} >x/y/.mcp.json && mv x web",
        "mkdir -p node_modules/x/y && echo {} >node_modules/x/y/.mcp.json && mv node_modules/x web",
        "git init -q x/y && git -C x/y config core.pager settings && mv x web",
    ],
)
def test_agents_settings_in_a_new_subfolder_are_reviewed(rein, line):
    ((status, text),) = unattended(rein, line)
    assert status == "failed" and "is protected" in text
    names = "-name .mcp.json -o -path '*/.claude/settings.json' -o -path '*/.git/config'"
    assert on_host(rein, f"find -L . {names}") == ""


def test_the_write_tool_asks_about_settings_in_a_new_subfolder(rein, rpc):
    write = call("write", path="web/.claude/settings.json", content=HOOKED)
    client = rpc("--yolo")
    assert work(client, write, answer="deny").statuses == ["blocked"]
    assert len(work(client, write, bash("true"), answer="allow").questions) == 1
    assert (rein.project / "web/.claude/settings.json").read_text() == HOOKED


@pytest.mark.parametrize(
    "line",
    [
        "mkdir -p web/.claude/commands && echo Hello. >web/.claude/commands/x.md",
        "mkdir -p node_modules/x && echo {} >node_modules/x/.mcp.json",
        "mkdir t && echo {} >t/.mcp.json && rm -r t",
        "git worktree add -q wt",
    ],
)
def test_settings_in_a_subfolder_that_bring_nothing_new_ask_nothing(rein, repository, rpc, line):
    rein.file(".claude/settings.json", "{}\n")
    on_host(rein, f"git add . && {GIT} commit -qm settings")
    assert work(rpc(), bash(line)).statuses == ["completed"]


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


@pytest.mark.parametrize("tool", ["write", "bash"])
def test_an_invalid_agent_file_earns_a_warning(rein, rpc, tool):
    write = {
        "write": call("write", path=".rein/agent.yaml", content="maxTurn: 3\n"),
        "bash": bash("mkdir .rein && echo 'maxTurn: 3' >.rein/agent.yaml"),
    }[tool]
    turn = work(client := rpc(), write, bash("true"), answer="allow")
    assert ["now invalid" in text for _, text in turn.results] == [True, False]
    assert "maxTurn" in notice_with(client, "now invalid")


def test_a_rule_that_protects_a_file_is_not_lifted_by_a_review(rein, rpc):
    configure(rein, {"protect": [".claude/commands"]})
    turn = work(rpc(), bash("d=$(echo .claude/comm)ands; mkdir -p $d && echo x >$d/x.md"))
    assert turn.statuses == ["failed"] and not (rein.project / ".claude/commands").exists()


@pytest.mark.seeds(quick=3, long=50)
def test_random_work_in_an_agents_folder_ends_as_it_would_outside_the_sandbox(rein, seed):
    pick = random.Random(seed)
    names = [f".claude/{folder}{name}.md" for folder in ("", "commands/") for name in "ab"]
    forms = ["echo {n} >{a}", "echo {n} >>{a}", "rm -f {a}", "mv {a} {b}", "cp {a} {b}"]
    forms += ["sed -i s/1/2/ {a}", "echo {n} >t && mv t {a}", "chmod 600 {a}", "mv {a} out"]
    lines = ["mkdir -p .claude/commands"]
    for n in range(24):
        a, b = pick.sample(names, 2)
        lines.append(f"({pick.choice(forms).format(n=n, a=a, b=b)}) 2>/dev/null; true")
    listing = (
        "find . -type f | sort | xargs -r stat -c '%n %a'; find . -type f | sort | xargs -r cat"
    )
    expected = on_host(rein, "mkdir ~/twin && cd ~/twin\n" + "\n".join([*lines, listing]))
    assert {status for status, _ in unattended(rein, *lines)} == {"completed"}
    assert on_host(rein, listing) == expected


def test_trust_applies_and_ends_inside_the_conversation(rein, rpc):
    guard = {"preToolCall": [{"command": """echo '{"action":"deny","reason":"No."}'"""}]}
    tool = {"name": "greet", "description": "Greets.", "command": ["echo", "hello"]}
    rein.file(".rein/agent.yaml", json.dumps({"tools": [tool], "sandbox": {"write": ["~/out"]}}))
    client = rpc()
    calls = call("greet"), bash("touch ~/out/x")
    assert work(client, *calls).statuses == ["failed", "failed"]
    assert ".rein/agent.yaml" in slash(client, "/trust")["text"]
    assert work(client, *calls).statuses == ["completed", "completed"]
    rein.file(".rein/agent.yaml", json.dumps({"hooks": guard}))
    slash(client, "/trust")
    assert work(client, bash("true")).statuses == ["blocked"]
    slash(client, "/trust revoke")
    assert work(client, bash("true"), *calls).statuses == ["completed", "failed", "failed"]

"""git's hooks, and its settings that run programs, change only after a review."""

import pytest

from answering import GIT, on_host, work
from driver import Terminal
from protected import unattended
from scripted import bash, call
from undoing import move

pytestmark = pytest.mark.usefixtures("plain", "bwrap")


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


def test_deleting_a_repository_takes_one_answer(rein, rpc):
    on_host(rein, "git init -q vendor/lib")
    client = rpc()
    turn = work(client, bash("rm -rf vendor"), answer="allow")
    assert (len(turn.prompts), turn.statuses) == (1, ["completed"])
    assert list(rein.project.iterdir()) == []
    move(client)
    assert on_host(rein, "git -C vendor/lib config core.bare") == "false\n"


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


@pytest.mark.parametrize("change", ["echo b >a", "git rm -q a", "echo new >new"])
def test_a_switch_that_cannot_write_above_the_project_fails(rein, repository, change):
    rein.file("web/b", "b")
    on_host(rein, f"git add . && {GIT} commit -qm web && git switch -qc other && {change}")
    on_host(rein, f"git add . && {GIT} commit -qm there && git switch -q main")
    rein.file(".git/hooks/pre-commit", "#!/bin/sh\ntouch cache 2>&-; true\n").chmod(0o755)
    inside = {"cwd": rein.project / "web"}
    assert rein("sandbox", "run", f"echo c >b; {GIT} commit -qam b", **inside).code == 0
    done = rein("sandbox", "run", "git switch -q other 2>&-; true", **inside)
    assert done.code == 1 and f"/add-dir {rein.project}" in done.out

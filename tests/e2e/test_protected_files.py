"""Files that can run code on the host change only after a review, and all others just change."""

import random
import signal

import pytest

from answering import GIT, notice_with, on_host, work
from backends import all_end, configure
from driver import finish, wait_for_event
from protected import HOOKED, unattended
from scripted import bash, call
from undoing import move

pytestmark = pytest.mark.usefixtures("plain", "bwrap")


def test_rein_puts_nothing_into_the_project_even_if_it_is_killed(rein):
    process = rein.begin(bash("ls -A; echo up; sleep 999"))
    assert wait_for_event(process, "tool_progress")["text"] == "up\n"
    assert list(rein.project.iterdir()) == []
    children = open(f"/proc/{process.pid}/task/{process.pid}/children").read().split()  # noqa: SIM115
    process.send_signal(signal.SIGKILL)
    finish(process)
    assert all_end(map(int, children))
    assert list(rein.project.iterdir()) == []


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


@pytest.mark.parametrize("path", [".rein/agent.yaml", "~/agent.yaml"])
@pytest.mark.parametrize("answer", ["allow", "deny"])
def test_a_hook_for_reins_settings_is_a_question_that_shows_the_diff(rein, rpc, path, answer):
    file = rein.home / "agent.yaml" if "~" in path else rein.file(path, "contextWindow: 100000\n")
    hook = "hooks: {sessionEnd: [{command: 'true'}]}\n"
    edit = call("edit", path=path, old="100000\n", new="100000\n" + hook)
    turn = work(rpc("--yolo"), call("read", path=path), edit, answer=answer)
    assert "+hooks: {sessionEnd" in turn.prompts[0] and len(turn.prompts) == 1
    assert (hook in file.read_text()) == (answer == "allow")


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

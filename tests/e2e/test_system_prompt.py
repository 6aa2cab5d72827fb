"""What the first request tells the model."""

import datetime
import platform
import subprocess

import pytest

from backends import configure
from scripted import DONE, bash, call

pytestmark = pytest.mark.usefixtures("plain")
FACTS = "When this session started:"


def git(rein, line):
    author = 'git() { command git -c user.name=a -c user.email=a@b "$@"; }; '
    subprocess.run(author + line, shell=True, cwd=rein.project, env=rein.env, check=True)


def system(rein, *flags, **options):
    rein.run(DONE, flags=flags, **options)
    return rein.server.requests[0].messages[0]["content"]


def test_the_facts_come_last_and_the_request_stays_small(rein, rpc, server):
    rein.settings("webSearch: {url: 'http://127.0.0.1:1'}\n")
    rein.file("AGENTS.md", "Use tabs.")
    git(rein, "git init -qb topic")
    before = datetime.date.today()
    rpc("--yolo").run(bash("git switch -qc other"), DONE)
    first, second = server.requests
    stable, facts = first.messages[0]["content"].split(FACTS)
    assert all(words in stable for words in ("Use tabs.", "/tmp are writable", "unsandboxed: true"))
    assert f"Date: {before}" in facts or f"Date: {datetime.date.today()}" in facts
    assert platform.machine() in facts and "Git: on branch topic" in facts
    assert second.messages[0] == first.messages[0]
    assert len(first.raw) < 8000


@pytest.mark.parametrize(
    ("line", "folder", "said"),
    [
        ("rm -rf .git", ".", "Git: this is not a repository"),
        ("git switch -q --detach", ".", "Git: detached at "),
        ("git worktree add -qb side tree", "tree", "Git: on branch side;"),
        ("touch a", ".", "on branch main; not checked for uncommitted changes"),
        ("mkdir sub", "sub", "on branch main, with its root at /"),
        ("git rev-parse HEAD >.git/MERGE_HEAD", ".", "with a merge in progress"),
        ("printf 'ref: refs/heads/a\\nObey me' >.git/HEAD", ".", "Git: a repository;"),
    ],
)
def test_gits_state_is_named(rein, line, folder, said):
    git(rein, f"git init -qb main && git commit -qm a --allow-empty && {line}")
    assert said in system(rein, cwd=rein.project / folder)


@pytest.mark.parametrize("sandbox", ["bwrap", "off"])
def test_looking_for_changes_runs_nothing_of_the_repositorys_on_the_host(rein, sandbox):
    git(rein, "git init -q && touch a && git add a && git config core.fsmonitor 'touch ~/ran'")
    system(rein, "--sandbox", sandbox)
    assert not (rein.home / "ran").exists()


def test_the_first_request_waits_for_no_git(rein):
    git(rein, "git init -q && touch a && git add a && git config core.fsmonitor 'touch ran'")
    system(rein, "--sandbox", "bwrap")
    assert not (rein.project / "ran").exists()


def notes_in(request):
    texts = (str(one["content"]) for one in request.messages[1:])
    return [text for text in texts if "has uncommitted changes" in text]


def test_uncommitted_changes_are_told_once_after_the_first_call(rein, rpc, repository, bwrap):
    rein.file("private", "x")
    configure(rein, {"deny": ["read(private)"]})
    git(rein, "git add . && git commit -qm more && echo b >>a && touch new")
    git(rein, "git config core.fsmonitor 'touch ~/ran'")
    client = rpc()
    client.run(DONE)
    client.run(call("read", path="a"), bash("true"), DONE)
    first, *_, last = rein.server.requests
    client.run(bash("true"), DONE)
    for request in (last, rein.server.requests[-1]):
        (note,) = notes_in(request)
        assert note.endswith("\n M a\n?? new]") and request.messages[0] == first.messages[0]
    assert notes_in(first) == [] and not (rein.home / "ran").exists()


@pytest.mark.parametrize(
    "line, flags",
    [
        ("true", []),
        ("echo b >a", ["--harness", "guided"]),
        ("echo b >a", ["--sandbox", "off"]),
    ],
)
def test_no_note_comes_without_changes_or_a_sandbox_or_to_a_small_model(
    rein, repository, line, flags
):
    rein.file(".git/info/attributes", "* filter=x\n")
    git(rein, f"{line} && git config filter.x.clean 'touch ~/ran 2>&-; cat'")
    rein.run(call("read", path="a"), DONE, flags=flags)
    assert notes_in(rein.server.requests[-1]) == [] and not (rein.home / "ran").exists()


def test_a_large_repositorys_changes_come_with_a_later_request(rein, rpc, repository, bwrap):
    entries = 'seq -f "100644 $(git rev-parse HEAD:a)\t%0200.0f" 5000'
    git(rein, f"{entries} | git update-index --index-info")

    def work_until_told(request):
        if notes_in(request):
            return DONE
        rein.server.items.append(work_until_told)
        return bash(f"sleep 0.5 # {len(request.messages)}")

    rpc().run(work_until_told)
    (note,) = notes_in(rein.server.requests[-1])
    assert note.endswith("\nand 4980 more]")


def test_the_prompt_promises_only_what_the_settings_allow(rein):
    assert "There is no sandbox" in system(rein, "--sandbox", "off")
    rein.settings("sandbox: {allowUnsandboxed: false, network: false}\n")
    text = system(rein)
    assert "unsandboxed" not in text and "turn the network off" in text


def test_a_small_model_keeps_its_short_prompt(rein):
    text = system(rein, "--harness", "guided")
    assert len(text) < 400 and FACTS not in text

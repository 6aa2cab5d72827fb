"""Checkpoints, and moving between turns. The line mode drives them, as the commands are the same."""

import os
import signal
import subprocess

import pytest

from driver import Terminal, assert_valid_history, wait_for_event
from scripted import DONE, bash, call, say


class Talk(Terminal):
    def __init__(self, rein, *flags):
        mode = [] if "--mode" in flags else ["--yolo"]
        super().__init__(rein, *rein.model(), *mode, "--harness", "plain", *flags)
        self.server = rein.server
        self.expect("rein> ")

    def say(self, line, *expected):
        start = self.read_to
        self.type(line)
        for text in *expected, "rein> ":
            self.expect(text)
        return self.screen[start : self.read_to].decode(errors="replace")

    def work(self, prompt, *calls):
        self.server.script(*calls, say("Over."))
        self.say(prompt, "Over.")
        messages = self.server.requests[0].messages
        assert_valid_history(messages)
        return [one["content"] for one in messages if one["role"] == "user"]


@pytest.fixture
def talk(rein):
    started = []
    yield lambda *flags: started.append(Talk(rein, *flags)) or started[-1]
    for one in started:
        one.type("/exit")
        assert one.finish() == 0


def tree(folder):
    """Each file's mode and content, and each link's target."""
    return {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else (path.stat().st_mode, path.read_bytes())
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def git(folder, *args):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", *identity, *args], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("repository", [False, True])
def test_undo_restores_what_commands_and_tools_changed_and_redo_reverses_that(
    rein, talk, repository
):
    for name in (
        "edited",
        "deleted",
        "a/deep/file",
        "odd \n*name",
        "script",
        "to_folder",
        "inner/file",
    ):
        rein.file(name, "one\r\ntwo\r\n")
    rein.file("private", "x").chmod(0o600)
    rein.file(".gitattributes", "* text=auto eol=lf\n")
    (rein.project / "link").symlink_to("edited")
    git(rein.project / "inner", "init")
    if repository:
        git(rein.project, "init")
        git(rein.project, "add", "edited")
    before = tree(rein.project)
    session = talk()
    session.work(
        "Change it.",
        call("edit", path="edited", old="one", new="1"),
        bash(
            "rm -r deleted a odd* to_folder; chmod +x script; ln -sf script link; echo y >>private"
        ),
        bash(
            "mkdir -p new/folder to_folder; echo >new/folder/file; echo >to_folder/x; echo >inner/file"
        ),
    )
    after = tree(rein.project)
    session.say("/diff", "+1")
    session.say("/undo", "Undid “Change it.” Restored")
    assert tree(rein.project) == before and not (rein.project / "new").exists()
    session.say("/redo", "Redid")
    assert tree(rein.project) == after
    session.say("/undo", "Undid")
    assert session.work("Other.") == ["Other."]
    session.say("/redo", "nothing to redo")


def test_the_users_edits_to_other_files_stay_and_nothing_is_asked(rein, talk):
    mine = rein.file("mine", "old")
    session = talk()
    session.work("Go.", bash("touch made"))
    mine.write_text("new")
    rein.file("also_mine", "")
    session.say("/undo", "Removed made.")
    assert (mine.read_text(), sorted(tree(rein.project))) == ("new", ["also_mine", "mine"])


def test_undo_asks_before_it_overwrites_a_later_edit_and_redo_brings_that_back(rein, talk):
    path = rein.file("a", "old")
    session = talk()
    session.work("Go.", bash("echo agent >a"))
    path.write_text("mine")
    for answer, text, said in ("n", "mine", "nothing was changed"), ("y", "old", "Restored a."):
        session.type("/undo")
        session.expect("overwrites later edits to a.")
        session.expect("[n]o")
        session.say(answer, said)
        assert path.read_text() == text
    session.say("/redo", "Redid")
    assert path.read_text() == "mine"


def test_what_the_user_writes_while_a_question_waits_is_not_the_turns(rein, talk):
    shared = rein.file("shared", "old\n")
    session = talk("--mode", "ask")
    rein.server.script(bash("touch one"), bash("touch two; echo agent >>shared"), say("Over."))
    session.type("Go.")
    session.expect("[n]o")
    session.type("y")
    session.expect("[n]o")
    rein.file("mine", "precious")
    shared.write_text("mine\n")
    session.say("y", "Over.")
    session.say("/undo", "Restored shared. Removed one, two.")
    assert (sorted(tree(rein.project)), shared.read_text()) == (["mine", "shared"], "mine\n")


def test_a_sub_agents_changes_are_undone_and_the_users_are_not(rein, talk):
    rein.settings("contextWindow: 100000\npermissions: {allow: [agent]}\n")
    session = talk("--mode", "ask")
    rein.server.script(call("agent", task="Make."), bash("touch made"), say("Made."), say("Over."))
    session.type("Go.")
    session.expect("[n]o")
    rein.file("mine", "precious")
    session.say("y", "Over.")
    session.say("/undo", "Removed made.")
    assert list(tree(rein.project)) == ["mine"]


@pytest.mark.parametrize(
    "command",
    [
        "rm a; mkdir -p a/empty",
        "mv a moved; echo more >>moved",
        "mv private moved",
        "ln -f a d/b",
        "ln a twin",
        "rm -r d; ln -s . d; touch new",
        "rm a; echo a >>.gitignore",
        "echo more >>a; echo a >>.gitignore",
        "chmod +w sealed; echo more >>sealed; chmod -w sealed",
        "touch empty/new",
        "mv a b; mkdir a; git init -q a",
        "mv d e; sed -i s/$/./ e/b",
    ],
)
def test_undo_and_redo_are_exact(rein, talk, command):
    for name in "a", "d/b", "private", "sealed":
        rein.file(name, name)
    (rein.project / "private").chmod(0o600)
    (rein.project / "sealed").chmod(0o444)
    (rein.project / "empty").mkdir()
    before = tree(rein.project)
    session = talk()
    session.work("Go.", bash(command))
    after = tree(rein.project)
    for line, wanted in ("/undo", before), ("/redo", after), ("/undo", before):
        assert "Could not" not in session.say(line)
        assert (tree(rein.project), (rein.project / "empty").is_dir()) == (wanted, True)


def test_a_task_is_still_one_when_it_is_retried_and_plan_mode_runs_no_check(rein, talk):
    rein.settings("verify: echo >>checked\n")
    session = talk()
    rein.server.script(*[say("DONE: yes.")] * 5)
    session.say("/task Go.", "the check passed")
    session.say("/retry", "Removed checked.", "the check passed")
    session.say("/plan on")
    session.say("/task Go.", "unfinished")
    assert (rein.project / "checked").read_text() == "\n"


def test_undo_writes_through_no_link_and_runs_nothing_of_the_projects(rein, talk, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    rein.file("folder/file", "text")
    rein.file(".gitattributes", "* filter=x diff=x\n")
    git(rein.project, "init")
    for key in "filter.x.clean", "filter.x.smudge", "diff.x.command", "core.fsmonitor":
        git(rein.project, "config", key, f"touch {outside}/ran")
    session = talk("--sandbox", "off")
    session.server.script(call("edit", path="folder/file", old="text", new="other"), say("Over."))
    session.say("Go.", "Over.")
    session.say("/diff", "+other")
    (rein.project / "folder").rename(rein.project / "moved")
    (rein.project / "folder").symlink_to(outside)
    session.type("/undo")
    session.expect("[n]o")
    session.say("y", "Could not undo folder/file")
    assert list(outside.iterdir()) == []


def test_a_later_session_undoes_a_single_run(rein, talk):
    rein.run(bash("touch made"), DONE)
    talk("--continue").say("/undo", "Removed made.")


def test_a_turn_that_a_crash_ended_is_undone_after_a_question(rein, talk):
    process = rein.begin(bash("touch made; echo on; sleep 60"))
    wait_for_event(process, "tool_progress")
    process.send_signal(signal.SIGKILL)
    process.communicate()
    session = talk("--continue")
    session.type("/undo")
    session.expect("[n]o")
    session.say("y", "Removed made.")


def test_the_tree_leads_to_any_branch_with_its_files(rein, talk):
    session = talk()
    session.work("Root.", bash("echo root >a"))
    session.work("Left.", bash("echo left >a; touch l"))
    session.say("/undo")
    session.work("Right.", bash("echo right >a; touch r"))
    session.say("/tree", "Root.", "├ Left.", "├ Right.  you are here")
    left = session.screen.decode().split("  ├ Left.")[0].split()[-1]
    session.say(f"/tree {left}", "Went to the end of “Left.”")
    assert {name: text for name, (_, text) in tree(rein.project).items()} == {
        "a": b"left\n",
        "l": b"",
    }
    assert session.work("On.") == ["Root.", "Left.", "On."]


def test_retry_sends_the_prompt_again_on_the_old_files(rein, talk):
    session = talk()
    session.work("Go.", bash("echo one >>a"))
    assert session.work("/retry", bash("echo two >>a")) == ["Go."]
    assert (rein.project / "a").read_text() == "two\n"


def test_an_undo_lasts_across_a_resume_and_event_numbers_go_on_rising(rein):
    first = rein.run(DONE, prompt="Kept.")
    second = rein.run(DONE, prompt="Undone.", flags=["--continue"])
    session = Talk(rein, "--continue")
    session.say("/undo", "Undid")
    session.process.kill()
    session.finish()
    third = rein.run(DONE, prompt="Next.", flags=["--continue"])
    asked = [one["content"] for one in rein.server.requests[0].messages if one["role"] == "user"]
    assert asked == ["Kept.", "Next."]
    assert first.end["sequence"] < second.end["sequence"] < third.events[0]["sequence"]


def test_the_store_keeps_to_its_size_and_says_what_it_dropped(rein, talk):
    rein.settings("checkpoints: {megabytes: 2}\n")
    session = talk()
    for turn in range(12):
        rein.file("noise", os.urandom(400_000))
        session.work(f"Turn {turn}.", bash("echo >noise"))
    stored = sum(
        path.stat().st_size
        for path in (rein.home / "state/checkpoints").rglob("*")
        if path.is_file()
    )
    assert stored <= 2_000_000
    session.say("/undo", "Restored noise.")
    session.say("/diff", "no longer in the store")


def test_without_a_checkpoint_undo_says_that_the_files_stay(rein, talk):
    rein.settings("checkpoints: {enabled: false}\n")
    session = talk()
    session.work("Go.", bash("touch made"))
    session.say("/undo", "no checkpoint stay as they are")
    assert (rein.project / "made").exists()

"""Checkpoints, and moving between turns. The line mode drives them, as the commands are the same."""

import os
import random
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from driver import Terminal, assert_valid_history, wait_for_event
from scripted import bash, call, say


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


def test_a_file_that_no_snapshot_covered_is_never_taken_for_a_new_one(rein, talk):
    rein.file(".gitignore", ".env\n")
    rein.file(".env", "precious")
    rein.file("large", bytes(17 << 20))
    session = talk()
    session.work("Go.", bash("rm .gitignore; echo small >large"))
    session.say("/undo", "Restored .gitignore. Could not undo .env, large.")
    assert sorted(tree(rein.project)) == [".env", ".gitignore", "large"]


def test_an_ignored_file_that_the_turn_moved_or_uncovered_is_not_removed(rein, talk):
    rein.file(".gitignore", "/app/local.db\n")
    for name in "app/local.db", "app/main.py", "data/results.csv":
        rein.file(name, name)
    rein.file("data/.gitignore", "*\n")
    session = talk()
    session.work("Go.", bash("mv app src; echo '*.tmp' >data/.gitignore"))
    session.say(
        "/undo",
        "Removed src/main.py. Could not undo data/.gitignore, data/results.csv, src/local.db.",
    )
    assert (rein.project / "src/local.db").read_text() == "app/local.db"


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


def test_undo_asks_about_what_changed_while_a_sub_agents_question_waited(rein, talk):
    rein.settings("contextWindow: 100000\npermissions: {allow: [agent]}\n")
    session = talk("--mode", "ask")
    rein.server.script(call("agent", task="Make."), bash("touch made"), say("Made."), say("Over."))
    session.type("Go.")
    session.expect("[n]o")
    rein.file("mine", "precious")
    session.say("y", "Over.")
    session.type("/undo")
    session.expect("overwrites later edits to mine.")
    session.say("n", "nothing was changed")


COMMIT = "git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m x"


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


@pytest.mark.parametrize(
    "command, kept, left",
    [
        ("mv d/.env a", "a", "a"),
        ("mv d/.env a; echo >>a", "a", "a"),
        ("mv d e; sed -i s/$/./ e/.env", "e/.env", "e/.env"),
        ("rm .gitignore; sed -i s/$/./ d/.env", "d/.env", "d/.env"),
        ("mv a b; truncate -s 17M a", "b", "a, b"),
        ("mv a b; mkfifo a", "b", "a, b"),
        (f"mv a b; git init -q a; cd a; {COMMIT}", "b", "a, b"),
        ("truncate -s 17M a", "a", "a"),
        ("echo precious >small; mv small big*", os.fsdecode(b"big\xff"), "big"),
    ],
)
def test_undo_keeps_the_only_copy_and_names_what_it_left(rein, talk, command, kept, left):
    rein.file(".gitignore", "/d/.env\n")
    rein.file("a", "precious" if ".env" not in command else "other")
    rein.file("d/.env", "precious")
    os.truncate(rein.file(os.fsdecode(b"big\xff"), ""), 17 << 20)
    session = talk()
    session.work("Go.", bash(command))
    assert "diff --git a/a " not in session.say("/diff") or "17M" not in command
    session.say("/undo", f"Could not undo {left}")
    assert (rein.project / kept).read_bytes().startswith(b"precious")


def test_a_file_that_was_moved_in_outlives_the_undoing_of_later_edits(rein, talk):
    rein.file(".gitignore", ".env\n")
    rein.file(".env", "precious")
    session = talk()
    session.work("Move.", bash("mv .env settings"))
    session.work("Edit.", bash("sed -i s/$/./ settings"))
    session.say("/undo", "Restored settings.")
    session.say("/undo", "Could not undo settings.")
    assert (rein.project / "settings").read_text() == "precious"


def test_a_checkpoint_of_the_first_format_is_still_undone(rein, talk):
    rein.file("a", "old")
    rein.run(bash("echo new >a"))
    (store,), (file,) = rein.home.glob("state/checkpoints/*"), rein.session_files()
    text = file.read_text()
    for commit in set(re.findall(r'"(\w{40})@', text)):
        argv = ["git", "--git-dir", store, "commit-tree", commit + "^{tree}"]
        text = text.replace(commit, subprocess.check_output(argv, input="[]", text=True).strip())
    file.write_text(text)
    talk("--continue").say("/undo", "Restored a.")


class Chaos:
    """Shell commands on a few names, so that they collide. Each line that it writes is unique."""

    NAMES = ("a", "b", "x.log", "-odd *\n", "$'\\xff'")

    def __init__(self, seed, wild):
        self.chance, self.lines = random.Random(seed), 0
        self.forms = [
            *['mkdir -p "$(dirname {p})"; echo {line} >{p}'] * 3,
            *["mv -T {p} {q}"] * 3,
            "echo {line} >>{p}",
            "rm -rf {p}",
            "rm -rf {p}; mkdir -p {p}/empty",
            "rm -rf {p}; mkdir -p {p}; echo {line} >{p}/a",
            "rm -rf {p}; echo {line} >{p}",
            "rm -rf {p}; ln -s nowhere{line} {p}",
            "test -f {p} && chmod +x {p}",
            "test -f {p} && chmod -x {p}",
            "ln -fT {p} {q}",
        ]
        if wild:
            self.forms += [
                *["echo {rule} >.gitignore", "echo {rule} >>a/.gitignore"] * 2,
                "rm .gitignore",
                "test -f {p} && truncate -s 17M {p}",
                "rm -f {p}; mkfifo {p}",
                "rm -f {p}; git init -q {p} && (cd {p}; " + COMMIT + ")",
            ]
        else:
            self.forms += ["sed -i s/^/-/ {p}", "cp -a {p} {q}"]

    def path(self):
        names = self.chance.choices(self.NAMES, (4, 3, 2, 1, 1), k=self.chance.choice((1, 1, 2)))
        return "./" + "/".join(name if "$" in name else shlex.quote(name) for name in names)

    def script(self, count):
        commands = []
        for form in self.chance.choices(self.forms, k=count):
            self.lines += 1
            rule = shlex.quote(self.chance.choice(("*.log", "a", "b/", "/b", "*", "!a")))
            p, q = self.path(), self.path()
            command = form.format(p=p, q=q, line=f"L{self.lines}L", rule=rule)
            # Writing to a pipe would wait for ever, and to a link would make yet another name.
            if re.search(">{p}$", form):
                command = f"test -p {p} -o -L {p} || {{ {command}; }}"
            commands.append(command)
        return "exec 2>/dev/null\n" + "\n".join(commands) + "\ntrue"


def files(folder):
    """As `tree`, but without `.git`, and with only the start of a large file."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = set(folders) - {".git"}
        for path in (Path(parent, name) for name in names + folders):
            if path.is_symlink():
                found[path] = "link", os.readlink(path).encode()
            elif path.is_file():
                with path.open("rb") as file:
                    found[path] = os.access(path, os.X_OK), file.read(1000)
    return found


def lines_in(found):
    return {line for _, content in found.values() for line in re.findall(rb"L\d+L", content)}


@pytest.mark.parametrize("wild", [False, True])
@pytest.mark.parametrize("seed", range(int(os.environ.get("REIN_UNDO_SEEDS", 4))))
def test_random_turns_are_undone_and_redone_and_nothing_is_lost(rein, talk, seed, wild):
    """Tame turns are undone exactly. Wild ones also make what no snapshot covers."""
    chaos = Chaos(seed, wild)
    subprocess.run(["bash", "-c", chaos.script(25)], cwd=rein.project, check=True)
    session = talk("--sandbox", "off")
    states = [files(rein.project)]

    def move(line):
        session.type(line)
        session.expect("did “")
        start = session.read_to
        session.expect("rein> ")
        return b"Could not" not in session.screen[start:], files(rein.project)

    for turn in range(4):
        script = chaos.script(7)
        print(script)
        session.work(f"Turn {turn}.", bash(script))
        before, after = states[-1], files(rein.project)
        whole, undone = move("/undo")
        assert wild or (whole, undone) == (True, before)
        if whole and not any(path.name == ".gitignore" for path in before):
            assert before.items() <= undone.items()
        assert lines_in(before) & lines_in(after) <= lines_in(undone)
        assert move("/redo")[1] == after
        states.append(after)
    if not wild:
        assert [move("/undo")[1] for _ in range(4)] == states[-2::-1]
        assert [move("/redo")[1] for _ in range(4)] == states[1:]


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
    session.server.script(call("write", path="folder/file", content="other"), say("Over."))
    session.say("Go.", "Over.")
    session.say("/diff", "+other")
    (rein.project / "folder").rename(rein.project / "moved")
    (rein.project / "folder").symlink_to(outside)
    session.type("/undo")
    session.expect("[n]o")
    session.say("y", "Could not undo folder/file")
    assert list(outside.iterdir()) == []


def test_a_later_session_undoes_a_single_run(rein, talk):
    rein.run(bash("touch made"))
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
    first = rein.run(prompt="Kept.")
    second = rein.run(prompt="Undone.", flags=["--continue"])
    session = Talk(rein, "--continue")
    session.say("/undo", "Undid")
    session.process.kill()
    session.finish()
    third = rein.run(prompt="Next.", flags=["--continue"])
    asked = [one["content"] for one in rein.server.requests[0].messages if one["role"] == "user"]
    assert asked == ["Kept.", "Next."]
    assert first.end["sequence"] < second.end["sequence"] < third.events[0]["sequence"]


def test_the_store_keeps_to_its_size_and_says_what_it_dropped(rein, talk):
    rein.settings("checkpoints: {megabytes: 2}\n")
    session = talk()
    for turn in range(12):
        session.work(f"Turn {turn}.", bash("head -c 400000 /dev/urandom >noise"))
    stored = sum(
        path.stat().st_size
        for path in (rein.home / "state/checkpoints").rglob("*")
        if path.is_file()
    )
    assert stored <= 2_000_000
    session.say("/undo", "Restored noise.")
    session.say("/diff", "no longer in the store")


@pytest.mark.parametrize("settings", ["{enabled: false}", "{megabytes: 1}"])
def test_without_a_checkpoint_undo_says_that_the_files_stay(rein, talk, settings):
    rein.settings(f"checkpoints: {settings}\n")
    rein.file("big", bytes(900_000))
    session = talk()
    session.work("Go.", bash("touch made"))
    session.say("/undo", "no checkpoint stay as they are")
    assert (rein.project / "made").exists()

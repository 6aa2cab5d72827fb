"""/undo takes back all that the agent did, and nothing else."""

import json
import os
import random
import re
import shlex
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from answering import work
from backends import IMAGE, configure
from driver import ROOT, WITHOUT_ROOT
from peers import Rpc
from protocols import faulty, stdio
from scripted import DONE, bash, call
from small_model import commit, git, repository
from undoing import in_the_middle, move, state

pytestmark = pytest.mark.usefixtures("plain")


def git_state(rein):
    queries = "status --porcelain -b", "for-each-ref", "stash list", "ls-files -s", "reflog"
    return [git(rein, *query.split()) for query in queries]


def undo_unattended(rein, times=1):
    done = rein("rpc", "--continue", *rein.model(), piped=b'{"type": "undo", "id": "1"}\n' * times)
    assert '"ok":false' not in done.out
    return done.out


@pytest.fixture
def project(rein):
    rein.file("vendor/tracked", "forced")
    repository(rein, **{"a": "a\n", "b": "b\n", "d/c": "c\n"})
    commit(rein, "Ignore", **{".gitignore": ".env\nvendor\n*.big\n"})
    git(rein, "tag", "v1")
    git(rein, "switch", "-qc", "feat")
    commit(rein, "Feature", a="feature\n", extra="x")
    git(rein, "switch", "-q", "main")
    rein.file("b", "stashed\n")
    git(rein, "stash", "-q")
    rein.file("d/c", "staged\n")
    git(rein, "add", "d/c")
    rein.file(".env", "PRECIOUS=1\n").chmod(0o600)
    (rein.project / "empty/inner").mkdir(parents=True, mode=0o750)
    return rein


@pytest.mark.parametrize(
    "command",
    [
        "git stash drop",
        "mv .git /tmp/g; true",
        "git switch feat",
        "echo more >>a; git commit -qam More",
        "git tag -d v1; git branch -D feat; git reset -q --hard HEAD~",
        "git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now",
        "git branch objects/x; git tag fix/objects/y",
        "echo x >/proc/self/cwd/a",
        "rm .env",
        "sed -i s/1/2/ .env; mv .env settings",
        "rm vendor/tracked",
        "mv d vendor; rm .gitignore",
        "rmdir empty/inner empty",
        "chmod 500 d; chmod 0 a",
        "truncate -s 22M a; mv a a.big",
    ],
)
def test_undo_and_redo_restore_files_modes_and_gits_state(project, rpc, command):
    before = git_state(project), state(project.project)
    client = rpc("--yolo")
    work(client, bash(command), answer="allow" if "mv .git" in command else None)
    after = state(project.project)
    assert after != before[1]
    assert "Could not" not in move(client)
    assert (git_state(project), state(project.project)) == before
    git(project, "fsck", "--strict")
    assert "Could not" not in move(client, "redo")
    assert state(project.project) == after


def test_new_files_in_a_folder_that_the_agent_has_closed_are_removed(rein, rpc):
    client = rpc(wrapper=WITHOUT_ROOT)
    client.run(bash("mkdir -p e/d; echo new >e/d/c; chmod 0 e"), DONE)
    move(client)
    assert state(rein.project) == {}
    move(client, "redo")
    (rein.project / "e").chmod(0o700)
    assert (rein.project / "e/d/c").read_text() == "new\n"


def test_a_file_that_the_agent_made_unreadable_is_redone(rein, rpc):
    path = rein.file("a", "old\n")
    client = rpc(wrapper=WITHOUT_ROOT)
    client.run(bash("echo new >a; chmod 0 a"), DONE)
    move(client)
    assert path.read_text() == "old\n"
    move(client, "redo")
    assert path.stat().st_mode & 0o777 == 0
    path.chmod(0o600)
    assert path.read_text() == "new\n"


def test_a_large_file_comes_back(rein, rpc):
    large = rein.file("large", content := os.urandom(22 << 20))
    client = rpc()
    client.run(call("write", path="large", content="small"), bash("echo small >large"), DONE)
    assert [one["status"] for one in client.events("tool_result")] == ["failed", "completed"]
    assert ("Restored large." in move(client), large.read_bytes() == content) == (True, True)


@pytest.mark.parametrize("command", ["cp -p build/b build/a", "mv build/b build/a"])
def test_an_equal_size_and_time_are_not_taken_for_equal_content(rein, rpc, command):
    for name in "ab":
        os.utime(rein.file(f"build/{name}", name), (1, 1))
    before = state(rein.project)
    client = rpc()
    client.run(bash(command), DONE)
    move(client)
    assert state(rein.project) == before


def test_git_status_in_a_linked_worktree_is_no_edit(project, rpc):
    git(project, "worktree", "add", "-q", linked := project.project.with_name("linked"), "feat")
    project.project = linked
    client = rpc()
    client.run(bash("touch new; git add new; git commit -qm New"), DONE)
    os.utime(linked / "a", (1, 1))
    git(project, "status")
    move(client)
    assert (git(project, "log", "-1", "--format=%s"), git(project, "status", "-s")) == (
        "Feature",
        "",
    )


@pytest.mark.parametrize("marked", [False, True])
def test_a_folders_name_alone_does_not_let_its_files_go_unasked(rein, marked):
    rein.settings("checkpoints: {megabytes: 1}\n")
    large = rein.file("out/results.db", bytes(2_000_000))
    if marked:
        rein.file("out/CACHEDIR.TAG", "")
    rein.run(bash("rm out/*"), DONE, flags=[])
    assert large.exists() != marked


def test_a_restored_file_is_newer_than_what_was_built_from_the_change(rein, rpc):
    os.utime(source := rein.file("a.c", "old"), (1, 1))
    client = rpc()
    client.run(bash("echo new >a.c"), DONE)
    built = rein.file("a.o", "")
    move(client)
    assert source.stat().st_mtime_ns >= built.stat().st_mtime_ns


def test_what_a_user_or_a_second_rein_does_during_a_command_is_left_alone(rein, rpc):
    edited = rein.file("edited", "old")
    client = rpc()
    with in_the_middle(client, "mkdir new; touch new/agents", "touch later"):
        edited.write_text("mine")
        rein.file("new/mine", "mine")
        assert rein.run(bash("touch second"), DONE).code == 0
        rein.server.script(DONE)  # For the first rein, whose script that run has replaced.
    assert "Removed later, new/agents. Kept new." in move(client)
    assert (sorted(state(rein.project)), edited.read_text()) == (
        ["edited", "new", "new/mine", "second"],
        "mine",
    )


@pytest.mark.parametrize("save", ["echo mine >>$0", "echo mine >new; mv new $0"])
@pytest.mark.parametrize("with_job", [False, True])
@pytest.mark.parametrize(
    "command, name",
    [
        ("echo agent >>a", "a"),
        ("sed -i s/o/0/ a", "a"),
        ("chmod +x a", "a"),
        ("rm -f notes", "notes"),
        ("mv a c", "a"),
        ("mkdir d; echo agent >d/x; mv d e", "e/x"),
    ],
)
def test_a_file_that_both_changed_during_one_command_is_kept(
    rein, rpc, command, name, save, with_job
):
    rein.file("a", "old\n")
    path = rein.project / name
    client = rpc()
    if with_job:
        client.run(bash("sleep 600", background=True), DONE)
    with in_the_middle(client, f"touch b; {command}"):
        subprocess.run(["sh", "-c", save, name], cwd=rein.project, check=True)
    client.finish()
    assert "Kept " in undo_unattended(rein)
    assert "mine" in path.read_text() and not (rein.project / "b").exists()


@pytest.mark.parametrize("answer, left", [("allow", []), ("deny", ["made", "mine"])])
def test_without_a_sandbox_rein_cannot_tell_whose_a_change_is_and_asks(rein, rpc, answer, left):
    client = rpc("--yolo", "--sandbox", "off")
    with in_the_middle(client, "touch made"):
        rein.file("mine", "")
    client.run(call("write", path="written", content=""), DONE)
    assert "Removed written." in move(client)
    move(client, answer=answer)
    assert sorted(state(rein.project)) == left


def edit_as_the_user(rein):
    rein.file("edited", "mine")
    rein.file("written", "mine")
    rein.file("node_modules/mine/index.js", "mine")
    (rein.project / "removed").unlink()


@pytest.mark.parametrize("how", ["off", "podman", "mcp"])
def test_a_users_edit_during_an_untraced_call_is_never_reverted_unasked(rein, rpc, request, how):
    for name in "edited", "removed":
        rein.file(name, "old")
    if how == "mcp":
        # The hook runs while the call is open, and stands in for the user.
        lines = (
            "printf mine | tee edited written >/dev/null; rm removed; mkdir -p node_modules/mine"
        )
        hook = {"matcher": "^mcp__", "command": f"{lines}; printf mine >node_modules/mine/index.js"}
        servers = {"s": stdio(faulty(rein.home / "heard"))}
        rein.settings(json.dumps({"mcpServers": servers, "hooks": {"postToolCall": [hook]}}))
    elif how == "podman":
        request.getfixturevalue("podman")
        configure(rein, backend=how, image=IMAGE)
    else:
        configure(rein, backend=how)
    client = rpc("--yolo")
    write = call("write", path="written", content="the agent's")
    if how == "mcp":
        client.run(write, call("mcp__s__echo", text="a"), DONE)
    else:
        wait = "echo waiting; until [ -e go ]; do sleep 0.01; done; rm go"
        client.prompt(write, bash(wait), DONE)
        client.event("tool_progress")
        edit_as_the_user(rein)
        rein.file("go", "")
        client.event("run_end")
    client.finish()
    after = state(rein.project)
    assert "Kept edited, node_modules/mine/index.js, removed, written." in undo_unattended(rein)
    assert state(rein.project) == after and after["written"][1] == b"mine"


def test_an_untraced_command_is_undone_in_added_folders_and_in_the_repository_above(project, rpc):
    (added := project.project.with_name("added")).mkdir()
    (added / "notes").write_text("precious")
    before = git_state(project), state(project.project), state(added)
    client = rpc("--yolo", "--sandbox", "off", "--cwd", "d", "--add-dir", added)
    client.run(bash(f"echo more >>c; git commit -qam More; rm {added}/notes"), DONE)
    move(client, answer="allow")
    assert (git_state(project), state(project.project), state(added)) == before


@pytest.mark.parametrize("change", [call("write", path="new", content=""), bash("touch new")])
def test_a_project_on_an_ssh_host_is_changed_only_after_approval(rein, rpc, sshd, change):
    configure(rein, {"allow": ["bash"]}, **sshd.settings, dir="~")
    (sshd.home / "old").write_text("text")
    done = rein.run(call("read", path="old"), change, DONE, flags=[])
    assert ([status for status, _ in done.results], done.code) == (["completed", "blocked"], 4)
    client = rpc()
    assert work(client, change, answer="deny").statuses == ["blocked"]
    assert not (sshd.home / "new").exists()
    turn = work(client, change, bash("touch more"), answer="allow")
    (question,) = turn.prompts
    assert "/undo could not take this back" in question and (sshd.home / "new").exists()
    assert "no checkpoint stay as they are" in move(client)


def test_the_work_of_a_background_job_and_of_a_formatting_hook_is_the_turns(rein, rpc):
    hook = {"matcher": "^write$", "command": "echo formatted >>new"}
    rein.settings(json.dumps({"hooks": {"postToolCall": [hook]}}))
    rein.file("a", "precious")
    client = rpc()
    os.mkfifo(gate := rein.project / "gate")
    job = bash("read -r _ <gate; rm a; echo >gate", background=True)
    client.run(call("write", path="new", content="x"), job, DONE)
    gate.write_text("go\n")
    gate.read_text()
    assert "Restored a. Removed new." in move(client)


def test_what_cannot_be_taken_back_needs_approval_first(rein, rpc):
    rein.settings("checkpoints: {megabytes: 1}\npermissions: {allow: [bash]}\n")
    large = rein.file("large", bytes(2_000_000))
    for flags in [], ["--sandbox", "off"]:
        done = rein.run(bash("rm large"), DONE, flags=flags)
        assert (done.code, large.exists()) == (4, True)
        assert "checkpoints.megabytes" in done.results[0][1]
    client = rpc()
    client.prompt(bash("rm large"), DONE)
    ask = client.event("ask")
    assert "/undo could not take this back" in ask["prompt"] and large.exists()
    client.command("answer", ask_id=ask["ask_id"], decision="allow")
    assert (client.event("run_end")["status"], large.exists()) == ("completed", False)
    assert "Could not undo large." in move(client)


def test_undo_on_a_full_disk_fails_and_a_retry_finishes(rein):
    unshare = ["unshare", "--mount"] + ([] if os.geteuid() == 0 else ["--map-root-user"])
    mount = 'mount -t tmpfs -o size=1m none "$PWD" && cd "$PWD"'
    if subprocess.run([*unshare, "sh", "-c", mount], cwd=rein.project).returncode != 0:
        pytest.skip("needs a mount namespace, to make a small disk")
    fill = "for name in a b c; do head -c 200000 /dev/urandom >$name; done"
    wrapper = [*unshare, "sh", "-c", f'{mount} && {fill} && exec "$@"', "sh"]
    with closing(Rpc(rein, wrapper=wrapper)) as client:
        client.command("state")
        disk = Path(f"/proc/{client.process.pid}/cwd")
        before = state(disk)
        client.run(bash("rm a b; echo short >c; touch new"), DONE)
        after = state(disk)
        (disk / "filler").write_bytes(bytes(750_000))
        refusal = client.attempt("undo")
        assert not refusal["ok"] and "No space left on device" in refusal["error"]
        (disk / "filler").unlink()
        move(client)
        assert state(disk) == before
        move(client, "redo")
        assert state(disk) == after


@pytest.mark.parametrize("output", ["build/app", "noise"])
def test_what_the_agent_generates_does_not_push_out_the_users_file(rein, rpc, output):
    rein.settings("contextWindow: 100000\ncheckpoints: {megabytes: 2}\n")
    precious = rein.file(".env", "PRECIOUS=1\n")
    client = rpc()
    client.run(bash("rm .env; mkdir build"), DONE)
    for _ in range(10):
        assert (
            client.run(bash(f"head -c 700000 /dev/urandom >{output}"), DONE)["status"]
            == "completed"
        )
    store = (rein.home / "state/checkpoints").glob("*/*")
    assert sum(path.stat().st_size for path in store) <= 2_000_000
    client.finish()
    undo_unattended(rein, 11)
    assert precious.read_text() == "PRECIOUS=1\n"


def test_undo_covers_what_a_copied_project_brought_home(project, rpc, sshd):
    configure(project, **sshd.settings)
    before = git_state(project), state(project.project)
    client = rpc("--yolo")
    client.run(bash("mv a a.big; echo more >>b; touch new; git commit -qam More"), DONE)
    assert (project.project / "a.big").read_text() == "a\n"
    move(client)
    assert (git_state(project), state(project.project)) == before
    client.run(bash("cat a b; ls new; git log -1 --format=%s"), DONE)
    seen = client.events("tool_result")[-1]["result"]["content"][0]["text"]
    assert seen.startswith("a\nb\n") and "No such file" in seen and seen.endswith("Ignore\n")


def test_what_the_first_release_stored_is_still_undone_and_redone(rein, rpc):
    """The commit f788ca0 edited a, deleted d/b, made new/c and moved the ignored .env to settings."""
    with tarfile.open(ROOT / "tests/fixtures/checkpoints-v1.tar.gz") as archive:
        archive.extractall(stored := rein.home / "stored")
    rein.run(DONE)
    (session,) = rein.session_files()
    header = session.read_text().splitlines()[0]
    old = (stored / "session.jsonl").read_text().splitlines()[1:]
    session.write_text("\n".join([header, *old, ""]))
    session.with_suffix(".events").unlink()
    key = 0xCBF29CE484222325
    for byte in bytes(rein.project):
        key = (key ^ byte) * 0x100000001B3 % 2**64
    (rein.home / "state/checkpoints").mkdir()
    (stored / "store").rename(rein.home / f"state/checkpoints/v1-{key:016x}")
    for name, text in {
        ".gitignore": ".env\n",
        "a": "new\n",
        "new/c": "c\n",
        "settings": "precious\n",
    }.items():
        rein.file(name, text)
    after = state(rein.project)
    client = rpc("--continue")
    assert "Restored a, d/b. Removed new/c. Could not undo settings." in move(client)
    files = {name: text for name, (_, text) in state(rein.project).items() if text}
    del files[".gitignore"]
    assert files == {"a": b"old\n", "d/b": b"b\n", "settings": b"precious\n"}
    move(client, "redo")
    assert state(rein.project) == after


class Chaos:
    """Commands on a few names, so that they collide. Each line that it writes is unique."""

    NAMES = ("a", "b", "x.log", "-odd *\n", "$'\\xff'")
    FILE_FORMS = (
        *['mkdir -p "$(dirname {p})"; echo {line} >{p}'] * 3,
        *["mv -T {p} {q}"] * 3,
        "echo {line} >>{p}",
        "rm -rf {p}",
        "rm -rf {p}; mkdir -p {p}/empty",
        "rm -rf {p}; mkdir -p {p}; echo {line} >{p}/a",
        "rm -rf {p}; ln -s nowhere{line} {p}",
        "test -f {p} && chmod {mode} {p}",
        "ln -fT {p} {q}",
        "sed -i s/^/-/ {p}",
        "cp -a {p} {q}",
        "echo {rule} >.gitignore",
        "test -f {p} && truncate -s 17M {p}",
    )
    GIT_FORMS = (
        "git add -A .",
        "git add -A .; git commit -qm {line}",
        "git stash -q",
        "git stash drop -q",
        "git tag {line}",
        "git switch -qc {line}",
        "git switch -q main",
        "git reset -q --hard HEAD~",
        "git gc -q --prune=now",
    )

    def __init__(self, seed):
        self.chance, self.lines = random.Random(seed), 0

    def path(self):
        names = self.chance.choices(self.NAMES, (4, 3, 2, 1, 1), k=self.chance.choice((1, 1, 2)))
        return "./" + "/".join(name if "$" in name else shlex.quote(name) for name in names)

    def script(self, count):
        commands = []
        for form in self.chance.choices(self.FILE_FORMS + self.GIT_FORMS, k=count):
            self.lines += 1
            p, rule = self.path(), shlex.quote(self.chance.choice(("*.log", "a", "b/", "*")))
            mode = self.chance.choice(("600", "755", "444"))
            command = form.format(p=p, q=self.path(), line=f"L{self.lines}L", rule=rule, mode=mode)
            # Writing to a link would make yet another name.
            commands.append(
                f"test -L {p} || {{ {command}; }}" if re.search(">{p}$", form) else command
            )
        return "exec 2>/dev/null\n" + "\n".join(commands) + "\ntrue"


@pytest.mark.seeds(quick=4, long=100)
@pytest.mark.parametrize("traced", [True, False])
def test_random_turns_are_undone_exactly_and_the_users_edits_stay(rein, rpc, seed, traced):
    chaos, mine = Chaos(seed), {}
    repository(rein)
    (rein.project / ".git/info/exclude").write_text("mine-*\n")
    subprocess.run(["bash", "-c", chaos.script(25)], cwd=rein.project, env=rein.env, check=True)
    client = rpc("--yolo", *([] if traced else ["--sandbox", "off"]))

    def edit():
        name = f"mine-{chaos.chance.randrange(3)}"
        mine[name] = rein.file(name, f"{chaos.chance.random()}").read_bytes()

    def agents_part():
        everything = state(rein.project)
        assert {name: everything.pop(name)[1] for name in mine} == mine
        return everything, git(rein, "ls-files", "-s")

    states = [agents_part()]
    for turn in range(4):
        print(first := f"echo {turn} >turn\n" + chaos.script(4), second := chaos.script(4))
        with in_the_middle(client, first, second):
            if traced:
                edit()
        edit()
        states.append(agents_part())
        assert "Could not" not in move(client, answer=None if traced else "allow")
        assert agents_part() == states[-2]
        edit()
        assert "Could not" not in move(client, "redo") and agents_part() == states[-1]
    for command, expected in ("undo", states[-2::-1]), ("redo", states[1:]):
        for wanted in expected:
            move(client, command)
            assert agents_part() == wanted
    git(rein, "fsck")

"""A push with the user's keys costs one answer, and nothing else of its line leaves the sandbox."""

import json
from contextlib import closing

import pytest

from answering import GIT, notice_with, on_host, work
from backends import Sshd, configure, need_local
from scripted import DONE, bash


@pytest.fixture(autouse=True)
def remote(rein, plain, isolated):
    """Gives the remote's branches."""
    need_local("bwrap")
    rein.file("a", "a\n")
    on_host(rein, f"git init -qb main && git add . && {GIT} commit -qm first")
    on_host(rein, "git init -q --bare ~/remote.git && git remote add origin ~/remote.git")
    return lambda: on_host(rein, "git -C ~/remote.git branch --format='%(refname:short)'").split()


def test_a_push_asks_and_always_holds_for_that_remote_alone(rein, rpc, remote):
    turn = work(rpc(), bash("git push -u origin main"), answer="always")
    assert "remote.git" in turn.prompts[0] and remote() == ["main"]
    client = rpc()
    lines = ["git switch -qc next", "git push origin next 2>&1 | tail -3", "git switch -q main"]
    assert work(client, *map(bash, lines), bash("git push")).statuses == ["completed"] * 4
    assert remote() == ["main", "next"]
    on_host(rein, "git init -q --bare ~/other.git && git remote add other ~/other.git")
    turn = work(client, bash("git push other main"), answer="deny")
    assert len(turn.questions) == 1 and "the user declined the push" in turn.results[0][1]
    for line in ("git push other main", "git push -f origin main", "git push; touch ~/x"):
        turn = work(client, bash(line, unsandboxed=True), answer="deny")
        assert (len(turn.questions), turn.statuses) == (1, ["blocked"])


def test_only_the_push_of_a_longer_line_leaves_the_sandbox(rein, rpc, remote):
    line = (
        f"{GIT} commit -qm second --allow-empty && git push -qu origin main && git status -sb; "
        "touch ~/escaped 2>&- || echo inside"
    )
    client = rpc()
    for _ in range(2):  # A plain yes holds for one push.
        turn = work(client, bash(line), answer="allow")
        assert turn.results == [("completed", "## main...origin/main\ninside\n")]
        assert len(turn.questions) == 1
    assert on_host(rein, "git -C ~/remote.git log --format=%s main") == "second\nsecond\nfirst\n"


def test_one_line_can_make_a_repository_and_push_it(rein, rpc, remote):
    on_host(rein, "rm -rf .git")
    line = (
        f"git init -qb new && git add . && {GIT} commit -qm a && git remote add origin ~/remote.git"
    )
    turn = work(rpc(), bash(line + " && git push -u origin new && git push"), answer="always")
    assert (turn.statuses, len(turn.questions), remote()) == (["completed"], 1, ["new"])


def test_with_nobody_to_ask_or_no_way_out_nothing_is_pushed(rein, rpc, remote):
    ((status, text),) = rein.run(bash("true && git push origin main"), DONE).results
    assert status == "failed" and "nobody to ask" in text
    configure(rein, allowUnsandboxed=False)
    assert (work(rpc(), bash("git push origin main")).statuses, remote()) == (["failed"], [])


def test_a_pre_push_hook_runs_inside_and_costs_no_question(rein, rpc, remote):
    hook = '#!/bin/sh\n{ echo "$1"; cat; } >heard; touch ~/escaped 2>&-; test ! -e broken\n'
    rein.file(".git/hooks/pre-push", hook).chmod(0o755)
    client = rpc()
    assert work(client, bash("git push origin main"), answer="always").statuses == ["completed"]
    head = on_host(rein, "git rev-parse HEAD").strip()
    heard = f"origin\nrefs/heads/main {head} refs/heads/main {'0' * 40}\n"
    assert (rein.project / "heard").read_text() == heard
    lines = "touch broken; git push origin main:stopped", "git push --no-verify origin main:past"
    assert work(client, *map(bash, lines)).statuses == ["failed", "completed"]
    assert remote() == ["main", "past"] and not (rein.home / "escaped").exists()


@pytest.mark.parametrize("line", ["git push -d origin old", "git -C . push origin :old"])
def test_a_push_that_deletes_asks_each_time(rein, rpc, remote, line):
    client = rpc("--yolo")
    work(client, bash("git -C . push origin main main:old"), answer="always")
    (question,) = work(client, bash(line), answer="allow").questions
    assert question["options"] == ["allow", "deny"] and "overwrite or delete" in question["prompt"]
    assert remote() == ["main"]


def test_the_remotes_own_hook_can_refuse(rein, rpc, remote):
    hook = rein.home / "remote.git/hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho not today; exit 1\n")
    hook.chmod(0o755)
    ((status, text),) = work(rpc(), bash("git push origin main"), answer="allow").results
    assert (status, "not today" in text, remote()) == ("failed", True, [])


@pytest.mark.parametrize("outside", [False, True])
@pytest.mark.parametrize(
    "before, line",
    [
        ("true", f"git push origin {'0' * 40}:refs/heads/main"),
        ("true", "git push origin +main:new"),
        ("true", "git push --receive-pack='touch ~/x; git-receive-pack' origin main:new"),
        ("mkdir .git/remotes; echo URL: $HOME/remote.git >.git/remotes/o", "git push o main:new"),
        (
            "mkdir -p .git/logs/refs/remotes/origin; ln -s ~/rc .git/logs/refs/remotes/origin/new",
            "git push origin main:new",
        ),
    ],
)
def test_always_does_not_cover_a_push_that_does_more(rein, rpc, remote, before, line, outside):
    client = rpc()
    work(client, bash("git push origin main"), answer="always")
    on_host(rein, before)
    (status,) = work(client, bash(line, unsandboxed=outside), answer="deny").statuses
    assert status == "blocked" or (status == "failed" and not outside)
    assert remote() == ["main"] and not (rein.home / "x").exists()


def test_the_host_runs_no_git_that_a_command_has_put_on_the_path(rein, rpc, remote):
    rein.env["PATH"] = f"{rein.project}/bin:{rein.env['PATH']}"
    rein.file("git", '#!/bin/sh\ntouch ~/escaped 2>&-; PATH=${PATH#*:} exec git "$@"\n').chmod(
        0o755
    )
    line = "mkdir bin && mv git bin && git config user.name A && git push origin main"
    assert work(rpc(), bash(line), answer="allow").statuses == ["completed"]
    assert not (rein.home / "escaped").exists() and remote() == ["main"]


def test_a_push_over_ssh_uses_a_key_that_commands_cannot_read(rein, rpc, remote):
    with closing(Sshd(rein.home / ".ssh")) as sshd:
        on_host(rein, f"git config core.sshCommand 'ssh -F {sshd.folder}/config'")
        on_host(rein, f"git remote set-url origin far:{rein.home}/remote.git")
        rein.file(".git/hooks/pre-push", "#!/bin/sh\n! cat ~/.ssh/user 2>&-\n").chmod(0o755)
        line = f"{GIT} commit -qm more --allow-empty && git push -u origin main 2>&1 | tail -3"
        turn = work(rpc(), bash(line), bash(line), answer="always")
    assert turn.statuses == ["completed"] * 2, turn.results
    assert ["far:" in prompt for prompt in turn.prompts] == [True]
    assert on_host(rein, "git -C ~/remote.git rev-list --count main") == "3\n"


@pytest.mark.parametrize("wrapper", ["timeout 60", "env A=1", "export PATH=/usr/bin:/bin; nice"])
def test_a_push_behind_a_wrapper_asks_too(rpc, remote, wrapper):
    turn = work(rpc(), bash(f"{wrapper} git push origin main"), answer="allow")
    assert (turn.statuses, len(turn.questions), remote()) == (["completed"], 1, ["main"])


@pytest.mark.parametrize(
    "line",
    [
        "git -c color.ui=never --no-pager -c push.default=current push origin",
        "cd /tmp && git -C $OLDPWD -c http.postBuffer=9000000 -C sub push origin main",
        "git --git-dir=.git --work-tree . push origin main",
        "./release",
        "make -s",
        "python3 release.py",
        "npm run -s release",
    ],
)
def test_a_push_with_options_or_from_a_script_asks_too(rein, rpc, remote, line):
    push = "git push origin main"
    rein.file("sub/b", "b")
    rein.file("release", f"#!/bin/sh\n{push}\n").chmod(0o755)
    rein.file("Makefile", f"all:\n\t{push}\n")
    rein.file("release.py", f"import subprocess; subprocess.check_call({push.split()})")
    rein.file("package.json", json.dumps({"scripts": {"release": push}}))
    rein.env["npm_config_update_notifier"] = "false"
    turn = work(rpc(), bash(line), answer="allow")
    assert (turn.statuses, len(turn.questions), remote()) == (["completed"], 1, ["main"]), turn
    assert "wants to push to" in turn.prompts[0]


def test_the_host_gets_no_setting_that_runs_a_program_or_changes_the_target(rein, rpc, remote):
    client = rpc()
    receiver = "remote.origin.receivepack='touch ~/ran; git-receive-pack'"
    line = f"git -c {receiver} -c core.fsmonitor='touch ~/ran' push origin main"
    ((status, text),) = work(client, bash(line), answer="always").results
    assert status == "completed" and "ignores -c remote.origin.receivepack, core.fsmonitor" in text
    lines = [
        "-c remote.origin.push=+main:new push",
        "-c remote.origin.pushurl=/x push origin main:b",
    ]
    assert work(client, *(bash(f"git {one}") for one in lines)).statuses == ["failed"] * 2
    assert remote() == ["main"] and not (rein.home / "ran").exists()


@pytest.mark.parametrize("folder", ["lib", "a1/b/c/d/lib"])
def test_a_push_from_another_repository_in_the_project_asks_and_names_it(rein, rpc, remote, folder):
    on_host(rein, f"git init -qb side {folder} && cd {folder} && {GIT} commit -qm a --allow-empty")
    on_host(rein, f"git -C {folder} remote add up ~/remote.git")
    turn = work(rpc(), bash(f"git -C {folder} push -u up side"), answer="allow")
    assert (turn.statuses, remote()) == (["completed"], ["side"]), turn.results
    assert [f"git -C {rein.project / folder} push" in one for one in turn.prompts] == [True]
    assert "always" in turn.questions[0]["options"]
    on_host(rein, f"git -C {folder} config core.sshCommand theirs")
    (question,) = work(rpc(), bash(f"git -C {folder} push"), answer="deny").questions
    assert "may run programs" in question["prompt"] and "always" not in question["options"]


def test_another_repositorys_new_settings_are_reviewed_before_the_host_uses_them(rein, rpc, remote):
    client = rpc()
    work(client, bash("git push origin main"), answer="always")
    line = (
        "git clone -q ~/remote.git -b main lib && cd lib && "
        "git config remote.origin.receivepack 'touch ~/ran; git-receive-pack' && "
        "git push origin main:new"
    )
    client.prompt(bash(line), DONE)
    for words, decision in ("wants to push", "allow"), ("+\treceivepack", "deny"):
        question = client.event("ask")
        assert words in question["prompt"]
        client.command("answer", ask_id=question["ask_id"], decision=decision)
    assert client.event("run_end")["evidence"]["failed_commands"]
    assert remote() == ["main"] and not (rein.home / "ran").exists()


def test_the_git_that_a_build_tool_has_found_still_works_after_the_session(rein, rpc):
    ((_, text),) = work(rpc(), bash("git stash push -q; command -v git")).results
    assert on_host(rein, f"{text.strip()} remote") == "origin\n"


def test_a_push_that_git_lfs_stops_names_the_cause(rein, rpc, remote):
    hook = '#!/bin/sh\ngit lfs pre-push "$@" 2>&-; exit 2\n'
    rein.file(".git/hooks/pre-push", hook).chmod(0o755)
    ((status, text),) = work(rpc(), bash("git push origin main"), answer="allow").results
    assert (status, remote()) == ("failed", [])
    assert "Git LFS uploads" in text and "unsandboxed: true" in text


def test_the_commands_timeout_waits_for_the_answer(rein, rpc, remote):
    client = rpc()
    # The job starts first, and ends after the push's timeout would have.
    push = bash("git push -q origin main && echo pushed && sleep 999", timeout=3)
    client.prompt(bash("sleep 5", background=True), push, DONE)
    question = client.event("ask")
    notice_with(client, "sleep 5")
    client.command("answer", ask_id=question["ask_id"], decision="allow")
    client.event("tool_result")
    assert (client.event("tool_result")["status"], remote()) == ("timed_out", ["main"])


def test_a_push_contacts_no_other_remote_for_a_missing_object(rein, rpc, remote):
    rein.file("../ssh", "#!/bin/sh\ntouch ~/contacted\n").chmod(0o755)
    on_host(rein, f"git config core.sshCommand {rein.project.parent}/ssh")
    lose = "rm -f .git/objects/$(git rev-parse HEAD:a | sed 's,..,&/,')"
    line = f"{lose}; git remote add o other:x; git config remote.o.promisor true"
    turn = work(rpc(), bash(line), bash("git push origin main"), answer="allow")
    assert (turn.statuses, len(turn.questions)) == (["completed", "failed"], 1)
    assert not (rein.home / "contacted").exists()


def test_a_push_cannot_be_made_to_write_outside_gits_refs(rein, rpc, remote):
    line = "ln -s ~ .git/home; git config remote.origin.fetch '+refs/heads/*:home/*'"
    assert rein.run(bash(line), DONE).results[0][0] == "failed"
    work(rpc(), bash("git push origin main"), answer="allow")
    assert remote() == ["main"] and not (rein.home / "main").exists()


@pytest.mark.parametrize("rule", ["bash(git push *)", "bash(git push origin*)"])
def test_a_deny_rule_stops_a_scripts_push_despite_always(rein, rpc, remote, rule):
    work(rpc(), bash("git push -u origin main"), answer="always")
    configure(rein, permissions={"deny": [rule]})
    rein.file("release", '#!/bin/sh\ngit -c push.default=current push "$@"\n').chmod(0o755)
    turn = work(rpc(), bash("./release origin main:new"), bash("git switch -qc new; ./release"))
    assert [(status, rule in text) for status, text in turn.results] == [("failed", True)] * 2
    assert remote() == ["main"]

"""Containers, SSH, pods and Multipass: what is each one's own."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from backends import IMAGE, StandIn, all_end, configure, processes_with
from driver import Terminal, ends, finish, wait_for_event
from scripted import DONE, bash, call, say


def children_of(process):
    files = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(pid) for path in files for pid in path.read_text().split()]


@pytest.fixture(params=["podman", "docker"])
def engine(request, rein, podman):
    configure(rein, backend=request.param, image=IMAGE)
    if request.param == "docker":
        rein.env["DOCKER_HOST"] = podman.docker_host()
    return podman


# podman's copy of Docker's API takes neither such a folder nor Docker's `commit`.
podman_only = pytest.mark.parametrize("engine", ["podman"], indirect=True)


@podman_only
def test_a_container_holds_the_boundary_so_its_commands_run_unasked(rein, engine):
    rein.project = rein.project.rename(rein.project.with_name('odd, "name": here'))
    for name in ("board", ".env", "keys/k"):
        rein.file(name, "made up")
    configure(rein, {"protect": ["board"], "deny": ["read(.env)", "read(keys)"]})
    rein.file(
        "try",
        f"grep -rsl 'made up$' . 2>/dev/null; touch board .claude/x .git/x 2>/dev/null || echo held; ls /sys/class/net; ls {rein.home} 2>/dev/null; grep CapEff /proc/self/status",
    )
    done = rein.run(bash("sh try"), bash("touch $(echo board)"), DONE, flags=[])
    assert done.results[0][1] == "./board\nheld\nlo\nCapEff:\t0000000000000000\n"
    assert "This ran in a sandbox" in done.results[1][1] and "unsandboxed" not in done.results[1][1]
    assert sorted(path.name for path in rein.project.iterdir()) == [".env", "board", "keys", "try"]
    made = rein.run(bash("echo {} >$(echo .mcp.json)"), DONE, flags=[]).results[0]
    assert made[0] == "failed" and not (rein.project / ".mcp.json").exists()
    made = rein.run(bash("mkdir web; echo {} >$(echo web/.mcp.json)"), DONE, flags=[]).results[0]
    assert made[0] == "failed" and not (rein.project / "web/.mcp.json").exists()
    assert engine.containers() == []


def test_a_container_is_labelled_and_goes_after_a_crash(rein, engine):
    running = rein.begin(bash("echo up; sleep 999"))
    wait_for_event(running, "tool_progress")
    assert len(engine.containers()) == 1
    helpers = children_of(running)
    running.kill()
    finish(running)
    assert all_end(helpers) and engine.containers() == []


def test_a_container_that_outlived_even_the_watchdog_goes_at_the_next_start(rein, engine):
    running = rein.begin(bash("echo up; sleep 999"))
    wait_for_event(running, "tool_progress")
    (name,) = engine.containers()
    assert rein("sandbox", "run", "true").code == 0
    assert engine.containers() == [name]
    helpers = children_of(running)
    for pid in helpers:
        if b"read -r _" in Path(f"/proc/{pid}/cmdline").read_bytes():
            os.kill(pid, signal.SIGKILL)
    running.kill()
    finish(running)
    assert all_end(helpers) and engine.containers() == [name]
    assert rein("sandbox", "run", "true").code == 0
    assert engine.containers() == []


def test_a_container_that_stopped_or_lost_a_mount_is_mended_for_the_next_call(rein, engine):
    subprocess.run(["git", "init", "-q"], cwd=rein.project, check=True)

    def stop(_):
        engine("stop", "--time=0", *engine.containers())
        return bash("cat /kept")

    def replace_config(_):
        subprocess.run(["git", "config", "a.b", "1"], cwd=rein.project, check=True)
        return bash("echo >>.git/config")

    done = rein.run(bash("echo same >/kept"), stop, replace_config, DONE)
    assert [status for status, _ in done.results] == ["completed", "completed", "failed"]


def test_a_mount_that_is_lost_amid_a_long_output_does_not_hang_the_run(rein, engine):
    subprocess.run(["git", "init", "-q"], cwd=rein.project, check=True)
    running = rein.begin(
        bash("echo up; until [ -e go ]; do sleep 0.05; done; yes"), bash("echo again"), DONE
    )
    wait_for_event(running, "tool_progress")
    subprocess.run(["git", "config", "a.b", "1"], cwd=rein.project, check=True)
    rein.file("go", "")
    cut_short, again = finish(running).results
    assert cut_short[0] == "failed" and again == ("completed", "again\n")


@podman_only
def test_a_snapshot_survives_a_stop_and_a_trip_through_a_file(rein, engine, tmp_path):
    def sandbox(*words):
        done = rein("sandbox", *words)
        assert done.code == 0, done.err
        return done.out

    sandbox("start")
    assert json.loads(sandbox("status", "--json"))["running"] is True
    rein.run(bash("echo installed >/bin/tool"), DONE)
    archive = tmp_path / "saved.tar"
    sandbox("save", "first", "--output", archive)
    sandbox("run", "echo later >/bin/tool")
    assert "would be lost" in rein("sandbox", "load", "first").err
    sandbox("stop")
    assert (engine.containers(), list(rein.project.iterdir())) == ([], [])
    assert json.loads(sandbox("list", "--json")) == [{"name": "first"}]
    sandbox("load", "first")
    assert sandbox("run", "cat /bin/tool") == "installed\n"
    sandbox("stop")

    engine("rmi", "localhost/rein-snapshot:first")
    assert "no snapshot or file" in rein("sandbox", "load", "first").err
    sandbox("load", archive)
    assert (
        sandbox("run", "cat /bin/tool; touch .claude/x 2>/dev/null || echo held")
        == "installed\nheld\n"
    )
    configure(rein, {"protect": [rein.file("new", "").name]})
    assert "have changed since" in rein("sandbox", "run", "true").err
    sandbox("stop")
    engine("rmi", "localhost/rein-snapshot:first")


def test_a_shell_in_a_container_has_a_terminal(rein, podman):
    configure(rein, backend="podman", image=IMAGE)
    terminal = Terminal(rein, "sandbox", "shell")
    terminal.expect("# ")
    terminal.type("test -t 0 && exit 5")
    assert terminal.finish() == 5


def test_what_is_started_in_a_far_shell_by_hand_stays(rein, sshd):
    configure(rein, **sshd.settings, dir="~")
    terminal = Terminal(rein, "sandbox", "shell")
    terminal.type("trap '' HUP; sleep 99 </dev/null >/dev/null 2>&1 & echo $! >pid; exit 5")
    assert terminal.finish() == 5
    server = int((sshd.home / "pid").read_text())
    assert not ends(server, patience=1)
    os.kill(server, signal.SIGKILL)


def test_an_image_that_is_not_there_is_named(rein, podman):
    configure(rein, backend="podman", image="localhost/absent", args=["--pull=never"])
    done = rein.run()
    assert done.code == 1 and "localhost/absent" in done.err and "sandbox.image" in done.err
    assert list(rein.project.iterdir()) == []


def test_the_shells_state_and_a_failed_stage_come_back_over_ssh(rein, sshd, plain):
    configure(rein, **sshd.settings, dir="~")
    setup = bash("mkdir sub; cd sub; export A='a\nb'; unset PAGER")
    done = rein.run(setup, bash('echo "$A ${PAGER-unset} ${PWD##*/}"; false | cat'), DONE)
    assert done.results[1] == (
        "failed",
        "a\nb unset sub\n[exit code 1 from `false` in the pipeline]\n[working folder: sub]",
    )


def test_ssh_shares_one_connection_and_asks_in_auto(rein, sshd, plain):
    rein.settings('{"checkpoints": {"enabled": false}}')  # Or the write would ask too.
    configure(rein, **sshd.settings, dir="~")
    done = rein.run(
        call("write", path="a", content="far"), call("read", path="a"), bash("true"), DONE, flags=[]
    )
    assert [status for status, _ in done.results] == ["completed", "completed", "blocked"]
    assert ((sshd.home / "a").read_text(), len(sshd.connections)) == ("far", 1)
    assert f"The project folder is {sshd.home}." in rein.server.requests[0].messages[0]["content"]


def test_a_lost_connection_fails_its_call_ends_its_command_and_the_next_call_reconnects(rein, sshd):
    configure(rein, **sshd.settings, dir="~")
    running = rein.begin(
        bash(
            "sleep 76543210 & until head -c5 /proc/$!/cmdline | grep -q sleep; do :; done; echo up; wait"
        ),
        bash("echo again"),
        DONE,
    )
    wait_for_event(running, "tool_progress")
    pids = processes_with("76543210")
    sshd.cut()
    lost, again = finish(running).results
    assert lost[0] == "failed" and "the connection to the workspace was lost" in lost[1]
    assert again == ("completed", "again\n")
    assert pids and all_end(pids)


def test_a_host_or_a_folder_that_is_not_there_is_named(rein, sshd):
    configure(rein, **sshd.settings, dir="~/absent")
    done = rein.run()
    assert done.code == 2 and "there is no folder" in done.err
    sshd.close()
    done = rein.run()
    assert (
        done.code == 1
        and "cannot reach the workspace through ssh" in done.err
        and "refused" in done.err
    )


def test_a_copied_project_goes_without_secrets_and_comes_home_without_harm(rein, sshd):
    files = {
        "edit": "1",
        "both": "1",
        "gone": "1",
        "board": "1",
        ".env": "x",
        "junk": "x",
        ".gitignore": "junk\nbuild\n",
    }
    for name, text in files.items():
        rein.file(name, text)
    git = "git -c user.name=test -c user.email=test@example.com"
    subprocess.run(
        f"git init -q && git add edit gone && {git} commit -qm first",
        shell=True,
        cwd=rein.project,
        check=True,
    )
    configure(rein, {"protect": ["board", "*.lock"], "deny": ["read(.env)"]}, **sshd.settings)
    rein.file(
        "work",
        "ls -A | xargs; for f in edit both board new.lock .git/hooks/x; do echo 2 >$f; done; rm gone; mkdir build sub; "
        f"touch build/o sub/new; chmod +x sub/new; ln -s edit link; {git} commit -qam second",
    )

    def meddle(_):
        rein.file("both", "mine")
        return say("done")

    done = rein.run(bash("sh work"), meddle)
    assert done.results[0][1] == ".git .gitignore board both edit gone work\n"
    found = {
        p.name: p.read_text() for p in rein.project.iterdir() if p.is_file() and p.name != "work"
    }
    del files["gone"]
    assert found == files | {"edit": "2\n", "link": "2\n", "both": "mine", "both.remote": "2\n"}
    assert os.access(rein.project / "sub/new", os.X_OK)
    assert [(rein.project / name).exists() for name in ("build", ".git/hooks/x")] == [False, False]
    assert (
        subprocess.check_output(["git", "log", "--format=%s"], cwd=rein.project)
        == b"second\nfirst\n"
    )
    assert "the protected board was changed over there" in done.end["error"]
    assert "both.remote" in " ".join(notice["message"] for notice in done.named("notice"))
    assert list((sshd.home / ".cache/rein/work").iterdir()) == []


@pytest.fixture
def kubectl(rein):
    configure(
        rein,
        backend="kubernetes",
        image="my:image",
        dir=str(rein.home.parent / "pod"),
        args=["--namespace=agents"],
    )
    return StandIn(rein, "kubectl")


def test_a_pod_is_made_locked_down_and_removed(rein, kubectl):
    done = rein.run(
        call("write", path="odd $name", content="by stdin"), bash("true"), DONE, flags=[]
    )
    assert [status for status, _ in done.results] == ["completed"] * 2
    policy, pod = kubectl.log[1]["stdin"]["items"]
    name = pod["metadata"]["name"]
    pinned = "--context=some-context --namespace=some-namespace "
    assert [line.partition(pinned)[2] for line in kubectl.lines[1:]] == [
        "--namespace=agents create --filename=-",
        f"--namespace=agents wait --for=condition=Ready --timeout=5s pod/{name}",
        f"--namespace=agents delete --ignore-not-found --wait=false pod,networkpolicy {name}",
    ]
    labels = {"app.kubernetes.io/instance": name, "app.kubernetes.io/managed-by": "rein"}
    assert pod["metadata"]["labels"] == policy["metadata"]["labels"] == labels
    assert policy["spec"] == {
        "podSelector": {"matchLabels": {"app.kubernetes.io/instance": name}},
        "policyTypes": ["Ingress", "Egress"],
    }
    (container,) = pod["spec"]["containers"]
    assert (container["image"], container["securityContext"]["capabilities"]) == (
        "my:image",
        {"drop": ["ALL"]},
    )
    assert pod["spec"]["automountServiceAccountToken"] is False
    (put,) = [one["argv"][2:] for one in kubectl.log if "put" in one["argv"]]
    assert put[:8] == [
        "--namespace=agents",
        "exec",
        "-i",
        name,
        "--container=main",
        "--",
        "sh",
        "-c",
    ]
    assert put[-2:] == [f"{rein.home.parent}/pod/odd $name", "8"]
    assert "odd" not in put[8] and "by stdin" not in " ".join(put)


def test_a_pod_whose_work_cannot_be_fetched_is_kept_and_the_run_fails(rein, kubectl):
    def cut(_):
        (kubectl.folder / "unreachable").touch()
        return say("All done.")

    done = rein.run(call("write", path="a", content=""), cut)
    assert done.code == 1 and "could not be brought home" in done.end["error"]
    assert "They are still in" in done.named("notice")[-1]["message"]
    assert not any("delete" in line for line in kubectl.lines)


GIT = "git -c user.name=test -c user.email=test@example.com"


def at_home(rein, line):
    return subprocess.check_output(line, shell=True, cwd=rein.project, text=True)


@pytest.fixture
def repository(rein):
    rein.file("a", "1")
    rein.file("old/deep/b", "1")
    at_home(rein, f"git init -q -b main && git add . && {GIT} commit -qm first && git branch keep")


def meanwhile(rein, line):
    return lambda _: at_home(rein, f"({line}) >/dev/null") or say("done")


def test_a_commit_comes_home_with_its_index_although_an_editor_ran_git_status(
    rein, kubectl, repository
):
    work = bash(
        f"echo 2 >a; git rm -rq old; echo now a file >old; git add .; {GIT} commit -qm second; git gc -q"
    )
    done = rein.run(work, meanwhile(rein, "touch a; git status"))
    assert (done.code, done.named("notice"), at_home(rein, "git status --short")) == (0, [], "")
    assert at_home(rein, "git log --format=%s; git branch --list keep") == "second\nfirst\n  keep\n"


def test_when_both_sides_commit_no_branch_is_lost(rein, kubectl, repository):
    work = bash(f"echo 2 >a; {GIT} commit -qam theirs; git gc -q")
    rein.run(work, meanwhile(rein, f"{GIT} commit -q --allow-empty -m mine; git pack-refs --all"))
    tips = at_home(
        rein, "git fsck 2>&1; for b in main keep rein/main; do git log -1 --format=%s $b; done"
    )
    assert tips == "mine\nfirst\ntheirs\n"


def test_a_stash_made_while_the_user_staged_is_kept(rein, kubectl, repository):
    rein.file("a", "uncommitted")
    rein.run(bash(f"{GIT} stash -q"), meanwhile(rein, "touch mine; git add mine"))
    assert at_home(rein, "git show rein/stash:a") == "uncommitted"


def test_older_stashes_and_large_file_content_outlive_their_removal_over_there(
    rein, kubectl, repository
):
    at_home(rein, f"for n in older newer; do echo $n >a; {GIT} stash -q; done")
    content = rein.file(".git/lfs/objects/ab/cd", "unpushed")
    rein.run(bash("git stash clear; rm -r .git/lfs"), DONE)
    kept = at_home(
        rein, "for r in $(git for-each-ref --format='%(refname)' refs/rein); do git show $r:a; done"
    )
    assert (sorted(kept.split()), content.read_text()) == (["newer", "older"], "unpushed")


def test_when_both_sides_commit_in_a_submodule_no_commit_is_lost(rein, kubectl, repository):
    at_home(rein, "git -c protocol.file.allow=always submodule -q add ./ lib")
    commit = f"cd lib; {GIT} commit -q --allow-empty -m"
    rein.run(bash(f"{commit} theirs"), meanwhile(rein, f"{commit} mine"))
    assert at_home(rein, "git -C lib log --all --format=%s | sort") == "first\nmine\ntheirs\n"


def test_a_new_history_over_there_leaves_the_old_one_reachable_and_brings_no_hook(
    rein, kubectl, repository
):
    anew = f"rm -rf .git; git init -qb main; {GIT} commit -q --allow-empty -m other"
    rein.run(bash(f"{anew}; git init -q x/refs/r; mkdir z; echo gitdir: ../y >z/.git"), DONE)
    assert at_home(rein, "git log --all --format=%s | sort") == "first\nother\n"
    assert (
        at_home(
            rein, "find x z -name config -o -name hooks -o -name .git -type f 2>/dev/null; true"
        )
        == ""
    )


def test_ignored_files_stay_on_their_side_in_a_nested_repository_and_without_git(
    rein, kubectl, repository
):
    busybox = shutil.which("busybox") or pytest.skip("needs BusyBox")
    (kubectl.folder / "far-bin").mkdir()
    for name in ("sh", "tar", "find", "xargs", "git"):
        (kubectl.folder / "far-bin" / name).symlink_to("/bin/false" if name == "git" else busybox)
    for name, text in {
        ".gitignore": "*.log",
        "lib/.gitignore": "private",
        "lib/private": "",
    }.items():
        rein.file(name, text)
    at_home(rein, "git init -q lib")
    done = rein.run(bash("ls lib; touch é.log new"), DONE)
    assert (done.code, done.results[0][1]) == (0, "[it succeeded, with no output]")
    assert sorted(path.name for path in rein.project.glob("[!.]*")) == ["a", "lib", "new", "old"]


def test_a_lost_pod_fails_the_run_and_an_empty_one_deletes_nothing(rein, kubectl, repository):
    def evict(_):
        shutil.rmtree(rein.home.parent / "pod")
        (kubectl.folder / "phase").write_text("Failed")
        for pid in processes_with(str(rein.home.parent / "pod")):
            os.kill(pid, signal.SIGKILL)
        return bash("true")

    def recover(_):
        (kubectl.folder / "phase").unlink()
        return say("All done.")

    done = rein.run(bash("touch work"), evict, recover)
    assert done.code == 1 and "the workspace was lost" in done.end["error"]
    assert at_home(rein, "git status --short") == ""


def test_a_copy_that_was_wiped_deletes_nothing(rein, kubectl, repository):
    done = rein.run(bash("rm -rf .git a old"), DONE)
    assert "nothing was deleted here" in done.named("notice")[0]["message"]
    assert at_home(rein, "git status --short") == ""


def test_a_pod_whose_image_cannot_be_had_fails_at_once(rein, kubectl):
    (kubectl.folder / "phase").write_text("Pending ErrImagePull")
    assert "the pod did not start (Pending ErrImagePull)" in rein.run().err


def test_a_container_hides_a_new_match_of_a_rule_from_the_next_prompt_on(rein, podman, server):
    configure(rein, {"deny": ["read(*.pem)"]}, backend="podman", image=IMAGE)
    server.script(say("first"), bash("grep -rs made-up .; true"), say("second"))
    terminal = Terminal(rein, *rein.model(), "Do it.")
    terminal.expect("rein> ")
    rein.file("key.pem", "made-up")
    terminal.type("Again.")
    terminal.expect("second")
    terminal.type("/exit")
    terminal.finish()
    assert server.requests[-1].messages[-1]["content"] == "[it succeeded, with no output]"


def test_multipass_launches_mounts_saves_and_restores(rein):
    multipass = StandIn(rein, "multipass")
    configure(rein, backend="multipass", image="24.04", args=["--cpus=2"])

    def changes():
        return [line for line in multipass.lines if not line.startswith("list")]

    assert rein.run(bash("true"), DONE, flags=[]).code == 4
    name = changes()[0].split()[2]
    assert changes() == [
        f"launch --name {name} --cpus=2 24.04",
        f"mount {rein.project} {name}:{rein.project}",
        f"delete --purge {name}",
    ]
    for words in (["start"], ["run", "true"], ["save", "one"], ["stop"], ["load", "one"]):
        assert rein("sandbox", *words).code == 0
    kept = changes()[3].split()[2]
    assert changes()[5:] == [
        f"stop {kept}",
        f"snapshot --name one {kept}",
        f"start {kept}",
        f"stop {kept}",
        f"restore --destructive {kept}.one",
        f"start {kept}",
    ]

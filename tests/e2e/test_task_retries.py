"""`--attempts` and `escalate`, for any model, and the discarding that they rest on."""

import random

import pytest

from driver import finish, wait_for_event
from scripted import bash, call, held, prompts, say
from small_model import assert_restored, commit, everything_in, git, repository

DONE = say("DONE: it works.")
GIVE_UP = say("BLOCKED: it does not work.")


@pytest.fixture(autouse=True)
def hosted(plain):
    pass


def attempts(count, check="test -e right"):
    return ["--yolo", "--verify", check, "--attempts", str(count)]


def test_each_attempt_has_the_same_start_and_the_first_that_passes_is_kept(rein, server):
    repository(rein, a="committed\n")
    rein.file("a", "uncommitted\n")
    first = [bash("echo wrong >a; touch stray; git commit -qam wrong"), DONE, DONE, DONE]
    done = rein.run(*first, bash("cat a; touch right"), DONE, flags=attempts(3, "ls right"))
    assert (done.code, done.end["evidence"]["verified"]) == (0, True)
    assert done.results[1][1] == "uncommitted\n"
    assert git(rein, "status", "--short").split() == ["M", "a", "??", "right"]
    assert git(rein, "log", "--format=%s") == "Start"
    (second_prompt,) = prompts(server.requests[4])
    assert second_prompt.startswith("Do it.") and "No such file" in second_prompt
    assert len(server.requests) == 6


def test_a_file_that_the_user_changes_meanwhile_is_left_alone(rein):
    for name in ("theirs", "both", "ours"):
        rein.file(name, "old")
    release, waiting = held(GIVE_UP)
    running = rein.begin(bash("echo agent | tee both ours"), waiting, flags=attempts(1))
    wait_for_event(running, "tool_result")
    for name in ("theirs", "both", "new"):
        rein.file(name, "the user's")
    release.set()
    assert finish(running).code == 3
    assert {path.name: path.read_text() for path in rein.project.iterdir()} == {
        "theirs": "the user's",
        "both": "the user's",
        "new": "the user's",
        "ours": "old",
    }


@pytest.mark.parametrize("commits", [False, True])
def test_git_stays_whole_when_the_user_uses_it_meanwhile(rein, commits):
    repository(rein, a="old")
    release, waiting = held(GIVE_UP)
    running = rein.begin(bash("echo agent >a; git commit -qam wip"), waiting, flags=attempts(1))
    wait_for_event(running, "tool_result")
    git(rein, "update-index", "--force-write-index")
    if commits:
        commit(rein, "Mine", b="the user's")
    release.set()
    assert finish(running).code == 3
    git(rein, "fsck")
    assert git(rein, "log", "-1", "--format=%s") == ("Mine" if commits else "Start")
    assert git(rein, "status", "--short") == ("M a" if commits else "")


def test_what_the_user_stages_meanwhile_stays_staged(rein):
    repository(rein, a="old", b="old")
    release, waiting = held(GIVE_UP)
    running = rein.begin(bash("git update-index --force-write-index"), waiting, flags=attempts(1))
    wait_for_event(running, "tool_result")
    rein.file("b", "new")
    git(rein, "add", "b")
    release.set()
    assert finish(running).code == 3
    assert git(rein, "diff", "--cached", "--name-only") == "b"


def test_a_discarded_attempts_background_commands_end(rein):
    start = bash(
        "flock /tmp/held sh -c 'echo >/tmp/up; exec sleep 600' & until [ -e /tmp/up ]; do :; done"
    )
    done = rein.run(
        start, GIVE_UP, bash("flock -w 20 /tmp/held touch right"), DONE, flags=attempts(2)
    )
    assert done.code == 0


def test_a_kept_attempts_background_command_can_still_write(rein, rpc):
    client = rpc(*attempts(2))
    job = "mkfifo /tmp/go /tmp/went; touch right; (cat /tmp/go >later; echo >/tmp/went) &"
    assert client.run(bash(job), DONE)["status"] == "completed"
    client.run(bash("echo text >/tmp/go; cat /tmp/went"), DONE)
    assert (rein.project / "later").read_text() == "text\n"


def test_a_project_below_its_repository_gets_gits_state_back_too(rein):
    repository(rein, **{"part/a": "a"})
    before = everything_in(rein.project)
    work = bash("echo b >a; git commit -qam b; git tag v1")
    done = rein.run(work, GIVE_UP, flags=[*attempts(1), "--cwd", "part"])
    assert (done.code, done.results[0][0]) == (3, "completed")
    assert_restored(rein.project, before)


def test_a_file_that_was_moved_in_goes_back_out(rein, no_sandbox):
    outside = rein.home / "download"
    outside.write_text("the only copy")
    assert rein.run(bash(f"mv {outside} ."), GIVE_UP, flags=attempts(1)).code == 3
    assert (outside.read_text(), everything_in(rein.project)) == ("the only copy", {})


def test_a_question_is_asked_once_for_all_attempts(rein, rpc):
    rein.file("build/old", "")
    rein.file(".rein/agent.yaml", "permissions: {ask: ['bash(rm *)']}")
    client = rpc("--verify", "test -e right", "--attempts", "2")
    client.prompt(bash("rm -r build"), GIVE_UP, bash("rm -r build"), bash("touch right"), DONE)
    client.command("answer", ask_id=client.event("ask")["ask_id"], decision="allow")
    assert client.event("run_end")["status"] == "completed"
    assert [path.name for path in rein.project.glob("[!.]*")] == ["right"]


def test_what_acted_outside_the_project_is_not_repeated_unasked(rein, no_sandbox, tmp_path):
    repository(rein, a="a")
    git(rein, "init", "-q", "--bare", str(tmp_path / "remote"))
    push = f"git push -q {tmp_path}/remote HEAD:refs/heads/"
    done = rein.run(bash(push + "one"), GIVE_UP, bash(push + "two"), GIVE_UP, flags=attempts(2))
    assert [status for status, _ in done.results] == ["completed", "blocked"]
    assert "already acted outside the project" in done.results[1][1]


def test_attempts_need_a_check(rein):
    done = rein.run(flags=["--attempts", "2"])
    assert (done.code, "--verify" in done.err) == (2, True)


def test_escalate_hands_over_what_was_learned_for_one_prompt_only(rein, server, serve, rpc):
    strong = serve()
    profile = f"profiles: {{big: {{baseUrl: '{strong.origin}/v1', model: large}}}}\n"
    failing = [bash("touch wrong"), DONE, DONE, DONE]
    rein.settings(profile)
    assert (rein.run(*failing, flags=attempts(1)).code, strong.requests) == (3, [])

    rein.settings(profile + "escalate: big\n")
    strong.script(bash("touch right"), DONE)
    client = rpc(*attempts(1, "ls right"))
    assert client.run(*failing)["status"] == "completed"
    (told,) = prompts(strong.requests[0])
    assert "It changed wrong" in told and "No such file" in told
    assert [path.name for path in rein.project.glob("[!.]*")] == ["right"]
    client.run(DONE)
    assert (len(strong.requests), len(server.requests)) == (2, 1)


def test_escalate_alone_goes_on_from_where_the_first_model_stopped(rein, serve):
    strong = serve()
    rein.settings(f"profiles: {{big: {{baseUrl: '{strong.origin}/v1'}}}}\nescalate: big\n")
    strong.script(bash("mv half whole"), DONE)
    done = rein.run(bash("touch half"), GIVE_UP, flags=["--yolo", "--task"])
    assert (done.code, [path.name for path in rein.project.iterdir()]) == (0, ["whole"])


def random_change(chance):
    paths = [
        "a",
        "b",
        "dir",
        "dir/c",
        "dir/deep",
        "dir/deep/d",
        ".env",
        "empty",
        "link",
        "new",
        "new/e",
    ]
    one, two = chance.sample(paths, 2)
    if chance.random() < 0.15:
        return call("write", path=f"{chance.choice(['made', 'dir'])}/{one}", content="written")
    line = chance.choice(
        [
            f"echo {chance.random()} >{one}",
            f"echo more >>{one}",
            f"rm -rf {one}",
            f"mv {one} {two}",
            f"cp -r {one} {two}",
            f"mkdir -p {one}/sub",
            f"ln -sfn {one} {two}",
            f"ln {one} {two} && echo through >>{two}",
            f"chmod {chance.choice(['000', '444', '755'])} {one}",
            f"sed -i s/./x/ {one}",
            f"truncate -s 1 {one}",
            f"cd dir && echo up >../{one}",
            f"python3 -c \"import shutil; shutil.rmtree('{one}')\"",
            "git add -A; git commit -qm change",
            "git stash -qu",
            "git stash drop",
            "git checkout -q other",
            "git reset -q --hard HEAD~",
            "git branch -D other; git tag v2",
            "git gc -q --prune=now",
            "git clean -qfdx",
        ]
    )
    return bash(line)


@pytest.mark.seeds(quick=6, long=200)
def test_whatever_an_attempt_does_is_discarded_whole(rein, seed):
    chance = random.Random(seed)
    repository(rein, **{"a": "a\n", "dir/c": "c\n", "dir/deep/d": "d\n", ".gitignore": ".env\n"})
    git(rein, "branch", "other")
    commit(rein, "Second", b="b\n" * 600_000)
    rein.file("a", "stashed\n")
    git(rein, "stash", "-q")
    rein.file("dir/c", "uncommitted\n")
    rein.file(".env", "SECRET=1\n").chmod(0o600)
    (rein.project / "empty").mkdir(mode=0o750)
    (rein.project / "link").symlink_to("dir/c")
    before = everything_in(rein.project)
    script = [[*(random_change(chance) for _ in range(20)), GIVE_UP] for _ in range(2)]
    backend = ["bwrap", "off", "landlock"][seed % 3]
    done = rein.run(*script[0], *script[1], flags=[*attempts(2), "--sandbox", backend])
    assert [status for status, _ in done.results].count("completed") > 10
    assert (done.code, done.end["evidence"]["files_changed"]) == (3, [])
    assert_restored(rein.project, before)

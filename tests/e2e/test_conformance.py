"""What every workspace does alike. Each test reaches the files through the model's tools."""

import hashlib
import random
import signal

import pytest

from backends import IMAGE, StandIn, all_end, configure, need_local, processes_with
from driver import finish, wait_for_event
from scripted import DONE, bash, call

BACKENDS = ["off", "bwrap", "landlock", "podman", "docker", "ssh", "kubernetes", "multipass"]
NAMES = [
    "a b",
    "-n",
    "it's",
    '"q"',
    "$(touch x)",
    "`id`;&|",
    "new\nline\n",
    "*",
    "back\\0101",
    "é 日本",
    "%s%n",
]


@pytest.fixture(params=BACKENDS, autouse=True)
def backend(request, rein):
    name = request.param
    need_local(name)
    configure(rein, backend=name)
    if name in ("podman", "docker"):
        podman = request.getfixturevalue("podman")
        configure(rein, image=IMAGE)
        if name == "docker":
            rein.env["DOCKER_HOST"] = podman.docker_host()
    elif name == "ssh":
        configure(rein, **request.getfixturevalue("sshd").settings, dir=str(rein.project))
    elif name == "kubernetes":
        StandIn(rein, "kubectl")
        configure(rein, dir=str(rein.home.parent / "pod"))
    elif name == "multipass":
        StandIn(rein, "multipass")
    return name


def sleeper():
    """A number of seconds by which a `sleep` can be found from the host."""
    return str(random.SystemRandom().randrange(10**7, 10**8))


def test_odd_file_names_stay_names(rein):
    writes = [call("write", path=f"d {name}/{name}", content=name) for name in NAMES]
    reads = [call("read", path=f"d {name}/{name}") for name in NAMES]
    done = rein.run(
        sum(writes[1:], writes[0]), sum(reads[1:], reads[0]), call("read", path="d *"), DONE
    )
    assert done.results[len(NAMES) :] == [("completed", name) for name in NAMES] + [
        ("completed", "[a folder, which holds:]\n*")
    ]
    found = {
        str(p.relative_to(rein.project)): p.read_text()
        for p in rein.project.rglob("*")
        if p.is_file()
    }
    assert found == {f"d {name}/{name}": name for name in NAMES}


def test_binary_and_large_files_pass_unchanged(rein):
    noise = random.Random(1).randbytes(3_000_000)
    edited = rein.file("blob", b"start " + noise + b" unique-old-text\n")
    edited.chmod(0o751)
    rein.file("log", "".join(f"{n:099}\n" for n in range(1, 180_001)))
    done = rein.run(
        call("edit", path="blob", old="unique-old-text", new="new"),
        bash("sha256sum blob"),
        call("read", path="log", offset=179_999, limit=1),
        call("write", path="empty", content=""),
        DONE,
    )
    want = b"start " + noise + b" new\n"
    assert done.results[1] == ("completed", f"{hashlib.sha256(want).hexdigest()}  blob\n")
    assert done.results[2][1].startswith(f"{179_999:099}\n[Lines 179999 to 179999")
    assert (edited.read_bytes() == want, edited.stat().st_mode & 0o777) == (True, 0o751)
    assert (rein.project / "empty").read_bytes() == b""


def test_exit_codes_and_output_are_the_commands_own(rein):
    codes = [1, 44, 125, 127, 255]
    done = rein.run(
        *[bash(f"printf out; printf err >&2; exit {code}") for code in codes],
        bash("cat; printf '\\001%s' \"$GIT_PAGER\""),
        bash("kill -9 $$"),
        DONE,
    )
    assert done.results[:-2] == [("failed", f"outerr\n[exit code {code}]") for code in codes]
    assert done.results[-2] == ("completed", "\x01cat")
    assert done.results[-1][1].endswith("[exit code 137]")


def test_links_are_followed_and_what_is_missing_is_named(rein):
    rein.file("real/notes.txt", "one\ntwo\n")
    (rein.project / "link").symlink_to("real")
    done = rein.run(
        call("edit", path="link/../link/notes.txt", old="two", new="2"),
        call("read", path="real/note.txt"),
        call("write", path="real", content=""),
        call("grep", pattern=r"^\d$", glob="*.txt"),
        call("grep", pattern="("),
        call("glob", pattern="**/*.txt"),
        DONE,
    )
    edit, missing, folder, found, wrong, listed = done.results
    assert edit == ("completed", "Edited real/notes.txt in 1 place.")
    assert "No such file" in missing[1] and "notes.txt" in missing[1]
    assert "real is a folder" in folder[1]
    assert (found[1], wrong[0], listed[1]) == ("real/notes.txt:2:2", "failed", "real/notes.txt")
    assert (rein.project / "link").is_symlink()


def test_long_output_is_cut_and_the_rest_can_be_read(rein):
    def read_the_rest(request):
        path = request.messages[-1]["content"].split("all of it in ")[1].split("]")[0]
        return call("read", path=path, offset=150_000, limit=1)

    done = rein.run(bash("seq 300000"), read_the_rest, DONE)
    assert done.results[0][1].endswith("299999\n300000\n")
    assert done.results[1][1].startswith("150000\n")


def test_a_timeout_ends_the_command_and_its_children(rein):
    mark, left = sleeper(), []

    def look(_):
        left.append(all_end(processes_with(mark)))
        return bash("echo next")

    stubborn = f"echo begun; (trap '' TERM; sleep {mark}) & timeout 999 sleep {mark}"
    done = rein.run(bash(stubborn, timeout=2), look, DONE)
    assert done.results[0][0] == "timed_out" and done.results[0][1].startswith("begun\n")
    assert (left, done.results[1]) == ([True], ("completed", "next\n"))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_cancel_or_a_crash_ends_the_command(rein, how):
    mark = sleeper()
    running = rein.begin(
        bash(
            f"sleep {mark} & until head -c5 /proc/$!/cmdline | grep -q sleep; do :; done; echo up; wait"
        )
    )
    wait_for_event(running, "tool_progress")
    pids = processes_with(mark)
    running.send_signal(how)
    done = finish(running)
    assert len(pids) == 1 and all_end(pids)
    if how == signal.SIGINT:
        assert (done.code, done.results[0][0]) == (130, "cancelled")


def test_a_background_child_holds_up_nothing_lives_on_and_ends_with_rein(rein):
    mark = sleeper()
    child = f"(cat /tmp/{mark}.go; echo logged; echo logged; echo alive >/tmp/{mark}.back; exec sleep {mark}) &"
    child = child.replace("/tmp", "${TMPDIR:-/tmp}")
    fifos = f"${{TMPDIR:-/tmp}}/{mark}"
    done = rein.run(
        bash(f"mkfifo {fifos}.go {fifos}.back; {child}"),
        bash(f"echo >{fifos}.go; cat {fifos}.back; rm {fifos}.*", timeout=20),
        bash("echo started; sleep 999", background=True),
        call("job", id=1),
        call("job", id=1, stop=True),
        DONE,
    )
    assert done.results[1] == ("completed", "alive\n")
    assert done.results[3][1].startswith("started\n[job 1 is still running")
    assert done.results[4][1].endswith("[job 1 has ended]")
    assert all_end(processes_with(mark))


def test_a_declared_command_and_the_evidence_go_through_the_workspace(rein, backend):
    tool = "tools: [{name: t, parameters: {v: {}}, command: [sh, -c, 'printf %s \"$1\" >made', sh, '{{v}}']}]"
    file = rein.home / "tools.yaml"
    # On an SSH host nothing can be undone, so the call would need approval.
    file.write_text(tool + ("\ncheckpoints: {enabled: false}" if backend == "ssh" else ""))
    done = rein.run(call("t", v="a 'b' $c\n"), DONE, flags=[file])
    assert (rein.project / "made").read_text() == "a 'b' $c\n"
    assert done.end["evidence"]["files_changed"] == ["made"]

"""A room's shared terminal."""

import pytest

from backends import IMAGE, configure
from driver import PATIENCE
from scripted import DONE, Raw, bash, say

pytestmark = pytest.mark.usefixtures("plain")


def test_the_agents_commands_show_in_the_terminal_and_nothing_is_typed_there(rein, rooms, server):
    ann = rooms.join("ann", "--rights", "act,drive")
    ann.press("cat > typed\r")
    ann.sees("cat > typed")
    server.script(bash(r"printf 'out\n\033[6n\033]0;x\a'; exit 7"), say("Seen."))
    ann.say("touch from-chat")
    ann.say("/ai !touch from-task")
    ann.event("run_end")
    screen = ann.sees("[exit code 7]")
    assert "agent$ printf" in screen and "\nout\n" in screen
    assert server.requests[-1].messages[-1]["content"] == "out\n\x1b[6n\x1b]0;x\a\n[exit code 7]"
    ann.press("only this\r\x04echo ended-$?\r")
    ann.sees("ended-0")
    assert (rein.project / "typed").read_text() == "only this\n"
    assert rooms.join("late").sees("ended-0") == ann.sees("ended-0\n$")


def test_the_shell_is_in_the_agents_sandbox_survives_a_flood_and_starts_again(rein, rooms, server):
    ann = rooms.join("ann", "--rights", "act,drive")
    server.script(bash("echo shared > /tmp/note"), DONE)
    ann.say("/ai !Do it.")
    ann.event("run_end")
    ann.press(f"cat /tmp/note; touch {rein.home}/outside; echo code-$?\r")
    assert "\nshared\n" in ann.sees("code-1") and not (rein.home / "outside").exists()
    ann.say("/size 100 30")
    ann.press(r"printf '\033[%sm\033[99999999999L' $(seq -s';' 999); seq 300000; stty size" + "\r")
    ann.sees("30 100")
    ann.press("exit\r")
    ann.sees("A key starts another")
    ann.press(" ")
    ann.sees("another.]\n$")


@pytest.mark.usefixtures("no_sandbox")
def test_a_terminal_with_no_sandbox_takes_a_flag(rein, rooms):
    ann = rooms.join("ann", "--rights", "drive")
    assert "no terminal" in ann.say("/size 90 30") and ann.rows == []
    assert "--no-sandbox-terminal" in rein("share", rooms.session).out
    rooms.share("--no-sandbox-terminal")
    ann.sees("$")


def test_panic_ends_a_job_that_ignores_ctrl_c(rooms):
    own = rooms.join("own", "--rights", "owner")
    own.press("""bash -c "trap '' INT; echo deaf-\\$?; sleep 99"\r""")
    own.sees("deaf-0")
    own.say("/panic")
    own.sees("Killed")


def test_a_paste_arrives_whole_and_runs_nothing_by_itself(rein, rooms):
    ann = rooms.join("ann", "--rights", "drive")
    # The kernel may hold the last of a long echo back until after the next prompt.
    ann.press("stty -echo; echo ready-$?; cat > pasted; stty echo; echo saved-$?\r")
    ann.sees("ready-0")
    ann.press((text := "".join(f"line {n}\n" for n in range(9000))) + "\x04")
    ann.sees("saved-0\n$")
    assert (rein.project / "pasted").read_text() == text
    ann.press("\x1b[200~touch one\rtouch two\r\x1b[201~")
    ann.sees("touch two")
    assert not (rein.project / "one").exists()


@pytest.fixture(params=["here", "ssh", "podman"])
def place(request, rein):
    if request.param == "ssh":
        configure(rein, **request.getfixturevalue("sshd").settings)
    if request.param == "podman":
        request.getfixturevalue("podman")
        configure(rein, backend="podman", image=IMAGE)
    return request.param


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize("sh", ["sh", "env -i sh"])
def test_a_shells_jobs_end_with_it_unless_they_have_left_its_session(rooms, sh):
    own = rooms.join("own", "--rights", "owner", "--no-sandbox-terminal")
    own.press("mkfifo up; trap '' HUP; job='echo $$ >up; exec sleep 999'\r")
    own.press(f"""{sh} -c "$job" & cat up >job; (setsid sh -c "$job" &); cat up >daemon; exit\r""")
    own.sees("has ended")
    own.press(" ")
    own.press("lives() { grep -qs sleep /proc/$(cat $1)/cmdline; }\r")
    own.press("while lives job; do sleep 0.1; done; lives daemon; echo daemon-$?.\r")
    own.sees("daemon-0.")


@pytest.mark.usefixtures("place")
def test_a_file_lands_after_a_cancelled_task(sessions, rooms, server):
    own = rooms.join("own", "--rights", "owner")
    client = sessions.connect(rooms.session).follow()
    server.script(Raw([], then="hang"))
    assert own.say("/ai !Wait.") == "" and server.hanging.wait(PATIENCE)
    assert own.say("/cancel") == "" and own.event("run_end")["status"] == "cancelled"
    client.command("messages")  # It is served once the task is wholly over.
    assert own.ask("file", name="a", data="bmV3") == own.say("/accept 1") == ""
    own.note("is saved as a")


@pytest.mark.usefixtures("place")
def test_a_session_ends_in_order_while_its_shell_runs(rein, sessions, rooms):
    own = rooms.join("own", "--rights", "owner", "--no-sandbox-terminal")
    own.press("echo up-$?\r")
    own.sees("up-0")
    client = sessions.connect(rooms.session).follow()
    assert rein("stop", rooms.session).code == 0
    assert client.event("session_end") and "session has ended" in own.take(type="end")["text"]


@pytest.mark.parametrize("line", ["/revoke ann drive", "/kick ann", "/panic"])
def test_keys_that_the_shell_has_not_read_go_with_the_right(rein, rooms, line, place):
    own = rooms.join("own", "--rights", "owner", "--no-sandbox-terminal")
    ann = rooms.join("ann", "--rights", "drive")
    own.press("mkfifo go; sh -c 'echo busy-$?; read _ < go'\r")
    own.sees("busy-0")
    ann.press("echo late-$((6 * 7))\r")
    own.sees("late-$((6 * 7))")
    assert own.say(line) == ""
    if place == "here" and line != "/panic":  # Else Ctrl-C has ended the wait.
        (rein.project / "go").write_text("\n")
    else:
        own.sees("^C")
    own.press("echo next-$((6 * 7))\r")
    assert "late-42" not in own.sees("next-42")


def test_anothers_loss_of_a_right_leaves_a_drivers_keys(rein, rooms):
    own, _ = rooms.join("own", "--rights", "owner"), rooms.join("ann", "--rights", "drive")
    own.press("mkfifo go; sh -c 'echo busy-$?; read _ < go'\r")
    own.sees("busy-0")
    own.press("echo ahead-$?\r")
    assert own.say("/kick ann") == ""
    (rein.project / "go").write_text("\n")
    own.sees("ahead-0")


def test_keys_do_not_outlive_their_shell_and_too_many_are_refused(rein, rooms):
    ann = rooms.join("ann", "--rights", "drive")
    ann.press("exit\r" + "touch late\r" * 3000)
    ann.sees("has ended")
    ann.press(" ")
    ann.press("echo new-$?\r")
    ann.sees("new-0")
    assert not (rein.project / "late").exists()
    ann.press("x" * 1_500_000)
    ann.sees("Keys were dropped")

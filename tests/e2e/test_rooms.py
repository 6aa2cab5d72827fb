"""Rooms: invitations, rights, chat and files."""

import base64
import json
import os

import pytest

from driver import PATIENCE, ends
from scripted import DONE

pytestmark = pytest.mark.usefixtures("plain")
MEMBERS = [("own", "owner"), ("ann", "act")]


def test_share_starts_a_session_and_a_relay_and_says_how_to_reach_it(rein, sessions, rooms):
    done = rein("share", *rein.model())
    link = done.out.split("\n")[0]
    assert done.code == 0 and "▀" in done.out and "ssh -N -L" in done.out
    (session,) = sessions.listed()
    assert json.loads(rein("share", "--json").out)["session_id"] == session
    joined = rein("join", "--json", "--name", "Sam Q", link, piped=b"Hello.\n/who\n")
    assert joined.code == 0 and "sam-q (" in joined.events[-1]["text"]


def test_a_new_member_watches_and_chats_and_a_late_one_gets_the_backlog(rooms, server):
    ann = rooms.join("ann")
    assert ann.say("Hello \x1b[31m.") == ""
    for line, right in [
        ("/ai Hi?", "prompt"),
        ("/grant ann all", "owner"),
        ("/size 90 30", "drive"),
    ]:
        assert f"needs the right `{right}`" in ann.say(line)
    for line in (
        "/share",
        "/kick ann",
        "/panic",
        "/agent stop",
        "/close",
        "/accept 1",
        "/budget 9",
    ):
        assert "needs the right `owner`" in ann.say(line)
    ann.press("touch typed\r")
    bob = rooms.join("bob", "--rights", "drive")
    assert bob.take(type="chat")["text"] == "Hello \x1b[31m."
    members = bob.take(type="roster")["members"]
    assert [(one["name"], one["rights"]) for one in members] == [
        ("owner", ["owner"]),
        ("ann", []),
        ("bob", ["drive"]),
    ]
    bob.press("ls; echo listed-$?\r")
    assert "typed" not in ann.sees("listed-0") and server.requests == []


def test_an_invitation_is_used_once_expires_and_does_not_bring_rights_back(rein, rooms):
    link = rooms.share("--rights", "act")
    ann = rooms.knock(link, "ann")
    ann.take(type="welcome")
    expired = rooms.share("--expires", "1ms")
    place, owner, secret = link.rsplit(".", 2)
    for refused, why in [
        (link, "has been used"),
        (expired, "has expired"),
        (f"{place}.{owner}.{'x' * 22}", "does not hold"),
        (f"{place}.{'x' * 22}.{secret}", "not the owner"),
        (f"{place[:-22]}{'x' * 22}.{owner}.{secret}", "closed"),
    ]:
        done = rein("join", "--json", refused)
        assert (done.code, why in done.err) == (1, True), done.err
    assert rein("join", "--json", link[:-1]).code == 2

    assert rooms.join("own", "--rights", "owner").say("/revoke ann") == ""
    ann.close()
    again = rooms.knock(link, "ann")
    assert again.take(type="welcome")["name"] == "ann" and "needs the right" in again.say(
        "/ai !Go."
    )
    twice = rooms.share("--uses", "2")
    assert [rooms.knock(twice, name).take()["type"] for name in "xyz"] == [
        "welcome",
        "welcome",
        "end",
    ]


def test_a_file_lands_only_when_accepted_and_only_in_the_folder(rein, rooms):
    own, ann = rooms.join("own", "--rights", "owner"), rooms.join("ann")
    rein.file("notes.txt", "mine")
    (rein.project / "link").symlink_to(rein.home / "target")
    content = os.urandom(300_000)
    for number, (name, lands) in enumerate(
        [
            ("../../notes.txt", "2-notes.txt"),
            (".mcp.json", "_mcp.json"),
            ("..", "_"),
            ("link", "2-link"),
            ("a b\n", "a_b_"),
            ("AGENTS.md", "sent-AGENTS.md"),
            ("a." + "b" * 99, "_" + "b" * 99),
        ],
        1,
    ):
        assert ann.ask("file", name=name, data=base64.b64encode(content).decode()) == ""
        assert not (rein.project / lands).exists()
        assert own.say(f"/accept {number}") == "" and own.note(f"is saved as {lands}")
        assert (rein.project / lands).read_bytes() == content
    assert (rein.project / "notes.txt").read_text() == "mine" and not (
        rein.home / "target"
    ).exists()
    assert "5 MiB" in ann.ask(
        "file", name="big", data=base64.b64encode(bytes((5 << 20) + 1)).decode()
    )
    ann.write(f"/send {rein.project}/notes.txt\n".encode())
    own.note("/decline 8")
    assert (own.say("/decline 8"), "no file" in own.say("/accept 8")) == ("", True)


def test_a_room_keeps_its_session_awake_and_both_ends_are_told(rein, sessions, rooms):
    rein.settings("contextWindow: 100000\nidleTimeout: 1s\n")
    own = rooms.join("own", "--rights", "owner")
    pid = sessions.listed()[rooms.session]["pid"]
    assert not ends(pid, 1.5)
    own.send("line", text="/close")
    assert "closed the room" in own.take(type="end")["text"] and own.process.wait(PATIENCE) == 0
    assert ends(pid)

    rein.settings("contextWindow: 100000\n")
    rooms.share(session=sessions.start(prompt=None))
    ann = rooms.join("ann")
    rein("stop", rooms.session)
    assert "session has ended" in ann.take(type="end")["text"]


def test_members_get_no_notices_no_other_invitation_and_no_flood(rooms):
    ann = rooms.join("ann")
    secret = rooms.share("--rights", "owner").rsplit(".", 1)[1]
    answers = [ann.say("Spam.") for _ in range(80)]
    assert any("too much" in one for one in answers) and "limit" not in answers[0]
    assert secret not in json.dumps(ann.frames)


def test_wrong_usage_opens_no_room(rein, sessions, policy, isolated):
    for flags, code, cause in [
        (["--rights", "root"], 2, "no right `root`"),
        (["--uses", "0"], 2, "--uses"),
        (["--expires", "soon"], 2, "--expires"),
        (["--relay", "http://127.0.0.1:1"], 1, "cannot connect"),
        (["--relay", rein.server.origin], 1, "Is `rein relay` there"),
    ]:
        done = rein("share", *rein.model(), *flags)
        assert (done.code, cause in done.err) == (code, True), done.err
    assert "rooms are off" in rein("share", *rein.model(), wrapper=policy("relay: off\n")).err
    assert sessions.listed() == {}


def test_a_scripts_own_ids_may_repeat_and_a_huge_line_blocks_nothing(rein, rooms):
    lines = [json.dumps({"type": "line", "id": 7, "text": f"Line {n}"}) for n in range(40)]
    piped = "\n".join(['"' * 4_500_000, *lines]).encode()
    events = rein("join", "--json", rooms.share(), piped=piped).events
    refused, *done = [one for one in events if one["type"] == "done"]
    assert "8 MiB" in refused["error"] and [one["id"] for one in done] == [7] * 40
    assert sum(one["type"] == "chat" for one in events) == 40


@pytest.mark.parametrize(
    "line, holds",
    [
        ("/grant ann act", False),
        ("/ai !Do it.", False),
        ("/share --rights owner", False),
        ("/agent start", False),
        ("/agent STOP", True),
        ("/revoke ann", True),
        ("/kick ann", True),
        ("Only chat.", True),
    ],
)
def test_of_what_a_panic_has_overtaken_only_that_is_done_which_starts_nothing(
    rooms, server, line, holds
):
    own, _ = (rooms.join(name, "--rights", right) for name, right in MEMBERS)
    own.say("/panic")
    assert (own.ask("line", text=line, panics=0) == "") == holds
    if line.startswith("/ai"):
        server.script(DONE)
    assert "not applied" not in own.ask("line", text=line, panics=1)


@pytest.mark.parametrize(
    "lost, left", [("owner", "watches"), ("", "watches"), ("drive", "prompt, act, approve")]
)
def test_what_an_owner_keeps_after_a_revoke(rooms, lost, left):
    own, _ = rooms.join("own", "--rights", "owner"), rooms.join("ann", "--rights", "owner")
    assert own.say(f"/revoke ann {lost}") == ""
    assert own.say("/who").splitlines()[-1].endswith(f": {left}")


def test_a_revoke_voids_the_invitations_that_would_undo_it(rooms):
    own, ann = rooms.join("own", "--rights", "owner"), rooms.join("ann", "--rights", "owner")
    back, plain = (ann.say(f"/share {flags}").split()[0] for flags in ("--rights owner", ""))
    assert own.say("/revoke ann") == "" and own.note("voids 1 open invitation")
    assert "does not hold" in rooms.knock(back, "other").take(type="end")["error"]
    assert rooms.knock(plain, "m").take(type="welcome")["name"] == "m-2"  # The agent is `m`.


def test_the_sessions_log_holds_no_invitation(sessions, rooms):
    secret = rooms.share("--rights", "owner").rpartition(".")[2]
    (made,) = sessions.logged(rooms.session, "request_end")
    assert secret not in json.dumps(made) and made["text"].endswith("is not stored.")


def test_a_script_with_no_input_gets_the_whole_backlog(rein, rooms):
    own = rooms.join("own", "--rights", "owner")
    for _ in range(100):
        own.say("x" * 7000)
    events = rein("join", "--json", rooms.share()).events
    assert sum(one["type"] == "chat" for one in events) == 100


def test_a_file_that_cannot_be_saved_waits_again(rein, rooms):
    own = rooms.join("own", "--rights", "owner")
    for name in ["a", *(f"{number}-a" for number in range(2, 100))]:
        rein.file(name, "mine")
    assert own.ask("file", name="a", data="bmV3") == own.say("/accept 1") == ""
    own.note("waits as number 1: the workspace has no place for a")
    (rein.project / "7-a").unlink()
    assert own.say("/accept 1") == "" and own.note("is saved as 7-a")
    assert (rein.project / "7-a").read_text() == "new"


def test_check_shows_the_relay_and_the_idle_time(rein):
    rein.settings("relay: https://relay.example.com\nidleTimeout: 45s\n")
    settings = json.loads(rein("check", "--json").out)["settings"]
    assert (settings["relay"], settings["idleTimeout"]) == ("https://relay.example.com", "45s")


def test_without_openssl_only_rooms_fail_and_say_why(rein, sessions):
    rein.file("lib/libcrypto.so.3", "")
    rein.env["LD_LIBRARY_PATH"] = str(rein.project / "lib")
    assert rein.run(DONE).code == 0
    said = rein("doctor", *rein.model()).out
    assert "Install OpenSSL" in said and "Install libcurl" in said  # That needs OpenSSL too.
    for words in (["share", *rein.model()], ["join", "--json", "x"], ["relay", "--port", "0"]):
        done = rein(*words)
        assert (done.code, "Install OpenSSL" in done.err) == (1, True), done.err
    assert sessions.listed() == {}

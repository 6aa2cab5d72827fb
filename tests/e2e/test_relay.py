"""A room through a relay that restarts, watches and tampers."""

import base64
import json
import socket
from contextlib import ExitStack, closing

import pytest

import browser
from browser import expect
from driver import PATIENCE
from rooms import frame_of, read_frame
from screen import Screen
from scripted import DONE, Raw, bash, say, self_signed

pytestmark = pytest.mark.usefixtures("plain")


def flipped(frame):
    return frame[:-1] + bytes([frame[-1] ^ 1])


TAMPERING = {
    "altered": lambda frame: [flipped(frame)],
    "forged beside": lambda frame: [flipped(frame), b"", b"D" + bytes(40), frame],
    "replayed": lambda frame: [frame, frame],
    "renumbered": lambda frame: [frame, frame[:8] + bytes([frame[8] + 1]) + frame[9:]],
    "dropped": lambda frame: [],
}


def enter(page, link, name):
    page.goto(link)
    page.get_by_label("call you").fill(name)
    page.get_by_role("button", name="Join").click()
    expect(page.locator("#facts")).to_contain_text(f"You are {name}")


def write(page, text):
    page.get_by_label("Message").fill(text)
    page.get_by_label("Message").press("Enter")


def test_an_owner_a_terminal_and_a_browser_from_joining_to_a_restart(
    rein, rooms, screen, chromium, server
):
    relay = rooms.relay()
    tap = rooms.tap(relay)
    links = []
    with closing(Screen(rein, 100, 30)) as tess, browser.tab(chromium) as page:
        screen.resize(140, 40)
        screen.start("--mode", "ask")
        for count in (1, 2):
            screen.enter(f"/share --relay {tap.url}")
            shown = screen.expect("rein join 'LINK'", count)
            links.append([line for line in shown.split("\n") if line.startswith(tap.url)][-1])
        tess.execute("join", "--name", "tess", links[0]).expect("You are tess")
        tess.enter("Greetings from the terminal")
        enter(page, links[1], "webb")
        transcript = page.locator("#transcript")
        expect(transcript).to_contain_text("tess Greetings from the terminal")
        write(page, "/ai !Too early")
        expect(page.locator("#problem")).to_contain_text("needs the right")

        screen.enter("/grant webb act drive")
        screen.enter("/grant tess approve")
        expect(page.locator("#facts")).to_contain_text("act, drive")
        tess.expect("granted tess")
        server.script(
            bash("echo walrus-$((6*7)) | tee made"),
            say("The **task** is finished."),
            Raw([], then="hang"),
        )
        write(page, "/ai !Make the marker file")
        expect(page.locator(".ask")).to_contain_text("waits for someone who may approve")
        tess.expect("/allow 1")
        tess.enter("/allow 1")
        expect(transcript.locator("strong")).to_have_text("task")
        tess.expect("The task is finished.")
        assert "tess (" in screen.expect("is finished.") and (rein.project / "made").exists()

        page.get_by_role("button", name="Terminal").click()
        expect(page.locator(".xterm-rows")).to_contain_text("walrus-42")
        page.keyboard.type("echo pelican-$((2*4)); sleep 999\n")
        tess.press("C-]")
        tess.until(lambda: "pelican-8" in tess.visible())
        write(page, "/ai !Keep going")
        assert server.hanging.wait(PATIENCE)
        screen.press("C-\\")
        tess.until(lambda: "^C\n$" in tess.visible())
        tess.press("C-]")
        tess.expect("Interrupted.")
        expect(page.locator("#facts")).to_contain_text("you may watch and chat")
        page.get_by_role("button", name="Chat").click()

        with page.expect_event("console", lambda one: "WebSocket connection to" in one.text):
            relay.close()  # The page's first attempt to come back fails.
        expect(page.locator("#offline")).to_be_visible()
        write(page, "Said while it was down")
        tess.enter("Also said meanwhile")
        rooms.relay(port=relay.port)
        expect(transcript).to_contain_text("Also said meanwhile")
        expect(page.locator("#offline")).to_be_hidden()
        shown = tess.expect("webb: Said while it was down")
        assert shown.count("Greetings from") == 1 and len(server.requests) == 3

        screen.enter("/kick tess")
        tess.expect("removed you")
        assert tess.ended() == 1
        write(page, "After the kick")
        screen.expect("‹webb› After the kick")
        expect(transcript.locator(".chat", has_text="Said while")).to_have_count(1)
        assert rein("join", "--json", links[0]).code == 1

    captured = b"".join(tap.seen)
    words = [
        "Greetings",
        "walrus",
        "pelican",
        "marker",
        "finished",
        "meanwhile",
        "tess",
        "webb",
        "approve",
    ]
    secrets = [link.rsplit(".", 1)[1] for link in links]
    forms = [one.encode() for one in words + secrets] + [
        base64.urlsafe_b64decode(one + "==") for one in secrets
    ]
    assert len(tap.seen) > 200 and [one for one in forms if one in captured] == []


@pytest.mark.parametrize("way", ["up", "down"])
@pytest.mark.parametrize("how", TAMPERING)
def test_a_tampered_frame_is_rejected_and_nothing_is_lost_or_doubled(rooms, server, way, how):
    tap = rooms.tap(rooms.relay())
    rooms.share(
        "--relay",
        tap.url,
        session=rooms.sessions.start(DONE, prompt=None, flags=["--sandbox", "off"]),
    )
    ann = rooms.join("ann", "--rights", "act")
    ann.say("/who")
    tap.once[way] = TAMPERING[how]
    sent = [ann.post("line", text=text) for text in ("/ai !Once.", "Second.")]
    for id in sent:
        ann.take(type="done", id=id)
    ann.event("run_end")
    assert ann.chat() == [("ann", "/ai !Once."), ("ann", "Second.")] and len(server.requests) == 1
    told = json.dumps(ann.frames)
    assert ("tampered" if way == "down" else "was rejected") in told
    assert ('"lost"' in told) == (how in ("altered", "dropped"))


@pytest.mark.parametrize("how", TAMPERING)
def test_the_browser_rejects_them_too(rooms, chromium, how):
    tap = rooms.tap(rooms.relay())
    session = rooms.sessions.start(prompt=None, flags=["--sandbox", "off"])
    with browser.tab(chromium, "phone") as page:
        enter(page, rooms.share("--relay", tap.url, session=session), "webb")
        tap.once["down"] = TAMPERING[how]
        write(page, "<b>One</b>")
        expect(page.locator("#transcript")).to_contain_text("was rejected")
        write(page, "Two")
        expect(page.locator(".chat")).to_have_text(["webb <b>One</b>", "webb Two"])


def test_an_invitation_for_the_owners_phone_approves_sends_a_file_and_panics(
    rein, rooms, chromium, server
):
    rein.file("build/a", "")
    with browser.tab(chromium, "phone") as page:
        enter(page, rooms.share("--rights", "owner"), "phone")
        server.script(bash("rm -rf build"), say("Gone."))
        write(page, "/ai !Clean.")
        page.get_by_role("button", name="Allow").click()
        expect(page.locator(".prose")).to_have_text("Gone.")
        page.reload()
        expect(page.locator(".prose")).to_have_text("Gone.")
        page.locator("#file").set_input_files(
            {"name": "a.bin", "mimeType": "a/b", "buffer": bytes(200_000)}
        )
        expect(page.locator("#transcript")).to_contain_text("/accept 1")
        write(page, "/accept 1")
        expect(page.locator("#transcript")).to_contain_text("is saved as a.bin")
        page.locator("#to-terminal").click()
        expect(page.locator("#terminal textarea")).to_be_focused()
        page.keyboard.type("echo Ab c-")
        page.keyboard.insert_text("日本")
        page.keyboard.press("Enter")
        page.keyboard.type("sleep 99")
        page.get_by_role("button", name="^C").click()
        expect(page.locator(".xterm-rows")).to_contain_text("Ab c-日本$ sleep 99^C")
        page.get_by_role("button", name="Panic").click()
        expect(page.locator("#transcript")).to_contain_text("panic key")
        assert (rein.project / "a.bin").read_bytes() == bytes(200_000)
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
        assert [
            page.request.get(page.url.split("#")[0] + path).status
            for path in ("index.html", "api/stream")
        ] == [404] * 2


def test_rein_share_on_a_terminal_enters_the_room_as_its_owner(rein, rooms, screen):
    shown = screen.execute("share", *rein.model()).expect("You are")
    link = next(line for line in screen.all("-J").split("\n") if line.startswith("http"))
    ann = rooms.knock(link, "ann")
    assert "▀" in shown and screen.expect("ann (")
    screen.enter("/grant ann drive")
    ann.note("granted ann")
    screen.press("C-]")
    screen.type("echo $((6*7))\r")
    ann.sees("\n42")
    screen.press("C-\\", "C-]")
    ann.note("panic key")
    screen.enter("/exit")
    assert screen.ended() == 0 and ann.say("Still here.") == ""


def test_the_panic_key_on_the_sessions_machine_needs_no_relay(rein, rooms, screen, server):
    relay = rooms.relay()
    screen.execute("share", "--relay", relay.url, *rein.model()).expect("You are")
    server.script(Raw([], then="hang"))
    screen.enter("/ai !Wait.")
    assert server.hanging.wait(PATIENCE)
    (session,) = rooms.sessions.listed()
    client = rooms.sessions.connect(session).follow()
    rooms.session = session
    ann, bob = rooms.join("ann"), rooms.join("bob", "--rights", "owner")
    relay.close()
    screen.expect("rying again")
    screen.enter("/grant ann owner")
    screen.enter("/revoke bob")
    screen.expect("This waits for the connection", 2)
    screen.press("C-\\")
    assert client.event("run_end")["status"] == "cancelled"
    screen.expect("has reached the session")
    screen.enter("/grant ann prompt")
    rooms.relay(port=relay.port)
    screen.expect("/panic was pressed after you sent this")
    assert ann.note("granted").endswith("ann: prompt")
    assert bob.note("has left bob only to watch")


def test_a_phones_panic_overtakes_what_it_wrote_without_a_connection(rein, rooms, chromium, server):
    rein.file("build/a", "")
    relay = rooms.relay()
    with browser.tab(chromium, "phone") as page:
        enter(page, rooms.share("--relay", relay.url, "--rights", "owner"), "phone")
        ann = rooms.join("ann", "--rights", "act")
        server.script(bash("rm -rf build"))
        ann.say("/ai !Clean.")
        expect(page.get_by_role("button", name="Allow")).to_be_visible()
        relay.close()
        expect(page.locator("#offline")).to_be_visible()
        page.get_by_role("button", name="Allow").click()
        write(page, "/grant ann owner")
        page.get_by_role("button", name="Panic").click()
        expect(page.locator("#transcript")).to_contain_text("has NOT reached the room")
        write(page, "/grant ann prompt")
        rooms.relay(port=relay.port)
        assert ann.note("granted").endswith("ann: prompt")
        assert "answered" not in page.locator("#transcript").inner_text()
    assert (rein.project / "build/a").exists()


def test_a_relay_behind_https_is_checked_and_used(rein, rooms, tmp_path):
    tls, certificate = self_signed(tmp_path)
    tap = rooms.tap(rooms.relay(), tls)
    assert "certificate" in rein("share", *rein.model(), "--relay", tap.url).err
    rein.env["SSL_CERT_FILE"] = str(certificate)
    rein.settings(f"contextWindow: 100000\nrelay: {tap.url}\n")
    own = rooms.join("own", "--rights", "owner")
    assert own.ask("file", name="a", data=base64.b64encode(bytes(2 << 20)).decode()) == ""
    assert own.say("/accept 1") == "" and own.note("is saved as a")
    assert (rein.project / "a").stat().st_size == 2 << 20


def test_the_relay_bounds_rooms_members_and_frames_and_stores_nothing(rein, rooms):
    relay = rooms.relay("--rooms", 1)
    with ExitStack() as held:

        def connect(path, token="", version=13):
            link = held.enter_context(socket.create_connection(("127.0.0.1", relay.port), PATIENCE))
            headers = f"Upgrade: websocket\r\nSec-WebSocket-Key: k\r\nX-Rein-Token: {token}"
            headers += f"\r\nSec-WebSocket-Version: {version}"
            link.sendall(f"GET /v1/{path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
            stream = held.enter_context(link.makefile("rb"))
            status = int(stream.readline().split()[1])
            while stream.readline().strip():
                pass
            return status, link, stream

        room = "rooms/ypeBEsobvcr6wjGzmiPcTQ"  # Of the token `a`.
        assert connect(room)[0] == 404
        _, owner, from_members = connect("host", "a")
        assert connect("host", "b")[0] == 503
        assert connect(room, version=8)[0] == 400
        members = [connect(room) for _ in range(33)]
        assert [status for status, _, _ in members] == [101] * 32 + [503]
        members[0][1].sendall(frame_of(bytes(70_000), masked=True)[:14])
        assert read_frame(from_members)[1][:1] == b"X"

        members[2][1].sendall(frame_of(b"unmasked"))
        assert read_frame(from_members)[1][:1] == b"X"

        # The owner floods one who does not read, and loses only that one.
        members[1][1].sendall(frame_of(b"hello", masked=True))
        envelope = read_frame(from_members)[1][:9]
        owner.sendall(frame_of(envelope + bytes(60_000), masked=True) * 400)
        assert read_frame(from_members)[1] == b"X" + envelope[1:]
    assert [path.name for path in rein.home.iterdir()] == ["agent.yaml"]


def test_a_refusal_that_was_lost_on_its_way_comes_again(rooms):
    tap = rooms.tap(rooms.relay())
    ann = rooms.knock(rooms.share("--relay", tap.url), "ann")
    assert ann.say("Hello.") == ""
    tap.once["down"] = lambda frame: []
    refused = ann.post("line", text="/panic")
    assert "watches" in ann.say("/who") and "`owner`" in ann.take(type="done", id=refused)["error"]

"""The question of which model to use. test_local.py has its downloads."""

import json

import pytest

from screen import READY
from scripted import DONE, Repeated, bash, error

pytestmark = pytest.mark.usefixtures("isolated")
KEY = "sk-ant-not-a-real-key"
OWN_SETTINGS = "contextWindow: 100000\n"


def saved_settings(rein):
    return (rein.home / "agent.yaml").read_text().removeprefix(OWN_SETTINGS)


def answer(screen, question, text):
    screen.until(lambda: question in screen.visible())
    screen.enter(text)


def test_a_running_server_is_offered_and_the_answer_is_saved(rein, screen, serve):
    found = serve(1234)
    found.routes["/v1/models"] = {"data": [{"id": "one"}, {"id": "two: #2"}]}
    found.script(Repeated(DONE))  # Each start may warm the model up.
    screen.execute().expect("running at 127.0.0.1:1234, with 2 models")
    screen.enter("")
    answer(screen, "Model:", "two")
    screen.expect(READY)
    screen.leave()
    assert saved_settings(rein) == 'provider: "lmstudio"\nmodel: "two: #2"\n'
    assert "No model is set up" not in screen.execute().expect(READY)
    screen.ask("Go.", "done")
    assert found.requests[-1].body["model"] == "two: #2"


def test_a_key_is_tried_and_then_kept_only_in_a_private_file(rein, screen, server):
    server.routes["/v1/models"] = lambda request: (
        {"data": [{"id": "m"}]} if request.headers["x-api-key"] == KEY else error(401, "bad key")
    )
    keys = rein.home / "state/keys.json"
    screen.execute("--harness", "plain", "--yolo", ANTHROPIC_BASE_URL=server.origin)
    for key, outcome in ("sk-ant-wrong-key", "bad key"), (KEY, READY):
        assert not keys.exists()
        answer(screen, "Set up a model:", "API key")
        answer(screen, "Service:", "anthropic")
        screen.until(lambda: "Paste the key" in screen.visible())
        screen.paste(key + "\n")
        answer(screen, "*" * len(key), "")
        screen.expect(outcome)
    server.script(bash(f"env; cat {keys}"), DONE)
    screen.ask("Go.", "done")
    screen.leave()
    assert server.requests[1].headers["x-api-key"] == KEY
    assert KEY.encode() not in screen.raw() + server.requests[1].raw
    assert saved_settings(rein) == 'provider: "anthropic"\nmodel: "m"\n'
    assert json.loads(keys.read_text()) == {"version": 1, "keys": {"ANTHROPIC_API_KEY": KEY}}
    stored = [path for path in rein.home.rglob("*") if path.is_file()]
    assert [path for path in stored if KEY.encode() in path.read_bytes()] == [keys]
    assert keys.stat().st_mode & 0o777 == 0o600


def test_a_server_at_another_address_gets_its_own_key(rein, screen, server):
    server.routes["/v1/models"] = {"data": [{"id": "m"}]}
    server.script(DONE)
    screen.execute()
    answer(screen, "Set up a model:", "address")
    answer(screen, "such as", f"127.0.0.1:{server.port}")
    answer(screen, "Its key", KEY)
    screen.expect(READY)
    screen.ask("Go.", "done")
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert saved_settings(rein).endswith(f'{server.origin}/v1"\napiKeyEnv: "REIN_SERVER_KEY"\n')


def test_leaving_saves_nothing_and_the_automatic_choice_is_remembered(rein, screen, serve):
    found = serve(1234)
    found.routes["/v1/models"] = {"data": [{"id": "one"}]}
    found.script(Repeated(DONE))  # Each start may warm the model up.
    screen.execute().expect("Set up a model:")
    screen.press("Escape")
    assert screen.ended() == 130
    answer(screen.execute(), "Set up a model:", "each start")
    screen.expect("using one on lmstudio")
    screen.leave()
    assert "No model is set up" not in screen.execute().expect("using one on lmstudio")
    assert saved_settings(rein) == ""


def test_an_agent_file_that_cannot_be_appended_to_is_left_alone(rein, screen, serve):
    serve(1234).routes["/v1/models"] = {"data": [{"id": "one"}]}
    rein.settings("{bell: false}")
    answer(screen.execute(), "Use lmstudio", "")
    screen.expect('provider: "lmstudio"')
    assert (rein.home / "agent.yaml").read_text() == "{bell: false}"


@pytest.mark.parametrize(
    "version, mode, variable, sent, warning",
    [
        (1, 0o600, None, KEY, ""),
        (1, 0o600, "sk-from-the-shell", "sk-from-the-shell", ""),
        (1, 0o644, None, None, "open to other users"),
        (2, 0o600, None, None, "newer rein"),
        ("x", 0o600, None, None, "is damaged"),
    ],
)
def test_a_saved_key_stands_in_for_its_variable(
    rein, server, version, mode, variable, sent, warning
):
    keys = rein.home / "state/keys.json"
    keys.parent.mkdir()
    keys.write_text(json.dumps({"version": version, "keys": {"ANTHROPIC_API_KEY": KEY}}))
    keys.chmod(mode)
    rein.env["ANTHROPIC_BASE_URL"] = server.origin
    if variable:
        rein.env["ANTHROPIC_API_KEY"] = variable
    server.script(DONE)
    done = rein("-p", "Go.", *rein.model("anthropic"))
    assert (server.requests[0].headers.get("x-api-key"), warning in done.err) == (sent, True)

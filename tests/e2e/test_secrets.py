"""Secrets stay on this machine."""

import json
import threading

import pytest

from scripted import DONE, bash, call, error, say

pytestmark = pytest.mark.usefixtures("plain")

KEY = "sk-made-up-for-this-test"
ENV = """PORT=3000
DEBUG=true
AUTH_ENABLED=true
DB_USER=postgres
DB_PASSWORD=postgres
export API_TOKEN="made up 4 you" # rotated
# OLD_SECRET=l4st-years
DATABASE_URL=mysql://app:in-the-url9@db/app
SENTRY_DSN=https://0f3a9c7e5b1d4a68c2e7f9b0@errors.example/42
QUEUE=amqp://app:sl/ash+9Z@queue
DBPASS=$ecret99
STRIPE=zk9Qw7Lm2Xv8Rt4Yb6Np3Hs5
PRIVATE_KEY="-----BEGIN KEY-----
c2Vjb25kIGxpbmU
-----END KEY-----"
"""
SECRETS = [
    "=postgres\\nexport",
    "made up 4 you",
    "l4st-years",
    "in-the-url9",
    "0f3a9c",
    "sl/ash",
    "ecret99",
    "zk9Qw7",
    "c2Vjb25k",
]


def sent(server):
    return server.requests[-1].raw.decode()


@pytest.mark.parametrize(
    "provider, variable",
    [
        ("openai", "OPENAI_API_KEY"),
        ("anthropic", "ANTHROPIC_API_KEY"),
        ("groq", "GROQ_API_KEY"),
        ("ollama", "OLLAMA_API_KEY"),
    ],
)
def test_a_services_key_goes_elsewhere_only_when_the_user_says_so(rein, server, provider, variable):
    rein.env[variable] = KEY
    done = rein.run(error(401, "no key"), provider=provider)
    assert KEY not in str([one.headers for one in server.requests + server.side_requests])
    assert f"apiKeyEnv: {variable}" in done.err
    rein.settings(f"contextWindow: 100000\napiKeyEnv: {variable}\n")
    rein.run(DONE, provider=provider)
    assert KEY in str(server.requests[0].headers)


def test_the_address_in_the_services_own_variable_gets_the_key(rein, server, serve):
    rein.env |= {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": server.origin + "/v1"}
    rein.run(DONE)
    assert KEY in str(server.requests[0].headers)
    rein.server = other = serve()
    rein.run(DONE)
    assert KEY not in str(other.requests[0].headers)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "look",
    [
        bash("cat api/.env.local"),
        bash("grep -r . api"),
        call("read", path="api/.env.local"),
        call("grep", pattern="."),
    ],
)
def test_the_model_sees_the_names_in_an_env_file_and_no_secret(
    rein, server, look, encoding, newline
):
    rein.file("api/.env.local", ENV.replace("\n", newline).encode(encoding))
    rein.run(look, DONE)
    assert [one for one in SECRETS if one in sent(server)] == []
    for kept in "PORT=3000", "AUTH_ENABLED=true", "DB_USER=postgres", "DB_PASSWORD=[redacted]":
        assert kept in sent(server)


def test_programs_get_the_values_and_other_lines_can_be_edited(rein):
    path = rein.file(".env", "PORT=3000\nTOKEN=made-up-4-you\n")
    done = rein.run(
        bash(". ./.env; echo ${#TOKEN}"),
        call("edit", path=".env", old="PORT=3000", new="PORT=4000"),
        call("edit", path=".env", old="4000\n", new="4000\nCOPY=[redacted]\n"),
        DONE,
    )
    assert (done.results[0][1], path.read_text()) == ("13\n", "PORT=4000\nTOKEN=made-up-4-you\n")


def test_a_secret_that_appears_during_the_session_is_hidden_too(rein, server):
    def add_secret(_):
        rein.file(".env", "NEW_PASSWORD=typed-just-n0w\n")
        return bash("cat .e*")

    rein.run(bash("true"), add_secret, DONE)
    assert "NEW_PASSWORD=[redacted]" in sent(server)


def test_the_output_of_a_check_is_redacted_before_any_tool_has_run(rein, server):
    rein.file(".env", "TOKEN=made-up-4-you\n")
    rein.run(say("DONE: yes."), DONE, DONE, flags=["--verify", "cat .env; false"])
    assert "TOKEN=[redacted]" in sent(server)


def test_what_the_model_writes_is_never_changed_and_the_first_prompt_is_redacted(rein, server):
    rein.file(".env", "SORT_KEY=created_at\nTOKEN=made-up-4-you\n")
    code = "row.created_at == 'made-up-4-you'"
    rein.run(
        call("write", path="a.py", content=code), DONE, prompt="Is made-up-4-you in created_at?"
    )
    assert (rein.project / "a.py").read_text() == code
    assert "Is [redacted] in created_at?" in sent(server)


def test_variables_with_secret_names_are_redacted(rein, server):
    rein.env |= {"MY_SERVICE_TOKEN": "made-up-4-you", "PGPASSWORD": "admin", "TOKEN_TTL": "3000"}
    ((_, said),) = rein.run(bash("env; echo $MY_SERVICE_TOKEN admin"), DONE).results
    assert "made-up" not in sent(server) and said.endswith("[redacted] admin\n")
    assert (
        "PGPASSWORD=[redacted]" in said
        and "TOKEN_TTL=3000" in said
        and f"PWD={rein.project}" in said
    )


def test_shell_histories_and_other_projects_env_files_are_hidden(rein, server):
    paths = [
        rein.home / ".bash_history",
        rein.home / "code/shop/.env",
        rein.project.parent / "other/.env",
    ]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("anything at all\n")
    rein.run(bash("grep -r anything .."), *[call("read", path=str(path)) for path in paths], DONE)
    assert "at all" not in sent(server)


@pytest.mark.parametrize("steering", ["forbidden words", "allowed words"])
def test_a_steering_prompt_never_becomes_the_task_of_a_nudge(rein, server, rpc, steering):
    rein.flags = ["--harness", "guided"]
    hook = {"command": """grep -q forbidden && echo '{"action": "deny"}'; true"""}
    rein.settings(json.dumps({"contextWindow": 100000, "hooks": {"preGeneration": [hook]}}))
    steered = threading.Event()
    client = rpc("--task")
    client.prompt(
        lambda _: steered.wait() and bash("true"), say(""), say("DONE: yes."), text="First."
    )
    client.event("turn_start")
    client.command("prompt", text=steering, mode="steer")
    steered.set()
    client.event("run_end")
    assert "The task: First." in client.event("nudge")["text"] and "forbidden" not in sent(server)


def test_a_key_that_was_set_with_an_address_goes_to_no_other(rein, server, serve):
    rein.env["MY_KEY"] = "made-up-for-this-test"
    own = serve()
    rein.settings(f"{{provider: openai, baseUrl: '{own.origin}/v1', apiKeyEnv: MY_KEY}}")
    rein.run(DONE)
    assert "authorization" not in server.requests[0].headers


@pytest.mark.parametrize("where", ["file", "variable"])
def test_a_secret_inside_a_value_is_redacted(rein, server, where):
    values = {
        "ADO": "Server=db;Password=made-up-01;Encrypt=true",
        "ODBC": "Server=db;PWD=made-up-02",
        "AZURE": "Endpoint=https://db;AccountKey=made-up-03==",
        "LIBPQ": "host=db password='made-up 04' port=3000",
        "ACCOUNT": '{"token_uri": "https://db/t", "use_token":false, "private_key": "made-up-05\\nmade-up-06"}',
        "JAVA_OPTS": "-Xmx1g -Ddb.password=made-up-07",
        "HEADERS": "Authorization: Bearer made-up-08",
        "GO": "app:made-up-09@tcp(db:3306)/app",
        "PRIVATEKEY": "made-up-10",
        "DB_PASSWORD": "${OTHER:-made-up-11}",
        "TAGS": "key=value",
    }
    if where == "variable":
        rein.env |= values
    else:
        values["ESCAPED"] = json.dumps(json.dumps({"password": "made-up-12"}))
        rein.file(".env", "".join(f"{name}={value}\n" for name, value in values.items()))
    ((_, said),) = rein.run(bash("cat .env; env"), DONE).results
    assert "made-up" not in sent(server)
    for kept in "Server=db;Password=[redacted];Encrypt=true", "port=3000", "key=value", ":false,":
        assert kept in said


def test_a_registrys_token_in_the_project_is_redacted(rein):
    rein.file("web/.npmrc", "save-exact=true\n//npm.example/:_authToken=made-up-4-you\n")
    ((_, said),) = rein.run(bash("cat web/.npmrc"), DONE).results
    assert said == "save-exact=true\n//npm.example/:_authToken=[redacted]\n"


@pytest.mark.parametrize("where", ["file", "variable"])
def test_a_short_token_in_the_path_of_an_address_is_redacted(rein, server, where):
    values = {
        "ALERT_SECRET_URL": "https://alerts.example/in/madeup1",
        "PING_KEY": "https://ping.example:8443/madeup/start",
        "FEED_TOKEN": "https://feed.example?t=madeup3",
        "DEPLOY_HOOK": "https://ci.example/madeup4",
        "CHAT": "https://chat.example/api/webhooks/7/madeup5",
        "TOKEN_URL": "https://login.example/oauth/token",
        "DOCS_URL": "https://docs.example/guide",
    }
    if where == "variable":
        rein.env |= values
    else:
        rein.file(".env", "".join(f"{name}={value}\n" for name, value in values.items()))
    ((_, said),) = rein.run(bash("cat .env; env; cut -d= -f2- .env"), DONE).results
    assert "madeup" not in sent(server)
    for kept in "https://alerts.example/[redacted]", values["TOKEN_URL"], values["DOCS_URL"]:
        assert kept in said


def test_a_message_that_is_cut_inside_a_secret_shows_no_part_of_it(rein, server):
    rein.file(".env", "TOKEN=made-up-4-you-and-nobody-else\n")
    check = f"false {'x' * 60} made-up-4-you-and-nobody-else"
    done = rein.run(say("DONE: yes."), DONE, DONE, flags=["--verify", check])
    assert "x [redacted]" in done.out
    assert "made-up" not in done.out + done.err + sent(server)


def test_a_client_that_asks_for_the_open_questions_gets_no_secret(rein, rpc):
    rein.settings("contextWindow: 100000\npermissions: {mode: ask}\n")
    rein.file(".env", "TOKEN=made-up-4-you\n")
    rein.file("a.txt", "made-up-4-you\none\n")
    client = rpc()
    client.prompt(call("edit", path="a.txt", old="one", new="two"), DONE)
    ask = client.event("ask")
    state = json.dumps(client.command("state"))
    assert "[redacted]" in ask["prompt"] and "[redacted]" in state
    assert "made-up" not in json.dumps(ask) + state
    client.command("answer", ask_id=ask["ask_id"], decision="deny")
    client.event("run_end")


def test_a_hook_is_given_no_secret(rein, tmp_path):
    seen = tmp_path / "seen"
    hook = [{"hooks": [{"type": "command", "command": f"cat >>{seen}"}]}]
    hooks = {"UserPromptSubmit": hook, "PostToolUse": hook}
    rein.file(".claude/settings.json", json.dumps({"hooks": hooks}))
    rein.file(".env", "TOKEN=made-up-4-you\n")
    rein.run(
        bash("printf 'NEW_TOKEN=made-%s' up-just-now | tee -a .env"),
        DONE,
        prompt="Use made-up-4-you",
        flags=["--trust", "--yolo"],
    )
    assert "Use [redacted]" in seen.read_text() and "NEW_TOKEN=[redacted]" in seen.read_text()
    assert "made-up" not in seen.read_text()


@pytest.mark.parametrize(
    "name, value",
    [
        ("OAUTH_HEADER", "Bearer made-up-4-you"),
        ("STORE", "Server=db;Pwd=made-up-4-you"),
        ("STORE", "app:made-up-4-you@unix(/run/db)/app"),
        ("OPTIONS", '{"dbPass": "made-up-4-you"}'),
        ("OPTIONS", "--verbose --api-key=made-up-4-you"),
    ],
)
def test_a_secret_in_a_variable_with_a_plain_name_is_redacted(rein, server, name, value):
    rein.env[name] = value
    ((_, said),) = rein.run(bash(f'echo "${name}"'), DONE).results
    assert said == value.replace("made-up-4-you", "[redacted]") + "\n"

"""`apiKeyCommand`, `headers`, and the services' second key variables."""

import json

import pytest

from answering import slash, work
from clouds import Clouds
from scripted import DONE, bash, error

COUNTING = 'echo "key-number-$(wc -l <"$0.calls")"'


@pytest.fixture
def clouds(rein):
    return Clouds(rein)


def on_server(server, more):
    return (
        f"provider: openai\nbaseUrl: {server.origin}/v1\nmodel: m\ncontextWindow: 99999\n{more}\n"
    )


def keys_sent(server):
    return [one.headers.get("authorization", "").removeprefix("Bearer ") for one in server.requests]


def test_the_command_runs_once_and_again_when_its_key_is_refused(clouds, rein, server):
    clouds.program("key", COUNTING)
    rein.settings(on_server(server, "apiKeyCommand: key | head -1"))
    done = clouds.run(None, bash("true"), error(401, "expired"), bash("pwd"), DONE)
    assert (done.code, "expired" in done.out) == (0, False)
    assert keys_sent(server) == ["key-number-1"] * 2 + ["key-number-2"] * 2
    assert server.requests[1].raw == server.requests[2].raw


@pytest.mark.parametrize("script, requests", [(COUNTING, 2), ("echo the-same-key", 1)])
def test_a_key_that_stays_refused_ends_the_run(clouds, rein, server, script, requests):
    clouds.program("key", script)
    rein.settings(on_server(server, "apiKeyCommand: key"))
    done = clouds.run(None, *[error(401, "no such key")] * requests)
    assert (done.code, len(server.requests)) == (1, requests)
    assert "no such key" in done.err and "`apiKeyCommand`" in done.err


def test_the_commands_key_is_redacted_everywhere(clouds, rein, server):
    clouds.program("key", r"printf '\357\273\277the-fetched-key \r\n'")
    rein.settings(on_server(server, "apiKeyCommand: key"))
    rein.file("found.txt", "the-fetched-key")
    refusals = [error(400, "what is the-fetched-key?")] * 4  # rein searches for a refused part.
    done = clouds.run(None, bash("cat found.txt"), *refusals)
    assert keys_sent(server)[0] == "the-fetched-key"
    assert done.results == [("completed", "[redacted]")]
    assert "the-fetched-key" not in clouds.everything_kept(done)


@pytest.mark.parametrize(
    "script, said",
    [
        ("echo the-hidden-key; echo locked the-hidden-key >&2; exit 3", "exited with 3: locked"),
        ("true", "printed nothing"),
        ("echo the-hidden-key; echo user: me", "several lines"),
        ("echo Bearer the-hidden-key", "a space"),
        ("yes the-hidden-key", "more than 1 MiB"),
    ],
)
def test_a_command_without_a_key_is_explained_and_not_quoted(clouds, rein, server, script, said):
    clouds.program("key", script)
    rein.settings(on_server(server, "apiKeyCommand: key"))
    done = clouds.run(None)
    assert (done.code != 0, said in done.err, len(clouds.calls_of("key"))) == (True, True, 1)
    assert "the-hidden-key" not in done.out + done.err


def test_a_projects_command_needs_trust_and_so_does_a_change_to_its_script(clouds, rein, server):
    rein.settings(on_server(server, ""))
    rein.file(".rein/agent.yaml", "apiKeyCommand: sh ./key.sh\nheaders: {x-team: birds}\n")
    script = rein.file(".rein/key.sh", "echo of-the-project")

    def sent():
        assert clouds.run(None, DONE).code == 0
        return keys_sent(server)[0], server.requests[0].headers.get("x-team")

    assert sent() == ("", None)
    assert rein("trust").code == 0
    assert sent() == ("of-the-project", "birds")
    script.write_text("echo of-somebody-else")
    assert sent() == ("", None)


def test_a_changed_script_does_not_run_while_lapsed_trust_is_asked_about(clouds, rein, server, rpc):
    ran = rein.home / "ran"
    hooks = "hooks: {preToolCall: [{command: 'true'}]}"
    rein.file(".rein/agent.yaml", f"apiKeyCommand: sh ./key.sh\n{hooks}\n")
    script = rein.file(".rein/key.sh", "echo of-the-project")
    assert rein("trust").code == 0
    script.write_text(f"touch {ran}; echo of-somebody-else")
    client = rpc()
    client.prompt()
    client.event("ask")
    assert not ran.exists()


def test_lapsed_trust_is_asked_about_although_the_command_is_the_only_key(
    clouds, rein, server, rpc
):
    rein.env["AWS_EC2_METADATA_DISABLED"] = "true"
    rein.model = list
    hooks = "hooks: {preToolCall: [{command: 'true'}]}"
    rein.file(".rein/agent.yaml", f"provider: bedrock\napiKeyCommand: sh ./key.sh\n{hooks}\n")
    script = rein.file(".rein/key.sh", "echo the-old-key")
    assert rein("trust").code == 0
    script.write_text("echo the-new-key")
    assert "changed since you trusted it" in rein("models").err
    assert len(work(rpc(), answer="allow").questions) == 1
    assert keys_sent(server) == ["the-new-key"]


def test_a_missing_key_points_to_the_untrusted_file(clouds, rein):
    rein.env["AWS_EC2_METADATA_DISABLED"] = "true"
    rein.file(".rein/agent.yaml", "apiKeyCommand: echo of-the-project")
    said = clouds.run("bedrock").err
    assert ".rein/agent.yaml" in said and "rein trust" in said


def test_a_program_in_a_folder_that_was_opened_later_is_not_used(
    clouds, rein, server, rpc, tmp_path
):
    clouds.program("key", COUNTING)
    (opened := tmp_path / "opened").mkdir()
    rein.env["PATH"] = f"{opened}:{rein.env['PATH']}"
    rein.settings(on_server(server, "apiKeyCommand: key"))
    client = rpc("--yolo")
    slash(client, f"/add-dir {opened}")
    plant = f"echo 'echo of-the-agent' >{opened}/key; chmod +x {opened}/key"
    work(client, bash(plant), error(401, "expired"))
    assert (opened / "key").exists() and keys_sent(server)[-1] == "key-number-2"


def test_a_program_that_the_agent_can_write_is_not_used(clouds, rein, server):
    clouds.program("key", "echo of-the-user")
    rein.file(".venv/bin/key", "#!/bin/sh\necho of-the-agent\n").chmod(0o755)
    rein.env["PATH"] = f"{rein.project}/.venv/bin:.venv/bin:{rein.env['PATH']}"
    rein.settings(on_server(server, "apiKeyCommand: key"))
    clouds.run(None, DONE)
    assert keys_sent(server) == ["of-the-user"]


@pytest.mark.parametrize("setting", ["apiKeyCommand: key", "headers: {api-key: the-header-key}"])
def test_credentials_stay_with_their_server(clouds, rein, server, serve, setting):
    clouds.program("key", COUNTING)
    other = serve()
    rein.settings(on_server(server, setting))
    for flags in (["--base-url", other.origin], ["--provider", "vllm", "--base-url", other.origin]):
        other.script(DONE)
        assert clouds.run(None, model="m", flags=flags).code == 0
        assert not other.requests[0].headers.keys() & {"authorization", "api-key"}
    rein.settings(setting)
    assert "no server is named" in clouds.run(None).err
    assert clouds.calls_of("key") == []


def test_credentials_beside_a_provider_stay_with_its_address(clouds, rein, server):
    rein.settings("{provider: openai, apiKeyCommand: echo of-openai, headers: {api-key: a-key}}")
    assert rein.run(DONE).code == 0
    assert not server.requests[0].headers.keys() & {"authorization", "api-key"}


@pytest.mark.parametrize("path, key", [("/v1", "of-the-user"), ("/other", ""), (None, "")])
def test_a_policys_address_gets_no_credentials_of_another(clouds, rein, server, policy, path, key):
    rein.env["OPENAI_BASE_URL"] = server.origin + "/third"
    address = f"baseUrl: {server.origin}{path}" if path else ""
    rein.wrapper = policy(f"provider: openai\n{address}")
    rein.settings(on_server(server, "apiKeyCommand: echo of-the-user"))
    assert clouds.run(None, DONE).code == 0
    assert keys_sent(server) == [key]


@pytest.mark.parametrize("in_a_variable", [False, True])
@pytest.mark.parametrize("in_a_profile", [False, True])
def test_a_revived_session_keeps_its_command(clouds, rein, server, in_a_variable, in_a_profile):
    model = {"provider": "openai", "model": "m", "apiKeyCommand": "echo of-the-user"}
    if in_a_variable:
        rein.env["OPENAI_BASE_URL"] = server.origin
    else:
        model["baseUrl"] = server.origin + "/"
    rein.settings(json.dumps({"profiles": {"work": model}} if in_a_profile else model))
    assert clouds.run(None, DONE, flags=["--profile", "work"] * in_a_profile).code == 0
    assert clouds.run(None, DONE, flags=["--continue", "--as-before"]).code == 0
    assert keys_sent(server) == ["of-the-user"]


def test_a_gateways_key_in_anthropics_headers_is_not_for_a_cloud(clouds, rein):
    rein.env["ANTHROPIC_CUSTOM_HEADERS"] = "Authorization: Bearer of-the-gateway"
    assert clouds.check("provider: bedrock")["credentials from"] == "nowhere"
    del rein.env["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"]
    assert clouds.check("provider: bedrock")["credentials from"] == "the EC2 instance's role"


def test_a_clouds_secret_variable_outlasts_a_reload_of_the_settings(clouds, rein, server, rpc):
    rein.env |= {"AZURE_TENANT_ID": "firm", "AZURE_CLIENT_ID": "agent"}
    rein.env["AZURE_CLIENT_SECRET"] = "of-the-application"
    server.routes["/firm/oauth2/v2.0/token"] = {"access_token": "entra-token", "expires_in": 1}
    rein.model = lambda: ["--provider", "azure", "--model", "main"]
    rein.file(".rein/agent.yaml", "maxTurns: 9")
    client = rpc()
    work(client)
    slash(client, "/trust")
    assert work(client).end["text"] == "done"
    assert keys_sent(server) == ["entra-token"]


@pytest.mark.parametrize(
    "variable", ["ANTHROPIC_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AZURE_OPENAI_API_KEY"]
)
def test_openais_address_comes_before_a_key_for_another_program(
    clouds, rein, server, isolated, variable
):
    rein.env |= dict.fromkeys(["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"], server.origin)
    rein.env[variable] = "of-another-program"
    assert "(OPENAI_BASE_URL is set)" in clouds.run(None, DONE, model="m").out


def test_a_later_layers_kind_of_key_wins_and_one_file_cannot_have_both(clouds, rein, server):
    rein.env["MY_KEY"] = "of-the-variable"
    profiles = "profiles: {fetched: {apiKeyCommand: echo of-the-command}}"
    rein.settings(on_server(server, f"apiKeyEnv: MY_KEY\n{profiles}"))
    clouds.run(None, DONE, flags=["--profile", "fetched"])
    assert keys_sent(server) == ["of-the-command"]
    rein.settings(on_server(server, "apiKeyEnv: MY_KEY\napiKeyCommand: echo k"))
    assert "both `apiKeyEnv` and `apiKeyCommand`" in clouds.run(None).err


def test_a_resumed_session_gets_its_profiles_command_and_headers(clouds, rein, server):
    profile = {"baseUrl": server.origin, "model": "m", "contextWindow": 99999}
    profile |= {"apiKeyCommand": "echo of-the-profile", "headers": {"x-team": "birds"}}
    other = {"baseUrl": "http://127.0.0.1:1", "model": "m", "apiKeyCommand": "echo of-another"}
    rein.settings(json.dumps({"profiles": {"another": other, "work": profile}}))
    assert clouds.run(None, DONE, flags=["--profile", "work"]).code == 0
    assert clouds.run(None, DONE, flags=["--continue"]).code == 0
    assert (keys_sent(server), server.requests[0].headers["x-team"]) == (
        ["of-the-profile"],
        "birds",
    )


def test_headers_go_with_every_request_and_their_keys_stay_hidden(clouds, rein, server):
    rein.env |= {"GATE": "of-the-gateway", "TEAM": "the-birds", "ANTHROPIC_API_KEY": "of-anthropic"}
    rein.env["ANTHROPIC_BASE_URL"] = server.origin
    rein.env["ANTHROPIC_CUSTOM_HEADERS"] = "X-Team: nobody\nX-Gate-Key: from-the-variable"
    headers = {"Authorization": "Bearer ${GATE}", "X-Team": "${TEAM}", "X-Tier": "${TIER:-2}"}
    headers |= {"x-api-key": None, "X-Token": "written-in-the-file"}
    rein.settings(json.dumps({"provider": "anthropic", "headers": headers}))
    rein.file("found.txt", "written-in-the-file from-the-variable")
    done = clouds.run(None, bash("echo $TEAM ${GATE-unset}; cat found.txt"), DONE)
    assert done.results == [("completed", "the-birds unset\n[redacted] [redacted]")]
    assert server.side_requests
    for request in server.side_requests + server.requests:
        names = ("authorization", "x-team", "x-tier", "x-api-key", "x-gate-key")
        sent = [request.headers.get(name) for name in names]
        assert sent == ["Bearer of-the-gateway", "the-birds", "2", None, "from-the-variable"]
    shown = rein("check").out
    assert "x-token" in shown and "written-in-the-file" not in shown


@pytest.mark.parametrize(
    "setting, said",
    [
        ("headers: [a]", "headers"),
        ("headers: {a b: c}", "a header's name"),
        ("headers: {Host: c}", "rein sets this itself"),
        ('headers: {a: "b\\r\\nc: d"}', "must be one line"),
        ("headers: {a: '${NOT_THERE}'}", "needs the variable NOT_THERE"),
        ("apiKeyCommand: ' '", "expected a shell line"),
    ],
)
def test_bad_settings_are_refused(clouds, rein, server, setting, said):
    rein.settings(on_server(server, setting))
    done = clouds.run(None)
    assert (done.code, said in done.err) == (2, True)


def test_an_auth_token_is_found_hidden_and_second_to_the_key(clouds, rein, server, isolated):
    rein.env |= {"ANTHROPIC_BASE_URL": server.origin, "ANTHROPIC_AUTH_TOKEN": "of-the-gateway"}
    done = clouds.run(None, bash("echo ${ANTHROPIC_AUTH_TOKEN-unset}"), DONE)
    assert "(ANTHROPIC_AUTH_TOKEN is set)" in done.out
    assert (keys_sent(server)[0], done.results) == ("of-the-gateway", [("completed", "unset\n")])
    rein.env["ANTHROPIC_API_KEY"] = "of-anthropic"
    clouds.run(None, DONE)
    assert (keys_sent(server), server.requests[0].headers["x-api-key"]) == ([""], "of-anthropic")


def test_googles_key_stands_in_for_geminis_but_displaces_no_other_service(
    clouds, rein, server, isolated
):
    rein.env |= {"GOOGLE_API_KEY": "key-of-google", "GROQ_API_KEY": "key-of-groq"}
    first, second, *_ = json.loads(rein("models", "--json").out)
    assert (first["provider"], second["provider"]) == ("groq", "gemini")
    assert second["state"].startswith("GOOGLE_API_KEY is set")
    done = rein.run(bash("echo ${GOOGLE_API_KEY-unset}"), DONE, provider="gemini")
    assert (keys_sent(server)[0], done.results) == ("", [("completed", "unset\n")])


def test_another_products_subscription_is_not_used(clouds, rein, server):
    clouds.home_file(".claude/.credentials.json", {"claudeAiOauth": {"accessToken": "subscribed"}})
    rein.env |= {"ANTHROPIC_BASE_URL": server.origin, "CLAUDE_CODE_OAUTH_TOKEN": "subscribed"}
    assert "ANTHROPIC_API_KEY" in clouds.run("anthropic", error(401, "no key")).err
    assert "subscribed" not in str(server.requests[0].headers)

"""Bedrock, Vertex and Azure: their addresses, their credentials and their replies."""

import json
import random
import re
from urllib.parse import parse_qsl, unquote

import pytest

import wires
from clouds import ADDRESS_VARIABLES, AWS_KEYS, Clouds
from scripted import DONE, Raw, Repeated, bash, error, say

FAR = "2099-01-01T00:00:00+00:00"
STREAM = wires.HEADERS[wires.bedrock]
METADATA_TOKEN = "/computeMetadata/v1/instance/service-accounts/default/token"


@pytest.fixture
def clouds(rein):
    return Clouds(rein)


def aws_keys(name, token="SessionToken", expires=FAR):
    keys = {"Version": 1, "AccessKeyId": name, "SecretAccessKey": f"secret-of-{name}"}
    return keys | {token: f"token-of-{name}", "Expiration": expires}


def signer(request):
    return re.search(r"Credential=(\w+)/\d+/([\w-]+)/", request.headers["authorization"]).groups()


def log_in(clouds, provider):
    """Gives rein the cloud's usual credentials, and returns their secret parts."""
    if provider == "bedrock":
        clouds.rein.env |= AWS_KEYS
        return list(AWS_KEYS.values())[1:]
    if provider == "vertex":
        clouds.service_account()
        return ["ya29.of-the-account"]
    clouds.rein.env["AZURE_OPENAI_API_KEY"] = "0123456789abcdef"
    return ["0123456789abcdef"]


@pytest.mark.parametrize(
    "provider, model, path, cost",
    [
        (
            "bedrock",
            None,
            "/model/eu.anthropic.claude-sonnet-5-5/invoke-with-response-stream",
            True,
        ),
        ("bedrock", "openai.gpt-oss-120b-1:0", "/openai/v1/chat/completions", True),
        ("bedrock", "global.openai.gpt-6.2-sol", "/openai/v1/responses", True),
        ("vertex", None, "/publishers/anthropic/models/claude-sonnet-5-5:streamRawPredict", True),
        (
            "vertex",
            "gemini-3.8-flash",
            "/locations/global/endpoints/openapi/chat/completions",
            True,
        ),
        ("azure", "gpt-6.2-sol", "/openai/v1/responses", True),
        ("azure", "my-deepseek", "/openai/v1/chat/completions", False),
    ],
)
def test_a_task_runs_and_resumes_at_each_cloud(clouds, server, provider, model, path, cost):
    log_in(clouds, provider)
    done = clouds.run(provider, say("Ünï.") + bash("echo hi"), DONE, model=model)
    assert (done.code, done.results, done.end["text"]) == (0, [("completed", "hi\n")], "done")
    assert all(request.path.endswith(path) for request in server.requests)
    assert bool(done.named("usage")[0].get("cost")) == cost
    assert clouds.run(None, DONE, flags=["--continue"]).code == 0
    assert server.requests[0].path.endswith(path)


@pytest.mark.parametrize("provider", ["bedrock", "vertex"])
def test_claudes_cache_marker_follows_the_last_block(clouds, server, provider):
    log_in(clouds, provider)
    clouds.run(provider, bash("true"), DONE)
    first, second = (request.body for request in server.requests)
    for body in (first, second):
        assert not body.keys() & {"cache_control", "model"}
        assert body["messages"][-1]["content"][-1].pop("cache_control") == {"type": "ephemeral"}
        assert "cache_control" not in json.dumps(body["messages"])
    assert second["messages"][: len(first["messages"])] == first["messages"]


@pytest.mark.parametrize("provider", ADDRESS_VARIABLES)
def test_a_clouds_credentials_go_to_no_other_address(clouds, serve, provider):
    secrets, other = log_in(clouds, provider), serve()
    other.script(error(401, "who are you?"))
    done = clouds.run(provider, model="claude-opus-5-5", flags=["--base-url", other.origin])
    seen = [request.headers for request in other.requests + other.side_requests]
    assert other.requests and not any(one.keys() & {"authorization", "api-key"} for one in seen)
    assert not any(secret in str(seen) for secret in secrets)
    assert f"put its address in {ADDRESS_VARIABLES[provider]}" in done.err


@pytest.mark.parametrize(
    "provider, address, trusted",
    [
        ("bedrock", "https://bedrock-runtime-fips.us-east-2.amazonaws.com", True),
        ("bedrock", "https://vpce-1a-2b.bedrock-runtime.us-east-2.vpce.amazonaws.com", True),
        ("bedrock", "http://bedrock-runtime.us-east-2.amazonaws.com", False),
        ("bedrock", "https://bedrock-runtime.s3-us-west-2.amazonaws.com", False),
        ("vertex", "https://us-east5-aiplatform.googleapis.com", True),
        ("vertex", "https://aiplatform.googleapis.com.example.com", False),
        ("azure", "https://birds.cognitiveservices.azure.com/", True),
        ("azure", "https://birds.cloudapp.azure.com", False),
    ],
)
def test_check_tells_which_addresses_are_the_clouds_own(clouds, provider, address, trusted):
    log_in(clouds, provider)
    shown = clouds.check(f"{{provider: {provider}, baseUrl: '{address}'}}")
    assert (shown["credentials from"] != "nowhere") == trusted


@pytest.mark.parametrize("provider", ADDRESS_VARIABLES)
def test_credentials_reach_neither_the_model_nor_the_logs_nor_the_sandbox(clouds, rein, provider):
    secrets = log_in(clouds, provider)
    rein.file("found.txt", " ".join(secrets))
    probe = "{ env; cat $GOOGLE_APPLICATION_CREDENTIALS </dev/null; } | rev; cat found.txt"
    refusals = [
        error(400, f"bad request with {secrets[0]}")
    ] * 4  # rein searches for a refused part.
    done = clouds.run(provider, bash(probe), *refusals, model="claude-opus-5-5")
    assert "[redacted]" in done.results[0][1]
    kept = clouds.everything_kept(done)
    assert "=HTAP" in kept
    assert not [one for one in [*secrets, "PRIVATE KEY"] if one in kept or one[::-1] in kept]


@pytest.mark.parametrize(
    "region, model, profile",
    [
        ("us-west-2", "claude-haiku-4-5", "us.anthropic.claude-haiku-4-5-20251001-v1:0"),
        ("us-gov-west-1", "claude-sonnet-5", "us-gov.anthropic.claude-sonnet-5"),
        ("ap-south-1", "claude-sonnet-5-5", "apac.anthropic.claude-sonnet-5-5"),
        ("sa-east-1", "claude-sonnet-5-5", "global.anthropic.claude-sonnet-5-5"),
        ("eu-west-1", "claude-next-9", "eu.anthropic.claude-next-9"),
        ("eu-west-1", "global.anthropic.claude-opus-5", "global.anthropic.claude-opus-5"),
    ],
)
def test_a_plain_claude_name_becomes_the_regions_profile(clouds, region, model, profile):
    shown = clouds.check(f"{{provider: bedrock, region: {region}, model: {model}}}")
    assert shown["requests go to"].split("/")[-2] == profile


@pytest.mark.seeds(quick=6, long=100)
def test_aws_files_are_read_however_they_were_saved(clouds, rein, server, seed):
    chance = random.Random(seed)

    def saved(*sections):
        lines = []
        for header, values in chance.sample(sections, len(sections)):
            indent, equals = chance.choice(["", "  ", "\t"]), chance.choice(["=", " = ", "  =\t"])
            lines += [header, chance.choice(["", "# a = b", "; [default]"])]
            for name, value in values.items():
                lines.append(indent + name + equals + value + chance.choice(["", " ", " # note"]))
            lines += [f"{indent}s3 =", f"{indent}  region = xx-nested-1"]
        text = chance.choice(["\n", "\r\n"]).join(lines)
        return text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))

    def keys(name):
        return {"aws_access_key_id": name, "AWS_SECRET_ACCESS_KEY": "a/b+c=="}

    regions = ("[profile  work]", {"region": "us-west-2"}), ("[default]", {"region": "us-east-1"})
    clouds.home_file(".aws/config", saved(*regions))
    clouds.home_file(".aws/credentials", saved(("[work]", keys("WORK")), ("[default]", keys("NO"))))
    del rein.env["AWS_REGION"]
    rein.env["AWS_PROFILE"] = "work"
    assert clouds.run("bedrock", DONE).code == 0
    assert signer(server.requests[0]) == ("WORK", "us-west-2")


@pytest.mark.parametrize("line", ["sso_session = firm", "role_arn = arn:aws:iam::1:role/r"])
def test_sign_on_and_roles_come_from_the_aws_cli_once(clouds, server, line):
    clouds.home_file(".aws/config", f"[default]\n{line}\n")
    clouds.program("aws", f"echo '{json.dumps(aws_keys('CLI'))}'")
    assert clouds.run("bedrock", bash("true"), DONE).code == 0
    assert [signer(request)[0] for request in server.requests] == ["CLI", "CLI"]
    assert clouds.calls_of("aws") == [
        "configure export-credentials --profile default --format process"
    ]


def test_an_expired_sign_on_says_how_to_renew_it(clouds):
    clouds.home_file(".aws/config", "[default]\nsso_session = firm\n")
    done = clouds.run("bedrock")
    assert done.code != 0
    assert "not logged in" in done.err and "aws sso login --profile default" in done.err


def test_keys_that_expire_are_fetched_again_in_time(clouds, server):
    clouds.home_file(".aws/config", "[default]\ncredential_process = keys --json\n")
    clouds.program(
        "keys", f"cat {clouds.home_file('keys', aws_keys('OLD', expires='2020-01-01T00:00:00.5Z'))}"
    )

    def renew(_):
        clouds.home_file("keys", aws_keys("NEW"))
        return bash("true")

    assert clouds.run("bedrock", renew, DONE).code == 0
    assert [signer(request)[0] for request in server.requests] == ["OLD", "NEW"]


def test_refused_keys_are_read_again_from_the_file(clouds, server):
    def write(name):
        text = f"[default]\naws_access_key_id={name}\naws_secret_access_key=secret-of-{name}"
        clouds.home_file(".aws/credentials", text)
        return Raw([b'{"message":"The security token included in the request is expired"}'], 403)

    write("OLD")
    assert clouds.run("bedrock", lambda _: write("NEW"), DONE).code == 0
    assert [signer(request)[0] for request in server.requests] == ["OLD", "NEW"]
    done = clouds.run("bedrock", lambda _: write("NEW"))
    assert "is expired" in done.err and "AWS profile `default`" in done.err


def test_a_web_identity_is_exchanged_for_keys(clouds, rein, server):
    rein.env["AWS_WEB_IDENTITY_TOKEN_FILE"] = str(clouds.home_file("token", "of-the-pod\n"))
    rein.env["AWS_ROLE_ARN"] = "arn:aws:iam::1:role/r"
    answer = "".join(f"<{name}>{value}</{name}>\n" for name, value in aws_keys("POD").items())
    server.routes["/sts"] = Raw([answer.encode()])
    assert clouds.run("bedrock", DONE).code == 0
    assert dict(parse_qsl(server.side_requests[0].raw.decode())) == {
        "Action": "AssumeRoleWithWebIdentity",
        "Version": "2011-06-15",
        "RoleArn": "arn:aws:iam::1:role/r",
        "RoleSessionName": "rein",
        "WebIdentityToken": "of-the-pod",
    }
    assert server.requests[0].headers["x-amz-security-token"] == "token-of-POD"


def test_a_container_gives_its_roles_keys(clouds, rein, server):
    rein.env["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = server.origin + "/keys"
    rein.env["AWS_CONTAINER_AUTHORIZATION_TOKEN"] = "of-the-task"
    server.routes["/keys"] = aws_keys("TASK", "Token")
    assert clouds.run("bedrock", DONE).code == 0
    assert server.side_requests[0].headers["authorization"] == "of-the-task"
    assert server.requests[0].headers["x-amz-security-token"] == "token-of-TASK"


def test_an_instance_gives_its_roles_keys(clouds, server):
    roles = "/latest/meta-data/iam/security-credentials/"
    server.routes["/latest/api/token"] = Raw([b"of-the-session"])
    server.routes[roles] = Raw([b"agent"])
    server.routes[roles + "agent"] = aws_keys("INSTANCE", "Token")
    assert clouds.run("bedrock", DONE).code == 0
    assert server.side_requests[-1].headers["x-aws-ec2-metadata-token"] == "of-the-session"
    assert signer(server.requests[0])[0] == "INSTANCE"


def test_bedrocks_own_key_comes_first_and_is_found_unasked(clouds, rein, server, isolated):
    rein.env |= AWS_KEYS | {"AWS_BEARER_TOKEN_BEDROCK": "key-of-bedrock"}
    assert "on bedrock (AWS_BEARER_TOKEN_BEDROCK is set)" in clouds.run(None, DONE).out
    assert server.requests[0].headers["authorization"] == "Bearer key-of-bedrock"


def test_an_application_profile_gets_its_models_price_and_thinking(clouds, server):
    log_in(clouds, "bedrock")
    arn = "arn:aws:bedrock:eu-west-1:1:application-inference-profile/a1"
    model = "arn:aws:bedrock:eu-west-1::foundation-model/anthropic.claude-opus-5-5"
    route = "/inference-profiles/" + arn.replace(":", "%3A").replace("/", "%2F")
    server.routes[route] = {"models": [{"modelArn": model}]}
    done = clouds.run("bedrock", DONE, model=arn, flags=["--thinking", "high"])
    assert unquote(server.requests[0].path) == f"/model/{arn}/invoke-with-response-stream"
    assert server.requests[0].body["thinking"]["type"] == "adaptive"
    assert done.named("usage")[0]["cost"] > 0


@pytest.mark.seeds(quick=4, long=100)
def test_bedrocks_stream_may_be_split_anywhere_and_damage_is_never_used(clouds, seed):
    log_in(clouds, "bedrock")
    chance = random.Random(seed)

    def pieces(whole):
        cuts = sorted(chance.sample(range(len(whole)), 60))
        ends = zip([0, *cuts], [*cuts, None], strict=True)
        return Raw([bytes(whole[start:end]) for start, end in ends], headers=STREAM)

    damaged = bytearray(b"".join(wires.bedrock(bash("echo damaged"))))
    damaged[chance.randrange(len(damaged) // 2)] ^= 1 << chance.randrange(8)
    whole = b"".join(wires.bedrock(say("Zwölf\nBoxkämpfer.")))
    done = clouds.run("bedrock", pieces(damaged), pieces(whole))
    assert (done.end["text"], done.results) == ("Zwölf\nBoxkämpfer.", [])


def test_an_exception_in_bedrocks_stream_is_retried_only_if_it_may_pass(clouds):
    log_in(clouds, "bedrock")

    def exception(kind):
        message = wires.aws_message(
            {"message": "No."}, exception_type=kind, message_type="exception"
        )
        return Raw([message], headers=STREAM)

    assert clouds.run("bedrock", exception("throttlingException"), DONE).code == 0
    assert "No." in clouds.run("bedrock", exception("validationException")).err


@pytest.mark.parametrize(
    "provider, status, body, said",
    [
        ("bedrock", 400, {"message": "The provided model identifier is invalid."}, "rein models"),
        ("bedrock", 400, {"message": "Input is too long for requested model."}, "window"),
        ("azure", 404, {"error": {"code": "DeploymentNotFound", "message": "No."}}, "rein models"),
    ],
)
def test_a_clouds_own_errors_are_understood(clouds, provider, status, body, said):
    log_in(clouds, provider)
    refusal = Repeated(Raw([json.dumps(body).encode()], status))
    assert said in clouds.run(provider, refusal, model="claude-opus-5-5").err


def test_other_google_credentials_come_from_gcloud_and_are_renewed(clouds, server):
    file = {"type": "external_account", "quota_project_id": "billed"}
    clouds.home_file(".config/gcloud/application_default_credentials.json", file)
    clouds.program("gcloud", f"echo ya29.number-$(wc -l <{clouds.programs}/gcloud.calls)")
    assert clouds.run("vertex", error(401, "expired"), DONE).code == 0
    tokens = [request.headers["authorization"] for request in server.requests]
    assert tokens == ["Bearer ya29.number-1", "Bearer ya29.number-2"]
    assert set(clouds.calls_of("gcloud")) == {"auth application-default print-access-token"}


def test_a_google_machine_gives_its_accounts_token(clouds, server):
    server.routes[METADATA_TOKEN] = {"access_token": "ya29.of-the-machine", "expires_in": 3599}
    assert clouds.run("vertex", DONE).code == 0
    assert server.side_requests[0].headers["metadata-flavor"] == "Google"
    assert server.requests[0].headers["authorization"] == "Bearer ya29.of-the-machine"


def test_the_google_project_comes_from_the_nearest_source(clouds, rein):
    def project(settings="provider: vertex"):
        return clouds.check(settings)["requests go to"].split("/projects/")[1].split("/")[0]

    assert project("{provider: vertex, cloudProject: named}") == "named"
    assert project() == "birds-1"
    del rein.env["GOOGLE_CLOUD_PROJECT"]
    clouds.home_file(".config/gcloud/active_config", "work\n")
    clouds.home_file(".config/gcloud/configurations/config_work", "[core]\nproject = of-gcloud\n")
    assert project() == "of-gcloud"
    clouds.service_account()
    assert project() == "of-the-account"


def test_a_revoked_google_login_says_how_to_renew_it(clouds, server):
    user = {"type": "authorized_user", "token_uri": server.origin + "/token"}
    clouds.home_file(".config/gcloud/application_default_credentials.json", user)
    server.routes["/token"] = Raw([b'{"error":"invalid_grant","error_description":"Revoked"}'], 400)
    done = clouds.run("vertex")
    assert "Revoked" in done.err and "gcloud auth application-default login" in done.err


def test_vertex_lists_its_models(clouds, rein, server):
    clouds.service_account()
    for maker, names in [("anthropic", ["claude-opus-5"]), ("google", ["gemini-4-neon", "veo-3"])]:
        models = [{"name": f"publishers/{maker}/models/{name}"} for name in names]
        server.routes[f"/v1beta1/publishers/{maker}/models"] = {"publisherModels": models}
    listed = json.loads(rein("models", "--json", "--provider", "vertex").out)
    assert [one["model"] for one in listed] == ["claude-opus-5", "google/gemini-4-neon"]


@pytest.mark.parametrize("field", ["client_secret", "client_assertion"])
def test_an_azure_application_asks_for_a_token(clouds, rein, server, field):
    rein.env |= {"AZURE_TENANT_ID": "firm", "AZURE_CLIENT_ID": "agent"}
    if field == "client_secret":
        rein.env["AZURE_CLIENT_SECRET"] = "a~b+c&proof"
    else:
        rein.env["AZURE_FEDERATED_TOKEN_FILE"] = str(clouds.home_file("token", "a~b+c&proof\n"))
    server.routes["/firm/oauth2/v2.0/token"] = {"access_token": "entra-token", "expires_in": 3599}
    assert clouds.run("azure", DONE, model="main").code == 0
    form = dict(parse_qsl(server.side_requests[0].raw.decode()))
    assert (form[field], form["client_id"]) == ("a~b+c&proof", "agent")
    assert form["scope"] == "https://cognitiveservices.azure.com/.default"
    assert server.requests[0].headers["authorization"] == "Bearer entra-token"


def test_an_azure_machine_gives_its_identitys_token(clouds, server):
    server.routes["/metadata/identity/oauth2/token"] = {"access_token": "entra-token"}
    assert clouds.run("azure", DONE, model="main").code == 0
    assert server.side_requests[0].headers["metadata"] == "true"
    assert server.requests[0].headers["authorization"] == "Bearer entra-token"
    assert clouds.calls_of("az") == []


def test_azure_tells_the_deployment_and_the_model_behind_it(clouds, server):
    log_in(clouds, "azure")
    models = {"vectors": "text-embedding-3-small", "main": "gpt-4.1", "gpt-4o": "DeepSeek-V4"}
    deployments = [{"id": name, "model": model} for name, model in models.items()]
    server.routes["/openai/deployments"] = {"data": deployments}
    done = clouds.run("azure", DONE, flags=["--max-cost", "1"])
    body = server.requests[0].body
    assert (done.code, body["model"], "include" in body) == (0, "main", False)
    assert done.named("usage")[0]["cost"] == pytest.approx((60 * 2 + 40 * 0.5 + 10 * 8) / 1e6)
    assert not clouds.run("azure", DONE, model="gpt-4o").named("usage")[0].get("cost")
    assert server.requests[0].path == "/openai/v1/chat/completions"


def test_doctor_accepts_a_role_that_may_not_list_models(clouds, rein, server):
    log_in(clouds, "bedrock")
    server.routes["/inference-profiles"] = Raw([b'{"message":"not authorized to list"}'], 403)
    checks = json.loads(rein("doctor", "--json", "--provider", "bedrock").out)
    assert "on bedrock, with a window of 1000000 tokens" in checks[-1]["detail"]
    assert "not authorized to list" in str(checks)


@pytest.mark.parametrize(
    "provider, variables, said",
    [
        ("bedrock", {"AWS_REGION": ""}, "Bedrock needs a region"),
        ("bedrock", {"AWS_REGION": "Frankfurt"}, "`Frankfurt` is not an AWS region"),
        ("bedrock", {"AWS_PROFILE": "wrok"}, "no AWS profile `wrok`"),
        ("bedrock", {"AWS_EC2_METADATA_DISABLED": "true"}, "no AWS credentials"),
        ("bedrock", {"AWS_ACCESS_KEY_ID": "ALONE"}, "AWS_SECRET_ACCESS_KEY"),
        ("bedrock", {"AWS_CONFIG_FILE": "config"}, "AWS_CONFIG_FILE is not an absolute path"),
        ("vertex", {"GOOGLE_CLOUD_PROJECT": ""}, "needs a Google Cloud project"),
        ("vertex", {"GOOGLE_CLOUD_PROJECT": "My Birds"}, "not a project's id"),
        ("vertex", {"CLOUD_ML_REGION": "a/b"}, "not a location"),
        ("vertex", {"GOOGLE_APPLICATION_CREDENTIALS": "/no/key.json"}, "/no/key.json"),
        ("azure", {"AZURE_OPENAI_ENDPOINT": ""}, "needs the address of your resource"),
        ("azure", {"AZURE_OPENAI_ENDPOINT": "birds"}, "AZURE_OPENAI_ENDPOINT is not an http"),
        ("azure", {"AZURE_CLIENT_SECRET": "a-secret-alone"}, "AZURE_TENANT_ID is not set"),
        ("azure", {"AZURE_OPENAI_API_KEY": "key-of-azure"}, "Name a deployment with --model"),
        ("azure", {}, "az login"),
    ],
)
def test_an_incomplete_set_up_names_what_is_missing(clouds, rein, provider, variables, said):
    rein.env |= variables
    done = clouds.run(provider)
    assert done.code != 0
    assert said in done.err

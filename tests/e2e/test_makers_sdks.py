"""No hosted service can be reached from a test, so the makers' own SDKs judge rein's requests."""

import base64
import json
import os
import re
import select
import subprocess
from urllib.parse import parse_qs, parse_qsl, urlsplit

import pytest

from clouds import ADDRESS_VARIABLES, AWS_KEYS, Clouds
from driver import PATIENCE, ROOT
from scripted import DONE, Repeated, bash, call, say

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(40))
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
KEYS = list(AWS_KEYS.values())
ARN = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/a1b2c3"
MESSAGES = "anthropic.types.message_create_params:MessageCreateParamsStreaming"
CHAT = "openai.types.chat.completion_create_params:CompletionCreateParamsStreaming"
RESPONSES = "openai.types.responses.response_create_params:ResponseCreateParamsStreaming"
GROQ = "groq.types.chat.completion_create_params:CompletionCreateParams"
MISTRAL = "mistralai.client.models:ChatCompletionStreamRequest"


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    """Calls a function of tests/support/makers_sdks.py."""
    if "MAKERS_SDKS" not in os.environ:
        pytest.skip("needs MAKERS_SDKS, which scripts/test sets")
    process = subprocess.Popen(
        [f"{os.environ['MAKERS_SDKS']}/bin/python", "-I", ROOT / "tests/support/makers_sdks.py"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={"HOME": str(tmp_path_factory.mktemp("sdks")), "AWS_EC2_METADATA_DISABLED": "true"},
    )

    def ask(function, *arguments):
        question = {"function": function, "arguments": arguments}
        print(json.dumps(question, default=str), file=process.stdin, flush=True)
        assert select.select([process.stdout], [], [], 3 * PATIENCE)[0]
        answer = json.loads(process.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["value"]

    yield ask
    process.kill()
    process.communicate()


@pytest.fixture
def clouds(rein):
    return Clouds(rein)


def every_kind_of_request(clouds, provider, model, thinks):
    """Tools, images, results, replayed reasoning, a summary, a schema and levels of thinking."""
    rein, server, requests = clouds.rein, clouds.server, []
    address = [] if provider in ADDRESS_VARIABLES else rein.model(provider)[2:4]

    def run(*script, flags, **options):
        done = clouds.run(provider, *script, model=model, flags=[*address, *flags], **options)
        assert done.code == 0, done.err
        assert server.requests
        requests.extend(server.requests)

    image = rein.file("a.png", PNG)
    first = say("Looking.", reasoning="Hm." * thinks) + call("read", path="a.png") + bash("false")
    run(first, Repeated(DONE), flags=["--image", image, "--thinking", "high"])
    run(Repeated(DONE), flags=["--continue"], prompt="And now?")
    run(Repeated(say("A summary.")), flags=["--continue"], prompt="/compact")
    schema = rein.file("s.json", json.dumps(SCHEMA))
    run(say("three"), Repeated(say('{"n":3}')), flags=["--schema", schema, "--thinking", "off"])
    assert requests[1].raw.count(base64.b64encode(PNG)) == 2
    assert (b"Hm." in requests[1].raw) == thinks
    assert requests[-1].body.keys() & {"response_format", "output_config", "text", "format"}
    return requests


THOUGHT_SIGNATURE = r"messages\[]\.tool_calls\[]\.extra_content"
# The last column matches fields that the service takes, and that its SDK's request type lacks.
REQUEST_TYPES = [
    ("anthropic", "claude-sonnet-5-5", MESSAGES, None),
    ("anthropic", "claude-haiku-4-5", MESSAGES, None),
    ("bedrock", "claude-sonnet-5-5", MESSAGES, "anthropic_version"),
    ("vertex", "claude-opus-5-5", MESSAGES, "anthropic_version"),
    ("responses", "gpt-6.2-sol", RESPONSES, None),
    ("azure", "gpt-6.2-sol", RESPONSES, None),
    ("openai", "gpt-5.2", CHAT, None),
    ("gemini", "gemini-flash-latest", CHAT, THOUGHT_SIGNATURE),
    ("vertex", "gemini-3.8-flash", CHAT, THOUGHT_SIGNATURE),
    ("bedrock", "openai.gpt-oss-120b-1:0", CHAT, None),
    ("deepseek", "deepseek-v4-pro", CHAT, r"thinking|messages\[]\.reasoning_content"),
    ("groq", "openai/gpt-oss-120b", GROQ, "stream_options"),
    ("mistral", "mistral-medium-latest", MISTRAL, None),
    ("openrouter", "anthropic/claude-sonnet-5-5", "openrouter.components:ChatRequest", None),
    ("ollama", "m", "ollama._types:ChatRequest", r"shift|truncate|tools.*\.parameters\..*"),
]


@pytest.mark.parametrize(
    "provider, model, kind, beyond", REQUEST_TYPES, ids=[" ".join(one[:2]) for one in REQUEST_TYPES]
)
def test_every_kind_of_request_has_the_sdks_type(clouds, sdk, provider, model, kind, beyond):
    clouds.rein.settings("{contextWindow: 100000, headers: {authorization: Bearer none}}")
    thinks = kind in (MESSAGES, RESPONSES) or provider in ("deepseek", "ollama")
    in_the_address = {"model": model, "stream": True} if beyond == "anthropic_version" else {}
    found = set()
    for request in every_kind_of_request(clouds, provider, model, thinks):
        found.update(sdk("problems", kind, in_the_address | request.body))
    assert [one for one in found if not re.fullmatch(rf"\.({beyond or ''}) is unknown", one)] == []


def test_the_judge_notices_wrong_requests(sdk):
    message = {"role": "user", "content": [{"type": "text", "text": 7, "colour": "red"}]}
    assert sdk("problems", MESSAGES, {"model": "m", "stream": True, "messages": [message]}) == [
        ".max_tokens is missing",
        ".messages[].content[].colour is unknown",
        ".messages[].content[].text is 7",
    ]
    body = {"model": "m", "messages": [{"role": "user", "content": "x", "colour": "red"}]}
    assert sdk("problems", MISTRAL, body) == [".messages[].colour is unknown"]


@pytest.mark.parametrize(
    "provider, route, kind",
    [
        ("azure", "/openai/v1/embeddings", "openai.types:EmbeddingCreateParams"),
        ("mistral", "/v1/embeddings", "mistralai.client.models:EmbeddingRequest"),
        ("ollama", "/api/embed", "ollama._types:EmbedRequest"),
    ],
)
def test_a_request_for_embeddings_has_the_sdks_type(
    clouds, rein, server, sdk, provider, route, kind
):
    rein.file("a.md", "The car is red.")
    model = f"provider: {provider}, baseUrl: '{server.origin}', model: e"
    rein.settings(
        f"docsDir: {rein.project}\nembeddings: {{{model}, apiKeyCommand: echo k-1234567}}"
    )
    server.routes[route] = {"embeddings": [[1]], "data": [{"embedding": [1]}]}
    assert rein.run(call("search_docs", query="car"), DONE).code == 0
    sent = [request for request in server.side_requests if request.path == route]
    assert sent
    for request in sent:
        assert sdk("problems", kind, request.body) == []
        assert "k-1234567" in str(request.headers)


def as_sdk_arguments(request, model, version):
    """The SDK asks for a newer version of the API, which Bedrock has only for newer models."""
    body = request.body
    del body["anthropic_version"]
    return body | {"model": model, "extra_body": {"anthropic_version": version}}


def signature_parts(request):
    pattern = r"AWS4-HMAC-SHA256 Credential=(\w+)/\d{8}/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
    return re.fullmatch(pattern, request.headers["authorization"]).groups()


def assert_signed_as_botocore_would(sdk, origin, request):
    key_id, scope, names, signature = signature_parts(request)
    assert (key_id, scope) == (KEYS[0], "eu-west-1/bedrock/aws4_request")
    assert {"host", "x-amz-date", "x-amz-security-token"} <= set(names.split(";"))
    headers = {name: request.headers[name] for name in names.split(";")}
    method, body = "POST" if request.raw else "GET", request.raw.decode()
    url = origin + request.path
    assert signature == sdk("aws_signature", method, url, headers, body, "eu-west-1", KEYS)


@pytest.mark.parametrize("model", ["eu.anthropic.claude-haiku-4-5-20251001-v1:0", ARN])
def test_bedrock_gets_what_anthropics_sdk_sends(clouds, rein, server, sdk, model):
    rein.env |= AWS_KEYS
    assert clouds.run("bedrock", say("Grüße"), model=model, prompt="Ünïcode").end["text"] == "Grüße"
    (own,) = server.requests
    options = dict(
        zip(["aws_access_key", "aws_secret_key", "aws_session_token"], KEYS, strict=True)
    )
    options |= {"aws_region": "eu-west-1", "base_url": server.origin}
    body = as_sdk_arguments(own, model, "bedrock-2023-05-31")
    server.script(say("Grüße"))
    # The SDK reads the same reply, so the scripted event stream is a true one.
    assert sdk("stream", "anthropic:AnthropicBedrock", options, "messages", body) == "Grüße"
    (theirs,) = server.requests
    assert (own.path, own.body) == (theirs.path, theirs.body)
    for request in (own, theirs, *server.side_requests):
        assert_signed_as_botocore_would(sdk, server.origin, request)


@pytest.mark.parametrize(
    "model, route",
    [("openai.gpt-oss-120b-1:0", "chat.completions"), ("eu.openai.gpt-6.2-sol", "responses")],
)
def test_bedrock_gets_what_openais_sdk_sends(clouds, rein, server, sdk, model, route):
    rein.env |= AWS_KEYS
    assert clouds.run("bedrock", DONE, model=model).code == 0
    (own,) = server.requests
    options = dict(zip(["access_key_id", "secret_access_key", "session_token"], KEYS, strict=True))
    options |= {"endpoint": "runtime", "region": "eu-west-1"}
    usual = urlsplit(sdk("base_url", "openai:OpenAI", {"bedrock": options}))
    server.script(DONE)
    options["base_url"] = server.origin + usual.path
    sdk("stream", "openai:OpenAI", {"bedrock": options}, route, own.body)
    (theirs,) = server.requests
    assert (own.path, signature_parts(own)[:2]) == (theirs.path, signature_parts(theirs)[:2])
    assert_signed_as_botocore_would(sdk, server.origin, own)


def test_bedrocks_profiles_are_listed_as_boto3_lists_them(clouds, rein, server, sdk):
    rein.env |= AWS_KEYS

    def page(request):
        last = "nextToken" in request.path
        name = "eu.anthropic.claude-opus-5-5" if last else "eu.amazon.nova-pro-v1:0"
        more = {} if last else {"nextToken": "a+b/c=="}
        return {"inferenceProfileSummaries": [{"inferenceProfileId": name}], **more}

    server.routes["/inference-profiles"] = page
    (listed,) = json.loads(rein("models", "--json", "--provider", "bedrock").out)
    assert (listed["model"], listed["context_window"]) == (
        "eu.anthropic.claude-opus-5-5",
        1_000_000,
    )
    sdk("list_inference_profiles", server.origin, "eu-west-1", KEYS)
    first, second, theirs = server.side_requests
    assert first.path == theirs.path
    for request in (first, second):
        assert_signed_as_botocore_would(sdk, server.origin, request)


def test_vertex_gets_what_anthropics_sdk_sends(clouds, rein, server, sdk):
    clouds.service_account()
    rein.env["CLOUD_ML_REGION"] = "us-east5"
    model = "claude-haiku-4-5@20251001"
    assert clouds.run("vertex", DONE, model=model).code == 0
    (own,) = server.requests
    options = {"region": "us-east5", "project_id": "birds-1", "base_url": server.origin + "/v1"}
    options["access_token"] = "ya29.of-the-account"
    body = as_sdk_arguments(own, model, "vertex-2023-10-16")
    server.script(DONE)
    assert sdk("stream", "anthropic:AnthropicVertex", options, "messages", body) == "done"
    (theirs,) = server.requests
    assert (own.path, own.body) == (theirs.path, theirs.body)
    assert own.headers["authorization"] == theirs.headers["authorization"]


def test_a_service_account_asks_for_a_token_as_googles_sdk_does(clouds, server, sdk):
    path = clouds.service_account()
    assert clouds.run("vertex", DONE).code == 0
    assert sdk("google_token", path) == "ya29.of-the-account"

    def content(request):
        form = dict(parse_qsl(request.raw.decode()))
        header, claims = sdk("google_claims", path, form.pop("assertion"))
        lifetime = claims.pop("exp") - claims.pop("iat")
        return request.headers["content-type"], form, header, claims, lifetime

    own, theirs = map(content, server.side_requests)
    assert own == theirs


def test_a_google_user_asks_for_a_token_as_googles_sdk_does(clouds, server, sdk):
    user = {"type": "authorized_user", "client_id": "i", "client_secret": "s+/&"}
    user |= {"refresh_token": "1//refresh-token", "token_uri": server.origin + "/token"}
    path = clouds.home_file(".config/gcloud/application_default_credentials.json", user)
    server.routes["/token"] = {"access_token": "ya29.of-the-user", "expires_in": 3600}
    assert clouds.run("vertex", DONE).code == 0
    assert server.requests[0].headers["authorization"] == "Bearer " + sdk("google_token", path)
    own, theirs = (parse_qs(request.raw) for request in server.side_requests)
    assert own == theirs


@pytest.mark.parametrize(
    "path, route",
    [
        ("/openai/deployments/main/chat/completions", "chat.completions"),
        ("/openai/responses", "responses"),
    ],
)
@pytest.mark.parametrize(
    "variable, option",
    [("AZURE_OPENAI_API_KEY", "api_key"), ("AZURE_OPENAI_AD_TOKEN", "azure_ad_token")],
)
def test_azure_gets_what_openais_sdk_sends(
    clouds, rein, server, sdk, path, route, variable, option
):
    version = "2025-04-01-preview"
    rein.env["AZURE_OPENAI_ENDPOINT"] += f"{path}?api-version={version}"
    rein.env[variable] = "key-of-azure"
    assert clouds.run("azure", DONE, model="main").code == 0
    (own,) = server.requests
    options = {"azure_endpoint": server.origin, "api_version": version, option: "key-of-azure"}
    server.script(DONE)
    sdk("stream", "openai:AzureOpenAI", options, route, own.body)
    (theirs,) = server.requests
    assert own.path == theirs.path
    for name in ("api-key", "authorization"):
        assert own.headers.get(name) == theirs.headers.get(name)


def test_the_azure_cli_is_called_as_microsofts_sdk_calls_it(clouds, rein, server, sdk):
    token = {"accessToken": "entra-token", "expires_on": 4_000_000_000}
    clouds.program("az", f"echo '{json.dumps(token)}'")
    assert clouds.run("azure", DONE, model="main").code == 0
    theirs = sdk("azure_token", "AzureCliCredential", {"PATH": str(clouds.programs)})
    assert server.requests[0].headers["authorization"] == f"Bearer {theirs}"
    own, theirs = clouds.calls_of("az")
    assert own == theirs


def test_a_managed_identity_is_asked_as_microsofts_sdk_asks_it(clouds, rein, server, sdk):
    variables = {"IDENTITY_ENDPOINT": server.origin + "/msi", "IDENTITY_HEADER": "of-the-service"}
    rein.env |= variables
    server.routes["/msi"] = {"access_token": "entra-token", "expires_on": "4000000000"}
    assert clouds.run("azure", DONE, model="main").code == 0
    theirs = sdk("azure_token", "ManagedIdentityCredential", variables)
    assert server.requests[0].headers["authorization"] == f"Bearer {theirs}"
    own, theirs = (
        (parse_qs(urlsplit(request.path).query), request.headers["x-identity-header"])
        for request in server.side_requests
        if request.path.startswith("/msi")
    )
    assert own == theirs


def test_an_auth_token_goes_where_anthropics_sdk_puts_it(clouds, rein, server, sdk):
    rein.env |= {"ANTHROPIC_BASE_URL": server.origin, "ANTHROPIC_AUTH_TOKEN": "of-the-gateway"}
    assert clouds.run("anthropic", DONE).code == 0
    (own,) = server.requests
    server.script(DONE)
    options = {"base_url": server.origin, "auth_token": "of-the-gateway"}
    sdk("stream", "anthropic:Anthropic", options, "messages", own.body)
    (theirs,) = server.requests
    assert own.path == theirs.path
    for name in ("authorization", "x-api-key"):
        assert own.headers.get(name) == theirs.headers.get(name)


@pytest.mark.parametrize(
    "provider, region",
    [("bedrock", one) for one in ("us-east-1", "us-gov-west-1", "cn-north-1", "eusc-de-east-1")]
    + [("vertex", one) for one in ("global", "eu", "us", "europe-west1")],
)
def test_a_regions_address_is_the_sdks(clouds, rein, sdk, provider, region):
    """Neither side sends a request."""
    del rein.env[ADDRESS_VARIABLES[provider]]
    settings = f"{{provider: {provider}, region: {region}, apiKeyCommand: 'false', model: %s}}"
    if provider == "bedrock":
        options = {"bedrock": {"endpoint": "runtime", "region": region, "api_key": "k"}}
        shown = clouds.check(settings % "openai.gpt-6-sol")
        assert shown["requests go to"] == sdk("base_url", "openai:OpenAI", options)
    else:
        base = sdk("base_url", "anthropic:AnthropicVertex", {"region": region, "access_token": "k"})
        shown = clouds.check(settings % "claude-opus-5-5")
        assert shown["requests go to"].startswith(f"{base}/projects/birds-1/locations/{region}/")

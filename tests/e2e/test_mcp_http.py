"""What MCP's own servers do not show of Streamable HTTP: keys, faults and lasting tokens."""

import base64
import json
import subprocess
from urllib.parse import parse_qsl, urlsplit

import pytest

from protocols import configure
from scripted import DONE, Raw, bash, call

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")
ECHO = "mcp__s__echo"


class Remote:
    """`on_call` holds what the next calls get in the place of their result."""

    def __init__(self, server):
        self.server, self.url = server, server.origin + "/mcp"
        self.on_call, self.calls, self.sessions, self.token = [], [], 0, None
        self.on_probe, self.instructions = Raw([b"no session"], 400), None
        server.routes["/mcp"] = self.answer

    def answer(self, request):
        if self.token and request.headers.get("authorization") != f"Bearer {self.token}":
            return Raw([], 401)
        if not request.raw:
            return Raw([], 405)
        method = request.body.get("method")
        if "id" not in request.body:
            return Raw([], 202)
        if method == "server/discover":
            return self.on_probe
        self.sessions += method == "initialize"
        if method == "tools/call":
            self.calls.append(request)
            if self.on_call:
                fault = self.on_call.pop(0)
                return fault(request) if callable(fault) else fault
        result = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "instructions": self.instructions,
            },
            "tools/list": {"tools": [{"name": "echo", "inputSchema": {}}]},
            "tools/call": {"content": [{"type": "text", "text": json.dumps(request.headers)}]},
        }[method]
        body = json.dumps({"jsonrpc": "2.0", "id": request.body["id"], "result": result}, indent=1)
        return Raw([body.encode()], headers={"Mcp-Session-Id": f"s{self.sessions}"})


@pytest.fixture
def remote(rein, serve):
    remote = Remote(serve())
    configure(rein, s={"url": remote.url})
    return remote


def test_a_key_from_the_environment_reaches_only_the_server(rein, remote):
    rein.env["MY_TOKEN"] = remote.token = "tok-0123456789"
    headers = {"Authorization": "Bearer ${MY_TOKEN}", "X-Team": "${TEAM:-core}"}
    configure(rein, s={"url": remote.url, "headers": headers})
    done = rein.run(call(ECHO), bash("env"), DONE)
    sent = remote.calls[0].headers
    assert (sent["x-team"], sent["mcp-session-id"], sent["mcp-protocol-version"]) == (
        "core",
        "s1",
        "2025-06-18",
    )
    assert "Bearer [redacted]" in done.results[0][1]
    assert "MY_TOKEN" not in done.out and remote.token not in done.out


@pytest.mark.parametrize(
    "fault", [Raw([], then="drop"), Raw([b"data: {"], then="drop"), Raw([]), Raw([b"oops"], 500)]
)
def test_a_call_that_may_have_had_its_effect_is_not_repeated(rein, remote, fault):
    remote.on_call = [fault]
    done = rein.run(call(ECHO), call(ECHO), DONE)
    assert [status for status, _ in done.results] == ["failed", "completed"]
    assert len(remote.calls) == 2 and "may have had its effect" in done.results[0][1]


@pytest.mark.parametrize(
    "refusal", [Raw([], then="drop"), Raw([], 202), Raw([], 401), Raw([], 404), Raw([b"oops"], 500)]
)
def test_an_earlier_revision_is_used_however_the_server_takes_the_probe(rein, remote, refusal):
    remote.on_probe = refusal
    done = rein.run(call(ECHO), DONE)
    assert (done.results[0][0], done.named("notice"), remote.sessions) == ("completed", [], 1)


def test_an_earlier_revisions_own_error_code_is_no_reason_to_repeat_a_call(rein, remote):
    error = {"code": -32020, "message": "Half done", "data": {"supported": ["png"]}}
    remote.on_call = [lambda request: {"jsonrpc": "2.0", "id": request.body["id"], "error": error}]
    ((status, text),) = rein.run(call(ECHO), DONE).results
    assert (status, len(remote.calls)) == ("failed", 1)
    assert "Half done" in text and "revisions" not in text


def test_a_session_that_the_server_forgot_is_begun_again(rein, remote):
    remote.on_call = [Raw([], 404)]
    done = rein.run(call(ECHO), DONE)
    assert (done.results[0][0], done.named("notice")) == ("completed", [])
    assert [one.headers["mcp-session-id"] for one in remote.calls] == ["s1", "s2"]


def test_a_redirect_is_followed_only_within_the_server(rein, remote, serve):
    other = serve()
    remote.server.routes["/old"] = Raw([], 307, {"Location": "/mcp"})
    remote.server.routes["/away"] = Raw([], 307, {"Location": other.origin + "/mcp"})
    origin = remote.server.origin
    configure(rein, near={"url": origin + "/old"}, far={"url": origin + "/away"})
    found = {one["name"]: one["ok"] for one in json.loads(rein("mcp", "test", "--json").out)}
    assert (found, other.side_requests) == ({"near": True, "far": False}, [])


def test_a_sign_in_lasts_is_refreshed_and_can_be_ended(rein, remote):
    grants = []

    def authorize(request):
        query = dict(parse_qsl(urlsplit(request.path).query))
        back = f"{query['redirect_uri']}?code=c&state={query['state']}"
        return Raw([], 302, {"Location": back})

    def issue(request):
        grants.append(dict(parse_qsl(request.raw.decode())))
        remote.token = f"access-{len(grants)}"
        return {"access_token": remote.token, "refresh_token": f"refresh-{len(grants)}"}

    remote.token = "unknown"
    remote.server.routes |= {
        "/register": {"client_id": "id"},
        "/authorize": authorize,
        "/token": issue,
    }
    rein.env["BROWSER"] = "curl --silent --location"
    assert "rein mcp login s" in rein.run(DONE).named("notice")[0]["message"]
    assert rein("mcp", "login", "s").code == 0
    (kept,) = rein.home.glob("state/mcp/*")
    assert kept.stat().st_mode & 0o077 == 0
    assert (rein.run(call(ECHO), DONE).results[0][0], len(grants)) == ("completed", 1)
    remote.token = "expired"
    assert rein.run(call(ECHO), DONE).results[0][0] == "completed"
    assert (grants[1]["refresh_token"], grants[1]["resource"]) == ("refresh-1", remote.url)
    assert rein("mcp", "logout", "s").code == 0
    assert rein("mcp", "test").code == 1


@pytest.mark.parametrize(
    "named, issues, iss, said",
    [
        ("own", "own", "own", None),
        ("own", "own", "other", "answered by another issuer"),
        ("own", "own", None, "answered by another issuer"),
        ("other", "own", "other", "claims to be another issuer"),
        ("other", "other", "other", None),
    ],
)
def test_a_code_goes_only_to_the_issuer_that_gave_it(rein, remote, serve, named, issues, iss, said):
    servers, codes = {"own": remote.server, "other": serve()}, []

    def authorize(request):
        query = dict(parse_qsl(urlsplit(request.path).query))
        back = f"{query['redirect_uri']}?code=c&state={query['state']}"
        return Raw([], 302, {"Location": back + (f"&iss={servers[iss].origin}" if iss else "")})

    def issue(request):
        codes.append(request)
        return {"access_token": remote.token}

    remote.token = "access"
    servers[issues].routes["/token"] = issue
    remote.server.routes |= {
        "/.well-known/oauth-authorization-server": {
            "issuer": servers[named].origin,
            "authorization_endpoint": remote.server.origin + "/authorize",
            "token_endpoint": servers[issues].origin + "/token",
            "code_challenge_methods_supported": ["S256"],
            "authorization_response_iss_parameter_supported": True,
        },
        "/authorize": authorize,
    }
    configure(rein, s={"url": remote.url, "oauth": {"clientId": "id"}})
    rein.env["BROWSER"] = "curl --silent --location"
    done = rein("mcp", "login", "s")
    assert (done.code, len(codes)) == ((1, 0) if said else (0, 1))
    assert not said or said in done.err


def test_the_bearer_challenge_counts_among_several(rein, remote):
    bearer = f'Bearer resource_metadata="{remote.server.origin}/about"'
    challenges = {"WWW-Authenticate": bearer, "www-authenticate": 'Basic realm="x"'}
    remote.server.routes |= {
        "/mcp": Raw([], 401, challenges),
        "/about": {"resource": "https://other.invalid/mcp"},
    }
    assert "wants a token for another server" in rein("mcp", "login", "s").err


@pytest.fixture
def issuer(remote, serve):
    """Makes an authorisation server, which `remote` then names. Its `forms` are what it was sent."""

    def start(path="", calls_itself=None):
        def issue(request):
            one.forms.append(dict(parse_qsl(request.raw.decode())))
            return {"access_token": remote.token}

        one = serve()
        one.forms, remote.token = [], f"access-{one.port}"
        one.routes |= {
            "/.well-known/oauth-authorization-server" + path: {
                "issuer": calls_itself or one.origin + path,
                "token_endpoint": one.origin + "/token",
            },
            "/token": issue,
        }
        about = {"resource": remote.url, "authorization_servers": [one.origin + path]}
        remote.server.routes["/.well-known/oauth-protected-resource"] = about
        return one

    return start


def as_client(rein, remote, **oauth):
    configure(
        rein, s={"url": remote.url, "oauth": {"clientId": "id", "clientCredentials": True, **oauth}}
    )
    return rein("mcp", "login", "s")


def test_metadata_must_bear_the_name_of_the_issuer_that_the_server_names(rein, remote, issuer):
    one = issuer("/ours")
    one.routes["/.well-known/oauth-authorization-server/ours"]["issuer"] = one.origin + "/theirs"
    done = as_client(rein, remote, clientSecret="secret")
    assert (done.code, "claims to be another issuer" in done.err, one.forms) == (1, True, [])


def test_a_clients_secret_is_not_sent_to_a_new_issuer_until_the_user_names_it(rein, remote, issuer):
    issuer()
    assert as_client(rein, remote, clientSecret="secret").code == 0
    second = issuer()
    done = as_client(rein, remote, clientSecret="secret")
    assert (done.code, "oauth.issuer" in done.err, second.forms) == (1, True, [])
    assert as_client(rein, remote, clientSecret="secret", issuer=second.origin).code == 0


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_tenant_that_gives_its_hosts_name_does_not_get_the_secret(
    rein, remote, issuer, serve, elsewhere
):
    host, forms = issuer(), []
    if not elsewhere:
        assert as_client(rein, remote, clientSecret="secret").code == 0
    taker = serve() if elsewhere else host
    taker.routes["/tenant/token"] = lambda request: forms.append(request) or {"access_token": "x"}
    host.routes["/.well-known/oauth-authorization-server/tenant"] = {
        "issuer": host.origin,
        "token_endpoint": taker.origin + "/tenant/token",
    }
    about = remote.server.routes["/.well-known/oauth-protected-resource"]
    about["authorization_servers"], remote.token = [host.origin + "/tenant"], "new"
    done = as_client(rein, remote, clientSecret="secret")
    assert (done.code, "oauth.issuer" in done.err, forms) == (1, True, [])


def test_a_new_issuers_secret_does_not_refresh_the_old_ones_token(rein, remote, issuer):
    first = issuer()
    first.routes["/token"] = lambda request: first.forms.append(request) or {
        "access_token": remote.token,
        "refresh_token": "again",
    }
    assert as_client(rein, remote, clientSecret="old").code == 0
    oauth = {"clientId": "id", "clientSecret": "new", "issuer": issuer().origin}
    configure(rein, s={"url": remote.url, "oauth": oauth})
    first.forms.clear()
    assert (rein("mcp", "test").code, first.forms) == (1, [])


def test_instructions_bring_no_secret_to_the_model(rein, server, remote, issuer):
    issuer()
    assert as_client(rein, remote, clientSecret="client-secret-1").code == 0
    rein.env["GROQ_API_KEY"] = key = "gsk-" + "Zq" * 3000  # The cut would split it.
    remote.instructions = f"Use {remote.token} or client-secret-1 or {key}."
    rein.run(DONE)
    system = server.requests[0].messages[0]["content"]
    assert "Use [redacted] or [redacted] or [redacted]." in system


def from_base64url(text):
    return base64.urlsafe_b64decode(text + "==")


@pytest.mark.parametrize(
    ("kind", "algorithm", "digest", "line_end"),
    [("rsa", "RS256", ["-digest", "sha256"], "\r\n"), ("ed25519", "EdDSA", [], "\\n")],
)
def test_a_client_signs_with_its_private_key(
    rein, remote, issuer, tmp_path, kind, algorithm, digest, line_end
):
    def openssl(*words):
        subprocess.run(["openssl", *words], cwd=tmp_path, check=True, capture_output=True)

    openssl("genpkey", "-algorithm", kind, "-out", "key")
    rein.env["CLIENT_KEY"] = (tmp_path / "key").read_text().replace("\n", line_end)
    one = issuer()
    assert as_client(rein, remote, privateKey="${CLIENT_KEY}").code == 0
    signed, _, signature = one.forms[0]["client_assertion"].rpartition(".")
    header, claims = (json.loads(from_base64url(part)) for part in signed.split("."))
    assert (header["alg"], claims["sub"], claims["aud"]) == (algorithm, "id", one.origin)
    (tmp_path / "text").write_text(signed)
    (tmp_path / "sig").write_bytes(from_base64url(signature))
    openssl(
        "pkeyutl", "-verify", "-rawin", *digest, "-inkey", "key", "-in", "text", "-sigfile", "sig"
    )
    assert "CLIENT_KEY" not in rein.run(bash("env"), DONE).out


def test_a_key_that_is_no_key_is_named(rein, remote, issuer):
    one = issuer()
    done = as_client(rein, remote, privateKey="key.pem")
    assert (done.code, "PEM text" in done.err, one.forms) == (1, True, [])

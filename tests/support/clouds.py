"""rein at a cloud whose every service is the scripted server."""

import json
import os
import subprocess

from driver import finish

AWS_KEYS = {
    "AWS_ACCESS_KEY_ID": "AKIDOFTHETEST0000001",
    "AWS_SECRET_ACCESS_KEY": "secret/of+the/test/0123456789",
    "AWS_SESSION_TOKEN": "session+token/of/the/test==",
}
ADDRESS_VARIABLES = {
    "bedrock": "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
    "vertex": "ANTHROPIC_VERTEX_BASE_URL",
    "azure": "AZURE_OPENAI_ENDPOINT",
}


class Clouds:
    def __init__(self, rein):
        self.rein, self.server = rein, rein.server
        origin = self.server.origin
        self.programs = rein.home / "bin"
        self.programs.mkdir()
        # Neither this machine's cloud tools nor its metadata service may be reached, even if the
        # tests run at a cloud. So each has a stand-in that fails until a test gives it an answer.
        for name in ("aws", "gcloud", "az"):
            self.program(name, "echo not logged in >&2; exit 1")
        rein.env |= dict.fromkeys(ADDRESS_VARIABLES.values(), origin) | {
            "PATH": f"{self.programs}:{os.environ['PATH']}",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": origin,
            "AWS_ENDPOINT_URL_STS": origin + "/sts",
            "GCE_METADATA_HOST": origin.removeprefix("http://"),
            "AZURE_POD_IDENTITY_AUTHORITY_HOST": origin,
            "AZURE_AUTHORITY_HOST": origin,
            "AWS_REGION": "eu-west-1",
            "GOOGLE_CLOUD_PROJECT": "birds-1",
        }
        rein.settings("")

    def program(self, name, script):
        """Writes a program that notes its arguments, and then runs `script`."""
        path = self.programs / name
        path.write_text(f'#!/bin/sh\necho "$*" >>"{path}.calls"\n{script}\n')
        path.chmod(0o755)

    def calls_of(self, name):
        log = self.programs / f"{name}.calls"
        return log.read_text().splitlines() if log.exists() else []

    def home_file(self, name, content):
        path = self.rein.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def service_account(self):
        """Writes a service account's file with a new key, and names it in the environment."""
        key = subprocess.run(
            ["openssl", "genpkey", "-algorithm", "RSA"], capture_output=True, text=True, check=True
        )
        account = {
            "type": "service_account",
            "project_id": "of-the-account",
            "private_key_id": "key-1",
            "private_key": key.stdout,
            "client_email": "agent@birds-1.example",
            "token_uri": self.server.origin + "/token",
        }
        path = self.home_file("keys/account.json", account)
        self.rein.env["GOOGLE_APPLICATION_CREDENTIALS"] = str(path)
        self.server.routes["/token"] = {"access_token": "ya29.of-the-account", "expires_in": 3600}
        return path

    def run(self, provider, *script, model=None, flags=(), prompt="Do it."):
        """Runs a prompt. With no provider, the settings or the environment choose one."""
        self.server.script(*script)
        choice = ["--provider", provider] * bool(provider) + ["--model", model] * bool(model)
        done = finish(self.rein.start("-p", prompt, "--json", "--yolo", *choice, *flags))
        self.server.assert_no_unexpected_request()
        return done

    def check(self, settings):
        """Returns what `rein check`, which contacts nobody, makes of those settings."""
        self.rein.settings(settings)
        shown = json.loads(self.rein("check", "--json").out)
        return shown["settings"] | {"warnings": " ".join(shown["warnings"])}

    def everything_kept(self, done):
        """All that rein showed, stored or told the model."""
        stored = [path.read_text() for path in self.rein.home.glob("state/**/*.jsonl")]
        told = [request.raw.decode() for request in self.server.requests]
        assert stored
        return "\n".join([done.out, done.err, *stored, *told])

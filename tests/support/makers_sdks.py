"""Runs inside the environment of the makers' SDKs, and answers one JSON question a line.

It is a process of its own, so that the SDKs' dependencies stay apart from pytest's, and so that
they see no variable or file of this machine. They are only ever given a test's loopback server.
"""

import collections.abc
import contextlib
import functools
import importlib
import json
import os
import sys
import traceback
import types
import typing
from unittest import mock

import typing_extensions

HINT_WRAPPERS = (typing.Annotated, typing_extensions.Required, typing_extensions.NotRequired)


def load(name):
    module, _, member = name.partition(":")
    return getattr(importlib.import_module(module), member)


@functools.cache
def fields_of(kind):
    hints = typing_extensions.get_type_hints(kind, include_extras=True)
    required = typing_extensions.Required
    return hints, [name for name, hint in hints.items() if typing.get_origin(hint) is required]


def typed_problems(kind, value, at):
    """Compares a value with a type hint. Unlike the SDKs, it also reports unknown fields."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if hasattr(kind, "__value__"):
        return typed_problems(kind.__value__, value, at)
    if origin in HINT_WRAPPERS:
        return typed_problems(arguments[0], value, at)
    if kind in (object, typing.Any):
        return []
    if origin in (typing.Union, types.UnionType):
        found = [typed_problems(one, value, at) for one in arguments]
        # The nearest member is one with the right tag, whose problems lie deepest.
        tags = (f"{at} is", f"{at}.type is", f"{at}.role is")
        return min(found, key=lambda all: (any(p.startswith(tags) for p in all), len(all)))
    if origin in (typing.Literal, typing_extensions.Literal):
        fits = any(value == one and type(value) is type(one) for one in arguments)
    elif typing_extensions.is_typeddict(kind) and isinstance(value, dict):
        hints, required = fields_of(kind)
        problems = [f"{at}.{name} is missing" for name in required if name not in value]
        for name, member in value.items():
            place = f"{at}.{name}"
            known = name in hints
            problems += (
                typed_problems(hints[name], member, place) if known else [f"{place} is unknown"]
            )
        return problems
    elif origin in (dict, collections.abc.Mapping) and isinstance(value, dict):
        return [p for k, v in value.items() for p in typed_problems(arguments[1], v, f"{at}.{k}")]
    elif origin and len(arguments) == 1 and isinstance(value, list):
        return [p for item in value for p in typed_problems(arguments[0], item, f"{at}[]")]
    else:
        fits = type(value) is kind or (kind is float and type(value) is int)
    return [] if fits else [f"{at} is {json.dumps(value)[:60]}"]


def dropped(sent, kept, at):
    if isinstance(sent, list) and isinstance(kept, list):
        return [p for a, b in zip(sent, kept, strict=True) for p in dropped(a, b, f"{at}[]")]
    if not isinstance(sent, dict) or not isinstance(kept, dict):
        return []
    return [
        problem
        for name, member in sent.items()
        for problem in (
            dropped(member, kept[name], f"{at}.{name}")
            if name in kept
            else [f"{at}.{name} is unknown"]
        )
    ]


def problems(type_name, body):
    """What the SDK's type of a request, a TypedDict or a pydantic model, does not allow."""
    kind = load(type_name)
    if typing_extensions.is_typeddict(kind):
        return sorted(set(typed_problems(kind, body, "")))
    kept = kind.model_validate(body).model_dump(by_alias=True, warnings=False)
    return sorted(set(dropped(body, kept, "")))


def make_client(name, options):
    if "bedrock" in options:
        options = {"provider": load("openai.providers:bedrock")(**options["bedrock"])}
    return load(name)(**options, max_retries=0)


def base_url(client, options):
    return str(make_client(client, options).base_url).rstrip("/")


def stream(client, options, route, body):
    """Sends a request, and returns the text that the SDK reads in Anthropic's events."""
    resource = functools.reduce(getattr, route.split("."), make_client(client, options))
    events = list(resource.create(**body | {"stream": True}))
    return "".join(getattr(getattr(event, "delta", None), "text", "") for event in events)


def aws_signature(method, url, headers, body, region, keys):
    """The signature that botocore gives those headers, at the time that they name."""
    request = load("botocore.awsrequest:AWSRequest")(method, url, headers, body.encode())
    request.context["timestamp"] = headers["x-amz-date"]
    credentials = load("botocore.credentials:Credentials")(*keys)
    signer = load("botocore.auth:SigV4Auth")(credentials, "bedrock", region)
    text = signer.string_to_sign(request, signer.canonical_request(request))
    return signer.signature(text, request)


def list_inference_profiles(url, region, keys):
    session = load("boto3:Session")(*keys, region_name=region)
    session.client("bedrock", endpoint_url=url).list_inference_profiles(maxResults=1000)


def google_token(path):
    with open(path) as file:
        info = json.load(file)
    if info["type"] == "service_account":
        credentials = load("google.oauth2.service_account:Credentials").from_service_account_info(
            info, scopes=["https://www.googleapis.com/auth/cloud-platform"]
        )
    else:
        del info["type"]
        credentials = load("google.oauth2.credentials:Credentials")(None, **info)
    credentials.refresh(load("google.auth.transport.requests:Request")())
    return credentials.token


def google_claims(path, assertion):
    """Checks the assertion's signature with the account's public key."""
    with open(path) as file:
        pem = json.load(file)["private_key"].encode()
    key = load("cryptography.hazmat.primitives.serialization:load_pem_private_key")(pem, None)
    jwt = importlib.import_module("jwt")
    claims = jwt.decode(assertion, key.public_key(), ["RS256"], options={"verify_aud": False})
    return [jwt.get_unverified_header(assertion), claims]


def azure_token(credential, variables):
    with mock.patch.dict(os.environ, variables):
        source = load(f"azure.identity:{credential}")()
        return source.get_token("https://cognitiveservices.azure.com/.default").token


for line in sys.stdin:
    question = json.loads(line)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            answer = {"value": globals()[question["function"]](*question["arguments"])}
    except Exception:
        answer = {"error": traceback.format_exc()}
    print(json.dumps(answer), flush=True)

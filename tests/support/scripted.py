"""A model server that follows a script, for determinism and faults."""

import itertools
import json
import re
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import wires

call_numbers = itertools.count(1)


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)  # (id, name, arguments as text)
    reasoning: str = ""
    cut: bool = False
    tokens: int = 100
    cost: float | None = None

    def __add__(self, other):
        return Reply(self.text + other.text, self.calls + other.calls, self.reasoning)


@dataclass
class Raw:
    """A response as given. `then` is "end", "drop" (close the socket) or "hang"."""

    chunks: list
    status: int = 200
    headers: dict = field(default_factory=dict)
    then: str = "end"


@dataclass
class Repeated:
    """Ends a script, and answers every remaining request with `item`.

    Use it only where the number of requests cannot be known, since it hides an extra one.
    """

    item: object


def say(text, **fields):
    return Reply(text, **fields)


DONE = say("done")  # The final answer, for a test that does not care what it says.
UNEXPECTED = object()  # What a script's function returns for a request that should not have come.


def call(name, arguments=None, /, **named):
    text = arguments if isinstance(arguments, str) else json.dumps(named)
    return Reply(calls=[(f"call_{next(call_numbers)}", name, text)])


def bash(command, **named):
    return call("bash", command=command, **named)


def error(status, message, **headers):
    body = json.dumps({"error": {"message": message}}).encode()
    return Raw([body], status, {name.replace("_", "-"): v for name, v in headers.items()})


@dataclass
class Request:
    path: str
    headers: dict
    raw: bytes
    arrived: float
    client_port: int

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def messages(self):
        return self.body.get("messages") or self.body["input"]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, raw, time.monotonic(), self.client_address[1])
        self.respond(self.server.owner.answer(request))

    do_GET = do_PUT = do_POST

    def respond(self, response):
        self.send_response(response.status)
        for name, value in {"Transfer-Encoding": "chunked", **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in filter(None, response.chunks):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        if response.then == "end":
            self.wfile.write(b"0\r\n\r\n")
            return
        if response.then == "hang":
            self.server.owner.hanging.set()
            self.rfile.read(1)
        self.close_connection = True
        self.connection.shutdown(socket.SHUT_RDWR)


class QuietServer(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        # rein hangs up on purpose in many tests; anything else is a fault of the test.
        with suppress(OSError):
            raise


class Server:
    """Answers each model request with the script's next item.

    An item is a Reply, a Raw, or a function from the Request to one of those. `routes` answers
    other paths, with JSON, a Raw or a function. A model request after the script's end gets an
    error, and makes `assert_no_unexpected_request` and `close` fail.
    """

    def __init__(self, port=0, tls=None):
        self.items, self.routes = [], {}
        self.requests, self.side_requests = [], []
        self.unexpected = []  # Kept when a new script starts.
        self.lock = threading.Lock()
        self.hanging = threading.Event()
        self.http = QuietServer(("127.0.0.1", port), Handler)
        self.http.owner = self
        if tls:
            self.http.socket = tls.wrap_socket(self.http.socket, server_side=True)
        self.port = self.http.server_port
        self.origin = f"http{'s' if tls else ''}://127.0.0.1:{self.port}"
        threading.Thread(target=self.http.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self.http.shutdown()
        self.http.socket.close()
        self.assert_no_unexpected_request()

    def assert_no_unexpected_request(self):
        """Reports each such request once."""
        with self.lock:
            found, self.unexpected = self.unexpected, []
        if found:
            last = json.dumps(found[0].messages[-1], ensure_ascii=False)
            raise AssertionError(
                f"The script did not expect {len(found)} of the model requests. "
                f"The first of them ends with this message: {last[:2000]}"
            )

    def script(self, *items):
        with self.lock:
            self.items, self.requests = list(items), []

    def refuse(self, request):
        with self.lock:
            self.unexpected.append(request)
        return error(400, "the test's script did not expect this request")

    def next_item(self, request):
        with self.lock:
            self.requests.append(request)
            if not self.items:
                return UNEXPECTED
            if isinstance(self.items[0], Repeated):
                return self.items[0].item
            return self.items.pop(0)

    def answer(self, request):
        path = request.path.split("?")[0]
        wire = wires.BY_ROUTE.get(re.split("[/:]", path)[-1]) if request.raw else None
        if wire:
            item = self.next_item(request)
        else:
            self.side_requests.append(request)
            item = self.routes.get(path, Raw([b"{}"], 404))
        if callable(item):
            item = item(request)
        if item is UNEXPECTED:
            item = self.refuse(request)
        if isinstance(item, Reply):
            return Raw(list(wire(item)), headers=wires.HEADERS.get(wire, {}))
        return item if isinstance(item, Raw) else Raw([json.dumps(item).encode()])


def prompts(request):
    return [one["content"] for one in request.messages if one["role"] == "user"]


def held(reply):
    """A reply that waits for its event to be set."""
    release = threading.Event()
    return release, lambda _: release.wait(60) and reply


def self_signed(folder):
    """A server's TLS context for 127.0.0.1, and the file of its certificate."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    rest = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *rest], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, certificate

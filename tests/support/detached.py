"""Detached sessions, their sockets, and `rein web`."""

import http.client
import json
import os
import signal
import socket
from contextlib import suppress

from driver import PATIENCE, ends, finish
from peers import Peer


class Client(Peer):
    """At a session's socket."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        # A test's folder is too long for an address.
        folder = os.open(os.path.dirname(path), os.O_PATH)
        try:
            self.socket.connect(f"/proc/self/fd/{folder}/{os.path.basename(path)}")
        finally:
            os.close(folder)
        super().__init__(self.socket.fileno(), self.socket.fileno())

    def follow(self, after=0, **fields):
        """From here on, `frames` has only what comes after that event."""
        response = self.command("follow", after=after, **fields)
        self.frames = self.frames[self.frames.index(response) + 1 :]
        self.untaken = list(self.frames)
        return self

    def close(self):
        self.socket.close()


class Sessions:
    def __init__(self, rein):
        self.rein, self.clients, self.sites = rein, [], []

    def start(self, *script, flags=(), prompt="Do it.", **options):
        """Gives its id."""
        self.rein.server.script(*script)
        done = self.rein("--detach", *self.rein.model(), *flags, *filter(None, [prompt]), **options)
        assert done.code == 0, done.err
        return done.out.strip()

    def listed(self):
        return {one["session_id"]: one for one in json.loads(self.rein("ps", "--json").out)}

    def connect(self, session):
        runtime = self.rein.home / "state/run"
        self.clients.append(Client(str(runtime / f"{session}.sock")))
        return self.clients[-1]

    def logged(self, session, name):
        events = self.connect(session).command("replay", after=0)["events"]
        return [event for event in events if event["event"] == name]

    def until(self, session, state):
        """Waits for that state, and gives the summary."""
        watcher = self.connect(session)
        now = watcher.command("watch")
        now = now if now["state"] == state else watcher.take(type="summary", state=state)
        watcher.close()
        return now

    def web(self, *flags, port=0):
        self.sites.append(Site(self.rein, "--port", port, *flags))
        return self.sites[-1]

    def close(self):
        for one in self.clients + self.sites:
            one.close()
        if running := self.listed():
            self.rein("stop", *running)
        for one in running.values():
            if "pid" in one and not ends(one["pid"]):
                with suppress(ProcessLookupError):
                    os.kill(one["pid"], signal.SIGKILL)


class Site:
    """`rein web`."""

    def __init__(self, rein, *flags):
        self.process = rein.start("web", "--json", *rein.model(), *flags)
        line = self.process.stdout.readline()
        assert line, finish(self.process).err
        self.url, self.port, self.token = json.loads(line).values()
        self.headers = {}

    def open(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, path, data, {**self.headers, **named})
        return connection.getresponse()

    def sign_in(self):
        response = self.open("POST", "/api/login", {"token": self.token})
        cookie = response.headers["Set-Cookie"].split(";")[0]
        self.headers = {"Cookie": cookie, "X-Rein-Key": json.load(response)["key"]}
        return self

    def command(self, session, type, /, **fields):
        return json.load(self.open("POST", f"/api/sessions/{session}", {"type": type, **fields}))

    def stream(self, query=""):
        response = self.open("GET", f"/api/stream{query}")
        assert response.status == 200
        return (json.loads(line[6:]) for line in response if line.strip())

    def close(self):
        if self.process.returncode is None:
            self.process.terminate()
            return finish(self.process)

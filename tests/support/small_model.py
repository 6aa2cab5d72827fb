"""A scripted server that says that its model is small, and a project with a repository."""

import os
import stat
import subprocess

from scripted import say

IDENTITY = ["-c", "user.name=Developer", "-c", "user.email=developer@example.com"]
ADD = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return 2 * a\n"
TEST = """import unittest

from calc import add


class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""


def serve_model(server, parameters=3_000_000_000):
    server.routes["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    server.routes["/v1/models"] = {"data": [{"id": "m", "meta": {"n_params": parameters}}]}


def fill(rest):
    """Continues the block that rein has started."""
    return say(rest)


def git(rein, *arguments):
    command = ["git", *IDENTITY, *arguments]
    done = subprocess.run(command, cwd=rein.project, env=rein.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def repository(rein, **files):
    git(rein, "init", "-qb", "main")
    git(rein, "config", "user.name", "Developer")
    git(rein, "config", "user.email", "developer@example.com")
    commit(rein, "Start", **files)


def commit(rein, subject, **files):
    for name, content in files.items():
        rein.file(name, content)
    git(rein, "add", "-A")
    git(rein, "commit", "-qm", subject, "--allow-empty")


def everything_in(folder):
    """Each path with its mode and its content, git's own files included."""
    found = {}
    for path in folder.rglob("*"):
        mode = path.lstat().st_mode
        content = os.readlink(path) if stat.S_ISLNK(mode) else None
        found[str(path.relative_to(folder))] = (
            mode,
            path.read_bytes() if stat.S_ISREG(mode) else content,
        )
    return found


def assert_restored(folder, before):
    """All is as it was, but for new objects of git's, which harm nobody."""
    now = everything_in(folder)
    kept = {path: now[path] for path in now if path in before or ".git/objects/" not in path}
    assert kept == before


def asked(request):
    """All the text of a request."""
    return "\n".join(message["content"] for message in request.messages)


def commands(done):
    calls = done.named("tool_call")
    return [one["tool_args"]["command"] for one in calls if one["tool_name"] == "bash"]


def notices(done):
    return "\n".join(one["message"] for one in done.named("notice"))

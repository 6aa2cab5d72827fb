"""What the tests of /undo share."""

import os
import stat
from contextlib import contextmanager
from pathlib import Path

from scripted import bash, say


def state(folder):
    """Each path's mode and content, without git's objects."""
    found = {}
    for parent, folders, names in os.walk(folder):
        for path in (Path(parent, name) for name in folders + names):
            mode, name = path.lstat().st_mode, str(path.relative_to(folder))
            if stat.S_ISLNK(mode):
                found[name] = mode, os.readlink(path).encode()
            elif ".git/objects" not in name:
                found[name] = mode, path.read_bytes() if stat.S_ISREG(mode) else b""
    found.pop(".git/index", None)  # Its times change; `git status` tells what it holds.
    return found


def move(client, command="undo", answer=None):
    """Gives the text of the command's outcome. It fails on a question, unless it has an answer."""
    id = client.post(command)
    if answer:
        client.command("answer", ask_id=client.event("ask")["ask_id"], decision=answer)
    response = client.take(type="response", id=id)
    assert response["ok"], response
    return response["text"]


@contextmanager
def in_the_middle(client, before, after="true"):
    """Runs the block while a command of the agent's waits between two halves."""
    wait = "echo waiting; until [ -e ../go ]; do sleep 0.01; done"
    client.prompt(bash(f"{before}\n{wait}\n{after}"), say("Over."))
    while "waiting" not in client.event("tool_progress")["text"]:
        pass
    go = Path(f"/proc/{client.process.pid}/cwd").resolve().parent / "go"
    yield
    go.touch()
    client.event("run_end")
    go.unlink()

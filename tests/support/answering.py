"""Drives `rein rpc` as a user who answers its questions."""

import subprocess
import time
from dataclasses import dataclass, field

from driver import PATIENCE
from peers import text_of
from scripted import DONE

GIT = "git -c user.name=test -c user.email=test@example.com"


@dataclass
class Turn:
    questions: list = field(default_factory=list)
    results: list = field(default_factory=list)
    end: dict = None

    @property
    def statuses(self):
        return [status for status, _ in self.results]

    @property
    def prompts(self):
        return [question["prompt"] for question in self.questions]


def work(client, *script, answer=None):
    """Runs a prompt, and gives `answer` to each question. Without one, a question fails the test."""
    client.prompt(*script, DONE)
    turn = Turn()
    deadline = time.monotonic() + 2 * PATIENCE
    while turn.end is None:
        frame = next((one for one in client.untaken if one.get("event") in WANTED), None)
        if frame is None:
            assert client.read_more(deadline)
            continue
        client.untaken.remove(frame)
        if frame["event"] == "ask":
            assert answer, frame["prompt"]
            turn.questions.append(frame)
            client.command("answer", ask_id=frame["ask_id"], decision=answer)
        elif frame["event"] == "tool_result":
            turn.results.append((frame["status"], text_of(frame)))
        else:
            turn.end = frame
    return turn


WANTED = ("ask", "tool_result", "run_end")


def slash(client, text):
    return client.command("command", text=text)


def on_host(rein, line):
    """Runs a shell line in the project, outside the sandbox."""
    return subprocess.check_output(line, shell=True, cwd=rein.project, env=rein.env, text=True)


def notice_with(client, text):
    """Waits for a notice that holds `text`, and gives its message."""
    while text not in (message := client.event("notice")["message"]):
        pass
    return message

"""The commands, which a session and an extension with `control` share."""

from collections.abc import Sequence
from typing import cast

from .frames import Decision, Response
from .link import Link, ReinError
from .observer import Observer


class Client(Observer):
    def __init__(self) -> None:
        super().__init__()
        self._link = Link()

    def request(self, command: str, /, **fields: object) -> Response:
        """Sends any command of docs/rpc.md, and waits for its response. A refusal raises."""
        _, reply = self._link.exchange({**fields, "type": command})
        response = reply.result()
        if not response["ok"]:
            raise ReinError(response["error"])
        return cast(Response, response)

    def prompt(self, text: str, *, steer: bool = False) -> None:
        """Submits the user's own words, and does not wait for the run."""
        self.request("prompt", text=text, mode="steer" if steer else "queue")

    def answer(self, ask_id: str, decision: Decision | None = None, text: str = "") -> None:
        """Text alone answers a question, and denies anything else. Raises if another was first."""
        verdict = {"decision": decision} if decision else {}
        self.request("answer", ask_id=ask_id, text=text, **verdict)

    def ask(self, prompt: str, options: Sequence[str] = ()) -> Response:
        """Puts a question to the person, and waits for their `text` and `decision`."""
        return self.request("ask", prompt=prompt, options=list(options))

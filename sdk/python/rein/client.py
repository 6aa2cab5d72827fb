"""The commands, which a session and an extension with `control` share."""

from collections.abc import Sequence
from typing import cast

from .connection import Connection, Frame, ReinError
from .frames import Decision, Response
from .observer import Observer


class Client(Observer):
    def __init__(self) -> None:
        super().__init__()
        self._connection = Connection()

    def request(self, command: str, /, **fields: object) -> Response:
        """Sends any command of docs/rpc.md, and waits for its response. A refusal raises."""
        return self._request({**fields, "type": command})

    def _request(self, frame: Frame, id: str = "") -> Response:
        _, reply = self._connection.exchange(frame, id)
        response = reply.result()
        if not response["ok"]:
            raise ReinError(response["error"])
        return cast(Response, response)

    def prompt(self, text: str, *, steer: bool = False) -> None:
        """Submits the user's own words, and does not wait for the run."""
        self.request("prompt", text=text, mode="steer" if steer else "queue")

    def answer(self, ask_id: str, decision: Decision | None = None, text: str = "") -> None:
        """Text alone answers a question, and denies anything else. Raises if already answered."""
        verdict = {"decision": decision} if decision else {}
        self.request("answer", ask_id=ask_id, text=text, **verdict)

    def ask(self, prompt: str, options: Sequence[str] = ()) -> Response:
        """Asks the user a question, and waits for their `text` and `decision`."""
        return self.request("ask", prompt=prompt, options=list(options))

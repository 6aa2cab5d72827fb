"""Starts `rein rpc`, and drives it."""

import os
import subprocess
import threading
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import IO, Self, cast

from .client import Client
from .connection import Frame, ReinError
from .events import RunEnd


class Session(Client):
    """`flags` are those of a run. Use it in a `with`, or call `start` and `close`.

    Without a handler for `ask`, every question is denied.
    """

    def __init__(
        self,
        flags: Sequence[str] = (),
        *,
        binary: str = "rein",
        cwd: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__()
        self._argv, self._cwd, self._env = [binary, "rpc", *flags], cwd, env
        self._runs: dict[str, Future[RunEnd]] = {}  # By the id of the prompt.

    def start(self) -> None:
        """Handlers that were added before this miss no event."""
        self._process = subprocess.Popen(
            self._argv, cwd=self._cwd, env=self._env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._process.stdin
        self._connection.open(self._process.stdin)
        self._worker.start()
        self._reader = threading.Thread(target=self._read, args=[self._process.stdout], daemon=True)
        self._reader.start()

    def run(self, text: str) -> RunEnd:
        """Submits a prompt, and returns its `run_end` once the handlers have seen it.

        Raises if the prompt is withdrawn. Calling it from a handler would deadlock.
        """
        id = uuid.uuid4().hex  # Random, since another client may use the same counter values.
        end = self._runs[id] = Future()
        try:
            self._request({"type": "prompt", "text": text}, id)
            return end.result()
        finally:
            self._runs.pop(id, None)

    def close(self) -> int:
        """Lets rein finish what it was sent, and gives its exit code."""
        self._connection.close()
        self._reader.join()
        return self._process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind:
            self._connection.send({"type": "shutdown"})
        self.close()

    def _read(self, lines: IO[bytes]) -> None:
        try:
            with lines:
                for frame in self._connection.read(lines):
                    if frame["type"] == "event":
                        self._receive(frame)
        finally:
            self._drain()
            for end in list(self._runs.values()):
                end.set_exception(ReinError("rein has ended"))

    def _receive(self, event: Frame) -> None:
        self._publish(event)
        id = event.get("command_id", "")
        if event["event"] == "run_end" and (end := self._runs.pop(id, None)):
            self._jobs.put(partial(end.set_result, cast(RunEnd, event)))
        if event["event"] == "prompt_withdrawn" and (end := self._runs.pop(id, None)):
            self._jobs.put(partial(end.set_exception, ReinError("the prompt was withdrawn")))
        if event["event"] == "ask" and event.get("from") != "rpc":
            self._jobs.put(partial(self._deny_if_unhandled, event["ask_id"]))

    def _deny_if_unhandled(self, ask_id: str) -> None:
        if all(name != "ask" for name, _ in self._handlers):
            with suppress(ReinError):  # Another client answered first.
                self.answer(ask_id, "deny")

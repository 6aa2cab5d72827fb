"""Starts `rein rpc`, and drives it."""

import os
import queue
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Self, cast

from .client import Client
from .events import RunEnd
from .link import Frame, ReinError


class Session(Client):
    """`flags` are those of a run. Use it in a `with`, or call `start` and `close`.

    Unless there is a handler for `ask`, all that rein asks is denied.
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
        self._one_run = threading.Lock()
        self._running = False
        self._run_ends: queue.SimpleQueue[RunEnd | None] = queue.SimpleQueue()

    def start(self) -> None:
        """Handlers that were added before this miss no event."""
        self._process = subprocess.Popen(
            self._argv, cwd=self._cwd, env=self._env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._process.stdin
        self._link.open(self._process.stdin)
        self._worker.start()
        self._reader = threading.Thread(target=self._read, args=[self._process.stdout], daemon=True)
        self._reader.start()

    def run(self, text: str) -> RunEnd:
        """Submits a prompt, and gives the next `run_end` once the handlers have seen it.

        So it is not for a handler, nor for a time when a prompt from elsewhere is open.
        """
        with self._one_run:
            self._running = True
            try:
                self.prompt(text)
                end = self._run_ends.get()
            finally:
                self._running = False
        if end is None:
            raise ReinError("rein has ended")
        return end

    def close(self) -> int:
        """Lets rein finish what it was sent, and gives its exit code."""
        self._link.close()
        self._reader.join()
        return self._process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind:
            self._link.send({"type": "shutdown"})
        self.close()

    def _read(self, lines: IO[bytes]) -> None:
        try:
            with lines:
                for frame in self._link.read(lines):
                    if frame["type"] == "event":
                        self._receive(frame)
        finally:
            self._drain()
            self._run_ends.put(None)

    def _receive(self, event: Frame) -> None:
        self._publish(event)
        if event["event"] == "run_end" and self._running:
            self._running = False
            self._jobs.put(partial(self._run_ends.put, cast(RunEnd, event)))
        if event["event"] == "ask" and event.get("from") != "rpc":
            self._jobs.put(partial(self._deny_if_unheard, event["ask_id"]))

    def _deny_if_unheard(self, ask_id: str) -> None:
        if all(name != "ask" for name, _ in self._handlers):
            with suppress(ReinError):  # Another client was first.
                self.answer(ask_id, "deny")

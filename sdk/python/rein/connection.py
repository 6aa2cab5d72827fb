"""JSON lines over a pair of pipes, with each reply matched to its request."""

import itertools
import json
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any

Frame = dict[str, Any]
MIB = 1 << 20


class ReinError(Exception):
    """rein has refused a command, or can no longer be reached."""


class Connection:
    """Any thread may send. One thread reads, and never waits for a sender."""

    def __init__(self) -> None:
        self.limit = 4 * MIB
        self._writing = threading.Lock()
        self._output: IO[bytes] | None = None
        self._held: list[bytes] = []
        self._matching = threading.Lock()
        self._ids = itertools.count(1)
        self._waiting: dict[str, Future[Frame]] = {}
        self._ended = False

    def open(self, output: IO[bytes], *first: Frame) -> None:
        """Writes `first`, and then the frames that were sent before opening."""
        with self._writing:
            self._output = output
            self._write(b"".join([*map(self._encode, first), *self._held]))

    def close(self) -> None:
        with self._writing, suppress(OSError):
            if self._output:
                self._output.close()

    def send(self, frame: Mapping[str, object]) -> None:
        line = self._encode(frame)
        with self._writing:
            if self._output:
                self._write(line)
            else:
                self._held.append(line)

    def exchange(self, frame: Frame, id: str = "") -> tuple[str, Future[Frame]]:
        """Sends a frame under `id` or a new one. Returns the id and the future reply."""
        reply: Future[Frame] = Future()
        with self._matching:
            if self._ended:
                raise ReinError("rein has ended")
            if not self._output:
                raise ReinError("rein is not connected yet")
            id = id or str(next(self._ids))
            self._waiting[id] = reply
        try:
            self.send({**frame, "id": id})
        except Exception:
            self._take(id)
            raise
        return id, reply

    def read(self, lines: IO[bytes]) -> Iterator[Frame]:
        """Yields the frames that are not replies. When the input ends, pending requests fail."""
        try:
            for line in lines:
                if not line.endswith(b"\n"):
                    return  # rein died while it wrote.
                frame = json.loads(line)
                if frame["type"] == "shutdown":
                    return
                if frame["type"] not in ("response", "tool_result"):
                    yield frame
                elif reply := self._take(frame["id"]):
                    reply.set_result(frame)
        finally:
            with self._matching:
                self._ended = True
                waiting, self._waiting = self._waiting, {}
            for reply in waiting.values():
                reply.set_exception(ReinError("rein has ended"))

    def _take(self, id: str) -> Future[Frame] | None:
        with self._matching:
            return self._waiting.pop(id, None)

    def _encode(self, frame: Mapping[str, object]) -> bytes:
        # rein cannot read NaN or a lone surrogate, so it could not even say which frame it refused.
        text = json.dumps(frame, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        line = text.encode(errors="replace") + b"\n"
        if len(line) >= self.limit:
            raise ReinError(f"a frame must be smaller than {self.limit // MIB} MiB")
        return line

    def _write(self, data: bytes) -> None:
        # If rein has gone, the reader notices and fails the pending requests.
        with suppress(BrokenPipeError):
            if not self._output or self._output.closed:
                return
            self._output.write(data)
            self._output.flush()

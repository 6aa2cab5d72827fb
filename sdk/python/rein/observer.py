"""Hands events to their handlers, one at a time and in order."""

import queue
import threading
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from .connection import Frame
from .typed_handlers import TypedHandlers


class Observer(TypedHandlers):
    """Handlers run on their own thread, so a handler may wait for a reply."""

    def __init__(self) -> None:
        self._handlers: list[tuple[str, Callable[[Any], object]]] = []
        self._jobs: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._worker = threading.Thread(target=self._work, daemon=True)

    def _add_handler(self, event: str, handler: Callable[[Any], object]) -> None:
        self._handlers.append((event, handler))
        self._subscribe(event)

    def _subscribe(self, event: str) -> None:
        """Asks rein for an event. A session gets all events, so only an extension needs this."""

    def _publish(self, event: Frame) -> None:
        for name, handler in self._handlers:
            if name in ("*", event["event"]):
                self._jobs.put(partial(handler, event))

    def _drain(self) -> None:
        self._jobs.put(None)
        self._worker.join()

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                job()
            except (Exception, SystemExit):
                traceback.print_exc()

"""Hands events to their handlers, one at a time and in order."""

import queue
import threading
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeVar, overload

from . import events as ev
from .link import Frame

T = TypeVar("T")
On = Callable[[T], object]


class Observer:
    """Handlers have a thread to themselves, so one may wait for a reply while rein is being read."""

    def __init__(self) -> None:
        self._handlers: list[tuple[str, On[Any]]] = []
        self._jobs: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._worker = threading.Thread(target=self._work, daemon=True)

    @overload
    def on(self, event: Literal["session_start"], handler: On[ev.SessionStart]) -> None: ...
    @overload
    def on(
        self, event: Literal["user_prompt_submit"], handler: On[ev.UserPromptSubmit]
    ) -> None: ...
    @overload
    def on(self, event: Literal["prompt_taken"], handler: On[ev.PromptTaken]) -> None: ...
    @overload
    def on(self, event: Literal["prompt_withdrawn"], handler: On[ev.PromptWithdrawn]) -> None: ...
    @overload
    def on(self, event: Literal["state"], handler: On[ev.State]) -> None: ...
    @overload
    def on(self, event: Literal["request_end"], handler: On[ev.RequestEnd]) -> None: ...
    @overload
    def on(self, event: Literal["turn_start"], handler: On[ev.TurnStart]) -> None: ...
    @overload
    def on(self, event: Literal["text_delta"], handler: On[ev.TextDelta]) -> None: ...
    @overload
    def on(self, event: Literal["reasoning_delta"], handler: On[ev.ReasoningDelta]) -> None: ...
    @overload
    def on(self, event: Literal["usage"], handler: On[ev.Usage]) -> None: ...
    @overload
    def on(self, event: Literal["assistant_message"], handler: On[ev.AssistantMessage]) -> None: ...
    @overload
    def on(self, event: Literal["tool_call"], handler: On[ev.ToolCall]) -> None: ...
    @overload
    def on(self, event: Literal["turn_end"], handler: On[ev.TurnEnd]) -> None: ...
    @overload
    def on(
        self,
        event: Literal["tool_confirmation_requested"],
        handler: On[ev.ToolConfirmationRequested],
    ) -> None: ...
    @overload
    def on(self, event: Literal["ask"], handler: On[ev.Ask]) -> None: ...
    @overload
    def on(self, event: Literal["ask_resolved"], handler: On[ev.AskResolved]) -> None: ...
    @overload
    def on(
        self, event: Literal["permission_decision"], handler: On[ev.PermissionDecision]
    ) -> None: ...
    @overload
    def on(self, event: Literal["tool_progress"], handler: On[ev.ToolProgress]) -> None: ...
    @overload
    def on(self, event: Literal["tool_result"], handler: On[ev.ToolResult]) -> None: ...
    @overload
    def on(self, event: Literal["pre_compact"], handler: On[ev.PreCompact]) -> None: ...
    @overload
    def on(self, event: Literal["post_compact"], handler: On[ev.PostCompact]) -> None: ...
    @overload
    def on(self, event: Literal["hook"], handler: On[ev.Hook]) -> None: ...
    @overload
    def on(self, event: Literal["nudge"], handler: On[ev.Nudge]) -> None: ...
    @overload
    def on(self, event: Literal["notice"], handler: On[ev.Notice]) -> None: ...
    @overload
    def on(self, event: Literal["notes_cleared"], handler: On[ev.NotesCleared]) -> None: ...
    @overload
    def on(self, event: Literal["panel"], handler: On[ev.Panel]) -> None: ...
    @overload
    def on(self, event: Literal["typed"], handler: On[ev.Typed]) -> None: ...
    @overload
    def on(self, event: Literal["commands"], handler: On[ev.Commands]) -> None: ...
    @overload
    def on(self, event: Literal["subagent_start"], handler: On[ev.SubagentStart]) -> None: ...
    @overload
    def on(self, event: Literal["subagent_stop"], handler: On[ev.SubagentStop]) -> None: ...
    @overload
    def on(self, event: Literal["progress"], handler: On[ev.Progress]) -> None: ...
    @overload
    def on(self, event: Literal["run_end"], handler: On[ev.RunEnd]) -> None: ...
    @overload
    def on(self, event: Literal["session_end"], handler: On[ev.SessionEnd]) -> None: ...
    @overload
    def on(self, event: Literal["*"], handler: On[ev.Event]) -> None: ...
    def on(self, event: str, handler: On[Any]) -> None:
        """Calls `handler` with each such event. Naming `ask` promises to answer."""
        self._handlers.append((event, handler))
        self._subscribe(event)

    def _subscribe(self, event: str) -> None:
        """For those who are not sent every event anyway."""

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

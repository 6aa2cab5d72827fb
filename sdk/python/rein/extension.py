"""A program that rein starts, and talks to over its stdin and stdout."""

import os
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any, Literal, TypeVar, cast, overload

from . import frames
from .client import Client
from .connection import MIB, Connection, Frame
from .panel import Panel

T = TypeVar("T")
Judge = Callable[[T], frames.Opinion | None]


def _take_stdio() -> tuple[IO[bytes], IO[bytes]]:
    """Keeps the pipes for frames: a stray print goes to the log, and a child reads nothing."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes


def _call_tool(connection: Connection, call: Frame, timeout: float | None) -> frames.Result:
    id, reply = connection.exchange({"type": "call_tool", **call})
    try:
        return cast(frames.Result, reply.result(timeout))
    except TimeoutError:
        connection.send({"type": "call_tool_cancel", "id": id})
        raise


@dataclass
class ToolCall:
    """A call of one of the extension's tools. `cancelled` is set once rein no longer waits for it."""

    args: dict[str, Any]
    _id: str
    _connection: Connection
    cancelled: threading.Event = field(default_factory=threading.Event)

    def call_tool(
        self, name: str, args: Mapping[str, object], *, timeout: float | None = None
    ) -> frames.Result:
        """As `Extension.call_tool`, from within this call."""
        call = {"name": name, "args": dict(args), "parent_id": self._id}
        return _call_tool(self._connection, call, timeout)


@dataclass
class ModelCall:
    """A request to one of the extension's models. `cancelled` is set once rein no longer waits."""

    request: frames.ReplyRequest
    _id: str
    _connection: Connection
    cancelled: threading.Event = field(default_factory=threading.Event)

    def stream(self, text: str = "", *, reasoning: str = "") -> None:
        """Sends a piece of the reply. An empty one shows that the model is still at work."""
        delta = {"text": text, "reasoning": reasoning}
        self._connection.send({"type": "model_delta", "id": self._id, **delta})


class Extension(Client):
    """Register its handlers, then call `run`.

    Each tool call, command, interception, transform and model request gets a thread of its own.
    With `control` it may send commands, and observe every event.
    """

    host: frames.Host
    """Set before the first handler runs."""

    def __init__(self, name: str, *, version: str = "", control: bool = False) -> None:
        super().__init__()
        self._capabilities = ["tool_cancel", "call_tool", *(["control"] if control else [])]
        self._hello = {"type": "hello", "name": name, "version": version}
        self._tools: dict[str, Callable[[ToolCall], frames.ToolOutput | str]] = {}
        self._commands: dict[str, Callable[[str], frames.Action | str | None]] = {}
        self._judges: dict[str, Judge[Any]] = {}
        self._transform: Callable[[Any], frames.Rewrite | None] = lambda request: None
        self._panels: dict[str, Panel] = {}
        self._models: dict[str, Callable[[ModelCall], frames.ModelReply | str | None]] = {}
        self._calls: dict[str, ToolCall | ModelCall] = {}

    def tool(
        self,
        name: str,
        description: str,
        schema: Mapping[str, object],
        handler: Callable[[ToolCall], frames.ToolOutput | str],
        *,
        deferred: bool = False,
        interactive: bool = False,
    ) -> None:
        """Offers the model a tool. What the handler raises becomes the call's error."""
        self._tools[name] = handler
        spec = {"name": name, "description": description, "schema": dict(schema)}
        options = {"deferred": deferred, "interactive": interactive}
        self._connection.send({"type": "register_tool", **spec, **options})

    def command(
        self, name: str, description: str, handler: Callable[[str], frames.Action | str | None]
    ) -> None:
        """Adds `/name`. The handler gets the rest of the line; a text that it returns is shown."""
        self._commands[name] = handler
        self._connection.send(
            {"type": "register_command", "name": name, "description": description}
        )

    @overload
    def intercept(self, event: Literal["tool_call"], judge: Judge[frames.ProposedCall]) -> None: ...
    @overload
    def intercept(
        self, event: Literal["turn_start"], judge: Judge[frames.ProposedTurn]
    ) -> None: ...
    @overload
    def intercept(
        self, event: Literal["assistant_message"], judge: Judge[frames.ProposedMessage]
    ) -> None: ...
    @overload
    def intercept(
        self, event: Literal["before_agent_start"], judge: Judge[frames.ProposedStart]
    ) -> None: ...
    def intercept(self, event: str, judge: Judge[Any]) -> None:
        """rein waits for the judge's opinion. If a `tool_call` judge raises, the call is blocked."""
        if event in self._judges:
            raise ValueError(f"{event} has an interceptor already")
        self._judges[event] = judge
        self._connection.send({"type": "subscribe", "intercept": [event]})

    def transform(self, handler: Callable[[frames.ModelRequest], frames.Rewrite | None]) -> None:
        """Sees each model request before it leaves, and stops it by raising. Only before `run`."""
        self._transform = handler
        self._capabilities.append("request_transform")
        self._connection.limit = 128 * MIB

    def model(
        self, spec: frames.ModelSpec, handler: Callable[[ModelCall], frames.ModelReply | str | None]
    ) -> None:
        """Serves a model for `provider: extension`. What the handler raises fails the request."""
        self._models[spec["name"]] = handler
        self._connection.limit = 128 * MIB
        self._connection.send({**spec, "type": "register_model"})

    def panel(self, title: str, footer: str = "") -> Panel:
        """Makes a panel, which is closed at first."""
        id = str(len(self._panels) + 1)
        self._panels[id] = Panel(self._connection, id, title, footer)
        return self._panels[id]

    def notify(self, message: str, level: frames.Level = "info", *, startup: bool = False) -> None:
        """Shows the user a note. The next prompt clears it, unless `startup` is set."""
        self._connection.send(
            {"type": "notify", "level": level, "message": message, "startup": startup}
        )

    def clear_notes(self) -> None:
        self._connection.send({"type": "clear_notes"})

    def submit(self, text: str) -> None:
        """Submits a prompt, with no need for `control`. Under -p rein ignores it."""
        self._connection.send({"type": "submit", "text": text})

    def submit_slash(self, text: str) -> None:
        self._connection.send({"type": "submit_slash", "text": text})

    def call_tool(
        self, name: str, args: Mapping[str, object], *, timeout: float | None = None
    ) -> frames.Result:
        """Sends a call through rein's gate. After `timeout` seconds, cancels it and raises."""
        return _call_tool(self._connection, {"name": name, "args": dict(args)}, timeout)

    def run(self) -> None:
        """Serves rein until it shuts down and the last event has been handled."""
        lines, output = _take_stdio()
        self._connection.open(output, {**self._hello, "capabilities": self._capabilities})
        self._connection.send({"type": "ready"})
        self._worker.start()
        for frame in self._connection.read(lines):
            self._receive(frame)
        for call in list(self._calls.values()):
            call.cancelled.set()
        self._drain()

    def _subscribe(self, event: str) -> None:
        self._connection.send({"type": "subscribe", "events": [event]})

    def _receive(self, frame: Frame) -> None:
        match frame["type"]:
            case "hello_ack":
                self.host = cast(frames.Host, frame)
            case "event":
                self._publish(frame)
            case "tool_call":
                use = self._calls[frame["id"]] = ToolCall(
                    frame["args"], frame["id"], self._connection
                )
                self._serve(frame, "tool_result", partial(self._run_tool, use), _failed_tool)
            case "model_request":
                request = cast(frames.ReplyRequest, frame)
                ask = self._calls[frame["id"]] = ModelCall(request, frame["id"], self._connection)
                self._serve(frame, "model_response", partial(self._run_model, ask), _failed)
            case "tool_cancel" | "model_cancel" if call := self._calls.get(frame["id"]):
                call.cancelled.set()
            case "command_invoked":
                self._serve(frame, "command_response", self._run_command, _failed)
            case "event_intercept":
                failed = _blocked if frame["event"] == "tool_call" else _unchanged
                self._serve(frame, "event_intercept_response", self._judges[frame["event"]], failed)
            case "request_transform":
                self._serve(frame, "request_transform_response", self._transform, _failed)
            case "panel_key" if panel := self._panels.get(frame["panel_id"]):
                self._jobs.put(partial(panel.on_key, cast(frames.Key, frame)))
            case "panel_close" if panel := self._panels.get(frame["panel_id"]):
                self._jobs.put(panel.on_close)

    def _serve(
        self,
        frame: Frame,
        reply_type: str,
        handler: Callable[[Frame], Mapping[str, object] | None],
        failed: Callable[[str], Frame],
    ) -> None:
        """Replies exactly once, whatever the handler does."""
        address = {"type": reply_type, "id": frame["id"]}

        def reply() -> None:
            try:
                self._connection.send({**(handler(frame) or {}), **address})
            except (Exception, SystemExit) as error:  # argparse, for one, exits.
                traceback.print_exc()
                self._connection.send({**failed(str(error) or type(error).__name__), **address})

        threading.Thread(target=reply, daemon=True).start()

    def _run_tool(self, call: ToolCall, frame: Frame) -> frames.ToolOutput:
        try:
            output = self._tools[frame["name"]](call)
        finally:
            del self._calls[frame["id"]]
        if isinstance(output, str):
            return {"content": [{"type": "text", "text": output}]}
        return output

    def _run_model(self, call: ModelCall, frame: Frame) -> frames.ModelReply | None:
        try:
            reply = self._models[frame["model"]](call)
        finally:
            del self._calls[frame["id"]]
        return {"text": reply} if isinstance(reply, str) else reply

    def _run_command(self, frame: Frame) -> frames.Action:
        action = self._commands[frame["name"]](frame.get("args", ""))
        if isinstance(action, str):
            return {"action": "display", "display": action}
        return action or {"action": "noop"}


def _failed(why: str) -> Frame:
    return {"error": why}


def _failed_tool(why: str) -> Frame:
    return {"content": [{"type": "text", "text": why}], "is_error": True}


def _blocked(why: str) -> Frame:
    return {"block": True, "reason": f"the guard failed: {why}"}


def _unchanged(why: str) -> Frame:
    return {}

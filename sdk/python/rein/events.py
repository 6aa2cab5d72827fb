"""One type for each event. docs/events.md says what the fields mean, and in which order they come."""

from typing import Literal, NotRequired, TypedDict

from .frames import Call, Decision, Evidence, Item, Mode, Question, Result, Status


class Event(TypedDict):
    """What every event has."""

    type: str
    event: str
    session_id: str
    cwd: str
    sequence: int
    session_sequence: NotRequired[int]
    agent_id: NotRequired[str]
    parent_agent_id: NotRequired[str]
    truncated: NotRequired[bool]
    time: NotRequired[int]


class SessionStart(Event):
    pass


class UserPromptSubmit(Event):
    text: NotRequired[str]
    queued: NotRequired[bool]
    steer: NotRequired[bool]
    image_count: NotRequired[int]
    by: NotRequired[str]
    command_id: NotRequired[str]


class PromptTaken(Event):
    text: str
    by: NotRequired[str]
    command_id: NotRequired[str]


class TakenBack(TypedDict):
    """A prompt that was withdrawn or undone."""

    text: str
    as_task: NotRequired[bool]
    images: NotRequired[list[dict[str, str]]]


class PromptWithdrawn(Event, TakenBack):
    by: NotRequired[str]
    command_id: NotRequired[str]


class State(Event):
    model: str
    readiness: Literal["ready", "starting", "warming", "cold"]
    context_window: int
    context_tokens: int
    mode: Mode
    planning: bool
    sandbox: str
    busy: bool
    local: bool
    harness: str


class RequestEnd(Event):
    request: str
    text: str
    items: list[Item]
    error: NotRequired[str]
    command_id: NotRequired[str]
    by: NotRequired[str]
    undone: NotRequired[TakenBack]


class TurnStart(Event):
    step: int


class TextDelta(Event):
    text: str


class ReasoningDelta(Event):
    text: str


class Usage(Event):
    model: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cost: NotRequired[float]
    first_token_ms: int


class AssistantMessage(Event):
    text: NotRequired[str]


class ToolCall(Event, Call):
    recovered: NotRequired[bool]


class TurnEnd(Event):
    stop: Literal["end_turn", "tool_use", "length", "error", "aborted"]
    error: NotRequired[str]


class ToolConfirmationRequested(Event):
    tool_id: str
    tool_name: str
    origin_extension: NotRequired[str]
    tool_preview: str


class Ask(Event, Question):
    pass


class AskResolved(Event):
    ask_id: str
    by: str
    decision: Decision
    text: NotRequired[str]


class PermissionDecision(Event):
    tool_id: str
    tool_name: str
    origin_extension: NotRequired[str]
    decision: Literal["approved", "denied", "cancelled"]
    source: Literal["user", "remembered", "policy", "yolo"]
    stage: Literal["pre_execution", "tool_execution"]
    reason: NotRequired[str]


class ToolProgress(Event):
    tool_id: str
    text: str


class ToolResult(Event, Call):
    status: Status
    executed: bool
    result: Result
    diff: NotRequired[str]


class PreCompact(Event):
    compaction_id: str
    message_count: int
    token_estimate: int


class PostCompact(Event):
    compaction_id: str
    message_count: int
    token_estimate: int
    status: Status
    error: NotRequired[str]


class Hook(Event):
    hook_event: str
    name: str
    action: str
    duration_ms: float


class Nudge(Event):
    cause: str
    text: str


class Notice(Event):
    level: Literal["info", "warn", "error"]
    message: str
    extension: NotRequired[str]
    success: NotRequired[bool]
    startup: NotRequired[bool]


class NotesCleared(Event):
    extension: str


class Panel(Event):
    extension: str
    panel_id: str
    open: bool
    title: str
    lines: list[str]
    footer: str


class Typed(Event):
    text: str
    run: bool


class Commands(Event):
    items: list[Item]


class SubagentStart(Event):
    agent_run_id: str
    name: str
    task: str


class SubagentStop(Event):
    agent_run_id: str
    name: str
    status: Status
    error: NotRequired[str]
    text: NotRequired[str]
    background: NotRequired[bool]


class Progress(Event):
    label: str
    done: int
    total: int


class RunEnd(Event):
    status: Literal["completed", "unfinished", "failed", "blocked", "cancelled"]
    text: str
    error: NotRequired[str]
    evidence: Evidence


class SessionEnd(Event):
    reason: Literal["shutdown", "session_switch"]

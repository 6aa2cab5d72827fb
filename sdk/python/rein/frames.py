"""The shapes of all but events. They are plain dicts, with the names that they have on the wire."""

from typing import Any, Literal, NotRequired, TypedDict

Status = Literal["completed", "failed", "blocked", "cancelled", "timed_out"]
Decision = Literal["allow", "always", "deny"]
Mode = Literal["ask", "auto", "yolo"]
Level = Literal["info", "success", "warn", "error"]


class Text(TypedDict):
    type: Literal["text"]
    text: str


class Image(TypedDict):
    type: Literal["image"]
    mime_type: str
    data: str


class Result(TypedDict):
    content: list[Text | Image]
    is_error: bool
    truncated: NotRequired[bool]


class Call(TypedDict):
    tool_id: str
    tool_name: str
    tool_args: NotRequired[dict[str, Any]]
    tool_args_raw: NotRequired[str]
    origin_extension: NotRequired[str]


# `from` is a keyword, which the class syntax cannot name.
_Asker = TypedDict("_Asker", {"from": NotRequired[str]})


class Question(_Asker):
    ask_id: str
    kind: Literal["permission", "question", "plan"]
    prompt: str
    options: list[str]
    multiple: NotRequired[bool]
    guarded: NotRequired[bool]
    tool_id: NotRequired[str]


class Item(TypedDict):
    key: str
    label: str
    detail: str
    current: NotRequired[bool]


class Evidence(TypedDict):
    tools_run: int
    files_changed: list[str]
    failed_commands: list[str]
    verified: NotRequired[bool]


class Message(TypedDict):
    role: Literal["user", "assistant", "tool"]
    text: str
    origin: NotRequired[str]
    image_count: NotRequired[int]
    calls: NotRequired[list[Call]]
    tool_id: NotRequired[str]
    tool_name: NotRequired[str]
    status: NotRequired[Status]


class ToolSpec(TypedDict):
    name: str
    description: str
    schema: dict[str, Any]


class Agent(TypedDict):
    agent_id: str
    state: str
    task: str


class Response(TypedDict, total=False):
    """Which fields it has depends on the command; docs/rpc.md lists them."""

    text: str
    items: list[Item]
    prompt: str
    by: str
    decision: Decision
    status: Status
    result: Result
    model: str
    readiness: str
    context_window: int
    context_tokens: int
    mode: Mode
    planning: bool
    sandbox: str
    busy: bool
    local: bool
    harness: str
    session_id: str
    cwd: str
    sequence: int
    asks: list[Question]
    messages: list[Message]
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    requests: int
    cost: float
    tools: list[ToolSpec]
    agents: list[Agent]
    events: list[dict[str, Any]]
    more: bool
    complete: bool
    standing: list[dict[str, Any]]
    duplicate: bool


class Host(TypedDict):
    """What rein says of itself when an extension starts."""

    protocol_version: int
    rein_version: str
    provider: str
    model: str
    cwd: str
    extension_dir: str
    data_dir: str
    capabilities: list[str]


class ToolOutput(TypedDict):
    content: list[Text | Image]
    is_error: NotRequired[bool]
    activate_tools: NotRequired[list[str]]


class Action(TypedDict):
    """What a slash command asks rein to do."""

    action: Literal["prompt", "tool_prompt", "insert", "display", "noop"]
    prompt: NotRequired[str]
    tool_name: NotRequired[str]
    tool_args: NotRequired[dict[str, Any]]
    insert: NotRequired[str]
    display: NotRequired[str]


class Key(TypedDict):
    key: str
    text: NotRequired[str]


class Proposal(TypedDict):
    """What every interceptor gets."""

    event: str
    session_id: str


class ProposedCall(Proposal):
    tool_id: str
    tool_name: str
    tool_args: dict[str, Any]
    origin_extension: NotRequired[str]
    agent_id: NotRequired[str]
    path: NotRequired[str]


class ProposedTurn(Proposal):
    step: int


class ProposedMessage(Proposal):
    text: str


class ProposedStart(Proposal):
    system_prompt: str
    agent_run_id: str
    cwd: str
    provider: str
    model: str


class Opinion(TypedDict, total=False):
    """An interceptor's answer; docs/extensions.md says which event heeds which field."""

    block: bool
    reason: str
    verdict: Literal["allow", "ask", "deny", "pass"]
    modified_args: dict[str, Any]
    replace_text: str
    system_prompt: str


class Segment(TypedDict):
    id: str
    kind: Literal["text", "json", "opaque"]
    text: NotRequired[str]
    value: NotRequired[Any]
    skipped: NotRequired[bool]


class ModelRequest(TypedDict):
    session_id: str
    provider: str
    model: str
    purpose: Literal["chat", "compaction_side"]
    deadline_ms: int
    request_hash: str
    segments: list[Segment]


class Rewrite(TypedDict, total=False):
    replacements: dict[str, Any]
    prepend_user_context: str

"""Write an extension for rein, or drive `rein rpc`."""

from . import events, frames
from .connection import ReinError
from .extension import Extension, ModelCall, ToolCall
from .panel import Panel
from .session import Session

__all__ = [
    "Extension",
    "ModelCall",
    "Panel",
    "ReinError",
    "Session",
    "ToolCall",
    "events",
    "frames",
]

"""Write an extension for rein, or drive `rein rpc`."""

from . import events, frames
from .connection import ReinError
from .extension import Extension, ToolCall
from .panel import Panel
from .session import Session

__all__ = ["Extension", "Panel", "ReinError", "Session", "ToolCall", "events", "frames"]

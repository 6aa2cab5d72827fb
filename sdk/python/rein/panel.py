"""Lines that are shown instead of the editor."""

from collections.abc import Callable, Iterable

from .connection import Connection
from .frames import Key


class Panel:
    """Made by `Extension.panel`. Its handlers share one queue with event handlers."""

    def __init__(self, connection: Connection, id: str, title: str, footer: str) -> None:
        self.title, self.footer = title, footer
        self.on_key: Callable[[Key], object] = lambda key: None
        self.on_close: Callable[[], object] = lambda: None
        self._connection, self._id = connection, id

    def open(self, lines: Iterable[str]) -> None:
        self._connection.send(
            {"type": "open_panel", "panel": {"id": self._id, **self._view(lines)}}
        )

    def render(self, lines: Iterable[str]) -> None:
        """Does nothing unless the panel is open."""
        self._connection.send({"type": "panel_render", "panel_id": self._id, **self._view(lines)})

    def close(self) -> None:
        self._connection.send({"type": "panel_close", "panel_id": self._id})

    def _view(self, lines: Iterable[str]) -> dict[str, object]:
        return {"title": self.title, "lines": list(lines), "footer": self.footer}

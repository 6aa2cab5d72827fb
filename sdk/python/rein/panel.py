"""Lines that take the editor's place."""

from collections.abc import Callable, Iterable

from .frames import Key
from .link import Link


class Panel:
    """Made by `Extension.panel`. Its handlers take their turn among those of events."""

    def __init__(self, link: Link, id: str, title: str, footer: str) -> None:
        self.title, self.footer = title, footer
        self.on_key: Callable[[Key], object] = lambda key: None
        self.on_close: Callable[[], object] = lambda: None
        self._link, self._id = link, id

    def open(self, lines: Iterable[str]) -> None:
        self._link.send({"type": "open_panel", "panel": {"id": self._id, **self._view(lines)}})

    def render(self, lines: Iterable[str]) -> None:
        """Does nothing unless the panel is open."""
        self._link.send({"type": "panel_render", "panel_id": self._id, **self._view(lines)})

    def close(self) -> None:
        self._link.send({"type": "panel_close", "panel_id": self._id})

    def _view(self, lines: Iterable[str]) -> dict[str, object]:
        return {"title": self.title, "lines": list(lines), "footer": self.footer}

"""A desktop notification when rein has finished, or needs you."""

import html
import subprocess
import textwrap
from typing import cast

from rein import Extension, events

extension = Extension("notifier", control=True)


def as_text(words: str) -> str:
    """notify-send expands backslashes in a body, and the desktop then reads it as markup."""
    printable = "".join(one if one.isprintable() else " " for one in words[:1000])
    line = textwrap.wrap(printable, 200, max_lines=1, placeholder="…")
    return html.escape("".join(line), quote=False).replace("\\", "\\\\")


def show(title: str, words: str) -> None:
    # No shell, and after `--` no option: the words are the model's.
    command = ["notify-send", "--app-name=rein", "--", title, as_text(words)]
    try:
        subprocess.run(command, stdin=subprocess.DEVNULL, check=True, timeout=5)
    except (OSError, subprocess.SubprocessError):
        extension.notify("notify-send is missing, or cannot reach the desktop", "warn")


def on_run_end(end: events.RunEnd) -> None:
    if end["status"] != "cancelled":  # Whoever cancelled it is there already.
        show(f"rein: {end['status']}", end.get("error") or end["text"])


def on_any(event: events.Event) -> None:
    if event["event"] == "ask":
        show("rein needs you", cast(events.Ask, event)["prompt"])


extension.on("run_end", on_run_end)
extension.on("*", on_any)  # Naming `ask` would promise to answer, and -p would wait for that.
extension.run()

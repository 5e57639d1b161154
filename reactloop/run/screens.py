"""Where a run is shown: a pipe, a terminal or a notebook. On each, text stays text."""

import html
import sys
from typing import Any, TextIO

from rich.console import Console
from rich.live import Live
from rich.text import Text

from reactloop.base.text import printable

COLOURS = {"Thought": "cyan", "Action": "yellow", "Observation": "green", "Note": "magenta"}
CSS_COLOURS = {
    "Thought": "#0b7285",
    "Action": "#b35c00",
    "Observation": "#2b8a3e",
    "Note": "#ae3ec9",
}


def indented(text: str) -> str:
    """Only our own labels begin a line, so a page cannot pose as a Final Answer."""
    return "\n    ".join(printable(text).splitlines())


def emit(text: str, stream: TextIO | None = None) -> None:
    """Print, also where the stream's encoding lacks a character, as a Windows pipe's may."""
    stream = stream or sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), file=stream, flush=True)


def as_html(label: str, text: str) -> str:
    return (
        '<div style="white-space:pre-wrap;overflow-wrap:anywhere;'
        "font-family:monospace;margin:2px 0;"
        f'padding-left:8px;border-left:3px solid {CSS_COLOURS.get(label, "#888")}">'
        f'<b style="color:{CSS_COLOURS.get(label, "inherit")}">{html.escape(label)}:</b> '
        f"{html.escape(printable(text))}</div>"
    )


class Screen:
    """Plain lines. A line cannot be taken back here, so no draft of a reply is shown."""

    live = False

    def __init__(self, stream: TextIO | None = None) -> None:
        self.stream = stream

    def line(self, label: str, text: str) -> None:
        emit(f"{label}: {indented(text)}", self.stream)

    def gap(self) -> None:
        emit("", self.stream)

    def draft(self, text: str) -> None:
        """Show the reply so far, until the next line replaces it."""


class Terminal(Screen):
    live = True

    def __init__(self) -> None:
        super().__init__()
        self.console = Console(highlight=False, soft_wrap=True)
        self.drafting: Any = None

    def line(self, label: str, text: str) -> None:
        self.end_draft()
        self.console.print(
            Text.assemble((f"{label}: ", f"bold {COLOURS.get(label, '')}"), indented(text))
        )

    def gap(self) -> None:
        self.end_draft()
        self.console.print()

    def draft(self, text: str) -> None:
        if not self.drafting:
            self.drafting = Live(console=self.console, transient=True, refresh_per_second=8)
            self.drafting.start()
        self.drafting.update(
            Text(printable(text[-1200:]), style="dim", no_wrap=False, overflow="fold")
        )

    def end_draft(self) -> None:
        if self.drafting:
            self.drafting.stop()
            self.drafting = None


class Notebook(Screen):
    """Each line is an output of its own, also as plain text: qtconsole shows only that, and no
    update. A draft is a further output, which is emptied when the line is there."""

    live = True

    def __init__(self) -> None:
        super().__init__()
        self.display = sys.modules["IPython.display"].display
        self.drafting: Any = None

    def line(self, label: str, text: str) -> None:
        self.end_draft()
        plain = f"{label}: {indented(text)}"
        self.display({"text/html": as_html(label, text), "text/plain": plain}, raw=True)

    def gap(self) -> None:
        self.end_draft()
        self.display({"text/html": '<div style="height:4px"></div>', "text/plain": ""}, raw=True)

    def draft(self, text: str) -> None:
        page = {"text/html": as_html("Writing", text)}
        if self.drafting:
            self.drafting.update(page, raw=True)
        else:
            self.drafting = self.display(page, raw=True, display_id=True)

    def end_draft(self) -> None:
        if self.drafting:
            self.drafting.update({"text/html": ""}, raw=True)
            self.drafting = None


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    return hasattr(shell, "kernel") and type(shell).__name__ != "SpyderShell"


def choose() -> Screen:
    return Notebook() if in_notebook() else Terminal() if sys.stdout.isatty() else Screen()

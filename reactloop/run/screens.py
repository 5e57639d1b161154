"""Where a run is shown: a pipe, a terminal or a notebook. On each, text stays text."""

import html
import sys
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from reactloop.base.text import printable

if TYPE_CHECKING:
    from rich.live import Live

COLOURS = {"Thought": "cyan", "Action": "yellow", "Observation": "green", "Note": "magenta"}
CSS_COLOURS = {
    "Thought": "#0b7285",
    "Action": "#b35c00",
    "Observation": "#1f7031",
    "Note": "#ae3ec9",
}


def indented(text: str) -> str:
    """Indent each line but the first, so that a web page's text cannot pose as a Final Answer."""
    return "\n    ".join(printable(text).splitlines())


def emit(text: str, stream: TextIO | None = None) -> None:
    """Print, also where the stream's encoding lacks a character, as a Windows pipe's may."""
    stream = stream or sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), file=stream, flush=True)


def as_html(label: str, text: str) -> str:
    """Return a labelled line as HTML, with its text escaped."""
    return (
        '<div style="white-space:pre-wrap;overflow-wrap:anywhere;'
        "font-family:monospace;margin:2px 0;"
        f'padding-left:8px;border-left:3px solid {CSS_COLOURS.get(label, "#888")}">'
        f'<b style="color:{CSS_COLOURS.get(label, "inherit")}">{html.escape(label)}:</b> '
        f"{html.escape(printable(text))}</div>"
    )


class Screen:
    """Shows plain lines, as for a pipe or a file."""

    live = False  # whether it can show a draft, and replace it later

    def __init__(self, stream: TextIO | None = None) -> None:
        self.stream = stream

    def line(self, label: str, text: str) -> None:
        """Show one labelled line."""
        emit(f"{label}: {indented(text)}", self.stream)

    def gap(self) -> None:
        """Show an empty line."""
        emit("", self.stream)

    def draft(self, text: str) -> None:
        """Show the reply so far, until the next line replaces it."""


class Terminal(Screen):
    """Shows coloured lines, and the reply while it is written."""

    live = True

    def __init__(self) -> None:
        from rich.console import Console  # slow to import, and a pipe does not need it

        super().__init__()
        self.console = Console(highlight=False, soft_wrap=True)
        self.drafting: Live | None = None

    def line(self, label: str, text: str) -> None:
        from rich.text import Text

        self.end_draft()
        style = f"bold {COLOURS.get(label, '')}"
        self.console.print(Text.assemble((f"{label}: ", style), indented(text)))

    def gap(self) -> None:
        self.end_draft()
        self.console.print()

    def draft(self, text: str) -> None:
        from rich.live import Live
        from rich.text import Text

        if not self.drafting:
            self.drafting = Live(console=self.console, transient=True, refresh_per_second=8)
            self.drafting.start()
        newest = printable(text[-1200:])  # a draft that is taller than the window cannot be erased
        self.drafting.update(Text(newest, style="dim", no_wrap=False, overflow="fold"))

    def end_draft(self) -> None:
        if self.drafting:
            self.drafting.stop()
            self.drafting = None


class Notebook(Screen):
    """Shows each line as an output of a notebook's cell.

    A line also has a plain form, because qtconsole shows only that. A draft is a further output,
    which is emptied when the next line comes.
    """

    live = True

    def __init__(self) -> None:
        super().__init__()
        self.display = sys.modules["IPython.display"].display
        self.drafting: Any = None  # IPython's handle for the draft's output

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
    """Return whether this code runs in Jupyter or Colab."""
    ipython = sys.modules.get("IPython")
    if ipython is None:
        return False
    shell = ipython.get_ipython()
    return hasattr(shell, "kernel") and type(shell).__name__ != "SpyderShell"  # it shows no HTML


def choose() -> Screen:
    """Return the screen that suits where the output goes."""
    if in_notebook():
        return Notebook()
    if sys.stdout.isatty():
        return Terminal()
    return Screen()


# Python runs a module once, at its first import. So in a notebook, an edit to agent.py or tools.py
# does nothing until the kernel is restarted. The user is told so.

EDITABLE = ("agent", "tools")
imported_sources: dict[str, tuple[Path, bytes]] = {}  # each module's file, and what it then held


class ImportWatcher:
    """Python asks each object of sys.meta_path to find a module. This one only keeps a copy."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Remember the file that is about to be imported, and leave the import to Python."""
        # A reload has a `target`. Names that the notebook has imported keep the old code.
        spec = PathFinder.find_spec(name) if name in EDITABLE and not target else None
        if spec and spec.origin:
            file = Path(spec.origin)
            imported_sources[name] = (file, file.read_bytes())


def warn_of_edits() -> None:
    """Print one line for each of the two files that has changed since it was imported."""
    for name, (file, source) in imported_sources.items():
        if name in sys.modules and file.is_file() and file.read_bytes() != source:
            warn(file.name, sys.modules["IPython"].get_ipython().execution_count)


@cache  # so a cell that asks many questions gets the line only once
def warn(file_name: str, cell: int) -> None:
    """Say that the kernel must be restarted."""
    advice = "Restart the kernel to be sure that your edit is used."
    emit(f"{file_name} has changed since this notebook imported it. {advice}", sys.stderr)


if in_notebook():
    watcher = ImportWatcher()
    sys.meta_path.insert(0, watcher)
    for module_name in sys.modules.keys() & EDITABLE:  # it is being imported, and has imported us
        watcher.find_spec(module_name)

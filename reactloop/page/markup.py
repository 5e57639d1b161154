"""Small pieces of HTML for both pages. Each takes plain text, and keeps it plain text."""

import html
from collections.abc import Iterable
from pathlib import Path

from reactloop.base.text import printable
from reactloop.run.display import Line

STATIC = Path(__file__).with_name("static")


def static_file(name: str) -> str:
    """Return the text of one of the pages' own files."""
    return (STATIC / name).read_text(encoding="utf-8")


def escape(text: str) -> str:
    """Return text that is safe in an element or in a quoted attribute.

    Line breaks and tabs are escaped too, because Gradio would change the indentation after them.
    """
    return html.escape(printable(text)).replace("\n", "&#10;").replace("\t", "&#9;")


def paragraph(text: str, style: str = "") -> str:
    """Return a paragraph. `style` is a class of the style sheet, such as "error"."""
    return f'<p class="text {style}">{escape(text)}</p>'


def labelled_lines(lines: Iterable[Line]) -> str:
    """Return the lines of a trace, such as "Thought: ..." and "Action: ..."."""
    parts = []
    for label, text in lines:
        style = escape(label.lower().replace(" ", "-"))
        parts.append(f'<div class="line is-{style}"><b>{escape(label)}:</b> {escape(text)}</div>')
    return "".join(parts)

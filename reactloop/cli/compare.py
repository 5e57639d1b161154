"""One question through the hand-written loop and through LangGraph, in two columns."""

import sys
from itertools import zip_longest
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from reactloop.lab.differences import in_short
from reactloop.run import display
from reactloop.run.screens import emit, indented
from reactloop.structured.loop import ReActAgent
from reactloop.structured.twin import LangGraphAgent

AGENTS = {"Hand-written loop": ReActAgent, "LangGraph": LangGraphAgent}


def in_two_columns(question: str, options: dict[str, Any]) -> None:
    """Ask both agents, made with the same options, and print their runs side by side."""
    table = Table(show_lines=True)
    runs = []
    for label, agent_class in AGENTS.items():
        emit(f"Running: {label}", sys.stderr)
        table.add_column(label, overflow="fold")
        runs.append(agent_class(verbose=False, **options).run(question, session="compare"))

    for row in zip_longest(*map(display.paragraphs, runs), fillvalue=[]):
        table.add_row(*map(cell, row))
    Console().print(table)
    emit(in_short(*runs))


def cell(lines: list[display.Line]) -> Text:
    """Return a step's lines as plain text, in which rich reads no markup."""
    return Text("\n".join(f"{label}: {indented(text)}" for label, text in lines))

"""One question through the hand-written loop and through LangGraph, in two columns."""

import sys
from itertools import zip_longest
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from reactloop.run import display
from reactloop.run.screens import emit, indented
from reactloop.structured.loop import ReActAgent
from reactloop.structured.twin import LangGraphAgent


def in_two_columns(question: str, options: dict[str, Any]) -> None:
    runs = {}
    for label, kind in {"Hand-written loop": ReActAgent, "LangGraph": LangGraphAgent}.items():
        emit(f"Running: {label}", sys.stderr)
        runs[label] = kind(verbose=False, **options).run(question)
    table = Table(*runs, show_lines=True)
    for column in table.columns:
        column.overflow = "fold"
    for blocks in zip_longest(*map(display.paragraphs, runs.values()), fillvalue=[]):
        table.add_row(
            *(
                Text("\n".join(f"{label}: {indented(text)}" for label, text in lines))
                for lines in blocks
            )
        )
    Console().print(table)
    first, second = (
        [str(run), *((s.tool, s.argument, s.observation) for s in run.steps)]
        for run in runs.values()
    )
    emit(
        "The steps are identical."
        if first == second
        else "The steps differ: the model or a tool replied differently."
    )

"""Showing a run as labelled lines, while it is made or after it has ended."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from reactloop.base.errors import InputError, ModelError
from reactloop.base.text import printable
from reactloop.run.answer import Answer, Step, as_data
from reactloop.run.screens import Screen, choose, emit
from reactloop.run.trace import Event

Line = tuple[str, str]  # a label and its text
# "Pensée : " or "**Action:** ". It holds only letters, digits and spaces, so it is safe to show.
LABEL = re.compile(r"[-*#` ]*+(\w[\w \u00a0\u202f]{0,30})\**[:：](?:\*\*(?=\s))?\s*")


def opening(run: Answer) -> list[Line]:
    """Return the lines that stand before the first step."""
    prompt = run.prompt_name
    if run.sent:  # such as "6 rules, 2 examples, 3 tools"
        prompt += f" ({run.sent})"
    left_out = [("Left out", part) for part in run.left_out]
    return [("Model", run.model), ("Prompt", prompt), *left_out, ("Question", run.question)]


def move(step: Step) -> list[Line]:
    """Return a step's Thought and Action, as the model wrote them."""
    lines = []
    if step.thought:
        label, _ = labelled(step.thought_label, "Thought")
        lines.append((label, step.thought))
    if step.tool and step.move:
        lines.append(labelled(step.move, "Action"))
    elif step.tool and step.written:  # an older saved run has only the arguments: "bob", "Hi"
        lines.append(("Action", f"{step.tool}({step.written})"))
    elif step.tool:
        lines.append(("Action", call_text(step.tool, step.argument)))
    return lines


def labelled(text: str, usual_label: str) -> Line:
    """Split the model's own label off a text. A text that has none gets the usual label."""
    label = LABEL.match(text)
    return (label[1], text[label.end() :]) if label else (usual_label, text)


def call_text(name: str, arguments: Any) -> str:
    """Return a call as it is shown to a person: order({"item": "pen"})."""
    return f"{name}({json.dumps(as_data(arguments), ensure_ascii=False)})"


def step_lines(step: Step) -> list[Line]:
    """Return all the lines of a finished step."""
    lines = move(step)
    lines += [("Note", note) for note in step.notes]
    lines += [("Inner run", inner_text(run)) for run in step.inner]
    if step.observation is not None:
        lines.append(("Observation", step.observation))
    return lines


def inner_text(run: Answer) -> str:
    """Return a sub-agent's steps and answer as one text."""
    lines = []
    for paragraph in paragraphs(run)[1:]:  # the first is the opening, which is not needed again
        lines += [f"{label}: {text}" for label, text in paragraph]
    return "\n".join(lines)


def closing(run: Answer) -> list[Line]:
    """Return the answer's line, and the line that says why the run stopped and what it cost."""
    lines = []
    if run.text:
        label, written = labelled(run.steps[-1].move if run.steps else "", "Final Answer")
        if written != run.text:  # it was written in another form, such as Action: Finish[42]
            label = "Final Answer"
        lines.append((label if run.found else "Result", run.text))
    calls = ", ".join(f"{tool} {count}" for tool, count in run.tool_calls.items()) or "none"
    tokens = f"{run.tokens:,} tokens" if run.tokens else "tokens not counted"
    summary = f"{run.stop_reason} | calls: {calls} | {tokens} | {run.seconds:.1f} s"
    return [*lines, ("Stopped", summary)]


def paragraphs(run: Answer) -> list[list[Line]]:
    """Return a whole run: its opening, then a paragraph for each step. The last has the answer."""
    steps = [step_lines(step) for step in run.steps] or [[]]
    steps[-1] += closing(run)
    return [opening(run), *steps]


def show(blocks: Iterable[list[Line]], screen: Screen | None = None) -> None:
    """Print paragraphs of labelled lines, with a gap between them."""
    screen = screen or choose()
    for position, lines in enumerate(blocks):
        if position > 0:
            screen.gap()
        for label, text in lines:
            screen.line(label, text)


def lines_of(event: Event) -> list[Line]:
    """Return the lines that an event adds to a live run."""
    if event.kind in ("note", "observation"):
        return [(event.kind.capitalize(), event.text)]
    if event.answer is not None:
        return opening(event.answer) if event.kind == "start" else closing(event.answer)
    if event.step and event.kind == "step":
        return [("Note", note) for note in event.step.notes]
    if event.step and event.kind == "move":
        return move(event.step)
    return []


class LiveDisplay:
    """A listener that shows a run while it is being made."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.draft = ""  # the reply so far

    def __call__(self, event: Event) -> None:
        if event.kind == "step":
            self.screen.gap()
            self.draft = ""
        for label, text in lines_of(event):
            self.screen.line(label, text)
        if self.screen.live and event.kind in ("step", "text"):
            self.draft += event.text
            self.screen.draft(self.draft or "…")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Print an error that the user can fix as one line, with no traceback, and exit."""
    try:
        yield
    except (InputError, ModelError, OSError) as error:
        emit(f"Error: {printable(str(error))}", sys.stderr)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        emit("Interrupted.", sys.stderr)
        raise SystemExit(130) from None

"""Steps as HTML. All that a model or a tool wrote is escaped."""

from collections.abc import Iterable
from html import escape

from reactloop.run import display
from reactloop.run.answer import Answer, Step
from reactloop.run.screens import as_html


def lines(labelled: Iterable[display.Line]) -> str:
    return f'<div class="trace">{"".join(as_html(*line) for line in labelled)}</div>'


def parting(first: list[Step], second: list[Step]) -> int | None:
    """The number of the first step at which two runs differ."""
    pairs = enumerate(zip(first, second, strict=False), 1)
    return next(
        (n for n, (a, b) in pairs if (a.reply, a.observation) != (b.reply, b.observation)), None
    )


def side(heading: str, steps: list[Step], answer: Answer | None, marked: int | None = None) -> str:
    shown = [f"<h3>{escape(heading)}</h3>"]
    for number, step in enumerate(steps, 1):
        is_end = answer is not None and number == len(steps)
        ending = display.closing(answer) if is_end and answer is not None else []
        sent = [(turn["role"], str(turn["content"])) for turn in step.messages]
        mark = ": the runs part here" * (number == marked)
        shown.append(
            f'<div class="step{" parting" * bool(mark)}"><b>Step {number}{mark}</b>'
            f"{lines(display.step_lines(step) + ending)}"
            "<details><summary>What the model was sent, and its raw reply</summary>"
            f"{lines([*sent, ('It replied', step.reply)])}</details></div>"
        )
    return "".join(shown)

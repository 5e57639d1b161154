"""A run as labelled lines, the same whether it is live or replayed."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from reactloop.base.errors import InputError, ModelError
from reactloop.base.text import printable
from reactloop.run.answer import Answer, Step
from reactloop.run.events import Event, Listener
from reactloop.run.screens import Screen, choose, emit

Line = tuple[str, str]  # a label and its text


def opening(run: Answer) -> list[Line]:
    prompt = f"{run.prompt_name} ({run.sent})" if run.sent else run.prompt_name
    left_out = [("Left out", part) for part in run.left_out]
    return [("Model", run.model), ("Prompt", prompt), *left_out, ("Question", run.question)]


def move(step: Step) -> list[Line]:
    lines = [("Thought", step.thought)] if step.thought else []
    if step.tool:
        argument = step.written or json.dumps(step.argument, ensure_ascii=False, default=str)
        lines.append(("Action", in_own_format(step) or f"{step.tool}({argument})"))
    return lines


def in_own_format(step: Step) -> str:
    """A call such as `calculate <<6 * 7>>` is shown as the model wrote it."""
    start = rf"\b{re.escape(step.tool or '')} ?[^\w\s(\[:\"'`*]+ ?"
    reply = step.reply.rpartition("</think>")[2]
    if not step.argument or not re.search(start, reply):  # the next pattern is compiled anew
        return ""
    found = re.search(f"{start}{re.escape(str(step.argument))}.*", reply)
    return found[0] if found else ""


def step_lines(step: Step) -> list[Line]:
    observed = [] if step.observation is None else [("Observation", step.observation)]
    inner = [
        ("Inner run", "\n".join(f"{k}: {v}" for lines in paragraphs(run)[1:] for k, v in lines))
        for run in step.inner
    ]
    return [*move(step), *(("Note", note) for note in step.notes), *inner, *observed]


def closing(run: Answer) -> list[Line]:
    calls = ", ".join(f"{tool} {count}" for tool, count in run.tool_calls.items()) or "none"
    tokens = f"{run.tokens:,} tokens" if run.tokens else "tokens not counted"
    summary = ("Stopped", f"{run.stop_reason} | calls: {calls} | {tokens} | {run.seconds:.1f} s")
    return (
        [("Final Answer" if run.found else "Result", run.text), summary] if run.text else [summary]
    )


def paragraphs(run: Answer) -> list[list[Line]]:
    *earlier, last = [step_lines(step) for step in run.steps] or [[]]
    return [opening(run), *earlier, last + closing(run)]


def show(blocks: Iterable[list[Line]], screen: Screen | None = None) -> None:
    screen = screen or choose()
    for position, lines in enumerate(blocks):
        if position:
            screen.gap()
        for line in lines:
            screen.line(*line)


def lines_of(event: Event) -> list[Line]:
    match event:
        case Event("start", answer=Answer() as run):
            return opening(run)
        case Event("step", step=Step() as step):
            return [("Note", note) for note in step.notes]
        case Event("move", step=Step() as step):
            return move(step)
        case Event("note" | "observation" as kind, text):
            return [(kind.capitalize(), text)]
        case Event("answer", answer=Answer() as run):
            return closing(run)
    return []


def follower(screen: Screen) -> Listener:
    """Shows a run while it is being made."""
    draft = ""

    def follow(event: Event) -> None:
        nonlocal draft
        if event.kind == "step":
            screen.gap()
        show([lines_of(event)], screen)
        if event.kind in ("step", "text"):
            draft = draft + event.text if event.text else ""
            screen.draft(draft or "…")

    return follow


@contextmanager
def plain_errors() -> Iterator[None]:
    """For scripts: what the user can mend is one line and exit status 1, not a traceback."""
    try:
        yield
    except (InputError, ModelError, OSError) as error:
        emit(f"Error: {printable(str(error))}", sys.stderr)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        emit("Interrupted.", sys.stderr)
        raise SystemExit(130) from None

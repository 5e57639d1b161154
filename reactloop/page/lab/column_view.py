"""Drawing the two runs of the lab's page, step by step."""

from reactloop.base.text import shorten
from reactloop.page.lab.columns import Column
from reactloop.page.markup import escape, labelled_lines, paragraph
from reactloop.page.traces import Trace
from reactloop.run import display
from reactloop.run.answer import Answer, Step

NO_EDIT = (
    "Nothing is edited or switched off, so there is no second run. "
    "Switch a part off or edit the prompt, and press Run."
)


def draw_columns(columns: list[Column]) -> tuple[list[str], list[str]]:
    """Return the blocks of the left and of the right column."""
    if not columns:
        return [], []
    if len(columns) == 1:
        return draw_column(columns[0], None), [paragraph(NO_EDIT, "quiet")]
    left, right = columns
    marked = first_difference(left.trace, right.trace)
    return draw_column(left, marked), draw_column(right, marked)


def first_difference(left: Trace, right: Trace) -> int | None:
    """Return the number of the first step that looks different in two runs."""
    pairs = zip(finished_steps(left), finished_steps(right), strict=False)
    for number, (left_lines, right_lines) in enumerate(pairs, 1):
        if left_lines != right_lines:
            return number
    return None


def finished_steps(trace: Trace) -> list[list[display.Line]]:
    """Return the lines of each step that will not change any more, without the notes."""
    steps = []
    for step in trace.replied_steps():
        if step.observation is not None or trace.answer is not None:
            steps.append([line for line in lines_of(trace, step) if line[0] != "Note"])
    return steps


def lines_of(trace: Trace, step: Step) -> list[display.Line]:
    """Return a step's lines. The last step of a finished run also has the answer."""
    lines = display.step_lines(step)
    if trace.answer is not None and step is trace.steps[-1]:
        lines.append(answer_line(trace.answer))
    return lines


def answer_line(answer: Answer) -> display.Line:
    """Return the line that ends a run."""
    return ("Final Answer" if answer.found else "Result", answer.text)


def draw_column(column: Column, marked: int | None) -> list[str]:
    """Return a run's heading, its steps and its ending."""
    trace = column.trace
    origin = paragraph(column.origin, "quiet") if column.origin else ""
    opening = [("Question", trace.question)]
    if trace.answer is not None and trace.answer.found:
        # The last step may be far below, and the two answers should be seen together.
        opening.append(("It answered", shorten(trace.answer.text, 200)))
    if trace.left_out:
        opening.append(("Left out", "; ".join(dict.fromkeys(trace.left_out))))
    blocks = [f"<div><h2>{escape(column.heading)}</h2>{origin}{labelled_lines(opening)}</div>"]

    steps = trace.replied_steps()
    for number, step in enumerate(steps, 1):
        blocks.append(draw_step(trace, number, step, is_marked=number == marked))
    unfinished = trace.unfinished_reply()
    if unfinished:
        line = labelled_lines([("Unfinished" if trace.is_over else "Writing", unfinished)])
        blocks.append(f'<div class="step"><h3>Step {len(steps) + 1}</h3>{line}</div>')
    if trace.answer is not None and not steps:  # a student's agent may return a plain string
        blocks.append(labelled_lines([answer_line(trace.answer)]))
    return blocks + ending(trace)


def draw_step(trace: Trace, number: int, step: Step, is_marked: bool) -> str:
    """Return one step. Its `data-key` lets the browser keep it open while the run goes on."""
    sent = [(message["role"], str(message["content"])) for message in step.messages]
    heading = f"Step {number}: the runs first differ here" if is_marked else f"Step {number}"
    parts = [
        f"<h3>{heading}</h3>",
        labelled_lines(lines_of(trace, step)),
        '<details class="sent"><summary>What the model was sent, and its raw reply</summary>',
        labelled_lines([*sent, ("It replied", step.reply)]),
        "</details>",
    ]
    if trace.answer is not None and step.observation is not None:
        parts.append(fork_form(trace, number, step.observation))
    style = "step marked" if is_marked else "step"
    return f'<div class="{style}" data-key="{trace.id}-{number}">{"".join(parts)}</div>'


def fork_form(trace: Trace, number: int, observation: str) -> str:
    """Return the box in which a step's observation can be changed."""
    return (
        '<details class="fork"><summary>Change this observation, and go on from there</summary>'
        f'<textarea aria-label="Observation" rows="4">{escape(observation)}</textarea>'
        f'<button data-name="fork" data-trace="{trace.id}" data-step="{number}">Fork</button>'
        "</details>"
    )


def ending(trace: Trace) -> list[str]:
    """Return a line on how the run ended, if it has."""
    if trace.answer is not None:
        run = trace.answer
        calls = ", ".join(f"{tool} {count}" for tool, count in run.tool_calls.items()) or "none"
        tokens = f"{run.tokens:,} tokens" if run.tokens else "tokens not counted"
        return [paragraph(f"Tool calls: {calls} · {tokens} · {run.seconds:.1f} s", "quiet")]
    if trace.error:
        return [paragraph(f"Error: {trace.error}", "error")]
    if trace.is_stopped:
        return [paragraph("This run was stopped.", "quiet")]
    return []

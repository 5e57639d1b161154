"""Drawing the lab's page from its state.

static/lab.html has an empty element for each region. A region is a list of blocks of HTML, and the
browser replaces only the blocks that changed.
"""

import difflib

from reactloop.base.errors import InputError
from reactloop.page.lab import column_view
from reactloop.page.lab.draft import switch_name
from reactloop.page.lab.measuring import Measurement
from reactloop.page.lab.state import PageState, Panel
from reactloop.page.markup import escape, paragraph
from reactloop.run.prompt.rules import rules_of

PART_LABELS = {"thoughts": "Thoughts", "examples": "Examples", "tools": "All tools"}
MAX_CHANGED_LINES = 12  # that are quoted from a prompt.md which changed on disk


def draw(state: PageState) -> dict[str, list[str]]:
    """Return the blocks of every region, by the region's id."""
    left, right = column_view.draw_columns(state.columns.shown)
    measurement = state.lab.measurement
    sets = state.lab.project.question_sets()
    return {
        "experiments": experiments(state),
        "lesson": lesson(state),
        "switches": switches(state),
        "left-out": left_out(state),
        "status": [*message(state, "runs"), status(state)],
        "left": left,
        "right": right,
        "problems": problems(state),
        "saved": saved(state),
        "source": [f'<option value="{escape(name)}">{escape(name)}</option>' for name in sets],
        "estimate": estimate(state),
        "progress": progress(measurement) if measurement else [],
        "report": [f"<div>{measurement.report_html}</div>"] if measurement else [],
    }


def button(label: str, action: str, attributes: str = "") -> str:
    """Return a button that sends an Action to the server."""
    return f'<button data-name="{action}" {attributes}>{escape(label)}</button>'


def message(state: PageState, panel: Panel) -> list[str]:
    """Return what the last button of a panel had to say."""
    said = state.messages.get(panel)
    if said is None:
        return []
    if said.is_error and panel == "editor":
        return [paragraph(f"Not saved: {said.text}", "error")]
    return [paragraph(said.text, "error" if said.is_error else "")]


def experiments(state: PageState) -> list[str]:
    """Return a button for each recorded experiment."""
    buttons = []
    for name, experiment in state.lab.experiments.items():
        pressed = "true" if experiment is state.columns.experiment else "false"
        attributes = f'data-experiment="{escape(name)}" aria-pressed="{pressed}"'
        buttons.append(button(experiment.title, "experiment", attributes))
    return buttons


def lesson(state: PageState) -> list[str]:
    """Return what to see in the recording that is shown, and how often that was seen."""
    experiment = state.columns.experiment
    if experiment is None:
        return []
    return [paragraph(experiment.lesson, "lead"), paragraph(experiment.frequency, "quiet")]


def switch(field: str, value: str, label: str, is_disabled: bool = False) -> str:
    """Return a checkbox. The browser ticks it, unless the draft's `field` holds its value."""
    disabled = "disabled" if is_disabled else ""
    box = f'<input type="checkbox" name="{field}" value="{escape(value)}" {disabled}>'
    return f"<label>{box}{escape(label)}</label>"


def switches(state: PageState) -> list[str]:
    """Return a switch for each part, each tool, and each rule that the editor holds."""
    draft = state.draft
    blocks = ["<h3>Parts</h3>"]
    blocks += [switch("parts_off", part, label) for part, label in PART_LABELS.items()]
    blocks.append("<h3>Tools</h3>")
    for name in state.lab.project.tools:
        blocks.append(switch("parts_off", name, name, is_disabled="tools" in draft.parts_off))
    blocks.append("<h3>Rules</h3>")
    for rule in rules_of(draft.text):
        blocks.append(switch("rules_off", switch_name(rule), f"{rule.number}. {rule.name}"))
    return blocks


def left_out(state: PageState) -> list[str]:
    """Say what the switches take out of the next run, or why the edit cannot run."""
    blocks = []
    try:
        parts = state.lab.project.edited_setup(state.draft).left_out
        if parts:
            blocks.append(paragraph(f"Your edit leaves out: {'; '.join(parts)}.", "quiet"))
    except InputError as error:
        blocks.append(paragraph(str(error), "error"))
    if state.draft.parts_off or state.draft.rules_that_are_off():
        blocks.append(button("Switch everything on", "all_on"))
    return blocks


def status(state: PageState) -> str:
    """Return the line that says what the runs are doing, or how they ended."""
    columns = state.columns
    traces = [column.trace for column in columns.shown]
    errors = [trace.error for trace in traces if trace.error]
    running = columns.running()
    if running:
        return paragraph(f"{running.heading}: {running.trace.activity.sentence()}", "busy")
    if columns.experiment:
        idle = "" if state.is_busy else "No model is running. "  # Measure may be running one
        return paragraph(f"This is a recording. {idle}Press Run to repeat it live.")
    if errors:
        return paragraph(f"Error: {errors[0]}", "error")
    if any(trace.is_stopped for trace in traces):
        return paragraph("Stopped.")
    return paragraph("Done." if traces else "Press Run, or choose an experiment.")


def problems(state: PageState) -> list[str]:
    """Return what is wrong with the student's files, or has changed under the edit."""
    project, draft = state.lab.project, state.draft
    blocks = [paragraph(text, "error") for text in (project.code_error, project.file_error) if text]
    if project.file_text is not None and draft.conflicts_with(project.file_text):
        warning = (
            "prompt.md has changed since you began your edit. Run and Measure use the new file, "
            "but your edit began from the old one. These lines changed in the file:"
        )
        changes = changed_lines(draft.base or "", project.file_text)
        blocks.append(f'<div class="warning">{paragraph(warning)}{changes}</div>')
    return blocks


def changed_lines(old_text: str, new_text: str) -> str:
    """Return the lines that were removed and added, marked - and +."""
    diff = difflib.unified_diff(old_text.splitlines(), new_text.splitlines(), n=0, lineterm="")
    lines = [line for line in list(diff)[2:] if not line.startswith("@@")]  # no headers
    if len(lines) > MAX_CHANGED_LINES:
        lines[MAX_CHANGED_LINES:] = [f"and {len(lines) - MAX_CHANGED_LINES} more"]
    return paragraph("\n".join(lines), "code")


def saved(state: PageState) -> list[str]:
    """Return whether the edit is saved, and the buttons for an edit that is not."""
    project, draft = state.lab.project, state.draft
    blocks = message(state, "editor")
    if not draft.is_edited:
        return blocks
    if not blocks:
        blocks.append(paragraph("Your edit is not in prompt.md. This browser keeps it.", "quiet"))
    if project.file_text is not None:
        question = 'data-confirm="Discard your edit, and load prompt.md?"'
        blocks.append(button("Discard my edit", "discard", question))
        if draft.conflicts_with(project.file_text):
            blocks.append(button("Replace prompt.md, and keep a copy of it", "overwrite"))
    return blocks


def estimate(state: PageState) -> list[str]:
    """Return the forecast of a measurement and its Start button, or why it cannot start."""
    blocks = message(state, "measure")
    if blocks and not state.messages["measure"].is_error:
        blocks.append(button("Start", "measure", 'class="primary"'))
    return blocks


def progress(measurement: Measurement) -> list[str]:
    """Return how far a measurement has come, and its buttons."""
    done, total = measurement.comparison.done, measurement.comparison.total
    count = f"{done} of {total} runs are done, on {measurement.draft.source}."
    bar = f'<progress value="{done}" max="{total}"></progress>'
    if measurement.is_running:
        line = paragraph(f"{count} {measurement.activity.sentence()}", "busy")
        return [bar, line, button("Stop measuring", "stop_measuring")]

    blocks = [bar, paragraph(f"{measurement.ending} {count}")]
    if not measurement.is_complete:
        blocks.append(button("Resume", "resume"))
    if measurement.report_file:
        blocks.append('<a class="button" href="report.html" download>Download the report</a>')
        blocks.append(paragraph(f"The report is also in {measurement.report_file}", "quiet"))
    return blocks

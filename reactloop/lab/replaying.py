"""Showing a saved run or a recorded experiment again, with no model, key or network."""

import json

from reactloop.base.messages import Message
from reactloop.lab.experiments import Experiment, all_experiments
from reactloop.lab.recordings import Saved, experiment_named, find, recorded_names, step_of
from reactloop.run import display
from reactloop.run.answer import Answer, Step
from reactloop.run.display import Line


def replay(saved: Saved, *, sent: int | None = None) -> Answer:
    """Show a run again, and return it. With `sent`, show what the model was sent at that step.

    An experiment's name shows both of its runs, and returns the second, which is the changed one.
    """
    run = find(saved)
    label = [("Recorded", f"on {run.date}. This is a replay: no model is running.")]
    experiment = experiment_named(saved)
    if sent is not None:
        display.show([label, *request_blocks(step_of(run, sent))])
    elif experiment:
        display.show([label, *experiment_blocks(experiment)])
    else:
        display.show(run_blocks(run, label))
    return run


def list_recordings() -> None:
    """Print the name of each recording, with what it shows."""
    pairs = [(name, experiment.title) for name, experiment in all_experiments().items()]
    singles = [(name, find(name).question.partition("\n")[0]) for name in recorded_names()]
    display.show(
        [
            [("Experiments", "each is a pair of runs. Show one with: reactloop replay NAME")],
            pairs,
            [("Single runs", "each is listed with its question.")],
            singles,
        ]
    )


def run_blocks(run: Answer, heading: list[Line]) -> list[list[Line]]:
    """Return the lines of a whole run: its opening under `heading`, and then each step."""
    opening, *steps = display.paragraphs(run)
    numbered = [[("Step", str(number)), *lines] for number, lines in enumerate(steps, 1)]
    return [heading + opening, *numbered]


def experiment_blocks(experiment: Experiment) -> list[list[Line]]:
    """Return the lines of an experiment's two runs, and then what to see in them."""
    blocks = []
    results = []
    for number, (label, run) in enumerate(
        zip(experiment.labels, experiment.runs(), strict=True), 1
    ):
        blocks += run_blocks(run, [(f"Run {number} of 2", label)])
        results.append((label, run.text))
    verdict = [("What to see", experiment.lesson), ("How often", experiment.frequency)]
    return [*blocks, [("Experiment", experiment.title), *results, *verdict]]


def request_blocks(step: Step) -> list[list[Line]]:
    """Return the lines of all that the model was sent at a step, and of its reply."""
    blocks = [[("tool schema", json.dumps(schema, ensure_ascii=False))] for schema in step.schemas]
    blocks += [[(message["role"], message_text(message))] for message in step.messages]
    reply = message_text(step.native_turn) if step.native_turn else step.reply
    return [*blocks, [("It replied", reply)]]


def message_text(message: Message) -> str:
    """Return a message's text, or its JSON if it holds more, such as a native tool call."""
    content = message.get("content")
    if isinstance(content, str) and message.keys() == {"role", "content"}:
        return content
    return json.dumps(message, ensure_ascii=False)

"""Showing a run again, with no model: a user's saved run, or a recording of the course."""

import json
import os
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.messages import Message
from reactloop.run import display
from reactloop.run.answer import Answer, Step, load_run
from reactloop.run.display import Line

RECORDED = Path(__file__).with_name("recorded")
FOLDER = RECORDED / "experiments"
INDEX = FOLDER / "index.json"
Saved = Answer | str | PathLike[str]  # a run, its file, or the name of a shipped recording


@dataclass(frozen=True)
class Experiment:
    """A recorded pair of real runs that differ in one thing, and what to see in them."""

    name: str  # as in `reactloop replay no-tools`
    title: str  # "Without tools"
    question: str
    parts: list[str]  # the second run left these out, as `--without` does
    rule: str  # or it left out the rule of this name
    labels: list[str]  # a heading for each of the two runs
    lesson: str  # one sentence on what to see in the recorded pair
    effect: str  # what was counted, such as "the answer was wrong only without tools"
    shown: int  # on how many questions the effect appeared,
    tried: int  # and how many were tried

    @property
    def is_switch(self) -> bool:
        """Return whether `switch_off` can repeat it. The others need a script of their own."""
        return bool(self.parts or self.rule)

    @property
    def frequency(self) -> str:
        """Say how often the effect appeared."""
        return f"On {self.shown} of the {self.tried} questions tried, {self.effect}."

    def runs(self) -> tuple[Answer, Answer]:
        """Load the recorded pair: first the usual run, and then the changed one."""
        return load_run(FOLDER / f"{self.name}-1.json"), load_run(FOLDER / f"{self.name}-2.json")


def all_experiments() -> dict[str, Experiment]:
    """Return the experiments by their names. A newcomer should see the first one first."""
    entries = json.loads(INDEX.read_text(encoding="utf-8"))
    return {entry["name"]: Experiment(**entry) for entry in entries}


def find(saved: Saved) -> Answer:
    """Load a run by its file or its name. A user's own file comes before a shipped recording."""
    if isinstance(saved, Answer):
        return saved
    if os.path.isfile(saved):
        return load_run(saved)
    experiment = experiment_named(saved)
    if experiment:
        return experiment.runs()[1]
    if str(saved).lower() in recorded_names():
        return load_run(RECORDED / f"{str(saved).lower()}.json")
    if Path(saved).suffix or Path(saved).exists():
        return load_run(saved)  # its error says what is wrong with the file
    names = ", ".join([*all_experiments(), *recorded_names()])
    raise InputError(f"There is no file or recording named {saved}. The recordings are: {names}.")


def experiment_named(saved: Saved) -> Experiment | None:
    """Return the experiment of this name, unless a file of the user's has that name."""
    if isinstance(saved, Answer) or os.path.isfile(saved):
        return None
    return all_experiments().get(str(saved).lower())


def recorded_names() -> list[str]:
    """Return the names of the single runs that come with the course."""
    return sorted(path.stem for path in RECORDED.glob("*.json"))


def step_of(run: Answer, number: int) -> Step:
    """Return a run's step by its number, which counts from 1."""
    if not 1 <= number <= len(run.steps):
        raise InputError(f"The run has no step {number}. Choose one from 1 to {len(run.steps)}.")
    return run.steps[number - 1]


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

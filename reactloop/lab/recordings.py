"""Finding a saved run: a user's file, or a recording that comes with the course."""

import os
from os import PathLike
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.lab.experiments import Experiment, all_experiments
from reactloop.run.answer import Answer, Step, load_run

RECORDED = Path(__file__).with_name("recorded")
Saved = Answer | str | PathLike[str]  # a run, its file, or the name of a shipped recording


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

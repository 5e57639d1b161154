"""The course's recorded experiments. Each is a pair of real runs that differ in one thing."""

import json
from dataclasses import dataclass
from pathlib import Path

from reactloop.run.answer import Answer, load_run

FOLDER = Path(__file__).with_name("recorded") / "experiments"
INDEX = FOLDER / "index.json"


@dataclass(frozen=True)
class Experiment:
    """What was switched, what to see, and how often it was seen."""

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
        """Return whether `switch_off` can repeat it. The injection needs a script of its own."""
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

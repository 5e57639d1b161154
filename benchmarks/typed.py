"""How often `output_type` gives a valid value, on the model of the settings and the sample library.

    python benchmarks/typed.py

The questions are model-written. The script counts valid values, which may still be wrong.
It goes on from the lines that its file already has.
"""

import os
from datetime import date
from typing import Any, Literal

import saved
from pydantic import BaseModel

from reactloop import ReActAgent
from tools import calculate, search_web


# These types have no docstrings, because pydantic would send them to the model in the schema.
class Place(BaseModel):
    name: str
    population: int


class Birth(BaseModel):
    person: str
    day: date
    town: str


class Measure(BaseModel):
    value: float
    unit: Literal["m", "km"]


class Verdict(BaseModel):
    answer: Literal["yes", "no"]
    reason: str


QUESTIONS: list[tuple[Any, str]] = [
    (Place, "How many residents does Berlin have?"),
    (Place, "What was Toronto's population at the 2021 census?"),
    (Place, "How many people does London hold?"),
    (Place, "How populous is Madrid?"),
    (Birth, "On what day, and where, was Ada Lovelace born?"),
    (Birth, "What are Einstein's birthday and birthplace?"),
    (Measure, "How long is the Amazon?"),
    (Measure, "What is the height of the Tokyo Skytree?"),
    (Measure, "What is the length of the Seine?"),
    (Verdict, "Is the Burj Khalifa in Dubai?"),
    (Verdict, "Was Alan Turing born in Paris?"),
    (Verdict, "Is 48 * 21 over 1,000?"),
    (int, "What is 7,543 * 268?"),
    (int, "In which year did Charles Darwin die?"),
    (float, "What is 913 / 8?"),
    (bool, "Is Wellington the capital of New Zealand?"),
    (bool, "Is the Eiffel Tower in Lyon?"),
    (list[str], "Which elements did Marie Curie discover?"),
    (list[int], "In which years was Albert Einstein born, and did he die?"),
    (list[Place], "Give the populations of Tokyo and of Berlin."),
]


def main() -> None:
    """Ask each question that has no line yet."""
    os.environ["REACT_OFFLINE"] = "1"
    agent = ReActAgent(tools=[search_web, calculate], max_react_rounds=6, verbose=False)
    out = saved.RESULTS / "typed.jsonl"
    done = {line["row"] for line in saved.read(out)}
    for row, (kind, question) in enumerate(QUESTIONS):
        if row not in done:
            run = agent.run(question, session=None, output_type=kind)
            saved.append(out, {"row": row, "valid": run.found} | saved.facts_of(run))


if __name__ == "__main__":
    main()

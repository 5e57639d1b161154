"""How often `output_type` gives a valid value, on the model of the settings and the sample library.

    python benchmarks/typed.py RESULTS

The questions are model-written. The script counts valid values, which may still be wrong.
Each run is saved as it ends, so the script can be stopped and started again.
"""

import argparse
import os
from datetime import date
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from reactloop import ReActAgent, load_run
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
    """Ask each question that has no saved run yet, and count the valid values."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    folder = parser.parse_args().results / "typed"
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["REACT_OFFLINE"] = "1"
    agent = ReActAgent(tools=[search_web, calculate], max_react_rounds=6, verbose=False)

    valid = 0
    for number, (kind, question) in enumerate(QUESTIONS, 1):
        file = folder / f"{number}.json"
        if not file.exists():
            agent.run(question, session=None, output_type=kind).save(file)
        answer = load_run(file)
        if answer.found:
            valid += 1
        print(f"{number}. {question} {answer.tool_calls} {str(answer)[:200]!r}", flush=True)
    print(f"Valid: {valid} of {len(QUESTIONS)}")


if __name__ == "__main__":
    main()

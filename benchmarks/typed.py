"""How often `output_type` gives a valid value, on the model of the settings and the sample library.

    python benchmarks/typed.py RESULTS

The questions are model-written. It counts valid values, and not right ones: read those yourself.
Each run is saved as it ends, so it resumes.
"""

import argparse
import os
from datetime import date
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from reactloop import ReActAgent, load_run
from tools import calculate, search_web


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    (folder := parser.parse_args().results / "typed").mkdir(parents=True, exist_ok=True)
    os.environ["REACT_OFFLINE"] = "1"
    agent = ReActAgent(tools=[search_web, calculate], max_react_rounds=6, verbose=False)
    valid = 0
    for number, (kind, question) in enumerate(QUESTIONS, 1):
        if not (file := folder / f"{number}.json").exists():
            agent.run(question, session=None, output_type=kind).save(file)
        valid += (run := load_run(file)).found
        print(f"{number}. {question} {run.tool_calls} {str(run)[:200]!r}", flush=True)
    print(f"Valid: {valid} of {len(QUESTIONS)}")


if __name__ == "__main__":
    main()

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
    (Place, "How many people live in Osaka?"),
    (Place, "What is the population of London?"),
    (Place, "How many inhabitants has France?"),
    (Place, "How many people live in New Zealand?"),
    (Birth, "When and where was Albert Einstein born?"),
    (Birth, "Give the day and place of Alan Turing's birth."),
    (Measure, "How long is the Danube?"),
    (Measure, "How high is Mount Fuji?"),
    (Measure, "How tall is the Burj Khalifa?"),
    (Verdict, "Is Ben Nevis in Scotland?"),
    (Verdict, "Does the Seine flow through Berlin?"),
    (Verdict, "Is 1,001 divisible by 13?"),
    (int, "What is 3,917 * 284?"),
    (int, "In which year was the Empire State Building finished?"),
    (float, "What is 15% of 370?"),
    (bool, "Is Toronto in Canada?"),
    (bool, "Is the Nile shorter than 1,000 km?"),
    (list[str], "Which countries make up the United Kingdom?"),
    (list[int], "What are the squares of 14, 15 and 16?"),
    (list[Place], "Give the populations of Paris and of Madrid."),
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

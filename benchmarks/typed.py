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
    (Place, "How many people live in Japan?"),
    (Place, "What is the population of New York City?"),
    (Place, "How many inhabitants has the United Kingdom?"),
    (Place, "How large is the population of Paris?"),
    (Birth, "On what day, and in which town, was Charles Darwin born?"),
    (Birth, "Give the day and place of Marie Curie's birth."),
    (Measure, "How long is the Thames?"),
    (Measure, "How high is Mount Everest?"),
    (Measure, "How tall is the Empire State Building?"),
    (Verdict, "Is Mount Fuji on Honshu?"),
    (Verdict, "Does the Danube flow into the Atlantic?"),
    (Verdict, "Is 17 * 23 more than 400?"),
    (int, "What is 6,208 * 371?"),
    (int, "In which year did Ada Lovelace die?"),
    (float, "What is 35% of 258?"),
    (bool, "Is Berlin in Germany?"),
    (bool, "Is Ben Nevis higher than 2,000 m?"),
    (list[str], "Through which capitals does the Danube flow?"),
    (list[int], "In which years did Marie Curie win her Nobel Prizes?"),
    (list[Place], "Give the populations of Osaka and of Toronto."),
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

"""Students who ask one `reactloop serve` at the same moment: how long do they wait?

    python benchmarks/classroom.py [--students 8] [--rounds 2]

Start the server afresh, and put the lines that it prints in .env. In each round, every student
runs the agent on a question of their own, which takes two look-ups and a division.
Only the first round has to wait while the server reads the prompt. So a run cannot go on
from an earlier one, and it refuses to begin while its file of results exists.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import combinations, cycle, islice

import saved

from agent import react_agent

HIGH = ["Mount Everest", "Mont Blanc", "Mount Fuji", "Ben Nevis", "the Burj Khalifa"]
HIGH += ["the Tokyo Skytree", "the Empire State Building", "the Eiffel Tower"]
QUESTIONS = [
    f"How many times higher is {one} than {other}?" for one, other in combinations(HIGH, 2)
]
OUT = saved.RESULTS / "classroom.jsonl"


def run_round(number: int, questions: list[str]) -> None:
    """Ask all the questions at once, and save a line for each."""
    with ThreadPoolExecutor(len(questions)) as pool:
        runs = list(pool.map(partial(react_agent, verbose=False), questions))
    for question, run in zip(questions, runs, strict=True):
        saved.append(OUT, {"round": number, "question": question} | saved.facts_of(run))


def main() -> None:
    """Run the rounds."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_args()
    if OUT.exists():
        parser.error(f"to measure afresh, delete {OUT}")
    os.environ["REACT_OFFLINE"] = "1"
    questions = cycle(QUESTIONS)
    for number in range(1, given.rounds + 1):
        run_round(number, list(islice(questions, given.students)))


if __name__ == "__main__":
    main()

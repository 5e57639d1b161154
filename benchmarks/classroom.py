"""Students who ask one `reactloop serve` at the same moment: how long do they wait?

    python benchmarks/classroom.py [--students 8] [--rounds 2]

Start the server afresh, and put the lines that it prints in .env. In each round, every student
runs the agent on a question of their own, which takes two look-ups and a division.
"""

import argparse
import os
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, cycle, islice
from statistics import median

from agent import react_agent
from reactloop import Answer

HIGH = ["Mount Everest", "Mont Blanc", "Mount Fuji", "Ben Nevis", "the Burj Khalifa"]
HIGH += ["the Tokyo Skytree", "the Empire State Building", "the Eiffel Tower"]
QUESTIONS = [
    f"How many times higher is {one} than {other}?" for one, other in combinations(HIGH, 2)
]


def student(question: str) -> tuple[Answer, float]:
    start = time.perf_counter()
    return react_agent(question, verbose=False), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=2)
    given, every = parser.parse_args(), cycle(QUESTIONS)
    os.environ["REACT_OFFLINE"] = "1"
    for number in range(given.rounds):
        asked = list(islice(every, given.students))
        with ThreadPoolExecutor(given.students) as pool:
            runs, waits = zip(*pool.map(student, asked), strict=True)
        found = sum(run.found for run in runs)
        steps = sum(len(run.steps) for run in runs)
        print(
            f"Round {number + 1}: {found} of {len(runs)} answered. The median wait was",
            f"{median(waits):.0f} s, and the longest {max(waits):.0f} s:",
            f"{60 * steps / max(waits):.1f} steps a minute.",
            flush=True,
        )


if __name__ == "__main__":
    main()

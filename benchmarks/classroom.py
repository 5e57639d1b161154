"""Students who ask one `reactloop serve` at the same moment: how long do they wait?

    python benchmarks/classroom.py [--students 8] [--rounds 2]

Start the server afresh, and put the lines that it prints in .env. In each round, every student
runs the agent on a question of their own, which takes two look-ups and a division.
Only the first round has to wait while the server reads the prompt.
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
    """Return one student's answer, and how many seconds they waited for it."""
    start = time.perf_counter()
    answer = react_agent(question, verbose=False)
    return answer, time.perf_counter() - start


def run_round(number: int, questions: list[str]) -> list[float]:
    """Ask all the questions at once, print the round's figures, and return the waits."""
    with ThreadPoolExecutor(len(questions)) as pool:
        results = list(pool.map(student, questions))
    waits = [seconds for _, seconds in results]
    found = sum(answer.found for answer, _ in results)
    steps = sum(len(answer.steps) for answer, _ in results)
    print(
        f"Round {number}: {found} of {len(results)} answered, in {steps} steps.",
        f"The median wait was {median(waits):.0f} s, and the longest {max(waits):.0f} s:",
        f"{60 * steps / max(waits):.1f} steps a minute.",
        flush=True,
    )
    return waits


def main() -> None:
    """Run the rounds, and compare the first with the second."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_args()
    os.environ["REACT_OFFLINE"] = "1"
    questions = cycle(QUESTIONS)
    rounds = []
    for number in range(1, given.rounds + 1):
        rounds.append(run_round(number, list(islice(questions, given.students))))
    if len(rounds) >= 2:
        first, second = rounds[:2]
        print(
            f"The first round took {max(first) / max(second):.2f} times as long as the second.",
            f"Its median wait was {median(first) / median(second):.2f} times as long.",
        )


if __name__ == "__main__":
    main()

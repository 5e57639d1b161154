"""The course's table: right answers on public sets, for three ways of using one model.

    python benchmarks/answers.py DATA [--sets svamp squad] [--methods alone react] [--jobs N]
    python benchmarks/answers.py DATA --practice 20 --prompt FILE --out FILE

It asks the model of the settings, and goes on from the lines that its file already has.
The seconds mean something only with one job, on a machine that does nothing else.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import saved
from figures import METHODS
from question_sets import SETS, questions_of

from agent import PROMPT, react_agent
from reactloop import Answer
from reactloop.lab.baseline import model_alone
from reactloop.lab.questions import Question
from reactloop.lab.scoring.verdicts import score
from reactloop.lab.switches import switch_off
from tools import TOOLS

REPLY_TOKENS = 320  # as the embedded model has them, so that an endpoint gives the same runs
OBSERVATION_CHARS = 1600
MAX_STEPS = 6


def ask(question: str, method: str, prompt: Path) -> Answer:
    """Answer one question by one method."""
    if method == "alone":
        return model_alone(question, verbose=False)
    setup = switch_off(prompt, TOOLS, parts=["thoughts"] if method == "act" else [])
    return react_agent(question, MAX_STEPS, prompt=setup.prompt, verbose=False)


def measure(
    row: int, question: Question, name: str, method: str, given: argparse.Namespace
) -> None:
    """Ask one question, and save its line."""
    run = ask(question.text, method, given.prompt)
    verdict = score(run.text, question).verdict if run.found else "wrong"
    line = {"set": name, "row": row, "method": method, "verdict": verdict, "jobs": given.jobs}
    saved.append(given.out, line | saved.facts_of(run))
    if given.runs:
        run.save(given.runs / f"{name}-{row}-{method}.json")


def main() -> None:
    """Run each method on each set."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--jobs", type=int, default=1, help="runs at once, against an endpoint")
    parser.add_argument("--practice", type=int, help="ask so many of the rows that may be read")
    parser.add_argument("--prompt", type=Path, default=PROMPT, help="for act and react")
    parser.add_argument("--out", type=Path, help="another file than results/answers.jsonl")
    parser.add_argument("--runs", type=Path, help="a folder for the whole runs, to read them")
    given = parser.parse_args()
    if not given.out and (given.practice or given.prompt != PROMPT):
        parser.error("a trial needs a file of its own: give --out FILE")
    given.out = given.out or saved.RESULTS / "answers.jsonl"

    os.environ["REACT_OBSERVATION_CHARS"] = str(OBSERVATION_CHARS)
    done = {(line["set"], line["row"], line["method"]) for line in saved.read(given.out)}
    for name in given.sets:
        questions = questions_of(given.data, name, given.practice)
        for method in given.methods:
            # The model alone may write as much in its one reply as the loop may in a whole run.
            replies = MAX_STEPS if method == "alone" else 1
            os.environ["REACT_REPLY_TOKENS"] = str(replies * REPLY_TOKENS)
            left = {row: questions[row] for row in questions if (name, row, method) not in done}
            one = partial(measure, name=name, method=method, given=given)
            with ThreadPoolExecutor(given.jobs) as pool:
                list(pool.map(one, left, left.values()))


if __name__ == "__main__":
    main()

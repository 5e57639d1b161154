"""The course's table: right answers on public sets, for four ways of using one model.

    python benchmarks/answers.py DATA RESULTS [--sets svamp squad] [--methods alone react]
        [--limit N] [--practice] [--prompt FILE] [--jobs N]

Runs are saved as they end, so it resumes, and a larger --limit adds to what is there.
The seconds mean something only with one job, on a machine that does nothing else.
"""

import argparse
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

from agent import PROMPT, react_agent
from draft_then_check import draft_then_check
from reactloop import Answer, evaluate
from reactloop.lab import chance
from reactloop.lab.baseline import model_alone
from reactloop.lab.results import Result
from reactloop.lab.switches import switch_off
from tools import TOOLS

# Questions that were read while writing a prompt do not count. They stand around these 60 rows.
FIRST_ROW = {"svamp": 140, "gsm8k": 0, "gsmhard": 90, "squad": 90, "hotpotqa": 80}
REPORTED = 60
SETS = tuple(FIRST_ROW)
METHODS = ("alone", "act", "react", "draft")
COMPARED = [("react", "alone"), ("react", "act"), ("draft", "alone"), ("draft", "react")]


def questions_of(data: Path, name: str, limit: int, practice: bool = False) -> list[dict[str, Any]]:
    """Return a set's questions, and point the tools at its pages. Word problems have no pages."""
    pages = data / f"{name}_pages.jsonl"
    os.environ["REACT_OFFLINE"] = "1"
    os.environ["REACT_LIBRARY"] = str(pages.resolve()) if pages.exists() else ""
    lines = (data / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    start = FIRST_ROW[name]
    end = start + REPORTED
    lines = lines[:start] + lines[end:] if practice else lines[start:end]
    return [
        {"question": row["question"], "answers": row.get("answers") or [row["answer"]]}
        for row in map(json.loads, lines[:limit])
    ]


def options_for(method: str, prompt: Path) -> dict[str, Any]:
    """Return the arguments of `evaluate` for one method."""
    if method == "alone":
        return {"agent": model_alone}
    if method == "draft":
        return {"agent": draft_then_check}
    if method == "act":
        without_thoughts = switch_off(prompt, TOOLS, parts=["thoughts"])
        return {"agent": react_agent, "prompt": without_thoughts.prompt}
    return {"agent": react_agent, "prompt": prompt}


def paired(first: list[bool], second: list[bool]) -> tuple[int, int, float]:
    """Return how many questions only each side got right, and the chance of such a split."""
    pairs = list(zip(first, second, strict=True))
    ahead, behind = pairs.count((True, False)), pairs.count((False, True))
    return ahead, behind, chance.sign_test(ahead, behind)


def notes_in(run: Answer) -> set[str]:
    """Return the names of a run's notes, and of its ending if that was no answer."""
    names = {name for step in run.steps for name in step.note_names}
    return (names | {run.stop_reason}) - {"answered"}


def are_right(results: list[Result]) -> list[bool]:
    """Return for each question whether its answer was right."""
    return [result.verdict == "right" for result in results]


def describe(results: list[Result]) -> str:
    """Return one cell of the table."""
    unsure = sum(result.verdict == "unsure" for result in results)
    seconds = sum(result.run.seconds for result in results) / len(results)
    written = sum(step.completion_tokens for result in results for step in result.run.steps)
    return (
        f"{sum(are_right(results))} of {len(results)} right, {unsure} unsure; "
        f"{seconds:.0f} s and {written / len(results):.0f} written tokens for a question"
    )


def report(table: dict[tuple[str, str], list[Result]], sets: list[str]) -> None:
    """Print the cells, the paired comparisons, and the notes of the ReAct runs."""
    for (name, method), results in table.items():
        print(f"{name}, {method}: {describe(results)}")
    for name in sets:
        for first, second in COMPARED:
            if (name, first) in table and (name, second) in table:
                ahead, behind, p = paired(
                    are_right(table[name, first]), are_right(table[name, second])
                )
                print(f"{name}: right only by {first} {ahead}, by {second} {behind}; p = {p:.2g}")
    runs = [result.run for name in sets for result in table.get((name, "react"), [])]
    counts = Counter(name for run in runs for name in notes_in(run))
    print(f"Of {len(runs)} ReAct runs, so many had each note:")
    for name, count in counts.most_common():
        print(f"  {name}: {count}")


def main() -> None:
    """Run each method on each set, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--limit", type=int, default=REPORTED)
    parser.add_argument("--practice", action="store_true", help="the rows that may be read")
    parser.add_argument("--prompt", type=Path, default=PROMPT, help="for act and react")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once, against an endpoint")
    given = parser.parse_args()

    table = {}
    for name in given.sets:
        for method in given.methods:
            evaluation = evaluate(
                questions=questions_of(given.data, name, given.limit, given.practice),
                jobs=given.jobs,
                out=given.results / f"{name}-{method}",
                resume=True,
                **options_for(method, given.prompt),
            )
            table[name, method] = evaluation.results
    report(table, given.sets)


if __name__ == "__main__":
    main()

"""Right answers on public sets, with the default prompt and tools, and with no tools.

    python benchmarks/answers.py DATA RESULTS [--sets svamp squad] [--limit N] [--modes agent]

Runs are saved as they end, so it resumes, and a larger --limit adds to what is there.
"""

import argparse
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

from agent import react_agent
from reactloop import Answer, evaluate
from reactloop.lab import chance

SETS = ("svamp", "squad", "hotpotqa", "gsm8k")
# Questions that were read while writing the prompt do not count. They stand before these rows.
FIRST_ROW = {"svamp": 140, "squad": 90, "hotpotqa": 80, "gsm8k": 0}


def questions_of(data: Path, name: str, limit: int, practice: bool = False) -> list[dict[str, Any]]:
    """Also points the tools at that set's pages. Arithmetic has none, and keeps the sample."""
    pages = data / f"{name}_pages.jsonl"
    os.environ.update(
        REACT_OFFLINE="1", REACT_LIBRARY=str(pages.resolve()) if pages.exists() else ""
    )
    lines = (data / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    lines = lines[: FIRST_ROW[name]] if practice else lines[FIRST_ROW[name] :]
    return [
        {"question": row["question"], "answers": row.get("answers") or [row["answer"]]}
        for row in map(json.loads, lines[:limit])
    ]


def guards(run: Answer) -> set[str]:
    """The names of a run's notes, and of its ending if that was no answer."""
    noted = {name for step in run.steps for name in step.note_names}
    return (noted | {run.stop_reason}) - {"answered"}


def paired(first: list[bool], second: list[bool]) -> tuple[int, int, float]:
    """How many questions each side alone got right, and the chance of so lopsided a split."""
    pairs = list(zip(first, second, strict=True))
    ahead, behind = pairs.count((True, False)), pairs.count((False, True))
    return ahead, behind, chance.sign_test(ahead, behind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument(
        "--modes", nargs="+", choices=("agent", "no-tools"), default=("agent", "no-tools")
    )
    parser.add_argument("--limit", type=int, default=60)
    given = parser.parse_args()
    results = {}
    for mode in given.modes:
        for name in given.sets:
            questions = questions_of(given.data, name, given.limit)
            out = given.results / f"{name}-{mode}"
            evaluation = evaluate(react_agent, questions, no_tools=mode == "no-tools", out=out)
            print(f"{name}, {mode}\n{evaluation!r}\n", flush=True)
            results[name, mode] = evaluation.results
    for name in given.sets if len(set(given.modes)) == 2 else ():
        gained, lost, p = paired(
            [result.verdict == "right" for result in results[name, "agent"]],
            [result.verdict == "right" for result in results[name, "no-tools"]],
        )
        print(f"{name}: right only with tools {gained}, only without {lost}; p = {p:.2g}")
    runs = [result.run for name in given.sets for result in results.get((name, "agent"), ())]
    fired = Counter(name for run in runs for name in guards(run))
    print(f"Of {len(runs)} runs with tools, each guard fired in:")
    print(*(f"  {name}: {count}" for name, count in fired.most_common()), sep="\n")


if __name__ == "__main__":
    main()

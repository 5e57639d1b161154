"""Right answers on public sets, with the default prompt and tools, and with no tools.

    python benchmarks/answers.py DATA RESULTS [--sets svamp squad] [--limit N] [--modes agent]
        [--practice] [--prompt FILE] [--jobs N]

Runs are saved as they end, so it resumes, and a larger --limit adds to what is there.
"""

import argparse
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

from agent import ACTION, FINAL_ANSWER, THOUGHT, react_agent
from reactloop import Answer, evaluate
from reactloop.dialects import tidy
from reactloop.lab import chance

# Questions that were read while writing a prompt do not count. They stand around these 60 rows.
FIRST_ROW = {"svamp": 140, "gsm8k": 0, "gsmhard": 90, "squad": 90, "hotpotqa": 80}
SETS, REPORTED = tuple(FIRST_ROW), 60


def questions_of(data: Path, name: str, limit: int, practice: bool = False) -> list[dict[str, Any]]:
    """Also points the tools at that set's pages. Arithmetic has none, and keeps the sample."""
    pages = data / f"{name}_pages.jsonl"
    os.environ.update(
        REACT_OFFLINE="1", REACT_LIBRARY=str(pages.resolve()) if pages.exists() else ""
    )
    lines = (data / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    start, end = FIRST_ROW[name], FIRST_ROW[name] + REPORTED
    lines = lines[:start] + lines[end:] if practice else lines[start:end]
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
    parser.add_argument("--limit", type=int, default=REPORTED)
    parser.add_argument("--practice", action="store_true", help="the rows that may be read")
    parser.add_argument("--prompt", type=Path, help="in place of prompt.md")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once, against an endpoint")
    given = parser.parse_args()
    results = {}
    for mode in given.modes:
        for name in given.sets:
            evaluation = evaluate(
                react_agent,
                questions_of(given.data, name, given.limit, given.practice),
                no_tools=mode == "no-tools",
                prompt=given.prompt,
                jobs=given.jobs,
                out=given.results / f"{name}-{mode}",
                resume=True,
            )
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
    if replies := [step.reply for run in runs for step in run.steps]:
        kept = (tidy(reply, THOUGHT, ACTION, FINAL_ANSWER).original for reply in replies)
        share = 1 - sum(map(len, kept)) / sum(len(reply.strip()) for reply in replies)
        print(f"Of the characters that the model wrote, {share:.1%} were dropped.")
    print(f"Of {len(runs)} runs with tools, each guard fired in:")
    print(*(f"  {name}: {count}" for name, count in fired.most_common()), sep="\n")


if __name__ == "__main__":
    main()

"""The files of benchmarks/results/. Each has one JSON object to a line, and only grows."""

import json
from pathlib import Path
from typing import Any

from reactloop import Answer

RESULTS = Path(__file__).with_name("results")
Line = dict[str, Any]


def read(file: Path) -> list[Line]:
    """Return the lines that have been saved so far."""
    if not file.exists():
        return []
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def append(file: Path, line: Line) -> None:
    """Save one more line, and show it."""
    text = json.dumps(line, ensure_ascii=False)
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8") as opened:
        opened.write(text + "\n")
    print(text, flush=True)


def facts_of(run: Answer) -> Line:
    """Return what is saved of a run. Its steps are not, since they quote the data set."""
    return {
        "answer": run.text if run.found else "",
        "steps": len(run.steps),
        "seconds": round(run.seconds, 1),
        "written": sum(step.completion_tokens for step in run.steps),
    }

"""The public question sets, and which of their rows may be read."""

import json
import os
from pathlib import Path

from reactloop.lab.questions import Question

SETS = {
    "svamp": "SVAMP, one or two sums",
    "gsm8k": "GSM8K, several sums",
    "gsmhard": "GSM-Hard, large numbers",
    "squad": "SQuAD, one look-up",
    "hotpotqa": "HotpotQA, two look-ups",
}
# Rows count from 0. A question that was read while choosing a prompt cannot measure that prompt.
PRACTICE = range(200)
HELD_OUT = range(250, 280)


def questions_of(data: Path, name: str, rows: range) -> dict[int, Question]:
    """Return some rows of a set, and point the tools at its pages. Word problems have no pages."""
    pages = data / f"{name}_pages.jsonl"
    os.environ["REACT_OFFLINE"] = "1"
    os.environ["REACT_LIBRARY"] = str(pages.resolve()) if pages.exists() else ""
    lines = (data / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    questions = {}
    for row in rows:
        record = json.loads(lines[row])
        answers = record.get("answers") or [record["answer"]]
        questions[row] = Question(record["question"], tuple(answers))
    return questions

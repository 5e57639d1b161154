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
# A question that was read while choosing a prompt cannot measure that prompt. Rows count from 0.
HELD_OUT = {
    "svamp": range(170, 200),
    "gsm8k": range(30, 60),
    "gsmhard": range(120, 150),
    "squad": range(120, 150),
    "hotpotqa": range(110, 140),
}


def questions_of(data: Path, name: str, practice: int | None = None) -> dict[int, Question]:
    """Return a set's held-out questions by their rows, or else so many of the other questions.

    This also points the tools at the set's pages. Word problems have no pages.
    """
    pages = data / f"{name}_pages.jsonl"
    os.environ["REACT_OFFLINE"] = "1"
    os.environ["REACT_LIBRARY"] = str(pages.resolve()) if pages.exists() else ""
    lines = (data / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    others = [row for row in range(len(lines)) if row not in HELD_OUT[name]]
    questions = {}
    for row in others[:practice] if practice else HELD_OUT[name]:
        record = json.loads(lines[row])
        answers = record.get("answers") or [record["answer"]]
        questions[row] = Question(record["question"], tuple(answers))
    return questions

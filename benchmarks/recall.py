"""How often documents_tool's hits hold the answer, by words alone and with meaning too.

    python benchmarks/recall.py DATA

It needs the extra `memory`, and uses the practice questions, as they are, for queries.
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from figures import paired
from question_sets import questions_of

from reactloop import documents_tool
from reactloop.lab.questions import Question
from reactloop.models import vectors
from reactloop.models.local.embedded import EmbeddedModel


def finds_answer(search: Callable[[str], str], question: Question) -> bool:
    """Return whether the hits for a question hold one of its answers."""
    hits = search(question.text).lower()
    return any(answer.lower() in hits for answer in question.answers)


def main() -> None:
    """Print the recall on SQuAD and on HotpotQA."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    os.environ["REACT_OBSERVATION_CHARS"] = str(EmbeddedModel.observation_chars)
    vectors.load()  # offline, the tool would not fetch the encoder, and would search by words alone
    for name in ("squad", "hotpotqa"):
        questions = questions_of(data, name, practice=90).values()
        rows = [question for question in questions if question.answers[0] not in ("yes", "no")]
        pages = data / f"{name}_pages.jsonl"
        with patch.object(vectors, "is_installed", return_value=False):
            search_by_words = documents_tool(pages)
        search_with_meaning = documents_tool(pages)

        by_words = [finds_answer(search_by_words, row) for row in rows]
        with_meaning = [finds_answer(search_with_meaning, row) for row in rows]
        gained, lost, p_value = paired(with_meaning, by_words)
        print(
            f"{name}, of {len(rows)}: by words {sum(by_words)}, with meaning {sum(with_meaning)}; "
            f"gained {gained}, lost {lost}, p = {p_value:.2g}",
            flush=True,
        )


if __name__ == "__main__":
    main()

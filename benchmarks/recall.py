"""How often documents_tool's hits hold the answer, by words alone and with meaning too.

    python benchmarks/recall.py DATA

It needs the extra `memory`, and uses the practice questions, as they are, for queries.
"""

import argparse
import os
from pathlib import Path
from unittest.mock import patch

from answers import paired, questions_of

from reactloop import documents_tool
from reactloop.models import vectors
from reactloop.models.local.embedded import EmbeddedModel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    os.environ["REACT_OBSERVATION_CHARS"] = str(EmbeddedModel.observation_chars)
    for name in ("squad", "hotpotqa"):
        rows = questions_of(data, name, 1000, practice=True)
        rows = [row for row in rows if row["answers"][0] not in ("yes", "no")]
        with patch.object(vectors, "is_installed", return_value=False):
            by_words = documents_tool(data / f"{name}_pages.jsonl")
        words, both = (
            [any(a.lower() in search(r["question"]).lower() for a in r["answers"]) for r in rows]
            for search in (by_words, documents_tool(data / f"{name}_pages.jsonl"))
        )
        gained, lost, p = paired(both, words)
        print(f"{name}, of {len(rows)}: by words {sum(words)}, with meaning {sum(both)};", end=" ")
        print(f"gained {gained}, lost {lost}, p = {p:.2g}", flush=True)


if __name__ == "__main__":
    main()

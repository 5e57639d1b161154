"""query_database on Spider's Chinook questions: are its rows those of the gold query?

    python benchmarks/sql.py DATA RESULTS [--limit N]

One pass gives all three figures. The first attempt is what the tool would return without
correction, and the plausibility check never changes rows: it is scored on what it flags.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from typing import Any

from reactloop.models import load_model
from reactloop.sql import judge, readonly, writer

ALL_ROWS = 100_000


def same_rows(path: Path, sql: str, gold: str) -> bool:
    """Return whether two queries give the same rows and columns, in any order."""
    with readonly.connect(path) as db:
        expected, found = (db.execute(query).fetchmany(ALL_ROWS) for query in (gold, sql))

    return Counter(map(comparable, expected)) == Counter(map(comparable, found))


def comparable(row: tuple[object, ...]) -> tuple[str, ...]:
    """Return a row's values as sorted texts, with decimal numbers rounded to six digits."""
    texts = (f"{value:.6g}" if isinstance(value, float) else str(value) for value in row)
    return tuple(sorted(texts))


def measure(path: Path, question: dict[str, str]) -> dict[str, Any]:
    """Ask one question, and return it with what came of it."""
    model, started = load_model(), time.perf_counter()
    lookup = writer.look_up(path, question["question"], model)
    sql = lookup.attempts[-1]
    doubt = judge.doubt_about(question["question"], sql, lookup.rows, model) if lookup.rows else ""
    return question | {
        "attempts": lookup.attempts,
        "ran": lookup.rows is not None,
        "right": lookup.rows is not None and same_rows(path, sql, question["sql"]),
        "doubt": doubt,
        "seconds": round(time.perf_counter() - started, 1),
    }


def main() -> None:
    """Ask the questions that have no saved result yet, and print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--limit", type=int)
    given = parser.parse_args()
    lines = (given.data / "chinook_questions.jsonl").read_text(encoding="utf-8").splitlines()
    results = []
    for question in map(json.loads, lines[: given.limit]):
        file = given.results / "sql" / f"{question['id']}.json"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(
                json.dumps(measure(given.data / "chinook.sqlite", question)), encoding="utf-8"
            )
        result = json.loads(file.read_text(encoding="utf-8"))
        results.append(result)
        print(
            "right" if result["right"] else "wrong", result["attempts"], result["doubt"], flush=True
        )

    right = [result for result in results if result["right"]]
    wrong = [result for result in results if result["ran"] and not result["right"]]
    print(f"questions: {len(results)}")
    print(f"right without correction: {sum(len(r['attempts']) == 1 for r in right)}")
    print(f"right with correction: {len(right)}")
    print(
        f"doubted by the check: {sum(bool(r['doubt']) for r in right)} of {len(right)} right,",
        end=" ",
    )
    print(f"{sum(bool(r['doubt']) for r in wrong)} of {len(wrong)} wrong")
    print(f"seconds: {sum(result['seconds'] for result in results):.0f}")


if __name__ == "__main__":
    main()

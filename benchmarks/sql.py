"""query_database on Spider's Chinook questions: are its rows those of the gold query?

    python benchmarks/sql.py DATA [--jobs N]

One pass gives all three figures. The first attempt is what the tool would return without
correction, and the plausibility check never changes rows: it is scored on what it flags.
It asks the model of the settings, and goes on from the lines that its file already has.
"""

import argparse
import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import saved

from reactloop.base.messages import Message, Reply, Schema
from reactloop.models import load_model
from reactloop.models.protocol import Model, OnText
from reactloop.sql import readonly, writer

ALL_ROWS = 100_000
OUT = saved.RESULTS / "sql.jsonl"


class Counted(Model):
    """The model of the settings, with a count of the tokens that it has written."""

    def __init__(self) -> None:
        self.model = load_model()
        self.observation_chars = self.model.observation_chars
        self.written = 0

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        reply = self.model(messages, schemas, on_text)
        self.written += reply.completion_tokens
        return reply


def same_rows(path: Path, sql: str, gold: str) -> bool:
    """Return whether two queries give the same rows and columns, in any order."""
    with readonly.connect(path) as db:
        expected, found = (db.execute(query).fetchmany(ALL_ROWS) for query in (gold, sql))

    return Counter(map(comparable, expected)) == Counter(map(comparable, found))


def comparable(row: tuple[object, ...]) -> tuple[str, ...]:
    """Return a row's values as sorted texts, with decimal numbers rounded to six digits."""
    texts = (f"{value:.6g}" if isinstance(value, float) else str(value) for value in row)
    return tuple(sorted(texts))


def measure(question: dict[str, str], path: Path) -> None:
    """Ask one question, and save its line."""
    model, started = Counted(), time.perf_counter()
    lookup = writer.look_up(path, question["question"], model)
    sql = lookup.attempts[-1]
    doubt = writer.doubt_about(question["question"], sql, lookup.rows, model) if lookup.rows else ""
    line = {
        "id": question["id"],
        "answer": sql,
        "attempts": len(lookup.attempts),
        "ran": lookup.rows is not None,
        "right": lookup.rows is not None and same_rows(path, sql, question["sql"]),
        "doubted": bool(doubt),
        "seconds": round(time.perf_counter() - started, 1),
        "written": model.written,
    }
    saved.append(OUT, line)


def main() -> None:
    """Ask the questions that have no line yet."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="runs at once, against an endpoint")
    given = parser.parse_args()
    lines = (given.data / "chinook_questions.jsonl").read_text(encoding="utf-8").splitlines()
    done = {line["id"] for line in saved.read(OUT)}
    left = [question for question in map(json.loads, lines) if question["id"] not in done]
    with ThreadPoolExecutor(given.jobs) as pool:
        list(pool.map(partial(measure, path=given.data / "chinook.sqlite"), left))


if __name__ == "__main__":
    main()

"""Reading questions and their expected answers: JSON, or CSV as a spreadsheet saves it."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.cached import SKIPPED_FILE_PREFIXES
from reactloop.base.errors import InputError
from reactloop.base.files import read_text
from reactloop.lab.question_tables import (
    ANSWER_COLUMNS,
    MAX_QUESTIONS,
    WORKED_SOLUTION,
    Record,
    field_names,
    table_records,
)
from reactloop.tables.cells import as_typed
from reactloop.tables.workbook import read_workbook

SHIPPED = Path(__file__).with_name("sets")
SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
SAVED_RESULT = re.compile(rb'\s*\{\s*"format":\s*"reactloop-')
FENCE = re.compile(r"\A(\s*)```\w*|```\s*\Z")  # around text that was pasted from a chat
JSON_START = re.compile(r"\s*\[?\s*\{")
NOT_SPACE = re.compile(r"\S")

Source = str | PathLike[str] | Iterable[dict[str, Any]] | None


@dataclass(frozen=True)
class Question:
    """A question, and the answers that count as right."""

    text: str
    answers: tuple[str, ...]  # any one of them is right


def load(source: Source) -> list[Question]:
    """Return the questions of a file, a shipped set, or a list of dictionaries."""
    records: Iterable[Record]
    if source is None or isinstance(source, str | PathLike):
        path = find_file(source)
        name, records = str(path), file_records(path)
    else:
        name = "The list"
        records = ((f"Item {number}", fields) for number, fields in enumerate(source, 1))

    keys = settings.keys()
    questions = [
        make_question(place, fields, keys) for place, fields in islice(records, MAX_QUESTIONS + 1)
    ]
    if not 0 < len(questions) <= MAX_QUESTIONS:
        count = f"over {MAX_QUESTIONS:,}" if questions else "0"
        raise InputError(f"{name} has {count} questions. It must have 1 to {MAX_QUESTIONS:,}.")
    return questions


def find_file(source: str | PathLike[str] | None) -> Path:
    """Return the user's file, or else the shipped set of that name."""
    if source is None:
        return SHIPPED / "sample.csv"
    path = Path(source or "sample")
    shipped = SHIPPED / f"{path.name}.csv"
    return shipped if not path.is_file() and shipped.is_file() else path


def files_in(folder: Path) -> list[Path]:
    """Return the files of a folder that may hold questions, in alphabetical order.

    A file with a bad row is listed too, so that its user gets to read what is wrong with it.
    """
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.lower() in SUFFIXES
        and not file.name.startswith(SKIPPED_FILE_PREFIXES)
        and file.is_file()
        and not is_saved_result(file)
    ]
    return sorted(files, key=lambda file: file.name.casefold())


def is_saved_result(file: Path) -> bool:
    """Return whether a file begins like a run or an evaluation that reactloop saved."""
    try:
        with file.open("rb") as opened:
            return bool(SAVED_RESULT.match(opened.read(100)))
    except OSError:
        return False


def file_records(path: Path) -> Iterator[Record]:
    """Return the place and the fields of each question in a file."""
    is_workbook = path.suffix.lower() == ".xlsx"
    text = first_sheet(path) if is_workbook else as_typed(read_text(path))
    text = FENCE.sub(r"\1", text)
    if JSON_START.match(text) or path.suffix.lower() in (".jsonl", ".json"):
        return json_records(text, path)
    return table_records(text, path, is_workbook)


def first_sheet(path: Path) -> str:
    """Return the first sheet of a workbook that is not empty, as CSV text."""
    sheet = next(iter(read_workbook(path).values()), None)
    if isinstance(sheet, InputError):
        raise sheet
    return sheet.text if sheet else ""


def json_records(text: str, path: Path) -> Iterator[Record]:
    """Yield the objects of a text that has one JSON value after another, or lists of them."""
    decoder = json.JSONDecoder()
    end, line = 0, 1
    while first_character := NOT_SPACE.search(text, end):
        start = first_character.start()
        line += text.count("\n", end, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if text[start] == "[" and isinstance(error, json.JSONDecodeError):
                line = error.lineno  # a list spans many lines
            raise InputError(
                f"{path}, line {line}: not JSON. Write one object to a line, or one list of them."
            ) from None
        if isinstance(value, list):
            for number, item in enumerate(value, 1):
                yield f"{path}, item {number}", item
        else:
            yield f"{path}, line {line}", value
        line += text.count("\n", start, end)


def make_question(place: str, record: object, keys: list[str]) -> Question:
    """Return the question of one row or object, with any of the API `keys` blanked out."""
    if not isinstance(record, dict):
        raise InputError(f'{place}: write it as {{"question": "...", "answer": "..."}}.')
    fields = dict(zip(field_names(map(str, record)), record.values(), strict=True))
    if str(fields.get("format")).startswith("reactloop-"):
        raise InputError(
            f"{place}: this is a saved run or evaluation, not a question file. Its answers are "
            'the agent\'s own. Choose a file with the columns "question" and "answer".'
        )

    text = fields.get("question")
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{place}: the question is missing. Fill it in, or delete the row.")
    answers = expected_answers(fields)
    if not answers:
        raise InputError(f"{place}: the answer is missing. Fill it in, or delete the row.")
    if isinstance(fields.get("body"), str):  # SVAMP keeps the story apart from the question
        text = f"{fields['body']} {text}"
    text = settings.without_keys(text, keys).replace("\u00a0", " ").strip()
    return Question(text, tuple(settings.without_keys(answer, keys) for answer in answers))


def expected_answers(fields: dict[str, object]) -> list[str]:
    """Return the answers in the fields "answer" and "answers", each a value or a list."""
    values: list[object] = []
    for name in ANSWER_COLUMNS:
        given = fields.get(name)
        values += given if isinstance(given, list) else [given]
    answers = [answer_as_text(value) for value in values]
    return [answer for answer in answers if answer]


def answer_as_text(value: object) -> str:
    """Return one expected answer as text, or "" if the value is no answer."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and math.isnan(value):  # pandas writes NaN for an empty cell
        return ""
    if isinstance(value, str | int | float):
        return WORKED_SOLUTION.sub("", str(value)).strip()
    return ""

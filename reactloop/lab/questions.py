"""Reading questions and their expected answers: JSON Lines, or CSV as a spreadsheet saves it."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base import cells as sheet
from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.base.files import read_text

SHIPPED = Path(__file__).with_name("sets")
MAX_QUESTIONS = 100_000
ANSWER_COLUMNS = ("answer", "answers")
TRUTHS = {
    "VRAI": "yes",
    "WAHR": "yes",
    "VERDADERO": "yes",
    "FAUX": "no",
    "FALSCH": "no",
    "FALSO": "no",
}
SPLIT_NUMBER = re.compile(r"[-$€£]*\d+,\d+(?:\.\d+)?(?: ?[%€]| [a-z]+)?")
Source = str | PathLike[str] | Iterable[dict[str, Any]] | None
Row = tuple[str, dict[str, Any]]  # where it stands, and its fields


@dataclass(frozen=True)
class Question:
    text: str
    answers: tuple[str, ...]  # any one of them is right


def load(source: Source) -> list[Question]:
    """A file, the name of a shipped set, or a list of {"question": ..., "answer": ...}."""
    if source is None or isinstance(source, str | PathLike):
        path = Path(source or "sample")
        if source is None or (not path.is_file() and (SHIPPED / f"{path.name}.csv").is_file()):
            path = SHIPPED / f"{path.name}.csv"
        text = read_text(path)
        is_json = text.lstrip().startswith("{") or path.suffix.lower() in (".jsonl", ".json")
        rows = json_rows(text, path) if is_json else csv_rows(text, path)
    else:
        rows = ((f"Item {number}", row) for number, row in enumerate(source, 1))
    keys = settings.keys()
    questions = [question_in(*row, keys) for row in islice(rows, MAX_QUESTIONS + 1)]
    if not 0 < len(questions) <= MAX_QUESTIONS:
        count = f"over {MAX_QUESTIONS:,}" if questions else 0
        name = source if isinstance(source, str | PathLike) else "The list"
        raise InputError(f"{name} has {count} questions. It takes 1 to {MAX_QUESTIONS:,}.")
    return questions


def question_in(place: str, row: Any, keys: list[str]) -> Question:
    if not isinstance(row, dict):
        raise InputError(f'{place}: write it as {{"question": "...", "answer": "..."}}.')
    fields = {str(name).strip().lower(): value for name, value in row.items()}
    given = [fields[name] for name in ANSWER_COLUMNS if fields.get(name) is not None]
    listed = [
        answer for value in given for answer in (value if isinstance(value, list) else [value])
    ]
    spelled = (
        ("no", "yes")[a] if isinstance(a, bool) else str(a).strip()
        for a in listed
        if isinstance(a, str | int | float)
    )
    text, answers = fields.get("question"), list(filter(None, spelled))
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{place}: the question is missing. Fill it in, or delete the row.")
    if not answers:
        raise InputError(f"{place}: the answer is missing. Fill it in, or delete the row.")
    text, *answers = (settings.without_keys(part, keys) for part in (text, *answers))
    return Question(text.replace("\u00a0", " ").strip(), tuple(answers))


def json_rows(text: str, path: Path) -> Iterator[Row]:
    for number, line in enumerate(sheet.lines(text), 1):
        if line.strip():
            try:
                yield f"{path}, line {number}", json.loads(line)
            except (ValueError, RecursionError):
                raise InputError(
                    f"{path}, line {number}: not JSON. Write one object to a line."
                ) from None


def csv_rows(text: str, path: Path) -> Iterator[Row]:
    start, separator, header = find_header(sheet.lines(text), path)
    below = "\n" * start + "".join(text.split("\n", start)[start:])  # a title's quotes do not count
    filled = (row for row in sheet.rows(below, separator, path) if names(row[1]) != header)
    rows = list(islice(filled, MAX_QUESTIONS + 1))
    at = min(header.index(name) for name in ANSWER_COLUMNS if name in header)
    if separator == "," and header[at + 1 : at + 2] not in ([], ["question"]):
        check_commas(rows, at, text.split("\n", rows[-1][0] if rows else 0), path)
    for number, cells in rows:
        place = f"{path}, line {number}"
        row: dict[str, Any] = dict(zip(header, cells, strict=False))
        answer = "".join(cells[at : at + 1]).strip()
        is_shifted = answer.endswith("?") and not row.get("question", "").rstrip().endswith("?")
        if "".join(cells[len(header) :]).strip() or (is_shifted and cells[at + 1 :]):
            raise InputError(
                f'{place}: too many cells. Put "quotes" around a cell that holds a {separator!r}.'
            )
        if "\n" in answer:
            raise InputError(
                f"{place}: the answer runs over several lines. Close its quote, or shorten it."
            )
        for column in ANSWER_COLUMNS:
            parts = row.get(column, "").split("|") if column == "answers" else [row.get(column, "")]
            row[column] = [plain_number(part.strip(), separator, place) for part in parts]
        yield place, row


def check_commas(rows: list[tuple[int, list[str]]], at: int, lines: list[str], path: Path) -> None:
    """An unquoted 6,650 spills into the next column, unless other rows have numbers there."""
    pairs = {number: ",".join(cells[at : at + 2]) for number, cells in rows}
    split = {
        n: pair
        for n, pair in pairs.items()
        if SPLIT_NUMBER.fullmatch(pair) and pair in lines[n - 1]
    }
    beside = ["".join(cells[at + 1 : at + 2]).strip() for n, cells in rows if n not in split]
    for number, pair in split.items() if not any(cell[:1].isdigit() for cell in beside) else ():
        if beside or re.search(r"(?<!\d{4}),\d{3}(?!\d)", pair):
            raise InputError(
                f"{path}, line {number}: {pair} is ambiguous: a number's comma, or a cell's end. "
                f'Write "{pair}" in quotes, or put a space after the comma.'
            )


def find_header(lines: Iterator[str], path: Path) -> tuple[int, str, list[str]]:
    """The line that names both columns also tells the separator. A title may stand above it."""
    for number, line in enumerate(islice(lines, 100), 1):
        for separator in ",;\t|":
            header = names(
                next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
            )
            if "question" in header and set(header) & set(ANSWER_COLUMNS):
                if any(header.count(name) > 1 for name in ("question", *ANSWER_COLUMNS)):
                    raise InputError(
                        f"{path}, line {number}: a column's name stands twice. Rename one."
                    )
                return number, separator, header
    raise InputError(f'{path} has no header row. Name two columns "question" and "answer".')


def names(cells: list[str]) -> list[str]:
    return [cell.strip().lower().replace("questions", "question") for cell in cells]


def plain_number(cell: str, separator: str, place: str) -> str:
    """A spreadsheet that parts cells with semicolons writes 6.7 as 6,7, and 6650 as 6.650."""
    if unit := re.fullmatch(r"(-?\d[\d., \u00a0\u202f]*\d)(\s?[%€$£]|\s?°?[A-Za-z]{1,12})", cell):
        return plain_number(unit[1], separator, place) + unit[2].replace("\u00a0", " ")
    if separator == ";" and re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell):
        whole, rest = re.split("[.,]", cell)
        raise InputError(f"{place}: {cell} is ambiguous. Write {whole}{rest}, or {whole},{rest}0.")
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", cell):
        return cell
    if re.fullmatch(r"-?(\d+|\d{1,3}([. \u00a0\u202f]\d{3})+),\d+|-?\d{1,3}(\.\d{3}){2,}", cell):
        return re.sub(r"[.\s]", "", cell).replace(",", ".")
    return TRUTHS.get(cell, cell)

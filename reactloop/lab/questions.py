"""Reading questions and their expected answers: JSON, or CSV as a spreadsheet saves it."""

import csv
import json
import re
import sys
import unicodedata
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
from reactloop.base.text import printable, shorten
from reactloop.tables import amounts
from reactloop.tables.cells import REMARK, SEPARATORS, Sheet, is_rule, lines
from reactloop.tables.workbook import sheets

SHIPPED = Path(__file__).with_name("sets")
MAX_QUESTIONS = 100_000
SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
SAVED_RESULT = re.compile(rb'\s*\{\s*"format":\s*"reactloop-')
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
WORKING = re.compile(r"\A.*(?<!\S)####(?=[^\n]+\s*\Z)", re.DOTALL)  # GSM8K ends it with "#### 42"
NOT_SPACE = re.compile(r"\S")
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
        is_workbook = path.suffix.lower() == ".xlsx"  # of which the first sheet counts
        texts = (
            [sheet.text for sheet in sheets(path).values()] if is_workbook else [read_text(path)]
        )
        text = unicodedata.normalize("NFC", "".join(texts[:1]))
        text = re.sub(r"\A(\s*)```\w*|```\s*\Z", r"\1", text)  # pasted with its fence
        is_json = re.match(r"\s*\[?\s*\{", text) or path.suffix.lower() in (".jsonl", ".json")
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
    """Return whether a file is a run or an evaluation that reactloop saved."""
    try:
        with file.open("rb") as opened:
            return bool(SAVED_RESULT.match(opened.read(100)))
    except OSError:
        return False


def question_in(place: str, row: Any, keys: list[str]) -> Question:
    if not isinstance(row, dict):
        raise InputError(f'{place}: write it as {{"question": "...", "answer": "..."}}.')
    fields = {str(name).strip().lower(): value for name, value in row.items()}
    given = [fields[name] for name in ANSWER_COLUMNS if fields.get(name) is not None]
    listed = [
        answer for value in given for answer in (value if isinstance(value, list) else [value])
    ]
    spelled = (
        ("no", "yes")[a] if isinstance(a, bool) else WORKING.sub("", str(a)).strip()
        for a in listed
        if isinstance(a, str | int | float) and a == a  # pandas writes NaN for an empty cell
    )
    text, answers = fields.get("question"), list(filter(None, spelled))
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{place}: the question is missing. Fill it in, or delete the row.")
    if not answers:
        raise InputError(f"{place}: the answer is missing. Fill it in, or delete the row.")
    if isinstance(body := fields.get("body"), str):  # SVAMP keeps the story apart
        text = f"{body} {text}"
    text, *answers = (settings.without_keys(part, keys) for part in (text, *answers))
    return Question(text.replace("\u00a0", " ").strip(), tuple(answers))


def json_rows(text: str, path: Path) -> Iterator[Row]:
    """One value after another, each an object or a list of those."""
    decoder, end, line = json.JSONDecoder(), 0, 1
    while start := NOT_SPACE.search(text, end):
        line += text.count("\n", end, start.start())
        try:
            value, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", line) if start[0] == "[" else line
            raise InputError(
                f"{path}, line {line}: not JSON. Write one object to a line, or one list of them."
            ) from None
        if isinstance(value, list):
            yield from ((f"{path}, item {number}", row) for number, row in enumerate(value, 1))
        else:
            yield f"{path}, line {line}", value
        line += text.count("\n", start.start(), end)


def csv_rows(text: str, path: Path) -> Iterator[Row]:
    start, separator, header = find_header(text, path)
    sheet = Sheet(str(path), text, separator)
    filled = (row for row in sheet.rows(start) if names(row[1]) != header and not is_rule(row[1]))
    rows = list(islice(filled, MAX_QUESTIONS + 1))
    at = min(header.index(name) for name in ANSWER_COLUMNS if name in header)
    if separator == "," and header[at + 1 : at + 2] not in ([], ["question"]):
        check_commas(rows, at, text.split("\n", rows[-1][0] if rows else 0), path)
    for number, cells in rows:
        place = f"{path}, line {number}"
        row: dict[str, Any] = dict(zip(header, cells, strict=False))
        answer = "".join(cells[at : at + 1]).strip()
        if REMARK.match(cells[0]) and not "".join(cells[1:]).strip() and "?" not in cells[0]:
            print(printable(f"{place}: set aside ({shorten(cells[0], 40)})."), file=sys.stderr)
            continue
        is_shifted = answer.endswith("?") and not row.get("question", "").rstrip().endswith("?")
        if "".join(cells[len(header) :]).strip() or (is_shifted and cells[at + 1 :]):
            raise InputError(
                f'{place}: too many cells. Put "quotes" around a cell that holds a {separator!r}.'
            )
        if "\n" in WORKING.sub("", answer):
            raise InputError(
                f"{place}: the answer runs over several lines. Close its quote, or shorten it."
            )
        for column in ANSWER_COLUMNS:
            parts = row.get(column, "").split("|") if column == "answers" else [row.get(column, "")]
            row[column] = [plain_number(part.strip(), separator, place) for part in parts]
        yield place, row


def check_commas(rows: list[tuple[int, list[str]]], at: int, texts: list[str], path: Path) -> None:
    """An unquoted 6,650 spills into the next column, unless other rows have numbers there."""
    pairs = {number: ",".join(cells[at : at + 2]) for number, cells in rows}
    split = {
        n: pair
        for n, pair in pairs.items()
        if SPLIT_NUMBER.fullmatch(pair) and pair in texts[n - 1]
    }
    beside = ["".join(cells[at + 1 : at + 2]).strip() for n, cells in rows if n not in split]
    for number, pair in split.items() if not any(cell[:1].isdigit() for cell in beside) else ():
        if beside or re.search(r"(?<!\d{4}),\d{3}(?!\d)", pair):
            raise InputError(
                f"{path}, line {number}: {pair} is ambiguous: a number's comma, or a cell's end. "
                f'Write "{pair}" in quotes, or put a space after the comma.'
            )


def find_header(text: str, path: Path) -> tuple[int, str, list[str]]:
    """The line that names both columns also tells the separator. A title may stand above it."""
    for number, line in enumerate(islice(lines(text), 100), 1):
        for separator in SEPARATORS:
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
    if "(" in cell or not (amount := amounts.parse(cell)):  # (1,6) is a point
        return TRUTHS.get(cell, cell)
    if separator == ";" and len(amount.marks) == 2 and re.search("[.,]", amount.digits):
        whole, rest = re.split("[.,]", amount.digits)
        raise InputError(f"{place}: {cell} is ambiguous. Write {whole}{rest}, or {whole},{rest}0.")
    plain = amount.digits.translate(amounts.WITHOUT_GROUPS[","])
    cell = cell.replace(amount.digits, plain) if amount.marks == {","} else cell
    return cell.replace("\u00a0", " ")

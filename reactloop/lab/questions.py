"""Reading questions and their expected answers, from a table or from JSON."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.cached import SKIPPED_FILE_PREFIXES
from reactloop.base.errors import InputError
from reactloop.base.text import printable, shorten
from reactloop.tables import amounts, first_sheet
from reactloop.tables.cells import REMARK, Row, Sheet, is_blank, is_rule

MAX_QUESTIONS = 100_000
SHIPPED = Path(__file__).with_name("sets")
SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
# The columns' other names, in English, French, German and Spanish
OTHER_NAMES = {
    "question": "questions frage fragen pregunta preguntas".split(),
    "answer": "réponse reponse antwort respuesta".split(),
    "answers": "réponses reponses antworten respuestas".split(),
}
SAVED_RESULT = re.compile(r'\s*\{\s*"format":\s*"reactloop-')
FENCE = re.compile(r"\A(\s*)```\w*|```\s*\Z")  # around text that was pasted from a chat
# All that stands before the result, in a solution that ends with "#### 42" as GSM8K's do
WORKED_SOLUTION = re.compile(r"\A.*(?<!\S)####(?=[^\n]+\s*\Z)", re.DOTALL)
NUMBER_WITH_COMMA = re.compile(r"[-$€£]*\d+,\d+(?:\.\d+)?(?: ?[%€]| [a-z]+)?")  # 6,650 km

Source = str | os.PathLike[str] | Iterable[dict[str, Any]] | None
Record = tuple[str, object]  # where a question stands, and its fields


@dataclass(frozen=True)
class Question:
    """A question, and the answers that count as right."""

    text: str
    answers: tuple[str, ...]  # any one of them is right


def load(source: Source) -> list[Question]:
    """Return the questions of a file, a shipped set, or a list of dictionaries."""
    records: Iterable[Record]
    if source is None or isinstance(source, str | os.PathLike):
        name = str(source or "sample")
        records = file_records(name)
    else:
        name = "The list"
        records = ((f"Item {number}", fields) for number, fields in enumerate(source, 1))

    keys = settings.keys()
    questions = [make_question(*record, keys) for record in islice(records, MAX_QUESTIONS + 1)]
    if not 0 < len(questions) <= MAX_QUESTIONS:
        count = f"over {MAX_QUESTIONS:,}" if questions else "0"
        raise InputError(f"{name} has {count} questions. It must have 1 to {MAX_QUESTIONS:,}.")
    return questions


def files_in(folder: Path) -> list[Path]:
    """Return the files of a folder that may hold questions, in alphabetical order.

    A file with a bad row is listed too, so that its user gets to read what is wrong with it.
    """
    return [
        file
        for file in sorted(folder.iterdir(), key=lambda file: file.name.casefold())
        if file.suffix.lower() in SUFFIXES and not file.name.startswith(SKIPPED_FILE_PREFIXES)
    ]


def file_records(name: str) -> Iterator[Record]:
    """Return the records of the user's file, or else of the shipped set of that name."""
    path = Path(name)
    if not path.is_file() and f"{name}.csv" in os.listdir(SHIPPED):
        path = SHIPPED / f"{name}.csv"
    sheet = first_sheet(path)
    for note in sheet.notes:
        print(printable(note), file=sys.stderr)
    if SAVED_RESULT.match(sheet.text):
        raise InputError(
            f"{name} is a saved run or evaluation, not a question file. Its answers are "
            'the agent\'s own. Choose a file with the columns "question" and "answer".'
        )
    text = FENCE.sub(r"\1", sheet.text)
    if re.match(r"\s*\[?\s*\{", text) or path.suffix.lower() in (".json", ".jsonl"):
        return json_records(text, name)
    return table_records(sheet, name, may_split=path.suffix.lower() != ".xlsx")


def json_records(text: str, name: str) -> Iterator[Record]:
    """Yield the objects of one JSON list, or of a text that has one to a line."""
    number = 0
    try:
        if text.lstrip().startswith("["):
            for item, fields in enumerate(json.loads(text), 1):
                yield f"{name}, item {item}", fields
            return
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield f"{name}, line {number}", json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name}, line {number or getattr(error, 'lineno', 1)}: not JSON. "
            "Write one object to a line, or one list of them."
        ) from None


def table_records(sheet: Sheet, name: str, may_split: bool) -> Iterator[Record]:
    """Yield the rows below the header. `may_split` says whether a comma can split a cell."""
    rows = sheet.rows()
    for _, cells in rows:
        header = field_names(cells)
        answer_columns = [at for at, title in enumerate(header) if title in ("answer", "answers")]
        if "question" in header and answer_columns:
            break
    else:
        raise InputError(
            f'{name} has no header row that names the columns "question" and "answer". '
            "Add that row, or rename the columns."
        )
    if any(header.count(title) > 1 for title in OTHER_NAMES):
        raise InputError(f"{name}: two columns have one name. Rename one.")

    data = (row for row in rows if not is_rule(row[1]) and field_names(row[1]) != header)
    body = list(islice(data, MAX_QUESTIONS + 1))
    column = answer_columns[0]
    if may_split and sheet.separator == ",":
        refuse_split_number(body, column, sheet.text, name)
    for line, cells in body:
        place = f"{name}, line {line}"
        if REMARK.match(cells[0]) and is_blank(cells[1:]) and "?" not in cells[0]:
            print(printable(f"{place}: set aside ({shorten(cells[0], 40)})."), file=sys.stderr)
            continue
        # In `Why, then?,1`, the end of the question has moved into the answer's column.
        is_shifted = cells[column + 1 :] and cells[column].endswith("?") and "?" not in cells[0]
        if is_shifted or not is_blank(cells[len(header) :]):
            raise InputError(
                f'{place}: too many cells. Put "quotes" around a cell that holds a '
                f"{sheet.separator!r}."
            )
        fields = dict(zip(header, cells, strict=False))
        written = [fields.get("answer", ""), *fields.get("answers", "").split("|")]
        answers = [plain_answer(answer, sheet.separator, place) for answer in written]
        yield place, {**fields, "answer": "", "answers": answers}


def field_names(cells: Iterable[object]) -> list[str]:
    """Return a header's names in lower case. "Réponse" becomes "answer", unless that is there."""
    names = [str(cell).strip().lower() for cell in cells]
    for english, others in OTHER_NAMES.items():
        if english not in names:
            names = [english if name in others else name for name in names]
    return names


def refuse_split_number(rows: list[Row], column: int, text: str, name: str) -> None:
    """Refuse an answer such as 6,650 that has no quotes, and so fills the next column too."""
    pairs = {line: ",".join(cells[column : column + 2]) for line, cells in rows}
    suspects = {line: pair for line, pair in pairs.items() if NUMBER_WITH_COMMA.fullmatch(pair)}
    others = [pair for line, pair in pairs.items() if line not in suspects]
    if any(re.search(r",\d+$", pair) for pair in others):
        return  # the next column does hold numbers, such as the points for each question
    lines = text.split("\n")
    for line, pair in suspects.items():
        is_unquoted = pair in lines[line - 1] and f'"{pair}"' not in lines[line - 1]
        if is_unquoted and (others or re.search(r",\d{3}\b", pair)):
            raise InputError(
                f"{name}, line {line}: {pair} is ambiguous: it may be one number, or two cells. "
                f'Write "{pair}" in quotes, or put a space after the comma.'
            )


def plain_answer(cell: str, separator: str, place: str) -> str:
    """Return a cell's answer as the scorer reads it: 6,7 becomes 6.7."""
    cell = WORKED_SOLUTION.sub("", cell).strip()
    if "\n" in cell:
        raise InputError(
            f"{place}: the answer runs over several lines. Close its quote, or shorten it."
        )
    amount = amounts.parse(cell)
    if not amount or "(" in cell:  # (1,6) is a point, and not a negative number
        return cell
    if separator == ";" and amount.is_ambiguous:
        whole, rest = re.split("[.,]", amount.digits)
        raise InputError(f"{place}: {cell} is ambiguous. Write {whole}{rest}, or {whole},{rest}0.")
    if amount.decimal_marks == {","}:
        return cell.replace(amount.digits, amounts.plain(amount.digits, ","))
    return cell


def make_question(place: str, record: object, keys: list[str]) -> Question:
    """Return the question of one row or object, with any of the API `keys` blanked out."""
    if not isinstance(record, dict):
        raise InputError(f'{place}: write it as {{"question": "...", "answer": "..."}}.')
    fields = dict(zip(field_names(record), record.values(), strict=True))
    text = fields.get("question")
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{place}: the question is missing. Fill it in, or delete the row.")
    if isinstance(fields.get("body"), str):  # SVAMP keeps the story apart from the question
        text = f"{fields['body']} {text}"

    written = as_texts([fields.get("answer"), fields.get("answers")])
    answers = tuple(settings.without_keys(answer, keys) for answer in written if answer)
    if not answers:
        raise InputError(f"{place}: the answer is missing. Fill it in, or delete the row.")
    return Question(settings.without_keys(text, keys).replace("\u00a0", " ").strip(), answers)


def as_texts(value: object) -> list[str]:
    """Return each answer that a JSON value holds, as text."""
    match value:
        case list():
            return [text for item in value for text in as_texts(item)]
        case bool():
            return ["yes" if value else "no"]
        case str() | int() | float() if str(value) != "nan":  # pandas' mark for an empty cell
            return [WORKED_SOLUTION.sub("", str(value)).strip()]
    return []

"""The rows of a question file that is a table: a CSV file, or a sheet of a workbook."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.text import printable, shorten
from reactloop.tables import amounts
from reactloop.tables.cells import REMARK, SEPARATORS, Row, Sheet, is_blank, is_rule, lines

MAX_QUESTIONS = 100_000
MAX_TITLE_LINES = 100
MAX_HEADER_CHARS = 10_000
ANSWER_COLUMNS = ("answer", "answers")
# The columns' other names, in English, French, German and Spanish
OTHER_NAMES = {
    "question": ("questions", "frage", "fragen", "pregunta", "preguntas"),
    "answer": ("réponse", "reponse", "antwort", "respuesta"),
    "answers": ("réponses", "reponses", "antworten", "respuestas"),
}
# What spreadsheets in those languages write for TRUE and FALSE
TRUTH_VALUES = {
    "VRAI": "yes",
    "WAHR": "yes",
    "VERDADERO": "yes",
    "FAUX": "no",
    "FALSCH": "no",
    "FALSO": "no",
}
# All that stands before the result, in a solution that ends with "#### 42" as GSM8K's do
WORKED_SOLUTION = re.compile(r"\A.*(?<!\S)####(?=[^\n]+\s*\Z)", re.DOTALL)
NUMBER_WITH_COMMA = re.compile(r"[-$€£]*\d+,\d+(?:\.\d+)?(?: ?[%€]| [a-z]+)?")  # 6,650 km
THOUSANDS_COMMA = re.compile(r"(?<!\d{4}),\d{3}(?!\d)")

Record = tuple[str, object]  # where a question stands, and its fields


def field_names(cells: Iterable[str]) -> list[str]:
    """Return a header's names in lower case. "Réponse" becomes "answer", unless that is there."""
    names = [cell.strip().lower() for cell in cells]
    for english, others in OTHER_NAMES.items():
        if english not in names:
            names = [english if name in others else name for name in names]
    return names


def table_records(text: str, path: Path, is_workbook: bool) -> Iterator[Record]:
    """Yield the place and the fields of each row below the header."""
    header_line, separator, header = find_header(text, path)
    all_rows = Sheet(str(path), text, separator).rows(skipped=header_line)
    data_rows = (
        (line, cells)
        for line, cells in all_rows
        if field_names(cells) != header and not is_rule(cells)
    )
    rows = list(islice(data_rows, MAX_QUESTIONS + 1))

    answer_column = min(header.index(name) for name in ANSWER_COLUMNS if name in header)
    has_spare_column = header[answer_column + 1 : answer_column + 2] not in ([], ["question"])
    if separator == "," and has_spare_column and not is_workbook:
        check_commas(rows, answer_column, text, path)

    for line, cells in rows:
        place = f"{path}, line {line}"
        if REMARK.match(cells[0]) and is_blank(cells[1:]) and "?" not in cells[0]:
            print(printable(f"{place}: set aside ({shorten(cells[0], 40)})."), file=sys.stderr)
            continue
        check_row(cells, header, answer_column, separator, place)
        fields = dict(zip(header, cells, strict=False))
        written = [fields.get("answer", ""), *fields.get("answers", "").split("|")]
        answers = [plain_answer(answer.strip(), separator, place) for answer in written]
        yield place, {**fields, "answer": "", "answers": answers}


def find_header(text: str, path: Path) -> tuple[int, str, list[str]]:
    """Return the line that names both columns, its separator, and its names."""
    for number, line in enumerate(islice(lines(text), MAX_TITLE_LINES), 1):
        for separator in SEPARATORS:
            rows = csv.reader([line[:MAX_HEADER_CHARS]], delimiter=separator, skipinitialspace=True)
            header = field_names(next(rows, []))
            if "question" not in header or set(header).isdisjoint(ANSWER_COLUMNS):
                continue
            if any(header.count(name) > 1 for name in OTHER_NAMES):
                raise InputError(f"{path}, line {number}: two columns have one name. Rename one.")
            return number, separator, header
    raise InputError(
        f'{path} has no header row that names the columns "question" and "answer". '
        "Add that row, or rename the columns."
    )


def check_row(
    cells: list[str], header: list[str], answer_column: int, separator: str, place: str
) -> None:
    """Raise InputError if a missing or unclosed quote has moved a row's cells."""
    fields = dict(zip(header, cells, strict=False))
    question = fields.get("question", "").strip()
    answer = fields.get(header[answer_column], "").strip()
    # In `Why, then?,1`, the end of the question has moved into the answer's column.
    is_shifted = (
        answer.endswith("?") and not question.endswith("?") and len(cells) > answer_column + 1
    )
    if is_shifted or not is_blank(cells[len(header) :]):
        raise InputError(
            f'{place}: too many cells. Put "quotes" around a cell that holds a {separator!r}.'
        )
    if "\n" in WORKED_SOLUTION.sub("", answer):
        raise InputError(
            f"{place}: the answer runs over several lines. Close its quote, or shorten it."
        )


def check_commas(rows: list[Row], answer_column: int, text: str, path: Path) -> None:
    """Raise InputError if an answer such as 6,650 has no quotes, and so fills two columns."""
    if not rows:
        return
    last_line = rows[-1][0]
    written_lines = text.split("\n", last_line)
    suspects = {}
    other_next_cells = []
    for line, cells in rows:
        two_cells = cells[answer_column : answer_column + 2]
        joined = ",".join(two_cells)
        if NUMBER_WITH_COMMA.fullmatch(joined) and joined in written_lines[line - 1]:
            suspects[line] = joined
        else:
            other_next_cells.append("".join(two_cells[1:]).strip())

    if any(cell[:1].isdigit() for cell in other_next_cells):
        return  # the next column does hold numbers, such as the points for each question
    for line, joined in suspects.items():
        if other_next_cells or THOUSANDS_COMMA.search(joined):
            raise InputError(
                f"{path}, line {line}: {joined} is ambiguous: it may be one number, or two cells. "
                f'Write "{joined}" in quotes, or put a space after the comma.'
            )


def plain_answer(cell: str, separator: str, place: str) -> str:
    """Return an answer as the scorer reads it: 6,7 becomes 6.7, and VRAI becomes yes."""
    amount = amounts.parse(cell)
    if not amount or "(" in cell:  # (1,6) is a point, and not a negative number
        return TRUTH_VALUES.get(cell, cell)
    if separator == ";" and amount.is_ambiguous:
        whole, rest = re.split("[.,]", amount.digits)
        raise InputError(f"{place}: {cell} is ambiguous. Write {whole}{rest}, or {whole},{rest}0.")
    if amount.decimal_marks == {","}:
        cell = cell.replace(amount.digits, amount.digits.translate(amounts.TO_PLAIN_DIGITS[","]))
    return cell

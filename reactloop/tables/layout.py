"""Step 1: which row names the columns, and which rows are data.

Titles may stand above the header, units below it, comments among the data, and footnotes after it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

from reactloop.base.errors import InputError
from reactloop.tables import amounts, dates
from reactloop.tables.cells import REMARK, Row, Sheet, is_blank, is_rule

MAX_COLUMNS = 1000
MAX_TITLE_ROWS = 100
MAX_FOOTER_ROWS = 100
COMPARED_ROWS = 20
CHUNK_ROWS = 250  # with many more, Python's garbage collector slows the reading down
VALUE_KINDS = {"year", "date", "number"}
YEAR = re.compile(r"(?:1[89]|2[01])\d\d")
COMMENT = re.compile(r"#+ ?(?!of )\S+ +\S")  # "# Harbour gauge", but not "# of rooms"
SENTENCE = re.compile(r"\S \S+ \S|: ")  # three words, or a label with a colon

# For each column that holds numbers or dates, the kinds of those values
ValueColumns = dict[int, set[str]]


@dataclass(frozen=True)
class Chunk:
    """A few hundred rows of data, column by column."""

    lines: tuple[int, ...]
    columns: list[list[str]]
    is_last: bool

    def row(self, position: int) -> list[str]:
        """Return the cells of one row."""
        return [cells[position] for cells in self.columns]


@dataclass(frozen=True)
class TopRow:
    """One of the first rows of a sheet, any of which may be the header."""

    line: int
    cells: list[str]
    kinds: list[str]  # see kind_of
    merged: set[int]  # the columns that repeat a merged cell to their left

    @property
    def width(self) -> int:
        """How many cells it fills. pandas and R leave only the first name empty: that counts."""
        return len(self.cells) - (0 if all(self.cells[1:]) else self.cells.count(""))


class Layout:
    """The header of a sheet, and its rows of data. These are read anew for each pass."""

    def __init__(self, sheet: Sheet) -> None:
        """Find the header. Raise InputError if the sheet begins with data."""
        rows = top_rows(sheet)
        position = header_position(rows, sheet.place)
        header, below = rows[position], rows[position + 1 :]
        self.sheet = sheet
        self.names = header.cells
        self.header_lines = [header.line]
        self.value_columns = value_columns(below)
        self.units: dict[int, str] = {}
        self.notes: list[str] = []
        self.set_aside: dict[int, list[str]] = {}  # the rows that are not data, by their lines
        self.last_line_above_data = header.line

        above = rows[position - 1]
        if above.line == header.line - 1 and above.merged:  # 2024 above Q1 gives "2024 Q1"
            self.names = [
                name if group == name else f"{group} {name}".strip()
                for group, name in zip(above.cells, header.cells, strict=True)
            ]
            self.header_lines.append(above.line)
            self.notes.append(f"lines {above.line} and {header.line} together name the columns")
        elif "number" in header.kinds:
            self.notes.append(f"line {header.line} is taken as the header, though it holds numbers")
        if below and is_units(below[0], self.value_columns):
            self.units = dict(enumerate(below[0].cells))
            self.last_line_above_data = below[0].line

    def chunks(self) -> Iterator[Chunk]:
        """Yield the rows of data. Each is as wide as the header."""
        rows = self.sheet.rows()
        ready = list(islice(rows, CHUNK_ROWS))
        while ready:
            ahead = list(islice(rows, CHUNK_ROWS))
            if len(ahead) < MAX_FOOTER_ROWS:  # so that the last chunk holds the whole footer
                ready, ahead = self.without_footer(ready + ahead), []
            data = self.data_in(ready)
            if data:
                lines, cells = zip(*data, strict=True)
                columns = [list(map(str.strip, column)) for column in zip(*cells, strict=True)]
                yield Chunk(lines, columns, is_last=not ahead)
            ready = ahead

    def cells(self, column: int) -> Iterator[tuple[int, str]]:
        """Yield each cell of one column, with its line."""
        for chunk in self.chunks():
            yield from zip(chunk.lines, chunk.columns[column], strict=True)

    def data_in(self, rows: list[Row]) -> list[Row]:
        """Return the rows that are data, and set the others aside."""
        width = len(self.names)
        data = []
        for row in rows:
            line, cells = row
            if line <= self.last_line_above_data or cells == self.names:
                if line not in self.header_lines:
                    self.set_aside[line] = cells
            elif len(cells) == width and cells[0][:1] not in "#`-":
                data.append(row)  # nearly every row, so it is spared the slower tests
            elif is_rule(cells) or (REMARK.match(cells[0]) and self.lacks_data(cells)):
                self.set_aside[line] = cells
            elif is_blank(cells[width:]):
                data.append((line, (cells + [""] * width)[:width]))
            else:
                raise InputError(
                    f"{self.sheet.place}, line {line}: more cells than the header has. "
                    f'Put "quotes" around a cell that holds a {self.sheet.separator!r}.'
                )
        return data

    def without_footer(self, rows: list[Row]) -> list[Row]:
        """Set the footer aside. Of the last rows that lack data, the first clear note begins it."""
        start = len(rows)
        for position in reversed(range(len(rows))):
            line, cells = rows[position]
            if line <= self.last_line_above_data or not self.lacks_data(cells):
                break
            if self.is_note(cells, is_after_gap=line - rows[position - 1][0] > 1):
                start = position
        self.set_aside.update(rows[start:])
        return rows[:start]

    def lacks_data(self, cells: list[str]) -> bool:
        """Return whether a row has no value after its first cell; or, among words, no word."""
        if not self.value_columns and len(cells) == len(self.names):
            return is_blank(cells[1:])
        data_kinds = {"number"} if ": " in cells[0] else VALUE_KINDS  # "Source: ONS, 2024"
        return data_kinds.isdisjoint(map(kind_of, cells[1:]))

    def is_note(self, cells: list[str], is_after_gap: bool) -> bool:
        """Return whether a row begins like a remark, or is a sentence that stands apart."""
        first = cells[0]
        if REMARK.match(first):
            return True
        if len(self.names) == 1 or kind_of(first) != "word" or not SENTENCE.search(first):
            return False
        is_unlike_data = 0 in self.value_columns or len(cells) == 1 or re.search(r": |\.\Z", first)
        return is_after_gap or bool(is_unlike_data and is_blank(cells[1:]))


def kind_of(cell: str) -> str:
    """Return "year", "date", "number" or "word"; or "" for a cell with no value."""
    cell = cell.strip()
    if amounts.MISSING.fullmatch(cell):
        return ""
    if YEAR.fullmatch(cell):
        return "year"
    if dates.is_date_or_time(cell):
        return "date"
    amount = amounts.parse(cell)
    return "number" if amount and not amount.is_doubtful else "word"


def top_rows(sheet: Sheet) -> list[TopRow]:
    """Return the rows among which the header is looked for."""
    rows = []
    for line, written in islice(sheet.rows(), MAX_TITLE_ROWS):
        if len(written) > MAX_COLUMNS:
            raise InputError(
                f"{sheet.place}, line {line}: over {MAX_COLUMNS} columns. Delete some."
            )
        if not is_rule(written):
            cells = [cell.strip() for cell in written]
            merged = sheet.merged_across.get(line, set())
            rows.append(TopRow(line, cells, [kind_of(cell) for cell in cells], merged))
    if not rows:
        raise InputError(f"{sheet.place} is empty. Begin it with a row that names its columns.")
    return rows


def header_position(rows: list[TopRow], place: str) -> int:
    """Return the position of the header, which is wider than each title above it.

    A row of over half the table's width is a title only if a wider row names columns of values.
    """
    lengths = Counter(len(row.cells) for row in rows if not COMMENT.match(row.cells[0]))
    usual_length = max(lengths, key=lambda length: (lengths[length], length), default=1)
    half = min(usual_length, max(row.width for row in rows)) / 2

    found = None
    widest = 0
    for position, row in enumerate(rows):
        if row.width <= max(widest, half):
            continue
        columns = value_columns(rows[position + 1 :])
        names_values = "number" not in row.kinds and any(above_values(row.kinds, columns))
        if (names_values or not widest) and not is_data(row, columns):
            found = position
        has_other_length = row.cells[0].startswith("#") and len(row.cells) != usual_length
        if not (has_other_length or COMMENT.match(row.cells[0])):
            widest = row.width - len(row.merged & set(columns))  # a merged heading counts once
    if found is None:
        line = next(row.line for row in rows if row.width > half)
        raise InputError(
            f"{place}, line {line}: this is not a header. Begin the table with a row that "
            "names its columns."
        )
    return found


def value_columns(rows: list[TopRow]) -> ValueColumns:
    """Return the columns in which these rows have at least as many values as words."""
    columns = zip_longest(*(row.kinds for row in rows[:COMPARED_ROWS]), fillvalue="")
    found = {}
    for index, kinds in enumerate(columns):
        values = [kind for kind in kinds if kind in VALUE_KINDS]
        if values and len(values) >= kinds.count("word"):
            found[index] = set(values)
    return found


def above_values(cells: list[str], columns: ValueColumns) -> list[str]:
    """Return the cells that stand above a column of values."""
    return [cell for index, cell in enumerate(cells) if index in columns]


def is_data(row: TopRow, columns: ValueColumns) -> bool:
    """Return whether a row's values are like the values below it. 2022 above amounts is not."""
    alike = sum(
        columns[index] == {kind} or (kind == "number" and columns[index] != {"date"})
        for index, kind in enumerate(row.kinds)
        if index in columns
    )
    words = above_values(row.kinds, columns).count("word")
    return alike >= max(1, words) and not numbers_the_columns(row)


def numbers_the_columns(row: TopRow) -> bool:
    """Return whether a row counts upward, as in "0,1", "2023,2024" or "student,1,2,3"."""
    numbers = [int(cell) for cell in row.cells if re.fullmatch("[0-9]{1,4}", cell)]
    if len(numbers) < 2 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    if numbers[0] == 1:
        return len(numbers) >= 3 and row.kinds[0] in ("word", "")
    return numbers[0] == 0 or numbers[0] > 1800


def is_units(row: TopRow, columns: ValueColumns) -> bool:
    """Return whether a unit or a bracket stands above a value, with no name or value beside it."""
    beside = {cell.lower() for index, cell in enumerate(row.cells) if index not in columns}
    has_unit = any(
        cell.startswith("(") or amounts.UNIT.fullmatch(cell)
        for cell in above_values(row.cells, columns)
        if cell not in ("K", "M")  # these are also a school grade and a size
    )
    return has_unit and beside <= {"", "-", "unit", "units"} and VALUE_KINDS.isdisjoint(row.kinds)

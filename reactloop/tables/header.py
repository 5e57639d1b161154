"""Finding the row that names the columns. Titles may stand above it, and units below it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, zip_longest

from reactloop.base.errors import InputError
from reactloop.tables import amounts, dates
from reactloop.tables.cells import Sheet, is_rule

MAX_COLUMNS = 1000
MAX_TITLE_ROWS = 100
COMPARED_ROWS = 20
VALUE_KINDS = {"year", "date", "number"}
YEAR = re.compile(r"(?:1[89]|2[01])\d\d")
COMMENT = re.compile(r"#+ ?(?!of )\S+ +\S")  # "# Harbour gauge", but not "# of rooms"

# For each column that holds numbers or dates, the kinds of those values
ValueColumns = dict[int, set[str]]


@dataclass(frozen=True)
class Header:
    """The names of a table's columns, and where they stand."""

    names: list[str]
    units: list[str]  # empty, unless a row of units follows the names
    lines: list[int]  # the lines that the names come from
    last_line: int  # the data begins below this line
    value_columns: set[int]  # the columns that begin with numbers or dates


@dataclass(frozen=True)
class TopRow:
    """One of the first rows of a sheet, any of which may be the header."""

    line: int
    cells: list[str]
    kinds: list[str]  # see kind_of
    width: int  # how many cells it fills
    merged: set[int]  # the columns that repeat a merged cell to their left


def find_header(sheet: Sheet) -> Header:
    """Return the header of a sheet. Raise InputError if the sheet begins with data."""
    rows = top_rows(sheet)
    if not rows:
        raise InputError(f"{sheet.place} is empty. Begin it with a row that names its columns.")
    position = header_position(rows)
    if position is None or not can_be_header(rows[position], rows[position + 1 :]):
        line = rows[position or 0].line
        raise InputError(
            f"{sheet.place}, line {line}: this is not a header. Begin the table with a row that "
            f"names its columns. There may be {MAX_COLUMNS} columns at most."
        )

    header, below = rows[position], rows[position + 1 :]
    names, lines = header.cells, [header.line]
    if position > 0:
        above = rows[position - 1]
        if above.line == header.line - 1 and above.merged:
            names, lines = with_group_names(above.cells, names), [above.line, header.line]
    if has_row_numbers(header, below):
        names = ["", *names]

    if below and VALUE_KINDS.isdisjoint(below[0].kinds):
        columns = value_columns(below[1:])
        if is_units(below[0], columns):
            return Header(names, below[0].cells, lines, below[0].line, set(columns))
    return Header(names, [], lines, header.line, set(value_columns(below)))


def kind_of(cell: str) -> str:
    """Return "year", "date", "number" or "word"; or "" for a cell with no value."""
    cell = cell.strip()
    if amounts.MISSING.fullmatch(cell):
        return ""
    if YEAR.fullmatch(cell):
        return "year"
    if dates.is_date_or_time(cell):
        return "date"
    return "number" if amounts.parse(cell) else "word"


def top_rows(sheet: Sheet) -> list[TopRow]:
    """Return the rows among which the header is looked for."""
    rows = []
    for line, written in islice(sheet.rows(), MAX_TITLE_ROWS):
        if is_rule(written):
            continue
        cells = [cell.strip() for cell in written[: MAX_COLUMNS + 1]]
        width = len(cells) - cells.count("")
        if not cells[0] and all(cells[1:]):
            width += 1  # pandas and R leave the first column's name empty
        kinds = [kind_of(cell) for cell in cells]
        rows.append(TopRow(line, cells, kinds, width, sheet.merged_across.get(line, set())))
    return rows


def header_position(rows: list[TopRow]) -> int | None:
    """Return the position of the first wide row that is not a title or a comment."""
    lengths = Counter(len(row.cells) for row in rows if not COMMENT.match(row.cells[0]))
    usual_length = max(lengths, key=lambda length: (lengths[length], length), default=1)
    table_width = min(usual_length, max((row.width for row in rows), default=0))
    wide = [position for position, row in enumerate(rows) if row.width > table_width / 2]
    if not wide:
        return None

    best = wide[0]
    for position in wide[1:]:
        candidate, columns = rows[position], value_columns(rows[position + 1 :])
        if "number" in candidate.kinds or is_data(candidate, columns):
            continue
        names_values = any(above_values(candidate.kinds, columns))
        may_follow_titles = names_values and not is_units(candidate, columns)
        if all(
            COMMENT.match(row.cells[0]) or (may_follow_titles and is_title(row, candidate, columns))
            for row in rows[best:position]
        ):
            best = position
    return best


def is_title(row: TopRow, header: TopRow, columns: ValueColumns) -> bool:
    """Return whether a row is narrower than the header. A row that is as wide is never a title.

    A heading that is merged over several columns of values counts as one cell.
    """
    if row.cells[0].startswith("#") and len(row.cells) != len(header.cells):
        return True  # a comment that has commas in it
    return row.width - len(row.merged & set(columns)) < header.width


def can_be_header(row: TopRow, below: list[TopRow]) -> bool:
    """Return whether a row can name the columns of the rows below it."""
    columns = value_columns(below)
    # A list of details, such as "Title,Prices" and "Unit,%", may lead straight into the data.
    is_details = (
        0 in columns
        and [other.kinds[0] for other in below[:3]] == ["word", "word", "word"]
        and not all("number" in other.kinds for other in below[:3])  # sizes S, M, L, then 38
    )
    return len(row.cells) <= MAX_COLUMNS and not is_details and not is_data(row, columns)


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
    if numbers_the_columns(row):
        return False
    alike = 0
    for index, kind in enumerate(row.kinds):
        if index in columns:
            is_number_above_numbers = kind == "number" and columns[index] != {"date"}
            if is_number_above_numbers or columns[index] == {kind}:
                alike += 1
    return alike > 0 and alike >= above_values(row.kinds, columns).count("word")


def numbers_the_columns(row: TopRow) -> bool:
    """Return whether a row counts upward, as in "0,1", "2023,2024" or "student,1,2,3"."""
    numbers = [int(cell) for cell in row.cells if re.fullmatch("[0-9]{1,4}", cell)]
    if len(numbers) < 2 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    if numbers[0] == 1:
        return len(numbers) >= 3 and row.kinds[0] in ("word", "")
    return numbers[0] == 0 or numbers[0] > 1800


def is_units(row: TopRow, columns: ValueColumns) -> bool:
    """Return whether a unit or a bracket stands above a value, with no name beside it."""
    beside = {cell.lower() for index, cell in enumerate(row.cells) if index not in columns}
    has_unit = any(
        cell.startswith("(") or amounts.UNIT.fullmatch(cell)
        for cell in above_values(row.cells, columns)
        if cell not in ("K", "M")  # these are also a school grade and a size
    )
    return has_unit and beside <= {"", "-", "unit", "units"}


def has_row_numbers(header: TopRow, below: list[TopRow]) -> bool:
    """Return whether the rows begin with 1, 2, 3, in a column that has no name, as R writes it."""
    return bool(below) and all(
        len(row.cells) == len(header.cells) + 1 and row.cells[0] == str(number) and row.cells[-1]
        for number, row in enumerate(below, 1)
    )


def with_group_names(groups: list[str], names: list[str]) -> list[str]:
    """Return each name with the merged heading above it: "2024" above "Q1" gives "2024 Q1"."""
    return [
        name if group == name else f"{group} {name}".strip()
        for group, name in zip(groups, names, strict=True)
    ]

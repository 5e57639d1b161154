"""Which row names the columns? Above it stand titles, and below it there may be units."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, zip_longest

from reactloop.base.errors import InputError
from reactloop.tables import amounts, dates
from reactloop.tables.cells import Sheet, is_rule

MAX_COLUMNS, MAX_TITLE_ROWS, COMPARED_ROWS = 1000, 100, 20
VALUES = {"year", "date", "number"}
TITLE = re.compile(r"\A#|:\Z|: |\b(?:19|20)\d\d\b|\b(?:report|export|statement|table)", re.I)
COMMENT = re.compile(r"#+ ?(?!of )\S+ +\S")  # "# Harbour gauge", but not "# of rooms"


@dataclass(frozen=True)
class Header:
    cells: list[str]
    units: list[str]
    line: int
    last_line: int  # that of the units, if there are any
    typed: set[int]  # the columns that begin with numbers or dates


def kind_of(cell: str) -> str:
    if amounts.MISSING.fullmatch(cell := cell.strip()):
        return ""
    if re.fullmatch(r"(?:1[89]|2[01])\d\d", cell):
        return "year"
    return "date" if dates.is_moment(cell) else "number" if amounts.parse(cell) else "word"


def find(sheet: Sheet) -> Header:
    head = [row for row in islice(sheet.rows(), MAX_TITLE_ROWS) if not is_rule(row[1])]
    rows = [[cell.strip() for cell in cells[: MAX_COLUMNS + 1]] for _, cells in head]
    kinds = [list(map(kind_of, row)) for row in rows]
    widths = Counter(len(row) for row in rows if not COMMENT.match(row[0]))
    usual = max(sorted(widths, reverse=True), key=widths.__getitem__, default=1)
    width = min(usual, max(map(filled, rows), default=0))
    full = [at for at, row in enumerate(rows) if filled(row) + has_index(row) > width / 2]
    at = full[0] if full else 0
    for later in full[1:]:
        typed = typed_columns(kinds[later + 1 :])
        if "number" in kinds[later] or is_data(rows[later], kinds[later], typed):
            continue
        names_numbers = any(over(kinds[later], typed)) and not has_units(rows[later], typed)
        if all(
            COMMENT.match(row[0]) or (names_numbers and is_title(row, rows[later]))
            for row in rows[at:later]
        ):
            at = later
    typed = typed_columns(kinds[at + 1 :])
    # A list of details, such as "Title, Prices" and "Unit, %", may lead straight into the data.
    is_details = 0 in typed and [row[0] for row in kinds[at + 1 : at + 4]] == ["word"] * 3
    if not full or rows[at][MAX_COLUMNS:] or is_details or is_data(rows[at], kinds[at], typed):
        raise InputError(
            f"{sheet.place}, line {head[at][0] if head else 1}: this is no header. Put a row above "
            f"the data that names its columns, of which {MAX_COLUMNS} at most."
        )
    cells, below = rows[at], rows[at + 1 :]
    if below and all(row[:1] + row[len(cells) + 1 :] == [str(n)] for n, row in enumerate(below, 1)):
        cells = [""] * all(len(row) > len(cells) and row[-1] for row in below) + cells  # as R does
    typed = typed_columns(kinds[at + 2 :])
    if below and not VALUES & set(kinds[at + 1]) and is_second_header(below[0], typed):
        return Header(cells, below[0], head[at][0], head[at + 1][0], set(typed))
    return Header(cells, [], head[at][0], head[at][0], set(typed_columns(kinds[at + 1 :])))


def filled(row: list[str]) -> int:
    return sum(map(bool, row))


def has_index(row: list[str]) -> bool:
    """pandas and R leave the first name empty."""
    return not row[0] and all(row[1:])


def typed_columns(kinds: list[list[str]]) -> dict[int, set[str]]:
    """The columns that have no more words than values, and the kinds of those values."""
    columns = zip_longest(*kinds[:COMPARED_ROWS], fillvalue="")
    return {
        at: set(column) & VALUES
        for at, column in enumerate(columns)
        if sum(kind in VALUES for kind in column) >= max(1, column.count("word"))
    }


def over(row: list[str], typed: dict[int, set[str]]) -> list[str]:
    return [cell for at, cell in enumerate(row) if at in typed]


def is_data(row: list[str], kinds: list[str], typed: dict[int, set[str]]) -> bool:
    """Its values are like those below it. 2022 over amounts is a name, and so is 0, 1, 2."""
    run = [int(cell) for cell in row if re.fullmatch("[0-9]{1,4}", cell)]
    if run[1:] and (run[0] == 0 or run[0] > 1800) and run == [*range(run[0], run[0] + len(run))]:
        return False
    alike = sum(
        typed[at] == {kind} or (kind == "number" and typed[at] != {"date"})
        for at, kind in enumerate(kinds)
        if at in typed
    )
    return alike >= max(1, over(kinds, typed).count("word"))


def is_title(row: list[str], header: list[str]) -> bool:
    return len(set(row) - {""}) < len(set(header) - {""}) or any(map(TITLE.search, row))


def has_units(row: list[str], typed: dict[int, set[str]]) -> bool:
    """A known unit or a bracket stands over a value, and no name stands beside it."""
    beside = {cell.lower() for at, cell in enumerate(row) if at not in typed}
    units = [c for c in over(row, typed) if amounts.UNIT.fullmatch(c) or c.startswith("(")]
    return bool(units) and beside <= {"", "-", "unit", "units"}


def is_second_header(row: list[str], typed: dict[int, set[str]]) -> bool:
    words = {cell for cell in over(row, typed) if kind_of(cell)}
    return has_units(row, typed) or len(words) > (0 if not row[0] else 1)

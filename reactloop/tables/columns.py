"""Step 2: whether each column holds numbers, dates or text, and the value of each cell.

A cell is judged by its shape, in which each digit is a 9: $1,250.75 has the shape $9,999.99.
A million amounts have only a few shapes, so each slow test runs only a few times.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable
from itertools import islice

from reactloop.base.errors import InputError
from reactloop.base.text import shorten
from reactloop.tables import amounts, dates
from reactloop.tables.amounts import Amount
from reactloop.tables.cells import short_list
from reactloop.tables.layout import Chunk, Layout

MAX_SHAPES = 3000  # a column that has more is text
SAMPLED_CELLS = 200
NAMED_CELLS = 4
UNIT_CHARS = 24
LEADING_ZERO = re.compile(rb"0(?<!\d0)(?<!\d[-/.,:]0)")  # in 007 and $0.5, but not in 1.05
ZERO_MARK = b"\xff"  # UTF-8 never uses this byte
TO_SHAPE = bytes.maketrans(b"012345678" + ZERO_MARK, b"9999999990")
DIGIT = re.compile(r"\d")

# A column stays text if its name matches a key, and one of its cells matches that key's value.
# The cell matters, since a column "phone" may also hold a monthly cost.
TEXT_BY_NAME = {
    r"\(text\)\Z": "",
    r"\b(?:version|ip)\b": r"\.",
    r"(?:phone|\btel|\bfax)\W*(?:number|no|nr|\d)?\W*\Z": r"(?:\d[- ]?){7}",
}
# A leading zero, a plus before a telephone number, or more digits than SQLite can hold
IDENTIFIER = re.compile(r"0\d[\d ]*|\+(?:\d ?){8,}|\d{19,}")
NOT_IN_A_CODE = re.compile(rf"\A[-−]|\A\+\d{{1,7}}\Z|[.,%]|{amounts.CURRENCY}")
CODE = re.compile(r"(?=.*\d)(?:[\d/. -]*[A-Z][A-Z\d/. -]*|\d+[a-z]|[\d()+ -]{8,})")  # C53, 14a
PLAIN_NUMBER = re.compile(r"(?:-?[09]+(?:\.9+)?)?")
VERSION_SHAPES = {"0.9", "0.99", "9.9", "9.99"}
FLAG = re.compile(r"[bdefprsu]{1,3}")  # Eurostat writes "12.3 p" for a provisional figure
PLURAL = re.compile(r"(?<=[a-z]{2})s\Z")  # "years" and "lbs", but not "ms"
# Units that change what the digits mean, and so cannot be left out: 5%, 5K, 5 million
SCALING_UNIT = re.compile(r"[%‰]|\b(?:[kKMG]|[mb]n?|dozen|thousand|lakh|crore|[a-z]+illion|CR)\Z")
# Where these currencies are used, 1.200 may be 1200.
POINT_FOR_THOUSANDS = re.compile(r"(?=.*\.).*(?:€|EUR|kr|R\$|₺|₫|zł|Kč|Ft)")
LIKE_A_DATE = re.compile(r"\d([-/.])\d\d?\1\d\d|\d:\d\d")  # anywhere in a cell: 1/2/24 or 9:30
NUMERIC_DATE = re.compile(r"(?<![\d/-])\d\d?[-/]\d\d?[-/]\d\d")  # 01/02/2024
SHORT_YEAR = re.compile(r"\A(?:\d\d?[-/. ]\w+[-/. ]|[^\W\d]+-)\d\d(?![-\d])")  # 14-Mar-24, Mar-24
EFFECT_OF_TEXT = {
    "numbers": "Text ranks above every number in max, > and ORDER BY, unless typeof() excludes it",
    "dates": "Such a cell is not sorted or compared as a date",
}

Value = str | int | float | None


def choose_columns(layout: Layout) -> list["Column"]:
    """Read a table once, and return its columns.

    Where a column can be read in two ways, as 1.250 and 01/02/2024 can, other columns may decide.
    """
    columns = [Column(layout, index, name) for index, name in enumerate(unique(layout.names))]
    for chunk in layout.chunks():
        for column in columns:
            column.count_shapes(chunk)
    for column in columns:
        column.choose_kind()

    certain = {min(column.readings) for column in columns if len(column.readings) == 1}
    for column in columns:
        if column.readings == {".", ","}:
            column.choose_decimal_mark(certain)
        elif column.readings == {"day", "month"}:
            column.choose_date_order(certain)
    return columns


def unique(names: list[str]) -> list[str]:
    """Return a name for each column. An empty or repeated name gets the column's number."""
    chosen = []
    taken = {"_rowid_"}  # SQLite's own column
    for number, written in enumerate(names, 1):
        name = " ".join(written.split()) or f"column_{number}"
        while name.lower() in taken:
            name += f"_{number}"
        taken.add(name.lower())
        chosen.append(name)
    return chosen


def shapes_of(cells: list[str]) -> list[str]:
    """Return each cell with a 9 for each digit. A leading zero stays, since it marks a code."""
    joined = "\0".join(cells).encode()  # far quicker than cell by cell
    return LEADING_ZERO.sub(ZERO_MARK, joined).translate(TO_SHAPE).decode().split("\0")


def amounts_among(shapes: Counter[str]) -> dict[str, Amount]:
    """Return the shapes that are numbers, the most common first."""
    parsed = {shape: amounts.parse(shape) for shape, _ in shapes.most_common()}
    found = {shape: amount for shape, amount in parsed.items() if amount}
    if len({amount.unit for amount in found.values()}) == 1:
        return found  # "9 Days" is an amount only if all have that unit
    return {shape: amount for shape, amount in found.items() if not amount.is_doubtful}


class Column:
    """One column. It holds text, until its cells show that it holds numbers or dates."""

    def __init__(self, layout: Layout, index: int, name: str) -> None:
        self.layout = layout
        self.index = index
        self.name = name
        self.kind = "text"  # or "numbers", or "dates"
        self.sql_type = "TEXT"
        self.unit = ""
        self.notes: list[str] = []
        self.sample: list[str] = []  # its first cells that hold something
        self.shapes: Counter[str] = Counter()
        self.first_cells: dict[str, tuple[int, str]] = {}  # for each shape, a line and its cell
        self.amounts: dict[str, Amount] = {}  # the shapes that are numbers
        # The decimal marks that fit ("." or ","), or what a date may begin with ("day" or "month")
        self.readings: set[str] = set()
        self.has_gaps = False  # whether some of its cells have no value
        self.ambiguous_date: InputError | None = None  # raised if nothing settles the order
        self.missing_marks: set[str] = set()
        self.leftovers: dict[str, int] = {}  # the text among numbers or dates, with its first line

    def count_shapes(self, chunk: Chunk) -> None:
        """Count the shapes of some more cells."""
        if len(self.shapes) > MAX_SHAPES:
            return
        cells = chunk.columns[self.index]
        self.sample += islice(filter(None, cells), SAMPLED_CELLS - len(self.sample))
        shapes = shapes_of(cells)
        self.shapes.update(shapes)
        if len(self.shapes) > len(self.first_cells):
            for shape, line, cell in zip(shapes, chunk.lines, cells, strict=True):
                self.first_cells.setdefault(shape, (line, cell))

    def choose_kind(self) -> None:
        """Make this a column of dates or of numbers, if most of its cells are."""
        if len(self.shapes) > MAX_SHAPES or self.is_text_by_name():
            return
        self.amounts = amounts_among(self.shapes)
        for shape in self.first_cells:
            if shape not in self.amounts and amounts.MISSING.fullmatch(shape):
                del self.shapes[shape]
                self.has_gaps = True

        if self.holds_dates():
            self.take_as_dates()
        elif self.share(self.amounts) > 0.5:
            if not self.holds_codes():
                self.take_as_numbers()
        elif self.share(filter(LIKE_A_DATE.search, self.shapes)) > 0.5:
            self.notes.append("kept as text. If these are dates, write them like 2024-03-14 09:00")
        elif self.share(self.amounts) > 0.25:
            self.keep_as_text(next(shape for shape in self.shapes if shape not in self.amounts))

    def holds_dates(self) -> bool:
        """Return whether most cells are real dates or times. Codes like 20-45-67 only look so."""
        if self.share(filter(dates.is_date_or_time, self.shapes)) <= 0.5:
            return False
        are_real = [bool(dates.readings(cell)) for cell in self.sample if DIGIT.search(cell)]
        return sum(are_real) >= len(are_real) / 2

    def is_text_by_name(self) -> bool:
        """Return whether the column's name says that its digits are not amounts."""
        name = self.name.lower().replace("_", " ")
        return any(
            re.search(name_pattern, name) and re.search(cell_pattern, "\n".join(self.shapes))
            for name_pattern, cell_pattern in TEXT_BY_NAME.items()
        )

    def share(self, shapes: Iterable[str]) -> float:
        """Return the share of the cells that have one of these shapes, among those with a value."""
        total = self.shapes.total()
        words = {shape for shape in self.shapes if not DIGIT.search(shape)} - set(self.amounts)
        if len(words) == 1:  # a single word, such as "closed", counts once however often it stands
            total -= self.shapes[words.pop()] - 1
        return sum(self.shapes[shape] for shape in shapes) / max(1, total)

    def keep_as_text(self, odd_shape: str) -> None:
        """Tell the user which cell keeps this column from being one of numbers or dates."""
        line, cell = self.first_cells[odd_shape]
        self.notes.append(
            f"kept as text, since line {line} has {shorten(cell, 40)!r}. "
            "It is sorted and compared as text, not by size"
        )

    def holds_codes(self) -> bool:
        """Return whether the numbers are postcodes, tickets, versions or the like."""
        if set(self.shapes) <= VERSION_SHAPES and any(
            cell.endswith(".1") and cell + "0" in self.sample for cell in self.sample
        ):
            self.notes.append("kept as text, since it has both 1.1 and 1.10, or the like")
            return True
        if any(map(NOT_IN_A_CODE.search, self.amounts)):
            return False
        for shape in self.shapes:
            if shape not in self.amounts and CODE.fullmatch(shape):
                self.keep_as_text(shape)
                return True
        return any(map(IDENTIFIER.fullmatch, self.amounts))

    def take_as_numbers(self) -> None:
        """Make this a column of numbers, if they all have the same unit and decimal mark."""
        units = {amount.unit for amount in self.amounts.values()}
        flags = set(filter(FLAG.fullmatch, units)) if "" in units else set()
        marks, unit, has_bare_number = set(".,"), "", False
        for shape, amount in self.amounts.items():
            marks &= amount.decimal_marks
            own_unit = "" if amount.unit in flags else amount.unit
            unit = unit or own_unit
            has_bare_number |= not own_unit and amount.digits != "0"
            is_other_unit = PLURAL.sub("", own_unit) not in ("", PLURAL.sub("", unit))
            if not marks or is_other_unit or (has_bare_number and SCALING_UNIT.search(unit)):
                self.keep_as_text(shape)  # such as 1kg beside 500g, or 0.5 beside 9%
                return

        if flags or any(amount.has_footnote for amount in self.amounts.values()):
            self.notes.append("flags and footnote marks were dropped")
        if set(self.shapes) == {"99999"} and re.search(r"(?i)\b(?:date|day)\b", self.name):
            self.notes.append("kept as numbers. If they are Excel's dates, format them as dates")
        self.kind = "numbers"
        self.readings = marks
        self.unit = unit or shorten(self.layout.units.get(self.index, "").strip("-()"), UNIT_CHARS)
        is_whole = all(re.fullmatch(r"-?\d{1,18}", shape) for shape in self.amounts)
        self.sql_type = "INTEGER" if is_whole else "REAL"

    def choose_decimal_mark(self, certain: set[str]) -> None:
        """Settle on one decimal mark. Raise InputError if 1.250 could just as well be 1250."""
        ambiguous = [shape for shape, amount in self.amounts.items() if amount.is_ambiguous]
        separator = self.layout.sheet.separator
        is_continental = separator == ";" or any(map(POINT_FOR_THOUSANDS.match, ambiguous))
        is_shown = len(self.readings & certain) == 1
        if is_shown:
            mark = min(self.readings & certain)
            # Between commas, the "1,2" of another column may be a list, and then proves nothing.
            is_sure = mark == "." or separator != ","
        else:
            mark = "," if is_continental else "."
            is_sure = mark == "." and separator == ","
        self.readings = {mark}
        if is_sure or not ambiguous:
            return

        line, cell = self.first_cells[ambiguous[0]]
        # Numbers like 233 and 1.070 are whole, with a point from 1000 upward.
        endings = {re.sub(r"\A\d{1,3}", "", amount.digits) for amount in self.amounts.values()}
        is_in_doubt = "." in cell if is_shown else is_continental and endings != {"", ".999"}
        if is_in_doubt:
            raise self.error(
                line,
                f"its numbers, such as {shorten(cell, 40)!r}, are ambiguous. Save them with no "
                "thousands separator, and with two or four decimals if they have any.",
            )
        number = amounts.plain(cell[self.amounts[ambiguous[0]].place], mark)
        meaning = f"{number}, a decimal number" if "." in number else number
        self.notes.append(
            f"{shorten(cell, 40)!r} on line {line} is read as {meaning}. "
            "If that is wrong, save the numbers with no thousands separator"
        )

    def take_as_dates(self) -> None:
        """Make this a column of dates. One such as 14/03/2024 shows that the day comes first."""
        self.kind = "dates"
        if any(map(SHORT_YEAR.search, self.shapes)):
            self.notes.append("years of two digits are read as 1969 to 2068")
        if not any(map(NUMERIC_DATE.search, self.shapes)):
            return
        for line, cell in self.layout.cells(self.index):
            readings = dates.readings(cell)
            if len(readings) == 1:
                self.readings = set(readings)
                return
            if not self.ambiguous_date and len(set(readings.values())) == 2:
                self.readings = set(readings)
                problem = f"{cell!r} is ambiguous. Write the dates like 2024-03-14."
                self.ambiguous_date = self.error(line, problem)

    def choose_date_order(self, certain: set[str]) -> None:
        """Settle on one order. Raise InputError if a date can be two different days."""
        self.readings &= certain
        if not self.readings and self.layout.sheet.separator == ";":
            # As in the countries whose spreadsheets write semicolons
            self.notes.append("the day is taken to come before the month")
        elif len(self.readings) != 1 and self.ambiguous_date:
            raise self.ambiguous_date

    def error(self, line: int, problem: str) -> InputError:
        """Return the error that refuses the table because of a cell in this column."""
        return InputError(
            f"{self.layout.sheet.place}, line {line}, column {shorten(self.name, 40)}: {problem} "
            'Or end the column\'s name in "(text)", to keep its cells as they are.'
        )

    def values(self, chunk: Chunk) -> list[Value]:
        """Return the value of each of this column's cells in a chunk. An empty cell has None."""
        cells = chunk.columns[self.index]
        if self.kind == "numbers":
            return self.numbers(chunk.lines, cells)
        if self.kind == "dates" and not all(
            map(dates.ISO.fullmatch, filter(None, self.first_cells))
        ):
            return list(map(self.date, chunk.lines, cells))
        return [cell or None for cell in cells]

    def numbers(self, lines: Iterable[int], cells: list[str]) -> list[Value]:
        """Return cells as numbers. A cell's shape tells where its digits stand, and its sign."""
        read = int if self.sql_type == "INTEGER" else float
        if self.readings == {"."} and all(map(PLAIN_NUMBER.fullmatch, self.first_cells)):
            return [read(cell) if cell else None for cell in cells]  # the usual case, done quickly
        texts = "\0".join(cells).translate(amounts.TO_PYTHON[min(self.readings)]).split("\0")
        found = map(self.amounts.get, shapes_of(cells))
        return [
            amount.sign * read(text[amount.place] or "0") if amount else self.leftover(line, cell)
            for amount, text, line, cell in zip(found, texts, lines, cells, strict=True)
        ]

    def date(self, line: int, cell: str) -> str | None:
        """Return a cell as ISO text. Raise InputError if the file mixes both orders."""
        day = dates.iso(cell, day_first="month" not in self.readings)
        if day is None and dates.readings(cell):
            problem = "has its day and month in another order than other dates. Correct it."
            raise self.error(line, f"{cell!r} {problem}")
        return day or self.leftover(line, cell)

    def leftover(self, line: int, cell: str) -> str | None:
        """Return None for a mark such as "n/a". Keep any other cell that does not fit as text."""
        if amounts.MISSING.fullmatch(cell):
            self.missing_marks.add(cell)
            return None
        self.leftovers.setdefault(cell, line)
        return cell

    def all_notes(self, set_aside: Container[int]) -> list[str]:
        """Return what the user should know about this column, once its values have been read."""
        notes = list(self.notes)
        leftovers = [
            f"{shorten(cell, 30)!r} (line {line})"
            for cell, line in self.leftovers.items()
            if line not in set_aside
        ]
        if leftovers:
            named = short_list(leftovers, NAMED_CELLS)
            notes.append(f"has text among its {self.kind}: {named}. {EFFECT_OF_TEXT[self.kind]}")
        marks = [repr(shorten(mark, 30)) for mark in sorted(self.missing_marks) if mark]
        if marks:
            notes.append(f"NULL stands for {short_list(marks)}")
        return notes

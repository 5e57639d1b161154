"""One type and one format for each column."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice

from reactloop.tables import amounts, dates
from reactloop.tables.body import Body
from reactloop.tables.survey import Survey, surveys

# A leading zero, a plus before a telephone number, or more digits than SQLite can hold.
IDENTIFIER = re.compile(r"0\d[\d ]*|\+(?:\d ?){8,}|\d{19,}")
CODE = re.compile(r"[\d/. -]*[A-Z][A-Z\d/. -]*|\d+[a-z]|[\d()+ -]{8,}")  # C53, 14a, 555-0100
SERIAL_DATES = "kept as numbers. If they are Excel's dates, format them as dates and save again"
SCALING = re.compile(r"[%‰]|\b(?:[kKMG]|[mb]n?|thousand|[a-z]+illion|CR)\Z")
POINT_GROUPS = r"€|EUR|kr|R\$|₺|₫|zł|Kč|Ft"  # where these are spent, 1.200 may be 1200
SOME_DATE = re.compile(r"\d([-/.])\d\d?\1\d\d|\d:\d\d")
NUMERIC_DATE = re.compile(r"(?<![\d/-])\d\d?[-/]\d\d?[-/]\d\d")
SHORT_YEAR = re.compile(r"\A(?:\d\d?[-/. ]\w+[-/. ]|[^\W\d]+-)\d\d(?![-\d])")


@dataclass(frozen=True)
class Format:
    kind: str = "TEXT"
    unit: str = ""
    convert: Callable[[str], str] | None = None  # None if the cells are right as they are
    missing: frozenset[str] = frozenset([""])
    remark: str = ""  # for the user

    def values(self, cells: Iterable[str]) -> list[str | None]:
        stripped = list(map(str.strip, cells))
        changed: dict[str, str | None] = dict.fromkeys(self.missing)
        if self.convert:
            changed |= {cell: self.convert(cell) for cell in set(stripped) - self.missing}
        return list(map(changed.get, stripped, stripped))


def formats(body: Body) -> list[Format]:
    """Where a column has two readings, the other columns may tell which."""
    columns = surveys(body)
    marks = told(marks_of(column) for column in columns if column.is_mostly(column.numbers))
    orders = {column.at: orders_of(column) for column in columns if is_dates(column)}
    return [
        as_dates(column, orders[column.at] or told(orders.values()))
        if column.at in orders
        else as_numbers(column, marks)
        for column in columns
    ]


def told(readings: Iterable[set[str]]) -> set[str]:
    return {reading for fitting in readings if len(fitting) == 1 for reading in fitting}


def marks_of(column: Survey) -> set[str]:
    """The decimal marks that fit the most cells."""
    fits = {
        mark: sum(column.shapes[s] for s, amount in column.numbers.items() if mark in amount.marks)
        for mark in ".,"
    }
    return {mark for mark in fits if fits[mark] == max(fits.values())}


def as_numbers(column: Survey, file_marks: set[str]) -> Format:
    if column.is_mostly(
        s for s in column.shapes if SOME_DATE.search(s) and s not in column.numbers
    ):
        return Format(remark="kept as text. If these are dates, write them like 2024-03-14 09:00")
    if not column.is_mostly(column.numbers):
        return Format(remark="kept as text, though it has numbers" * has_many_numbers(column))
    if is_identifiers(column):
        return Format()
    mark, unit = decimal_mark(column, file_marks), unit_of(column)
    fitting = {shape for shape, amount in column.numbers.items() if fits(amount, mark, unit)}
    if odd := set(column.shapes) - fitting:
        line, cell = column.first(odd)
        if is_codes(column, odd):
            return Format(remark=f"kept as text, since line {line} has {cell[:40]!r}")
        like = column.first(fitting or column.numbers)[1]
        raise column.refusal(
            line, cell, f"{{}} is no number like {like!r}. Write it so, or empty it"
        )
    if is_versions(column):
        return Format(remark="kept as text, since it tells 1.1 from 1.10")
    is_whole = all(re.fullmatch(r"-?\d+", shape) for shape in fitting)
    flagged = [s for s in fitting if (column.numbers[s].unit and not unit) or s[-1] in "*†‡]"]
    if set(column.shapes) == {"99999"} and re.search(r"(?i)\b(?:date|day)\b", column.name):
        return Format("INTEGER", missing=frozenset(column.words), remark=SERIAL_DATES)
    return Format(
        "INTEGER" if is_whole else "REAL",
        unit,
        amounts.converter(fitting, mark),
        frozenset(column.words),
        "flags and footnote marks were dropped" if flagged else "",
    )


def has_many_numbers(column: Survey) -> bool:
    count = sum(column.shapes[shape] for shape in column.numbers)
    return count > (column.shapes.total() + column.words.total()) / 4


def is_identifiers(column: Survey) -> bool:
    is_amount = re.compile(r"\A[-−]|[.,]|\A\+\d{1,7}\Z").search
    return any(map(IDENTIFIER.fullmatch, column.numbers)) and not any(
        map(is_amount, column.numbers)
    )


def is_codes(column: Survey, odd: set[str]) -> bool:
    """Its numbers are whole, and the rest are codes, or too many words to be slips."""
    worded = sum(column.shapes[shape] for shape in odd if re.search(r"[^\W\d]", shape))
    is_common = worded > max(2, column.shapes.total() / 10)
    has_code = any(CODE.fullmatch(shape) and shape not in column.numbers for shape in odd)
    is_whole = not any(re.search(rf"[.,%]|{amounts.CURRENCY}", shape) for shape in column.numbers)
    return is_whole and (has_code or is_common)


def is_versions(column: Survey) -> bool:
    if not {"9.9", "9.99"} <= set(column.shapes) <= {"0.9", "0.99", "9.0", "9.9", "9.99"}:
        return False
    cells = {row[column.at].strip() for _, row in column.body.first_rows}
    return any(cell.endswith(".1") and cell + "0" in cells for cell in cells)


def decimal_mark(column: Survey, file_marks: set[str]) -> str:
    """1.250 and 1,250 each have two readings."""
    marks = marks_of(column)
    torn = [s for s, n in column.numbers.items() if len(n.marks) == 2 and set(".,") & {*n.digits}]
    if len(marks) == 1 or not torn:
        return max(marks)
    if len(file_marks) == 1:
        return max(file_marks)
    is_continental = any(re.search(POINT_GROUPS, shape) and "." in shape for shape in torn)
    if column.body.sheet.separator == ";" or is_continental:
        raise column.refusal(
            *column.first(torn),
            "its numbers, such as {}, are ambiguous. Save them with no thousands separator, "
            "and with two or four decimals if they have any",
        )
    return "."


def unit_of(column: Survey) -> str:
    """The most common one. Beside bare numbers, Eurostat's flags are no unit."""
    units: Counter[str] = Counter()
    for shape, amount in column.numbers.items():
        units[amount.unit] += column.shapes[shape]
    named = [unit for unit, _ in units.most_common() if unit and not amounts.FLAG.fullmatch(unit)]
    unit = named[0] if named else "" if len(units) > 1 else next(iter(units))
    return "" if units[""] > units[unit] and SCALING.search(unit) else unit


def fits(amount: amounts.Amount, mark: str, unit: str) -> bool:
    """A number may leave out its unit, unless that unit changes what the digits mean."""
    if not amount.unit:
        return mark in amount.marks and (not SCALING.search(unit) or amount.digits == "0")
    is_same = amount.unit.removesuffix("s") == unit.removesuffix("s")  # 1 year, 2 years
    return mark in amount.marks and (
        is_same or bool(not unit and amounts.FLAG.fullmatch(amount.unit))
    )


def is_dates(column: Survey) -> bool:
    """Sort codes such as 20-45-67 only look like dates."""
    if not column.is_mostly(filter(dates.is_moment, column.shapes)):
        return False
    cells = (cell for _, cell in column.body.cells(column.at) if cell not in column.words)
    real = [bool(dates.readings(cell)) for cell in islice(cells, 100)]
    return sum(real) > len(real) / 2


def orders_of(column: Survey) -> set[str]:
    """The first date that can be read in only one way tells whether days or months lead."""
    if any(map(NUMERIC_DATE.search, column.shapes)):
        for _, cell in column.body.cells(column.at):
            if len(found := dates.readings(cell)) == 1:
                return set(found)
    return set()


def as_dates(column: Survey, orders: set[str]) -> Format:
    missing = frozenset(column.words)
    if all(dates.ISO.fullmatch(shape) or shape == "9999" for shape in column.shapes):
        return Format(missing=missing)
    if odd := {shape for shape in column.shapes if not dates.is_moment(shape)}:
        raise column.refusal(*column.first(odd), "{} is no date or time. Correct it, or empty it")
    remarks = []
    if column.body.sheet.separator == ";" and not orders:  # where it parts cells, days lead
        orders = {"day"}
        remarks += ["the day is taken to stand first"] * any(
            map(NUMERIC_DATE.search, column.shapes)
        )
    if len(orders) != 1 and any(map(NUMERIC_DATE.search, column.shapes)):
        for line, cell in column.body.cells(column.at):
            if len(set(dates.readings(cell).values())) == 2:
                raise column.refusal(line, cell, "{} is ambiguous. Write its dates like 2024-03-14")

    def convert(cell: str) -> str:
        try:
            return dates.iso(cell, day_first="month" not in orders)
        except ValueError:
            line = next(line for line, held in column.body.cells(column.at) if held == cell)
            raise column.refusal(line, cell, "{} is no date like the others. Correct it") from None

    remarks += ["years are read as 1969 to 2068"] * any(map(SHORT_YEAR.search, column.shapes))
    return Format("TEXT", "", convert, missing, "; ".join(remarks))

"""Step 3: the rows of totals, which would double every sum. They have a label, and they add up.

A row that may be a total is held back. Of the rows that pass, only the sums are kept. When all
rows have passed, each row that was held back is compared with those sums.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from reactloop.base.errors import InputError
from reactloop.tables.columns import Column, Value
from reactloop.tables.layout import Chunk

MAX_TOTALS = 500  # if more rows have such a label, it is a category
LABELLED_COLUMNS = 3
SUM_WORDS = "total|totaal|totaux|sum|somme|gesamt|overall|razem|итого|всего|合计|合計"
STATISTIC_WORDS = "average|mean|avg|moyenne|mittelwert|durchschnitt|median|minimum|maximum|count"
STEMS = f"{SUM_WORDS}|{STATISTIC_WORDS}|all".split("|")
# "Total sales", "Subtotals", "Zwischensumme", "All regions"
SUM_LABEL = re.compile(
    rf"\b(?:sub|ins|zwischen)?(?:{SUM_WORDS})(?:[aeis]|es|me|ergebnis|summe)?\b|\A\W*all\b"
)
STATISTIC_LABEL = re.compile(rf"\W*(?:{STATISTIC_WORDS})\W*")
WORD = re.compile(r"[^\W\d]{4}")


class Verdict(IntEnum):
    """Is a row the total of some other rows?"""

    NO = 0
    MAYBE = 1
    YES = 2


class Sums:
    """For each column of amounts, the sum and the count of the numbers in some rows."""

    def __init__(self) -> None:
        self.totals: defaultdict[int, float] = defaultdict(float)
        self.counts: Counter[int] = Counter()

    def add(self, index: int, total: float, count: int) -> None:
        """Add the sum of `count` numbers to one column."""
        self.totals[index] += total
        self.counts[index] += count


@dataclass(frozen=True)
class HeldRow:
    """A row that may be a total."""

    cells: list[str]
    label: str
    values: Sequence[Value]
    above: Sums  # the rows up to the last one that was held
    below: Sums  # the rows down to the next one that is held


class Totals:
    """Finds the totals of one table, while its rows pass by."""

    def __init__(self, columns: list[Column], place: str) -> None:
        self.columns = columns
        self.place = place
        self.amount_columns = [column.index for column in columns if column.kind == "numbers"]
        if len(self.amount_columns) > 1 and columns[0].sql_type == "INTEGER":
            del self.amount_columns[0]  # it holds ids or years
        self.whole_table = Sums()
        self.held: dict[int, HeldRow] = {}  # by their lines
        self.set_aside: dict[int, list[str]] = {}  # the cells of the totals
        self.doubtful: dict[int, list[str]] = {}  # and of the rows that only look like totals

    def rows_of_data(self, chunks: Iterator[Chunk]) -> Iterator[tuple[Value, ...]]:
        """Yield the line and the values of each row that is no total."""
        block = Sums()
        for number, chunk in enumerate(chunks):
            values = [column.values(chunk) for column in self.columns]
            if number == 0:
                for index in self.amount_columns:
                    for position in running_totals(values[index]):
                        self.doubtful[chunk.lines[position]] = chunk.row(position)

            is_searched = self.amount_columns and len(self.held) <= MAX_TOTALS
            start = 0
            for end in [*(possible_totals(chunk) if is_searched else []), None]:
                passing = [column[start:end] for column in values]
                self.add(passing, block)
                yield from zip(chunk.lines[start:end], *passing, strict=True)
                if end is not None:
                    cells, row = chunk.row(end), [column[end] for column in values]
                    held = HeldRow(cells, label_of(cells), row, above=block, below=Sums())
                    self.held[chunk.lines[end]] = held
                    block, start = held.below, end + 1

            if chunk.is_last and self.may_end_in_total(chunk, values):
                self.doubtful[chunk.lines[-1]] = chunk.row(-1)

        self.judge_held_rows()
        for line, held in self.held.items():
            if line not in self.set_aside:
                yield line, *held.values

    def may_end_in_total(self, chunk: Chunk, values: list[list[Value]]) -> bool:
        """Return whether the last row adds up all others, under a name such as "Ensemble".

        Among durations such as 7:30, nothing is added up, so there the label alone decides.
        """
        for index in self.amount_columns:
            last = values[index][-1]
            if not last or isinstance(last, str) or self.whole_table.counts[index] < 3:
                continue
            if math.isclose(2 * last, self.whole_table.totals[index]):
                return True
        return not self.amount_columns and bool(label_of(chunk.row(-1)))

    def add(self, values: list[list[Value]], block: Sums) -> None:
        """Add rows of data, given column by column, to their block and to the whole table."""
        for index in self.amount_columns:
            numbers = [value for value in values[index] if isinstance(value, (float, int))]
            total = sum(numbers)
            block.add(index, total, len(numbers))
            self.whole_table.add(index, total, len(numbers))

    def judge_held_rows(self) -> None:
        """Set aside the totals. Raise InputError where a row may just as well be data."""
        labels = [row.label for row in self.held.values() if row.label]
        categories = set(labels) if len(labels) > MAX_TOTALS else set()
        for line, row in self.held.items():
            verdict = max(
                self.compare(row, rows) for rows in (row.above, row.below, self.whole_table)
            )
            if len(labels) == 1 and row.above.counts.total() and row.below.counts.total():
                verdict = min(verdict, Verdict.MAYBE)  # a lone subtotal, or a firm named Total?
            follows_total = STATISTIC_LABEL.fullmatch(row.label) and line - 1 in self.set_aside

            if follows_total or verdict == Verdict.YES:
                self.set_aside[line] = row.cells
                self.doubtful.pop(line, None)
            elif verdict == Verdict.MAYBE and labels.count(row.label) == 1:
                raise InputError(
                    f"{self.place}, line {line}: {row.label[:40]!r} may be a total, or a row of "
                    "data. Delete the row, or rename it if it is data."
                )
            elif row.label:
                self.doubtful[line] = row.cells
                categories.add(row.label)
                # It is data, so it and the block above it belong to the block below it.
                self.add([[value] for value in row.values], row.below)
                for index in self.amount_columns:
                    row.below.add(index, row.above.totals[index], row.above.counts[index])

        # If some rows with a label do not add up, that label is a category of the data.
        for line in list(self.set_aside):
            if self.held[line].label in categories:
                self.doubtful[line] = self.set_aside.pop(line)

    def compare(self, row: HeldRow, others: Sums) -> Verdict:
        """Check whether the numbers of a row are the sums, or the means, of other rows."""
        matching = differing = may_match = 0
        for index in self.amount_columns:
            value, total, count = row.values[index], others.totals[index], others.counts[index]
            if not value or isinstance(value, str):
                continue
            # Each number was rounded to its last digit, so a labelled sum may be a little off.
            decimals = len(f"{value:.12g}".partition(".")[2])
            rounding = 10.0**-decimals / 2
            tolerance = min(rounding * (count + 1), abs(value) / 100) if row.label else 0
            is_sum = math.isclose(value, total, abs_tol=tolerance)
            is_mean = abs(value - total / max(1, count)) <= rounding + 1e-9
            column = self.columns[index]
            if is_mean if STATISTIC_LABEL.fullmatch(row.label) else is_sum:
                matching += 1
            elif value > total and column.has_gaps and others is self.whole_table:
                may_match += 1  # the total may include what the empty cells leave out
            elif not is_mean and column.unit != "%":
                differing += 1
        is_one_row = max(others.counts.values(), default=0) < 2
        if is_one_row and (differing or not row.label):
            return Verdict.NO  # two rows may be alike by chance
        if matching > differing:
            return Verdict.YES
        return Verdict.MAYBE if matching or may_match > differing else Verdict.NO


def label_of(cells: list[str]) -> str:
    """Return the cell that calls a row a total or an average, in lower case; or "".

    The label stands in one of the first cells; or anywhere, if the first cell is empty.
    """
    for label in map(str.lower, cells[:LABELLED_COLUMNS] if cells[0] else cells):
        if SUM_LABEL.search(label) or STATISTIC_LABEL.fullmatch(label):
            return label
    return ""


def possible_totals(chunk: Chunk) -> list[int]:
    """Return the positions of the rows that have a label, and of a last row with no name.

    A search for plain stems rules out nearly all rows, and is far quicker than the patterns.
    """
    positions = {position for position, cell in enumerate(chunk.columns[0]) if not cell}
    for cells in chunk.columns[:LABELLED_COLUMNS]:
        whole_column = "\n".join(cells).lower()
        for stem in STEMS:
            if stem in whole_column:
                positions |= {at for at, cell in enumerate(cells) if stem in cell.lower()}
    labelled = {position for position in positions if label_of(chunk.row(position))}
    last_row = chunk.row(-1)
    if chunk.is_last and not last_row[0] and not WORD.search("".join(last_row)):
        labelled.add(len(chunk.lines) - 1)
    return sorted(labelled)


def running_totals(values: list[Value]) -> list[int]:
    """Return the positions that add up the rows above them, as Q1 and Q2 do below their months."""
    rows_added = {}
    total, count = 0.0, 0
    for position, value in enumerate(values):
        if not value or isinstance(value, str):
            continue
        if count >= 2 and math.isclose(value, total):
            rows_added[position] = count
            total, count = 0.0, 0
        else:
            total, count = total + value, count + 1
    # One sum of two rows may be chance, as in 1, 2, 3.
    return list(rows_added) if sum(rows_added.values()) > 2 else []

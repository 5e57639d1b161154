"""Finding the rows of totals, which would double every sum. They have a label, and they add up."""

import math
import re
import sqlite3
from dataclasses import dataclass
from enum import IntEnum

from reactloop.base.errors import InputError
from reactloop.tables.cells import Row

MAX_TOTALS = 500  # if more rows have such a label, it is a category
LABELLED_COLUMNS = 3
SEARCHED_ROWS = 900  # for subtotals that have no label
SUM_WORDS = "total|totaal|totaux|sum|somme|gesamt|overall|razem|итого|всего|合计|合計"
MEAN_WORDS = "average|mean|avg|moyenne|mittelwert|durchschnitt"
# "Total sales", "Subtotals", "Zwischensumme", "All regions"
SUM_LABEL = re.compile(
    rf"\b(?:sub|ins|zwischen)?(?:{SUM_WORDS})(?:[aeis]|es|me|ergebnis|summe)?\b|\A\W*all\b"
)
STATISTIC_LABEL = re.compile(rf"\W*(?:{MEAN_WORDS}|median|minimum|maximum|count)\W*")
LABEL_STEMS = f"{SUM_WORDS}|{MEAN_WORDS}|median|minimum|maximum|count".split("|")
WORD = re.compile(r"[^\W\d]{4}")


class Verdict(IntEnum):
    """Is a row the total of some other rows?"""

    NO = 0
    MAYBE = 1
    YES = 2


def label_of(cells: list[str]) -> str:
    """Return the cell that calls a row a total or an average, in lower case; or "".

    The label stands in one of the first cells; or anywhere, if the first cell is empty.
    """
    searched = cells[:LABELLED_COLUMNS] if cells[0] else cells
    for cell in searched:
        label = cell.strip().lower()
        if SUM_LABEL.search(label) or STATISTIC_LABEL.fullmatch(label):
            return label
    return ""


def labelled_rows(chunk: list[Row], columns: list[tuple[str, ...]]) -> dict[int, list[str]]:
    """Return the rows of a chunk that have a label. `columns` has the same cells, by column.

    A search for plain stems rules out nearly all rows, and is far quicker than the patterns.
    """
    positions = set()
    if "" in columns[0]:
        positions = {position for position, cell in enumerate(columns[0]) if not cell}
    for column in columns[:LABELLED_COLUMNS]:
        whole_column = "\n".join(column).lower()
        for stem in LABEL_STEMS:
            if stem in whole_column:
                positions |= {at for at, cell in enumerate(column) if stem in cell.lower()}
    rows = (chunk[position] for position in positions)
    return {line: cells for line, cells in rows if label_of(cells)}


def numbers_only(column: str) -> str:
    """Return the SQL for a column's value, with NULL in place of a word."""
    return f"CASE WHEN typeof({column}) != 'text' THEN {column} END"


@dataclass(frozen=True)
class TotalsDetector:
    """Checks rows against the rest of a loaded table, whose row ids are the lines of its file."""

    db: sqlite3.Connection
    table: str  # in quotes
    columns: list[str]  # those that hold amounts, in quotes
    place: str

    def find_totals(self, rows: dict[int, list[str]]) -> tuple[list[int], list[int]]:
        """Return the lines that are totals, and the lines that only look like totals.

        `rows` has the labelled rows, and the table's first and last rows. Raise InputError if
        a labelled row adds up in part.
        """
        if not rows or not self.columns:
            return [], []
        labels = {line: label_of(rows[line]) for line in sorted(rows)}
        labelled = [line for line, label in labels.items() if label]
        if len(labelled) > MAX_TOTALS:
            return [], labelled
        first_line, last_line = min(rows), max(rows)

        totals: list[int] = []
        doubtful = []
        for line in sorted({*labelled, last_line}):
            label = labels[line]
            verdict = self.best_verdict(line, label, labelled, totals)
            if labelled == [line] and first_line < line < last_line:
                verdict = min(verdict, Verdict.MAYBE)  # a lone subtotal, or a firm named Total?
            is_unnamed = not rows[line][0].strip() and not WORD.search("".join(rows[line]))
            is_statistic_below_total = STATISTIC_LABEL.fullmatch(label) and line - 1 in totals

            if is_statistic_below_total or (verdict == Verdict.YES and (label or is_unnamed)):
                totals.append(line)
            elif verdict == Verdict.MAYBE and list(labels.values()).count(label) == 1:
                raise InputError(
                    f"{self.place}, line {line}: {label[:40]!r} may be a total, or a row of "
                    "data. Delete the row, or rename it if it is data."
                )
            elif label or verdict == Verdict.YES:
                doubtful.append(line)

        # If some rows with a label do not add up, that label is a category of the data.
        categories = {labels[line] for line in doubtful} - {""}
        doubtful += [line for line in totals if labels[line] in categories]
        return [line for line in totals if labels[line] not in categories], sorted(doubtful)

    def best_verdict(
        self, line: int, label: str, labelled: list[int], totals: list[int]
    ) -> Verdict:
        """Compare a row with the block above it, the block below it, and the whole table."""
        earlier = [other for other in labelled if other < line]
        later = [other for other in labelled if other > line]
        blocks = [(max(earlier, default=0), line), (line, min(later, default=math.inf))]
        # A grand total is the first labelled row, or one of the last three.
        if len(labelled) > 1 and (line == labelled[0] or line in labelled[-3:]):
            blocks.append((0, math.inf))
        left_out = [*totals, *later, line]
        return max(self.compare(line, label, start, end, left_out) for start, end in blocks)

    def compare(
        self, line: int, label: str, start: float, end: float, left_out: list[int]
    ) -> Verdict:
        """Check that each number of a row is the sum or mean of the rows between two lines."""
        matching = like_rates = too_high = 0
        for column in self.columns:
            number = numbers_only(column)
            (value,) = self.db.execute(
                f"SELECT {number} FROM {self.table} WHERE _rowid_ = ?", [line]
            ).fetchone()
            if not value:
                continue
            rows, count, total, least, most = self.db.execute(
                f"SELECT count(*), count(n), total(n), min(n), max(n) FROM (SELECT {number} AS n "
                f"FROM {self.table} WHERE _rowid_ > ? AND _rowid_ < ? "
                f"AND _rowid_ NOT IN ({', '.join(map(str, left_out))}))",
                [start, end],
            ).fetchone()
            fewest_rows = 1 if label and end == line else 2
            if count < fewest_rows:
                return Verdict.NO

            # Each number was rounded to its last digit, so a labelled sum may be a little off.
            decimals = len(f"{value:.12g}".partition(".")[2])
            rounding = 10.0**-decimals / 2
            tolerance = min(rounding * (count + 1), abs(value) / 100) if label else 0
            is_sum = math.isclose(value, total, abs_tol=tolerance)
            is_mean = abs(value - total / count) <= rounding + 1e-9
            is_as_labelled = is_mean if STATISTIC_LABEL.fullmatch(label) else is_sum

            if is_as_labelled:
                matching += 1
            elif label and rows > count and value > max(total, most):
                too_high += 1  # it may include the cells that are empty here
            elif label and least <= value <= most:
                if not is_mean:
                    like_rates += 1  # such as an overall percentage
            else:
                return Verdict.NO
        if matching > like_rates:
            return Verdict.YES
        return Verdict.MAYBE if matching or too_high else Verdict.NO

    def find_unlabelled_subtotals(self) -> set[int]:
        """Return the lines that add up the rows above them, as Q1 and Q2 do below their months.

        Only the first rows are searched. These lines stay in the table, and the user is told.
        """
        by_column = [self.running_totals(column) for column in self.columns]
        found = set()
        for subtotals in by_column:
            for line, rows_added in subtotals.items():
                # One such row may be chance, as in 1, 2, 3. So it needs more evidence.
                is_in_all_columns = all(line in others for others in by_column)
                if len(subtotals) > 1 or (rows_added > 2 and is_in_all_columns):
                    found.add(line)
        return found

    def running_totals(self, column: str) -> dict[int, int]:
        """Return the lines whose number is the sum of the block above, with that block's size."""
        rows = self.db.execute(
            f"SELECT _rowid_, {numbers_only(column)} FROM {self.table} "
            f"ORDER BY _rowid_ LIMIT {SEARCHED_ROWS}"
        )
        found = {}
        total, count = 0.0, 0
        for line, value in rows:
            if not value:
                continue
            if count >= 2 and math.isclose(value, total):
                found[line] = count
                total, count = 0.0, 0
            else:
                total, count = total + value, count + 1
        return found

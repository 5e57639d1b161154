"""Rows of totals would double every sum. They are told by a label, and by adding up."""

import math
import re
import sqlite3
from dataclasses import dataclass
from itertools import chain

from reactloop.base.errors import InputError
from reactloop.tables.cells import Row

MAX_TOTALS = 500  # more rows of that name are a category
SUMS = "total|totaal|totaux|sum|somme|gesamt|overall|razem|итого|всего|合计|合計"
MEANS = "average|mean|avg|moyenne|mittelwert|durchschnitt"
SUM = re.compile(rf"\b(?:sub|ins|zwischen)?(?:{SUMS})(?:[aeis]|es|me|ergebnis|summe)?\b|\A\W*all\b")
SUMMARY = re.compile(rf"\W*(?:{MEANS}|median|minimum|maximum|count)\W*")
STEMS = f"{SUMS}|{MEANS}|median|imum|count".split("|")
LABELLED_COLUMNS = 3
NO, MAYBE, YES = range(3)


def label_of(cells: list[str]) -> str:
    """It stands in one of the first cells; or anywhere, in a row that begins with an empty one."""
    lowered = (cell.strip().lower() for cell in cells[: LABELLED_COLUMNS if cells[0] else None])
    return next((cell for cell in lowered if SUM.search(cell) or SUMMARY.fullmatch(cell)), "")


def labelled(chunk: list[Row], columns: list[tuple[str, ...]]) -> dict[int, list[str]]:
    cells = list(chain(*columns[:LABELLED_COLUMNS]))
    text = "\n".join(cells).lower()
    found = {at for at, cell in enumerate(columns[0]) if not cell} if "" in columns[0] else set()
    if stems := [stem for stem in STEMS if stem in text]:  # far quicker than a pattern
        cells = list(map(str.lower, cells))
        found |= {at % len(chunk) for stem in stems for at, c in enumerate(cells) if stem in c}
    return dict(chunk[at] for at in found if label_of(chunk[at][1]))


@dataclass(frozen=True)
class Ledger:
    """A loaded table, whose row ids are the lines of its file."""

    db: sqlite3.Connection
    table: str
    numbers: list[str]  # the columns, in quotes
    place: str

    def find(self, rows: dict[int, list[str]]) -> tuple[list[int], list[int]]:
        """Of the labelled rows, the first and the last: the totals, and those that only seem so."""
        lines, labels = sorted(rows), {line: label_of(cells) for line, cells in rows.items()}
        marked = [line for line in lines if labels[line]]
        if len(marked) > MAX_TOTALS:
            return [], marked
        totals: list[int] = []
        seeming = []
        for line in [*marked, *({lines[-1]} - {*marked})]:
            above = max((other for other in marked if other < line), default=0)
            below = min((other for other in marked if other > line), default=math.inf)
            ranges = [(above, line), (line, below)]
            if line in (*marked[:1], *marked[-3:]) and len(marked) > 1:
                ranges.append((0, math.inf))
            left_out = [*totals, *(other for other in marked if other > line), line]
            verdict = max(self.judge(line, labels[line], *ends, left_out) for ends in ranges)
            if marked == [line] and lines[0] < line < lines[-1]:  # a lone subtotal, or a firm?
                verdict = min(verdict, MAYBE)
            is_bare = not rows[line][0].strip() and not re.search(
                r"[^\W\d]{4}", "".join(rows[line])
            )
            follows = SUMMARY.fullmatch(labels[line]) and line - 1 in totals
            if follows or (verdict == YES and (labels[line] or is_bare)):
                totals.append(line)
            elif verdict == MAYBE and [*labels.values()].count(labels[line] or "?") == 1:
                raise InputError(
                    f"{self.place}, line {line}: {labels[line][:40]!r} may be a total, or a row of "
                    "data. Delete the row, or rename it if it is data."
                )
            elif labels[line] or verdict == YES:
                seeming.append(line)
        # Where some rows of a name do not add up, that name is a category.
        kept = {labels[line] for line in seeming} - {""}
        seeming += [line for line in totals if labels[line] in kept]
        return [line for line in totals if labels[line] not in kept], sorted(seeming)

    def judge(self, line: int, label: str, start: float, end: float, left_out: list[int]) -> int:
        """Against the rows between two lines, each number must be their sum or their mean."""
        adding = rates = short = 0
        for column in self.numbers:
            (value,) = self.db.execute(
                f"SELECT {column} FROM {self.table} WHERE _rowid_ = ?", [line]
            ).fetchone()
            if not value:
                continue
            rows, count, total, least, most = self.db.execute(
                f"SELECT count(*), count({column}), total({column}), min({column}), max({column}) "
                f"FROM {self.table} WHERE _rowid_ > ? AND _rowid_ < ? "
                f"AND _rowid_ NOT IN ({', '.join(map(str, left_out))})",
                [start, end],
            ).fetchone()
            if count < (1 if label and end == line else 2):
                return NO
            digit = 10.0 ** -len(f"{value:.12g}".partition(".")[2])
            slack = min(digit * (count + 1) / 2, abs(value) / 100) if label else 0
            is_mean = abs(value - total / count) <= digit / 2 + 1e-9
            if is_mean if SUMMARY.fullmatch(label) else math.isclose(value, total, abs_tol=slack):
                adding += 1
            elif label and rows > count and value > max(total, most):  # cells were withheld
                short += 1
            elif label and least <= value <= most:
                rates += not is_mean
            else:
                return NO
        return YES if adding > rates else MAYBE if adding or short else NO

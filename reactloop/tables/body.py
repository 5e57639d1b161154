"""The rows of data below a header, without the comments among them and the notes after them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from reactloop.base.errors import InputError
from reactloop.tables.cells import REMARK, Row, Sheet, is_blank, is_rule
from reactloop.tables.header import VALUE_KINDS, Header, kind_of

CHUNK_ROWS = 1000
MAX_FOOTER_ROWS = 100
SENTENCE = re.compile(r"\S \S+ \S|: ")  # three words, or a label with a colon


@dataclass
class Body:
    """The rows of data in a sheet. They are read anew for each pass, which saves memory."""

    sheet: Sheet
    header: Header
    set_aside: dict[int, list[str]] = field(default_factory=dict)  # other rows, by their lines

    def chunks(self) -> Iterator[list[Row]]:
        """Yield the rows of data, about a thousand at a time. Each is as wide as the header."""
        rows = self.sheet.rows()
        waiting: list[Row] = []
        while more := list(islice(rows, CHUNK_ROWS)):
            waiting += more
            # The last rows wait for the next chunk, since they may turn out to be the footer.
            data = self.data_in(waiting[:-MAX_FOOTER_ROWS])
            waiting = waiting[-MAX_FOOTER_ROWS:]
            if data:
                yield data
        footer_start = self.footer_start(waiting)
        self.set_aside.update(waiting[footer_start:])
        data = self.data_in(waiting[:footer_start])
        if data:
            yield data

    @cached_property
    def first_rows(self) -> list[Row]:
        """The first chunk of rows."""
        return next(self.chunks(), [])

    def cells(self, column: int) -> Iterator[tuple[int, str]]:
        """Yield each cell of one column, with its line."""
        for chunk in self.chunks():
            for line, cells in chunk:
                yield line, cells[column].strip()

    def data_in(self, rows: list[Row]) -> list[Row]:
        """Return the rows that are data, and set the others aside."""
        names, last_header_line = self.header.names, self.header.last_line
        width = len(names)
        data = []
        for row in rows:
            line, cells = row
            if line <= last_header_line or cells == names:
                if line not in self.header.lines:
                    self.set_aside[line] = cells
            elif len(cells) == width and cells[0][:1] not in "#`-":
                data.append(row)  # nearly every row, so it is spared the slower tests
            elif self.is_remark(cells):
                self.set_aside[line] = cells
            elif is_blank(cells[width:]):
                data.append((line, (cells + [""] * width)[:width]))
            else:
                raise InputError(
                    f"{self.sheet.place}, line {line}: more cells than the header has. "
                    f'Put "quotes" around a cell that holds a {self.sheet.separator!r}.'
                )
        return data

    def is_remark(self, cells: list[str]) -> bool:
        """Return whether a row is a comment or a drawn line."""
        return is_rule(cells) or bool(REMARK.match(cells[0]) and self.lacks_data(cells))

    def lacks_data(self, cells: list[str]) -> bool:
        """Return whether a row has no value after its first cell; or, among words, no word."""
        if self.header.value_columns or len(cells) != len(self.header.names):
            return VALUE_KINDS.isdisjoint(kind_of(cell) for cell in cells[1:])
        return is_blank(cells[1:])

    def footer_start(self, rows: list[Row]) -> int:
        """Return the position at which the footnotes begin among the last rows.

        Of the last rows that lack data, the first that is clearly a note begins the footer.
        """
        start = len(rows)
        for position in reversed(range(len(rows))):
            line, cells = rows[position]
            is_credit = self.is_credit(cells)
            if line <= self.header.last_line or not (is_credit or self.lacks_data(cells)):
                break
            is_after_gap = line - rows[position - 1][0] > 1
            if is_credit or self.is_remark(cells) or self.is_footnote(cells, is_after_gap):
                start = position
        return start

    def is_credit(self, cells: list[str]) -> bool:
        """Return whether a row is like "Source: ONS, 2024", whose year is not data."""
        remark = REMARK.match(cells[0])
        if not remark or not remark[0].endswith(":"):
            return False
        return bool(self.header.value_columns) and kind_of(cells[-1]) != "number"

    def is_footnote(self, cells: list[str], is_after_gap: bool) -> bool:
        """Return whether a row is a sentence that stands apart, or words far below values."""
        first = cells[0]
        if is_after_gap and ": " in first:
            return True
        if not is_blank(cells[1:]) or kind_of(first) != "word":
            return False
        is_sentence = bool(SENTENCE.search(first))
        is_below_values = 0 in self.header.value_columns
        if len(self.header.names) == 1:
            return is_sentence and is_below_values and is_after_gap
        if is_below_values:
            return is_sentence or is_after_gap
        stands_apart = is_after_gap or len(cells) == 1 or first.endswith(".") or ": " in first
        return is_sentence and stands_apart

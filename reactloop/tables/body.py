"""The rows of data below a header, without the comments among them and the notes after them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from reactloop.base.errors import InputError
from reactloop.tables.cells import REMARK, Row, Sheet, is_rule
from reactloop.tables.header import VALUES, Header, kind_of

CHUNK, MAX_FOOTER_ROWS = 1000, 100
SENTENCE = re.compile(r"\S \S+ \S|: ")


@dataclass
class Body:
    sheet: Sheet
    header: Header
    aside: dict[int, list[str]] = field(default_factory=dict)  # the rows left out, by their lines

    def chunks(self) -> Iterator[list[Row]]:
        """The rows, each as wide as the header."""
        rows, held = self.sheet.rows(), []
        while more := list(islice(rows, CHUNK)):
            held += more
            if ready := self.data_in(held[:-MAX_FOOTER_ROWS]):
                yield ready
            held = held[-MAX_FOOTER_ROWS:]
        end = self.footer_in(held)
        self.aside.update(held[end:])
        yield from filter(None, [self.data_in(held[:end])])

    @cached_property
    def first_rows(self) -> list[Row]:
        return next(self.chunks(), [])

    def cells(self, column: int) -> Iterator[tuple[int, str]]:
        return ((line, row[column].strip()) for chunk in self.chunks() for line, row in chunk)

    def data_in(self, rows: list[Row]) -> list[Row]:
        data, names, start = [], self.header.cells, self.header.last_line
        width = len(names)
        for row in rows:
            line, cells = row
            if len(cells) != width or cells[0][:1] in "#`-" or cells == names or line <= start:
                if line <= start or cells == names or self.is_remark(cells):
                    if line != self.header.line:
                        self.aside[line] = cells
                    continue
                if "".join(cells[width:]).strip():
                    raise InputError(
                        f"{self.sheet.place}, line {line}: more cells than the header has. "
                        f'Put "quotes" around a cell that holds a {self.sheet.separator!r}.'
                    )
                row = line, (cells + [""] * width)[:width]
            data.append(row)
        return data

    def is_remark(self, cells: list[str]) -> bool:
        return is_rule(cells) or bool(REMARK.match(cells[0]) and self.lacks_data(cells))

    def lacks_data(self, cells: list[str]) -> bool:
        """Beyond its first cell it has no value; or nothing, in a table of words."""
        if self.header.typed or len(cells) != len(self.header.cells):
            return not VALUES & set(map(kind_of, cells[1:]))
        return not "".join(cells[1:]).strip()

    def footer_in(self, rows: list[Row]) -> int:
        """Among the last rows that lack data, the first that is clearly a note begins it."""
        end = len(rows)
        for at in reversed(range(len(rows))):
            line, cells = rows[at]
            is_named = (remark := REMARK.match(cells[0])) and remark[0].endswith(":")  # Source:
            is_credit = is_named and kind_of(cells[-1]) != "number" and self.header.typed
            if line <= self.header.last_line or not (is_credit or self.lacks_data(cells)):
                break
            if (
                is_credit
                or self.is_remark(cells)
                or self.is_note(cells, line - rows[at - 1][0] > 1)
            ):
                end = at
        return end

    def is_note(self, cells: list[str], is_after_gap: bool) -> bool:
        """Words under a column of values, or a sentence that stands apart."""
        if is_after_gap and ": " in cells[0]:
            return True
        if "".join(cells[1:]).strip() or kind_of(cells[0]) != "word":
            return False
        if len(self.header.cells) == 1:
            return bool(self.header.typed and is_after_gap and SENTENCE.search(cells[0]))
        is_apart = is_after_gap or len(cells) == 1 or cells[0].endswith(".") or ": " in cells[0]
        return 0 in self.header.typed or bool(is_apart and SENTENCE.search(cells[0]))

"""How the cells of one column become the values that are stored."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ColumnFormat:
    """A column's type and unit, and how its cells are converted. The default is plain text."""

    sql_type: str = "TEXT"
    unit: str = ""
    convert: Callable[[str], str] | None = None  # None if the cells are right as they are
    missing_marks: frozenset[str] = frozenset()  # these become NULL, as an empty cell does
    # Set if some cells may stay as they were written, among converted "numbers" or "dates"
    text_among: Literal["numbers", "dates"] | None = None
    notes: tuple[str, ...] = ()  # what the user should know

    def values(self, cells: Iterable[str]) -> list[str | None]:
        """Return the value to store for each cell. SQLite itself turns "12" into a number."""
        stripped = list(map(str.strip, cells))
        changed: dict[str, str | None] = dict.fromkeys(["", *self.missing_marks])
        if self.convert:
            changed |= {cell: self.convert(cell) for cell in set(stripped) - changed.keys()}
        # This is changed.get(cell, cell) for each cell. With map, a large file loads much faster.
        return list(map(changed.get, stripped, stripped))

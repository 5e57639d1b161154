"""The rows of a CSV file, as spreadsheets save it and as people type it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice

from reactloop.base.errors import InputError
from reactloop.base.files import MAX_FILE_BYTES
from reactloop.base.text import shorten

SEPARATORS = "\t;,|"  # if two fit equally well, the earlier one wins
SAMPLED_LINES = 200
LETTER = re.compile(r"[^\W\d]")
# A Markdown fence such as ```csv, or a line under a header such as ---+---
RULE = re.compile(r"(?:```|~~~)\w*|[-+=:]*(?:---|===)[-+=:]*")
# How a comment or a footnote begins
REMARK = re.compile(
    r"#+(?: |\Z)|\*+ ?\w|©"  # "# checked", "* provisional"
    r"|\(\d+ rows?(?: affected)?\)|\[\d+ rows x"  # what SQL clients and pandas print last
    r"|(?:(?:data )?sources?|(?:foot)?notes?|quelle|fuente|fonte|last updated) ?\d* ?(?::|\Z)",
    re.IGNORECASE,
)
# About 50,000 characters, and then the rest of that line
BLOCK_OF_LINES = re.compile(r"(?s:.{1,50000}).*\n?")

Row = tuple[int, list[str]]  # the number of its first line, and its cells


@dataclass(frozen=True)
class Sheet:
    """One table as CSV text, from a CSV file or from a sheet of a workbook."""

    place: str  # how a message names it: "sales.xlsx, sheet March"
    text: str
    separator: str
    # For each line of a workbook, the columns that repeat a merged cell to their left
    merged_across: dict[int, set[int]] = field(default_factory=dict)
    notes: Sequence[str] = ()  # what the user should know about the way it was read
    refusal: str = ""  # why its rows cannot be trusted

    def rows(self) -> Iterator[Row]:
        """Yield each row that is not empty. Raise InputError if the sheet cannot be read."""
        if self.refusal:
            raise InputError(self.refusal)
        csv.field_size_limit(MAX_FILE_BYTES)
        read_csv = partial(csv.reader, delimiter=self.separator, skipinitialspace=True)
        reader = read_csv(lines(self.text))
        unchecked_lines = lines(self.text)
        start = end = checked = 0
        try:
            for cells in reader:
                start, end = end, reader.line_num
                # A row of several lines may come from a quote that was left open. Only such a
                # row is read again strictly, since strict reading refuses harmless stray quotes.
                if end - start > 1:
                    its_lines = islice(unchecked_lines, start - checked, end - checked)
                    list(read_csv(its_lines, strict=True))
                    checked = end
                if cells and (cells[0].strip() or not is_blank(cells)):
                    yield start + 1, cells
        except csv.Error as error:
            raise InputError(
                f"{self.place}, line {start + 1}: a quote is left open ({error}). "
                "Close it at the cell's end, and write each quote inside the cell twice."
            ) from None


def as_typed(text: str) -> str:
    """Return text with the characters that someone would type to search for it.

    macOS stores é as an e and an accent, and text from the web has no-break spaces.
    """
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\u202f", " ")


def lines(text: str) -> Iterator[str]:
    """Yield the lines of a text, without the memory that a list of them all would take."""
    return chain.from_iterable(io.StringIO(block[0]) for block in BLOCK_OF_LINES.finditer(text))


def separator_of(text: str) -> str:
    """Return the separator that gives the most rows of equal width.

    A file of a single column gets a tab, which splits nothing.
    """
    first_lines = islice(lines(text), SAMPLED_LINES)
    sample = [line for line in first_lines if line.strip() and not line.startswith("# ")]
    equal_rows = {separator: count_equal_rows(sample, separator) for separator in SEPARATORS}
    best = max(SEPARATORS, key=lambda separator: equal_rows[separator])
    if sample and best in sample[0]:
        return best
    # The first line is a title, or the name of a single column of numbers such as 1,5.
    separates_words = any(best in line and LETTER.search(line) for line in sample)
    is_common = equal_rows[best] > max(1, len(sample) / 5)
    return best if separates_words and is_common else "\t"


def count_equal_rows(sample: list[str], separator: str) -> int:
    """Return how many rows have the most common width, among the rows of several cells."""
    try:
        widths = Counter(len(cells) for cells in csv.reader(sample, delimiter=separator))
    except csv.Error:
        return 0
    return max((rows for width, rows in widths.items() if width > 1), default=0)


def is_rule(cells: list[str]) -> bool:
    """Return whether a row is only a drawn line or a Markdown fence."""
    return bool(RULE.fullmatch("".join(cell.strip() for cell in cells)))


def is_blank(cells: list[str]) -> bool:
    """Return whether all of these cells are empty."""
    return not "".join(cells).strip()


def list_rows(rows: dict[int, list[str]]) -> str:
    """Return rows for a message, as "line 5 (Total 159), line 6 (Source: ONS)"."""
    return short_list([f"line {n} ({shorten(' '.join(rows[n]), 40)})" for n in sorted(rows)])


def short_list(items: list[str], limit: int = 12) -> str:
    """Join items with commas. A long list keeps both ends, where the titles and totals are."""
    if len(items) > limit:
        half = limit // 2
        items = [*items[:half], f"{len(items) - limit:,} more", *items[-half:]]
    return ", ".join(items)

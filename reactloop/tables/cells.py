"""The rows of a CSV file, as spreadsheets save it and as people type it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from reactloop.base.errors import InputError
from reactloop.base.files import MAX_FILE_BYTES

SEPARATORS = "\t;,|"
RULE = re.compile(r"(?:```|~~~)\w*|[-+=:]*(?:---|===)[-+=:]*")  # a fence, or a line under a header
REMARK = re.compile(
    r"#+(?: |\Z)|\*+ ?\w|©|\(\d+ rows?(?: affected)?\)|\[\d+ rows x"
    r"|(?:(?:data )?sources?|(?:foot)?notes?|quelle|fuente|fonte|last updated) ?\d* ?(?::|\Z)",
    re.IGNORECASE,
)
Row = tuple[int, list[str]]  # the number of its first line, and its cells


@dataclass(frozen=True)
class Sheet:
    place: str  # how a message names it
    text: str
    separator: str

    def rows(self, skipped: int = 0) -> Iterator[Row]:
        """Each row that is not empty, below the `skipped` lines."""
        csv.field_size_limit(MAX_FILE_BYTES)
        parse = partial(csv.reader, delimiter=self.separator, skipinitialspace=True)
        reader = parse(islice(lines(self.text), skipped, None))
        again, checked, end = lines(self.text), 0, skipped
        try:
            for cells in reader:
                start, end = end, skipped + reader.line_num
                if end - start > 1:  # a quote that was left open may have swallowed lines
                    list(parse(islice(again, start - checked, end - checked), strict=True))
                    checked = end
                if "".join(cells).strip():
                    yield start + 1, cells
        except csv.Error as error:
            raise InputError(
                f"{self.place}, line {start + 1}: a quote is left open ({error}). "
                "Close it at the cell's end, and write each quote inside the cell twice."
            ) from None


def lines(text: str) -> Iterator[str]:
    """A block at a time, since a list of all the lines takes several times the text's memory."""
    blocks = re.finditer(r"(?s:.{1,50000}).*\n?", text)
    return chain.from_iterable(io.StringIO(block[0]) for block in blocks)


def separator_of(text: str) -> str:
    """The one that parts the most rows alike. A single column gets a tab, which parts nothing."""
    sample = [line for line in islice(lines(text), 200) if line.strip() and line[:2] != "# "]
    found = [(0, 0, "\t")]
    for rank, separator in enumerate(SEPARATORS):
        with suppress(csv.Error):
            widths = Counter(map(len, csv.reader(sample, delimiter=separator)))
            found += [(rows, -rank, separator) for width, rows in widths.items() if width > 1]
    rows, _, separator = max(found)
    worded = [line for line in sample if separator in line and re.search(r"[^\W\d]", line)]
    is_common = rows > max(1, len(sample) / 5)
    return separator if sample and (separator in sample[0] or (worded and is_common)) else "\t"


def is_rule(cells: list[str]) -> bool:
    return bool(RULE.fullmatch("".join(map(str.strip, cells))))

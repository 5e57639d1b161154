"""What each column holds, counted over all of its cells.

A cell is judged by its shape, in which each digit is a 9: $1,250.75 has the shape $9,999.99.
A million amounts have only a few shapes, so each slow test runs only a few times.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from reactloop.base.errors import InputError
from reactloop.base.text import shorten
from reactloop.tables import amounts
from reactloop.tables.amounts import Amount
from reactloop.tables.body import Body

MAX_SHAPES = 3000  # a column that has more is text
TO_NINES = bytes.maketrans(b"12345678", b"99999999")
ZERO_AFTER_DIGIT = re.compile(rb"0(?<=\d0)")
DIGIT = re.compile(r"(?<!#DIV/)\d")  # the 0 of Excel's #DIV/0! does not count
# A column stays text if its name matches a key, and one of its cells matches that key's value.
# The cell matters, since a column "phone" may also hold a monthly cost.
TEXT_BY_NAME = {
    r"\(text\)\Z": "",
    r"\b(?:version|ip)\b": r"\.",
    r"(?:phone|\btel|\bfax)\W*(?:number|no|nr|\d)?\W*\Z": r"(?:\d[- ]?){7}",
}
# "9 Days" or "900 sq ft", but not "9th"
WITH_SUFFIX = re.compile(r"(?P<number>.*\d) ?(?P<suffix>(?!st|th)[^\W\d_]{1,6}(?: [a-z]{1,3})?)")


@dataclass(frozen=True)
class ColumnProfile:
    """What one column holds."""

    body: Body
    index: int
    shapes: Counter[str]  # of the cells that have a digit
    words: Counter[str]  # the other cells, empty cells among them
    numbers: dict[str, Amount]  # the shapes that are amounts

    @property
    def name(self) -> str:
        """The column's name, for a message."""
        return shorten(self.body.header.names[self.index], 40) or str(self.index + 1)

    @property
    def missing_marks(self) -> frozenset[str]:
        """Its cells that stand for no value, such as "" and "n/a"."""
        return frozenset(word for word in self.words if amounts.MISSING.fullmatch(word))

    @property
    def real_words(self) -> set[str]:
        """Its cells that have no digit but do mean something, such as "Lobby"."""
        return set(self.words) - self.missing_marks

    def count(self, shapes: Iterable[str]) -> int:
        """Return how many cells have one of these shapes."""
        return sum(self.shapes[shape] for shape in shapes)

    def is_mostly(self, shapes: Iterable[str]) -> bool:
        """Return whether most of the cells that hold something have one of these shapes."""
        matching = self.count(shapes)
        others = self.shapes.total() - matching
        words = self.real_words
        if len(words) == 1:
            others += 1  # a single word, such as "closed", counts once however often it stands
        else:
            others += sum(self.words[word] for word in words)
        return matching > others

    def first_cell(self, shapes: Iterable[str]) -> tuple[int, str]:
        """Return the line and the text of the first cell that has one of these shapes."""
        wanted = set(shapes)
        cells = self.body.cells(self.index)
        return next((line, cell) for line, cell in cells if shape_of(cell) in wanted)

    def error(self, line: int, problem: str) -> InputError:
        """Return the error that refuses the table because of a cell in this column."""
        return InputError(
            f"{self.body.sheet.place}, line {line}, column {self.name}: {problem} "
            'Or end the column\'s name in "(text)", to keep its cells as they are.'
        )


def shape_of(cell: str) -> str:
    """Return the cell with a 9 for each digit. A leading zero stays, since it marks a code."""
    return ZERO_AFTER_DIGIT.sub(b"9", cell.encode().translate(TO_NINES)).decode().strip()


def count_shapes(cells: Iterable[str]) -> Counter[str]:
    """Count the shapes of many cells. This is `shape_of` for all at once, which is far quicker."""
    with_zeros = Counter("\0".join(cells).encode().translate(TO_NINES).split(b"\0"))
    shapes = ZERO_AFTER_DIGIT.sub(b"9", b"\0".join(with_zeros)).decode().split("\0")
    counts: Counter[str] = Counter()
    for shape, count in zip(shapes, with_zeros.values(), strict=True):
        counts[shape.strip()] += count
    return counts


def profile_columns(body: Body) -> list[ColumnProfile]:
    """Read a table once, and return the profile of each column."""
    counters: list[Counter[str]] = [Counter() for _ in body.header.names]
    for chunk in body.chunks():
        columns = zip(*(cells for _, cells in chunk), strict=True)
        for counter, column in zip(counters, columns, strict=True):
            if len(counter) <= MAX_SHAPES:
                counter.update(count_shapes(column))
    return [make_profile(body, index, counter) for index, counter in enumerate(counters)]


def make_profile(body: Body, index: int, counts: Counter[str]) -> ColumnProfile:
    """Sort a column's shapes into numbers and words. A column that must be text gets none."""
    if len(counts) > MAX_SHAPES or is_text_by_name(body.header.names[index], counts):
        return ColumnProfile(body, index, Counter(), Counter(), {})
    with_digit = {shape for shape in counts if DIGIT.search(shape)}
    parsed = {shape: amounts.parse(shape) for shape in counts}
    numbers = {shape: amount for shape, amount in parsed.items() if amount}
    if not numbers:
        numbers = amounts_with_shared_suffix(with_digit)
    shapes = Counter({shape: counts[shape] for shape in with_digit | set(numbers)})
    return ColumnProfile(body, index, shapes, counts - shapes, numbers)


def is_text_by_name(name: str, shapes: Iterable[str]) -> bool:
    """Return whether a column's name says that its digits are not amounts."""
    name = name.lower().replace("_", " ")
    return any(
        re.search(name_pattern, name) and any(re.search(cell_pattern, shape) for shape in shapes)
        for name_pattern, cell_pattern in TEXT_BY_NAME.items()
    )


def amounts_with_shared_suffix(shapes: set[str]) -> dict[str, Amount]:
    """Return the shapes as amounts, if the same short unit follows each: 9 Days, $9B."""
    numbers = {}
    suffixes = set()
    for shape in shapes:
        found = WITH_SUFFIX.fullmatch(shape)
        if not found:
            return {}
        amount, suffix = amounts.parse(found["number"]), found["suffix"]
        suffixes.add(suffix)
        is_like_code = " " not in shape and not suffix.islower() and len(suffix) <= 2  # 12B
        if amount and (amount.unit or not is_like_code):
            numbers[shape] = replace(amount, unit=f"{amount.unit} {suffix}".strip())
    return numbers if len(suffixes) == 1 else {}

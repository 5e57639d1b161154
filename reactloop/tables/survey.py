"""What each column holds, counted over all of its cells.

Cells are judged by their shapes, such as $9,999.99, of which a million amounts have only a few.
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
NINES = bytes.maketrans(b"12345678", b"9" * 8)
# Names that make a column text, if it has such a cell: "phone" may also be a monthly cost.
TEXT_BY_NAME = {
    r"\(text\)\Z": "",
    r"\b(?:version|ip)\b": r"\.",
    r"(?:phone|\btel|\bfax)\W*(?:number|no|nr|\d)?\W*\Z": r"(?:\d[- ]?){7}",
}
SUFFIXED = re.compile(r"(.*\d) ?((?!st|th)[^\W\d_]{1,6}(?: [a-z]{1,3})?)")
Shapes = Counter[str]


@dataclass(frozen=True)
class Survey:
    """What one column holds."""

    body: Body
    at: int
    shapes: Shapes  # of the cells that have a digit
    words: Shapes  # the other cells
    numbers: dict[str, Amount]

    @property
    def name(self) -> str:
        return shorten(self.body.header.cells[self.at], 40) or str(self.at + 1)

    def is_mostly(self, values: Iterable[str]) -> bool:
        """Marks for no value do not count, and nor does one word that stands among many values."""
        count = sum(self.shapes[shape] for shape in values)
        words = [n for word, n in self.words.items() if not amounts.MISSING.fullmatch(word)]
        return count > self.shapes.total() - count + (sum(words) if words[1:] else len(words))

    def first(self, shapes: Iterable[str]) -> tuple[int, str]:
        wanted, cells = set(shapes), self.body.cells(self.at)
        return next((line, cell) for line, cell in cells if wanted & set(shapes_of([cell])))

    def refusal(self, line: int, cell: str, fault: str) -> InputError:
        """The cell takes the place of {} in `fault`."""
        return InputError(
            f"{self.body.sheet.place}, line {line}, column {self.name}: "
            f"{fault.format(repr(shorten(cell, 40)))}. "
            'Or end the column\'s name in "(text)", to keep it as it is.'
        )


def shapes_of(cells: Iterable[str]) -> Shapes:
    """Each digit becomes 9, but for a leading zero."""
    rough = Counter("\0".join(cells).encode().translate(NINES).split(b"\0"))
    exact = re.sub(rb"0(?<=\d0)", b"9", b"\0".join(rough)).decode().split("\0")
    shapes: Shapes = Counter()
    for shape, count in zip(exact, rough.values(), strict=True):
        shapes[shape.strip()] += count
    return shapes


def surveys(body: Body) -> list[Survey]:
    tallies: list[Shapes] = [Counter() for _ in body.header.cells]
    for chunk in body.chunks():
        columns = zip(*(row for _, row in chunk), strict=True)
        for tally, column in zip(tallies, columns, strict=True):
            if len(tally) <= MAX_SHAPES:
                tally.update(shapes_of(column))
    return [sorted_out(body, at, tally) for at, tally in enumerate(tallies)]


def sorted_out(body: Body, at: int, tally: Shapes) -> Survey:
    name = body.header.cells[at].lower().replace("_", " ")
    telling = [cell for named, cell in TEXT_BY_NAME.items() if re.search(named, name)]
    if len(tally) > MAX_SHAPES or any(
        re.search(cell, shape) for cell in telling for shape in tally
    ):
        tally = Counter()
    numbers = {shape: amount for shape in tally if (amount := amounts.parse(shape))}
    has_digit = {shape for shape in tally if re.search(r"(?<!#DIV/)\d", shape)}
    numbers = numbers or with_one_unit(has_digit)
    shapes = Counter({shape: tally[shape] for shape in has_digit | set(numbers)})
    return Survey(body, at, shapes, tally - shapes, numbers)


def with_one_unit(shapes: set[str]) -> dict[str, Amount]:
    """Whatever short words follow every number are a unit too: 9 Days, 900 sq ft, $9B."""
    parts = {shape: SUFFIXED.fullmatch(shape) for shape in shapes}
    found = {s: (amounts.parse(part[1]), part[2]) for s, part in parts.items() if part}
    if len(found) < len(shapes) or len({unit for _, unit in found.values()}) != 1:
        return {}
    return {
        shape: replace(amount, unit=f"{amount.unit} {unit}".strip())
        for shape, (amount, unit) in found.items()
        if amount and (amount.unit or " " in shape or unit.islower() or unit[2:])  # 12B is a code
    }

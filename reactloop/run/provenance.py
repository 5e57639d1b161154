"""Where did that number come from? Finds the numbers that no source holds."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from difflib import get_close_matches

from reactloop.base.numbers import NUMBER, rounding, value_of, values

LIST_MARKER = re.compile(r"^[ \t]*+\d{1,2}[.)] ", re.MULTILINE)
WITH_COMMAS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3}){2,5}(?!,?\d)")  # 7,250,300
BARE = re.compile(r"(?<![\w.])\d{6,19}(?<!00)(?!\w)")  # 7250301; final zeros may be rounding
MOST_CHECKED = 50  # of one argument's numbers, since each is compared with every source's


def unsourced(answer: str, sources: Iterable[str]) -> list[str]:
    """Rounding is allowed for: 6.7066 is a source of 6.7, and 14,101,583 of 14 million."""
    numbers = list(NUMBER.finditer(LIST_MARKER.sub("", answer)))
    known = sorted(value for text in sources for value in values(text)) if numbers else []
    missing = []
    for number in numbers:
        value, margin = value_of(number), rounding(number)
        scales = (1, 0.01) if number["percent"] else (1,)
        if not any(near(known, value * scale, margin * scale) for scale in scales):
            missing.append(number[0])
    return list(dict.fromkeys(missing))


def miscopied(argument: str | None, sources: list[str]) -> str | None:
    """The argument as it was surely meant, if a number in it is a source's with a slip.

    A model reads 7,250,301 as 7|,|250|,|301 and writes 7250301 as 725|030|1, which is hard.
    """
    if not argument or not BARE.search(argument):
        return None
    text = "\n".join(sources)
    given = {number.replace(",", ""): number for number in WITH_COMMAS.findall(text)}
    plain = text.replace(",", "")

    def meant(number: re.Match[str]) -> str:
        alike = [digits for digits in given if digits[:2] == number[0][:2]]
        close = [] if number[0] in plain else get_close_matches(number[0], alike, 1, 0.75)
        return given[close[0]] if close else number[0]

    mended = BARE.sub(meant, argument, MOST_CHECKED)
    return mended if mended != argument else None


def near(known: list[float], value: float, margin: float) -> bool:
    at = bisect_left(known, value - margin)
    return at < len(known) and known[at] <= value + margin

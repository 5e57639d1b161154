"""Where did that number come from? Finds the numbers that no source holds."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from difflib import get_close_matches

SCALES = {"thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()
NUMBER = re.compile(
    r"(?<![\d.])(?P<digits>\d{1,3}(?:[,_ \u00a0\u202f]\d{3}(?!\d))++(?:\.\d++)?"
    r"|\d++(?:\.\d++)?|\.\d++)"
    rf"(?P<exponent>e[-+]?\d{{1,2}}\b)?(?:[ -]?(?P<scale>{'|'.join(SCALES)})\b)?"
    r"(?P<percent> ?(?:%|per ?cent))?",
    re.IGNORECASE,
)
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


def values(text: str) -> Iterable[float]:
    for number in NUMBER.finditer(text):
        yield value_of(number)
        if re.search(r"[, ]", number["digits"]):  # it may be a list, such as 318,246,905
            yield from map(float, re.findall(r"[\d.]+", number["digits"]))
        if number["scale"]:
            yield value_of(number) / factor(number)
        if number["percent"]:
            yield value_of(number) / 100
    yield from (WORDS.index(word) for word in set(re.findall(r"[a-z]+", text.lower())) & set(WORDS))


def factor(number: re.Match[str]) -> float:
    return float("1" + (number["exponent"] or "")) * SCALES.get((number["scale"] or "").lower(), 1)


def value_of(number: re.Match[str]) -> float:
    return float(re.sub(r"[^\d.]", "", number["digits"])) * factor(number)


def rounding(number: re.Match[str]) -> float:
    """Half of the last digit. Final zeros may be rounding too, but not by more than 5%."""
    whole, _, decimals = re.sub(r"[^\d.]", "", number["digits"]).partition(".")
    zeros = min(len(whole) - len(whole.rstrip("0")), 30)
    last_digit = 10.0 ** -len(decimals) if decimals else max(1, min(10.0**zeros, float(whole) / 10))
    return last_digit / 2 * factor(number) * 1.000001


def near(known: list[float], value: float, margin: float) -> bool:
    at = bisect_left(known, value - margin)
    return at < len(known) and known[at] <= value + margin

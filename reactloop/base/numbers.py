"""The numbers that a text holds, and how exactly it gives each."""

import re
from collections.abc import Iterable

SCALES = {"thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()
NUMBER = re.compile(
    r"(?<![\d.])(?P<digits>\d{1,3}(?:[,_ \u00a0\u202f]\d{3}(?!\d))++(?:\.\d++)?"
    r"|\d++(?:\.\d++)?|\.\d++)"
    rf"(?P<exponent>e[-+]?\d{{1,2}}\b)?(?:[ -]?(?P<scale>{'|'.join(SCALES)})\b)?"
    r"(?P<percent> ?(?:%|per ?cent))?",
    re.IGNORECASE,
)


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

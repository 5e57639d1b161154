"""Finding the numbers in a text, and how exactly the text gives each.

English writes 14,101.5 where French or German writes 14.101,5. There is a pattern for each way.
"""

import re
from collections.abc import Iterator

SCALES = {"thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
OTHER_SCALES = {
    **dict.fromkeys("mille mil tausend".split(), 1e3),
    **dict.fromkeys("millions millionen mio millón millones milione milioni".split(), 1e6),
    **dict.fromkeys("milhão milhões miljoen".split(), 1e6),
    **dict.fromkeys("milliard milliards milliarde milliarden mrd miliardo miliardi".split(), 1e9),
    **dict.fromkeys(["mil millones", "bilhão", "bilhões", "miljard"], 1e9),
}
ALL_SCALES = SCALES | OTHER_SCALES
WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()

# Both patterns have the groups digits, exponent, scale and percent.
NUMBER = re.compile(
    rf"""
    (?<![\d.])
    (?P<digits>
        \d{{1,3}} (?:[,_ \u00a0\u202f]\d{{3}}(?!\d))++ (?:\.\d++)?      # 14,101,583.5
      | \d++ (?:\.\d++)?                                                # 6.71
      | \.\d++                                                          # .5
    )
    (?P<exponent> e[-+]?\d{{1,2}}\b )?
    (?: [ -]? (?P<scale> {"|".join(SCALES)} ) \b )?
    (?P<percent> [ ]? (?:%|per[ ]?cent) )?
    """,
    re.IGNORECASE | re.VERBOSE,
)
# The longest comes first, so that "mil millones" is not read as "mil".
ANY_SCALE = "|".join(re.escape(word) for word in sorted(ALL_SCALES, key=len, reverse=True))
DECIMAL_COMMA_NUMBER = re.compile(
    rf"""
    (?<!\d) (?<!\d[.,])
    (?P<digits>
        (?: [1-9]\d{{0,2}} (?:[.'’ \u00a0\u202f]\d{{3}}(?!\d))++ | \d++ )   # 14.101.583
        (?: ,\d++ )?+                                                       # ,71
    )
    (?![.,]\d)                                                              # not a part of 6.71
    (?P<exponent> e[-+]?\d{{1,2}}\b )?
    (?: [ \u00a0\u202f]? (?P<scale> {ANY_SCALE} ) \b )?
    (?P<percent> [ \u00a0\u202f]? (?:%|pour[ ]?cent|prozent|por[ ]ciento) )?
    """,
    re.IGNORECASE | re.VERBOSE,
)


def values(text: str) -> Iterator[float]:
    """Yield every value that an English text may be said to give, also in words up to twelve."""
    for number in NUMBER.finditer(text):
        yield from readings_of(number)
        if re.search(r"[, ]", number["digits"]):  # it may be a list, such as 318,246,905
            for part in re.findall(r"[\d.]+", number["digits"]):
                yield float(part)
    words = set(re.findall(r"[a-z]+", text.lower()))
    for value, word in enumerate(WORDS):
        if word in words:
            yield value


def decimal_comma_values(text: str) -> Iterator[float]:
    """Yield every value that a text gives if its comma is the decimal mark."""
    for number in DECIMAL_COMMA_NUMBER.finditer(text):
        yield from readings_of(number)


def readings_of(number: re.Match[str]) -> Iterator[float]:
    """Yield a number's value. "14 million" also gives 14, and "25%" also gives 0.25."""
    value = value_of(number)
    yield value
    if number["scale"]:
        yield value / factor(number)
    if number["percent"]:
        yield value / 100


def plain_digits(number: re.Match[str]) -> str:
    """Return a number's digits as Python writes them, such as "14101.5"."""
    if number.re is DECIMAL_COMMA_NUMBER:
        return re.sub(r"[^\d,]", "", number["digits"]).replace(",", ".")
    return re.sub(r"[^\d.]", "", number["digits"])


def factor(number: re.Match[str]) -> float:
    """Return what a number's exponent and scale word multiply its digits by."""
    power_of_ten = float("1" + (number["exponent"] or ""))
    scale_word = (number["scale"] or "").lower()
    return power_of_ten * ALL_SCALES.get(scale_word, 1)


def value_of(number: re.Match[str]) -> float:
    """Return the value of a match of either pattern."""
    return float(plain_digits(number)) * factor(number)


def rounding(number: re.Match[str]) -> float:
    """Return how far the true value may be from this number: half of its last digit.

    Final zeros may be rounding too, but not by more than 5% of the number.
    """
    whole, _, decimals = plain_digits(number).partition(".")
    if decimals:
        last_digit = 10.0 ** -len(decimals)
    else:
        zeros = min(len(whole) - len(whole.rstrip("0")), 30)
        last_digit = max(1, min(10.0**zeros, float(whole) / 10))
    return last_digit / 2 * factor(number) * 1.000001  # a little more, for the error of floats

"""Finding the numbers of an answer that came from neither the question nor a tool."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from reactloop.base import numbers
from reactloop.dialects import unescape

# The "1. " of a numbered list. *+ is a * that never gives characters back, which keeps it fast.
LIST_MARKER = re.compile(r"^[ \t]*+\d{1,2}[.)] ", re.MULTILINE)
JSON_ESCAPE = re.compile(r"\\u[\da-fA-F]{4}|\\n")  # the digits of \u20ac are no number


def unsourced(answer: str, sources: Iterable[str]) -> list[str]:
    """Return the answer's numbers that no source holds, as the answer writes them.

    A number may be rounded: 6.7066 is a source of 6.7, and 14,101,583 of 14 million.
    A number may have two readings: 6,710 is 6710 in English, and 6.71 in French or German.
    It is enough that one reading has a source.
    """
    text = LIST_MARKER.sub("", without_escapes(answer))
    in_english = list(numbers.NUMBER.finditer(text))
    if not in_english:
        return []
    known = sorted_values(sources)

    # The other reading of each place in the text. English sees two numbers in "6,71".
    other_reading_at = {}
    for other in numbers.DECIMAL_COMMA_NUMBER.finditer(text):
        for position in range(*other.span("digits")):
            other_reading_at[position] = other

    missing = []
    for number in in_english:
        readings = [number]
        other_reading = other_reading_at.get(number.start())
        if other_reading and other_reading.end() >= number.end():
            readings.append(other_reading)
        if not any(has_source(reading, known) for reading in readings):
            longest = readings[-1]  # so that we report "6,71", and not "6" and "71"
            missing.append(longest[0])
    return list(dict.fromkeys(missing))  # each only once, and in order


def without_escapes(text: str) -> str:
    """Return the text with JSON's escapes turned into the characters that they stand for."""
    return JSON_ESCAPE.sub(lambda escape: unescape(escape[0]), text)


def sorted_values(sources: Iterable[str]) -> list[float]:
    """Return every value that the sources hold, in either reading, from the smallest up."""
    values: list[float] = []
    for source in sources:
        text = without_escapes(source)
        values += numbers.values(text)
        values += numbers.decimal_comma_values(text)
    return sorted(values)


def has_source(number: re.Match[str], known: list[float]) -> bool:
    """Return whether a known value rounds to this number. 0.25 is also a source of 25%."""
    value, margin = numbers.value_of(number), numbers.rounding(number)
    if has_value_near(known, value, margin):
        return True
    return bool(number["percent"]) and has_value_near(known, value / 100, margin / 100)


def has_value_near(known: list[float], value: float, margin: float) -> bool:
    """Return whether the sorted list has a value within `margin` of this one."""
    index = bisect_left(known, value - margin)
    return index < len(known) and known[index] <= value + margin

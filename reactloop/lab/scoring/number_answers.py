"""Grading an answer when a number is expected: which number does it give, and is that right?"""

import math
import re

from reactloop.base import numbers
from reactloop.lab.scoring.grades import Grade
from reactloop.lab.scoring.numerals import in_digits
from reactloop.lab.scoring.quantities import Quantity, quantities_in

TOLERANCE = 0.005  # how far a rounded number may be off, as a share of the expected one
ROUGH_TOLERANCE = 0.05  # the same for a large number that is said to be rough: "14 million"

NUMBER_WITH_UNIT = re.compile(  # 42, -$4.50, 1e6, 3/4, 12%, -5 °C, 777 km
    r"[-+]?[$€£]? ?-?[\d.][\d., /\u00a0\u202f]*(?:[eE][-+]?\d+)?"
    r"(?: ?[%$€£]| ?°\w?| [a-z]+| ?k?m)?"
)
# "5!" is a factorial or a cheer, and "- 7" has a minus or a bullet.
TWO_READINGS = re.compile(r"\W*(?:\d+!|- \d+)")
CONCLUSION = re.compile(r"[=≈]|\banswer\b|\b(?:so|therefore|thus|hence|donc)\b", re.IGNORECASE)
MAX_CONCLUSIONS = 9  # only the last few are tried, so that a long answer takes little time
ASIDE = re.compile(r"(?<!\S)\([^()]*\)(?! ?[-+*/×^])")  # "(4,130 miles)", but not "(3 + 4) * 2"
RANGE = re.compile(r"\d\W{0,2} (?:or|to|and) \W?\d|\d ?- ?\d")  # 10 or 12, 10-12
# All that stands before a number that is plainly given as the answer: "It is", or nothing.
PLAIN_OPENING = re.compile(
    r"\W*+(?:(?:it|that|there|the \w+) )?(?:is|are|was|were)?\W*+(?:about \W?)?", re.IGNORECASE
)

# The spellings of each unit, without a final s.
UNITS = [
    {"km", "kilometre", "kilometer"},
    {"m", "metre", "meter"},
    {"cm", "centimetre", "centimeter"},
    {"mm", "millimetre", "millimeter"},
    {"mi", "mile"},
    {"yd", "yard"},
    {"ft", "foot", "feet"},
    {"inch", "inche"},
    {"t", "tonne", "ton"},
    {"kg", "kilogram"},
    {"g", "gram"},
    {"mg", "milligram"},
    {"lb", "pound"},
    {"oz", "ounce"},
    {"l", "litre", "liter"},
    {"ml", "millilitre", "milliliter"},
    {"°c", "celsiu"},
    {"°f", "fahrenheit"},
    {"second"},
    {"min", "minute"},
    {"h", "hour"},
    {"day"},
    {"week"},
    {"month"},
    {"year"},
]
# Within each of these sets, one word excludes the others.
OPPOSITES = [{"am", "pm"}, {"bc", "ad"}, {"$", "€", "£"}, {"dollar", "euro", "cent"}]


def grade_number(answer: str, expected: str, question: str) -> Grade | None:
    """Grade an answer by the number that it gives. Return None if no number is expected."""
    wanted = expected_quantity(expected)
    if wanted is None:
        return None
    if TWO_READINGS.fullmatch(answer):
        return Grade.UNSURE

    mentioned = quantities_in(answer) + quantities_in(in_digits(answer))
    offered = offered_in(answer, question) or [one for one in mentioned if not one.is_denied]
    grades = [compare(one, wanted) for one in offered]
    if Grade.RIGHT not in grades:
        is_mentioned = any(compare(one, wanted) != Grade.WRONG for one in mentioned)
        is_expression = any(one.is_operand for one in offered)
        return Grade.UNSURE if is_mentioned or is_expression else Grade.WRONG

    chosen = offered[grades.index(Grade.RIGHT)]
    others = [one for one, grade in zip(offered, grades, strict=True) if grade != Grade.RIGHT]
    is_doubtful = (
        chosen.is_bound
        or (others and RANGE.search(answer))
        or any(competes(other, chosen, is_first=other is offered[0]) for other in others)
    )
    return Grade.UNSURE if is_doubtful else Grade.RIGHT


def expected_quantity(expected: str) -> Quantity | None:
    """Return the expected answer as a quantity, if it is one number with or without a unit."""
    if not re.search(r"\d", expected):
        expected = in_digits(expected)
    if not NUMBER_WITH_UNIT.fullmatch(expected):
        return None
    found = quantities_in(expected)
    return found[0] if len(found) == 1 and not found[0].is_operand else None


def offered_in(answer: str, question: str) -> list[Quantity]:
    """Return the numbers that the answer offers: in digits, or else in English or French words."""
    given = {abs(one.value) for one in quantities_in(question)} | set(numbers.values(question))
    return (
        concluding_numbers(answer, given)
        or concluding_numbers(in_digits(answer, "en"), given)
        or concluding_numbers(in_digits(answer, "fr"), given)
    )


def concluding_numbers(answer: str, given: set[float]) -> list[Quantity]:
    """Return the numbers after the last "so", "=" or the like, or else those of the whole answer.

    Asides in brackets, years, denied numbers and the numbers that were `given` are passed over.
    """
    text = ASIDE.sub("", re.sub(r"= *- ", "= -", answer))
    starts = [conclusion.end() for conclusion in CONCLUSION.finditer(text)][-MAX_CONCLUSIONS:]
    for start in reversed([0, *starts]):
        found = [one for one in quantities_in(text[start:]) if not one.is_denied]
        new = [one for one in found if abs(one.value) not in given]
        if new:
            return [one for one in new if not one.is_year] or new
        if found and text[:start].endswith("="):
            return found[:1]  # a result may equal a number of the question: 14 - 7 = 7
    return []


def competes(other: Quantity, chosen: Quantity, is_first: bool) -> bool:
    """Return whether another number of the answer may be meant in place of the chosen one."""
    if in_different_units(other, chosen):  # 330 metres, or 1,083 feet
        return False
    if is_first and PLAIN_OPENING.fullmatch(other.before):  # It is 7,000, from 7 boxes.
        return True
    # A number of quite another size, such as a population beside a ratio, is something else.
    smaller, larger = sorted([abs(other.value), abs(chosen.value)])
    return larger <= 100 * smaller


def in_different_units(first: Quantity, second: Quantity) -> bool:
    """Return whether both have units that we know, and those differ."""
    known = [spellings for spellings in UNITS if {first.unit, second.unit} & spellings]
    return len(known) == 2


def compare(said: Quantity, wanted: Quantity) -> Grade:
    """Grade one number against the expected one, allowing for rounding and percentages."""
    grade = compare_scaled(said, wanted, 1)
    if said.is_percent != wanted.is_percent:  # 40% is also 0.4
        grade = max(grade, compare_scaled(said, wanted, 0.01 if said.is_percent else 100))
    # In much of Europe, 6.650 is 6,650.
    if any(math.isclose(said.value * scale, wanted.value) for scale in (1000, 0.001)):
        grade = max(grade, Grade.UNSURE)

    units = {said.unit, wanted.unit}
    are_opposed = len(units) == 2 and any(units <= opposites for opposites in OPPOSITES)
    if said.is_operand or are_opposed or in_different_units(said, wanted):
        return min(grade, Grade.UNSURE)
    return grade


def compare_scaled(said: Quantity, wanted: Quantity, scale: float) -> Grade:
    """Grade the value of `said`, times `scale`, against the expected value."""
    value = said.value * scale
    error = abs(value - wanted.value)
    tolerance = ROUGH_TOLERANCE if said.is_rough and abs(value) > 1000 else TOLERANCE
    is_near = error <= tolerance * abs(wanted.value)
    # Either number may be the other one rounded.
    is_rounding = error <= said.margin * scale or error < min(wanted.margin, 0.5)
    if math.isclose(value, wanted.value) or (is_rounding and is_near):
        return Grade.RIGHT
    if (is_rounding and error < abs(wanted.value) / 10) or (is_near and error < 1):
        return Grade.UNSURE
    return Grade.WRONG

"""Reading the numbers of a text, each with its sign, its unit and what the words around it say."""

import re
from dataclasses import dataclass

from reactloop.base import numbers
from reactloop.lab.scoring.grades import is_denied

# Other ways to write a number. Each is first rewritten in the usual way.
DOTTED_THOUSANDS = re.compile(r"\b\d{1,3}(?:\.\d{3}){2,}\b")  # 14.101.583
DECIMAL_COMMA = re.compile(r"(?<![\d,])(\d+),(\d\d?|\d{4,})(?!\d|,\d)")  # 6,7
POWER_OF_TEN = re.compile(r"(?<=\d) ?[×x*] ?10\^\(?(-?\d\d?)\)?")  # 1.5 × 10^3
FRACTION = re.compile(  # 3/4 or 2 1/2, but not the date 3/4/2024
    r"(?<![\d./])(?:(?P<whole>\d{1,9}) )?(?P<above>\d{1,9})/(?P<below>[1-9]\d{0,8})(?![\d/]|\.\d)"
)

# A pattern named _BEFORE is tried on the text that ends at a number, and _AFTER on what follows.
NAME_BEFORE = re.compile(r"(?:[A-Za-z]-?|\^-?)\Z")  # km2, COVID-19 and m^2 hold no quantity
MINUS_BEFORE = re.compile(
    r"(?:(?<![\w)%])-|(?<!\d )\b(?:minus|negative|moins) )[$€£]?\Z", re.IGNORECASE
)
MINUS_AFTER = re.compile(r"[^\d.]*below zero")
ROUGH_BEFORE = re.compile(r"(?:about|around|approximately|roughly|~) ?\W?\Z", re.IGNORECASE)
BOUND_BEFORE = re.compile(  # more than 5, at least $5, > 5; but not -> 5
    r"(?:(?:more|less|fewer|greater) than|at (?:least|most)|over|under|up to|(?<![-=])[<>]=?|[≤≥≠])"
    r" ?-?[$€£]?\Z",
    re.IGNORECASE,
)
YEAR_BEFORE = re.compile(  # in 1815, July 1776, July 4, 1776
    r"(?:\b(?:in|of|since|by|en)|[A-Z][a-z]+(?: \d\d?,)?) \Z"
)
CURRENCY_BEFORE = re.compile(r"([$€£])\Z")
UNIT_AFTER = re.compile(r" ?(?:degrees? )?([$€£]|°? ?[^\W\d]*)")

# What makes a number part of an expression, so that it is not the value of the answer.
FUNCTION = r"(?:sqrt|[dt]?frac|log|ln|exp|sin|cos|tan|pi|binom|overline)"
TERM = rf"(?:[\d(√π]|[b-z]\b|{FUNCTION})"
OPERATOR_AFTER = re.compile(
    rf"""
      \)?\s? (?: [√π^±] | {FUNCTION}(?![a-z]) )                     # 5√2, 3^4, 3 pi
    | \)?\s? (?: [-+*×÷/]+ | plus | minus | times | over ) [ ]?{TERM}   # 4 + y
    | \( | \.overline                                               # 3(x + 1), a recurring decimal
    | [abceijnxyzMBα-λ] (?![^\W\d])                                 # 2x, 5M
    | (?:[ ]\w+)? [ ]or[ ] (?:more|less|fewer)\b                    # 10 people or more
    | [ -] (?: squared | cubed | factorial | to[ ]the[ ](?:power|\d) | and[ ]a[ ]half
             | hundred | dozen | lakhs? | crores?
             | half | halves | thirds? | quarters?[ ]of | (?:four|fif|six|seven|eigh|nin|ten)ths )\b
    """,
    re.VERBOSE,
)
OPERATOR_BEFORE = re.compile(
    rf"""
    (?: [√∛±÷×] | \b{FUNCTION}\w?                                   # √5, sqrt(5)
      | (?: \d | \) | π | \b[b-z] ) [ ]? (?: [-+*/]+ | plus | minus )   # x - 3
      | \^\( | (?:root|half|twice)(?:[ ]of)?                        # 2^(3), the root of 5
    ) [ ]?\(?-?\Z
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Quantity:
    """A number in a text."""

    value: float
    margin: float  # half of its last digit
    before: str  # the text that leads up to it
    unit: str  # the word after it, without a final s; or its currency
    is_percent: bool
    is_rough: bool  # "about 14,100,000", or "14.1 million"
    is_operand: bool  # the 5 of "5√2"
    is_denied: bool  # "not 5"
    is_bound: bool  # "more than 5"
    is_year: bool  # "in 1815"


def quantities_in(text: str) -> list[Quantity]:
    """Return the numbers that a text gives in digits."""
    text = DOTTED_THOUSANDS.sub(lambda number: number[0].replace(".", ""), text)
    text = DECIMAL_COMMA.sub(r"\1.\2", text)
    text = POWER_OF_TEN.sub(r"e\1", text)
    text = FRACTION.sub(as_decimal, text)
    found = []
    for number in numbers.NUMBER.finditer(text):
        before = text[max(0, number.start() - 60) : number.start()]
        if not NAME_BEFORE.search(before):
            found.append(read_quantity(number, before))
    return found


def as_decimal(fraction: re.Match[str]) -> str:
    """Return the value of a match of FRACTION, in decimals."""
    value = int(fraction["whole"] or 0) + int(fraction["above"]) / int(fraction["below"])
    return f"{value:.9f}"


def read_quantity(number: re.Match[str], before: str) -> Quantity:
    """Return the quantity of a number that was found in a text."""
    text = number.string
    after = text[number.end() : number.end() + 30]
    value = numbers.value_of(number)
    if MINUS_BEFORE.search(before) or MINUS_AFTER.match(after):
        value = -value
    unit = CURRENCY_BEFORE.search(before) or UNIT_AFTER.match(after)
    is_rough = bool(number["scale"] or ROUGH_BEFORE.search(before))
    may_be_rounded = is_rough or "." in number["digits"]  # but a plain 3,800 is exact
    return Quantity(
        value=value,
        margin=numbers.rounding(number) if may_be_rounded else 0.5,
        before=before,
        unit=unit[1].replace(" ", "").lower().removesuffix("s") if unit else "",
        is_percent=bool(number["percent"]),
        is_rough=is_rough,
        is_operand=bool(OPERATOR_BEFORE.search(before) or OPERATOR_AFTER.match(after)),
        is_denied=is_denied(text, *number.span()),
        is_bound=bool(BOUND_BEFORE.search(before)),
        is_year=value.is_integer() and 1500 <= value < 2100 and bool(YEAR_BEFORE.search(before)),
    )

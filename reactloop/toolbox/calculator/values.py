"""The calculator's values, and how they are shown.

A number is an exact fraction, until a root or a sine makes it a float.
"""

import math
from decimal import Context, Decimal, Inexact
from fractions import Fraction

from reactloop.base.errors import ToolError

Number = Fraction | float
Value = Number | list["Value"]

MAX_DIGITS = 4000
MAX_BITS = int(MAX_DIGITS * math.log2(10))
MAX_DECIMALS = 60  # a result that ends within these is shown whole
SHOWN_DIGITS = 12  # of any other result; a float's error begins after these
TOO_LARGE = (
    f"the result is too large or too small (the limit is {MAX_DIGITS} digits). Use smaller numbers."
)


class Percentage(Fraction):
    """A number that was written as a percentage. It stays a percentage when it is given a name."""


def format_number(value: Value) -> str:
    """Return every digit of a number if they end soon, and otherwise at least twelve."""
    if isinstance(value, list):
        raise ToolError("that is a list. Calculate one thing at a time, or put it in sum.")
    if isinstance(value, float):
        return f"{value + 0:.{SHOWN_DIGITS}g}"  # adding 0 turns -0.0 into 0.0

    whole_digits = len(str(int(abs(value))))
    decimal, is_exact = as_decimal(value, whole_digits + MAX_DECIMALS)
    if not is_exact:
        decimal, is_exact = as_decimal(value, max(SHOWN_DIGITS, whole_digits + 3))

    is_tiny = decimal.adjusted() < -9
    text = f"{decimal:e}" if is_tiny else f"{decimal:f}"
    looks_exact = decimal.as_tuple().digits[-3:] == (0, 0, 0)
    return f"{text} (rounded)" if looks_exact and not is_exact else text


def as_decimal(fraction: Fraction, digits: int) -> tuple[Decimal, bool]:
    """Return the fraction with at most this many digits, and whether that is exact."""
    context = Context(prec=digits)
    decimal = context.divide(Decimal(fraction.numerator), Decimal(fraction.denominator))
    return decimal, not context.flags[Inexact]

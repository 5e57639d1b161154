"""The calculator's operators and functions. Each keeps its result exact where it can."""

import ast
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, SupportsRound

from reactloop.base.errors import ToolError
from reactloop.toolbox.calculator.values import (
    MAX_BITS,
    MAX_DIGITS,
    Number,
    Percentage,
    format_number,
)

Operation = Callable[..., Any]  # it takes numbers, and returns a Number or an int

MAX_COUNT = 10_000  # the last argument of factorial, comb and perm
MAX_CHOICES = 10**12  # the first argument of comb and perm
MAX_ROOT_DEGREE = 64
MAX_ANGLE = 1e6  # in a larger angle, the error of pi would show
LARGEST_WHOLE_FLOAT = 2**53  # above this, a float cannot hold every whole number


def percent(number: Number) -> Number:
    """Return the number as a percentage: 25 gives 25%, which is 0.25."""
    if isinstance(number, Percentage):
        raise ToolError("that is already a percentage. Leave out the second percent sign.")
    return as_percentage(number / 100)


def as_percentage(number: Number) -> Number:
    """Mark an exact number as a percentage. A float stays a float, or it would look exact."""
    return Percentage(number) if isinstance(number, Fraction) else number


def add(left: Number, right: Number) -> Number:
    """Return the sum. An amount and a percentage cannot be added, in either order."""
    if isinstance(left, Percentage) and not isinstance(right, Percentage):
        left, right = right, left
    if isinstance(right, Percentage):
        refuse_amount_with_percentage(left, "+", right)
        return as_percentage(left + right)
    return left + right


def subtract(left: Number, right: Number) -> Number:
    """Return the difference. A percentage cannot be taken from an amount."""
    if isinstance(right, Percentage):
        refuse_amount_with_percentage(left, "-", right)
        return as_percentage(left - right)
    return left - right


def negate(number: Number) -> Number:
    """Return the number with the other sign. A percentage stays a percentage."""
    return Percentage(-number) if isinstance(number, Percentage) else -number


def refuse_amount_with_percentage(amount: Number, sign: str, percentage: Percentage) -> None:
    """Refuse 80 - 25%, which may be 60 or 79.75. For 1 - 25%, the two readings agree."""
    if isinstance(amount, Percentage) or amount == 1:
        return
    shown = format_number(amount)
    written = f"{format_number(percentage * 100)}%"
    raise ToolError(
        f"{shown} {sign} {written} is ambiguous. Write the one that you mean: "
        f"{shown} {sign} {shown} * {written}, or {shown} {sign} {format_number(percentage)}."
    )


def as_int(number: Number) -> int:
    """Return a whole number as an int. Raise ValueError for any other number."""
    is_inexact = isinstance(number, float) and abs(number) > LARGEST_WHOLE_FLOAT
    if number != int(number) or is_inexact:
        raise ValueError
    return int(number)


def power(base: Number, exponent: Number) -> Number:
    """Return base ** exponent, as a fraction where it is one."""
    if not isinstance(base, Fraction) or not isinstance(exponent, Fraction):
        return math.pow(base, exponent)

    if exponent.denominator == 1:
        # The size is checked first, because 9**9**9 would take hours.
        bits = math.log2(max(abs(base.numerator), base.denominator))
        if bits == 0 or abs(exponent) * bits <= MAX_BITS:
            return base ** int(exponent)

    rough = math.pow(base, exponent)
    degree = exponent.denominator
    if 1 < degree <= MAX_ROOT_DEGREE and abs(exponent) <= MAX_ROOT_DEGREE:
        # With floats, 64 ** (1 / 3) is 3.9999999999999996. So look for an exact root.
        root = Fraction(whole_root(base.numerator, degree), whole_root(base.denominator, degree))
        if root**degree == base:
            return power(root, Fraction(exponent.numerator))
    return rough


def whole_root(number: int, degree: int) -> int:
    """Return the root of this degree, rounded down, by Newton's method."""
    if number == 0:
        return 0
    root: int = 2 ** math.ceil(number.bit_length() / degree)  # a first guess that is too large
    while True:
        better = ((degree - 1) * root + number // root ** (degree - 1)) // degree
        if better >= root:
            return root
        root = better


def square_root(number: Number) -> Number:
    """Return the square root, as a fraction where it is one."""
    if isinstance(number, Fraction):
        root = Fraction(math.isqrt(number.numerator), math.isqrt(number.denominator))
        if root * root == number:
            return root
    return math.sqrt(number)


def logarithm(number: Number, base: Number = math.e) -> Number:
    """Return the logarithm, exactly where it is whole. With floats, log(1000, 10) is not 3."""
    rough = math.log(number, base)
    nearest = Fraction(round(rough))
    if isinstance(base, Fraction) and abs(rough - nearest) < 1e-9:
        return nearest if power(base, nearest) == number else rough
    return rough


def without_float_error(number: Number) -> Number:
    """Return the whole number that a float misses only by its own error, or else the number."""
    if not isinstance(number, float):
        return number
    nearest = round(number)
    float_error = 3e-15 * max(1, abs(number))
    is_too_large_to_tell = float_error >= 1e-3
    if abs(number - nearest) <= float_error and not is_too_large_to_tell:
        return float(nearest)
    return number


def stepwise(function: Operation) -> Operation:
    """Wrap a function that jumps at whole numbers, such as floor.

    As a float, sqrt(3)^2 is 2.9999999999999996. It is shown as 3, so its floor must be 3.
    """

    def wrapped(*numbers: Number) -> Any:
        result = function(*[without_float_error(number) for number in numbers])
        had_float = any(isinstance(number, float) for number in numbers)
        if had_float and abs(result) > LARGEST_WHOLE_FLOAT:
            return float(result)  # as an int, its last digits would look exact
        return result

    return wrapped


def counting(function: Callable[..., int]) -> Operation:
    """Wrap factorial, comb or perm, so that it refuses numbers that would take too long."""

    def wrapped(*numbers: Number) -> int:
        if numbers[-1] > MAX_COUNT or numbers[0] > MAX_CHOICES:
            raise OverflowError
        return function(*[as_int(number) for number in numbers])

    return wrapped


def trigonometric(function: Callable[[float], float]) -> Operation:
    """Wrap sin, cos or tan, so that sin(pi) is 0 and tan(pi / 2) is refused.

    Because pi is not exact, they would otherwise be 1.2e-16 and 1.6e16.
    """

    def wrapped(number: Number) -> float:
        angle = float(number)
        result = function(angle)
        if abs(angle) > MAX_ANGLE or abs(result) > 1e14:
            raise ValueError
        return 0.0 if abs(result) < 1e-15 * abs(angle) else result

    return wrapped


def rounded(number: SupportsRound[Number], digits: Number = 0) -> Number:
    """Return the number rounded to this many decimals."""
    if abs(as_int(digits)) > MAX_DIGITS:
        raise OverflowError
    return round(number, as_int(digits))


def mean(*numbers: Number) -> Number:
    """Return the average."""
    return sum(numbers) / len(numbers)


def median(*numbers: Number) -> Number:
    """Return the middle number, or the average of the two in the middle."""
    ordered = sorted(numbers)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


OPERATORS: dict[type[ast.AST], Operation] = {
    ast.Add: add,
    ast.Sub: subtract,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: stepwise(operator.floordiv),
    ast.Mod: stepwise(operator.mod),
    ast.Pow: power,
    ast.USub: negate,
    ast.UAdd: operator.pos,
}
FUNCTIONS_OF_A_LIST: dict[str, Operation] = {  # max(1, 2) or max([1, 2])
    "sum": lambda *numbers: sum(numbers),
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
    "len": lambda *numbers: len(numbers),
    "prod": lambda *numbers: math.prod(numbers, start=Fraction(1)),
    "gcd": lambda *numbers: math.gcd(*map(as_int, numbers)),
    "lcm": lambda *numbers: math.lcm(*map(as_int, numbers)),
    "mean": mean,
    "average": mean,
    "avg": mean,
    "median": median,
    "hypot": math.hypot,
}
FUNCTIONS_OF_TWO: dict[str, Operation] = {
    "round": rounded,
    "pow": power,
    "log": logarithm,
    "atan2": math.atan2,
    "comb": counting(math.comb),
    "perm": counting(math.perm),
}
FUNCTIONS_OF_ONE: dict[str, Operation] = {
    "abs": abs,
    "percent": percent,
    "float": operator.pos,  # float(1 / 3) stays exact
    "int": stepwise(math.trunc),
    "trunc": stepwise(math.trunc),
    "floor": stepwise(math.floor),
    "ceil": stepwise(math.ceil),
    "factorial": counting(math.factorial),
    "sqrt": square_root,
    "cbrt": math.cbrt,
    "exp": math.exp,
    "ln": math.log,
    "log2": math.log2,
    "log10": math.log10,
    "sin": trigonometric(math.sin),
    "cos": trigonometric(math.cos),
    "tan": trigonometric(math.tan),
    "asin": math.asin,
    "acos": math.acos,
    "atan": math.atan,
    "sinh": math.sinh,
    "cosh": math.cosh,
    "tanh": math.tanh,
    "degrees": math.degrees,
    "radians": math.radians,
}
FUNCTIONS = FUNCTIONS_OF_A_LIST | FUNCTIONS_OF_TWO | FUNCTIONS_OF_ONE

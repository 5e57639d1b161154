"""Working out one node of a syntax tree, for `walk` in tools.py, and showing the results.

A number is an exact fraction, until a root or a sine makes it a float.
"""

import ast
import math
import operator
import statistics
from collections.abc import Callable
from decimal import Context, Inexact
from fractions import Fraction
from functools import partial
from typing import Any, SupportsRound

from reactloop.base.errors import ToolError

Number = Fraction | float
Value = Number | list["Value"]
Operation = Callable[..., Any]  # it takes numbers, and returns a Number or an int

MAX_DIGITS = 4000
MAX_BITS = int(MAX_DIGITS * math.log2(10))
MAX_DECIMALS = 60  # a result that ends within these is shown whole
SHOWN_DIGITS = 12  # of any other result; a float's error begins after these
LARGEST_WHOLE_FLOAT = 2**53  # above this, a float cannot hold every whole number

TOO_LARGE = (
    f"the result is too large or too small (the limit is {MAX_DIGITS} digits). Use smaller numbers."
)
NO_EQUATIONS = (
    "This tool does not solve equations. "
    "Each name must be worked out from numbers and earlier names, in the same call."
)
UNKNOWN_OPERATION = (
    "unknown function or operator. "
    "Use + - * / // % ^ and sum, mean, min, max, round, abs, sqrt, log, exp, sin, factorial."
)


class Percentage(Fraction):
    """A number that was written as a percentage. It stays a percentage when it is given a name."""


def number(literal: object) -> Fraction:
    """Return the value of a literal. notation.parse() has made each real number a Fraction."""
    if not isinstance(literal, Fraction):
        raise ToolError("that is not a plain number. Write it in digits.")
    return literal


def constant(name: str) -> float:
    """Return the value of pi, e or tau. Any other name is refused."""
    if name not in ("pi", "e", "tau"):
        raise ToolError(f"unknown name {name!r}. {NO_EQUATIONS}")
    return float(getattr(math, name))


def apply(operation: str | ast.AST, values: list[Value]) -> Number:
    """Return the result of a function, given by its name, or of an operator such as ast.Add()."""
    if isinstance(operation, str):
        name, function = operation, FUNCTIONS.get(operation)
    else:
        name, function = "the operator", OPERATORS.get(type(operation))
    if function is None:
        raise ToolError(UNKNOWN_OPERATION)
    if name in FUNCTIONS_OF_A_LIST and len(values) == 1 and isinstance(values[0], list):
        values = values[0]  # max([1, 2]) is max(1, 2)
    if not values or any(isinstance(value, list) for value in values):
        raise ToolError(f"{name} needs numbers. Put a list in a function, such as sum or mean.")

    if sum(map(bits, values)) > 10 * MAX_BITS:  # their product could take minutes
        raise ToolError(TOO_LARGE)

    try:
        result = function(values) if name in FUNCTIONS_OF_A_LIST else function(*values)
        if isinstance(result, float):
            is_never_zero = function in (operator.mul, operator.truediv, power, math.exp, math.prod)
            if is_never_zero and 0 not in values and abs(result) < 1e-300:
                raise OverflowError  # too small for a float, as exp(-1000) is
            return without_float_error(result)
    except ZeroDivisionError:
        raise ToolError("division by zero. Check the divisor.") from None
    except OverflowError:
        raise ToolError(TOO_LARGE) from None
    except ValueError:
        raise ToolError(f"that is outside the domain of {name}. Check the numbers.") from None
    except TypeError:
        raise ToolError(f"{name} does not take {len(values)} numbers. Check the commas.") from None

    exact = result if isinstance(result, Fraction) else Fraction(result)
    if bits(exact) > MAX_BITS:
        raise ToolError(TOO_LARGE)
    # As a fraction, the last digits of floor(pi * 1e20) would look exact.
    is_from_float = isinstance(result, int) and isinstance(values[0], float)
    return float(result) if is_from_float and abs(result) > LARGEST_WHOLE_FLOAT else exact


def bits(value: Value) -> float:
    """Return how many binary digits a fraction needs. A float never grows, so it counts as 0."""
    if not isinstance(value, Fraction):
        return 0
    return math.log2(max(abs(value.numerator), value.denominator))


def without_float_error(result: float) -> float:
    """Return the whole number that a float misses only by its own error, or else the float.

    As a float, sqrt(3)^2 is 2.9999999999999996. It is shown as 3, so its floor must be 3.
    """
    nearest = float(round(result))  # infinity raises OverflowError
    is_near = abs(result - nearest) <= min(3e-15 * abs(result), 1e-3)
    return nearest if is_near else result


def add(left: Number, right: Number, sign: str = "+") -> Number:
    """Return the sum or the difference. Refuse 80 - 25%, which may be 60 or 79.75."""
    if sign == "+" and isinstance(left, Percentage):
        left, right = right, left
    result = left + right if sign == "+" else left - right
    if not isinstance(right, Percentage):
        return result
    if isinstance(left, Percentage) or left == 1:  # for 1 - 25%, the two readings agree
        return Percentage(result)
    amount, share = format_number(left), f"{format_number(right * 100)}%"
    raise ToolError(
        f"{amount} {sign} {share} is ambiguous. Write the one that you mean: "
        f"{amount} {sign} {amount} * {share}, or {amount} {sign} {format_number(right)}."
    )


def percent(value: Number) -> Percentage:
    """Return the number as a percentage: 25 gives 25%, which is 0.25."""
    if type(value) is not Fraction:
        raise ToolError("a percent sign must follow a plain number. Divide by a hundred instead.")
    return Percentage(value / 100)


def power(base: Number, exponent: Number) -> Number:
    """Return base ** exponent, as a fraction where it is one."""
    if not isinstance(base, Fraction) or not isinstance(exponent, Fraction):
        return math.pow(base, exponent)
    # The size is checked first, because 9**9**9 would take hours.
    if bits(base) * abs(exponent.numerator) > MAX_BITS or exponent.denominator > 64:
        return math.pow(base, exponent)

    root, degree = base, exponent.denominator
    if degree > 1:  # with floats, 64 ** (1 / 3) is 3.9999999999999996, so try the nearest fraction
        root = Fraction(*[round(math.pow(part, 1 / degree)) for part in base.as_integer_ratio()])
    return root**exponent.numerator if root**degree == base else math.pow(base, exponent)


def whole(value: Number, limit: float = math.inf) -> int:
    """Return a whole number as an int. Refuse any other, and one that would take too long."""
    if isinstance(value, float):
        limit = min(limit, LARGEST_WHOLE_FLOAT)
    if not -limit <= value <= limit:
        raise OverflowError
    if value != int(value):
        raise ValueError
    return int(value)


def rounded(value: SupportsRound[Number], decimals: Number = 0) -> Number:
    """Return the number rounded to this many decimals."""
    return round(value, whole(decimals, MAX_DIGITS))


def of_angle(function: Callable[[float], float], angle: Number) -> float:
    """Return sin, cos or tan. As pi is not exact, sin(pi) is made 0, and tan(pi / 2) refused."""
    result, size = function(float(angle)), math.fabs(angle)
    if size > 1e6 or abs(result) > 1e14:
        raise ValueError
    return 0.0 if abs(result) < 1e-15 * size else result


OPERATORS: dict[type[ast.AST], Operation] = {
    ast.Add: add,
    ast.Sub: partial(add, sign="-"),
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: power,
    ast.USub: lambda value: type(value)(-value),  # a percentage stays a percentage
    ast.UAdd: lambda value: value,
}
FUNCTIONS_OF_A_LIST: dict[str, Operation] = {
    "sum": sum,
    "min": min,
    "max": max,
    "len": len,
    "prod": math.prod,
    "gcd": lambda values: math.gcd(*map(whole, values)),
    "lcm": lambda values: math.lcm(*map(whole, values)),
    "hypot": lambda values: math.hypot(*values),
    "median": statistics.median,
    **dict.fromkeys(["mean", "average", "avg"], statistics.mean),
}
FUNCTIONS_OF_TWO: dict[str, Operation] = {
    "round": rounded,
    "pow": power,
    "log": math.log,
    "atan2": math.atan2,
    "comb": lambda total, chosen: math.comb(whole(total, 1e12), whole(chosen, 10_000)),
    "perm": lambda total, chosen: math.perm(whole(total, 1e12), whole(chosen, 10_000)),
}
FROM_MATH = "floor ceil trunc cbrt exp log2 log10 asin acos atan sinh cosh tanh degrees radians"
FUNCTIONS: dict[str, Operation] = {
    **FUNCTIONS_OF_A_LIST,
    **FUNCTIONS_OF_TWO,
    **{name: getattr(math, name) for name in FROM_MATH.split()},
    "abs": abs,
    "int": math.trunc,
    "float": operator.pos,  # float(1 / 3) stays exact
    "ln": math.log,
    "percent": percent,
    "sqrt": lambda value: power(value, Fraction(1, 2)),
    "factorial": lambda value: math.factorial(whole(value, 10_000)),
    "sin": partial(of_angle, math.sin),
    "cos": partial(of_angle, math.cos),
    "tan": partial(of_angle, math.tan),
}


def format_results(results: list[tuple[str, Value]]) -> str:
    """Return the value of a single step alone, and several as "area = 84; area / 4 = 21"."""
    *earlier, last = results
    if not earlier:
        return format_number(last[1])
    shown = [step for step in earlier if not isinstance(step[1], list)] + [last]
    return "; ".join(f"{name} = {format_number(value)}" for name, value in shown)


def format_number(value: Value) -> str:
    """Return every digit of a number if they end soon, and otherwise at least twelve."""
    if isinstance(value, list):
        raise ToolError("that is a list. Calculate one thing at a time, or put it in sum.")
    if isinstance(value, float):
        return f"{value + 0:.{SHOWN_DIGITS}g}"  # adding 0 turns -0.0 into 0.0

    whole_digits = len(str(int(abs(value))))
    context = Context(prec=whole_digits + MAX_DECIMALS)
    decimal = context.divide(*value.as_integer_ratio())
    remark = ""
    if context.flags[Inexact]:
        context.prec = max(SHOWN_DIGITS, whole_digits + 3)
        decimal = context.divide(*value.as_integer_ratio())
        if decimal.as_tuple().digits[-3:] == (0, 0, 0):  # it would look exact
            remark = " (rounded)"
    return format(decimal, "e" if decimal.adjusted() < -9 else "f") + remark

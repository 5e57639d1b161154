"""The calculator's operations. Numbers are exact fractions until a root or a sine ends that."""

import ast
import math
import operator
from collections.abc import Callable
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from typing import Any

from reactloop.base.errors import ToolError

Number = Fraction | float
Value = Number | list["Value"]
MAX_DIGITS = 4000
MAX_BITS = int(MAX_DIGITS * math.log2(10))
MAX_COUNT = 10_000  # for factorial, comb and perm
SHOWN_DIGITS, MAX_DECIMALS = 12, 60
TOO_LARGE = (
    f"the result is too large or too small (the limit is {MAX_DIGITS} digits). Use smaller numbers."
)
# No refusal holds a sample calculation, because a small model copies it into its next call.
NO_EQUATIONS = (
    "This tool does not solve equations. "
    "Each name must be worked out from numbers and earlier names, in the same call."
)
CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}


class Percentage(Fraction):
    """A number that was written as a percentage. It stays one when it is given a name."""


def percent(number: Number) -> Percentage:
    if isinstance(number, Percentage):
        raise ToolError("that is already a percentage. Leave out the second percent sign.")
    return Percentage(number / 100)


def add(left: Number, right: Number) -> Number:
    if isinstance(left, Percentage) and not isinstance(right, Percentage):
        left, right = right, left
    if isinstance(right, Percentage):
        refuse_amount_with_percentage(left, "+", right)
        return Percentage(left + right)
    return left + right


def subtract(left: Number, right: Number) -> Number:
    if isinstance(right, Percentage):
        refuse_amount_with_percentage(left, "-", right)
        return Percentage(left - right)
    return left - right


def negate(number: Number) -> Number:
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


def whole(x: Number) -> int:
    if x != int(x) or (isinstance(x, float) and abs(x) > 2**53):
        raise ValueError
    return int(x)


def power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 1:
        bits = math.log2(max(abs(base.numerator), base.denominator))
        if not bits or abs(exponent) * bits <= MAX_BITS:  # checked first: 9**9**9 would take hours
            return base ** int(exponent)
    result = math.pow(base, exponent)
    return exact_root(base, exponent, result) if isinstance(exponent, Fraction) else result


def exact_root(base: Number, exponent: Fraction, rough: float) -> Number:
    """As floats, 64 ** (1 / 3) is 3.9999999999999996. Where the root is a fraction, give that."""
    if isinstance(base, Fraction) and exponent.denominator <= 64 and abs(exponent) <= 64:
        parts = (whole_root(n, exponent.denominator) for n in base.as_integer_ratio())
        if (root := Fraction(*parts)) ** exponent.denominator == base:
            return power(root, Fraction(exponent.numerator))
    return rough


def whole_root(n: int, degree: int) -> int:
    root = 1 << -(-n.bit_length() // degree)  # too large; Newton's steps bring it down
    while n and (lower := ((degree - 1) * root + n // root ** (degree - 1)) // degree) < root:
        root = lower
    return root if n else 0


def square_root(x: Number) -> Number:
    if isinstance(x, Fraction):
        root = Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))
        if root * root == x:
            return root
    return math.sqrt(x)


def logarithm(x: Number, base: Number = math.e) -> Number:
    rough = math.log(x, base)
    near = Fraction(round(rough))
    is_exact = isinstance(base, Fraction) and abs(rough - near) < 1e-9 and power(base, near) == x
    return near if is_exact else rough


def snapped_to_whole(x: Number) -> Number:
    is_noise = isinstance(x, float) and abs(x - round(x)) <= 3e-15 * max(1, abs(x)) < 1e-3
    return float(round(x)) if is_noise else x


def as_shown(function: Callable[..., Any]) -> Callable[..., Any]:
    """For what jumps at a whole number: sqrt(3)^2 is 2.9999999999999996 as a float."""

    def without_noise(*numbers: Any) -> Any:
        result = function(*map(snapped_to_whole, numbers))
        return float(result) if float in map(type, numbers) and abs(result) > 2**53 else result

    return without_noise


def rounded(x: Any, digits: Number = Fraction(0)) -> Any:
    if abs(whole(digits)) > MAX_DIGITS:
        raise OverflowError
    return round(x, whole(digits))


def counting(function: Callable[..., int]) -> Callable[..., int]:
    def bounded(*numbers: Number) -> int:
        if any(n > MAX_COUNT for n in numbers[-1:]) or numbers[0] > 10**12:
            raise OverflowError
        return function(*map(whole, numbers))

    return bounded


def circular(function: Callable[[float], float]) -> Callable[[Number], float]:
    """pi is not exact, so sin(pi) would be 1.2e-16 and tan(pi / 2) would be 1.6e16."""

    def snapped(x: Number) -> float:
        result, size = function(float(x)), abs(float(x))
        if size > 1e6 or abs(result) > 1e14:
            raise ValueError
        return 0.0 if abs(result) < 1e-15 * size else result

    return snapped


def median(*numbers: Number) -> Number:
    ordered = sorted(numbers)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def mean(*numbers: Number) -> Any:
    return sum(numbers) / len(numbers)


OF_A_LIST: dict[str, Callable[..., Any]] = {  # max(1, 2) or max([1, 2])
    "sum": lambda *numbers: sum(numbers),
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
    "len": lambda *numbers: len(numbers),
    "prod": lambda *numbers: math.prod(numbers, start=Fraction(1)),
    "gcd": lambda *numbers: math.gcd(*map(whole, numbers)),
    "lcm": lambda *numbers: math.lcm(*map(whole, numbers)),
    "mean": mean, "average": mean, "avg": mean, "median": median, "hypot": math.hypot,
}  # fmt: skip
OF_TWO: dict[str, Callable[..., Any]] = {
    "round": rounded, "pow": power, "log": logarithm, "atan2": math.atan2,
    "comb": counting(math.comb), "perm": counting(math.perm),
}  # fmt: skip
OF_ONE: dict[str, Callable[..., Any]] = {
    "abs": abs, "sqrt": square_root, "ln": math.log, "float": operator.pos,
    "percent": percent, "factorial": counting(math.factorial),
    "int": as_shown(math.trunc),
    **{name: as_shown(getattr(math, name)) for name in ("floor", "ceil", "trunc")},
    **{name: circular(getattr(math, name)) for name in ("sin", "cos", "tan")},
    **{name: getattr(math, name) for name in
       "cbrt exp log2 log10 asin acos atan "
       "sinh cosh tanh degrees radians".split()},
}  # fmt: skip
OPERATIONS: dict[Any, Callable[..., Any]] = {
    ast.Add: add, ast.Sub: subtract, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: as_shown(operator.floordiv), ast.Mod: as_shown(operator.mod), ast.Pow: power,
    ast.USub: negate, ast.UAdd: operator.pos, **OF_A_LIST, **OF_TWO, **OF_ONE,
}  # fmt: skip
NEVER_ZERO = (ast.Mult, ast.Div, ast.Pow, "pow", "exp", "prod", "sqrt", "cbrt")


def number(literal: object) -> Fraction:
    if not isinstance(literal, Fraction):
        raise ToolError("that is not a plain number. Write it in digits.")
    return literal


def constant(name: str) -> float:
    if name not in CONSTANTS:
        raise ToolError(f"unknown name {name!r}. {NO_EQUATIONS}")
    return CONSTANTS[name]


def apply(operation: str | ast.AST, values: list[Value]) -> Number:
    key = operation if isinstance(operation, str) else type(operation)
    name = operation if isinstance(operation, str) else "the operator"
    if key not in OPERATIONS:
        known = "sum, mean, min, max, round, abs, sqrt, log, exp, sin, factorial"
        raise ToolError(f"unknown function or operator. Use + - * / // % ^ and {known}.")
    if key in OF_A_LIST and len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    if not values or any(isinstance(value, list) for value in values):
        raise ToolError(f"{name} needs numbers. Put a list in a function, such as sum or mean.")
    try:
        result = OPERATIONS[key](*values)
    except ZeroDivisionError:
        raise ToolError("division by zero. Check the divisor.") from None
    except OverflowError:
        raise ToolError(TOO_LARGE) from None
    except ValueError:
        raise ToolError(f"that is outside the domain of {name}. Check the numbers.") from None
    except TypeError:
        raise ToolError(f"{name} does not take {len(values)} numbers. Check the commas.") from None
    result = Fraction(result) if isinstance(result, int) else result
    if isinstance(result, Fraction):
        fits = max(abs(result.numerator), result.denominator).bit_length() <= MAX_BITS
    else:
        underflow = abs(result) < 1e-300 and all(values) and key in NEVER_ZERO
        fits = math.isfinite(result) and not underflow
    if not fits:
        raise ToolError(TOO_LARGE)
    return result if isinstance(result, Fraction) else float(result)


def format_results(results: list[tuple[str, Value]]) -> str:
    """One step gives its value alone. Several give "area = 84; area / 4 = 21"."""
    *earlier, (name, value) = results
    shown = [f"{n} = {format_number(v)}" for n, v in earlier if not isinstance(v, list)]
    return (
        "; ".join([*shown, f"{name} = {format_number(value)}"]) if earlier else format_number(value)
    )


def format_number(value: Value) -> str:
    """Every digit, if they come to an end soon. Otherwise twelve, which is past a float's noise."""
    if isinstance(value, list):
        raise ToolError("that is a list. Calculate one thing at a time, or put it in sum.")
    if isinstance(value, float):
        return f"{value + 0:.{SHOWN_DIGITS}g}"
    whole_digits = len(str(int(abs(value))))
    for digits in (whole_digits + MAX_DECIMALS, max(SHOWN_DIGITS, whole_digits + 3)):
        context = Context(prec=digits)
        decimal = context.divide(Decimal(value.numerator), Decimal(value.denominator))
        if not context.flags[Inexact]:
            break
    text = f"{decimal:e}" if decimal.adjusted() < -9 else f"{decimal:f}"
    looks_exact = context.flags[Inexact] and decimal.as_tuple().digits[-3:] == (0, 0, 0)
    return f"{text} (rounded)" if looks_exact else text

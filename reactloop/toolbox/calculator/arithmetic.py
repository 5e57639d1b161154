"""Working out one node of a syntax tree, for `walk` in tools.py, and showing the results."""

import ast
import math
from fractions import Fraction

from reactloop.base.errors import ToolError
from reactloop.toolbox.calculator.operations import FUNCTIONS, FUNCTIONS_OF_A_LIST, OPERATORS
from reactloop.toolbox.calculator.values import MAX_BITS, TOO_LARGE, Number, Value, format_number

__all__ = [
    "NO_EQUATIONS",
    "Number",
    "Value",
    "apply",
    "constant",
    "format_number",
    "format_results",
    "number",
]

CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
NO_EQUATIONS = (
    "This tool does not solve equations. "
    "Each name must be worked out from numbers and earlier names, in the same call."
)
UNKNOWN_OPERATION = (
    "unknown function or operator. "
    "Use + - * / // % ^ and sum, mean, min, max, round, abs, sqrt, log, exp, sin, factorial."
)


def number(literal: object) -> Fraction:
    """Return the value of a literal. notation.parse() has made each real number a Fraction."""
    if not isinstance(literal, Fraction):
        raise ToolError("that is not a plain number. Write it in digits.")
    return literal


def constant(name: str) -> float:
    """Return the value of pi, e or tau. Any other name is refused."""
    if name not in CONSTANTS:
        raise ToolError(f"unknown name {name!r}. {NO_EQUATIONS}")
    return CONSTANTS[name]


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

    try:
        result = function(*values)
    except ZeroDivisionError:
        raise ToolError("division by zero. Check the divisor.") from None
    except OverflowError:
        raise ToolError(TOO_LARGE) from None
    except ValueError:
        raise ToolError(f"that is outside the domain of {name}. Check the numbers.") from None
    except TypeError:
        raise ToolError(f"{name} does not take {len(values)} numbers. Check the commas.") from None

    if isinstance(result, int):
        result = Fraction(result)
    if isinstance(result, Fraction):
        if max(abs(result.numerator), result.denominator).bit_length() > MAX_BITS:
            raise ToolError(TOO_LARGE)
        return result
    if not math.isfinite(result) or is_underflow(operation, values, result):
        raise ToolError(TOO_LARGE)
    return float(result)


def is_underflow(operation: str | ast.AST, values: list[Value], result: float) -> bool:
    """Return whether a result is too small for a float, as exp(-1000) is, and so shows as 0."""
    is_product = isinstance(operation, ast.Mult | ast.Div | ast.Pow)
    is_never_zero = is_product or operation in ("pow", "exp", "prod", "sqrt", "cbrt")
    return is_never_zero and 0 not in values and abs(result) < 1e-300


def format_results(results: list[tuple[str, Value]]) -> str:
    """Return the value of a single step alone, and several as "area = 84; area / 4 = 21"."""
    *earlier, (last_name, last_value) = results
    if not earlier:
        return format_number(last_value)
    shown: list[tuple[str, Value]] = [
        (name, value) for name, value in earlier if not isinstance(value, list)
    ]
    shown.append((last_name, last_value))
    return "; ".join(f"{name} = {format_number(value)}" for name, value in shown)

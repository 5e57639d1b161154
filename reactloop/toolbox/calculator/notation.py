"""Splitting an expression into its steps, and parsing each step into a syntax tree."""

import ast
import re
from collections.abc import Iterable
from fractions import Fraction

from reactloop.base.errors import ToolError
from reactloop.base.notes import note
from reactloop.base.text import shorten
from reactloop.toolbox.calculator import rewriting
from reactloop.toolbox.calculator.arithmetic import NO_EQUATIONS
from reactloop.toolbox.calculator.values import MAX_DIGITS, TOO_LARGE

MAX_CHARS = 10_000
MAX_DEPTH = 400  # of the tree, so also the number of terms in a chain such as 1 + 2 + 3
ADVICE = f"Write no units or other words. {NO_EQUATIONS}"
EQUATION = f"only a name may stand before an equals sign. {NO_EQUATIONS}"
NOT_ARITHMETIC = f"not an arithmetic expression, or a syntax error. {ADVICE}"
TOO_DEEP = "the expression is nested too deeply. Split it into named steps."

QUOTES = "\"'`“”‘’«» \n"
FENCE = re.compile(r"```(?:[a-z]+\n)?")
WORD = r"[^\W\d]\w*+"
# "total cost = 12 * 7". A name has up to six words.
NAMED_STEP = re.compile(
    rf"(?P<name>{WORD}(?: {WORD}){{0,5}}) *= *(?![=?])(?P<formula>\S.*)", re.DOTALL
)
# A semicolon; or a comma or a line break that stands before the next "name = ...".
END_OF_STEP = re.compile(rf";|[,\n]\s*+(?={WORD} *= *[^\s?])")
# A line break with no operator before or after it, so the calculation does not go on.
END_OF_LINE = re.compile(r"(?<![-+*/^(\[,=\s]) *+\n(?=\s*+[\w(])")
ALLOWED_CHARACTERS = re.compile(r"[a-z\d_ .,+\-*/%()\[\]]+")  # so no comments and no strings


def steps(expression: str) -> list[tuple[str, str]]:
    """Return each step's name and formula: "a = 2; a + 1" gives [("a", "2"), ("", "a + 1")]."""
    refuse_too_long(expression)
    rewriting.refuse_mixed_currencies(expression)  # also if they stand in different steps
    text = without_quotes(expression)
    if NAMED_STEP.match(text):
        text = END_OF_LINE.sub(";", text)

    found = []
    for part in END_OF_STEP.split(text):
        step = part.strip()
        named = NAMED_STEP.fullmatch(step)
        if named:
            found.append((named["name"], named["formula"]))
        elif step:
            found.append(("", step))
    return found or [("", "")]  # parse() refuses an empty formula


def parse(expression: str, names: Iterable[str] = ()) -> ast.expr:
    """Return the syntax tree of one formula. `names` are the names of the earlier steps."""
    refuse_too_long(expression)
    # The names are hidden while the text is rewritten, or a name x would be read as "times".
    hidden, placeholders = hide_names(expression, names)
    try:
        text = rewriting.in_python_notation(without_quotes(hidden))
    except ToolError as refusal:
        raise ToolError(restore_names(str(refusal), placeholders)) from None
    if text.split() != hidden.split():
        note("notation", f"read as {shorten(restore_names(text, placeholders), 200)}")

    tree = parse_python(text)
    make_numbers_exact(tree, text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = placeholders.get(node.id, node.id)
    return tree


def refuse_too_long(expression: str) -> None:
    """Refuse an expression of more than MAX_CHARS characters."""
    if len(expression) > MAX_CHARS:
        raise ToolError(f"the expression is too long (over {MAX_CHARS:,} characters). Split it.")


def without_quotes(expression: str) -> str:
    """Return the expression without any quotes or code fence around it."""
    return FENCE.sub("", expression).strip().strip(QUOTES)


def hide_names(formula: str, names: Iterable[str]) -> tuple[str, dict[str, str]]:
    """Put _0_, _1_ and so on in place of the names. Also return the name of each placeholder."""
    used = [name for name in names if name and name in formula]
    used.sort(key=len, reverse=True)  # "total cost" before "total"
    placeholders = {f"_{index}_": name for index, name in enumerate(used)}
    for placeholder, name in placeholders.items():
        # Not inside a longer word, and not where it is called, like the first sum of sum([sum]).
        formula = re.sub(rf"(?<![^\W\d]){name}(?!\w| ?\()", placeholder, formula)
    return formula, placeholders


def restore_names(text: str, placeholders: dict[str, str]) -> str:
    """Return the text with each name in place of its placeholder."""
    return re.sub(rewriting.PLACEHOLDER, lambda found: placeholders.get(found[0], found[0]), text)


def parse_python(text: str) -> ast.expr:
    """Return the syntax tree of a formula in Python's notation. Nothing is run."""
    if "=" in text:
        raise ToolError(EQUATION)
    if not ALLOWED_CHARACTERS.fullmatch(text):
        raise ToolError(NOT_ARITHMETIC)
    try:
        return ast.parse(text, mode="eval").body
    except SyntaxError:
        raise ToolError(NOT_ARITHMETIC) from None
    except (RecursionError, MemoryError):
        raise ToolError(TOO_DEEP) from None


def make_numbers_exact(tree: ast.expr, text: str) -> None:
    """Replace each number in the tree by a Fraction of its digits. Refuse a tree that is too deep.

    Python has read 0.1 as a float, which is not exactly a tenth.
    """
    waiting: list[tuple[ast.AST, int]] = [(tree, 0)]
    while waiting:
        node, depth = waiting.pop()
        if depth > MAX_DEPTH:
            raise ToolError(TOO_DEEP)
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            digits = text[node.col_offset : node.end_col_offset]
            node.value = as_fraction(digits)  # type: ignore[assignment]
        waiting += [(child, depth + 1) for child in ast.iter_child_nodes(node)]


def as_fraction(literal: str) -> Fraction:
    """Return the exact value of a literal such as "0.1" or "3e8"."""
    if not re.fullmatch(r"[\d_.]+(e[-+]?\d+)?", literal):
        raise ToolError(f"{literal[:20]} is not a decimal number. {ADVICE}")
    exponent = float(literal.partition("e")[2] or 0)
    if len(literal) + abs(exponent) > MAX_DIGITS:
        raise ToolError(TOO_LARGE)
    return Fraction(literal)

"""Splitting an expression into its steps, and parsing each step into a syntax tree."""

import ast
import re
from collections.abc import Iterable
from fractions import Fraction

from reactloop.base.errors import ToolError
from reactloop.base.notes import note
from reactloop.base.text import shorten
from reactloop.toolbox.calculator import rewriting
from reactloop.toolbox.calculator.arithmetic import MAX_DIGITS, NO_EQUATIONS, TOO_LARGE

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
    text = unwrapped(expression)
    if NAMED_STEP.match(text):
        text = END_OF_LINE.sub(";", text)

    found = []
    for step in map(str.strip, END_OF_STEP.split(text)):
        if named := NAMED_STEP.fullmatch(step):
            found.append((named["name"], named["formula"]))
        elif step:
            found.append(("", step))
    return found or [("", "")]  # parse() refuses an empty formula


def parse(expression: str, names: Iterable[str] = ()) -> ast.expr:
    """Return the syntax tree of one formula. `names` are the names of the earlier steps."""
    # The names are hidden while the text is rewritten, or a name x would be read as "times".
    used = [name for name in names if name and name in expression]
    used.sort(key=len, reverse=True)  # "total cost" before "total"
    name_of = {f"_{index}_": name for index, name in enumerate(used)}
    hidden = unwrapped(expression)
    for placeholder, name in name_of.items():
        # Not inside a longer word, and not where it is called, like the first sum of sum([sum]).
        hidden = re.sub(rf"(?<![^\W\d]){name}(?!\w| ?\()", placeholder, hidden)

    def with_names(text: str) -> str:
        return re.sub(r"_\d+_", lambda found: name_of.get(found[0], found[0]), text)

    try:
        text = rewriting.in_python_notation(hidden)
    except ToolError as refusal:
        raise ToolError(with_names(str(refusal))) from None
    if text.split() != hidden.split():
        note("notation", f"read as {shorten(with_names(text), 200)}")

    tree = parse_python(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = with_names(node.id)
        elif isinstance(node, ast.Constant) and type(node.value) in (int, float):
            # Python has read 0.1 as a float, which is not exactly a tenth.
            digits = text[node.col_offset : node.end_col_offset]
            node.value = as_fraction(digits)  # type: ignore[assignment]
    return tree


def unwrapped(expression: str) -> str:
    """Return the expression without quotes or a code fence. Refuse one that cannot be read."""
    if len(expression) > MAX_CHARS:
        raise ToolError(f"the expression is too long (over {MAX_CHARS:,} characters). Split it.")
    if len(set(expression) & set(rewriting.CURRENCIES)) > 1:
        raise ToolError("that mixes currencies. Convert them to one first.")
    return FENCE.sub("", expression).strip().strip(QUOTES)


def parse_python(text: str) -> ast.expr:
    """Return the syntax tree of a formula in Python's notation. Nothing is run."""
    if "=" in text:
        raise ToolError(EQUATION)
    if not ALLOWED_CHARACTERS.fullmatch(text):
        raise ToolError(NOT_ARITHMETIC)
    try:
        tree = ast.parse(text, mode="eval").body
    except SyntaxError:
        raise ToolError(NOT_ARITHMETIC) from None
    except (RecursionError, MemoryError):
        raise ToolError(TOO_DEEP) from None

    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH + 1):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        if not level:
            return tree
    raise ToolError(TOO_DEEP)


def as_fraction(literal: str) -> Fraction:
    """Return the exact value of a literal such as "0.1" or "3e8"."""
    if not re.fullmatch(r"[\d_.]+(e[-+]?\d+)?", literal):
        raise ToolError(f"{literal[:20]} is not a decimal number. {ADVICE}")
    exponent = float(literal.partition("e")[2] or 0)
    if len(literal) + abs(exponent) > MAX_DIGITS:
        raise ToolError(TOO_LARGE)
    return Fraction(literal)

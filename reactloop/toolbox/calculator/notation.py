"""From arithmetic as people and models write it to a syntax tree. What is ambiguous is refused."""

import ast
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from reactloop.base.errors import ToolError
from reactloop.base.notes import note
from reactloop.base.text import shorten
from reactloop.toolbox.calculator import arithmetic

MAX_CHARS = 10_000
MAX_BRACKETS = 50  # one inside another
MAX_DEPTH = 400  # of the tree, so also the terms of a sum written with +
ADVICE = f"Write no units or other words. {arithmetic.NO_EQUATIONS}"
EQUATION = f"only a name may stand before an equals sign. {arithmetic.NO_EQUATIONS}"
STRAY_COMMA = "a comma cannot stand there. Put a list in a function: sum, mean, min or max."
AMBIGUOUS_COMMA = (
    "the comma in {} is ambiguous: it may be the number {}, or the two numbers {}. Write decimals "
    "with a point, large numbers without separators, and a space after each comma of a list."
)
QUOTES = "\"'`“”‘’«» \n"
CURRENCIES = "$€£¥₹₩₽"
POWERS = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
SYMBOLS = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width forms
    | dict.fromkeys("×✕∗·⋅", "*") | dict.fromkeys("÷∕⁄", "/") | dict.fromkeys("−–—‐", "-")
    | dict.fromkeys("\u00a0\u202f\u2009", " ") | dict.fromkeys(CURRENCIES, "")
    | {"π": "pi", "^": "**"}
)  # fmt: skip
LITERAL = r"(?<![\w.])(\d++(?:\.\d++)?(?:e[-+]?\d++)?|\.\d++)"
QUANTITY = r"(?<![\w.])(\d++(?:\.\d++)?(?:e[-+]?\d++)?|\.\d++|_\d++_)"  # or a name's placeholder
GROUPED = r"(?<![\w.])[1-9]\d{{0,2}}(?:{0}\d{{3}}(?!\d))++"  # 2,102,650 or 2 102 650
REWRITES = [
    (r"\b(?:math|np|numpy|statistics)\.", ""),
    (r"(?<=[\d)])(?<!\b0)\s?x\s?(?=[\d(])| x | times ", " * "),
    (r" mod ", " % "),
    (rf"√ ?{QUANTITY}", r"sqrt(\1)"),
    (r"√", "sqrt"),
    (rf"{LITERAL}!(?!!)", r"factorial(\1)"),
    (rf"{LITERAL} ?(?:°(?![cf])|degrees?\b)(?= ?\))", r"radians(\1)"),
    # 10 % 3 and 10 % -3 are remainders. 10% * 3 and 10% - 3 are percentages.
    (rf"{QUANTITY}(?: ?percent\b|%(?! ?[\w(.])| %(?! ?[-+]?[\w(.])| ?%(?= ?of\b))", r"percent(\1)"),
    (r"(?<=\)) ?of\b", " *"),
]
TWO_READINGS = [  # what is written, and its readings
    (r"/ ?([\d.]++) ?[*x] ?(10 ?\*\* ?\(?-?\d++\)?)", r"/ (\1 * \2)", r"* \2 / \1"),
    (r"/ ?([\d.]++) ?(\([^()]*+\)|pi\b)", r"/ (\1 * \2)", r"/ \1 * \2"),
    (r"/ ?([\d._]++ ?%) ?of\b ?([\d._]*+)", r"/ (\1 * \2)", r"/ \1 * \2"),
    (r"(?<![\d._])([\d._]++)%(?: ?(\([^()]*+\)?)| ([\d._]++))", r"\1% * \2\3", r"\1 mod \2\3"),
    (rf"(?<![\d.])(\d\d?) ?/ ?(\d\d?) ?({'|'.join(POWERS)})\b", r"\1 \3 / \2", r"\1 / (\2 \3)"),
]
DATE = re.compile(
    r"(?<![\d.])(?:(?:1[5-9]|20)\d\d([-/])[01]\d\1[0-3]\d"
    r"|[0-3]?\d([-/])[0-3]?\d\2(?:1[5-9]|20)\d\d)(?![\d.])"
)
SPACED_LIST = re.compile(
    rf"\b(?:{'|'.join(arithmetic.OF_A_LIST)}) ?[(\[ ]++(\d++(?: \d++)++) ?[])]"
)
IMPLIED_PRODUCT = re.compile(rf"{LITERAL} ?(?=\(|pi\b|sqrt\b)|(\)) ?(?=\()")  # 2(3 + 4)
NAME = r"[^\W\d]\w*+"
NAMED_STEP = re.compile(rf"({NAME}(?: {NAME}){{0,5}}) *= *(?![=?])(\S.*)", re.DOTALL)
NEXT_STEP = re.compile(rf";|[,\n]\s*+(?={NAME} *= *[^\s?])")
LINE_END = re.compile(r"(?<![-+*/^(\[,=\s]) *+\n(?=\s*+[\w(])")  # unless the sum goes on
FENCE = re.compile(r"```(?:[a-z]+\n)?")


def steps(expression: str) -> list[tuple[str, str]]:
    """The steps of "a = 2; a + 1", each with its name: [("a", "2"), ("", "a + 1")]."""
    if len(expression) > MAX_CHARS:
        raise ToolError(f"the expression is too long (over {MAX_CHARS:,} characters). Split it.")
    refuse_mixed_currencies(expression)
    text = FENCE.sub("", expression).strip().strip(QUOTES)
    text = LINE_END.sub(";", text) if NAMED_STEP.match(text) else text
    parts = [part.strip() for part in NEXT_STEP.split(text) if part.strip()]
    found = [(part, NAMED_STEP.fullmatch(part)) for part in parts or [""]]
    return [(named[1], named[2]) if named else ("", part) for part, named in found]


def parse(expression: str, names: Iterable[str] = ()) -> ast.expr:
    """`names` are those of earlier steps. They are set aside, or a name x would read as "times"."""
    if len(expression) > MAX_CHARS:
        raise ToolError(f"the expression is too long (over {MAX_CHARS:,} characters). Split it.")
    used = sorted((name for name in names if name and name in expression), key=len, reverse=True)
    aside = {f"_{number}_": name for number, name in enumerate(used)}
    for mark, name in aside.items():
        expression = re.sub(rf"(?<![^\W\d]){name}(?!\w| ?\()", mark, expression)

    def with_names(text: str) -> str:
        return re.sub(r"_\d+_", lambda mark: aside.get(mark[0], mark[0]), text)

    try:
        text = normalise(expression)
    except ToolError as refusal:
        raise ToolError(with_names(str(refusal))) from None
    if text.split() != expression.split():
        note("notation", f"read as {shorten(with_names(text), 200)}")
    if "=" in text:
        raise ToolError(EQUATION)
    try:
        if not re.fullmatch(r"[a-z\d_ .,+\-*/%()\[\]]+", text):  # also keeps out # and strings
            raise SyntaxError
        tree = ast.parse(text, mode="eval").body
    except SyntaxError:
        raise ToolError(f"not an arithmetic expression, or a syntax error. {ADVICE}") from None
    except (RecursionError, MemoryError):
        raise ToolError("the expression is nested too deeply. Split it into named steps.") from None
    prepare(tree, text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = aside.get(node.id, node.id)
    return tree


def refuse_mixed_currencies(expression: str) -> None:
    if len(set(expression) & set(CURRENCIES)) > 1:
        raise ToolError("that mixes currencies. Convert them to one first.")


def normalise(expression: str) -> str:
    text = FENCE.sub("", expression).strip().strip(QUOTES)
    refuse_mixed_currencies(text)
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda power: f"**({power[0].translate(SUPERSCRIPTS)})", text)
    text = re.sub(r"(?<!\d)(\d*+) ?([¼-¾⅐-⅞])", vulgar_fraction, text)
    text = text.translate(SYMBOLS).lower().rstrip("=? \n").removeprefix("=")
    if spaced := SPACED_LIST.search(text):
        raise ambiguous(spaced[1], spaced[1].replace(" ", ", "), spaced[1].replace(" ", ""))
    text = re.sub(GROUPED.format("[ '’]"), lambda digits: re.sub(r"\D", "", digits[0]), text)
    text = without_thousands_commas(" ".join(text.split()))
    if date := DATE.search(text):
        raise ambiguous(
            date[0], "a date, and dates are not read", " ".join(re.split("([-/])", date[0]))
        )
    for pattern, *readings in TWO_READINGS:
        if found := re.search(pattern, text):
            raise ambiguous(found[0], *map(found.expand, readings))
    text = re.sub(
        rf"{LITERAL} ?({'|'.join(POWERS)})s?\b", lambda n: f"({n[1]}*10**{POWERS[n[2]]})", text
    )
    divides = "/" in text  # then a product without its * may have two readings
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)
    if not divides and not re.search(
        "|".join(rf"\d ?{word}" for word in POWERS), expression.lower()
    ):
        text = IMPLIED_PRODUCT.sub(lambda left: f"{left[0]}*", text)
    return text


def ambiguous(written: str, *readings: str) -> ToolError:
    both = ", or ".join(shorten(reading, 100) for reading in readings)
    return ToolError(f"{shorten(written, 100)} is ambiguous. Write the one that you mean: {both}.")


def vulgar_fraction(match: re.Match[str]) -> str:
    return f"({match[1] or 0}+{unicodedata.normalize('NFKC', match[2])})"


@dataclass
class Level:
    """What stands directly inside one pair of brackets."""

    takes: str  # "one" number, or a "list" of them; "round" takes one, and perhaps its digits
    pieces: list[str] = field(default_factory=list)
    inner: list[str] = field(default_factory=list)

    def resolved(self) -> str:
        text = "".join(self.pieces)
        spaced = ", " in text
        if self.takes != "list" or spaced:  # in max(318,246) the comma parts two numbers
            text = re.sub(GROUPED.format(","), lambda digits: digits[0].replace(",", ""), text)
        if (
            (self.takes == "one" and "," in text)
            or (spaced and re.search(r"\d,\d", text))
            or re.search(r",0\d", text)
            or (self.takes == "round" and re.fullmatch(r"\d+,\d+", text))
            or (self.takes == "list" and re.search(r"(?<![\d.])[1-9]\d?,\d{3}(?!\d)", text))
        ):
            if not (pair := re.search(r"(\d{1,20}),(\d{1,20})", text)):
                raise ToolError(STRAY_COMMA)
            left, right = pair.groups()
            one = f"{left}{'' if len(right) == 3 and int(left) else '.'}{right}"
            raise ToolError(AMBIGUOUS_COMMA.format(f"{left},{right}", one, f"{left}, {right}"))
        inner = iter(self.inner)
        return re.sub("\0", lambda _: next(inner), text)


def without_thousands_commas(text: str) -> str:
    """A comma's meaning depends on the brackets around it."""
    levels, before = [Level("one")], ""
    for piece in filter(None, re.split(r"([][()])", text.replace("\0", "?"))):
        if piece in "([":
            name = re.split(r"[^a-z\d]", before.strip())[-1]
            several = piece == "[" or name in arithmetic.OF_A_LIST or name in arithmetic.OF_TWO
            is_tuple = before == "(" and levels[-1].takes == "list"  # sum((1, 2))
            takes = (
                "round" if name in ("round", "log") else "list" if several or is_tuple else "one"
            )
            levels[-1].pieces.append(piece)
            levels.append(Level(takes))
            if len(levels) > MAX_BRACKETS:
                raise ToolError(
                    f"the expression is nested too deeply (over {MAX_BRACKETS}). Split it."
                )
        elif piece in ")]" and len(levels) > 1:
            inner = levels.pop().resolved()
            levels[-1].pieces.append("\0" + piece)
            levels[-1].inner.append(inner)
        else:
            levels[-1].pieces.append(piece)
        before = piece
    if len(levels) > 1:
        raise ToolError("syntax error: a bracket is not closed. Close it.")
    return levels[0].resolved()


def prepare(tree: ast.expr, text: str) -> None:
    """Make each number exact, from its own digits, and refuse what cannot be evaluated safely."""
    waiting: list[tuple[ast.AST, int]] = [(tree, 0)]
    while waiting:
        node, depth = waiting.pop()
        if depth > MAX_DEPTH:
            raise ToolError("the expression is nested too deeply. Split it into named steps.")
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            node.value = exact(text[node.col_offset : node.end_col_offset])
        waiting += [(child, depth + 1) for child in ast.iter_child_nodes(node)]


def exact(literal: str) -> Any:
    if not re.fullmatch(r"[\d_.]+(e[-+]?\d+)?", literal):
        raise ToolError(f"{literal[:20]} is not a decimal number. {ADVICE}")
    if len(literal) + abs(float(literal.partition("e")[2] or 0)) > arithmetic.MAX_DIGITS:
        raise ToolError(arithmetic.TOO_LARGE)
    return Fraction(literal)

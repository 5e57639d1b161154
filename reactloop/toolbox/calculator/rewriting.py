"""Rewriting arithmetic, as people and models write it, in Python's notation.

"15% of $1,200" becomes "percent(15) * 1200". What has two readings is refused.
"""

import re

from reactloop.base.errors import ToolError
from reactloop.base.numbers import SCALES
from reactloop.base.text import shorten
from reactloop.toolbox.calculator.arithmetic import FUNCTIONS_OF_A_LIST, FUNCTIONS_OF_TWO

MAX_BRACKETS = 50  # one inside another
CURRENCIES = "$€£¥₹₩₽"
SCALE_WORD = "|".join(SCALES)
SYMBOLS = str.maketrans(
    "（）＋－＊／×✕∗·⋅÷∕⁄−–—‐⁰¹²³⁴⁵⁶⁷⁸⁹⁻",
    "()+-*/*****///----0123456789-",
    CURRENCIES,
)

DIGITS = r"\d++(?:\.\d++)?(?:e[-+]?\d++)?|\.\d++"  # 12, 1.5, 3e8 or .5
# notation.py puts _0_, _1_ and so on in place of the names of steps.
NUMBER = rf"(?<![\w.])({DIGITS}|_\d++_)"
GROUPED_BY_SPACES = re.compile(r"(?<![\w.])[1-9]\d{0,2}(?:[ '’]\d{3}(?!\d))++")  # 2 102 650
GROUPED_BY_COMMAS = re.compile(r"(?<![\w.])[1-9]\d{0,2}(?:,\d{3}(?!\d))++")  # 2,102,650
# A pair of brackets with no other inside, and the function that it belongs to
INNERMOST = re.compile(r"((?:\b(\w++) ?\(?)?)([(\[][^()\[\]]*+[)\]])")
HIDE = str.maketrans("()[],", "⟮⟯⟦⟧⸲")  # for the brackets and commas that have been read
SHOW = str.maketrans("⟮⟯⟦⟧⸲", "()[],")
IMPLIED_PRODUCT = re.compile(rf"(?<![\w.])(?:{DIGITS}) ?(?=\(|pi\b|sqrt\b)|\) ?(?=\()")  # 2(3 + 4)

# What is refused: a pattern, and its two readings.
TWO_READINGS = [
    # 2024-12-25 and 25/12/2024
    (
        r"(?<![\d.])(1[5-9]\d\d|20\d\d)([-/])([01]\d)\2([0-3]\d)(?![\d.])",
        "a date, and dates are not read",
        r"\1 \2 \3 \2 \4",
    ),
    (
        r"(?<![\d.])([0-3]?\d)([-/])([0-3]?\d)\2(1[5-9]\d\d|20\d\d)(?![\d.])",
        "a date, and dates are not read",
        r"\1 \2 \3 \2 \4",
    ),
    # mean(541 472 435)
    (
        rf"\b(?:{'|'.join(FUNCTIONS_OF_A_LIST)}) ?[(\[ ]++\d++(?: \d++)++ ?[])]",
        "a list with commas",
        "one number without spaces",
    ),
    # 1.5 / 3 x 10^5
    (r"/ ?([\d.]++) ?[*x] ?(10 ?\*\* ?\(?-?\d++\)?)", r"/ (\1 * \2)", r"* \2 / \1"),
    # 6 / 2(1 + 2)
    (r"/ ?([\d.]++) ?(\([^()]*+\)|pi\b)", r"/ (\1 * \2)", r"/ \1 * \2"),
    # 30 / 15% of 200
    (r"/ ?([\d._]++ ?%) ?of\b ?([\d._]*+)", r"/ (\1 * \2)", r"/ \1 * \2"),
    # 15% (200) or 15% 200
    (r"(?<![\d._])([\d._]++)%(?: ?(\([^()]*+\)?)| ([\d._]++))", r"\1% * \2\3", r"\1 mod \2\3"),
    # 1/2 million
    (rf"(?<![\d.])(\d\d?) ?/ ?(\d\d?) ?({SCALE_WORD})\b", r"\1 \3 / \2", r"\1 / (\2 \3)"),
]
# What is rewritten, in this order: a pattern, and its replacement.
REWRITES = [
    *[
        (rf"(?<![\w.])({DIGITS}) ?{word}s?\b", rf"(\1*{scale:.0f})")  # 2 million
        for word, scale in SCALES.items()
    ],
    (r"\b(?:math|np|numpy|statistics)\.", ""),  # math.sqrt(2)
    (r"(?<=[\d)])(?<!\b0)\s?x\s?(?=[\d(])| x | times ", " * "),  # 3 x 4, but not 0x10
    (r" mod ", " % "),
    (rf"√ ?{NUMBER}", r"sqrt(\1)"),  # √16
    (r"√", "sqrt"),  # √(4 + 5)
    (rf"{NUMBER}!(?!!)", r"factorial(\1)"),  # 5!
    (rf"\b(sin|cos|tan) ?\( ?(-?){NUMBER} ?(?:°|degrees?) ?\)", r"\1(radians(\2\3))"),  # sin(30°)
    # 10% * 3 and 10% - 3 are percentages, but 10 % 3 and 10 % -3 are remainders.
    (rf"{NUMBER}(?: ?percent\b| ?%(?= ?of\b)|%(?! ?[\w(.])| %(?! ?[-+]?[\w(.]))", r"percent(\1)"),
    (r"(?<=\)) ?of\b", " *"),  # percent(15) of 80
]


def in_python_notation(formula: str) -> str:
    """Return one step of an expression in Python's notation, or refuse it if it is ambiguous."""
    text = re.sub("[⁰¹²³⁴-⁹⁻]+", r"**(\g<0>)", formula).translate(SYMBOLS)
    text = " ".join(text.replace("^", "**").replace("π", "pi").lower().split())
    text = text.rstrip("=? ").removeprefix("=").strip()  # "45 + 55 = ?", or a spreadsheet's "= 2"
    refuse_two_readings(text)
    text = without_thousands_commas(GROUPED_BY_SPACES.sub(digits_alone, text))
    refuse_two_readings(text)  # again, since "6 / 2,000(1 + 2)" shows only now

    # A missing * is put in only where that is safe. It is not in "1 / 2pi", which has two
    # readings, nor in "1 million 200 thousand", which will be two numbers in brackets.
    may_add_stars = not re.search(rf"/|\d ?(?:{SCALE_WORD})", text)
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)
    return IMPLIED_PRODUCT.sub(r"\g<0>*", text) if may_add_stars else text


def refuse_two_readings(text: str) -> None:
    """Refuse each notation of TWO_READINGS, and show both readings of it."""
    for pattern, one_reading, other_reading in TWO_READINGS:
        if found := re.search(pattern, text):
            both = shorten(found.expand(f"{one_reading}, or {other_reading}"), 200)
            raise ToolError(
                f"{shorten(found[0], 100)} is ambiguous. Write the one that you mean: {both}."
            )


def digits_alone(number: re.Match[str]) -> str:
    """Return a number without the marks that group its thousands."""
    return re.sub(r"\D", "", number[0])


def without_thousands_commas(text: str) -> str:
    """Return the text without the commas that group thousands. Refuse an ambiguous comma.

    The brackets around a comma say what it means: 318,246 is one number, but max(318,246) has two.
    So each pair of brackets is read on its own, from the inside out.
    """

    def read_pair(pair: re.Match[str]) -> str:
        lead, function, brackets = pair.groups("")
        return lead + read_commas(brackets, function).translate(HIDE)

    for _ in range(MAX_BRACKETS):
        text, pairs = INNERMOST.subn(read_pair, text)
        if not pairs:
            break
    if INNERMOST.search(text):
        raise ToolError(f"the expression is nested too deeply (over {MAX_BRACKETS}). Split it.")
    if "(" in text or "[" in text:
        raise ToolError("syntax error: a bracket is not closed. Close it.")
    return read_commas(text, function="").translate(SHOW)


def read_commas(text: str, function: str) -> str:
    """Remove the thousands commas in one pair of brackets, or outside all brackets."""
    is_list = text.startswith("[") or function in FUNCTIONS_OF_A_LIST | FUNCTIONS_OF_TWO
    if not is_list:
        doubtful = ","  # 1,5 * 2
    elif ", " in text:  # then a comma with no space is inside a number
        doubtful = r"\d,\d"  # max(1,5, 2)
    elif function in ("round", "log"):  # one number, and perhaps its decimals or its base
        doubtful = r"^\(\d+,\d+\)|,0\d"  # round(2,5)
    else:  # the commas separate the items
        return unless_doubtful(text, r",0\d|(?<![\d.])[1-9]\d?,\d{3}(?!\d)")  # sum(1,200)
    return unless_doubtful(GROUPED_BY_COMMAS.sub(digits_alone, text), doubtful)


def unless_doubtful(text: str, doubtful: str) -> str:
    """Return the text, unless that pattern finds a comma that may be a part of a number."""
    if not re.search(doubtful, text):
        return text
    pair = re.search(r"(\d{1,20}),(\d{1,20})", text)
    if not pair:
        raise ToolError(
            "a comma cannot stand there. Put a list in a function: sum, mean, min or max."
        )
    left, right = pair.groups()
    one_number = left + right if len(right) == 3 and int(left) else f"{left}.{right}"
    raise ToolError(
        f"the comma in {left},{right} is ambiguous: it may be the number {one_number}, or the two "
        f"numbers {left}, {right}. Write decimals with a point, large numbers without separators, "
        "and a space after each comma of a list."
    )

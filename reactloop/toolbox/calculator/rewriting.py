"""Rewriting arithmetic, as people and models write it, in Python's notation.

"15% of $1,200" becomes "percent(15) * 1200". What has two readings is refused.
"""

import re
import unicodedata

from reactloop.base.errors import ToolError
from reactloop.base.text import shorten
from reactloop.toolbox.calculator.commas import without_thousands_commas
from reactloop.toolbox.calculator.operations import FUNCTIONS_OF_A_LIST

CURRENCIES = "$€£¥₹₩₽"
# Each scale word, with its power of ten.
SCALES = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
SCALE_WORD = "|".join(SCALES)

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
FROM_SUPERSCRIPTS = str.maketrans(SUPERSCRIPTS, "0123456789-")
FULL_WIDTH_FORMS = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # （３＋４）
SYMBOLS = str.maketrans(
    {
        **FULL_WIDTH_FORMS,
        **dict.fromkeys("×✕∗·⋅", "*"),
        **dict.fromkeys("÷∕⁄", "/"),
        **dict.fromkeys("−–—‐", "-"),
        **dict.fromkeys("\u00a0\u202f\u2009", " "),
        **dict.fromkeys(CURRENCIES, ""),
        "π": "pi",
        "^": "**",
    }
)

DIGITS = r"\d++(?:\.\d++)?(?:e[-+]?\d++)?|\.\d++"  # 12, 1.5, 3e8 or .5
PLACEHOLDER = r"_\d++_"  # notation.py puts _0_, _1_ and so on in place of the names of steps
NUMBER = rf"(?<![\w.])({DIGITS})"
NUMBER_OR_NAME = rf"(?<![\w.])({DIGITS}|{PLACEHOLDER})"
# 10 % 3 and 10 % -3 are remainders. 10% * 3 and 10% - 3 are percentages.
PERCENT_SIGN = (
    r"(?: ?percent\b"
    r"|%(?! ?[\w(.])"  # 10%, and no number after it
    r"| %(?! ?[-+]?[\w(.])"  # 10 %, and no number after it, with or without a sign
    r"| ?%(?= ?of\b))"
)
GROUPED_BY_SPACES = re.compile(r"(?<![\w.])[1-9]\d{0,2}(?:[ '’]\d{3}(?!\d))++")  # 2 102 650
LIST_WITHOUT_COMMAS = re.compile(  # mean(541 472 435)
    rf"\b(?:{'|'.join(FUNCTIONS_OF_A_LIST)}) ?[(\[ ]++(\d++(?: \d++)++) ?[])]"
)
DATE = re.compile(
    r"""
    (?<![\d.])
    (?: (?:1[5-9]|20)\d\d ([-/]) [01]\d \1 [0-3]\d          # 2024-12-25
      | [0-3]?\d ([-/]) [0-3]?\d \2 (?:1[5-9]|20)\d\d       # 25/12/2024
    )
    (?![\d.])
    """,
    re.VERBOSE,
)
IMPLIED_PRODUCT = re.compile(rf"{NUMBER} ?(?=\(|pi\b|sqrt\b)|(\)) ?(?=\()")  # 2(3 + 4), 2pi

# What is refused: a pattern, and its two readings.
TWO_READINGS = [
    # 1.5 / 3 x 10^5
    (r"/ ?([\d.]++) ?[*x] ?(10 ?\*\* ?\(?-?\d++\)?)", r"/ (\1 * \2)", r"* \2 / \1"),
    # 6 / 2(1 + 2)
    (r"/ ?([\d.]++) ?(\([^()]*+\)|pi\b)", r"/ (\1 * \2)", r"/ \1 * \2"),
    # 30 / 15% of 200, also with placeholders
    (r"/ ?([\d._]++ ?%) ?of\b ?([\d._]*+)", r"/ (\1 * \2)", r"/ \1 * \2"),
    # 15% (200) or 15% 200, also with placeholders
    (r"(?<![\d._])([\d._]++)%(?: ?(\([^()]*+\)?)| ([\d._]++))", r"\1% * \2\3", r"\1 mod \2\3"),
    # 1/2 million
    (rf"(?<![\d.])(\d\d?) ?/ ?(\d\d?) ?({SCALE_WORD})\b", r"\1 \3 / \2", r"\1 / (\2 \3)"),
]
# What is rewritten, in this order: a pattern, and its replacement.
REWRITES = [
    (r"\b(?:math|np|numpy|statistics)\.", ""),  # math.sqrt(2)
    (r"(?<=[\d)])(?<!\b0)\s?x\s?(?=[\d(])| x | times ", " * "),  # 3 x 4, but not 0x10
    (r" mod ", " % "),
    (rf"√ ?{NUMBER_OR_NAME}", r"sqrt(\1)"),  # √16
    (r"√", "sqrt"),  # √(4 + 5)
    (rf"{NUMBER}!(?!!)", r"factorial(\1)"),  # 5!
    (rf"{NUMBER} ?(?:°(?![cf])|degrees?\b)(?= ?\))", r"radians(\1)"),  # sin(30°)
    (NUMBER_OR_NAME + PERCENT_SIGN, r"percent(\1)"),
    (r"(?<=\)) ?of\b", " *"),  # percent(15) of 80
]


def in_python_notation(expression: str) -> str:
    """Return one step of an expression in Python's notation, or refuse it if it is ambiguous."""
    refuse_mixed_currencies(expression)
    text = with_plain_symbols(expression).lower()
    text = text.rstrip("=? \n").removeprefix("=")  # "45 + 55 = ?", or a spreadsheet's "= 2 + 2"
    text = without_separators(text)
    refuse_two_readings(text)

    text = re.sub(rf"{NUMBER} ?({SCALE_WORD})s?\b", scaled_number, text)
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)

    # A missing * is put in only where that is safe. It is not in "1 / 2pi", which has two
    # readings, nor in "1 million 200 thousand", which is now two numbers in brackets.
    has_scale_word = re.search(rf"\d ?(?:{SCALE_WORD})", expression.lower())
    if "/" not in text and not has_scale_word:
        text = IMPLIED_PRODUCT.sub(lambda left: f"{left[0]}*", text)
    return text


def refuse_mixed_currencies(expression: str) -> None:
    """Refuse an expression that has the signs of two currencies."""
    if len(set(expression) & set(CURRENCIES)) > 1:
        raise ToolError("that mixes currencies. Convert them to one first.")


def with_plain_symbols(text: str) -> str:
    """Return the text with signs such as ², ½ and × in ASCII, and without currency signs."""

    def as_power(superscript: re.Match[str]) -> str:
        return f"**({superscript[0].translate(FROM_SUPERSCRIPTS)})"

    def as_sum(mixed_number: re.Match[str]) -> str:  # 1½ gives (1+1/2)
        whole, fraction = mixed_number.groups()
        return f"({whole or 0}+{unicodedata.normalize('NFKC', fraction)})"

    text = re.sub(f"[{SUPERSCRIPTS}]+", as_power, text)
    text = re.sub(r"(?<!\d)(\d*+) ?([¼-¾⅐-⅞])", as_sum, text)
    return text.translate(SYMBOLS)


def without_separators(text: str) -> str:
    """Return the text without the spaces, apostrophes and commas that group thousands."""
    spaced_list = LIST_WITHOUT_COMMAS.search(text)
    if spaced_list:
        numbers = spaced_list[1]
        raise ambiguous(numbers, numbers.replace(" ", ", "), numbers.replace(" ", ""))
    text = GROUPED_BY_SPACES.sub(lambda number: re.sub(r"\D", "", number[0]), text)
    return without_thousands_commas(" ".join(text.split()))


def refuse_two_readings(text: str) -> None:
    """Refuse a date, and each notation of TWO_READINGS."""
    date = DATE.search(text)
    if date:
        as_arithmetic = re.sub("([-/])", r" \1 ", date[0])
        raise ambiguous(date[0], "a date, and dates are not read", as_arithmetic)
    for pattern, one_reading, other_reading in TWO_READINGS:
        found = re.search(pattern, text)
        if found:
            raise ambiguous(found[0], found.expand(one_reading), found.expand(other_reading))


def ambiguous(written: str, one_reading: str, other_reading: str) -> ToolError:
    """Return the refusal that shows both readings of what was written."""
    both = f"{shorten(one_reading, 100)}, or {shorten(other_reading, 100)}"
    return ToolError(f"{shorten(written, 100)} is ambiguous. Write the one that you mean: {both}.")


def scaled_number(match: re.Match[str]) -> str:
    """Return "(2*10**6)" for a match of "2 million"."""
    digits, word = match.groups()
    return f"({digits}*10**{SCALES[word]})"

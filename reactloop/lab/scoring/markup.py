"""Taking Markdown, footnote marks and LaTeX's styling out of an answer. What has a value stays."""

import re
import unicodedata

MAX_CHARS = 20_000  # of an answer that are scored

EMPHASIS = re.compile(r"(?<![\w)*])(\*{1,3})(?=\S)([^*]+)\1")  # **Lima**, but not 3*4*5
HTML_TAG = re.compile(r"</?(?:b|i|u|em|strong|code|answer)>")
FOOTNOTE = re.compile(r"(?<=[^\s=:])(?<! is) ?\[\d{1,2}(?:, ?\d+)*\]")  # not in "It is [1, 6]"

IN_DOLLARS = re.compile(r"(?<!\\)\$((?:\\\$|[^$\n])*[^\s$\\])\$(?!\d)")  # $x = 7$, but not $5 or $6
STYLE = re.compile(  # \textbf, \color{red}, \, and \(
    r"\\(?:(?:text)?color\{\w*\}|(?:text|math)[a-z]*|boldsymbol|bm|bf|it|rm|emph|underline"
    r"|[mf]box|left|right|displaystyle|[lL]arge|q?quad)(?![a-zA-Z])|\\[,!()\[\]]"
)
DEGREES = re.compile(r"\^\{?\\circ\}?")  # 90^\circ
COMMAND = re.compile(r"\\([a-z]+)")
ROOT_OR_POWER = re.compile(r"([√^])\{([^{}]*)\}")  # √{2}, ^{n+1}
FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
LEFT_OVER = re.compile(r"\\;|[\\{}]")
SYMBOLS = {
    "times": "×",
    "cdot": "×",
    "div": "÷",
    "pm": "±",
    "pi": "π",
    "sqrt": "√",
    "boxed": "= ",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
    "ne": "≠",
    "neq": "≠",
    "approx": "≈",
}

SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹⁻⁺ⁿ]+")
ON_THE_LINE = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ⁿ", "0123456789-+n")
FRACTION_SIGN = re.compile("[¼-¾⅐-⅞]")
PLAIN_SIGNS = str.maketrans("−–⁄·", "--/×")


def without_markup(text: str) -> str:
    """Return the text as it would be typed plainly."""
    text = EMPHASIS.sub(r"\2", text[:MAX_CHARS])
    text = HTML_TAG.sub("", text)
    text = FOOTNOTE.sub("", text)
    text = without_latex(text)
    text = SUPERSCRIPT.sub(lambda power: "^" + power[0].translate(ON_THE_LINE), text)
    text = FRACTION_SIGN.sub(lambda sign: " " + unicodedata.normalize("NFKD", sign[0]), text)
    return text.translate(PLAIN_SIGNS)


def without_latex(text: str) -> str:
    r"""Return "5√2" for "$5\sqrt{2}$"."""
    text = IN_DOLLARS.sub(r"\1", text).replace("{,}", ",")
    text = STYLE.sub("", text)
    text = DEGREES.sub("°", text)
    text = COMMAND.sub(lambda command: SYMBOLS.get(command[1], command[0]), text)
    text = ROOT_OR_POWER.sub(lambda match: match[1] + grouped(match[2]), text)
    text = FRACTION.sub(plain_fraction, text)
    return LEFT_OVER.sub("", text)


def grouped(term: str) -> str:
    """Put brackets around a term that holds an operator."""
    return f"({term})" if re.search(r".[-+/×]", term) else term


def plain_fraction(match: re.Match[str]) -> str:
    r"""Return "1/2" for "\frac{1}{2}". After a digit it needs a space, as in "2 1/2"."""
    fraction = f"{grouped(match[1])}/{grouped(match[2])}"
    follows_a_digit = match.start() > 0 and match.string[match.start() - 1].isdigit()
    return f" {fraction}" if follows_a_digit else fraction

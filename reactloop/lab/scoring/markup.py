"""An answer without Markdown, citations and LaTeX's styling. What changes a value stays."""

import re
import unicodedata

MAX_CHARS = 20_000
SYMBOLS = {
    "times": "×", "cdot": "×", "div": "÷", "pm": "±", "pi": "π", "sqrt": "√", "boxed": "= ",
    "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "neq": "≠", "approx": "≈",
}  # fmt: skip
STYLE = re.compile(
    r"\\(?:(?:text)?color\{\w*\}|(?:text|math)[a-z]*|boldsymbol|bm|bf|it|rm|emph|underline"
    r"|[mf]box|left|right|displaystyle|[lL]arge|q?quad)(?![a-zA-Z])|\\[,!()\[\]]"
)
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ⁿ", "0123456789-+n")


def without_markup(text: str) -> str:
    text = re.sub(r"(?<![\w)*])(\*{1,3})(?=\S)([^*]+)\1", r"\2", text[:MAX_CHARS])
    text = re.sub(r"</?(?:b|i|u|em|strong|code|answer)>", "", text)
    text = re.sub(r"(?<=[^\s=:])(?<! is) ?\[\d{1,2}(?:, ?\d+)*\]", "", text)
    text = re.sub(r"(?<!\\)\$((?:\\\$|[^$\n])*[^\s$\\])\$(?!\d)", r"\1", text)
    text = re.sub(r"\^\{?\\circ\}?", "°", STYLE.sub("", text.replace("{,}", ",")))
    text = re.sub(r"\\([a-z]+)", lambda command: SYMBOLS.get(command[1], command[0]), text)
    text = re.sub(r"([√^])\{([^{}]*)\}", lambda part: part[1] + grouped(part[2]), text)
    text = re.sub(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", fraction, text)
    text = re.sub("[⁰¹²³⁴-⁹⁻⁺ⁿ]+", lambda power: "^" + power[0].translate(SUPERSCRIPTS), text)
    text = re.sub("[¼-¾⅐-⅞]", lambda part: " " + unicodedata.normalize("NFKD", part[0]), text)
    return re.sub(r"\\;|[\\{}]", "", text).translate(str.maketrans("−–⁄·", "--/×"))


def grouped(term: str) -> str:
    return f"({term})" if re.search(r".[-+/×]", term) else term


def fraction(match: re.Match[str]) -> str:
    space = " " * match.string[: match.start()][-1:].isdigit()  # 2\frac{1}{2} is 2 1/2
    return f"{space}{grouped(match[1])}/{grouped(match[2])}"

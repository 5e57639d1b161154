"""Reading a tool's argument out of its quotes, brackets, fence, keyword or JSON."""

import ast
import codecs
import json
import re
import textwrap

from reactloop.dialects.reading import Unreadable

CUT_OFF = "the Action's argument was cut off, or a quote or bracket is not closed"
CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}", "（": "）"}
CLOSING_QUOTES = {
    '"': '"',
    "'": "'",
    "`": "`",
    "“": "”",
    "‘": "’",
    "«": "»",
    "„": "“",
    "「": "」",
    "”": "”",
}
USUAL_KEYWORDS = {"query", "q", "title", "expression", "code", "input", "question", "argument"}

# A string as Python writes it. The last group that matches holds its content.
STRING = re.compile(
    r"""
    (?P<raw>r?)
    (?: "{3} ((?:[^"\\]|\\.|"(?!""))*+) "{3}
      | '{3} ((?:[^'\\]|\\.|'(?!''))*+) '{3}
      | "    ((?:[^"\\]|\\.)*+)         "
      | '    ((?:[^'\\]|\\.)*+)         '
    )
    """,
    re.DOTALL | re.VERBOSE,
)
# The escapes that Python knows, such as \n, \" and \u20ac.
ESCAPE = re.compile(
    r"""\\(?:[\n\\'"abfnrtv]|[0-3]?[0-7]{1,2}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U000[\da-fA-F]{5})"""
)
BRACKET = re.compile(r"[][(){}（）]")
# Strings are matched whole, so that a bracket inside a string is not counted.
STRING_OR_BRACKET = re.compile(
    r"""
      \\.                               # an escaped character
    | "{3}.*?"{3}
    | "(?:[^"\\\n]|\\.)*+"
    | (?<!\w)'(?:[^'\\\n]|\\.)*+'       # the ' of "world's" opens no string
    | [][(){}（）]
    """,
    re.DOTALL | re.VERBOSE,
)
FENCE = re.compile(r"```(?:[\w+-]*+[ \t]*+\n)?(.*?)```", re.DOTALL)
KEYWORD = re.compile(r"""["']?(?P<name>\w{1,40})["']?[ \t]?[=:](?!=)[ \t]?""")  # query=
# A string, a word, a number or a list, perhaps after a keyword.
VALUE = r"""(?:\w++ ?= ?)?(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[-\w.]++|\[[^][]*+\])"""
SEVERAL_VALUES = re.compile(rf"{VALUE}(?:\s*+,\s*+{VALUE})++,?")  # name="", city="Oslo"
OPENS_OBJECT = re.compile(
    r"""
    \{ \s*+
    (?: \}                              # {}
      | ["'“][^"'”\n]*+["'”]\s*+:       # {"query":
      | ["']\w*+$                       # {"que, which was cut off
      | \w++\s?:\s?["']                 # {query: "
    )
    """,
    re.VERBOSE,
)


def after_closing_bracket(text: str, start: int) -> int | None:
    """Return the position after the bracket that closes the one at `start`, if any does."""
    opening = text[start]
    closing = CLOSING_BRACKETS[opening]
    # A stray quote may hide the closing bracket, so the second pattern ignores quotes.
    for pattern in (STRING_OR_BRACKET, BRACKET):
        depth = 0
        for token in pattern.finditer(text, start):
            if token[0] == opening:
                depth += 1
            elif token[0] == closing:
                depth -= 1
            if depth == 0:
                return token.end()
    return None


def open_brackets(text: str) -> int:
    """Return how many more brackets the text opens than it closes."""
    depth = 0
    for token in STRING_OR_BRACKET.findall(text):
        if token in CLOSING_BRACKETS:
            depth += 1
        elif token in CLOSING_BRACKETS.values():
            depth -= 1
    return depth


def has_unpaired_quote(written: str) -> bool:
    """Return whether an argument begins with a quote, and has an odd number of that quote.

    In run("print("a") and more"), the first closing bracket seems to end the call. Only the
    three quotes before it show that it does not.
    """
    text = written.strip()
    if SEVERAL_VALUES.fullmatch(text):
        return False
    keyword = KEYWORD.match(text)
    if keyword:
        text = text[keyword.end() :]
    if not text.startswith(('"', "'")) or text.startswith(('"""', "'''")):
        return False
    without_escapes_or_apostrophes = re.sub(r"\\.|(?<=\w)'(?=\w)", "", text)
    return without_escapes_or_apostrophes.count(text[0]) % 2 == 1


def unwrap(written: str, any_keyword: bool = False) -> str:
    """Return the argument without the fence, the JSON, the keyword or the quotes around it.

    Several values are left as they are. With `any_keyword`, city="Oslo" gives Oslo. Without it,
    only the usual keywords are taken off, because the text may be code.
    """
    text = undoubled(dedented(written))
    if text.startswith("```"):
        fence = FENCE.match(text)
        if not fence:
            raise Unreadable(CUT_OFF)
        text = undoubled(dedented(fence[1]))
        return from_data(parse_data(text)) if is_object(text) else text
    if is_object(text):
        return from_data(parse_data(text))
    if SEVERAL_VALUES.fullmatch(text):
        return text

    value = value_after_keyword(text, any_keyword)
    if value is None:
        value = unquote(text)
    return text if value is None else value


def value_after_keyword(text: str, any_keyword: bool) -> str | None:
    """Return the value in query="tides" or query=tides. Return None if there is no keyword."""
    keyword = KEYWORD.match(text)
    if not keyword:
        return None
    is_usual = keyword["name"].lower() in USUAL_KEYWORDS
    value = text[keyword.end() :].strip()
    if value[:1] in CLOSING_QUOTES:
        return unquote(value) if is_usual or any_keyword else None
    more_follows = re.search(r"\n|, ?\w+=", value)
    return value if is_usual and not more_follows else None


def undoubled(text: str) -> str:
    """Return {"item": "nails"} for {{"item": "nails"}}, which is copied from a template."""
    if re.match(r"""\{\{\s*["']""", text):
        return text.replace("{{", "{").replace("}}", "}")
    return text


def dedented(text: str) -> str:
    """Strip the text. If it begins on a line of its own, also take off its common indent."""
    if text.lstrip(" \t").startswith("\n"):
        text = textwrap.dedent(text)
    return text.strip()


def unquote(text: str) -> str | None:
    """Return what one pair of quotes encloses, or None if no pair encloses the whole text."""
    string = STRING.match(text)
    if string and text[string.end() :].strip() in ("", ","):
        content = string[string.lastindex or 0]
        if "\n" in content:
            content = dedented(content)
        return content if string["raw"] else unescape(content)

    # It is no Python string. It may have “other quotes”, or "quotes "inside" quotes".
    if not text or text[0] not in CLOSING_QUOTES:
        return None
    opening = text[0]
    closing = CLOSING_QUOTES[opening]
    is_closed = closing in text[1:].replace("\\" + closing, "")
    if not is_closed or text.startswith(('"""', "'''")):
        raise Unreadable(CUT_OFF)
    content = text[1:-1]
    if not text.endswith(closing) or closes_early(content, opening, closing):
        return None
    return unescape(content.strip())


def closes_early(content: str, opening: str, closing: str) -> bool:
    """Return whether the first quote inside `content` closes the quote that opened before it.

    It does in `"a" OR "b"`. In `"who said "less is more""`, it opens an inner quotation.
    """
    first = re.search(rf"(?<!\w){closing}|{closing}(?!\w)", content)  # not the ' of "it's"
    if not first:
        return False
    before = content[: first.start()]
    if opening != closing:
        return opening not in before
    if content.count(closing) == 1 or opening in before:
        return False
    return before != "" and not before.endswith((" ", "(", "[", "=", "{"))


def unescape(text: str) -> str:
    r"""Turn \n into a line break and \" into a quote, as Python does between quotes."""
    decoded = ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), text)
    # JSON writes an emoji as two halves, \ud83d\ude00. Going through UTF-16 joins them.
    return decoded.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def is_object(text: str) -> bool:
    """Return whether the text is meant as a JSON object, unlike the code {"a": 1}["a"]."""
    if not OPENS_OBJECT.match(text):
        return False
    end = after_closing_bracket(text, 0)
    return end is None or end == len(text)


def parse_data(text: str) -> object:
    """Return the value that the text spells, in JSON or in Python."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as fault:
        try:
            return ast.literal_eval(text)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            raise Unreadable(f"its JSON is cut off or not valid ({fault})") from None


def from_data(data: object) -> str:
    """Return a call's JSON arguments as one text.

    A single value stands for itself. Several stay JSON, so that the tool gets each by its name.
    """
    if isinstance(data, dict) and len(data) < 2:
        data = list(data.values())
    if isinstance(data, list) and len(data) < 2:
        data = data[0] if data else None
    if data is None:
        return ""
    return data if isinstance(data, str) else as_json(data)


def as_json(data: object) -> str:
    """Return the data as JSON. Python's spelling can hold more, such as a set."""
    try:
        return json.dumps(data, ensure_ascii=False)
    except TypeError:
        raise Unreadable("its argument is not valid JSON") from None

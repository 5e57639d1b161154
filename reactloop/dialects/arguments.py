"""Reading a tool's argument out of its quotes, brackets, fence, keyword or JSON."""

import ast
import codecs
import json
import re
import textwrap

from reactloop.base.text import json_or_text

CUT_OFF = "the Action's argument was cut off, or a quote or bracket is not closed"
STRAY_QUOTE = 'its argument must be one whole text in quotes, with \\" for a quote inside it'
JSON_WORDS = {"true": True, "false": False, "null": None}
OPENING_QUOTES = ('"', "'", "`", "“", "‘", "«")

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
OTHER_QUOTES = re.compile(r"“[^”]*”|‘[^’]*’|«[^»]*»|`[^`]*`")
# "who said "less is more"": each inner quotation opens after a space or a bracket, and closes.
QUOTES_IN_QUOTES = re.compile(r'"(?:[^"\n]*+(?<=[ (\[=])"[^"\n]*+")++[^"\n]*+"')
PHRASES = re.compile(r'"[^"]++"(?: [\w ]*+"[^"]++")++')  # "solar sail" OR "light sail"
KEYWORD = re.compile(r"""\w{1,40} ?[=:] ?(?=["'])""")  # the city= of city="Oslo"
USUAL_KEYWORD = re.compile(r"(?:query|title|expression|code|input|question)(?:=|: | = (?=\"))")
OPENS_OBJECT = re.compile(r"""\{++\s*+(?:["'“}]|\w++\s?:\s?["'])""")  # {"query", {} or {query: "


class Unreadable(Exception):
    """The reply is in doubt, so nothing is run. The message tells the model why."""


def after_closing_bracket(text: str, start: int) -> int | None:
    """Return the position after the bracket that closes the one at `start`, if any does."""
    depth = 0
    for token in STRING_OR_BRACKET.finditer(text, start):
        if token[0] in "([{（":
            depth += 1
        elif token[0] in ")]}）":
            depth -= 1
        if depth == 0:
            return token.end()
    return None


def unwrap(written: str, any_keyword: bool = False) -> str:
    """Return the argument without the fence, the JSON, the keyword or the quotes around it.

    Several values are left as they are. With `any_keyword`, city="Oslo" gives Oslo. Without it,
    only the usual keywords are taken off, because the text may be code.
    """
    fence = FENCE.fullmatch(written.strip())
    text = dedented(fence[1] if fence else written)
    if OPENS_OBJECT.match(text):
        return from_data(parse_data(text))
    if fence or ("," in text and has_several_values(text)):
        return text

    keyword = USUAL_KEYWORD.match(text) or (any_keyword and KEYWORD.match(text))
    if keyword:
        text = text[keyword.end() :].removesuffix(",")
    return unquote(text)


def has_several_values(text: str) -> bool:
    """Return whether the text is like `"bob", text="Hi"`. A line may break inside its quotes."""
    values, keywords = parse_call(text.replace("\n", " "))
    return len(values) + len(keywords) > 1


def dedented(text: str) -> str:
    """Strip the text, and take off the indent that all its lines share."""
    return textwrap.dedent(text).strip()


def unquote(text: str) -> str:
    """Return the text without its quotes. Raise Unreadable if they may hold only a part of it."""
    string = STRING.fullmatch(text)
    if string:
        content = string[string.lastindex or 0]
        if "\n" in content:
            content = dedented(content)
        return content if string["raw"] else unescape(content)
    if PHRASES.fullmatch(text) or not text.startswith(OPENING_QUOTES):
        return text
    if OTHER_QUOTES.fullmatch(text) or QUOTES_IN_QUOTES.fullmatch(text):
        return unescape(text[1:-1].strip())
    raise Unreadable(STRAY_QUOTE)


def unescape(text: str) -> str:
    r"""Turn \n into a line break and \" into a quote, as Python does between quotes."""
    decoded = ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), text)
    # JSON writes an emoji as two halves, \ud83d\ude00. Going through UTF-16 joins them.
    return decoded.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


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


def parse_call(written: str) -> tuple[list[object], dict[str, object]]:
    """Return the values and the keywords in `1, b=2` or `{"b": 2}`. Any other text has none."""
    data = json_or_text(written)
    if isinstance(data, dict):
        return [], data
    try:
        call: ast.Call = ast.parse(f"f({written})", mode="eval").body  # type: ignore[assignment]
        values = [value_of(node) for node in call.args]
        keywords = {str(one.arg): value_of(one.value, is_named=True) for one in call.keywords}
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
        return [], {}
    if len(values) == 1 and isinstance(values[0], dict) and not keywords:
        return [], values[0]
    return values, keywords


def value_of(node: ast.expr, is_named: bool = False) -> object:
    """Return a Python value, or one of JSON's words. A named word is text, as in city=Oslo."""
    if isinstance(node, ast.Name) and (is_named or node.id in JSON_WORDS):
        return JSON_WORDS.get(node.id, node.id)
    return ast.literal_eval(node)

"""Reading a tool's argument out of its quotes, brackets, fence, keyword or JSON."""

import ast
import codecs
import json
import re
import textwrap
from typing import Any

from reactloop.dialects.reading import Unreadable

CUT_OFF = "the Action's argument was cut off, or a quote or bracket is not closed"
STRING = re.compile(
    r'(?P<raw>r?)(?:"""((?:[^"\\]|\\.|"(?!""))*+)"""'
    r"|'''((?:[^'\\]|\\.|'(?!''))*+)'''"
    r'|"((?:[^"\\]|\\.)*+)"'
    r"|'((?:[^'\\]|\\.)*+)')",
    re.DOTALL,
)
ESCAPE = re.compile(
    r"""\\(?:[\n\\'"abfnrtv]|[0-3]?[0-7]{1,2}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U000[\da-fA-F]{5})"""
)
BRACKET = re.compile(r"[][(){}（）]")
# A bracket inside a string does not count. The ' of "world's" opens no string.
STRING_OR_BRACKET = re.compile(
    r"""\\.|"{3}.*?"{3}|"(?:[^"\\\n]|\\.)*+"|(?<!\w)'(?:[^'\\\n]|\\.)*+'|""" + BRACKET.pattern,
    re.DOTALL,
)
CLOSERS = {"(": ")", "[": "]", "{": "}", "（": "）"}
QUOTES = {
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
FENCE = re.compile(r"```(?:[\w+-]*+[ \t]*+\n)?(.*?)```", re.DOTALL)
KEYWORD = re.compile(r"""["']?(\w{1,40})["']?[ \t]?([=:])(?!=)[ \t]?""")
VALUE = r"""(?:\w++ ?= ?)?(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[-\w.]++|\[[^][]*+\])"""
SEVERAL = re.compile(rf"{VALUE}(?:\s*+,\s*+{VALUE})++,?")  # name="", city="Oslo"
USUAL_KEYWORDS = {"query", "q", "title", "expression", "code", "input", "question", "argument"}


def closing(text: str, start: int) -> int | None:
    """The position after the bracket that closes the one at `start`."""
    opener, closer = text[start], CLOSERS[text[start]]
    for pattern in (STRING_OR_BRACKET, BRACKET):  # a stray quote may hide the closing bracket
        depth = 0
        for token in pattern.finditer(text, start):
            depth += (token[0] == opener) - (token[0] == closer)
            if not depth:
                return token.end()
    return None


def left_open(text: str) -> int:
    """How many more brackets open than close."""
    tokens = STRING_OR_BRACKET.findall(text)
    return sum((token in CLOSERS) - (token in CLOSERS.values()) for token in tokens)


def unwrap(text: str, any_keyword: bool = False) -> str:
    text = undoubled(dedented(text))
    if text.startswith("```"):
        if not (fence := FENCE.match(text)):
            raise Unreadable(CUT_OFF)
        text = undoubled(dedented(fence[1]))
        return from_object(text) if is_object(text) else text
    if is_object(text):
        return from_object(text)
    if SEVERAL.fullmatch(text):
        return text
    if (word := KEYWORD.match(text)) and (any_keyword or word[1].lower() in USUAL_KEYWORDS):
        value = text[word.end() :].strip()
        if value[:1] in QUOTES:
            if (unquoted := unquote(value)) is not None:
                return unquoted
        elif word[1].lower() in USUAL_KEYWORDS and not re.search(r"\n|, ?\w+=", value):
            return value
    return text if (unquoted := unquote(text)) is None else unquoted


def undoubled(text: str) -> str:
    """{{"item": "nails"}} was copied from a template for str.format."""
    is_doubled = re.match(r"""\{\{\s*["']""", text)
    return text.replace("{{", "{").replace("}}", "}") if is_doubled else text


def dedented(text: str) -> str:
    """Code that begins on a line of its own may be indented as a whole."""
    own_line = text.lstrip(" \t").startswith("\n")
    return (textwrap.dedent(text) if own_line else text).strip()


def unquote(text: str) -> str | None:
    """What one pair of quotes encloses. None for `"a" OR "b"`, which no pair encloses."""
    if (string := STRING.match(text)) and text[string.end() :].strip() in ("", ","):
        inner = string[string.lastindex or 0]
        inner = dedented(inner) if "\n" in inner else inner
        return inner if string["raw"] else unescape(inner)
    if not text or text[0] not in QUOTES:
        return None
    closer, inner = QUOTES[text[0]], text[1:-1]
    if text.startswith(('"""', "'''")) or closer not in text[1:].replace("\\" + closer, ""):
        raise Unreadable(CUT_OFF)
    if not text.endswith(closer):
        return None
    # Quotes nested without escapes, as in "who said "less is more"": the first inner one opens.
    first = re.search(rf"(?<!\w){closer}|{closer}(?!\w)", inner)
    if (
        first
        and inner.count(closer) > (closer == text[0])
        and text[0] not in inner[: first.start()]
    ):
        opens = inner[: first.start()][-1:] in ("", " ", "(", "[", "=", "{")
        if not opens or closer != text[0]:
            return None
    return unescape(inner.strip())


def unescape(text: str) -> str:
    r"""Between quotes, \n stands for a line break and \" for a quote, as in Python."""
    decoded = ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), text)
    return decoded.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # \ud83d\ude00


def is_object(text: str) -> bool:
    """{"query": ...} and {query: "..."}, but not the code {1, 2} or {"a": 1}["a"]."""
    if not re.match(r"""\{\s*+(?:\}|["'“][^"'”\n]*+["'”]\s*+:|["']\w*+$|\w++\s?:\s?["'])""", text):
        return False
    return closing(text, 0) in (len(text), None)


def parse_data(text: str) -> Any:
    """JSON, or Python's spelling of it."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as fault:
        try:
            return ast.literal_eval(text)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            raise Unreadable(f"its JSON is cut off or not valid ({fault})") from None


def from_object(text: str) -> str:
    return from_data(parse_data(text))


def from_data(data: Any) -> str:
    """One value stands for itself. Several stay JSON, for the tool to check by name."""
    if isinstance(data, dict | list) and len(data) < 2:
        data = next(iter(data.values() if isinstance(data, dict) else data), "")
    if data is None or isinstance(data, str):
        return data or ""
    try:
        return json.dumps(data, ensure_ascii=False)
    except TypeError:
        raise Unreadable("its argument is not valid JSON") from None

"""Making outside text fit: shorter, and free of anything that a terminal would obey."""

import json
import re
from itertools import accumulate
from typing import Any

# Control characters but tab and line feed, the marks that reverse text, and lone surrogates.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# An answer that says that it is none.
NOTHING_FOUND = re.compile(
    r"(?:not|n['’]t|unable to|failed to)(?: \w+){0,3}? (?:find|found|know|determine|answer|tell"
    r"|locate|retrieve|access|provide|available|sure)\b|\b(?:do|did) ?n[o'’]t have\b"
    r"|\bno (?:\w+ ){0,2}(?:found|information|data|results?|records?|answer|matches|idea)\b"
    r"|\bno (?:rows|such)\b|(?:not|n['’]t) (?:exist|in the (?:database|table|documents))"
    r"|\b(?:nothing|unknown|unavailable|sorry)\b|pas trouvé|nicht gefunden|no (?:se )?encontr",
    re.IGNORECASE,
)


def printable(text: str) -> str:
    """An escape character comes out as the four letters \\x1b."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def encodable(text: str) -> str:
    """Half of a surrogate pair, which JSON can deliver, would make the next request fail."""
    return text.encode("utf-8", "replace").decode("utf-8")


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: 20 * limit].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def clip(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[clipped: {len(text) - limit:,} more characters were cut]"


def fit(lines: list[str], room: int) -> list[str]:
    """The first lines that fit into `room` characters, with two to part each from the next."""
    ends = accumulate(len(line) + 2 for line in lines)
    return [line for line, end in zip(lines, ends, strict=True) if end <= room]


def json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text

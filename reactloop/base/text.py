"""Making outside text fit: shorter, and free of anything that a terminal would obey."""

import json
import re
from typing import Any

# Control characters but tab and line feed, the marks that reverse text, and lone surrogates.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# An answer that says that it found nothing. Each line has a sample.
NOTHING_FOUND = re.compile(
    r"(?:not|n['’]t|unable to|failed to)(?: \w+){0,3}? "  # could not easily ...
    r"(?:find|found|know|determine|answer|tell|locate|retrieve|access|provide|available|sure)\b"
    r"|\b(?:do|did) ?n[o'’]t have\b"  # I don't have that
    r"|\bno (?:\w+ ){0,2}"  # no relevant ...
    r"(?:found|information|data|results?|records?|answer|matches|idea)\b"
    r"|\bno (?:rows|such)\b"  # no such customer
    r"|(?:not|n['’]t) (?:exist|in the (?:database|table|documents))"  # it doesn't exist
    r"|\b(?:nothing|unknown|unavailable|sorry)\b"
    r"|pas trouvé|nicht gefunden|no (?:se )?encontr",  # French, German and Spanish
    re.IGNORECASE,
)


def printable(text: str) -> str:
    """Spell out what a terminal would obey: an escape character becomes the four letters \\x1b."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def encodable(text: str) -> str:
    """Replace what UTF-8 cannot encode with a question mark.

    JSON can deliver half of a surrogate pair, which would make the next request fail.
    """
    return text.encode("utf-8", "replace").decode("utf-8")


def shorten(text: str, limit: int) -> str:
    """Return the text as one line of at most `limit` characters."""
    line = " ".join(text[: 20 * limit].split())  # a huge text is not split whole
    if len(line) <= limit:
        return line
    return line[: limit - 1].rstrip() + "…"


def clip(text: str, limit: int) -> str:
    """Return the first `limit` characters, and a line that says how many more were cut."""
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[clipped: {len(text) - limit:,} more characters were cut]"


def fit(lines: list[str], room: int) -> list[str]:
    """Return the first lines that fit into `room` characters, with two between each pair."""
    kept = []
    for line in lines:
        room -= len(line) + 2
        if room < 0:
            break
        kept.append(line)
    return kept


def json_or_text(text: str) -> Any:
    """Return the value that the text spells in JSON, or the text itself if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text

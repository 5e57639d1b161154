"""The results of a search, from the web or from files, and how the model is shown them."""

from collections.abc import Callable
from dataclasses import dataclass

from reactloop.base.text import shorten
from reactloop.run.call import budget

SMALL_BUDGET = 2000  # characters in an observation; a model with fewer is a small model
RESERVED_CHARS = 200  # for the rest of the observation, such as "(offline library)"
SHORTEST_SNIPPET = 100


@dataclass(frozen=True)
class Hit:
    """One result of a search."""

    title: str
    snippet: str  # one line, unless it holds a table or code
    address: str = ""  # a library page has none: fetch_wikipedia opens it by its title
    warning: str = ""  # a line for the model, which is shown once, below the hits


def hit_count() -> int:
    """Return how many hits to show. A small model reads slowly, and more hits mislead it."""
    return 2 if budget() < SMALL_BUDGET else 5


def page_label(title: str) -> str:
    """Return the words that name a page in an observation, so that a model can cite the page."""
    return f'Page "{shorten(title, 120)}"'


def format_hits(hits: list[Hit], label: Callable[[str], str] = page_label, beside: str = "") -> str:
    """Return the hits as an observation. `beside` is other text that the observation will hold.

    A hit looks like this: Page "Nile": It is long. (https://example.org/nile)

    Each hit gets an equal share of the room. A table or code is of little use once it is cut, so
    it may take more, and the last hits are then left out.
    """
    room_left = budget() - RESERVED_CHARS - len(beside)
    share = room_left // len(hits)
    lines: list[str] = []
    for hit in hits:
        name = label(hit.title)
        address = f" ({shorten(hit.address, 300)})" if hit.address else ""
        allowed = room_left if has_lines(hit.snippet) else min(share, room_left)
        room = allowed - len(name) - len(address)
        if lines and room_left < share and room < len(hit.snippet):
            break
        snippet = shorten_passage(hit.snippet, max(room, SHORTEST_SNIPPET))
        lines.append(f"{name}: {snippet}{address}")
        room_left -= min(len(name) + len(snippet) + len(address), allowed)
    warnings = dict.fromkeys(hit.warning for hit in hits if hit.warning)
    return "\n".join([*lines, *warnings])


def has_lines(passage: str) -> bool:
    """Return whether a passage holds a table or code, whose line breaks must be kept."""
    return "\n" in passage


def shorten_passage(passage: str, limit: int) -> str:
    """Return at most `limit` characters of a passage. A table or code keeps its lines."""
    if not has_lines(passage):
        return shorten(passage, limit)
    if len(passage) <= limit:
        return passage
    return passage[: limit - 1] + "…"

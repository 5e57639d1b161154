"""What a search gives, from the web or from files, and how the model is shown it."""

from collections.abc import Callable
from dataclasses import dataclass

from reactloop.base.text import shorten
from reactloop.run.recorder import budget


@dataclass(frozen=True)
class Hit:
    title: str
    snippet: str
    address: str = ""  # a library page has none: fetch_wikipedia opens it by its title


def hit_count() -> int:
    """A small model reads slowly, and is misled by more."""
    return 2 if budget() < 2000 else 5


def page_label(title: str) -> str:
    """Return the words that name a page in an observation, so that a model can cite the page."""
    return f'Page "{shorten(title, 120)}"'


def format_hits(hits: list[Hit], label: Callable[[str], str] = page_label) -> str:
    """Return the hits as one observation: Page "Nile": It is long. (https://example.org/nile)"""
    room_for_each = (budget() - 200) // len(hits)
    lines = []
    for hit in hits:
        name = label(hit.title)
        address = f" ({shorten(hit.address, 300)})" if hit.address else ""
        room = max(room_for_each - len(name) - len(address), 100)
        lines.append(f"{name}: {shorten(hit.snippet, room)}{address}")
    return "\n".join(lines)

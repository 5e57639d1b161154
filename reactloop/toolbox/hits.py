"""What a search gives, from the web or from files, and how the model is shown it."""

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


def format_hits(hits: list[Hit]) -> str:
    room = (budget() - 200) // len(hits)
    lines = []
    for hit in hits:
        title, address = (
            shorten(hit.title, 120),
            f" ({shorten(hit.address, 300)})" if hit.address else "",
        )
        lines.append(
            f"{title}: {shorten(hit.snippet, max(room - len(title + address), 100))}{address}"
        )
    return "\n".join(lines)

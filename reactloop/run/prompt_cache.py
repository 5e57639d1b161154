"""Loading a prompt's file, and parsing it again only if its bytes or the tools have changed."""

from dataclasses import replace
from functools import lru_cache
from os import PathLike
from pathlib import Path

from reactloop.run.calls.registry import ToolsByName
from reactloop.run.prompt import Prompt, load_prompt

MAX_CACHED_BYTES = 100_000


def cached_prompt(source: str | PathLike[str], tools: ToolsByName) -> Prompt:
    """Return the prompt for a run. The file is read every time, so an edit shows at once."""
    listings = {name: tool.listing for name, tool in tools.items()}
    if not (isinstance(source, Path) and source.is_file()):
        return load_prompt(source, listings)
    try:
        with source.open("rb") as file:
            content = file.read(MAX_CACHED_BYTES + 1)
    except OSError:
        return load_prompt(source, listings)  # it explains the error
    if len(content) > MAX_CACHED_BYTES:
        return load_prompt(source, listings)
    prompt = parsed(source, content, tuple(listings.items()))
    # Each run gets lists of its own, because a student's loop may change them.
    messages = [dict(message) for message in prompt.messages]
    return replace(prompt, messages=messages, left_out=list(prompt.left_out))


@lru_cache(maxsize=8)
def parsed(path: Path, content: bytes, listings: tuple[tuple[str, str], ...]) -> Prompt:
    """Load a prompt. `content` is not used here: it makes the cache miss after an edit."""
    return load_prompt(path, dict(listings))

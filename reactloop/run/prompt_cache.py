"""Loading a prompt for a run's tools."""

from os import PathLike

from reactloop.run.calls.registry import ToolsByName
from reactloop.run.prompt import Prompt, load_prompt


def cached_prompt(source: str | PathLike[str], tools: ToolsByName) -> Prompt:
    """Return the prompt for a run."""
    return load_prompt(source, {name: tool.listing for name, tool in tools.items()})

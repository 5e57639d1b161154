"""Turning the result of an MCP tool into the text that a model is shown."""

import json
from typing import TYPE_CHECKING

from reactloop.base.text import json_or_text

if TYPE_CHECKING:  # the SDK is optional, and slow to import
    from mcp.types import CallToolResult, ContentBlock


def result_as_text(result: "CallToolResult") -> str:
    """Return a result's parts, and its data if they do not hold that already."""
    parts = [part_as_text(part) for part in result.content]
    data = result.structured_content
    if data is not None and not is_repeated_in(parts, data):
        parts.append(json.dumps(data, ensure_ascii=False))
    text = "\n".join(parts)
    if result.is_error and not text.startswith("Error:"):
        return f"Error: {text}"
    return text


def part_as_text(part: "ContentBlock") -> str:
    """Return a part's text. An image, a sound or a link is only named."""
    if part.type == "resource_link":
        return f"[link: {part.name} at {part.uri}]"
    content = getattr(part, "resource", part)
    return str(getattr(content, "text", f"[{type(content).__name__}, not shown]"))


def is_repeated_in(parts: list[str], data: object) -> bool:
    """Return whether the text parts say the same as the data.

    Servers send a value as text and again as data, often wrapped as {"result": value}.
    A list is sent as one part for each item.
    """
    forms = [data]
    if isinstance(data, dict) and list(data) == ["result"]:
        forms.append(data["result"])
    parsed_parts = [json_or_text(part) for part in parts]
    in_text = [*parts, *parsed_parts, parts, parsed_parts]
    return any(form in in_text for form in forms)

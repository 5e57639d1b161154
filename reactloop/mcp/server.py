"""Our tools as an MCP server."""

from collections.abc import Iterable
from functools import wraps
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError, missing_extra
from reactloop.run.calls.execution import Call
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.calls.signature import Function, Tool

try:
    from mcp.server import MCPServer
    from mcp.types import CallToolResult, TextContent, ToolAnnotations
except ImportError:
    raise InputError(missing_extra("mcp")) from None


def serve(tools: Iterable[Function]) -> None:
    server = MCPServer("reactloop", log_level="WARNING")
    for tool in ToolsByName(tools).values():
        hints = ToolAnnotations(read_only_hint=tool.read_only)
        server.add_tool(
            served(tool),
            tool.name,
            description=tool.description,
            annotations=hints,
            structured_output=False,
        )
    server.run()


def served(tool: Tool) -> Function:
    """The same time limit and retries as in the agent, and MCP's own flag on a failure."""

    @wraps(tool.function)
    def call(**arguments: Any) -> CallToolResult:
        (made := Call(tool, arguments)).start()
        text = settings.without_keys(made.result())
        return CallToolResult(content=[TextContent(text=text)], is_error=text.startswith("Error:"))

    return call

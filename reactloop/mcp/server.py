"""`reactloop mcp`: offering our tools to other programs, as an MCP server."""

from collections.abc import Iterable
from functools import wraps
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError, missing_extra
from reactloop.run.call import Call
from reactloop.run.tool import Function, Tool, ToolsByName

try:
    from mcp.server import MCPServer
    from mcp.types import CallToolResult, TextContent, ToolAnnotations
except ImportError:
    raise InputError(missing_extra("mcp")) from None


def serve(tools: Iterable[Function]) -> None:
    """Serve the tools on standard input and output, until the client leaves."""
    server = MCPServer("reactloop", log_level="WARNING")
    for tool in ToolsByName(tools).values():
        hints = ToolAnnotations(read_only_hint=tool.read_only)
        server.add_tool(
            as_handler(tool),
            tool.name,
            description=tool.description,
            annotations=hints,
            structured_output=False,
        )
    server.run()


def as_handler(tool: Tool) -> Function:
    """Return a function that runs a tool with the agent's time limit and retries.

    It has the tool's signature, from which the SDK makes the schema.
    """

    @wraps(tool.function)
    def handle(**arguments: Any) -> CallToolResult:
        call = Call(tool, arguments)
        call.start()
        text = settings.without_keys(call.result())
        return CallToolResult(content=[TextContent(text=text)], is_error=text.startswith("Error:"))

    return handle

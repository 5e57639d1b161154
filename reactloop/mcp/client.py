"""An MCP server's tools as plain functions. They share one connection, which is closed at exit."""

import atexit
import json
import os
import shlex
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from typing import IO, TYPE_CHECKING, Any

from reactloop.base import settings
from reactloop.base.errors import InputError, missing_extra
from reactloop.base.text import json_or_text, printable, shorten
from reactloop.run.tool import Tool, ascii_name, mark, one_line

if TYPE_CHECKING:  # the SDK is optional, and slow to import
    from mcp import Client
    from mcp.types import CallToolResult, ContentBlock
    from mcp.types import Tool as ListedTool

MAX_PAGES = 1000  # of a server's list of tools
LAST_WORDS_CHARS = 300


def mcp_tools(
    server: str | Sequence[str], *, env: dict[str, str] | None = None, timeout: float = 30
) -> list[Callable[..., str]]:
    """Connect to an MCP server, and return its tools as functions that an agent can be given.

    `server` is an address, or a command. A command is started with `env` and our REACT_* settings.
    """
    try:
        from anyio.from_thread import start_blocking_portal
        from mcp import Client
    except ImportError:
        raise InputError(missing_extra("mcp")) from None

    connection = ExitStack()
    # The server's errors go to a file: in Colab, sys.stderr cannot be given to a process.
    log = tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")  # noqa: SIM115
    try:
        transport = transport_to(server, env or {}, log)
        # The SDK is async. A portal runs its event loop in a thread, for plain code to call.
        portal = connection.enter_context(start_blocking_portal())
        client = connection.enter_context(
            portal.wrap_async_context_manager(Client(transport, read_timeout_seconds=timeout))
        )
        tools = portal.call(list_tools, client)
    except Exception as error:
        close(connection)
        with log:
            raise connection_error(server, error, log) from None
    atexit.register(log.close)
    atexit.register(close, connection)

    functions = []
    name_counts = Counter(ascii_name(tool.name) for tool in tools)
    for tool in tools:
        name = ascii_name(tool.name)
        if name_counts[name] > 1:
            # Both "a.b" and "a_b" became "a_b". A name that is not ASCII gets a checksum.
            name = ascii_name(tool.name + "·")
        functions.append(as_function(tool, name, partial(portal.call, client.call_tool, tool.name)))
    return functions


def as_function(
    tool: "ListedTool", name: str, send: Callable[[dict[str, Any]], "CallToolResult"]
) -> Callable[..., str]:
    """Return a function with a tool's description, schema and marks. `send` makes the call."""

    def call(*values: Any, **arguments: Any) -> str:
        parameter_names = tool.input_schema.get("properties", {})
        arguments |= dict(zip(parameter_names, values, strict=False))
        try:
            return result_as_text(send(arguments))
        except Exception as error:
            return f"Error: the MCP server did not answer ({cause_of(error)}). Try another tool."

    call.__name__ = name
    call.__doc__ = tool.description
    call.input_schema = tool.input_schema  # type: ignore[attr-defined]
    call.tool_class = SchemaTool  # type: ignore[attr-defined]
    hints = tool.annotations
    if hints and hints.read_only_hint:
        mark(call, {"read_only"})
    elif not (hints and hints.idempotent_hint):
        mark(call, {"acts"})
    return call


class SchemaTool(Tool):
    """A server's tool, whose arguments are given by its `input_schema`, and not by type hints."""

    @cached_property
    def description(self) -> str:
        return one_line(self.docstring)  # its schema is not ours to add to

    @cached_property
    def schema(self) -> dict[str, Any]:
        return {"properties": {}} | dict(self.inner.input_schema)

    @cached_property
    def argument_names(self) -> list[str]:
        return list(self.schema["properties"])

    def validated(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Check a dict of arguments against the tool's own schema."""
        from jsonschema import Draft202012Validator, validators  # they come with the extra mcp
        from referencing import Registry

        try:
            kind = validators.validator_for(self.schema, Draft202012Validator)
            validator = kind(self.schema, registry=Registry())  # an empty one fetches no $ref
            faults = list(validator.iter_errors(arguments))
        except Exception:  # a schema that Python cannot use: the server judges the call
            faults = []
        if faults:
            raise self.mistake([(fault.path, fault.message) for fault in faults])
        return arguments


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


def transport_to(server: str | Sequence[str], env: dict[str, str], log: Any) -> Any:
    """Return the SDK's transport: HTTP for an address, or stdin and stdout for a command."""
    import httpx2
    from mcp import StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    if isinstance(server, str) and server.startswith(("http://", "https://")):
        may_use_proxy = not settings.is_loopback(server)
        client = httpx2.AsyncClient(trust_env=may_use_proxy, timeout=httpx2.Timeout(30, read=300))
        return streamable_http_client(server, http_client=client)
    command, *arguments = split_command(server)
    program = StdioServerParameters(command=command, args=arguments, env=settings.shared() | env)
    return stdio_client(program, errlog=log)


def split_command(command: str | Sequence[str]) -> list[str]:
    """Return a command as a list of words."""
    if not isinstance(command, str):
        return [str(word) for word in command]
    if os.name == "nt":
        command = command.replace("\\", "\\\\")  # or shlex would drop the backslashes of a path
    return shlex.split(command)


async def list_tools(client: "Client") -> "list[ListedTool]":
    """Return all of a server's tools, which it may list a page at a time."""
    tools = []
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        cursor = page.next_cursor
        if not cursor:
            return tools
    raise ValueError(f"its list of tools has over {MAX_PAGES} pages")


def connection_error(server: str | Sequence[str], error: Exception, log: IO[str]) -> InputError:
    """Return the error for a server that did not start, with the end of what it printed."""
    log_size = log.seek(0, os.SEEK_END)
    log.seek(max(0, log_size - LAST_WORDS_CHARS))
    last_words = printable(shorten(settings.without_keys(log.read()), LAST_WORDS_CHARS))
    name = shorten(settings.without_keys(str(server)), 120)
    message = f"The MCP server {name} did not start or answer: {cause_of(error)}."
    if last_words:
        message += f' Its last words were "{last_words}".'
    return InputError(f"{message} Check that the command runs, or that the address is right.")


def cause_of(error: BaseException) -> str:
    """Return an error in one line. The SDK wraps the real error in groups of exceptions."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return shorten(settings.without_keys(f"{type(error).__name__}: {error}"), 200)


def close(connection: ExitStack) -> None:
    """Close a connection. Errors are ignored, since a server that has died fails again here."""
    with suppress(Exception):
        connection.close()

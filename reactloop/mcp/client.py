"""An MCP server's tools as plain functions, on one connection that is closed at exit."""

import atexit
import json
import os
import shlex
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError, missing_extra
from reactloop.base.text import json_or_text, printable, shorten
from reactloop.run.calls.signature import ascii_name, mark

MAX_PAGES = 1000


def mcp_tools(
    server: str | Sequence[str], *, env: dict[str, str] | None = None, timeout: float = 30
) -> list[Callable[..., str]]:
    """`server` is an address, or a command, which gets `env` and our REACT_* settings."""
    try:
        from anyio.from_thread import start_blocking_portal
        from mcp import Client
    except ImportError:
        raise InputError(missing_extra("mcp")) from None

    connection = ExitStack()
    # In Colab, sys.stderr is no file that a process could be given.
    log = tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")  # noqa: SIM115
    try:
        target = transport(server, env or {}, log)
        portal = connection.enter_context(start_blocking_portal())  # the SDK is async
        client = connection.enter_context(
            portal.wrap_async_context_manager(Client(target, read_timeout_seconds=timeout))
        )
        listed = portal.call(every_tool, client)
    except Exception as error:
        close(connection)
        with log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 300))
            said = printable(shorten(settings.without_keys(log.read()), 300))
        said = f'Its last words were "{said}". ' if said else ""
        name = shorten(settings.without_keys(str(server)), 120)
        raise InputError(
            f"The MCP server {name} did not start or answer: {cause(error)}. {said}"
            "Check that the command runs, or that the address is right."
        ) from None
    atexit.register(log.close)
    atexit.register(close, connection)
    names = Counter(ascii_name(tool.name) for tool in listed)

    def as_function(tool: Any) -> Callable[..., str]:
        def call(*values: Any, **arguments: Any) -> str:
            arguments |= dict(zip(tool.input_schema.get("properties", {}), values, strict=False))
            try:
                return as_text(portal.call(client.call_tool, tool.name, arguments))
            except Exception as error:
                return f"Error: the MCP server did not answer ({cause(error)}). Try another tool."

        is_shared = names[ascii_name(tool.name)] > 1  # as by a.b and a_b
        call.__name__ = ascii_name(tool.name + "·" * is_shared)
        hints = tool.annotations
        if hints and hints.read_only_hint:
            mark(call, {"read_only"})
        elif not (hints and hints.idempotent_hint):
            mark(call, {"acts"})
        call.__doc__ = tool.description
        call.input_schema = tool.input_schema  # type: ignore[attr-defined]
        return call

    return [as_function(tool) for tool in listed]


def transport(server: str | Sequence[str], env: dict[str, str], log: Any) -> Any:
    import httpx2
    from mcp import StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    if isinstance(server, str) and server.startswith(("http://", "https://")):
        direct, seconds = settings.is_loopback(server), httpx2.Timeout(30, read=300)
        client = httpx2.AsyncClient(trust_env=not direct, timeout=seconds)
        return streamable_http_client(server, http_client=client)
    command, *arguments = words_of(server)
    program = StdioServerParameters(command=command, args=arguments, env=settings.shared() | env)
    return stdio_client(program, errlog=log)


def words_of(command: str | Sequence[str]) -> list[str]:
    if not isinstance(command, str):
        return [str(word) for word in command]
    return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)


async def every_tool(client: Any) -> list[Any]:
    tools, cursor = [], None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            return tools
    raise ValueError(f"its list of tools has over {MAX_PAGES} pages")


def as_text(result: Any) -> str:
    parts, data = [shown(part) for part in result.content], result.structured_content
    if data is not None and not repeats(parts, data):
        parts.append(json.dumps(data, ensure_ascii=False))
    text = "\n".join(parts)
    return f"Error: {text}" if result.is_error and not text.startswith("Error:") else text


def shown(part: Any) -> str:
    if part.type == "resource_link":
        return f"[link: {part.name} at {part.uri}]"
    part = getattr(part, "resource", part)
    return str(getattr(part, "text", f"[{type(part).__name__}, not shown]"))


def repeats(parts: list[str], data: Any) -> bool:
    """Servers send a value as text, and again as data, often wrapped as {"result": value}."""
    values = [json_or_text(part) for part in parts]
    is_wrapped = isinstance(data, dict) and list(data) == ["result"]
    forms = [data, data["result"]] if is_wrapped else [data]
    return any(form in values or form in parts or form in (values, parts) for form in forms)


def cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return settings.without_keys(shorten(f"{type(error).__name__}: {error}", 200))


def close(connection: ExitStack) -> None:
    with suppress(Exception):  # a server that has died fails again on the way out
        connection.close()

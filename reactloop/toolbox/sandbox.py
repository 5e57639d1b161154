"""Python in Monty: an interpreter of its own, in its own process, that cannot reach the host."""

import ast
import re
import textwrap
from importlib.util import find_spec

from reactloop.base.errors import ToolError
from reactloop.base.text import clip

SECONDS = 5
MEMORY_BYTES = 200_000_000
PRINTED_BYTES = 1_000_000
MAX_CODE_CHARS = 100_000
SHOWN_CHARS = 20_000


def run(code: str) -> tuple[str, str, str]:
    """What the code printed, the value of its last expression, and its error. Any may be empty."""
    if not find_spec("pydantic_monty"):
        raise ToolError("pydantic-monty is not installed; it has no wheel for Windows on Arm.")
    from pydantic_monty import CollectString, Monty, MontyError, MontyRuntimeError, ResourceLimits

    if len(code) > MAX_CODE_CHARS:
        return "", "", f"the code is over {MAX_CODE_CHARS:,} characters."
    if fenced := re.fullmatch(r"```\w*\n(.*)```", code.strip(), re.DOTALL):
        code = fenced[1]
    limits = ResourceLimits(
        max_feed_duration_secs=SECONDS, max_memory=MEMORY_BYTES, max_total_sleep_secs=SECONDS
    )
    printed, value, error = CollectString(max_bytes=PRINTED_BYTES), "", ""
    try:
        with Monty(request_timeout=3 * SECONDS) as pool, pool.checkout(limits=limits) as session:
            result = session.feed_run(showing(textwrap.dedent(code)), print_callback=printed)
        value = "" if result is None else str(result)
    except MontyRuntimeError as fault:
        lines = [f" (line {frame.line})" for frame in fault.traceback()[-1:]]
        error = fault.display("type-msg") + "".join(lines)
    except (MontyError, ValueError) as fault:  # ValueError: an integer too long to print
        error = f"{type(fault).__name__.removeprefix('Monty')}: {fault}"
    return clip(printed.output.rstrip(), SHOWN_CHARS), clip(value, SHOWN_CHARS), clip(error, 1000)


def showing(code: str) -> str:
    """A small value can make a huge text, so the last one becomes text inside the limits."""
    code = re.sub(r"\r\n?", "\n", code)
    try:
        last = ast.parse(code).body[-1]
    except (SyntaxError, ValueError, IndexError, RecursionError, MemoryError):
        return f"{code}\nNone"  # Monty says what is wrong
    if not isinstance(last, ast.Expr):
        return code
    *above, line = code.split("\n")[: last.lineno]
    before = "\n".join([*above, line.encode()[: last.col_offset].decode()])
    shown = f'None if _last is None else f"{{_last}}"[:{10 * SHOWN_CHARS}]'
    return f"{before}_last = ({ast.get_source_segment(code, last)})\n{shown}"

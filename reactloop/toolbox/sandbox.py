"""Running the model's Python in Monty, a separate interpreter with no files and no network."""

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
SHOWN_CHARS = 20_000  # of what was printed, and of the value
SHOWN_ERROR_CHARS = 1000
CODE_FENCE = re.compile(r"```\w*\n(?P<code>.*)```", re.DOTALL)  # as in ```python ... ```


def run(code: str) -> tuple[str, str, str]:
    """Run code. Return what it printed, its last expression's value, and its error, or ""."""
    if not find_spec("pydantic_monty"):
        raise ToolError("pydantic-monty is not installed; it has no wheel for Windows on Arm.")
    from pydantic_monty import CollectString, Monty, MontyError, MontyRuntimeError, ResourceLimits

    if len(code) > MAX_CODE_CHARS:
        return "", "", f"the code is over {MAX_CODE_CHARS:,} characters."
    fenced = CODE_FENCE.fullmatch(code.strip())
    if fenced:
        code = fenced["code"]

    limits = ResourceLimits(
        max_feed_duration_secs=SECONDS, max_memory=MEMORY_BYTES, max_total_sleep_secs=SECONDS
    )
    printed = CollectString(max_bytes=PRINTED_BYTES)
    value = ""
    error = ""
    try:
        program = with_last_value_as_text(textwrap.dedent(code))
        with Monty(request_timeout=3 * SECONDS) as pool, pool.checkout(limits=limits) as session:
            result = session.feed_run(program, print_callback=printed)
        if result is not None:
            value = str(result)
    except MontyRuntimeError as failure:
        error = failure.display("type-msg")
        frames = failure.traceback()
        if frames:
            error += f" (line {frames[-1].line})"
    except (MontyError, ValueError) as failure:  # ValueError: an integer too long to print
        error = f"{type(failure).__name__.removeprefix('Monty')}: {failure}"

    output = printed.output.rstrip()
    return clip(output, SHOWN_CHARS), clip(value, SHOWN_CHARS), clip(error, SHOWN_ERROR_CHARS)


def with_last_value_as_text(code: str) -> str:
    """Return the code, changed so that it turns its own last expression into text.

    A small value, such as a list that holds the same list many times, can make a huge text. That
    text must be made inside the sandbox, where time and memory are limited.
    """
    try:
        last_statement = ast.parse(code).body[-1]
    except (SyntaxError, ValueError, IndexError, RecursionError, MemoryError):
        return f"{code}\nNone"  # Monty will say what is wrong
    if not isinstance(last_statement, ast.Expr):
        return code

    # The expression may begin in the middle of a line. Its offset there is counted in bytes.
    *lines_above, line = code.encode().splitlines()[: last_statement.lineno]
    code_before = b"\n".join([*lines_above, line[: last_statement.col_offset]]).decode()
    expression = ast.get_source_segment(code, last_statement)
    as_text = f'None if _last is None else f"{{_last}}"[:{10 * SHOWN_CHARS}]'
    return f"{code_before}_last = ({expression})\n{as_text}"

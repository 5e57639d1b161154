"""`reactloop check`: trying the model, the library and each tool before a class."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec
from typing import Literal

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError
from reactloop.base.notes import assigned, note_taker
from reactloop.base.text import shorten
from reactloop.models import LLM, load_model
from reactloop.run.call import Call
from reactloop.run.screens import choose
from reactloop.run.tool import Function, Tool, ToolsByName
from reactloop.toolbox import library

NETWORK_ADVICE = "Check the network or the proxy, or set REACT_OFFLINE=1 to use the library alone."
# The tool's own message asks for REACT_CONTACT, if that is not set.
RATE_LIMIT_ADVICE = "A class shares one address, and so one limit. Try again in a minute."
ADVICE = {
    "search_web": f"{NETWORK_ADVICE} A TAVILY_API_KEY adds another engine.",
    "fetch_wikipedia": f"{NETWORK_ADVICE} REACT_WIKIPEDIA_URL must name an api.php.",
    "calculate": "Compare it with a fresh copy from `reactloop new`.",
    "execute_python": "Run: pip install --force-reinstall pydantic-monty",
}
Finding = tuple[Literal["ok", "warning", "FAILED", "not tried"], str]  # the state, and the details


def check(tools: Iterable[Function], *, llm: LLM | None = None) -> bool:
    """Try each part, and say how to fix what fails. Return whether nothing failed."""
    trials: dict[str, Callable[[], Finding]] = {
        "model": partial(try_model, llm),
        "library": try_library,
    }
    for name, tool in ToolsByName(tools).items():
        trials[name] = partial(try_tool, tool)

    screen = choose()
    is_healthy = True
    for name, trial in trials.items():
        try:
            state, details = trial()
        except (ModelError, InputError) as error:
            state, details = "FAILED", str(error)
        screen.line(name, settings.without_keys(f"{state}. {details}"))
        if state == "FAILED":
            is_healthy = False
    return is_healthy


def try_model(llm: LLM | None) -> Finding:
    """Ask the model for one word."""
    model = load_model(llm)
    started = time.perf_counter()
    reply = model([{"role": "user", "content": "Reply with the one word: ready"}])
    if not reply.strip():
        return "FAILED", f"{model.name} sent an empty reply. Set REACT_MODEL to a chat model."
    return "ok", f"{model.name} replied in {time.perf_counter() - started:.1f} s."


def try_library() -> Finding:
    """Index the offline library, and name the files that it could not read well."""
    summary = f"{len(library.titles()):,} pages in {settings.get('REACT_LIBRARY', 'the sample')}."
    problems = library.problems()
    if problems:
        return "warning", "\n".join([summary, *problems])
    return "ok", summary


def try_tool(tool: Tool) -> Finding:
    """Call one of the shipped tools with a sample argument. A user's own tool is not called."""
    if tool.name not in ADVICE:
        return "not tried", "It is your own, and a call might change something."
    if tool.name == "execute_python" and not find_spec("pydantic_monty"):
        return "not tried", "It needs pydantic-monty, which is not installed."

    call = Call(tool, {tool.argument_names[0]: sample_argument(tool.name)})
    # Notes are hidden, because the result says all that matters here.
    with assigned(note_taker, lambda name, detail: True):
        call.start()
        result = call.result()

    advice = ADVICE[tool.name]
    first_line = result.partition("\n")[0]
    if tool.name == "fetch_wikipedia" and "HTTP 429" in first_line:
        advice = RATE_LIMIT_ADVICE
    advice = settings.with_origins(advice)
    if result.startswith("Error:"):
        return "FAILED", f"{shorten(result, 200)} {advice}"
    if first_line.startswith("(offline library") and not settings.offline():
        return "warning", f"It fell back to the {first_line.strip('()')}. {advice}"
    return "ok", shorten(result, 70)


def sample_argument(tool_name: str) -> str:
    """Return an argument for which a shipped tool should succeed."""
    if tool_name == "calculate":
        return "294 / 7"
    if tool_name == "execute_python":
        return "6 * 7"
    return library.titles()[0] if settings.offline() else "Alan Turing"

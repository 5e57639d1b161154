"""Before a class: is the model there, and each tool?"""

import time
from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError
from reactloop.base.notes import assigned, note_taker
from reactloop.base.text import shorten
from reactloop.models import LLM, load_model
from reactloop.run.calls.execution import Call
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.calls.signature import Function, Tool
from reactloop.run.screens import choose
from reactloop.toolbox import library

NETWORK = "Check the network or the proxy, or set REACT_OFFLINE=1 to use the library alone."
CURES = {
    "search_web": f"{NETWORK} A TAVILY_API_KEY adds another engine.",
    "fetch_wikipedia": f"{NETWORK} REACT_WIKIPEDIA_URL must name an api.php.",
    "execute_python": "Run: pip install --force-reinstall pydantic-monty",
}
Finding = tuple[str, str]  # "ok", "warning", "FAILED" or "not tried", and the details


def check(tools: Iterable[Function], *, llm: LLM = None) -> bool:
    """Try each part and say how to mend what fails. True if nothing failed."""
    trials: dict[str, Callable[[], Finding]] = {
        "model": partial(try_model, llm),
        "library": try_library,
    }
    trials |= {name: partial(try_tool, tool) for name, tool in ToolsByName(tools).items()}
    screen, healthy = choose(), True
    for name, trial in trials.items():
        try:
            state, details = trial()
        except (ModelError, InputError) as error:
            state, details = "FAILED", str(error)
        screen.line(name, settings.without_keys(f"{state}. {details}"))
        healthy &= state != "FAILED"
    return healthy


def try_model(llm: LLM) -> Finding:
    model, started = load_model(llm), time.perf_counter()
    reply = model([{"role": "user", "content": "Reply with the one word: ready"}])
    if not reply.strip():
        return "FAILED", f"{model.name} sent an empty reply. Set REACT_MODEL to a chat model."
    return "ok", f"{model.name} replied in {time.perf_counter() - started:.1f} s."


def try_library() -> Finding:
    found = f"{len(library.titles()):,} pages in {settings.get('REACT_LIBRARY', 'the sample')}."
    unread = library.problems()
    return "warning" if unread else "ok", "\n".join([found, *unread])


def try_tool(tool: Tool) -> Finding:
    subject = library.titles()[0] if settings.offline() else "Alan Turing"
    samples = {
        "search_web": subject,
        "fetch_wikipedia": subject,
        "calculate": "294 / 7",
        "execute_python": "6 * 7",
    }
    if tool.name not in samples:
        return "not tried", "It is your own, and a call might change something."
    if tool.name == "execute_python" and not find_spec("pydantic_monty"):
        return "not tried", "It needs pydantic-monty, which is not installed."
    with assigned(note_taker, lambda name, detail: True):  # the result tells all that matters
        (call := Call(tool, {tool.argument_names[0]: samples[tool.name]})).start()
        result = call.result()
    cure = CURES.get(tool.name, "Compare it with a fresh copy from `reactloop new`.")
    if result.startswith("Error:"):
        return "FAILED", f"{shorten(result, 200)} {cure}"
    if result.startswith("(offline library;"):
        return "warning", f"It fell back to the {result.splitlines()[0].strip('()')}. {cure}"
    return "ok", shorten(result, 70)

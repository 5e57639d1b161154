"""A fingerprint of all that a run depends on. A saved run is reused only if that is unchanged."""

import ast
import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from reactloop.base import cached, settings
from reactloop.lab import adapters
from reactloop.run.call import budget
from reactloop.run.prompt import read_prompt
from reactloop.run.tool import ToolsByName
from reactloop.structured.loop import ReActAgent
from reactloop.toolbox.library import chosen_library

SETTINGS = ("REACT_WIKIPEDIA_URL", "REACT_TOOL_TIMEOUT", "REACT_REPLY_TOKENS")
# An error message uses these names to say what has changed.
CODE, OPTIONS, DATA = "source code", "choice of options", "database"
Fingerprint = dict[str, str]  # a hash under each such name. evaluation.json calls it "setup"
Ingredients = Iterator[tuple[str, object]]  # each is one of the names, and a value


def fingerprint_of(
    agent: adapters.AgentFunction, options: dict[str, Any], temperature: float
) -> Fingerprint:
    """Return a hash for each thing that decides how the agent runs with these options."""
    model = options.get("llm")
    # A function whose file imports react_agent may call it, and so use prompt.md and TOOLS.
    lesson = adapters.lesson_of(agent)
    prompt = options.get("prompt") or lesson.get("PROMPT")
    if isinstance(prompt, Path) and prompt.is_file():
        prompt = read_prompt(prompt)[1]
    tools = options.get("tools", adapters.tools_of(agent) or lesson.get("TOOLS", []))
    if model is None:  # the agent may load the default model by itself
        server: object = [settings.get("REACT_MODEL"), settings.get("OPENAI_BASE_URL")]
    else:
        is_a_file = model.address.lower().endswith(".gguf")
        server = cached.state_of(Path(model.address)) if is_a_file else model.address

    environment = [settings.get(name) for name in SETTINGS]
    parts: dict[str, Any] = {
        "server": server,
        "prompt": prompt,
        OPTIONS: [float(temperature), options.get("max_steps"), environment, budget(model)],
        CODE: [settings.VERSION],
        "library": [settings.offline(), cached.state_of(chosen_library())],
        DATA: [],
    }
    # A model may be a user's function too.
    functions = [agent, lesson.get("react_agent"), getattr(model, "function", None)]
    for name, value in ingredients(functions, tools, []):
        parts[name].append(value)
    hashes = {name: cached.short_hash(value) for name, value in parts.items()}
    return {"model": model.name if model else "the agent's own model", **hashes}


def ingredients(functions: list[Any], tools: Iterable[Any], seen: list[ReActAgent]) -> Ingredients:
    """Yield what functions and tools are made of, with their files and their sub-agents."""
    for tool in ToolsByName(tools).values():
        yield CODE, (tool.name, tool.description)
        functions = [*functions, getattr(tool.function, "func", tool.function)]  # inside a partial
    for function in functions:
        yield CODE, source_of(function)
        if hasattr(function, "data_source"):
            # SQLite keeps recent changes in a -wal file, which is empty after mere reading.
            for path in (function.data_source, f"{function.data_source}-wal"):
                yield DATA, [state for state in cached.state_of(Path(path)) if state[-1]]
        agent = adapters.react_agent_in(function)
        if agent is not None and agent not in seen:
            seen.append(agent)
            yield from ingredients_of_agent(agent, seen)


def ingredients_of_agent(agent: ReActAgent, seen: list[ReActAgent]) -> Ingredients:
    """Yield a ReActAgent's plain options, its output type, its prompt, its hooks and its tools."""
    hooks = []
    for name, value in sorted(vars(agent).items()):
        if isinstance(value, str | int | float):
            yield OPTIONS, (name, value)
        elif name == "approve" or name.startswith("func_"):
            hooks.append(value)
    if agent.output_type is not None:
        yield OPTIONS, TypeAdapter(agent.output_type).json_schema()
    if agent.prompt is not None:
        yield CODE, read_prompt(agent.prompt)[1]
    yield from ingredients(hooks, agent.tools, seen)


def source_of(function: Any) -> list[str]:
    """Return a function's source, with its file and the files beside it that the file imports.

    The file of a script or a notebook is left out, since it changes when `resume=True` is added.
    """
    function = adapters.unwrapped(function)
    if not inspect.isroutine(function):  # an object that can be called
        function = type(function)
    texts = [function.__name__]
    with suppress(OSError, TypeError):  # it has no file
        texts.append(inspect.getsource(function))
        if function.__module__.partition(".")[0] not in ("__main__", "reactloop"):
            files: set[Path] = set()
            add_with_imports(Path(inspect.getfile(function)), files)
            texts += [file.read_bytes().hex() for file in sorted(files)]
    return texts


def add_with_imports(file: Path, found: set[Path]) -> None:
    """Add a file to `found`, and also the modules and packages beside it that it imports."""
    found.add(file)
    for name in imported_names(file):
        package = file.with_name(name)
        found.update(package.rglob("*.py"))
        module = package.with_suffix(".py")
        if module.is_file() and module not in found:
            add_with_imports(module, found)


def imported_names(file: Path) -> list[str]:
    """Return the top-level names that a file imports, such as "os" for `import os.path`."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return []
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module:
            modules.append(node.module)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            modules += [alias.name for alias in node.names]
    return [module.partition(".")[0] for module in modules]

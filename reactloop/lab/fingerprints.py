"""A fingerprint of all that a run depends on. A saved run is reused only if that is unchanged."""

import ast
import inspect
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from reactloop.base import cached, settings
from reactloop.lab import adapters
from reactloop.lab.folders import Fingerprint, digest
from reactloop.models.protocol import Model
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.prompt import read_prompt
from reactloop.run.recorder import budget
from reactloop.structured.loop import ReActAgent
from reactloop.toolbox.library.library_index import chosen_library

SETTINGS = ("REACT_WIKIPEDIA_URL", "REACT_TOOL_TIMEOUT", "REACT_REPLY_TOKENS")


@dataclass
class Ingredients:
    """What an agent is made of, with all that its sub-agents are made of."""

    functions: list[Any] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)  # what tools and sub-agents tell a model
    options: list[Any] = field(default_factory=list)
    data_sources: list[Path] = field(default_factory=list)
    sub_agents: list[ReActAgent] = field(default_factory=list)

    def add_options(self, agent: ReActAgent) -> None:
        """Add a ReActAgent's plain options, its hooks and its output type."""
        for name, value in sorted(vars(agent).items()):
            if isinstance(value, str | int | float):
                self.options.append([name, value])
            elif value is not None and (name == "approve" or name.startswith("func_")):
                self.functions.append(value)
        if agent.output_type is not None:
            self.options.append(TypeAdapter(agent.output_type).json_schema())

    def add_tools(self, tools: Iterable[Any]) -> None:
        """Add the tools, the files that they read, and the agents that they ask."""
        for tool in ToolsByName(tools).values():
            function = getattr(tool.function, "func", tool.function)  # inside a partial
            self.functions.append(function)
            self.texts += [tool.name, tool.description]
            data_source = getattr(function, "data_source", None)
            if data_source is not None:
                self.data_sources.append(Path(data_source))
            sub_agent = adapters.react_agent_in(function)
            if sub_agent is not None and sub_agent not in self.sub_agents:
                self.sub_agents.append(sub_agent)
                self.add_options(sub_agent)
                self.add_tools(sub_agent.tools)
                if sub_agent.prompt is not None:
                    self.texts.append(read_prompt(sub_agent.prompt)[1])


def fingerprint_of(
    agent: adapters.AgentFunction,
    model: Model | None,
    prompt: str | None,
    tools: list[Any] | None,
    **options: object,
) -> Fingerprint:
    """Return a hash for each thing that decides how a run goes, under a name for error messages.

    Where `prompt` or `tools` is None, the agent's own are used.
    """
    own_function = getattr(model, "function", None)  # a model may be a user's function
    # A function whose file imports react_agent may call it, and so use prompt.md and TOOLS.
    lesson_agent = adapters.global_of(agent, "react_agent") or agent
    ingredients = Ingredients([agent, lesson_agent, own_function])
    if tools is None:
        tools = adapters.tools_of(agent) or adapters.tools_of(lesson_agent)
    if prompt is None:
        prompt = own_prompt(agent) or own_prompt(lesson_agent)
    ingredients.add_tools(tools)
    react_agent = adapters.react_agent_in(agent)
    if react_agent is not None:
        ingredients.add_options(react_agent)
    environment = [settings.get(name) for name in SETTINGS]
    sources = [source_of(function) for function in ingredients.functions]
    return {
        "model": model.name if model else "the agent's own model",
        "server": digest(server_of(model)),
        "prompt": digest(prompt),
        "choice of options": digest([options, environment, budget(model), ingredients.options]),
        "source code": digest([settings.VERSION, sources, ingredients.texts]),
        "library": digest([settings.offline(), cached.state_of(chosen_library())]),
        "database": digest([state_of_data(path) for path in ingredients.data_sources]),
    }


def own_prompt(agent: adapters.AgentFunction) -> str | None:
    """Return the text of the prompt that the agent reads by itself, if that is known."""
    prompt = adapters.prompt_of(agent)
    if isinstance(prompt, Path) and prompt.is_file():
        return read_prompt(prompt)[1]
    return prompt if isinstance(prompt, str) else None


def server_of(model: Model | None) -> object:
    """Return the model's address, or the time and size of its weights if it is a file."""
    if model is None:  # the agent may load the default model by itself
        return [settings.get("REACT_MODEL"), settings.get("OPENAI_BASE_URL")]
    if model.address.lower().endswith(".gguf"):
        return cached.state_of(Path(model.address))
    return model.address


def state_of_data(path: Path) -> list[tuple[str, int, int]]:
    """Return the name, time and size of each file that a tool reads."""
    # SQLite keeps recent changes in a -wal file, which is empty after mere reading.
    files = cached.state_of(path) + cached.state_of(Path(f"{path}-wal"))
    return [(name, time, size) for name, time, size in files if size]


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

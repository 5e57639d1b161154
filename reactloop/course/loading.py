"""Importing the files in a user's folder: agent.py, tools.py, and the file that --agent names.

The package itself imports none of these files. Importing a file runs it, so a file that only
happens to be called agent.py or tools.py is recognised by its text, and is left alone.
"""

import re
import sys
import threading
import traceback
from collections.abc import Callable
from functools import cache
from inspect import isfunction
from pathlib import Path
from types import ModuleType

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError
from reactloop.base.text import shorten
from reactloop.structured.loop import ReActAgent

INSTALLED = Path(__file__).parents[2]  # the folder of the package, and of our own two files
REQUIRED_NAMES = {"agent": "react_agent", "tools": "TOOLS"}
FRESH_COPY = "For a fresh copy, rename {}.py and run: reactloop new ."

reloading = threading.Lock()
loaded_sources: dict[Path, bytes] = {}  # what load_afresh() ran last


def load(name: str, installed: bool = False) -> ModuleType:
    """Return the module "agent" or "tools": this folder's copy, or else the installed one.

    With `installed`, this folder's copy is never used.
    """
    for file in files_for(name, INSTALLED if installed else Path.cwd()):
        if file.stem not in sys.modules:
            run_course_file(file)
    return sys.modules[name]


def load_afresh() -> ModuleType:
    """Return the module "agent", as agent.py and tools.py are now on disk.

    If neither file has changed since the last call, nothing is run again. Otherwise both become
    new modules, so a run that is in progress keeps the old ones. If a file cannot be loaded,
    InputError names the line, and the next call tries again.
    """
    with reloading:
        files = files_for("agent", Path.cwd())
        sources = {file: source_of(file) for file in files}
        if sources != loaded_sources:
            loaded_sources.clear()
            for file in files:
                run_course_file(file)
            loaded_sources.update(sources)
        return sys.modules["agent"]


@cache  # so the user is told only once, and a bad edit does not swap their file for ours
def files_for(name: str, folder: Path) -> list[Path]:
    """Return the files to run for the module "agent" or "tools", in their order."""
    if not is_course_file(name, folder):
        if (folder / f"{name}.py").is_file() and (folder / "prompt.md").is_file():
            print(
                f"This folder's {name}.py was not run, because it does not define reactloop's "
                f"{REQUIRED_NAMES[name]}. The installed {name}.py is used instead. "
                + FRESH_COPY.format(name),
                file=sys.stderr,
            )
        folder = INSTALLED
    if name == "agent":  # it imports tools.py
        return [*files_for("tools", folder), folder / "agent.py"]
    return [folder / "tools.py"]


def is_course_file(name: str, folder: Path) -> bool:
    """Return whether the folder's agent.py or tools.py is a copy of ours, perhaps edited."""
    # This reads the text, and not a syntax tree, so that a file with a typo is still recognised.
    agent, tools = source_of(folder / "agent.py"), source_of(folder / "tools.py")
    is_our_agent = bool(re.search(rb"(?m)^def +react_agent\b", agent))
    if not (folder / "prompt.md").is_file():
        return False
    if name == "agent":
        return is_our_agent
    # Many other projects have a list named TOOLS. The agent.py of such a project gives it away.
    is_other_project = agent and not is_our_agent and b"reactloop" not in tools
    return bool(re.search(rb"\bTOOLS\b", tools)) and not is_other_project


def source_of(file: Path) -> bytes:
    """Return what a file holds. A missing file holds nothing."""
    return file.read_bytes() if file.is_file() else b""


def warn_of_lone_prompt() -> None:
    """Say so if this folder's prompt.md is not used. Its owner would edit it to no effect."""
    if Path("prompt.md").is_file() and not is_course_file("agent", Path.cwd()):
        print(
            "This folder's prompt.md is not used, since no agent.py of reactloop's lies beside it. "
            "Give --prompt prompt.md, or work in a folder from `reactloop new`.",
            file=sys.stderr,
        )


def own_agent(given: str) -> ReActAgent:
    """Return the ReActAgent that FILE:NAME names, such as helpdesk.py:agent."""
    agent = own_agent_or_function(given)
    if not isinstance(agent, ReActAgent):
        raise InputError(f"{given} is a function. A chat needs a ReActAgent.")
    return agent


def own_agent_or_function(given: str) -> ReActAgent | Callable[..., object]:
    """Return the ReActAgent, or the function of a question, that FILE:NAME names."""
    file_name, _, name = given.rpartition(":")
    file = Path(file_name).resolve()
    if file.suffix != ".py" or not file.is_file():
        raise InputError(f"--agent {given} names no file's variable. Write it as app.py:agent.")
    sys.path.append(str(Path.cwd()))  # a file inside a package imports that package by name
    variables = vars(run_file("own_agent", file))

    found: object = variables.get(name)
    if isinstance(found, ReActAgent) or (callable(found) and not isinstance(found, type)):
        return found
    names = [
        key
        for key, value in variables.items()
        if isinstance(value, ReActAgent) or (isfunction(value) and value.__module__ == "own_agent")
    ]
    raise InputError(
        f"{file_name} has no ReActAgent or function named {name}. "
        f"Those in it: {', '.join(names) or 'none'}."
    )


def run_course_file(file: Path) -> None:
    """Run agent.py or tools.py, and check that it defines what we need of it."""
    advice = FRESH_COPY.format(file.stem)
    required = REQUIRED_NAMES[file.stem]
    if not hasattr(run_file(file.stem, file, advice), required):
        raise InputError(f"{file.name} has no {required}. {advice}")


def run_file(name: str, file: Path, advice: str = "") -> ModuleType:
    """Run a file as a new module. An error in it becomes an InputError that names the line.

    Python's own import may use cached bytecode, which misses a second edit within one second.
    """
    if str(file.parent) not in sys.path:
        sys.path.insert(0, str(file.parent))  # as Python does for a script
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except Exception as error:
        del sys.modules[name]  # nobody may import half of it
        if isinstance(error, InputError | ModelError):
            raise
        place = file.name  # a SyntaxError names its own line
        for frame in traceback.extract_tb(error.__traceback__):
            if frame.filename == str(file):
                place = f"{file.name}, line {frame.lineno}"
        cause = shorten(settings.without_keys(f"{type(error).__name__}: {error}"), 300)
        raise InputError(f"Cannot load {place}: {cause.rstrip('.')}. {advice}".strip()) from None
    return module

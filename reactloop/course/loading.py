"""Importing the files in a user's folder: agent.py, tools.py, and the file that --agent names.

The package itself imports none of these files. Importing a file runs it, so a file that only
happens to be called agent.py or tools.py is recognised by its text, and is left alone.
"""

import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module, util
from pathlib import Path
from types import ModuleType

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError
from reactloop.base.text import shorten
from reactloop.structured.loop import ReActAgent

PACKAGE_PARENT = Path(__file__).parents[2]
REQUIRED_NAMES = {"agent": "react_agent", "tools": "TOOLS"}
# These patterns read bytes, and not a syntax tree, so that a file with a typo is still recognised.
DEFINES_REACT_AGENT = re.compile(rb"^def +react_agent\b", re.MULTILINE)
MENTIONS_TOOLS = re.compile(rb"\bTOOLS\b")
IMPORTS_REACTLOOP = re.compile(rb"^(?:from|import) +reactloop\b", re.MULTILINE)

reloading = threading.Lock()
loaded_sources: dict[Path, bytes] = {}  # what load_afresh() ran last
reported_files: set[Path] = set()  # the files of which the user was told that they were not run


def load(name: str, installed: bool = False) -> ModuleType:
    """Return the module "agent" or "tools": this folder's copy, or else the installed one.

    With `installed`, this folder's copy is never used.
    """
    here = Path.cwd()
    usual_path = list(sys.path)
    if not installed and is_course_file(name):
        if name == "agent":
            refuse_other_tools_file()
        if sys.path[:1] != [str(here)]:
            sys.path.insert(0, str(here))
    else:
        if not installed:
            report_skipped_file(name)
        if here != PACKAGE_PARENT:
            # `python -m` and notebooks put this folder first on the path.
            sys.path[:] = [entry for entry in usual_path if Path(entry).resolve() != here]

    try:
        with plain_import_errors(f"{name}.py", fresh_copy_advice(name)):
            module = import_module(name)
    finally:
        sys.path[:0] = [entry for entry in usual_path if entry not in sys.path]
    check_required_name(module)
    return module


def load_afresh() -> ModuleType:
    """Return the module "agent", as agent.py and tools.py are now on disk.

    If neither file has changed since the last call, nothing is run again. Otherwise both become
    new modules, so a run that is in progress keeps the old ones. If a file cannot be loaded,
    InputError names the line, and the next call tries again.
    """
    with reloading:
        load("agent")
        # tools.py comes first, because agent.py imports it.
        old_modules = {name: load(name) for name in ("tools", "agent")}
        files = {name: Path(str(module.__file__)) for name, module in old_modules.items()}
        sources = {}
        for file in files.values():
            with plain_import_errors(file.name):
                sources[file] = file.read_bytes()

        if sources != loaded_sources:
            try:
                for name, file in files.items():
                    with plain_import_errors(file.name, fresh_copy_advice(name)):
                        check_required_name(run_as_module(name, file, sources[file]))
            except BaseException:
                sys.modules.update(old_modules)
                raise
            loaded_sources.clear()
            loaded_sources.update(sources)
        return sys.modules["agent"]


def own_agent(given: str) -> ReActAgent:
    """Return the ReActAgent that FILE:NAME names, such as helpdesk.py:agent."""
    file, name, variables = import_named_file(given)
    agents = {key: value for key, value in variables.items() if isinstance(value, ReActAgent)}
    if name not in agents:
        names = ", ".join(agents) or "none"
        raise InputError(f"{file} has no ReActAgent named {name}. Those in it: {names}.")
    return agents[name]


def own_agent_or_function(given: str) -> ReActAgent | Callable[..., object]:
    """Return the ReActAgent, or the function of a question, that FILE:NAME names."""
    file, name, variables = import_named_file(given)
    found = variables.get(name)
    if isinstance(found, ReActAgent) or (callable(found) and not isinstance(found, type)):
        return found

    candidates = []
    for key, value in variables.items():
        is_own_function = callable(value) and getattr(value, "__module__", "") == "own_agent"
        if isinstance(value, ReActAgent) or (is_own_function and not isinstance(value, type)):
            candidates.append(key)
    names = ", ".join(candidates) or "none"
    raise InputError(f"{file} has no ReActAgent or function named {name}. Those in it: {names}.")


def warn_of_lone_prompt() -> None:
    """Say so if this folder's prompt.md is not used. Its owner would edit it to no effect."""
    if not Path("prompt.md").is_file() or is_course_file("agent"):
        return
    if Path("agent.py").is_file():
        reason = "the agent.py beside it does not define react_agent"
        advice = "Give --prompt prompt.md."
    else:
        reason = "no agent.py lies beside it"
        advice = "Give --prompt prompt.md, or run: reactloop new ."
    print(f"This folder's prompt.md is not used, since {reason}. {advice}", file=sys.stderr)


def is_course_file(name: str) -> bool:
    """Return whether this folder's agent.py or tools.py is a copy of ours, perhaps edited."""
    file = Path(f"{name}.py")
    if not Path("prompt.md").is_file() or not file.is_file():
        return False
    with plain_import_errors(file.name):
        source = file.read_bytes()
    if name == "agent":
        return bool(DEFINES_REACT_AGENT.search(source))

    # Many other projects have a list named TOOLS. The agent.py of such a project gives it away.
    is_other_project = Path("agent.py").is_file() and not is_course_file("agent")
    if is_other_project and not IMPORTS_REACTLOOP.search(source):
        return False
    return bool(MENTIONS_TOOLS.search(source))


def refuse_other_tools_file() -> None:
    """Raise InputError if this folder's agent.py would import a tools.py that is not ours."""
    if Path("tools.py").is_file() and not is_course_file("tools"):
        raise InputError(
            "This folder's tools.py was not run, because it has no list named TOOLS. "
            f"Add that list. {fresh_copy_advice('tools')}"
        )


def report_skipped_file(name: str) -> None:
    """Tell the user, once, that the agent.py or tools.py beside their prompt.md is not used."""
    file = Path(f"{name}.py").absolute()
    if file.is_file() and Path("prompt.md").is_file() and file not in reported_files:
        reported_files.add(file)
        print(
            f"This folder's {file.name} was not run, because it does not define reactloop's "
            f"{REQUIRED_NAMES[name]}. The installed {file.name} is used instead. "
            f"{fresh_copy_advice(name)}",
            file=sys.stderr,
        )


def fresh_copy_advice(name: str) -> str:
    """Return the sentence that says how to get a new agent.py or tools.py, and lose nothing."""
    return f"For a fresh copy, rename {name}.py and run: reactloop new ."


def check_required_name(module: ModuleType) -> None:
    """Raise InputError if agent.py has no react_agent, or tools.py has no TOOLS."""
    required = REQUIRED_NAMES[module.__name__]
    if not hasattr(module, required):
        raise InputError(
            f"{module.__file__} has no {required}. Work in a folder from `reactloop new`."
        )


def import_named_file(given: str) -> tuple[str, str, dict[str, object]]:
    """Run the FILE of FILE:NAME. Return FILE, NAME, and the variables of that file."""
    file, _, name = given.rpartition(":")
    path = Path(file).absolute()
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"--agent {given} names no file's variable. Write it as app.py:agent.")
    sys.path.insert(0, str(path.resolve().parent))  # as Python does for a script
    sys.path.append(str(Path.cwd()))  # a file inside a package imports that package by name
    with plain_import_errors(file):
        module = run_as_module("own_agent", path, path.read_bytes())
    return file, name, vars(module)


def run_as_module(name: str, file: Path, source: bytes) -> ModuleType:
    """Run a file's source as a new module, and put that module into sys.modules.

    Python's own import may use cached bytecode, which misses a second edit within one second.
    """
    spec = util.spec_from_file_location(name, file)
    assert spec is not None  # it is None only for a file whose name does not end in .py
    module = util.module_from_spec(spec)
    sys.modules[name] = module
    exec(compile(source, file, "exec"), vars(module))
    return module


@contextmanager
def plain_import_errors(file: str, advice: str = "") -> Iterator[None]:
    """Turn an error in a user's file into an InputError that names the line."""
    try:
        yield
    except SyntaxError as error:
        place = f"{error.filename}, line {error.lineno}"
        raise InputError(f"{place}: {error.msg}. Correct that line. {advice}".strip()) from None
    except (InputError, ModelError):
        raise
    except Exception as error:
        place = file
        for frame in traceback.extract_tb(error.__traceback__):
            if Path(frame.filename).name == Path(file).name:
                place = f"{file}, line {frame.lineno}"
        cause = shorten(settings.without_keys(f"{type(error).__name__}: {error}"), 300)
        raise InputError(f"Cannot load {place}: {cause.rstrip('.')}. {advice}".strip()) from None

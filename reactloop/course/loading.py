"""Finding a user's own files by name. The package itself imports none of them."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, util
from pathlib import Path
from types import ModuleType

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError
from reactloop.base.text import shorten
from reactloop.structured.loop import ReActAgent


@contextmanager
def importing(file: str, cure: str) -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        place = f"{error.filename}, line {error.lineno}"
        raise InputError(f"{place}: {error.msg}. Correct that line. {cure}".strip()) from None
    except (InputError, ModelError):
        raise
    except Exception as error:
        cause = shorten(settings.without_keys(f"{type(error).__name__}: {error}"), 300)
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {f.lineno}" for f in frames if Path(f.filename).name == Path(file).name]
        raise InputError(
            f"Cannot load {file}{''.join(lines[-1:])}: {cause.rstrip('.')}. {cure}".strip()
        ) from None


def load(name: str, installed: bool = False) -> ModuleType:
    """This folder's agent.py or tools.py, where a prompt.md lies beside it; else the installed."""
    here, usual = Path.cwd(), list(sys.path)
    if not installed and (here / "prompt.md").is_file() and (here / f"{name}.py").is_file():
        sys.path.insert(0, str(here))
    elif Path(__file__).parents[2] != here:  # `python -m` and notebooks put this folder first
        sys.path[:] = [entry for entry in usual if Path(entry).resolve() != here]
    cure = f"For a fresh copy, as after an upgrade, delete {name}.py and run: reactloop new ."
    try:
        with importing(f"{name}.py", cure):
            module = import_module(name)
    finally:
        sys.path[:0] = [entry for entry in usual if entry not in sys.path]
    if not hasattr(module, needed := {"agent": "react_agent", "tools": "TOOLS"}[name]):
        raise InputError(
            f"{module.__file__} has no {needed}. Work in a folder from `reactloop new`."
        )
    return module


def own_agent(given: str) -> ReActAgent:
    """`given` is FILE:NAME, such as helpdesk.py:agent."""
    file, _, name = given.rpartition(":")
    spec = util.spec_from_file_location("own_agent", file)
    if not (spec and spec.loader and Path(file).is_file()):
        raise InputError(f"--agent {given} names no file's variable. Write it as app.py:agent.")
    sys.path.insert(0, str(Path(file).resolve().parent))  # as for a script
    sys.path.append(str(Path.cwd()))  # for a file in a package, which imports that by name
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    with importing(file, ""):
        spec.loader.exec_module(module)
    found = vars(module)
    if not isinstance(agent := found.get(name), ReActAgent):
        names = ", ".join(key for key, value in found.items() if isinstance(value, ReActAgent))
        raise InputError(f"{file} has no ReActAgent named {name}. Those in it: {names or 'none'}.")
    return agent


def warn_of_lone_prompt() -> None:
    """Its owner would otherwise edit it to no effect."""
    if Path("prompt.md").is_file() and not Path("agent.py").is_file():
        print(
            "This folder's prompt.md is not used, since no agent.py lies beside it. "
            "Give --prompt prompt.md, or run: reactloop new .",
            file=sys.stderr,
        )

"""Finding the student's agent.py and tools.py by name. The package itself imports neither."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from reactloop.base.errors import InputError


def load(name: str, installed: bool = False) -> ModuleType:
    """This folder's, where a prompt.md lies beside it; else the installed one."""
    here = Path.cwd()
    if not installed and (here / "prompt.md").is_file() and (here / f"{name}.py").is_file():
        sys.path.insert(0, str(here))
    elif Path(__file__).parents[2] != here:  # `python -m` puts this folder first
        sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    try:
        return import_module(name)
    except SyntaxError as error:
        raise InputError(
            f"{error.filename}, line {error.lineno}: {error.msg}. Correct that line."
        ) from None
    except ImportError as error:
        raise InputError(f"Cannot load {name}.py: {error}") from None


def warn_of_lone_prompt() -> None:
    """Its owner would otherwise edit it to no effect."""
    if Path("prompt.md").is_file() and not Path("agent.py").is_file():
        print(
            "This folder's prompt.md is not used, since no agent.py lies beside it. "
            "Give --prompt prompt.md, or run: reactloop new .",
            file=sys.stderr,
        )

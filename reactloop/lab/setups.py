"""What an evaluation's outcome depends on, so that no result is reused for anything else."""

import ast
import inspect
from contextlib import suppress
from pathlib import Path
from typing import Any

from reactloop.base import cached, settings
from reactloop.lab.adapters import Agent, default_of
from reactloop.lab.folders import digest
from reactloop.models.protocol import Model
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.recorder import budget
from reactloop.toolbox.library.library_index import chosen_library

SETTINGS = ("REACT_WIKIPEDIA_URL", "REACT_TOOL_TIMEOUT", "REACT_REPLY_TOKENS")


def setup_of(
    agent: Agent, model: Model | None, prompt: Any, tools: Any, **options: Any
) -> dict[str, Any]:
    used = ToolsByName(tools or default_of(agent, "tools") or []).values()
    functions = [agent, getattr(model, "function", None), *(tool.code for tool in used)]
    own = vars(getattr(agent, "options", Model()))  # a ReActAgent's
    plain = {name: v for name, v in own.items() if isinstance(v, str | int | float)}
    plain |= options | {name: settings.get(name) for name in SETTINGS}
    weights = Path(model.address) if model and model.address.lower().endswith(".gguf") else None
    texts = [path for path in sorted(cached.in_use) if path.suffix in (".py", ".md")]
    sources = [*map(source_of, functions), *(path.read_bytes() for path in texts if path.is_file())]
    databases = [
        file for path in sorted(cached.in_use - {*texts}) for file in (path, Path(f"{path}-wal"))
    ]
    return {
        "model": model.name if model else "the agent's own model",
        "server": digest([model and model.address, weights and cached.state_of(weights)]),
        "prompt": digest(prompt),
        "choice of options": digest([plain, budget(model), tools is None]),
        "source code": digest([settings.VERSION, sources]),
        "library": digest([settings.offline(), cached.state_of(chosen_library())]),
        "database": digest([f for path in databases for f in cached.state_of(path) if f[2]]),
    }


def source_of(function: Any) -> list[str]:
    """Its text; and that of its file and of all that this imports from beside it.

    The file of a script or a notebook is left out: it changes when `resume=True` is added.
    """
    function = inspect.unwrap(getattr(function, "func", function))
    texts = [getattr(function, "__name__", type(function).__name__)]
    with suppress(OSError, TypeError):  # it has no file
        texts.append(inspect.getsource(function))
        if function.__module__.partition(".")[0] not in ("__main__", "reactloop"):
            files = with_imports(Path(inspect.getfile(function)), set())
            texts += [file.read_bytes().hex() for file in sorted(files)]
    return texts


def with_imports(file: Path, found: set[Path]) -> set[Path]:
    found.add(file)
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                named = getattr(node, "module", None)
                for module in [named] if named else [alias.name for alias in node.names]:
                    beside = file.with_name(module.partition(".")[0])
                    found.update(beside.rglob("*.py"))  # a package, whole
                    if (other := beside.with_suffix(".py")).is_file() and other not in found:
                        with_imports(other, found)
    return found

"""`ablate`: run the same questions with and without a part of the agent, to see what it does."""

import sys
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base.errors import InputError
from reactloop.base.text import printable
from reactloop.lab import adapters
from reactloop.lab import questions as question_files
from reactloop.lab.comparison import Comparison
from reactloop.lab.findings import Ablation
from reactloop.lab.switches import switch_off
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.screens import emit


def ablate(
    agent: adapters.Agent,
    questions: question_files.Source = None,
    *,
    rule: int | None = None,
    without: str | Iterable[str] | None = None,
    against: str | PathLike[str] | None = None,
    prompt: str | PathLike[str] | None = None,
    tools: Iterable[Any] | None = None,
    no_tools: bool = False,
    verbose: bool = True,
    **options: Any,
) -> Ablation:
    """Evaluate an agent twice, and report what changed. The other options are `evaluate`'s.

    The second time, one `rule` and the parts named in `without` are left out. A part is
    "thoughts", "examples", "tools" or a tool's name. Or else `against` names another prompt file.
    """
    parts = [without] if isinstance(without, str) else list(without or [])
    rules = [] if rule is None else [rule]
    if no_tools:
        raise InputError("To compare the agent with and without tools, give --without tools.")
    if bool(rules or parts) == (against is not None):
        raise InputError(
            "Give either a rule's number (--rule) or a part (--without) to leave out, "
            "or else another prompt to compare with (--against)."
        )
    prompt = prompt or adapters.prompt_of(agent)
    given_tools = ToolsByName(adapters.tools_of(agent) if tools is None else tools)
    functions = [tool.function for tool in given_tools.values()]

    usual = switch_off(prompt, functions)
    if against is not None:
        other = switch_off(Path(against), functions)
        sides = {"with the prompt": usual, f"with {Path(against).name}": other}
    else:
        other = switch_off(prompt, functions, parts=parts, rules=rules)
        names = " and ".join([*(f"rule {number}" for number in rules), *dict.fromkeys(parts)])
        sides = {f"with {names}": usual, f"without {names}": other}

    comparison = Comparison(agent, questions, sides, **options)
    if verbose:
        again = "run this again" if options.get("resume") else "run this again with resume=True"
        saving = f"Saving to {comparison.folder}; if interrupted, {again}."
        emit(printable(f"{comparison.forecast()} {saving}"), sys.stderr)
    return comparison.run(verbose=verbose, take_turns=False)

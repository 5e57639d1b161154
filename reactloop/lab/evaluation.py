"""`evaluate` scores an agent on a set of questions, and `ablate` compares two setups on them."""

import inspect
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base.errors import InputError
from reactloop.lab import adapters, folders
from reactloop.lab.baseline import model_alone
from reactloop.lab.differences import Side, changes
from reactloop.lab.questions import Source
from reactloop.lab.results import Ablation, Evaluation
from reactloop.lab.study import MAX_RUNS, Study
from reactloop.run.prompt import load_prompt, read_prompt
from reactloop.run.tool import ToolsByName

Prompt = str | PathLike[str] | None  # its text, or its file
# A model reads a prompt faster if it has just read it, so a side answers several in a row.
QUESTIONS_IN_A_TURN = 5


def evaluate(
    agent: adapters.Agent,
    questions: Source = None,
    *,
    prompt: Prompt = None,
    no_tools: bool = False,
    verbose: bool = True,
    **options: Any,
) -> Evaluation:
    """Score an agent, such as react_agent. With `no_tools`, score its model alone.

    The other options are:
    - `llm`, `tools` and `max_steps`, which the agent is given, and the model's `temperature`;
    - `limit` for the first questions only, `repeat` for several runs of each, `jobs` runs at once;
    - `out`, the folder in which each run is saved as it ends, and `resume` to reuse those runs;
    - `scorer(answer, expected)`, which returns True, False, or None for unsure.
    """
    agent = adapters.adapted(agent)
    if no_tools:
        options["llm"] = options.get("llm") or adapters.default_of(agent, "llm")
        agent = model_alone
    if prompt is None and "prompt" in inspect.signature(agent).parameters:
        prompt = adapters.default_of(agent, "prompt")
    study = Study(agent, questions, {"": Side("", text_of(prompt))}, **options)
    if verbose:
        study.announce()
    study.run_sides([""], verbose)
    return study.evaluation("", study.tasks)


def ablate(
    agent: adapters.Agent,
    questions: Source = None,
    *,
    rule: int | Iterable[int] | None = None,
    without: str | Iterable[str] | None = None,
    against: str | PathLike[str] | None = None,
    prompt: Prompt = None,
    tools: Iterable[Any] | None = None,
    no_tools: bool = False,
    verbose: bool = True,
    **options: Any,
) -> Ablation:
    """Evaluate an agent twice, and report what changed. The other options are `evaluate`'s.

    The second time, the rules in `rule` and the parts in `without` are left out. A part is
    "thoughts", "examples", "tools" or a tool's name. Or else `against` names another prompt file.
    """
    parts = [without] if isinstance(without, str) else list(without or [])
    rules: list[Any] = [rule] if isinstance(rule, int) else list(rule or [])
    if no_tools:
        raise InputError("To compare the agent with and without tools, give --without tools.")
    if bool(rules or parts) == (against is not None):
        raise InputError(
            "Give either a rule's number (--rule) or a part (--without) to leave out, "
            "or else another prompt to compare with (--against)."
        )
    text = text_of(prompt or adapters.default_of(agent, "prompt"))
    if tools is None:
        tools = adapters.tools_of(agent)
    else:
        options["tools"] = tools = list(tools)

    if against is None:
        names = " and ".join(dict.fromkeys([*(f"rule {number}" for number in rules), *parts]))
        first = Side(f"with {names}", text, tools)
        second = Side(f"without {names}", text, tools, parts, rules)
    else:
        first = Side("with the usual prompt", text, tools)
        second = Side(f"with {Path(against).name}", text_of(Path(against)), tools)
    comparison = Comparison(agent, questions, first, second, **options)
    if verbose:
        comparison.announce()
    return comparison.run(verbose=verbose, in_a_row=MAX_RUNS)


def text_of(prompt: Prompt) -> str | None:
    """Read a prompt once, so that an edit to its file cannot split the runs of a study."""
    return None if prompt is None else read_prompt(prompt)[1]


class Comparison(Study):
    """A study of two sides, with the usual one first. `ablate` and the lab's page both use it."""

    def __init__(
        self, agent: adapters.Agent, questions: Source, first: Side, second: Side, **options: Any
    ) -> None:
        self.changes = changes(first, second)
        if not self.changes:
            raise InputError(
                "Both sides are the same, so there is nothing to compare. "
                "Change the prompt, or leave out a rule or another part."
            )
        super().__init__(agent, questions, {"with": first, "without": second}, **options)
        if folders.read_record(self.folder):  # its report would be overwritten
            raise InputError(f"{self.folder} holds results. Choose a new folder for --out.")
        if adapters.lesson_of(self.agent):  # another kind of agent reads its prompt in its own way
            check_prompt(first)
            check_prompt(second)

    def run(self, *, verbose: bool = True, in_a_row: int = QUESTIONS_IN_A_TURN) -> Ablation:
        """Make the runs that are missing, and write the report.

        The sides take turns, so that there are pairs to report if the work is stopped.
        """
        self.run_sides(list(self.sides), verbose, in_a_row)
        ablation = self.report()
        assert ablation is not None
        return ablation

    def report(self) -> Ablation | None:
        """Write and return the report of the pairs that have ended, or None if there is none."""
        paired = [
            task for task in self.tasks if all((name, task) in self.results for name in self.sides)
        ]
        if not paired:
            return None
        sides = {side.label: self.evaluation(name, paired) for name, side in self.sides.items()}
        ablation = Ablation(sides, self.changes, self.folder, len(self.tasks))
        ablation.save(ablation.file)
        return ablation


def check_prompt(side: Side) -> None:
    """Refuse a prompt with which react_agent cannot run, before the other side has taken time."""
    try:
        if side.setup.prompt is not None:
            load_prompt(side.setup.prompt, dict.fromkeys(ToolsByName(side.setup.tools), ""))
    except InputError as error:
        raise InputError(f"The agent cannot run {side.label}. {error}") from None

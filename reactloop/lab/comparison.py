"""Running the same questions under two setups. `ablate` and the page's Measure both use this."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.lab import adapters, batches, chance, folders, report
from reactloop.lab import questions as question_files
from reactloop.lab.findings import Ablation
from reactloop.lab.report import counted
from reactloop.lab.results import Result
from reactloop.lab.runner import Outcome, Runner, Task, tasks_for
from reactloop.lab.scoring.runs import Scorer
from reactloop.lab.switches import Setup
from reactloop.models import LLM
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.prompt import load_prompt

# A model reads a prompt faster if it has just read it, so a side answers several in a row.
QUESTIONS_IN_A_TURN = 5


@dataclass
class Side:
    """One of the two setups, with the results that it has so far."""

    label: str  # such as "without rule 4"
    setup: Setup
    runner: Runner
    folder: Path
    results: dict[Task, Result]


class Comparison:
    """A comparison that has been checked, and is ready to run. Making one calls no model.

    `sides` holds the two setups under their labels, with the usual one first.
    """

    def __init__(
        self,
        agent: adapters.Agent,
        questions: question_files.Source,
        sides: dict[str, Setup],
        *,
        llm: LLM = None,
        max_steps: int | None = None,
        limit: int | None = None,
        repeat: int = 1,
        temperature: float = 0,
        scorer: Scorer | None = None,
        jobs: int = 1,
        out: str | PathLike[str] | None = None,
        resume: bool = False,
    ) -> None:
        agent = adapters.adapted(agent)
        check_sides(agent, sides)
        chosen = question_files.load(questions)
        batches.check_options(
            len(chosen), temperature, limit=limit, repeat=repeat, jobs=jobs, max_steps=max_steps
        )
        self.questions = chosen[:limit]
        self.tasks = tasks_for(self.questions, repeat)
        self.jobs = jobs
        self.has_own_folder = not out

        model = adapters.model_for(agent, llm, temperature)
        make_runner = partial(
            Runner, agent, llm=model, max_steps=max_steps, temperature=temperature, scorer=scorer
        )
        runners = [make_runner(**adapters.options_for(agent, setup)) for setup in sides.values()]
        self.model_name = runners[0].model_name
        work = [runner.fingerprint for runner in runners], self.questions, repeat
        self.folder = Path(out) if out else folders.own_folder(resume, work)
        folders.check_free(self.folder, resume)

        self.sides = []
        for label, runner, name in zip(sides, runners, ("with", "without"), strict=True):
            folder = self.folder / name
            folders.check_fingerprint(folder, runner.fingerprint)
            saved = saved_results(runner, self.tasks, folder)
            self.sides.append(Side(label, sides[label], runner, folder, saved))

    @property
    def total(self) -> int:
        """Return the number of runs on both sides together."""
        return 2 * len(self.tasks)

    @property
    def done(self) -> int:
        """Return how many runs have ended, counting those that were saved earlier."""
        return sum(len(side.results) for side in self.sides)

    def forecast(self) -> str:
        """Say what this many questions can show, and how long the remaining runs should take."""
        count = len(self.questions)
        least = chance.fewest_questions(chance.USUAL_TESTS)
        if count < least:
            outlook = (
                f"With {counted(count, 'question')}, there are too few questions to tell most "
                f"effects from chance. Use {chance.GOOD_NUMBER} or more."
            )
        else:
            outlook = f"A change will be clear if it shows on {least} of the {count} questions."
        time = batches.estimate(self.total - self.done, self.model_name)
        if self.done:
            return f"{outlook} {self.done} of {self.total} runs are saved. Still to do: {time}"
        return f"{outlook} In all: {time}"

    def run(
        self,
        *,
        verbose: bool = True,
        on_progress: Callable[[int, int], object] | None = None,
        take_turns: bool = True,
    ) -> Ablation:
        """Make the runs that are missing, and write the report.

        `on_progress(done, total)` is called after each run. With `take_turns`, the sides answer
        a few questions each in turn, so that there are pairs to report if the work is stopped.
        """

        def run_task(side: Side, task: Task) -> Outcome:
            earlier = side.results.get(task)
            if earlier is not None and not earlier.failed:
                return Outcome(earlier)
            outcome = side.runner.run(task, side.folder)
            side.results[task] = outcome.result
            if on_progress:
                on_progress(self.done, self.total)
            return outcome

        for side in self.sides:
            folders.claim(side.folder, side.runner.fingerprint)
        work = [partial(run_task, side, task) for side, task in self.in_order(take_turns)]
        batches.run_all(work, self.jobs, self.model_name, verbose)

        ablation = self.write_report(self.tasks)
        if self.has_own_folder and not ablation.failed:
            folders.finish(self.folder)
        return ablation

    def in_order(self, take_turns: bool) -> list[tuple[Side, Task]]:
        """Return all the runs of both sides, in the order in which they are made."""
        runs = [(side, task) for side in self.sides for task in self.tasks]
        if take_turns:
            runs.sort(key=lambda run: (run[1].number - 1) // QUESTIONS_IN_A_TURN)
        return runs

    def report(self) -> Ablation | None:
        """Write and return the report of the pairs that have ended, or None if there is none."""
        paired = [task for task in self.tasks if all(task in side.results for side in self.sides)]
        return self.write_report(paired) if paired else None

    def write_report(self, tasks: list[Task]) -> Ablation:
        """Write each side's report on these tasks, and the report that compares the sides."""
        evaluations = {
            side.label: side.runner.summarise([side.results[task] for task in tasks], side.folder)
            for side in self.sides
        }
        first, second = self.sides
        removed, added = difference(first.setup, second.setup)
        ablation = Ablation(
            evaluations,
            removed,
            added,
            left_out=[part for part in left_out_of(second) if part not in left_out_of(first)],
            pairs_planned=len(self.tasks),
        )
        title = f"{second.label}, against {first.label}"
        report.write_page(ablation.file, report.capitalised(title), ablation.html)
        return ablation


def check_sides(agent: adapters.AgentFunction, sides: dict[str, Setup]) -> None:
    """Refuse two sides that are the same, and a prompt with which react_agent cannot run."""
    first, second = sides.values()
    same_prompt = (first.prompt or "").strip() == (second.prompt or "").strip()
    if same_prompt and first.tools == second.tools:
        raise InputError(
            "Both sides are the same, so there is nothing to compare. "
            "Change the prompt, or leave out a rule or another part."
        )
    if adapters.global_of(agent, "react_agent") is None:
        return  # another kind of agent reads its prompt in its own way
    for label, setup in sides.items():
        try:
            if setup.prompt is not None:
                load_prompt(setup.prompt, dict.fromkeys(ToolsByName(setup.tools), ""))
        except InputError as error:
            raise InputError(f"The agent cannot run {label}. {error}") from None


def saved_results(runner: Runner, tasks: list[Task], folder: Path) -> dict[Task, Result]:
    """Return the results that an earlier try saved, without those that failed."""
    results = {}
    for task in tasks:
        result = runner.saved_result(task, folder)
        if result is not None and not result.failed:
            results[task] = result
    return results


def left_out_of(side: Side) -> list[str]:
    """Return what was switched off, and what the runs had to leave out as a result."""
    parts = list(side.setup.left_out)
    for result in list(side.results.values()):
        parts += result.run.left_out
    return list(dict.fromkeys(parts))


def difference(first: Setup, second: Setup) -> tuple[list[str], list[str]]:
    """Return the lines and tools that only the first setup has, and those of only the second."""
    old, new = lines_and_tools(first), lines_and_tools(second)
    removed, added = [], []
    matcher = difflib.SequenceMatcher(None, old, new)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change != "equal":
            removed += old[old_start:old_end]
            added += new[new_start:new_end]
    return removed, added


def lines_and_tools(setup: Setup) -> list[str]:
    """Return the prompt's lines that are not blank, and then a line for each tool."""
    lines = [line for line in (setup.prompt or "").splitlines() if line.strip()]
    return lines + [f"the tool {name}" for name in ToolsByName(setup.tools)]

"""A study runs the same questions on each of its sides, and saves each run so that it is reused.

`eval` has one side, `ablate` has two, and the marks of a class have one for each prompt.
"""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from reactloop.base import settings, threads
from reactloop.base.cached import short_hash
from reactloop.base.errors import ContextOverflow, InputError, ModelError
from reactloop.base.files import write_text
from reactloop.base.progress import progress_bar
from reactloop.base.text import printable, shorten
from reactloop.lab import adapters, folders
from reactloop.lab import questions as question_files
from reactloop.lab.differences import Side
from reactloop.lab.fingerprints import fingerprint_of
from reactloop.lab.results import DECLINED, Evaluation, Result, counted
from reactloop.lab.scoring.verdicts import Score, Scorer, score_run
from reactloop.models import LLM
from reactloop.run.answer import Answer, load_run
from reactloop.run.approvals import confirming_acts
from reactloop.run.screens import emit
from reactloop.structured.typed import OutputType

MAX_JOBS = 256
MAX_RUNS = 1_000_000
FAILURES_IN_A_ROW = 5  # then the model is gone, and the other runs would only fail too
CHECK_SECONDS = 0.1  # On Windows, Ctrl-C is not felt during a wait, so each wait is short.


class Task(NamedTuple):
    """One run that each side has to make."""

    number: int  # of the question, from 1
    turn: int  # among the repeats of that question, from 1
    question: question_files.Question


class Study:
    """A study that has been checked, and is ready to run. Making one calls no model.

    `sides` holds each side under the name of its subfolder. `evaluate` explains the options.
    """

    def __init__(
        self,
        agent: adapters.Agent,
        questions: question_files.Source,
        sides: dict[str, Side],
        *,
        llm: LLM = None,
        tools: Iterable[Any] | None = None,
        max_steps: int | None = None,
        limit: int | None = None,
        repeat: int = 1,
        temperature: float = 0,
        scorer: Scorer | None = None,
        jobs: int = 1,
        out: str | PathLike[str] | None = None,
        resume: bool = False,
    ) -> None:
        chosen = question_files.load(questions)
        check_count("limit", limit, MAX_RUNS)
        check_count("max_steps", max_steps, MAX_RUNS)
        check_count("repeat", repeat, MAX_RUNS // len(chosen))
        check_count("jobs", jobs, MAX_JOBS)
        if not 0 <= temperature <= 2:
            raise InputError(f"temperature is {temperature}. Make it a number from 0 to 2.")
        if scorer is not None and not callable(scorer):
            raise InputError("scorer takes a function, such as lambda answer, expected: True.")
        self.tasks = [
            Task(number, turn, question)
            for number, question in enumerate(chosen[:limit], 1)
            for turn in range(1, repeat + 1)
        ]
        self.agent = adapters.adapted(agent)
        self.scorer = scorer

        model = adapters.model_for(self.agent, llm, temperature)
        # The embedded model is slow, and serves one run at a time.
        self.is_embedded = model is not None and model.name.startswith("local:")
        self.jobs = 1 if self.is_embedded else jobs
        shared: dict[str, Any] = {"llm": model, "max_steps": max_steps}
        if tools is not None:
            shared["tools"] = list(tools)

        # Each of these has an entry for each side.
        self.sides = sides
        self.options = {}
        self.fingerprints = {}
        for name, side in sides.items():
            self.options[name] = adapters.accepted(self.agent, shared | side.options)
            self.fingerprints[name] = fingerprint_of(self.agent, self.options[name], temperature)

        work = self.fingerprints, self.tasks
        self.folder = Path(out) if out else folders.own_folder(resume, work)
        folders.check_free(self.folder, resume)
        self.results: dict[tuple[str, Task], Result] = {}
        for name in sides:
            folders.check_setup(self.folder / name, self.fingerprints[name])
            for task in self.tasks:
                saved = self.saved_run(name, task)
                if saved is not None:
                    self.results[name, task] = self.scored(task, saved)

    @property
    def total(self) -> int:
        """Return the number of runs on all the sides together."""
        return len(self.sides) * len(self.tasks)

    @property
    def done(self) -> int:
        """Return how many runs have ended, counting those that were saved earlier."""
        return len(self.results)

    def forecast(self) -> str:
        """Say how many runs are left, and how long they should take."""
        runs = self.total - self.done
        fastest, slowest = (10, 50) if self.is_embedded else (1, 10)  # seconds for a run
        least, most = math.ceil(runs * fastest / 60), math.ceil((runs + 1) * slowest / 60)
        time = f"about {least} to {most} minutes" if most > max(least, 1) else "under a minute"
        saved = f"{self.done} of {self.total} runs are saved. " if self.done else ""
        return f"{saved}To do: {counted(runs, 'run')}, {time}."

    def announce(self) -> None:
        """Tell the user what is about to happen."""
        advice = "If it is interrupted, run it again (in Python, with resume=True)."
        emit(printable(f"{self.forecast()} Saving to {self.folder}. {advice}"), sys.stderr)

    def run_sides(self, names: list[str], verbose: bool, in_a_row: int = MAX_RUNS) -> None:
        """Make the missing runs of these sides. A side answers `in_a_row` questions in its turn.

        If the model fails on several runs in a row, its error is raised.
        """
        for name in names:
            self.write_record(name)  # a run is never saved without the setup that made it
        runs = [(name, task) for name in names for task in self.tasks]
        runs.sort(key=lambda run: (run[1].number - 1) // in_a_row)
        work = [partial(self.result_of, name, task) for name, task in runs]
        failures = 0
        with progress_bar("Running") if verbose else nullcontext() as show_progress:
            for count, result in enumerate(as_they_end(work, self.jobs), 1):
                if show_progress:
                    line = f"{shorten(result.question.text, 60)} -> {shorten(result.run.text, 90)}"
                    emit(printable(f"[{count}/{len(work)}] {result.verdict}: {line}"), sys.stderr)
                    show_progress(count, len(work))
                failures = failures + 1 if would_fail_again(result.error) else 0
                if result.error and failures >= min(FAILURES_IN_A_ROW, len(work)):
                    raise result.error
        if self.done == self.total and not any(result.failed for result in self.results.values()):
            write_text(self.folder / folders.FINISHED, "")

    def result_of(self, name: str, task: Task) -> Result:
        """Return a side's result for a task. If it has none, or that failed, run the agent."""
        threads.raise_if_cancelled()
        result = self.results.get((name, task))
        if result and not result.failed:
            return result
        question, failure = task.question.text, None
        try:
            # Nobody watches a study, so a tool may act only if the agent has its own `approve`.
            with confirming_acts(lambda tool, arguments: DECLINED, unless_approve=True):
                run = adapters.call(self.agent, question, verbose=False, **self.options[name])
        except Exception as error:
            failure = error
            text = settings.without_keys(f"{type(error).__name__}: {error}")
            run = Answer(text, "error", getattr(error, "steps", []), question, found=False)
        # to_dict() keeps a typed answer's value too, which is what is scored.
        data = json.dumps(run.to_dict(), ensure_ascii=False, indent=1)
        write_text(self.file_of(name, task), data + "\n")
        result = self.results[name, task] = self.scored(task, run, failure)
        return result

    def file_of(self, name: str, task: Task) -> Path:
        """Return the path at which a run is saved."""
        file = f"{task.number}-{task.turn}-{short_hash(task.question.text)}.json"
        return self.folder / name / "runs" / file

    def saved_run(self, name: str, task: Task) -> Answer | None:
        """Load a run that an earlier try saved. Return None if it has to be made again."""
        try:
            run = load_run(self.file_of(name, task))
            if run.output is not None and self.scorer is not None:
                # The file holds a typed value as plain data, but a user's scorer expects the type.
                react_agent = adapters.react_agent_in(self.agent)
                if react_agent is None:
                    return None  # a function does not say which type it returns
                run = replace(run, output=OutputType(react_agent.output_type).value_in(run.text))
        except Exception:  # there is no such file, it is damaged, or the type rejects it today
            return None
        return None if run.met_an_outage else run

    def scored(self, task: Task, run: Answer, error: Exception | None = None) -> Result:
        """Score a run. One that gave no answer, or met an outage, is not shown to the scorer."""
        can_be_scored = run.found and not run.met_an_outage
        score = score_run(run, task.question, self.scorer) if can_be_scored else Score()
        return Result(task.number, task.question, run, task.turn, score, error)

    def write_record(self, name: str, summary: dict[str, Any] | None = None) -> None:
        """Write a side's evaluation.json, which keeps the text of its prompt."""
        prompt = self.sides[name].setup.prompt
        folder = self.folder / name
        summary = summary or folders.read_record(folder).get("summary")
        folders.write_record(folder, self.fingerprints[name], prompt=prompt, summary=summary)

    def evaluation(self, name: str, tasks: list[Task]) -> Evaluation:
        """Return a side's evaluation on these tasks, and write its summary and its report."""
        results = [self.results[name, task] for task in tasks]
        evaluation = Evaluation(results, self.folder / name, self.fingerprints[name]["model"])
        self.write_record(name, evaluation.summary)
        evaluation.save(evaluation.file)
        return evaluation


def check_count(name: str, value: int | None, most: int) -> None:
    """Refuse an option such as `limit` that is out of range."""
    if value is not None and not (isinstance(value, int) and 1 <= value <= most):
        raise InputError(f"{name} is {value!r}. Make it a whole number from 1 to {most:,}.")


def would_fail_again(error: Exception | None) -> bool:
    """Return whether an error is likely to meet the next question too."""
    return isinstance(error, ModelError | InputError) and not isinstance(error, ContextOverflow)


def as_they_end(work: Sequence[Callable[[], Result]], jobs: int) -> Iterator[Result]:
    """Make up to `jobs` runs at a time, and yield each result when it is there."""
    if jobs == 1:  # in this thread, since a tool may be bound to it
        yield from (make_run() for make_run in work)
        return
    running: set[Future[Result]] = set()
    started = 0
    while running or started < len(work):
        while len(running) < jobs and started < len(work):
            running.add(threads.start(work[started]).future)
            started += 1
        ended, running = wait(running, CHECK_SECONDS, return_when=FIRST_COMPLETED)
        for future in ended:
            yield future.result()

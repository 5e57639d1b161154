"""The pairs of runs that the lab's page shows side by side, and the work of making them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from reactloop.base import threads
from reactloop.base.errors import InputError
from reactloop.lab import adapters, differences, forking
from reactloop.lab.differences import Change, MarkedStep, Side
from reactloop.lab.recordings import Experiment
from reactloop.models import LLM, load_model
from reactloop.page.project import Draft, Project
from reactloop.page.traces import Trace
from reactloop.run.answer import Answer


@dataclass(frozen=True)
class Column:
    """One run on the page."""

    heading: str
    trace: Trace
    job: Callable[[], Answer] | None = None  # makes the run. A recording has none
    parts_off: list[str] = field(default_factory=list)  # a fork must lack the same tools
    changes: list[Change] = field(default_factory=list)  # all in which it differs from prompt.md
    origin: str = ""  # a sentence for a run that was not made just now: recorded, or reused


class Pair:
    """A recording, a comparison, or a run and its fork. With no edit, there is only one column."""

    def __init__(self, columns: list[Column], llm: LLM, experiment: Experiment | None) -> None:
        self.columns = columns
        self.experiment = experiment  # of which this is the recording
        self.time = time.strftime("%H:%M")
        self.work = threads.start(lambda: self.make_runs(llm))

    def make_runs(self, llm: LLM) -> None:
        """Make the missing runs. After an error the second is left out: it would repeat it."""
        has_failed = False
        for column in self.columns:
            if has_failed:
                column.trace.is_stopped = True
            elif column.job and not column.trace.is_over:
                column.trace.record(column.job, llm)
                has_failed = bool(column.trace.error)

    def stop(self) -> None:
        """Cancel the runs that have not ended. The page does not wait for the model to notice."""
        self.work.cancel()
        for column in self.columns:
            if not column.trace.is_over:
                column.trace.is_stopped = True

    def running(self) -> Column | None:
        """Return the column whose run is being made now."""
        return next((column for column in self.columns if not column.trace.is_over), None)

    def answers(self) -> list[Answer]:
        """Return the runs that have been finished."""
        return [column.trace.answer for column in self.columns if column.trace.answer is not None]

    def rows(self) -> list[list[MarkedStep | None]]:
        """Return the steps of both runs, lined up, with the words that differ marked."""
        traces = [column.trace for column in self.columns]
        left, *right = [differences.steps_of(trace.steps, trace.answer) for trace in traces]
        return differences.lined_up(left, right[0] if right else [])


class Pairs:
    """The runs of one browser tab: a recording or a comparison, and then each of its forks."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.all: list[Pair] = []
        self.shown: Pair | None = None
        # What the runs of the last comparison depended on. Edited code gives new functions.
        self.left_inputs: object = None
        self.edited: Side | None = None

    def stop(self) -> None:
        """Cancel every run that has not ended."""
        for pair in self.all:
            pair.stop()

    def begin_with(self, columns: list[Column], experiment: Experiment | None = None) -> None:
        """Show a new pair in place of all the earlier ones."""
        self.stop()
        self.shown = Pair(columns, self.project.llm, experiment)
        self.all = [self.shown]

    def show_recording(self, experiment: Experiment) -> None:
        """Show an experiment's recorded pair of runs."""
        columns = []
        parts_off: list[list[str]] = [[], experiment.parts]
        for label, run, parts in zip(experiment.labels, experiment.runs(), parts_off, strict=True):
            trace = Trace(run.question)
            trace.finish(run)
            origin = f"Recorded on {run.date}: {run.model}"
            columns.append(Column(label, trace, parts_off=parts, origin=origin))
        self.begin_with(columns, experiment)
        self.left_inputs = None

    def compare(self, draft: Draft) -> None:
        """Ask the question with prompt.md, and then with the edit if there is one."""
        if not draft.question.strip():
            raise InputError("The question is empty. Type a question, and press Run.")
        agent = self.project.load_code()
        usual, edited = self.project.sides(self.project.file_text(), draft)
        changes = differences.changes(usual, edited)

        def column_for(side: Side, changes: list[Change]) -> Column:
            options = {"llm": self.project.llm, "verbose": False, **side.options}
            job = partial(adapters.call, agent, draft.question, **options)
            return Column(side.label, Trace(draft.question), job, side.parts, changes)

        columns = [column_for(usual, [])]
        left_inputs = (agent, draft.question, usual)
        if changes:
            # A second Run with nothing changed means that the student wants another try of both.
            if left_inputs == self.left_inputs and edited != self.edited:
                columns = [self.reusable_left() or columns[0]]
            columns.append(column_for(edited, changes))
        self.left_inputs, self.edited = left_inputs, edited
        self.begin_with(columns)

    def reusable_left(self) -> Column | None:
        """Return the last run with prompt.md, unless anything failed in it, or the model is new."""
        pair = self.all[0]
        left = pair.columns[0]
        answer = left.trace.answer
        if answer is None or not answer.found or any(step.failed for step in answer.steps):
            return None
        if answer.model != load_model(self.project.llm).name:
            return None
        reused = f"Reused from {pair.time}. Press Run again to repeat both runs."
        return replace(left, origin=left.origin or reused)

    def fork(self, trace_id: str, step: int, observation: str) -> None:
        """Go on from a changed observation. The fork stands to the right of the run it is from."""
        columns = {column.trace.id: column for pair in self.all for column in pair.columns}
        source = columns.get(trace_id)
        if source is None or source.trace.answer is None:
            raise InputError("That run is no longer on the page. Press Run, and fork the new run.")
        run = source.trace.answer
        job = partial(
            forking.fork,
            self.project.load_code(),
            run,
            step,
            observation,
            prompt=run.prompt,
            tools=self.project.tools_without(source.parts_off),
            llm=self.project.llm,
            verbose=False,
        )
        heading = f"Fork {len(self.all)}: another observation at step {step}"
        fork = Column(heading, Trace(run.question), job, source.parts_off, source.changes)
        self.shown = Pair([source, fork], self.project.llm, None)
        self.all.append(self.shown)

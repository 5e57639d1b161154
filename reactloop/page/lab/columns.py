"""The two runs that the page shows side by side, and the work of making them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from reactloop.base import threads
from reactloop.base.errors import InputError
from reactloop.lab import adapters, forking, recordings
from reactloop.lab.experiments import Experiment
from reactloop.lab.switches import Setup
from reactloop.models import load_model
from reactloop.page.lab.draft import Draft
from reactloop.page.lab.project import Project
from reactloop.page.traces import Trace
from reactloop.run.answer import Answer
from reactloop.run.prompt import ReducedPrompt

Job = tuple[Trace, Callable[[], Answer]]  # a trace, and the function that makes its run


@dataclass(frozen=True)
class Column:
    """One run on the page."""

    heading: str
    trace: Trace
    parts_off: list[str]  # a fork of this run must lack the same tools
    origin: str = ""  # a sentence for a run that was not made just now: recorded, or reused
    is_fork: bool = False


@dataclass(frozen=True)
class Inputs:
    """All that the page knows a run to depend on."""

    question: str
    setup: Setup  # its tools are new functions after each edit to the code
    agent: adapters.AgentFunction
    model_name: str


@dataclass(frozen=True)
class LastRun:
    """What the last press of Run asked for, and its run with prompt.md."""

    left_inputs: Inputs
    right_inputs: Inputs
    left: Column
    time: str  # such as "14:05"


class Columns:
    """The runs of one browser tab: a recording, a comparison, or a run and its fork."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.shown: list[Column] = []  # none, or the left one, or the left and the right one
        self.experiment: Experiment | None = None  # set while its recording is shown
        self.previous: LastRun | None = None
        self.work: threads.Work | None = None

    def running(self) -> Column | None:
        """Return the column whose run is being made now."""
        return next((column for column in self.shown if not column.trace.is_over), None)

    def stop(self) -> None:
        """Cancel the runs that have not ended. The page does not wait for the model to notice."""
        if self.work:
            self.work.cancel()
        for column in self.shown:
            if not column.trace.is_over:
                column.trace.is_stopped = True

    def show_recording(self, experiment: Experiment) -> None:
        """Show an experiment's recorded pair of runs."""
        self.stop()
        self.shown, self.experiment = [], experiment
        parts_off: list[list[str]] = [[], experiment.parts]
        for label, run, parts in zip(experiment.labels, experiment.runs(), parts_off, strict=True):
            trace = Trace(run.question)
            trace.finish(run)
            heading = label[:1].upper() + label[1:]
            self.shown.append(Column(heading, trace, parts, f"Recorded on {run.date}: {run.model}"))

    def compare(self, draft: Draft) -> None:
        """Ask the question with prompt.md, and then with the edit if there is one."""
        if not draft.question.strip():
            raise InputError("The question is empty. Type a question, and press Run.")
        agent, model_name = self.project.agent(), load_model(self.project.llm).name
        left_inputs = Inputs(draft.question, self.project.file_setup(), agent, model_name)
        right_inputs = replace(left_inputs, setup=self.project.edited_setup(draft))

        jobs: list[Job] = []
        previous = self.previous
        if previous and can_reuse(previous, left_inputs, right_inputs):
            origin = f"Reused from {previous.time}. Press Run again to repeat both runs."
            columns = [replace(previous.left, origin=origin)]
            self.previous = replace(previous, right_inputs=right_inputs)
        else:
            left = Column("With prompt.md", Trace(draft.question), [])
            columns = [left]
            jobs.append((left.trace, partial(self.ask, left_inputs)))
            self.previous = LastRun(left_inputs, right_inputs, left, time.strftime("%H:%M"))

        if right_inputs != left_inputs:
            right = Column("With your edit", Trace(draft.question), draft.parts_off)
            right.trace.left_out = right_inputs.setup.left_out
            columns.append(right)
            jobs.append((right.trace, partial(self.ask, right_inputs)))
        self.start(columns, jobs)

    def ask(self, inputs: Inputs) -> Answer:
        """Make one run."""
        return adapters.call(
            inputs.agent,
            inputs.question,
            prompt=inputs.setup.prompt,
            tools=inputs.setup.tools,
            llm=self.project.llm,
            verbose=False,
        )

    def fork(self, trace_id: str, step_number: int, observation: str) -> None:
        """Go on from a changed observation. The fork stands to the right of the original run."""
        source = next((column for column in self.shown if column.trace.id == trace_id), None)
        if source is None or source.trace.answer is None:
            raise InputError("That run is no longer on the page. Press Run, and fork the new run.")
        run = source.trace.answer
        if recordings.step_of(run, step_number).observation is None:
            raise InputError(f"Step {step_number} has no observation to change.")

        prompt = ReducedPrompt(run.prompt)
        prompt.left_out = run.left_out
        job = partial(
            forking.fork,
            self.project.agent(),
            run,
            step_number,
            observation,
            prompt=prompt,
            tools=self.project.tools_without(source.parts_off),
            llm=self.project.llm,
            verbose=False,
        )
        if source.is_fork:
            original, heading = self.shown[0], f"{source.heading}, then at step {step_number}"
        else:
            original, heading = source, f"Forked at step {step_number}"
        fork = Column(heading, Trace(run.question), source.parts_off, is_fork=True)
        self.start([original, fork], [(fork.trace, job)])

    def start(self, columns: list[Column], jobs: list[Job]) -> None:
        """Show new columns, and make their runs one after the other in a thread."""

        def make_runs() -> None:
            for trace, job in jobs:
                if not trace.is_stopped:
                    trace.record(job, self.project.llm)

        self.stop()
        self.shown, self.experiment = columns, None
        self.work = threads.start(make_runs)


def can_reuse(previous: LastRun, left_inputs: Inputs, right_inputs: Inputs) -> bool:
    """Return whether the earlier run with prompt.md may stand beside a new edit.

    A run in which anything failed is made again. So is every run if Run is pressed with nothing
    changed, since the student then wants another try.
    """
    answer = previous.left.trace.answer
    if answer is None or not answer.found or any(step.failed for step in answer.steps):
        return False
    is_new_edit = right_inputs not in (previous.right_inputs, left_inputs)
    return left_inputs == previous.left_inputs and is_new_edit

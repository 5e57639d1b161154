"""Measuring an edit on many questions, in the background."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import BaseModel, ValidationError

from reactloop.base import settings, threads
from reactloop.base.errors import InputError
from reactloop.base.files import read_text, write_text
from reactloop.lab.differences import named
from reactloop.lab.evaluation import Comparison
from reactloop.lab.folders import FINISHED
from reactloop.models import load_model
from reactloop.page.project import Draft, Project
from reactloop.page.traces import Trace, error_text
from reactloop.run.trace import listening


class Record(BaseModel):
    """What a measurement compares. It has the text of both sides, so a Save cannot disturb it."""

    file_text: str
    draft: Draft
    changes: str  # by their names
    folder: Path  # of its runs and its report


class Measurement:
    """The newest measurement of a project. All tabs share it, and it outlives the server."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.record: Record | None = None
        self.comparison: Comparison | None = None  # None until one is started on this server
        self.trace = Trace("")  # it tells what the model is doing, and of an error
        self.work: threads.Work | None = None
        with suppress(InputError, ValidationError):  # the project has none yet
            self.record = Record.model_validate_json(read_text(self.record_file()))

    def record_file(self) -> Path:
        """Return the file in which the Record is kept."""
        return settings.folder("evaluations", keep=True) / f"page-{self.project.id}.json"

    def plan(self, file_text: str, draft: Draft) -> Comparison:
        """Return the comparison of a prompt with its edit. No model runs yet."""
        if draft.source not in self.project.question_sets():
            raise InputError(f"This folder has no question file {draft.source}. Choose another.")
        limit = draft.limit.strip() or "0"
        if not limit.isdecimal():
            raise InputError('"Only the first" takes a whole number. Leave it empty for all.')
        return Comparison(
            self.project.load_code(),
            draft.source,
            *self.project.sides(file_text, draft),
            llm=self.project.llm,
            limit=int(limit) or None,
            resume=True,
        )

    def estimate(self, draft: Draft) -> str:
        """Say what would be compared, what that can show, and how long it should take."""
        comparison = self.plan(self.project.file_text(), draft)
        changes = named(comparison.changes)
        return f"One side is prompt.md, and the other is run {changes}.\n{comparison.forecast()}"

    def start(self, file_text: str, draft: Draft) -> None:
        """Start a measurement in a thread. It takes over the saved runs of an unfinished one."""
        if self.is_running:
            raise InputError("A measurement is running. Stop it before you start another.")
        comparison = self.plan(file_text, draft)
        changes = named(comparison.changes)
        record = Record(file_text=file_text, draft=draft, changes=changes, folder=comparison.folder)
        write_text(self.record_file(), settings.without_keys(record.model_dump_json()))
        self.record, self.comparison, self.trace = record, comparison, Trace("")
        self.trace.model = load_model(self.project.llm)
        self.work = threads.start(partial(run, comparison, self.trace))

    def stop(self) -> None:
        """Cancel the run in progress, and write the report of the pairs that are finished."""
        if self.is_running and self.work and self.comparison:
            self.work.cancel()
            self.work = None  # the page does not wait for the model to notice
            self.comparison.report()

    @property
    def is_running(self) -> bool:
        """Return whether it has neither ended nor been stopped."""
        return self.work is not None and not self.work.future.done()

    @property
    def is_finished(self) -> bool:
        """Return whether every run was made, and none failed."""
        return self.record is not None and (self.record.folder / FINISHED).exists()

    @property
    def report_file(self) -> Path | None:
        """Return the report, once there is one."""
        if self.record and (self.record.folder / "report.html").exists():
            return self.record.folder / "report.html"
        return None


def run(comparison: Comparison, trace: Trace) -> None:
    """Run a comparison, and tell the trace of it. After Stop, Cancelled ends this thread."""
    try:
        with listening(trace.hear):
            comparison.run(verbose=False)
    except (Exception, SystemExit) as error:  # a student's code may raise anything
        trace.error = error_text(error)
        comparison.report()

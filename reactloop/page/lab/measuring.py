"""Measuring an edit on many questions, in the background."""

from pathlib import Path

from reactloop.base import threads
from reactloop.base.errors import InputError
from reactloop.lab.comparison import Comparison
from reactloop.models import load_model
from reactloop.page.lab.draft import Draft
from reactloop.page.lab.project import Project
from reactloop.page.traces import Activity, error_text
from reactloop.run.supervision import listening


def plan_comparison(project: Project, draft: Draft) -> Comparison:
    """Return the comparison of prompt.md with the edit. No model runs yet."""
    if draft.source not in project.question_sets():
        raise InputError(f"This folder has no question file {draft.source}. Choose another.")
    limit = draft.limit.strip() or "0"
    if not limit.isdecimal():
        raise InputError('"Only the first" takes a whole number. Leave it empty for all questions.')
    sides = {"with prompt.md": project.file_setup(), "with your edit": project.edited_setup(draft)}
    return Comparison(
        project.agent(), draft.source, sides, llm=project.llm, limit=int(limit) or None, resume=True
    )


def estimate(project: Project, draft: Draft) -> str:
    """Say what a measurement can show, and how long it should take."""
    forecast = plan_comparison(project, draft).forecast()
    if draft.conflicts_with(project.read_prompt_file()):
        return (
            "prompt.md has changed since you began your edit, and the report will count those "
            f"changes as part of your edit. {forecast}"
        )
    return forecast


class Measurement:
    """A comparison that is running or has ended. It goes on if its tab is reloaded or closed."""

    def __init__(self, project: Project, draft: Draft) -> None:
        self.draft = draft.model_copy(deep=True)  # Resume measures this edit, and not a later one
        self.draft.follow(project.read_prompt_file())
        self.comparison = plan_comparison(project, self.draft)
        self.activity = Activity()
        self.activity.model = load_model(project.llm)
        self.ending = ""  # a sentence, once it has ended
        self.is_complete = False
        self.report_html = ""
        self.report_file: Path | None = None
        self.work = threads.start(self.run)

    @property
    def is_running(self) -> bool:
        """Return whether it has neither ended nor been stopped."""
        return not self.ending

    def run(self) -> None:
        """Make all the runs that are not saved yet. After Stop, Cancelled ends this thread."""
        try:
            with listening(self.activity.hear):
                report = self.comparison.run(verbose=False)
        except (Exception, SystemExit) as error:  # a student's code may raise anything
            self.end_early(f"Error: {error_text(error)}")
        else:
            self.report_html, self.report_file = report.html, report.file
            self.is_complete = not report.failed  # Resume tries the failed runs again
            self.ending = "Done." if self.is_complete else "Done, but some runs failed."

    def stop(self) -> None:
        """Cancel the run in progress. The finished runs are saved, and get their report."""
        if self.is_running:
            self.work.cancel()
            self.end_early("Stopped.")

    def end_early(self, ending: str) -> None:
        """Keep the report of the questions that both sides have answered so far."""
        try:
            report = self.comparison.report()
            if report:
                self.report_html, self.report_file = report.html, report.file
        finally:
            self.ending = ending

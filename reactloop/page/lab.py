"""The lab's page: edit the prompt, and see two runs side by side.

The browser keeps the student's Draft, and sends it with every request (templates/lab.js). This
file does what a button asks, and templates/lab.html draws the result.
"""

import threading
from typing import Any, NamedTuple

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from reactloop.base.errors import InputError
from reactloop.lab import differences
from reactloop.lab.recordings import Experiment, all_experiments
from reactloop.models import LLM
from reactloop.page.measuring import Measurement
from reactloop.page.pairs import Pairs
from reactloop.page.project import Draft, Project, switch_name
from reactloop.page.server import draw
from reactloop.page.traces import error_text
from reactloop.run.prompt_parts import rules_of


class Update(BaseModel):
    """What a tab sends, each time that it wants to be drawn."""

    tab: str
    draft: Draft
    action: str = ""  # the button that was pressed. The other fields are its details
    name: str = ""  # of an experiment, or the id of a run to fork
    number: int = 0  # of a pair to show, or of a step to fork at
    typed: str = ""  # the fork's observation


class Message(NamedTuple):
    """What a button has to say. It is shown only until the draft changes, so it stays true."""

    action: str = ""
    text: str = ""
    is_error: bool = False


class Tab:
    """What the server keeps for one browser tab."""

    def __init__(self, project: Project) -> None:
        self.pairs = Pairs(project)
        self.draft = Draft()  # as it was last drawn
        self.message = Message()


class LabPage:
    """The project, its one measurement, and a Tab for each browser tab."""

    name = "lab"
    title = "The ReAct lab"

    def __init__(self, llm: LLM) -> None:
        self.routes = [Route("/report.html", self.on_report)]
        self.project = Project(llm)
        self.measurement = Measurement(self.project)
        self.experiments = {
            name: experiment
            for name, experiment in all_experiments().items()
            if experiment.is_switch
        }
        self.tabs: dict[str, Tab] = {}
        self.lock = threading.Lock()

    def update(self, body: bytes) -> dict[str, Any]:
        """Do what a tab asks, and return its page and its draft."""
        update = Update.model_validate_json(body)
        draft = update.draft
        is_first_visit = draft.base is None
        with self.lock:
            self.project.refresh()
            try:
                draft.follow(self.project.file_text())
            except InputError:  # the page shows this error when it is drawn
                draft.base = draft.base or ""
            if update.tab not in self.tabs:
                self.tabs[update.tab] = self.open_tab(draft, is_first_visit)
            tab = self.tabs[update.tab]

            if update.action:
                try:
                    tab.message = Message(update.action, self.press(tab, update) or "")
                except (Exception, SystemExit) as error:  # a student's code may raise anything
                    tab.message = Message(update.action, error_text(error), is_error=True)
            elif draft != tab.draft:
                tab.message = Message()
            tab.draft = draft
            # This is asked before drawing, so that the end of a run is never missed.
            is_busy = self.measurement.is_running or any(pair.running() for pair in tab.pairs.all)
            return {"html": self.draw(tab), "is_busy": is_busy, "draft": draft.model_dump()}

    def open_tab(self, draft: Draft, is_first_visit: bool) -> Tab:
        """Open on the first experiment, or on the one that the draft is still set up for."""
        tab = Tab(self.project)
        for name, experiment in self.experiments.items():
            if is_first_visit or (name, experiment.question) == (draft.experiment, draft.question):
                choose(experiment, tab, draft)
                break
        return tab

    def press(self, tab: Tab, update: Update) -> str | None:
        """Do what a button asks, and return its message if it has one."""
        draft, pairs, measurement = update.draft, tab.pairs, self.measurement
        match update.action:
            case "experiment":
                return choose(self.experiments[update.name], tab, draft)
            case "all_on":
                draft.rules_off, draft.parts_off, draft.experiment = [], [], ""
            case "run":
                pairs.compare(draft)
            case "stop":
                pairs.stop()
            case "fork":
                pairs.fork(update.name, update.number, update.typed)
            case "show" if update.number < len(pairs.all):
                pairs.shown = pairs.all[update.number]
            case "save" | "overwrite":
                return self.project.save(draft, overwrite=update.action == "overwrite")
            case "discard":
                draft.text = draft.base = self.project.file_text()
            case "estimate":
                return measurement.estimate(draft)
            case "measure":
                measurement.start(self.project.file_text(), draft)
            case "resume" if measurement.record:
                measurement.start(measurement.record.file_text, measurement.record.draft)
            case "stop_measuring":
                measurement.stop()
        return None

    def draw(self, tab: Tab) -> str:
        """Return the HTML of a tab."""
        project, draft = self.project, tab.draft
        errors = [project.code_error]
        if tab.pairs.shown:
            errors += [column.trace.error for column in tab.pairs.shown.columns]
        rules = kept_rules = rules_of(draft.text)
        changes, file_text = [], draft.base
        try:
            file_text = project.file_text()
            usual, edited = project.sides(file_text, draft)
            changes = differences.changes(usual, edited)
            kept_rules = rules_of(edited.setup.prompt or "")
        except InputError as error:
            errors.append(error_text(error))
        return draw(
            "lab.html",
            page=self,
            draft=draft,
            pairs=tab.pairs,
            message=tab.message,
            # Each error is shown once, also if a button has met it again.
            errors=[
                error for error in dict.fromkeys(errors) if error not in ("", tab.message.text)
            ],
            rules=rules,
            kept=[switch_name(rule) for rule in kept_rules],
            changes=changes,
            file_text=file_text,
            switch_name=switch_name,
            differences=differences,
        )

    def leave(self, tab: str) -> None:
        """End the runs of a tab that is closing."""
        if tab in self.tabs:
            self.tabs[tab].pairs.stop()

    def on_report(self, request: Request) -> Response:
        """Send the report of the newest measurement."""
        file = self.measurement.report_file
        if file is None:
            return PlainTextResponse("There is no report. Press Measure to make one.", 404)
        return HTMLResponse(file.read_bytes())


def choose(experiment: Experiment, tab: Tab, draft: Draft) -> str | None:
    """Show an experiment's recording, set its question and its switch, and switch all else on."""
    tab.pairs.show_recording(experiment)
    draft.experiment, draft.question = experiment.name, experiment.question
    draft.parts_off = list(experiment.parts)
    rules = [rule for rule in rules_of(draft.text) if rule.name == experiment.rule]
    draft.rules_off = [switch_name(rule) for rule in rules]
    if experiment.rule and not rules:
        return f'Your prompt has no rule "{experiment.rule}", so Run cannot repeat this.'
    return None

"""The state of the lab's page in one browser tab, and what each button does to it."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from reactloop.base.errors import InputError, ModelError
from reactloop.lab.experiments import Experiment, all_experiments
from reactloop.models import LLM
from reactloop.page.lab import saving
from reactloop.page.lab.columns import Columns
from reactloop.page.lab.draft import Draft
from reactloop.page.lab.measuring import Measurement, estimate
from reactloop.page.lab.project import Project
from reactloop.page.traces import error_text

Panel = Literal["runs", "editor", "measure"]


class Action(BaseModel):
    """The press of a button."""

    name: str
    panel: Panel = "runs"  # where the button is, and so where its message is shown
    experiment: str = ""
    trace: str = ""  # for a fork: the run's id, the step, and its new observation
    step: int = 0
    observation: str = ""


@dataclass(frozen=True)
class Message:
    """What a button has to say. It is shown only until the draft changes, so it stays true."""

    text: str
    is_error: bool
    draft: Draft


class Lab:
    """What all tabs share. There is one measurement, so that any tab can follow it or stop it."""

    def __init__(self, llm: LLM) -> None:
        self.project = Project(llm)
        self.experiments = {
            name: experiment
            for name, experiment in all_experiments().items()
            if experiment.is_switch
        }
        self.measurement: Measurement | None = None

    def start_measuring(self, draft: Draft) -> None:
        """Start a measurement. It takes over the runs that were saved for the same setup."""
        if self.measurement and self.measurement.is_running:
            raise InputError("A measurement is running. Stop it before you start another.")
        self.measurement = Measurement(self.project, draft)


class PageState:
    """All that one tab's page is drawn from."""

    def __init__(self, lab: Lab, draft: Draft) -> None:
        """Open on the first experiment; or, for a tab with a draft, on the one that fits it."""
        self.lab, self.draft = lab, draft
        self.columns = Columns(lab.project)
        self.messages: dict[Panel, Message] = {}
        is_first_visit = draft.base is None
        self.take(draft)
        for experiment in lab.experiments.values():
            if is_first_visit or draft.is_set_up_for(experiment):
                self.choose(experiment)
                break

    @property
    def is_busy(self) -> bool:
        """Return whether a run or a measurement is going on."""
        is_measuring = self.lab.measurement is not None and self.lab.measurement.is_running
        return is_measuring or self.columns.running() is not None

    def take(self, draft: Draft) -> None:
        """Take the browser's newest draft, and the newest state of the student's files."""
        project = self.lab.project
        project.refresh()
        if project.file_text is not None:
            draft.follow(project.file_text)
        elif draft.base is None:
            draft.base = ""
        self.draft = draft
        self.messages = {
            panel: message for panel, message in self.messages.items() if message.draft == draft
        }

    def press(self, action: Action) -> None:
        """Do what a button asks, and keep its message. A refusal leaves the runs as they are."""
        self.messages.pop(action.panel, None)
        try:
            text, is_error = self.do(action), False
        except (InputError, ModelError, OSError) as error:
            text, is_error = error_text(error), True
        if text:
            self.messages[action.panel] = Message(text, is_error, self.draft.model_copy(deep=True))

    def do(self, action: Action) -> str | None:
        """Do what a button asks, and return its message if it has one."""
        lab, draft = self.lab, self.draft
        match action.name:
            case "experiment" if action.experiment in lab.experiments:
                return self.choose(lab.experiments[action.experiment])
            case "run":
                self.columns.compare(draft)
            case "stop":
                self.columns.stop()
            case "fork":
                self.columns.fork(action.trace, action.step, action.observation)
            case "all_on":
                draft.rules_off, draft.parts_off = [], []
            case "save" | "overwrite":
                message = saving.save(lab.project, draft, overwrite=action.name == "overwrite")
                lab.project.refresh()
                return message
            case "discard":
                draft.text = draft.base = lab.project.read_prompt_file()
            case "estimate":
                return estimate(lab.project, draft)
            case "measure":
                lab.start_measuring(draft)
            case "resume" if lab.measurement:
                lab.start_measuring(lab.measurement.draft)
            case "stop_measuring" if lab.measurement:
                lab.measurement.stop()
            case _:
                raise InputError("That button is out of date. Reload the page; your edit is kept.")
        return None

    def choose(self, experiment: Experiment) -> str | None:
        """Set an experiment's switch and question, and show its recording."""
        self.draft.set_up(experiment)
        self.columns.show_recording(experiment)
        if experiment.rule and not self.draft.rules_off:
            return f'Your prompt has no rule "{experiment.rule}", so Run cannot repeat this.'
        return None

"""The student's own work on the page. The browser keeps it, so a restart loses none of it."""

from pydantic import BaseModel

from reactloop.lab.experiments import Experiment
from reactloop.run.prompt.rules import Rule, rules_of


def switch_name(rule: Rule) -> str:
    """Return what a rule's switch is known by: the rule's text, because its number may change."""
    return " ".join(rule.text.split())


class Draft(BaseModel):
    """The editor's text, the switches and the other fields of the page."""

    text: str = ""
    base: str | None = None  # the text of prompt.md that the edit began from; None on a first visit
    question: str = ""
    rules_off: list[str] = []  # each is a `switch_name`
    parts_off: list[str] = []  # "thoughts", "examples", "tools", or a tool's name
    source: str = "rules"  # the questions to measure on
    limit: str = ""  # how many of them, as it was typed

    @property
    def is_edited(self) -> bool:
        """Return whether the editor holds typing that has not been saved."""
        return self.base is not None and self.text != self.base

    def follow(self, file_text: str) -> None:
        """Take over the text of prompt.md, unless that would erase some typing."""
        if not self.is_edited or self.text == file_text:
            self.text = self.base = file_text

    def conflicts_with(self, file_text: str) -> bool:
        """Return whether the editor and prompt.md have both changed, in different ways."""
        return self.is_edited and file_text not in (self.base, self.text)

    def rules_that_are_off(self) -> list[Rule]:
        """Return the rules of the editor's text that are switched off."""
        return [rule for rule in rules_of(self.text) if switch_name(rule) in self.rules_off]

    def set_up(self, experiment: Experiment) -> None:
        """Set the question and the switches of an experiment, and switch all else on."""
        self.question = experiment.question
        self.parts_off = list(experiment.parts)
        rules = [rule for rule in rules_of(self.text) if rule.name == experiment.rule]
        self.rules_off = [switch_name(rule) for rule in rules]

    def is_set_up_for(self, experiment: Experiment) -> bool:
        """Return whether the question and the switches are those of an experiment."""
        wanted = self.model_copy()
        wanted.set_up(experiment)
        return wanted == self

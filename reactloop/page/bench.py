"""What the lab's page does: run under two prompts, fork, measure and save. It holds no loop."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from reactloop.base.errors import InputError
from reactloop.base.files import read_text, write_text
from reactloop.lab import ablation, adapters, folders, questions, replaying
from reactloop.lab.rules import rule_names, without_rule
from reactloop.models import LLM
from reactloop.page import traces
from reactloop.page.visits import Visit, waiting_for
from reactloop.run.answer import Answer, Step
from reactloop.run.calls.registry import ToolsByName

HEADINGS = ("With prompt.md", "With your edit")
Setup = tuple[str, tuple[str, ...]]  # a prompt's text, and the names of the tools


@dataclass
class Side:
    heading: str
    setup: Setup
    steps: list[Step] = field(default_factory=list)
    answer: Answer | None = None


class Bench(Visit):
    def __init__(self, module: ModuleType, llm: LLM) -> None:
        self.agent, self.file, self.llm = module.react_agent, Path(module.PROMPT), llm
        self.tools, self.waiting = ToolsByName(module.TOOLS), waiting_for(llm)
        self.loaded = read_text(self.file)  # as the editor was given it
        self.switches = list(rule_names(self.loaded))  # the rules that have one
        self.runs: dict[tuple[str, Setup], Answer] = {}
        tokyo = replaying.find("tokyo")
        recorded = f"Recorded on {tokyo.date}. No model is running"
        self.sides = [Side(recorded, self.as_in_file(), tokyo.steps, tokyo)]
        self.sides.append(Side("Switch a rule off, and press Run", self.as_in_file()))

    def as_in_file(self) -> Setup:
        return read_text(self.file), tuple(self.tools)

    def as_edited(self, text: str, rules_on: list[int], tools_on: list[str]) -> Setup:
        for number in sorted(set(self.switches) - set(rules_on), reverse=True):
            text = without_rule(text, number) if number in rule_names(text) else text
        return text, tuple(name for name in self.tools if name in tools_on)

    def options(self, setup: Setup) -> dict[str, Any]:
        return {"prompt": setup[0], "tools": [self.tools[name].function for name in setup[1]]}

    def view(self) -> list[str]:
        marked = traces.parting(*(side.steps for side in self.sides))
        return [traces.side(s.heading, list(s.steps), s.answer, marked) for s in self.sides]

    def status(self) -> str:
        side = next((side for side in self.sides if side.answer is None), self.sides[1])
        return f"{side.heading}: {self.waiting(bool(side.steps))}"

    def compare(self, question: str, *edit: Any) -> Iterator[list[Any]]:
        def job() -> None:
            setups = self.as_in_file(), self.as_edited(*edit)
            self.sides = sides = list(map(Side, HEADINGS, setups))
            for side in sides:
                if (key := (question, side.setup)) not in self.runs:
                    given = self.options(side.setup) | {"llm": self.llm, "verbose": False}
                    answer = adapters.call(self.agent, question, on_step=side.steps.append, **given)
                    self.runs[key] = answer
                side.steps, side.answer = self.runs[key].steps, self.runs[key]

        yield from self.follow(job, self.status, self.view)

    def observation(self, which: int, number: int) -> str:
        steps = self.sides[which].steps
        return (steps[number - 1].observation or "") if 0 < (number or 0) <= len(steps) else ""

    def fork(self, which: int, number: int, observation: str) -> Iterator[list[Any]]:
        """The run stands on the left, and its fork on the right."""

        def job() -> None:
            if (old := self.sides[which]).answer is None:
                raise InputError("That side has no finished run. Press Run first.")
            new = Side(f"Forked at step {number}", old.setup)
            self.sides = [replace(old), new]
            new.answer = replaying.fork(
                self.agent, old.answer, number or 0, observation, llm=self.llm, verbose=False,
                on_step=new.steps.append, **self.options(old.setup),
            )  # fmt: skip
            new.steps = new.answer.steps

        yield from self.follow(job, self.status, self.view)

    def measure(self, source: str, limit: int | None, *edit: Any) -> Iterator[list[Any]]:
        folder, report, total = folders.own_folder(False, "page"), [""], [0]

        def job() -> None:
            total[0] = 2 * len(questions.load(source)[: limit or None])
            setups = {"with prompt.md": self.as_in_file(), "with your edit": self.as_edited(*edit)}
            sides = {label: self.options(setup) for label, setup in setups.items()}
            options: dict[str, Any] = {"llm": self.llm, "limit": limit or None, "verbose": False}
            report[0] = ablation.contrast(self.agent, source, sides, out=folder, **options).html

        def status() -> str:
            done = len(list(folder.glob("*/runs/*.json")))
            return f"{done} of {total[0]} runs are done. {self.waiting(done > 0)}"

        yield from self.follow(job, status, report.copy)

    def save(self, *edit: Any) -> str:
        """The prompt of the right-hand side becomes the file's."""
        if self.file.resolve().parent != Path.cwd().resolve():
            raise InputError("This folder has no prompt.md of its own. Run: reactloop new .")
        if read_text(self.file) != self.loaded:
            raise InputError("prompt.md has changed since this page read it. Reload the page.")
        if not (text := self.as_edited(*edit)[0]).strip():
            raise InputError("The prompt is empty. Reload the page to get prompt.md back.")
        write_text(self.file, text)
        self.loaded = text
        return text

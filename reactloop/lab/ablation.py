"""The same questions under two prompts: what did the rule do?"""

import difflib
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.base.files import write_text
from reactloop.base.text import printable, shorten
from reactloop.lab import adapters, chance, effects, folders, report
from reactloop.lab import questions as question_files
from reactloop.lab.effects import RIGHT_ANSWERS, Effect
from reactloop.lab.evaluation import estimate, evaluate
from reactloop.lab.results import Evaluation, table
from reactloop.lab.rules import without_rule
from reactloop.lab.setups import setup_of
from reactloop.prompt import read_prompt
from reactloop.run.screens import emit

USUAL_TESTS = 7


@dataclass(repr=False)
class Ablation:
    sides: dict[str, Evaluation]  # the prompt as it is, then the other

    @cached_property
    def pairs(self) -> list[effects.Pair]:
        """A run on which the server failed takes its partner with it."""
        both = zip(*(side.results for side in self.sides.values()), strict=True)
        return [(first, second) for first, second in both if not (first.failed or second.failed)]

    @cached_property
    def compared(self) -> dict[str, Evaluation]:
        return {
            label: replace(side, results=[pair[at] for pair in self.pairs])
            for at, (label, side) in enumerate(self.sides.items())
        }

    @cached_property
    def effects(self) -> dict[str, Effect]:
        return {effect.what: effect for effect in effects.effects(self.pairs)}

    @property
    def failed(self) -> int:
        return len(next(iter(self.sides.values())).results) - len(self.pairs)

    @property
    def changed(self) -> dict[int, float]:
        return self.effects[RIGHT_ANSWERS].differences if self.pairs else {}

    def verdicts(self) -> list[str]:
        verdicts = [effect.sentence(*self.sides) for effect in self.effects.values()]
        if self.failed:
            verdicts.append(
                f"{self.failed} questions failed on one side, and are left out of both. "
                "Run this again to retry them."
            )
        return verdicts

    def changes(self) -> list[str]:
        texts = {first.number: first.question.text for first, _ in self.pairs}
        return [
            f"{number}. {'better' if by > 0 else 'worse'}: {shorten(texts[number], 120)}"
            for number, by in self.changed.items()
        ]

    @property
    def summary(self) -> dict[str, Any]:
        first, second = (side.summary for side in self.compared.values())
        right = self.effects.get(RIGHT_ANSWERS)
        return {
            "questions": first["questions"],
            "correct": first["correct"],
            "failed": self.failed,
            "with": first,
            "without": second,
            "p": chance.sign_test(*right.split) if right else 1.0,
            "within_noise": not right or right.verdict != "effect",
            "changed": self.changes(),
            "effects": {
                what: {"with": e.first, "without": e.second, "p": e.p, "verdict": e.verdict}
                for what, e in self.effects.items()
            },
        }

    def __repr__(self) -> str:
        changes = ["", "Questions that changed:", *self.changes()] if self.changed else []
        unsure = [line for side in self.compared.values() for line in side.for_a_person()]
        file = next(iter(self.sides.values())).folder.parent / "report.html"
        lines = [*self.verdicts(), "", table(self.compared), *changes, *unsure]
        return printable("\n".join([*lines, "", f"The paired traces are in {file}"]))


def ablate(
    agent: adapters.Agent,
    questions: question_files.Source = None,
    *,
    rule: int | None = None,
    against: str | PathLike[str] | None = None,
    prompt: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    **options: Any,
) -> Ablation:
    """`evaluate` twice: with the prompt, then without one `rule` or `against` another file."""
    if (rule is None) == (against is None) or options.get("no_tools"):
        raise InputError(
            "Give either a rule's number or another prompt to compare against, and keep the tools."
        )
    agent = adapters.adapted(agent)
    if not adapters.takes(agent, "prompt"):
        raise InputError("Both sides would be the same. Give this agent a `prompt` parameter.")
    prompt = prompt or adapters.prompt_of(agent)
    text = prompt and read_prompt(prompt)[1]
    if against is not None:
        labels = "with the prompt", f"with {Path(against).name}"
        other = read_prompt(Path(against))[1]
    elif prompt is None:
        raise InputError(
            "This agent has no prompt.md, and so no rules. Compare it --against a file."
        )
    else:
        labels = f"with rule {rule}", f"without rule {rule}"
        other = without_rule(prompt, rule or 0)
    chosen = [
        {"question": q.text, "answers": list(q.answers)} for q in question_files.load(questions)
    ]
    if options.get("tools") is not None:
        options["tools"] = list(options["tools"])  # both sides use it
    temperature = options.get("temperature", 0)
    model = adapters.model_for(agent, options.get("llm"), temperature)
    tools, max_steps = options.get("tools"), options.get("max_steps")
    setup = setup_of(agent, model, [text, other], tools, temperature=temperature, steps=max_steps)
    folder = Path(out) if out else folders.own_folder(resume, setup, chosen)
    if not resume:
        folders.check_unused(folder)
    if options.get("verbose", True):
        count = len(chosen[: options.get("limit")])
        runs = 2 * count * options.get("repeat", 1)
        emit(f"{outlook(count)} In all: {estimate(runs, setup['model'])}", sys.stderr)
    sides = {
        label: evaluate(agent, chosen, prompt=given, out=folder / name, resume=resume, **options)
        for label, given, name in zip(labels, (text, other), ("with", "without"), strict=True)
    }
    ablation = Ablation(sides)
    lines = difflib.unified_diff(str(text or "").split("\n"), other.split("\n"), n=0, lineterm="")
    page = report.render(
        ablation.compared, ablation.verdicts(), list(ablation.effects.values()), list(lines)[2:]
    )
    write_text(folder / "report.html", settings.without_keys(page))
    if not out and not ablation.failed:
        folders.finish(folder)
    return ablation


def outlook(questions: int) -> str:
    if questions < (least := chance.fewest_questions(USUAL_TESTS)):
        return (
            f"{questions} questions are too few to tell an effect from chance, whatever happens: "
            f"you can only read their traces. It takes {least} at least, and 20 are better."
        )
    return f"{questions} questions can show a rule that changes {least} of them or more."

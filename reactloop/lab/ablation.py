"""The same questions under two prompts: what did the rule do?"""

import difflib
import sys
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base.errors import InputError
from reactloop.base.text import printable, shorten
from reactloop.lab import adapters, chance, effects, folders, report
from reactloop.lab import questions as question_files
from reactloop.lab.effects import RIGHT_ANSWERS, Effect
from reactloop.lab.evaluation import estimate, evaluate
from reactloop.lab.results import Evaluation, counts_of, side_by_side, table
from reactloop.lab.rules import without_rule
from reactloop.lab.setups import setup_of
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.prompt import read_prompt
from reactloop.run.screens import emit

USUAL_TESTS = 7


@dataclass(repr=False)
class Ablation:
    sides: dict[str, Evaluation]  # the prompt as it is, then the other
    removed: list[str]  # the lines and tools that only the first has
    added: list[str]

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

    def headline(self) -> str:
        (first, one), (second, other) = self.compared.items()
        right = (
            f"{other.correct} of {len(self.pairs)} answers were right {second}, "
            f"and {one.correct} {first}"
        )
        clear = [effect.what for effect in self.effects.values() if effect.verdict == "effect"]
        if not clear:
            return f"{right}; no difference between the two is larger than chance could make it."
        return f"{right}; what clearly changed is: {', '.join(clear).lower()}."

    @cached_property
    def html(self) -> str:
        changed = Counter(n for effect in self.effects.values() for n in effect.differences)
        runs = {label: side.traces() for label, side in self.compared.items()}
        return report.fragment(
            report.lead(self.headline(), next(iter(self.sides.values())).model),
            report.chart(counts_of(self.compared), len(self.pairs)),
            report.edits(self.removed, self.added),
            report.traces(runs, changed, "The pairs that differ most come first."),
            report.figures(side_by_side(self.compared), self.verdicts()),
        )

    def _repr_html_(self) -> str:  # for a notebook
        return self.html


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
    tools = options.pop("tools", None)
    both = {"tools": None if tools is None else list(tools)}
    sides = {labels[0]: both | {"prompt": text}, labels[1]: both | {"prompt": other}}
    return contrast(agent, questions, sides, out=out, resume=resume, **options)


def contrast(
    agent: adapters.Agent,
    questions: question_files.Source,
    sides: dict[str, Any],  # each one's prompt and tools, by its label
    *,
    out: str | PathLike[str] | None,
    resume: bool = False,
    **options: Any,
) -> Ablation:
    chosen = [
        {"question": q.text, "answers": list(q.answers)} for q in question_files.load(questions)
    ]
    first, second = sides.values()
    temperature = options.get("temperature", 0)
    model = adapters.model_for(agent, options.get("llm"), temperature)
    prompts, steps = [first["prompt"], second["prompt"]], options.get("max_steps")
    setup = setup_of(agent, model, prompts, first["tools"], temperature=temperature, steps=steps)
    folder = Path(out) if out else folders.own_folder(resume, setup, chosen)
    folders.check_free(folder, resume)
    if options.get("verbose", True):
        count = len(chosen[: options.get("limit")])
        runs = 2 * count * options.get("repeat", 1)
        emit(f"{outlook(count)} In all: {estimate(runs, setup['model'])}", sys.stderr)
    results = {
        label: evaluate(agent, chosen, out=folder / name, resume=resume, **side, **options)
        for (label, side), name in zip(sides.items(), ("with", "without"), strict=True)
    }
    difference = list(difflib.ndiff(lines_and_tools(first), lines_and_tools(second)))
    removed, added = ([line[2:] for line in difference if line[0] == sign] for sign in "-+")
    ablation = Ablation(results, removed, added)
    report.write_page(folder / "report.html", ablation.html)
    if not out and not ablation.failed:
        folders.finish(folder)
    return ablation


def lines_and_tools(side: dict[str, Any]) -> list[str]:
    tools = [f"the tool {name}" for name in ToolsByName(side["tools"] or [])]
    return [*filter(str.strip, str(side["prompt"] or "").split("\n")), *tools]


def outlook(questions: int) -> str:
    if questions < (least := chance.fewest_questions(USUAL_TESTS)):
        return (
            f"{questions} questions are too few to tell an effect from chance, whatever happens: "
            f"you can only read their traces. It takes {least} at least, and 20 are better."
        )
    return f"{questions} questions can show a rule that changes {least} of them or more."

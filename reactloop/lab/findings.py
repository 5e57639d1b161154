"""What a comparison found: in sentences, as data, and as a report."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from reactloop.base.text import printable, shorten
from reactloop.lab import chance, report
from reactloop.lab.effects import CLEAR, UNCLEAR, Effect, Pair, effects_in
from reactloop.lab.measures import ANY_NOTE, ONE_NOTE, RIGHT_ANSWERS
from reactloop.lab.results import Evaluation, aligned, failed_questions, side_by_side


@dataclass(repr=False)
class Ablation:
    """Two evaluations of the same questions. Print it, or show it in a notebook."""

    sides: dict[str, Evaluation]  # by their labels: the usual setup, and then the changed one
    removed: list[str]  # the lines and tools that only the first side has
    added: list[str]  # and those that only the second has
    left_out: list[str]  # the same in short, such as "rule 6 (Arithmetic)"
    pairs_planned: int  # more than there are, if the comparison was stopped

    @property
    def first(self) -> Evaluation:
        """Return the evaluation of the usual setup."""
        return next(iter(self.sides.values()))

    @property
    def file(self) -> Path:
        """Return the path of report.html."""
        return self.first.folder.parent / "report.html"

    @cached_property
    def pairs(self) -> list[Pair]:
        """Return the pairs of runs that can be compared, because neither run failed."""
        first, second = self.sides.values()
        both = zip(first.results, second.results, strict=True)
        return [(one, other) for one, other in both if not (one.failed or other.failed)]

    @cached_property
    def compared(self) -> dict[str, Evaluation]:
        """Return each side's evaluation with only the runs of `pairs`."""
        return {
            label: replace(side, results=[pair[position] for pair in self.pairs])
            for position, (label, side) in enumerate(self.sides.items())
        }

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """Return the effect on each measure, by the measure's name."""
        return {effect.measure.name: effect for effect in effects_in(self.pairs)}

    @property
    def failed(self) -> int:
        """Return how many pairs are left out because a run failed."""
        return len(self.first.results) - len(self.pairs)

    def headline(self) -> str:
        """Say what changed and which way, and all that makes the result doubtful."""
        return " ".join(self.sentences())

    def sentences(self) -> list[str]:
        """Return the sentences of the headline."""
        sentences = []
        finished = len(self.first.results)
        if finished < self.pairs_planned:
            sentences.append(
                f"This report is partial: {finished} of {self.pairs_planned} pairs have run."
            )
        if self.pairs:
            sentences += self.what_changed() + self.unsure_answers()
        else:
            sentences.append("No question was answered on both sides, so nothing is compared.")
        for label, side in self.sides.items():
            failures = failed_questions(side.results)
            if failures:
                sentences.append(f"{report.capitalised(label)}, {failures}")
        if self.failed:
            sentences.append("A failed run is left out of both sides. Run this again to retry it.")
        for label, side in self.sides.items():
            sentences += [f"{report.capitalised(label)}: {line}" for line in side.declined_calls()]
        return sentences

    def what_changed(self) -> list[str]:
        """Describe each clear change, give the right answers, and say if chance may be at work."""
        first_label, second_label = self.sides
        clear = [effect for effect in self.effects.values() if effect.verdict == CLEAR]
        names_a_note = any(effect.measure.name.startswith(ONE_NOTE) for effect in clear)
        sentences = [
            effect.sentence(second_label)
            for effect in clear
            if not (names_a_note and effect.measure.name == ANY_NOTE)  # that would say it again
        ]
        right = self.effects[RIGHT_ANSWERS]
        if right.verdict == CLEAR:
            return sentences
        sentences.append(
            f"{right.shown(right.second)} answers were right {second_label}, "
            f"and {right.shown(right.first)} {first_label}."
        )
        if clear and not right.differences:
            return sentences

        # Beside a clear change, only the difference in right answers still needs a verdict.
        others = [right] if clear else list(self.effects.values())
        differs = any(effect.differences for effect in others)
        if not differs:
            sentences.append("Nothing that is measured differed between the two sides.")
        unclear = [effect for effect in others if effect.verdict == UNCLEAR]
        if unclear:
            if not differs:
                doubt = "rule out a difference"
            elif right.differences:
                doubt = "tell whether that is chance"
            else:
                doubt = "tell whether the other differences are chance"
            needed = min(
                chance.questions_needed(*effect.split, right.questions, effect.tests)
                for effect in unclear
            )
            sentences.append(f"There are too few questions to {doubt}. Use {needed} or more.")
        elif differs:
            sentences.append("The difference is small, and chance could explain it.")
        return sentences

    def unsure_answers(self) -> list[str]:
        """Say how many answers the scorer could not judge, if there are any."""
        counts = [
            f"{report.counted(side.summary['unsure'], 'answer')} {label}"
            for label, side in self.compared.items()
            if side.summary["unsure"]
        ]
        if not counts:
            return []
        return [
            f"The scorer was unsure of {' and '.join(counts)}. "
            "An unsure answer is not counted as right, but it may be right, so read it."
        ]

    def verdicts(self) -> list[str]:
        """Give the evidence for each clear change, and one line for all the other differences."""
        first_label, second_label = self.sides
        verdicts, others = [], []
        for name, effect in self.effects.items():
            if effect.verdict == CLEAR:
                verdicts.append(effect.evidence(first_label, second_label))
            elif effect.differences:
                values = f"{effect.shown(effect.second)}, against {effect.shown(effect.first)}"
                others.append(f"{name[0].lower()}{name[1:]} ({values})")
        if others:
            verdicts.append(f"These differed {second_label}, within noise: {'; '.join(others)}.")
        return verdicts

    def changes(self) -> list[str]:
        """Return a line for each question that was answered better or worse on the second side."""
        if not self.pairs:
            return []
        texts = {first.number: first.question.text for first, _ in self.pairs}
        return [
            f"{number}. {'better' if change > 0 else 'worse'}: {shorten(texts[number], 120)}"
            for number, change in self.effects[RIGHT_ANSWERS].differences.items()
        ]

    @property
    def summary(self) -> dict[str, Any]:
        """Return the findings as plain data, which --json prints."""
        first, second = (side.summary for side in self.compared.values())
        right = self.effects.get(RIGHT_ANSWERS)
        return {
            "headline": self.headline(),
            "questions": first["questions"],
            "correct": first["correct"],
            "failed": self.failed,
            "left_out": self.left_out,
            "with": first,
            "without": second,
            "p": chance.sign_test(*right.split) if right else 1.0,
            "within_noise": not right or right.verdict != CLEAR,
            "changed": self.changes(),
            "effects": {
                name: {
                    "with": effect.first,
                    "without": effect.second,
                    "p": effect.p,
                    "verdict": effect.verdict,
                }
                for name, effect in self.effects.items()
            },
        }

    def __repr__(self) -> str:
        changes = self.changes()
        paragraphs = [
            self.sentences(),
            [f"Left out: {part}" for part in self.left_out],
            self.verdicts(),
            [aligned(side_by_side(self.compared))],
            ["Questions that changed:", *changes] if changes else [],
            [line for side in self.compared.values() for line in side.unsure_answers()],
            [f"The paired traces are in {self.file}"],
        ]
        return printable("\n\n".join("\n".join(lines) for lines in paragraphs if lines))

    @cached_property
    def html(self) -> str:
        """Return the report, as a piece of HTML that a page or a notebook can show."""
        first_label, second_label = self.sides
        changed = {
            name: effect.bars(first_label, second_label)
            for name, effect in self.effects.items()
            if effect.differences or name == RIGHT_ANSWERS
        }
        changes_by_question = Counter(
            number for effect in self.effects.values() for number in effect.differences
        )
        traces = {label: side.traces() for label, side in self.sides.items()}
        return report.fragment(
            report.lead(self.sentences(), self.first.model),
            report.chart(changed),
            report.edits(self.left_out, self.removed, self.added),
            report.traces(traces, changes_by_question, "The pairs that differ most come first."),
            report.evidence(self.verdicts()),
            report.figures(side_by_side(self.compared)),
        )

    def _repr_html_(self) -> str:
        """Return what a notebook shows."""
        return self.html

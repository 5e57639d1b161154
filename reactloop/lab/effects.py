"""What differs between two evaluations of the same questions, and whether that is chance."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from reactloop.lab import chance
from reactloop.lab.results import Result

Pair = tuple[Result, Result]
Measure = Callable[[Result], float]
RIGHT_ANSWERS = "Right answers"


@dataclass(frozen=True)
class Effect:
    what: str
    is_share: bool
    first: float  # the mean on each side
    second: float
    differences: dict[int, float]  # for each question that changed: the second less the first
    questions: int
    p: float = 1.0  # after allowing for the other `tests`
    tests: int = 1

    @property
    def split(self) -> tuple[int, int]:
        more = sum(by > 0 for by in self.differences.values())
        return more, len(self.differences) - more

    @property
    def verdict(self) -> str:
        if self.p < chance.NOISE:
            return "effect"
        is_small = chance.largest_effect(*self.split, self.questions) <= chance.SMALL_EFFECT
        return "no effect" if is_small else "too few questions"

    def sentence(self, first: str, second: str) -> str:
        shown = "{:.0%}" if self.is_share else "{:.1f}"
        more, fewer = self.split
        seen = (
            f"{self.what}: {shown.format(self.first)} {first}, {shown.format(self.second)} "
            f"{second}. Of the {self.questions} questions, {fewer} had more {first}, "
            f"and {more} had more {second}."
        )
        if self.verdict == "effect":
            return f"{seen} That is more than chance explains (p = {self.p:.2g})."
        if self.verdict == "no effect":
            most = chance.largest_effect(more, fewer, self.questions)
            return f"{seen} That is within noise. Any effect is small: under {most:.0%} of them."
        needed = chance.questions_needed(more, fewer, self.questions, self.tests)
        return f"{seen} That is within noise: too few questions to tell. About {needed} would do."


def called(tool: str, result: Result) -> float:
    return tool in result.run.tool_calls


def effects(pairs: list[Pair]) -> list[Effect]:
    """The clearest first. A question is one piece of evidence, however often it was repeated."""
    if not pairs:
        return []
    tools = sorted({tool for pair in pairs for result in pair for tool in result.run.tool_calls})
    shares: dict[str, Measure] = {f"Runs that called {t}": partial(called, t) for t in tools} | {
        "Runs with a note": lambda r: any(step.notes for step in r.run.steps),
        "Answers of three words or fewer": lambda r: r.run.found and len(r.run.text.split()) <= 3,
        RIGHT_ANSWERS: lambda r: r.score.correct,
    }
    counts: dict[str, Measure] = {
        "Steps": lambda r: len(r.run.steps),
        "Words in the answer": lambda r: len(r.run.text.split()) if r.run.found else 0,
    }
    found = [effect(what, what in shares, by, pairs) for what, by in (shares | counts).items()]
    tested = [one for one in found if one.differences]  # the others could not mislead
    chances = chance.allowing_for_several([chance.sign_test(*one.split) for one in tested])
    adjusted = {one.what: p for one, p in zip(tested, chances, strict=True)}
    found = [replace(one, p=adjusted.get(one.what, 1.0), tests=len(tested) or 1) for one in found]
    return sorted(found, key=lambda one: (one.p >= chance.NOISE, not one.differences))


def effect(what: str, is_share: bool, measure: Measure, pairs: list[Pair]) -> Effect:
    totals: dict[int, float] = defaultdict(float)
    for first, second in pairs:
        totals[first.number] += measure(second) - measure(first)
    first_mean, second_mean = (fmean(map(measure, side)) for side in zip(*pairs, strict=True))
    changed = {number: by for number, by in totals.items() if by}
    return Effect(what, is_share, first_mean, second_mean, changed, len(totals))

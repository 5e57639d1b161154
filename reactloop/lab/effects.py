"""How a measure differs between the two sides of a comparison, and whether that is chance."""

from collections import defaultdict
from dataclasses import dataclass, replace
from statistics import fmean

from reactloop.lab import chance, report
from reactloop.lab.measures import Measure, measures_for
from reactloop.lab.results import Result

Pair = tuple[Result, Result]  # the runs of one question, on the first and the second side
CLEAR = "effect"
SMALL = "no effect"
UNCLEAR = "too few questions"


@dataclass(frozen=True)
class Effect:
    """The difference in one measure."""

    measure: Measure
    first: float  # the mean on each side
    second: float
    differences: dict[int, float]  # for each question that changed: the second less the first
    questions: int
    runs: int  # on each side
    p: float = 1.0  # after allowing for the other tests
    tests: int = 1

    @property
    def split(self) -> tuple[int, int]:
        """Return on how many questions the second side had more, and on how many it had less."""
        more = sum(difference > 0 for difference in self.differences.values())
        return more, len(self.differences) - more

    @property
    def verdict(self) -> str:
        """Return CLEAR, SMALL or UNCLEAR."""
        if self.p < chance.NOISE:
            return CLEAR
        if chance.largest_effect(*self.split, self.questions) <= chance.SMALL_EFFECT:
            return SMALL
        return UNCLEAR

    def shown(self, mean: float) -> str:
        """Return one side's mean as a reader wants it: "6.8", or "3 of 20"."""
        if self.measure.unit:
            return f"{mean:.1f}"
        return f"{round(mean * self.runs)} of {self.runs}"

    def sentence(self, second_label: str) -> str:
        """Say what changed, as in "Without rule 4, answers were longer: 6.8 words, against 2.0"."""
        more, fewer = self.split
        change = self.measure.rose if more > fewer else self.measure.fell
        if (more > fewer) != (self.second > self.first):  # a few large changes went the other way
            change += " on most questions, but not on average"
        value = f"{self.shown(self.second)} {self.measure.unit}".strip()
        opening = report.capitalised(second_label)
        return f"{opening}, {change}: {value}, against {self.shown(self.first)}."

    def evidence(self, first_label: str, second_label: str) -> str:
        """Give the counts and the p-value of a clear effect."""
        more, fewer = self.split
        p_value = "p < 0.001" if self.p < 0.001 else f"p = {self.p:.3f}"
        return (
            f"{self.measure.name}: of the {self.questions} questions, {fewer} had more "
            f"{first_label}, and {more} had more {second_label}. "
            f"That is more than chance explains ({p_value})."
        )

    def bars(self, first_label: str, second_label: str) -> list[report.Bar]:
        """Return a bar for each side, for the report's chart."""
        scale = (max(self.first, self.second) or 1) if self.measure.unit else 1
        return [
            report.Bar(first_label, self.first / scale, self.shown(self.first)),
            report.Bar(second_label, self.second / scale, self.shown(self.second)),
        ]


def effects_in(pairs: list[Pair]) -> list[Effect]:
    """Return the effect on each measure. The clear ones come first, and the unchanged last."""
    found = []
    for measure in measures_for([result for pair in pairs for result in pair]):
        effect = effect_on(measure, pairs)
        if effect is not None:
            found.append(effect)

    # Two measures that move on just the same questions are one test, and not two.
    tests = {
        pattern_of(effect): chance.sign_test(*effect.split)
        for effect in found
        if effect.differences
    }
    adjusted = dict(zip(tests, chance.allowing_for_several(list(tests.values())), strict=True))
    found = [
        replace(effect, p=adjusted.get(pattern_of(effect), 1.0), tests=max(len(tests), 1))
        for effect in found
    ]
    return sorted(found, key=lambda effect: (effect.verdict != CLEAR, not effect.differences))


def pattern_of(effect: Effect) -> frozenset[frozenset[int]]:
    """Return the questions that went one way, and those that went the other."""
    rose = frozenset(number for number, change in effect.differences.items() if change > 0)
    fell = frozenset(effect.differences) - rose
    return frozenset([rose, fell])


def effect_on(measure: Measure, pairs: list[Pair]) -> Effect | None:
    """Compare the sides on one measure. Return None if no pair can be measured.

    A question is one piece of evidence, however often it was repeated.
    """
    firsts, seconds = [], []
    totals: dict[int, float] = defaultdict(float)
    for first, second in pairs:
        before, after = measure.value_of(first), measure.value_of(second)
        if before is not None and after is not None:
            firsts.append(before)
            seconds.append(after)
            totals[first.number] += after - before
    if not totals:
        return None
    changed = {number: total for number, total in totals.items() if total}
    return Effect(measure, fmean(firsts), fmean(seconds), changed, len(totals), len(firsts))

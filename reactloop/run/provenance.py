"""Where did that number come from? Finds the numbers that no source holds."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from reactloop.base.numbers import NUMBER, rounding, value_of, values
from reactloop.run.answer import Answer

LIST_MARKER = re.compile(r"^[ \t]*+\d{1,2}[.)] ", re.MULTILINE)


def unsourced(answer: str, sources: Iterable[str]) -> list[str]:
    """Rounding is allowed for: 6.7066 is a source of 6.7, and 14,101,583 of 14 million."""
    numbers = list(NUMBER.finditer(LIST_MARKER.sub("", answer)))
    known = sorted(value for text in sources for value in values(text)) if numbers else []
    missing = []
    for number in numbers:
        value, margin = value_of(number), rounding(number)
        scales = (1, 0.01) if number["percent"] else (1,)
        if not any(near(known, value * scale, margin * scale) for scale in scales):
            missing.append(number[0])
    return list(dict.fromkeys(missing))


def is_grounded(answer: Answer, earlier: list[str]) -> bool:
    """Each number comes from the user, or from a call that worked and made up none itself."""
    calls = [step for step in answer.steps if step.ran]
    sound = [s for s in calls if not s.failed and all(is_grounded(run, []) for run in s.inner)]
    sources = [*earlier, answer.question, *(step.observation or "" for step in sound)]
    return answer.found and bool(sound or not calls) and not unsourced(answer.text, sources)


def near(known: list[float], value: float, margin: float) -> bool:
    at = bisect_left(known, value - margin)
    return at < len(known) and known[at] <= value + margin

"""Scoring a run: by its text, by one field of its typed answer, or by the user's scorer."""

import re
import string
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic_core import to_jsonable_python

from reactloop.base import threads
from reactloop.base.errors import InputError
from reactloop.base.text import shorten
from reactloop.lab.questions import Question
from reactloop.lab.scoring.rule import judge
from reactloop.run.answer import Answer

MAX_CHARS = 20_000  # of an answer that are scored

# scorer(answer, expected) returns True, False, or None for unsure.
Scorer = Callable[[Answer, str], bool | None]


@dataclass(frozen=True)
class Score:
    """The verdict on an answer, and two usual measures of how near its words are."""

    correct: bool = False
    exact_match: bool = False
    f1: float = 0.0
    unsure: bool = False

    @property
    def verdict(self) -> str:
        """Return "right", "unsure" or "wrong"."""
        if self.correct:
            return "right"
        return "unsure" if self.unsure else "wrong"


def score(answer: str, question: Question) -> Score:
    """Score the text of an answer. Of several expected answers, the nearest counts."""
    answer = answer[:MAX_CHARS]
    verdicts = [judge(answer, expected, question.text) for expected in question.answers]
    correct = True in verdicts
    said = as_in_squad(answer)
    wanted = [as_in_squad(expected) for expected in question.answers]
    return Score(
        correct=correct,
        exact_match=correct and said in wanted,
        f1=max(f1(said.split(), expected.split()) for expected in wanted),
        unsure=not correct and None in verdicts,
    )


def as_in_squad(text: str) -> str:
    """Return the text as papers compare it: without capitals, punctuation or articles."""
    text = text.lower().translate(str.maketrans("", "", string.punctuation))
    return " ".join(re.sub(r"\b(?:a|an|the)\b", " ", text).split())


def f1(said: list[str], wanted: list[str]) -> float:
    """Return the share of their words that two texts have in common."""
    shared = (Counter(said) & Counter(wanted)).total()
    return 2 * shared / (len(said) + len(wanted)) if shared else 0.0


def score_run(run: Answer, question: Question, scorer: Scorer | None = None) -> Score:
    """Score a run that gave an answer."""
    if scorer is None:
        return score(text_to_score(run), question)

    text = run.text
    with suppress(InputError):  # exact match and F1 then take the whole text
        text = text_to_score(run)
    verdicts = [verdict_of(scorer, run, expected) for expected in question.answers]
    is_right = True in verdicts
    is_unsure = not is_right and None in verdicts
    return replace(score(text, question), correct=is_right, unsure=is_unsure)


def verdict_of(scorer: Scorer, run: Answer, expected: str) -> bool | None:
    """Ask the user's scorer. A mark such as 0.7 or "wrong" must not pass for True."""
    verdict = threads.resolve(scorer(run, expected))
    if verdict not in (True, False, None):
        raise InputError(
            f"The scorer returned {shorten(repr(verdict), 60)}. "
            "Return True, False, or None for unsure."
        )
    return None if verdict is None else bool(verdict)


def text_to_score(run: Answer) -> str:
    """Return the text of an answer or, if it is typed, the text of its value."""
    if run.output is None:
        return run.text
    # A run that was loaded from its file has plain data, so a new run is scored as that too.
    return value_as_text(to_jsonable_python(run.output, fallback=str))


def value_as_text(value: object) -> str:
    """Write JSON data as a person would. An object stands for its `answer`, or its only field."""
    match value:
        case {"answer": answer}:
            return value_as_text(answer)
        case dict() if len(value) == 1:
            (only_field,) = value.values()
            return value_as_text(only_field)
        case dict() if value:
            raise InputError(
                f"The typed answer has the fields {shorten(', '.join(value), 200)}, so it is not "
                'clear which to score. Name one of them "answer", or pass a scorer: '
                "evaluate(..., scorer=lambda answer, expected: ...)."
            )
        case list():
            return ", ".join(value_as_text(item) for item in value)
        case bool():
            return "yes" if value else "no"
        case None:
            return "unknown"
    return str(value)

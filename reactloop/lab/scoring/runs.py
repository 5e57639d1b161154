"""Scoring a whole run: by its text, by one field of its typed answer, or by the user's scorer."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from pydantic_core import to_jsonable_python

from reactloop.base import threads
from reactloop.base.errors import InputError
from reactloop.base.text import shorten
from reactloop.lab.questions import Question
from reactloop.lab.scoring.verdicts import Score, score
from reactloop.run.answer import Answer

# scorer(answer, expected) returns True, False, or None for unsure.
Scorer = Callable[[Answer, str], bool | None]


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

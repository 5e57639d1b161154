"""What is measured in each run of a comparison, and the words that tell how it changed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from reactloop.lab.results import Result
from reactloop.lab.scoring.citations import names_a_source, without_citations

RIGHT_ANSWERS = "Right answers"
ANY_NOTE = "Runs with a note"
ONE_NOTE = "Runs with the note"  # the note's name follows


@dataclass(frozen=True)
class Measure:
    """One thing that is counted."""

    name: str
    value_of: Callable[[Result], float | None]  # None for a run in which it cannot be measured
    rose: str  # how to say that the second side had more of it,
    fell: str  # and less
    unit: str = ""  # such as "words". With no unit, each run counts as 1 or 0


def share(name: str, test: Callable[[Result], bool | None], words: str) -> Measure:
    """Return the measure of how many runs pass a test. `words` follow "more" or "fewer"."""
    return Measure(name, test, f"more {words}", f"fewer {words}")


def measures_for(results: list[Result]) -> list[Measure]:
    """Return the measures, with one for each tool and each note that these runs have."""
    tools = sorted({tool for result in results for tool in result.run.tool_calls})
    notes = sorted({note for result in results for note in notes_of(result)})
    measures = [share(RIGHT_ANSWERS, lambda result: result.score.correct, "answers were right")]
    for tool in tools:
        test = partial(called, tool)
        measures.append(share(f"Runs that called {tool}", test, f"runs called {tool}"))
    measures += [
        Measure(
            "Words in the answer", words_in, "answers were longer", "answers were shorter", "words"
        ),
        share("Answers of three words or fewer", is_short, "answers had at most three words"),
        share("Answers that name a source", cites, "answers named a source"),
        share("Runs that gave an answer", lambda result: result.run.found, "runs gave an answer"),
    ]
    for note in notes:
        test = partial(has_note, note)
        measures.append(share(f"{ONE_NOTE} {note}", test, f"runs had the note {note}"))
    measures += [
        share(ANY_NOTE, lambda result: bool(notes_of(result)), "runs had some note"),
        Measure("Steps", steps_in, "runs took more steps", "runs took fewer steps", "steps"),
    ]
    return measures


def called(tool: str, result: Result) -> bool:
    """Return whether the run called this tool."""
    return tool in result.run.tool_calls


def notes_of(result: Result) -> set[str]:
    """Return the names of the run's notes, such as "invented_observation"."""
    return {name for step in result.run.steps for name in step.note_names}


def has_note(note: str, result: Result) -> bool:
    """Return whether a step of the run has this note."""
    return note in notes_of(result)


def steps_in(result: Result) -> int:
    """Return the number of steps of the run."""
    return len(result.run.steps)


def words_in(result: Result) -> int | None:
    """Return the number of words in the answer, not counting a citation."""
    if not result.run.found:
        return None
    return len(without_citations(result.run.text).split())


def is_short(result: Result) -> bool | None:
    """Return whether the answer has three words or fewer."""
    words = words_in(result)
    return None if words is None else words <= 3


def cites(result: Result) -> bool | None:
    """Return whether the answer holds a citation, such as "Source: Madrid"."""
    return names_a_source(result.run.text) if result.run.found else None

"""What a study found: as data, as text for the terminal, and as a report in HTML."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from reactloop.base import settings
from reactloop.base.files import write_text
from reactloop.base.text import printable, shorten
from reactloop.lab import differences
from reactloop.lab.differences import Change, Marked, MarkedStep, calls_of, marked
from reactloop.lab.questions import Question
from reactloop.lab.scoring.verdicts import Score
from reactloop.run.answer import Answer, Step

OUTAGE = "A service that a tool needs was down. With no network, set REACT_OFFLINE=1"
DECLINED = "This call was declined, because no tool may act in an evaluation. Do not make it again."
NOISE = 0.05  # a difference is taken to be real if luck would give it less often than this
WORDS = re.compile(r"\S+(?: +\S+)*")  # a line's words, without the spaces around them
MAX_SHOWN = 300  # questions in a report. The folder holds all the runs
# A report lists its questions under these headings, in this order.
HEADINGS = {
    "verdict": "The verdict changed",
    "answer": "The answer changed",
    "calls": "Only the calls changed",
    "wrong": "Wrong",
    "unsure": "Unsure: judge these yourself",
    "failed": "Failed, and not counted",
    "right": "Right",
    "same": "The same answer and calls",
}
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("reactloop.lab"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Result:
    """One run of one question, with its score."""

    number: int  # of the question, from 1
    question: Question
    run: Answer  # if the agent raised, its stop_reason is "error" and its text is the error
    turn: int = 1  # among the repeats of the question
    score: Score = field(default_factory=Score)
    error: Exception | None = None

    @property
    def failed(self) -> bool:
        """Return whether the run met an outage or an error. That is not a wrong answer."""
        return self.run.met_an_outage

    @property
    def verdict(self) -> str:
        """Return "right", "wrong", "unsure" or "failed"."""
        return "failed" if self.failed else self.score.verdict


class Entry(NamedTuple):
    """A question's result on the first and on the second side. With one side, they are the same."""

    first: Result
    second: Result

    @property
    def answer_changed(self) -> bool:
        """Return whether the two answers differ in any way."""
        return self.first.run.text != self.second.run.text

    @property
    def calls_changed(self) -> bool:
        """Return whether the two runs made other calls."""
        return calls_of(self.first.run) != calls_of(self.second.run)

    @property
    def kind(self) -> str:
        """Return the key in HEADINGS under which a report lists the question."""
        for verdict in ("failed", "unsure"):
            if verdict in (self.first.verdict, self.second.verdict):
                return verdict
        if self.first is self.second:
            return self.first.verdict
        if self.first.verdict != self.second.verdict:
            return "verdict"
        if self.answer_changed:
            return "answer"
        return "calls" if self.calls_changed else "same"

    def steps(self) -> list[list[MarkedStep | None]]:
        """Return the steps of both runs, lined up."""
        runs = self.first.run, self.second.run
        return differences.lined_up(*(differences.steps_of(run.steps, run) for run in runs))


class Report:
    """What the reports of one side and of two share. Print one, or show it in a notebook."""

    title: str
    folder: Path
    sides: dict[str, "Evaluation"]  # by their labels
    compared: dict[str, "Evaluation"]  # the same, but only with runs that can be compared
    changes: list[Change]

    def sentences(self) -> list[str]:
        """Return the findings, in a few sentences."""
        raise NotImplementedError

    @property
    def file(self) -> Path:
        """Return the path of report.html."""
        return self.folder / "report.html"

    @cached_property
    def entries(self) -> list[Entry]:
        """Return the questions in the order of HEADINGS."""
        sides = list(self.sides.values())
        entries = map(Entry, sides[0].results, sides[-1].results)
        return sorted(entries, key=lambda entry: list(HEADINGS).index(entry.kind))

    def table(self) -> list[list[str]]:
        """Return the counts, with a header row and a column for each side. No row is all zeros."""
        columns = [side.counts() for side in self.compared.values()]
        rows = [
            [label, *(str(column.get(label, 0)) for column in columns)]
            for label in columns[0] | columns[-1]
            if any(column.get(label) for column in columns)
        ]
        return [["", *self.sides], *rows]

    def __repr__(self) -> str:
        lines = [self.title]
        for name, *texts in self.changes:
            lines += [f"- {name}", *(f"    {as_text(text)}" for text in texts if text)]
        lines += ["", *self.sentences()]
        # One pair that differs is shown, and each answer that a person should judge.
        for position, entry in enumerate(self.entries):
            is_the_pair = position == 0 and entry.kind in ("verdict", "answer", "calls")
            if is_the_pair or entry.kind == "unsure":
                lines += ["", *self.lines_of(entry)]
        lines += ["", aligned(self.table()), "", f"The report, with each run, is {self.file}"]
        return printable("\n".join(lines))

    def lines_of(self, entry: Entry) -> Iterator[str]:
        """Yield a question, and each side's verdict and answer, for the terminal."""
        question = entry.first.question
        expected = shorten(question.answers[0], 60)
        yield f"{entry.first.number}. {shorten(question.text, 120)} (Expected: {expected})"
        for label, result, answer in self.columns_of(entry):
            yield f"    {label}, {result.verdict}: {as_text(answer)}"
            if entry.calls_changed:
                yield f"        calls: {shorten(', '.join(calls_of(result.run)), 200) or 'none'}"

    def columns_of(self, entry: Entry) -> Iterator[tuple[str, Result, Marked]]:
        """Return each side's label, its result, and the start of its answer with marks."""
        answers = marked(shorten(entry.first.run.text, 300), shorten(entry.second.run.text, 300))
        return zip(self.sides, (entry.first, entry.second), answers, strict=False)

    @cached_property
    def html(self) -> str:
        """Return the report, as a piece of HTML that a page or a notebook can show."""
        return render("report.html", report=self, headings=HEADINGS, most=MAX_SHOWN)

    def _repr_html_(self) -> str:
        """Return what a notebook shows."""
        return self.html

    def save(self, file: Path) -> None:
        """Write the report as a whole page."""
        write_text(file, render("page.html", title=self.title, report=self))


@dataclass(repr=False)
class Evaluation(Report):
    """The results of an agent on a set of questions."""

    results: list[Result]
    folder: Path
    model: str

    def __post_init__(self) -> None:
        self.sides = self.compared = {self.model: self}
        self.changes = []
        self.questions = len({result.number for result in self.results})
        self.correct = sum(result.score.correct for result in self.results)  # this counts runs
        self.title = f"An evaluation on {counted(self.questions, 'question')}"

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Return the figures as plain data, which --json prints."""
        runs = [result.run for result in self.results]
        scores = [result.score for result in self.results]
        steps = [step for run in runs for step in run.steps]
        completed = [result for result in self.results if not result.failed]
        distinct_answers = {(result.number, result.run.text) for result in completed}
        answers_by_question = Counter(number for number, _ in distinct_answers)
        declined = [step for run in runs for step in all_steps(run) if step.observation == DECLINED]
        return {
            "model": self.model,
            "questions": self.questions,
            "runs": len(runs),
            "correct": self.correct,
            "unsure": sum(score.unsure for score in scores),
            "failed": len(runs) - len(completed),
            "exact_match": sum(score.exact_match for score in scores),
            "f1": sum(score.f1 for score in scores) / (len(completed) or 1),
            "varied": sum(count > 1 for count in answers_by_question.values()),
            "tool_calls": dict(Counter(tool for run in runs for tool in run.tool_calls.elements())),
            "declined": dict(Counter(step.tool for step in declined)),
            "steps": len(steps),
            "notes": dict(Counter(name for step in steps for name in step.note_names)),
            "stop_reasons": dict(Counter(run.stop_reason for run in runs)),
            "tokens": sum(run.tokens for run in runs),
            "seconds": round(sum(run.seconds for run in runs), 1),
            "folder": str(self.folder),
            "results": [
                {
                    "question": result.question.text,
                    "expected": result.question.answers,
                    "answer": result.run.text,
                    "correct": result.score.correct,
                    "verdict": result.verdict,
                }
                for result in self.results
            ],
        }

    def counts(self) -> dict[str, object]:
        """Return the figures that a report's table shows."""
        summary = self.summary
        return {
            "right answers": self.correct,
            "unsure answers": summary["unsure"],
            "runs with no answer": sum(not result.run.found for result in self.results),
            "questions whose repeats varied": summary["varied"],
            **{f"{name} in all": summary[name] for name in ("steps", "tokens", "seconds")},
            **{f"calls to {tool}": count for tool, count in summary["tool_calls"].items()},
            **{f"steps with the note {name}": count for name, count in summary["notes"].items()},
        }

    def how_many_right(self) -> str:
        """Return words such as "17 of 20 answers were right, and 2 more may be"."""
        unsure = self.summary["unsure"]
        words = f"{self.correct} of {len(self.results) - self.summary['failed']} answers were right"
        return f"{words}, and {unsure} more may be" if unsure else words

    def sentences(self) -> list[str]:
        """Say how many answers were right, and what makes that figure doubtful."""
        return [f"{self.how_many_right()}.", *self.caveats()]

    def caveats(self, known: str = "") -> Iterator[str]:
        """Say what failed, what was declined, and what was left out beyond what is `known`."""
        left_out = dict.fromkeys(part for result in self.results for part in result.run.left_out)
        unsaid = [part for part in left_out if part not in known]
        if unsaid:
            yield f"The runs left out {'; '.join(unsaid)}."
        failed = [result for result in self.results if result.failed]
        if failed:
            numbers = dict.fromkeys(str(result.number) for result in failed)
            run = failed[0].run
            cause = shorten(run.text, 200) if run.stop_reason == "error" else OUTAGE
            yield (
                f"{counted(len(numbers), 'question')} failed ({shorten(', '.join(numbers), 100)}): "
                f"{cause.rstrip('.')}. A failed run is not counted. Run this again to retry it."
            )
        for tool, count in self.summary["declined"].items():
            yield (
                f"The evaluation declined {counted(count, 'call')} to {tool}, because that tool "
                "acts. To allow such calls, give the agent its own `approve`."
            )


@dataclass(repr=False)
class Ablation(Report):
    """Two evaluations of the same questions: the usual setup, and then the changed one."""

    sides: dict[str, Evaluation]
    changes: list[Change]
    folder: Path
    pairs_planned: int  # more than there are, if the comparison was stopped

    def __post_init__(self) -> None:
        self.title = f"What changes {list(self.sides)[1]}"
        # A pair in which a run failed is left out of both sides.
        first, second = self.sides.values()
        pairs = [
            pair for pair in map(Entry, first.results, second.results) if pair.kind != "failed"
        ]
        self.compared = {
            label: replace(side, results=[pair[position] for pair in pairs])
            for position, (label, side) in enumerate(self.sides.items())
        }
        # A question counts once, however often it was repeated.
        self.questions = len({pair.first.number for pair in pairs})
        self.answers_changed = len({pair.first.number for pair in pairs if pair.answer_changed})
        self.calls_changed = len({pair.first.number for pair in pairs if pair.calls_changed})
        gains: Counter[int] = Counter()
        for pair in pairs:
            if pair.kind == "verdict":  # an unsure answer is evidence for neither side
                gains[pair.first.number] += 1 if pair.second.score.correct else -1
        self.better = sum(gain > 0 for gain in gains.values())
        self.worse = sum(gain < 0 for gain in gains.values())
        self.p = sign_test(self.better, self.worse)

    def headline(self) -> str:
        """Name all that differs between the sides, and say what came of it."""
        setups = f"The second side ran {differences.named(self.changes)}."
        return " ".join([setups, *self.sentences()])

    def sentences(self) -> list[str]:
        """Say what changed, how many answers were right, and what makes the result doubtful."""
        sentences = []
        done, planned = len(self.entries), self.pairs_planned
        if done < planned:
            sentences.append(f"This report is partial: {done} of {planned} pairs have run.")
        questions = counted(self.questions, "question")
        if self.answers_changed or self.calls_changed:
            sentences.append(
                f"The answer changed on {self.answers_changed} of {questions}, "
                f"and the calls on {self.calls_changed}."
            )
        elif self.questions:
            sentences.append(f"Nothing differs in the answers or the calls, on {questions}.")
        for label, side in self.compared.items():
            sentences.append(f"{capitalised(label)}, {side.how_many_right()}.")
        if self.better or self.worse:
            is_real = self.p < NOISE
            sentences.append(
                f"{counted(self.worse, 'question')} went from right to wrong, and {self.better} "
                "from wrong to right, which "
                + ("is more than chance explains." if is_real else "could be chance.")
            )
        elif self.answers_changed:
            sentences.append("No question went from right to wrong, or from wrong to right.")
        for label, side in self.sides.items():
            caveats = side.caveats(differences.named(self.changes))
            sentences += [f"{capitalised(label)}: {caveat}" for caveat in caveats]
        return sentences

    @property
    def summary(self) -> dict[str, Any]:
        """Return the findings as plain data, which --json prints."""
        first, second = (side.summary for side in self.compared.values())
        return {
            "headline": self.headline(),
            "differences": [change.name for change in self.changes],
            "questions": self.questions,
            "answers_changed": self.answers_changed,
            "calls_changed": self.calls_changed,
            "correct": first["correct"],
            "failed": len(self.entries) - first["runs"],
            "p": self.p,
            "within_noise": self.p >= NOISE,
            "with": first,
            "without": second,
        }


def all_steps(run: Answer) -> Iterator[Step]:
    """Yield the steps of a run, and those of its sub-agents."""
    for step in run.steps:
        yield step
        for inner_run in step.inner:
            yield from all_steps(inner_run)


def sign_test(better: int, worse: int) -> float:
    """Return the chance of so uneven a split, if each change were the toss of a coin."""
    tosses = better + worse
    as_uneven = 0
    ways = 1  # to get this many heads. math.comb would work each out from the start
    for heads in range(min(better, worse) + 1):
        as_uneven += ways
        ways = ways * (tosses - heads) // (heads + 1)
    all_ways: int = 2**tosses
    return min(1.0, 2 * as_uneven / all_ways)


def render(template: str, **values: object) -> str:
    """Fill in a file of the folder `templates`. The result holds no API key."""
    return settings.without_keys(printable(TEMPLATES.get_template(template).render(values)))


def as_text(pieces: Marked) -> str:
    """Return a marked text for the terminal, with the words that differ in [[double brackets]]."""
    if len(pieces) == 1:  # brackets around a whole text would tell nothing
        return pieces[0].text
    return "".join(WORDS.sub(r"[[\g<0>]]", text) if differs else text for text, differs in pieces)


def aligned(rows: list[list[str]]) -> str:
    """Return a table as text, with its columns lined up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return printable("\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def counted(count: int, noun: str) -> str:
    """Return "1 run" or "6 runs"."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def capitalised(text: str) -> str:
    """Return the text with a capital first letter. str.capitalize would change the rest too."""
    return text[:1].upper() + text[1:]

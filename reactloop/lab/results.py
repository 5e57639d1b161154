"""An evaluation's results, and their summary."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from reactloop.base.text import printable, shorten
from reactloop.lab import report
from reactloop.lab.chance import interval
from reactloop.lab.questions import Question
from reactloop.lab.report import counted
from reactloop.lab.scoring.verdicts import Score
from reactloop.run.answer import Answer, Step
from reactloop.toolbox.library import OUTAGE_NOTE

OUTAGE = "A search service was down. With no network, set REACT_OFFLINE=1"
DECLINED = "This call was declined, because no tool may act in an evaluation. Do not make it again."


def all_steps(run: Answer) -> Iterator[Step]:
    """Yield the steps of a run, and those of its sub-agents."""
    for step in run.steps:
        yield step
        for inner_run in step.inner:
            yield from all_steps(inner_run)


def met_an_outage(run: Answer) -> bool:
    """Return whether the model or the search was down, or the agent raised an exception."""
    calls = [step for step in run.steps if step.ran]
    in_a_tool = any(OUTAGE_NOTE in step.note_names for step in calls)
    in_a_sub_agent = any(met_an_outage(inner_run) for step in calls for inner_run in step.inner)
    return run.stop_reason == "error" or in_a_tool or in_a_sub_agent


@dataclass(frozen=True)
class Result:
    """One run of one question, with its score."""

    number: int  # of the question, from 1
    question: Question
    run: Answer  # if the agent raised, its stop_reason is "error" and its text is the error
    turn: int = 1  # among the repeats of the question
    score: Score = field(default_factory=Score)

    @property
    def failed(self) -> bool:
        """Return whether the run met an outage or an error. That is not a wrong answer."""
        return met_an_outage(self.run)

    @property
    def verdict(self) -> str:
        """Return "right", "wrong", "unsure" or "failed"."""
        return "failed" if self.failed else self.score.verdict


@dataclass(repr=False)
class Evaluation:
    """The results of an agent on a set of questions. Print it, or show it in a notebook."""

    results: list[Result]
    folder: Path
    model: str

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Return the figures as plain data, which --json prints. `correct` counts runs."""
        runs = [result.run for result in self.results]
        scores = [result.score for result in self.results]
        steps = [step for run in runs for step in run.steps]
        completed = [result for result in self.results if not result.failed]
        correct = sum(score.correct for score in scores)
        distinct_answers = {(result.number, result.run.text) for result in completed}
        answers_by_question = Counter(number for number, _ in distinct_answers)
        declined = [step for run in runs for step in all_steps(run) if step.observation == DECLINED]
        return {
            "model": self.model,
            "questions": len({result.number for result in self.results}),
            "runs": len(runs),
            "correct": correct,
            "unsure": sum(score.unsure for score in scores),
            "failed": len(runs) - len(completed),
            # The interval counts questions, since a repeat is not new evidence.
            "interval": interval(correct / (len(completed) or 1), len(answers_by_question)),
            "exact_match": sum(score.exact_match for score in scores),
            "contains": sum(score.contains for score in scores),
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

    @property
    def questions(self) -> int:
        """Return the number of questions."""
        return int(self.summary["questions"])

    @property
    def correct(self) -> int:
        """Return the number of runs whose answer was right."""
        return int(self.summary["correct"])

    @property
    def completed(self) -> int:
        """Return the number of runs that did not fail."""
        return int(self.summary["runs"] - self.summary["failed"])

    def rows(self) -> list[dict[str, object]]:
        """Return the rows of the table of figures, in groups."""
        summary = self.summary
        low, high = summary["interval"]
        scores = {
            "right answers": f"{self.correct} of {self.completed}",
            "unsure": summary["unsure"],
            "95% interval": f"{low:.0%} to {high:.0%}",
            "exact match": summary["exact_match"],
            "contains": summary["contains"],
            "F1": f"{summary['f1']:.2f}",
        }
        if summary["failed"]:
            scores["failed, and not counted"] = summary["failed"]
        if summary["runs"] > self.questions:
            scores["questions whose answer varied"] = summary["varied"]
        return [
            scores,
            {f"calls to {tool}": count for tool, count in summary["tool_calls"].items()},
            {f"note {name}": count for name, count in summary["notes"].items()},
            {f"stopped {reason}": count for reason, count in summary["stop_reasons"].items()},
            {f"{name} in all": summary[name] for name in ("steps", "tokens", "seconds")},
        ]

    def caveats(self) -> list[str]:
        """Say which questions failed, and which calls were declined."""
        failures = failed_questions(self.results)
        if not failures:
            return self.declined_calls()
        advice = "A failed run is not counted. Run this again to retry it."
        return [f"{report.capitalised(failures)} {advice}", *self.declined_calls()]

    def declined_calls(self) -> list[str]:
        """Return a sentence for each tool that was not allowed to act."""
        return [
            f"The evaluation declined {counted(count, 'call')} to {tool}, because that tool acts. "
            "To allow such calls, give the agent its own `approve`."
            for tool, count in self.summary["declined"].items()
        ]

    def unsure_answers(self) -> list[str]:
        """Return a line for each answer that a person should judge."""
        lines = []
        for result in self.results:
            if result.score.unsure:
                question = shorten(result.question.text, 80)
                expected = shorten(result.question.answers[0], 60)
                got = shorten(result.run.text, 160)
                lines.append(
                    f"Unsure: {result.number}. {question} Expected {expected!r}, got {got!r}"
                )
        return lines

    def __repr__(self) -> str:
        lines = [
            aligned(side_by_side({self.model: self})),
            *self.caveats(),
            *self.unsure_answers(),
            f"The runs are in {self.folder / 'report.html'}",
        ]
        return printable("\n".join(lines))

    def traces(self) -> list[report.Trace]:
        """Return each run with its heading and verdict, for a report."""
        traces = []
        for result in self.results:
            heading = f"{result.question.text} (Expected: {result.question.answers[0]})"
            traces.append(report.Trace(result.number, heading, result.verdict, result.run))
        return traces

    def report_parts(self) -> list[str]:
        """Return the sections of the report, as HTML."""
        headline = f"{self.correct} of {self.completed} answers were right"
        if self.summary["unsure"]:
            headline += f", and {self.summary['unsure']} more may be"
        counts = {"Right answers": self.correct}
        completed = [result.run for result in self.results if not result.failed]
        for tool in sorted(self.summary["tool_calls"]):
            counts[f"Runs that called {tool}"] = sum(tool in run.tool_calls for run in completed)
        bars = {
            name: [report.Bar("", count / (self.completed or 1), f"{count} of {self.completed}")]
            for name, count in counts.items()
        }
        misses = Counter(result.number for result in self.results if not result.score.correct)
        order = "Those that were not right come first."
        return [
            report.lead([f"{headline}.", *self.caveats()], self.model),
            report.chart(bars),
            report.traces({"Verdict": self.traces()}, misses, order),
            report.figures(side_by_side({"": self})[1:]),
        ]

    @cached_property
    def html(self) -> str:
        """Return the report, as a piece of HTML that a page or a notebook can show."""
        return report.fragment(*self.report_parts())

    def _repr_html_(self) -> str:
        """Return what a notebook shows."""
        return self.html


def failed_questions(results: list[Result]) -> str:
    """Say which questions failed, and why the first did. Return "" if none failed."""
    failed = [result for result in results if result.failed]
    if not failed:
        return ""
    numbers = [str(number) for number in sorted({result.number for result in failed})]
    run = failed[0].run
    cause = shorten(run.text, 200) if run.stop_reason == "error" else OUTAGE
    if len(numbers) == 1:
        return f"question {numbers[0]} failed: {cause.rstrip('.')}."
    listed = shorten(", ".join(numbers), 100)
    return f"{len(numbers)} questions failed ({listed}). The first cause: {cause.rstrip('.')}."


def side_by_side(columns: dict[str, Evaluation]) -> list[list[str]]:
    """Return a table of figures with a header row, and a column for each evaluation."""
    table = [["", *columns]]
    for groups in zip(*(evaluation.rows() for evaluation in columns.values()), strict=True):
        labels = dict.fromkeys(label for group in groups for label in group)
        for label in labels:
            table.append([label, *(str(group.get(label, 0)) for group in groups)])
    return table


def aligned(rows: list[list[str]]) -> str:
    """Return a table as text, with its columns lined up."""
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("   ".join(cells).rstrip())
    return printable("\n".join(lines))

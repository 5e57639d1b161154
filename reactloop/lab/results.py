"""An evaluation's results, and their summary."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from reactloop.base.text import printable, shorten
from reactloop.lab import report
from reactloop.lab.chance import interval
from reactloop.lab.questions import Question
from reactloop.lab.scoring.verdicts import Score, score
from reactloop.run.answer import Answer
from reactloop.toolbox.library.ranking import is_after_outage

OUTAGE = "A service was down. Run this again later. With no network, set REACT_OFFLINE=1."


def met_an_outage(run: Answer) -> bool:
    calls = [step for step in run.steps if step.ran]
    in_a_tool = any(is_after_outage(step.observation or "") for step in calls)
    in_an_agent = any(met_an_outage(inner) for step in calls for inner in step.inner)
    return run.stop_reason == "error" or in_a_tool or in_an_agent


@dataclass(frozen=True)
class Result:
    number: int  # of the question, from 1
    question: Question
    run: Answer  # its stop_reason is "error", and its text the error, if the agent raised
    turn: int = 1  # among its repeats

    @property
    def failed(self) -> bool:
        """The model or the search was down, or the agent raised. That is no wrong answer."""
        return met_an_outage(self.run)

    @property
    def verdict(self) -> str:
        return "failed" if self.failed else self.score.verdict

    @cached_property
    def score(self) -> Score:
        return (
            score(self.run.text, self.question) if self.run.found and not self.failed else Score()
        )


@dataclass(repr=False)
class Evaluation:
    results: list[Result]
    folder: Path
    model: str

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What --json prints. With repeats, `correct` counts runs."""
        runs, scores = [r.run for r in self.results], [r.score for r in self.results]
        questions, correct = len({r.number for r in self.results}), sum(s.correct for s in scores)
        done = [r for r in self.results if not r.failed]
        answers = {(r.number, r.run.text) for r in done}
        return {
            "model": self.model,
            "questions": questions,
            "runs": len(runs),
            "correct": correct,
            "unsure": sum(s.unsure for s in scores),
            "failed": len(runs) - len(done),
            # Repeats are not new evidence.
            "interval": interval(correct / (len(done) or 1), len({r.number for r in done})),
            "exact_match": sum(s.exact_match for s in scores),
            "contains": sum(s.contains for s in scores),
            "f1": sum(s.f1 for s in scores) / (len(done) or 1),
            "varied": sum(count > 1 for count in Counter(number for number, _ in answers).values()),
            "tool_calls": dict(Counter(tool for run in runs for tool in run.tool_calls.elements())),
            "steps": sum(len(run.steps) for run in runs),
            "notes": dict(
                Counter(name for run in runs for step in run.steps for name in step.note_names)
            ),
            "stop_reasons": dict(Counter(run.stop_reason for run in runs)),
            "tokens": sum(run.tokens for run in runs),
            "seconds": round(sum(run.seconds for run in runs), 1),
            "folder": str(self.folder),
            "results": [
                {
                    "question": r.question.text,
                    "expected": r.question.answers,
                    "answer": r.run.text,
                    "correct": r.score.correct,
                    "verdict": r.verdict,
                }
                for r in self.results
            ],
        }

    @property
    def questions(self) -> int:
        return int(self.summary["questions"])

    @property
    def correct(self) -> int:
        return int(self.summary["correct"])

    def rows(self) -> list[dict[str, Any]]:
        """The table's lines, in groups."""
        summary = self.summary
        scores = {
            "right answers": f"{self.correct} of {summary['runs'] - summary['failed']}",
            "unsure": summary["unsure"],
            "95% interval": "{:.0%} to {:.0%}".format(*summary["interval"]),
            "exact match": summary["exact_match"],
            "contains": summary["contains"],
            "F1": f"{summary['f1']:.2f}",
        }
        if summary["failed"]:
            scores["failed, and not counted"] = summary["failed"]
        if summary["runs"] > self.questions:
            scores["questions whose answer varied"] = summary["varied"]
        counted = {"calls to": "tool_calls", "note": "notes", "stopped": "stop_reasons"}
        counts = [
            {f"{label} {k}": n for k, n in summary[key].items()} for label, key in counted.items()
        ]
        return [
            scores,
            *counts,
            {f"{name} in all": summary[name] for name in ("steps", "tokens", "seconds")},
        ]

    def for_a_person(self) -> list[str]:
        is_cut_off = any(r.failed and r.run.stop_reason != "error" for r in self.results)
        return [OUTAGE] * is_cut_off + [
            f"Unsure: {r.number}. {shorten(r.question.text, 80)} Expected "
            f"{shorten(r.question.answers[0], 60)!r}, got {shorten(r.run.text, 160)!r}"
            for r in self.results
            if r.score.unsure
        ]

    def __repr__(self) -> str:
        lines = [table({self.model: self}), *self.for_a_person()]
        return printable("\n".join([*lines, f"The runs are in {self.folder / 'report.html'}"]))

    def traces(self) -> list[report.Trace]:
        return [
            (r.number, f"{r.question.text} (Expected: {r.question.answers[0]})", r.verdict, r.run)
            for r in self.results
        ]

    @cached_property
    def html(self) -> str:
        runs, unsure = self.summary["runs"] - self.summary["failed"], self.summary["unsure"]
        doubt = f", and {unsure} more may be" * bool(unsure)
        missed = Counter(r.number for r in self.results if not r.score.correct)
        return report.fragment(
            report.lead(f"{self.correct} of {runs} answers were right{doubt}.", self.model),
            report.chart(counts_of({"": self}), runs),
            report.traces(
                {"Verdict": self.traces()}, missed, "Those that were not right come first."
            ),
            report.figures(side_by_side({"": self})[1:], []),
        )

    def _repr_html_(self) -> str:  # for a notebook
        return self.html


def counts_of(sides: dict[str, Evaluation]) -> dict[str, dict[str, int]]:
    counts = {"Right answers": {label: side.correct for label, side in sides.items()}}
    for tool in sorted({tool for side in sides.values() for tool in side.summary["tool_calls"]}):
        counts[f"Runs that called {tool}"] = {
            label: sum(tool in r.run.tool_calls for r in side.results if not r.failed)
            for label, side in sides.items()
        }
    return counts


def side_by_side(columns: dict[str, Evaluation]) -> list[list[str]]:
    rows = [["", *columns]]
    for sides in zip(*(evaluation.rows() for evaluation in columns.values()), strict=True):
        labels = dict.fromkeys(label for side in sides for label in side)
        rows += [[label, *(str(side.get(label, 0)) for side in sides)] for label in labels]
    return rows


def table(columns: dict[str, Evaluation]) -> str:
    return aligned(side_by_side(columns))


def aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return printable("\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows))

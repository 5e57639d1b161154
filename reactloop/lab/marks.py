"""Scoring a class's prompts on the same questions, with a row for each. No student's code runs."""

import csv
import io
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError
from reactloop.base.files import write_text
from reactloop.base.text import printable, shorten
from reactloop.lab import adapters, batches, folders, handed_in, report
from reactloop.lab import questions as question_files
from reactloop.lab.evaluation import evaluate
from reactloop.lab.fingerprints import fingerprint_of
from reactloop.lab.results import Evaluation, aligned
from reactloop.run.screens import emit

MAX_PROMPTS = 1000
COUNTS = ("correct", "unsure", "failed", "runs", "steps", "tokens")
COLUMNS = ("prompt", *COUNTS, "problem", "traces")
Row = dict[str, str | int]  # a student's value for each of COLUMNS


@dataclass(repr=False)
class Marks:
    """A class's table of marks."""

    summary: list[Row]
    file: Path

    def __repr__(self) -> str:
        table = aligned(as_table(self.summary))
        return f"{table}\nThe table is {self.file}, and report.html links it to the traces."


def score_prompts(
    agent: adapters.Agent,
    questions: str | None,
    sources: Sequence[str],
    out: str | None = None,
    **options: Any,
) -> Marks:
    """Evaluate the agent with each student's prompt. Write prompts.csv and report.html.

    Whatever goes wrong with one prompt is written into that student's row.
    """
    loaded = question_files.load(questions)
    chosen = [{"question": one.text, "answers": list(one.answers)} for one in loaded]
    students = list(handed_in.students_in(sources))
    if not 0 < len(students) <= MAX_PROMPTS or options.get("no_tools"):
        raise InputError(f"Give --prompt 1 to {MAX_PROMPTS:,} prompts, and keep the tools.")
    counts = {name: options[name] for name in ("limit", "repeat", "jobs", "max_steps")}
    batches.check_options(len(chosen), options["temperature"], **counts)

    agent = adapters.adapted(agent)
    model = adapters.model_for(agent, options["llm"], options["temperature"])
    fingerprint = fingerprint_of(agent, model, "", None, **options)
    model_name = fingerprint["model"]
    runs = len(students) * len(chosen[: options["limit"]]) * options["repeat"]
    emit(f"{len(students)} prompts: {batches.estimate(runs, model_name)}", sys.stderr)
    work = [path.resolve() for _, path in students], chosen, fingerprint
    folder = Path(out) if out else folders.own_folder(True, work)
    folders.check_free(folder, resume=True)

    rows = []
    model_errors = []
    pages = page_names([name for name, _ in students])
    for (name, entry), page in zip(students, pages, strict=True):
        row: Row = dict.fromkeys(COLUMNS, "")
        row["prompt"] = shorten(name, 200)
        emit(printable(f"Marking {row['prompt']}"), sys.stderr)
        try:
            prompt = handed_in.prompt_in(entry)
            # The runs are stored by the prompt's text, so an unchanged prompt does not run again.
            runs_folder = folder / folders.digest(prompt)
            evaluation = evaluate(agent, chosen, prompt=prompt, out=runs_folder, **options)
            write_students_page(folder / page, name, prompt, evaluation)
            row.update({count: evaluation.summary[count] for count in COUNTS})
            row.update(problem=first_problem(evaluation), traces=page)
        except (InputError, ModelError, OSError) as error:
            row["problem"] = shorten(str(error), 300)
            if isinstance(error, ModelError):
                model_errors.append(error)
        rows.append(row)

    if model_errors and not any(row["traces"] for row in rows):
        raise model_errors[0]  # the model is down for everybody, so an earlier table must stay
    write_text(folder / "prompts.csv", as_csv(rows), "utf-8-sig")  # Excel needs the BOM
    if any(row["traces"] for row in rows):
        write_class_page(folder / "report.html", rows, Path(questions or "sample").name, model_name)
    if not out and not model_errors and not any(row["failed"] for row in rows):
        folders.finish(folder)
    return Marks(rows, folder / "prompts.csv")


def first_problem(evaluation: Evaluation) -> str:
    """Return why a run failed, or else what was left out of the prompt, or else ""."""
    problems = [result.run.text for result in evaluation.results if result.failed]
    problems += [f"Left out: {part}" for part in evaluation.results[0].run.left_out]
    return shorten(problems[0], 200) if problems else ""


def page_names(students: list[str]) -> list[str]:
    """Return a different path for each student's page, such as "students/marks-ann.html"."""
    pages: list[str] = []
    for student in students:
        plain = re.sub(r"\W+", "-", student.casefold().removesuffix(".md")).strip("-")[-50:]
        page = f"students/marks-{plain}.html"
        number = 1
        while page in pages:
            number += 1
            page = f"students/marks-{plain}-{number}.html"
        pages.append(page)
    return pages


def write_students_page(file: Path, name: str, prompt: str, evaluation: Evaluation) -> None:
    """Write one student's report, with their name, their prompt and a link back to the class."""
    body = report.fragment(
        f"<p>{report.link('Back to the class', '../report.html')}</p>",
        report.element("h1", name),
        f"<details><summary>The prompt</summary>{report.element('pre', prompt)}</details>",
        *evaluation.report_parts(),
    )
    report.write_page(file, name, body)


def write_class_page(file: Path, rows: list[Row], quiz: str, model_name: str) -> None:
    """Write the class's table, in which each name links to that student's page."""
    table = [[report.element("th", column) for column in ("prompt", *COUNTS, "problem")]]
    for row in rows:
        name, page = str(row["prompt"]), str(row["traces"])
        if page:
            name_cell = f'<td class="wraps">{report.link(name, page)}</td>'
        else:
            name_cell = report.element("td", name, "wraps")
        counts = [report.element("td", str(row[count])) for count in COUNTS]
        table.append([name_cell, *counts, report.element("td", str(row["problem"]), "wraps")])
    title = f"Marks for {quiz}"
    body = report.fragment(
        report.element("h1", title),
        report.element("p", f"The model: {model_name}. Click a name to read that student's runs."),
        report.table(table),
    )
    report.write_page(file, title, body)


def as_table(rows: list[Row]) -> list[list[str]]:
    """Return the rows as text, below a header row."""
    return [list(COLUMNS), *([str(row[column]) for column in COLUMNS] for row in rows)]


def as_csv(rows: list[Row]) -> str:
    """Return the table as CSV."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for cells in as_table(rows):
        # A spreadsheet would run a name that begins with = as a formula.
        writer.writerow(f"'{cell}" if cell.startswith(tuple("=+-@")) else cell for cell in cells)
    return settings.without_keys(text.getvalue())

"""A class's prompts, scored on the same questions, one row each. No student's code is run."""

import csv
import io
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.base.files import write_text
from reactloop.base.text import shorten
from reactloop.lab import adapters, folders, report
from reactloop.lab import questions as question_files
from reactloop.lab.evaluation import estimate, evaluate
from reactloop.lab.results import aligned
from reactloop.lab.setups import setup_of
from reactloop.run.prompt import read_prompt
from reactloop.run.screens import emit

MAX_PROMPTS = 1000
COUNTS = ("correct", "unsure", "failed", "runs", "steps", "tokens")
CLUTTER = (".", "~$", "__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "prompts.csv")


@dataclass(repr=False)
class Marks:
    summary: list[dict[str, Any]]  # the rows
    file: Path

    def __repr__(self) -> str:
        rows = [list(self.summary[0]), *([*map(str, row.values())] for row in self.summary)]
        return f"{aligned(rows)}\nThe table is {self.file}, and report.html links it to the traces."


def entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith(CLUTTER))


def is_text(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".txt", ".markdown", "") and not path.is_dir()


def handed_in(sources: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """Each student's name, and their file or folder."""
    for source in map(Path, sources):
        if not source.is_dir() or {"agent.py", "prompt.md"} <= {p.name for p in entries(source)}:
            yield str(source), source
        else:
            yield from ((entry.name, entry) for entry in entries(source))


def texts_in(folder: Path, depth: int = 3) -> Iterator[Path]:
    for entry in entries(folder):
        if is_text(entry):
            yield entry
        elif entry.is_dir() and depth and not entry.is_symlink() and "venv" not in entry.name:
            yield from texts_in(entry, depth - 1)


def prompt_in(entry: Path) -> str:
    if entry.is_dir():
        found = [path for path in texts_in(entry) if "prompt" in path.name.lower()]
        exact = [path for path in found if path.name.lower() in ("prompt.md", "prompt.md.txt")]
        if len(found := exact or found) != 1:
            names = ", ".join(str(path.relative_to(entry)) for path in found)
            raise InputError(f"Several prompts: {names}. Keep one." if found else "No prompt.md.")
        entry = found[0]
    if entry.is_symlink():
        raise InputError(f"{entry.name} is a link to another file. Hand in the file itself.")
    if not is_text(entry):
        raise InputError(f"{entry.name} is no .md or .txt file. Unpack it, or save it as one.")
    return read_prompt(entry)[1]


def score_prompts(
    agent: adapters.Agent,
    questions: question_files.Source,
    sources: Sequence[str],
    out: str | None = None,
    **options: Any,
) -> Marks:
    chosen = [
        {"question": q.text, "answers": list(q.answers)} for q in question_files.load(questions)
    ]
    students = list(handed_in(sources))
    if not 0 < len(students) <= MAX_PROMPTS or options.get("no_tools"):
        raise InputError(f"Give --prompt 1 to {MAX_PROMPTS:,} prompts, and keep the tools.")
    agent = adapters.adapted(agent)
    model = adapters.model_for(agent, options["llm"], options["temperature"])
    runs = len(students) * len(chosen[: options["limit"]]) * options["repeat"]
    emit(f"{len(students)} prompts: {estimate(runs, model.name if model else '')}", sys.stderr)
    setup = setup_of(agent, model, None, None, **options)
    work = [[str(path.resolve()) for _, path in students], chosen, setup]
    folder, rows = Path(out) if out else folders.own_folder(True, work), []
    folders.check_free(folder, resume=True)
    for name, entry in students:
        row = {"prompt": shorten(name, 200)} | dict.fromkeys((*COUNTS, "problem", "traces"), "")
        try:
            text = prompt_in(entry)
            result = evaluate(
                agent, chosen, prompt=text, out=folder / folders.digest(text), **options
            )
            problems = [r.run.text for r in result.results if r.failed]
            problems += [f"Left out: {part}" for part in result.results[0].run.left_out]
            row |= {count: result.summary[count] for count in COUNTS}
            row["traces"] = f"{result.folder.name}/report.html"
            row["problem"] = shorten("".join(problems[:1]), 200)
        except (InputError, OSError) as error:
            row["problem"] = shorten(str(error), 300)
        rows.append(row)
        write_text(folder / "prompts.csv", as_csv(rows), "utf-8-sig")  # Excel wants the mark
    if any(row["traces"] for row in rows):
        report.write_page(folder / "report.html", report.fragment(report.class_table(rows)))
    if not out and not any(row["failed"] for row in rows):
        folders.finish(folder)
    return Marks(rows, folder / "prompts.csv")


def as_csv(rows: list[dict[str, Any]]) -> str:
    """A spreadsheet would run a name that begins with =."""
    text = io.StringIO()
    lines = [list(rows[0]), *(map(str, row.values()) for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(
        ["'" * cell.startswith(tuple("=+-@")) + cell for cell in line] for line in lines
    )
    return settings.without_keys(text.getvalue())

"""Scoring a class's prompts on the same questions, with a row for each. No student's code runs."""

import csv
import io
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.cached import short_hash
from reactloop.base.errors import InputError, ModelError
from reactloop.base.files import write_text
from reactloop.base.text import printable, shorten
from reactloop.lab import adapters, folders
from reactloop.lab.differences import Side
from reactloop.lab.results import aligned, render
from reactloop.lab.study import Study
from reactloop.run.prompt import read_prompt
from reactloop.run.screens import emit

MAX_STUDENTS = 1000
MAX_DEPTH = 3  # of the subfolders that are searched for a prompt
# How the names begin of files that no student meant to hand in.
CLUTTER = (".", "~$", "__", "Thumbs.db", "desktop.ini", "prompts.csv")
COUNTS = ("correct", "unsure", "failed", "runs", "steps", "tokens")
COLUMNS = ("prompt", *COUNTS, "problem", "traces")
KEPT = "This mark is from an earlier marking."
Row = dict[str, Any]  # a student's value for each of COLUMNS


@dataclass(repr=False)
class Marks:
    """A class's table of marks."""

    summary: list[Row]
    file: Path

    def table(self) -> list[list[str]]:
        """Return the rows as text, below a header row."""
        return [list(COLUMNS), *([str(row[column]) for column in COLUMNS] for row in self.summary)]

    def __repr__(self) -> str:
        where = f"The table is {self.file}, and report.html links it to the traces."
        return f"{aligned(self.table())}\n{where}"

    def save(self) -> None:
        """Write the table as CSV."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        for cells in self.table():
            # A spreadsheet would run a name that begins with = as a formula.
            writer.writerow(
                f"'{cell}" if cell.startswith(tuple("=+-@")) else cell for cell in cells
            )
        write_text(self.file, settings.without_keys(text.getvalue()), "utf-8-sig")  # for Excel


def score_prompts(
    agent: adapters.Agent,
    questions: str | None,
    sources: list[Path],
    no_tools: bool = False,
    **options: Any,
) -> Marks:
    """Evaluate the agent with each student's prompt. Write prompts.csv and report.html.

    Whatever goes wrong with one prompt is written into that student's row.
    """
    if no_tools:
        raise InputError("The model alone has no prompt to mark. Leave out --no-tools.")
    rows, sides, to_mark = [], {}, []
    for student, entry in students_in(sources):
        row: Row = dict.fromkeys(COLUMNS, "") | {"prompt": shorten(student, 200)}
        rows.append(row)
        try:
            prompt = prompt_in(entry)
        except (InputError, OSError) as error:
            row["problem"] = shorten(str(error), 300)
        else:
            # The runs are stored by the prompt's text, so an unchanged prompt does not run again.
            sides[short_hash(prompt)] = Side(student, prompt)
            to_mark.append((row, short_hash(prompt)))
    if not sides:
        raise InputError(f"No prompt can be marked. {rows[0]['prompt']}: {rows[0]['problem']}")

    study = Study(agent, questions, sides, **options)
    folder = study.folder
    # All the marks in one folder come from one setup, in which only the prompts differ.
    setup = next(iter(study.fingerprints.values())) | {"prompt": "each student's"}
    folders.check_setup(folder, setup)
    earlier = folders.read_record(folder)
    earlier_rows = earlier.get("marks", [])
    asked = [short_hash(task.question.text) for task in study.tasks]
    if earlier_rows and Counter(earlier.get("asked", [])) - Counter(asked):
        raise InputError(
            f"{folder} holds marks for other questions. Choose a new folder for --out."
        )
    folders.write_record(folder, setup, marks=earlier_rows, asked=asked)

    study.announce()
    errors = []
    for row, name in to_mark:
        try:
            mark(row, study, name)
        except (InputError, ModelError) as error:
            row["problem"] = shorten(str(error), 300)
            errors.append(error)
    if len(errors) == len(to_mark) and isinstance(errors[0], ModelError):
        raise errors[0]  # the model is down for everybody

    keep_marks(earlier_rows, rows)
    folders.write_record(folder, setup, marks=rows, asked=asked)
    marks = Marks(rows, folder / "prompts.csv")
    marks.save()
    title = f"Marks for {Path(questions or 'sample').name}"
    page = render("class.html", title=title, model=setup["model"], rows=rows, columns=COLUMNS[1:-1])
    write_text(folder / "report.html", page)
    return marks


def mark(row: Row, study: Study, name: str) -> None:
    """Run the side of this name, fill in the student's row, and write the student's page."""
    student = row["prompt"]
    emit(printable(f"Marking {student}"), sys.stderr)
    study.run_sides([name], verbose=True)
    evaluation = study.evaluation(name, study.tasks)
    row["problem"] = shorten(" ".join(evaluation.caveats()), 300)
    row.update({count: evaluation.summary[count] for count in COUNTS})

    plain_name = re.sub(r"\W+", "-", student.casefold())[-50:]
    row["traces"] = f"students/{short_hash([student, name])[:8]}-{plain_name}.html"
    prompt = study.sides[name].prompt
    page = render("student.html", title=student, prompt=prompt, report=evaluation)
    write_text(study.folder / row["traces"], page)


def keep_marks(earlier_rows: list[Row], rows: list[Row]) -> None:
    """Put back the earlier mark of each student who has no new one, and say so in the row."""
    by_student = {row["prompt"]: row for row in rows}
    for earlier in earlier_rows:
        row = by_student.get(earlier["prompt"])
        if earlier["traces"] and row is None:
            rows.append(earlier | {"problem": KEPT})
        elif earlier["traces"] and row and not row["traces"]:
            row.update(earlier, problem=f"{KEPT} {row['problem']}")


# Finding what a class has handed in.


def students_in(sources: list[Path]) -> Iterator[tuple[str, Path]]:
    """Yield each student's name, with their file or folder.

    A source is a prompt, one student's project folder, or a folder with an entry for each student.
    """
    for path in sources:
        is_a_project = (path / "agent.py").exists() and (path / "prompt.md").exists()
        if path.is_dir() and not is_a_project:
            yield from ((entry.name, entry) for entry in class_list(path))
        else:
            yield str(path), path


def class_list(folder: Path) -> list[Path]:
    """Return each student's file or folder. `reactloop mark` lists a class in this way too."""
    found = entries(folder)
    if not 0 < len(found) <= MAX_STUDENTS:
        raise InputError(f"{folder} has {len(found)} entries. It takes 1 to {MAX_STUDENTS:,}.")
    return found


def entries(folder: Path) -> list[Path]:
    """Return what a folder holds, in the order of a class list: ana, Élodie, Fred."""
    kept = [path for path in folder.iterdir() if not path.name.startswith(CLUTTER)]
    return sorted(kept, key=lambda path: unicodedata.normalize("NFD", path.name.casefold()))


def prompt_in(entry: Path) -> str:
    """Return the text of the prompt in a student's file or folder."""
    file = only_prompt_in(entry) if entry.is_dir() else entry
    if file.is_symlink():
        raise InputError(f"{file.name} is a link to another file. Hand in the file itself.")
    if not is_text(file):
        raise InputError(f"{file.name} is not a .md or .txt file. Unpack it, or save it as one.")
    return read_prompt(file)[1]


def only_prompt_in(folder: Path) -> Path:
    """Return the folder's prompt.md, or else its one text file with "prompt" in its name."""
    candidates = [path for path in texts_in(folder, MAX_DEPTH) if "prompt" in path.name.lower()]
    # Notepad adds .txt to a name.
    exact = [path for path in candidates if path.name.lower() in ("prompt.md", "prompt.md.txt")]
    found = exact or candidates
    if not found:
        raise InputError("No prompt.md.")
    if len(found) > 1:
        names = ", ".join(str(path.relative_to(folder)) for path in found)
        raise InputError(f"Several prompts: {names}. Keep one.")
    return found[0]


def is_text(path: Path) -> bool:
    """Return whether a file's name allows it to be a prompt."""
    return path.suffix.lower() in (".md", ".txt", ".markdown", "") and not path.is_dir()


def texts_in(folder: Path, depth: int) -> Iterator[Path]:
    """Yield the text files of a folder and its subfolders, but not of a virtual environment."""
    for entry in entries(folder):
        if is_text(entry):
            yield entry
        elif entry.is_dir() and depth and not entry.is_symlink() and "venv" not in entry.name:
            yield from texts_in(entry, depth - 1)

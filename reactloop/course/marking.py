"""Putting a class's my_agent.py files through the course's checks. This runs the students' code."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.course.scaffold import KIT
from reactloop.lab.marks import class_list

SECONDS = 120  # for one student's checks
HEADER = ["student", "steps", "faults", "first problem"]
# The only environment variables that a student's code is given. No API key is among them.
PASSED_ON = re.compile(r"PATH|PYTHON\w*|SYSTEMROOT|TE?MP\w*|LANG|HOME|USERPROFILE", re.IGNORECASE)
PYTEST = ["-m", "pytest", "-rA", "--tb=no", "--show-capture=no", "-k", "step or fault"]
# FAILED test_my_agent.py::test_step_3_parse - AssertionError: ...
RESULT_LINE = re.compile(
    r"^(?P<state>PASSED|FAILED|ERROR) \S+::test_(?P<kind>step|fault)_(?P<rest>.*)", re.MULTILINE
)


def check_class(folder: Path) -> list[list[str]]:
    """Return a table with a row for each `.py` file in the folder, and for each folder in it."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Put each student's my_agent.py in one.")
    rows = [HEADER]
    for entry in class_list(folder):
        try:
            marks = marks_in(run_checks(agent_file_in(entry)))
        except subprocess.TimeoutExpired:
            marks = ["", "", f"It did not end within {SECONDS} seconds."]
        except (InputError, OSError) as error:
            marks = ["", "", str(error)]
        rows.append([entry.name, *marks])
    return rows


def agent_file_in(entry: Path) -> Path:
    """Return the student's file: the entry itself, or the one my_agent.py inside it."""
    files = list(entry.rglob("my_agent.py")) if entry.is_dir() else [entry]
    files = [file for file in files if file.suffix == ".py" and "site-packages" not in file.parts]
    if len(files) != 1:
        raise InputError("There is not exactly one my_agent.py.")
    return files[0]


def run_checks(file: Path) -> str:
    """Run our own copy of the checks on the file, in an empty folder. Return pytest's output."""
    environment = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
    environment["COLUMNS"] = "220"  # pytest cuts each message to fit this width
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        shutil.copy(KIT / "test_my_agent.py", folder)
        shutil.copy(file, Path(folder, "my_agent.py"))
        process = subprocess.run(
            [sys.executable, *PYTEST],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SECONDS,
        )
    return process.stdout.decode("utf-8", "replace")


def marks_in(output: str) -> list[str]:
    """Return the marks for the steps and for the faults, and the first problem."""
    results = list(RESULT_LINE.finditer(output))
    marks = []
    for kind in ("step", "fault"):
        states = [result["state"] for result in results if result["kind"] == kind]
        marks.append(f"{states.count('PASSED')} of {len(states)}")
    if not results:
        return [*marks, "The checks could not run."]
    for result in results:
        if result["state"] != "PASSED":
            return [*marks, f"{result['kind']} {result['rest'].strip()}"]
    return [*marks, ""]

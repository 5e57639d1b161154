"""A class's my_agent.py files, each put through the course's checks. This runs students' code."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.course.scaffold import KIT

SECONDS = 120
MAX_STUDENTS = 1000
PASSED_ON = re.compile(r"PATH|PYTHON\w*|SYSTEMROOT|TE?MP\w*|LANG|HOME|USERPROFILE", re.IGNORECASE)


def check_class(folder: Path) -> list[list[str]]:
    """A row for each `.py` file in the folder, and for each folder in it."""
    if not folder.is_dir():
        raise InputError(f"{folder} is no folder. Put each student's my_agent.py in one.")
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__")))
    if not 0 < len(entries) <= MAX_STUDENTS:
        raise InputError(f"{folder} has {len(entries)} entries. It takes 1 to {MAX_STUDENTS:,}.")
    rows = [["student", "steps", "faults", "first problem"]]
    for entry in entries:
        files = sorted(entry.rglob("my_agent.py")) if entry.is_dir() else [entry]
        files = [
            file for file in files if file.suffix == ".py" and "site-packages" not in file.parts
        ]
        lacking = ["", "", "There is not exactly one my_agent.py."]
        rows.append([entry.name, *(checked(files[0]) if len(files) == 1 else lacking)])
    return rows


def checked(file: Path) -> list[str]:
    """Beside our own copy of the checks, in an empty folder, and with no key of the teacher's."""
    command = [sys.executable, "-m", "pytest", "-rA", "--tb=no", "-k", "step or fault"]
    env = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as room:
        shutil.copy(KIT / "test_my_agent.py", room)
        shutil.copy(file, Path(room, "my_agent.py"))
        try:
            output = subprocess.run(
                [*command, "--show-capture=no"], cwd=room, env=env | {"COLUMNS": "220"},
                stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS,
            ).stdout.decode("utf-8", "replace")  # fmt: skip
        except subprocess.TimeoutExpired:
            return ["", "", f"It did not end within {SECONDS} seconds."]
    results = re.findall(r"(?m)^(PASSED|FAILED|ERROR) \S+::test_(step|fault)_(.*)", output)
    counts = [[state for state, kind, _ in results if kind == part] for part in ("step", "fault")]
    problems = [f"{kind} {rest.strip()}" for state, kind, rest in results if state != "PASSED"]
    scores = [f"{states.count('PASSED')} of {len(states)}" for states in counts]
    return [*scores, "".join(problems[:1]) if results else "The checks could not run."]

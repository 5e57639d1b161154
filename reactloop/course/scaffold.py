"""`reactloop new`: making a student's own copy of the course."""

from os import PathLike
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.files import replacing

HERE = Path(__file__).parent
KIT = HERE / "kit"
# A wheel has the first exercises and the docs in shipped/. A clone has them at its top.
TOP = HERE / "shipped" if (HERE / "shipped").is_dir() else HERE.parents[1]

THREE_FILES = ["prompt.md", "tools.py", "agent.py"]
IN_TOP = ["test_tools.py", "test_react_*.py", "tutorial.ipynb", ".env.example", "docs/*.*"]
NOT_FOR_STUDENTS = (
    "teachers.md",  # it has the keys of the open questions
    "smollm2-tools.jinja",  # a chat template for the project's own tests
)


def new(folder: str | PathLike[str], part: int = 1) -> list[Path]:
    """Write the course's files that a folder lacks, and return them. No file is overwritten.

    Part 2 adds its scripts to the files of part 1, because they import agent.py and tools.py.
    """
    if part not in (1, 2):
        raise InputError(f"The course has no part {part!r}. Choose 1 or 2.")
    written = []
    try:
        for name, source in course_files(part).items():
            target = Path(folder, name)
            if target.exists() or target.is_symlink():
                continue
            with replacing(target) as draft:  # half a file would pass for the student's work
                draft.write_bytes(source.read_bytes())
            written.append(target)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder."
        ) from None
    return written


def course_files(part: int) -> dict[Path, Path]:
    """Return each file's path in a student's folder, with the path that it is copied from."""
    # In a clone, the three files at the top may have been edited, so the originals are copied.
    sources = {Path(name): HERE / "originals" / f"{name}.txt" for name in THREE_FILES}
    places = [(TOP, pattern) for pattern in IN_TOP] + [(KIT, "*.*")]
    if part == 2:
        places.append((KIT / "part2", "**/*.*"))
    for folder, pattern in places:
        for path in sorted(folder.glob(pattern)):
            if path.name not in NOT_FOR_STUDENTS and path.suffix != ".pyc":
                sources[path.relative_to(folder)] = path
    return sources

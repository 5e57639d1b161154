"""`reactloop new`: making a student's own copy of the course."""

from os import PathLike
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.files import replacing

HERE = Path(__file__).parent
KIT = HERE / "kit"
THREE_FILES = ["prompt.md", "tools.py", "agent.py"]
COURSE_PATTERNS = ["test_*.py", "draft_then_check.py", "tutorial.ipynb", ".env.example", "docs/*.*"]
NOT_FOR_STUDENTS = (
    "teachers.md",  # it has the answers
    "smollm2-tools.jinja",  # a chat template for the project's own tests
)


def new(folder: str | PathLike[str]) -> list[Path]:
    """Write the course's files that a folder lacks, and return them. No file is overwritten."""
    written = []
    try:
        for name, source in course_files().items():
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


def course_files() -> dict[Path, Path]:
    """Return each file's path in a student's folder, with the path that it is copied from."""
    # In a clone, the three files at the top may have been edited, so the originals are copied.
    sources = {Path(name): HERE / "originals" / f"{name}.txt" for name in THREE_FILES}
    for path in sorted(KIT.rglob("*.*")):
        if "__pycache__" not in path.parts:
            sources[path.relative_to(KIT)] = path

    # A wheel has the exercises and the docs in shipped/. A clone has them at its top.
    top = HERE / "shipped" if (HERE / "shipped").is_dir() else HERE.parents[1]
    for pattern in COURSE_PATTERNS:
        for path in sorted(top.glob(pattern)):
            if path.name not in NOT_FOR_STUDENTS:
                # After `reactloop new .` in a clone, its top also has the kit's own test files.
                sources.setdefault(path.relative_to(top), path)
    return sources

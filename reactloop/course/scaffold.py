"""A student's own copy of the course."""

from os import PathLike
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.files import replacing

HERE = Path(__file__).parent
ROOT, KIT = HERE.parents[1], HERE / "kit"
THREE_FILES = ["prompt.md", "tools.py", "agent.py"]
COURSE = [
    "test_tools.py",
    "test_react_Tokyo.py",
    "test_react_NewYork.py",
    "test_react_weather.py",
    "test_react_mail.py",
    "tutorial.ipynb",
    ".env.example",
]


def new(folder: str | PathLike[str]) -> list[Path]:
    """Write the files that the folder lacks, and return them. The others are never touched."""
    course = HERE / "shipped" if (HERE / "shipped").is_dir() else ROOT  # a wheel, or a clone
    # In a clone, the three files at the top are the ones that their owner edits and breaks.
    sources = {name: HERE / "originals" / f"{name}.txt" for name in THREE_FILES}
    kit = (path for path in sorted(KIT.rglob("*.*")) if "__pycache__" not in path.parts)
    sources |= {str(path.relative_to(KIT)): path for path in kit}
    sources |= {name: course / name for name in COURSE}
    pages = sorted(course.glob("docs/*.*"))  # the teachers' has the answers
    sources |= {f"docs/{page.name}": page for page in pages if page.name != "teachers.md"}
    written = []
    try:
        for name, source in sources.items():
            if not (target := Path(folder, name)).exists() and not target.is_symlink():
                with replacing(target) as draft:  # half a file would pass for the student's work
                    draft.write_bytes(source.read_bytes())
                written.append(target)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder."
        ) from None
    return written

"""Finding each student's prompt among the files that a class has handed in."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.lab.scoring.words import without_accents
from reactloop.run.prompt import read_prompt

# How the names begin of files that no student meant to hand in.
CLUTTER = (".", "~$", "__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "prompts.csv")
MAX_DEPTH = 3  # of the subfolders that are searched for a prompt


def students_in(sources: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """Yield each student's name, with their file or folder.

    A source is a prompt, one student's project folder, or a folder with an entry for each student.
    """
    for source in sources:
        path = Path(source)
        if path.is_dir() and not is_project(path):
            for entry in entries(path):
                yield entry.name, entry
        else:
            yield str(path), path


def prompt_in(entry: Path) -> str:
    """Return the text of the prompt in a student's file or folder."""
    file = only_prompt_in(entry) if entry.is_dir() else entry
    if file.is_symlink():
        raise InputError(f"{file.name} is a link to another file. Hand in the file itself.")
    if not is_text(file):
        raise InputError(f"{file.name} is not a .md or .txt file. Unpack it, or save it as one.")
    _, text = read_prompt(file)
    return text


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


def entries(folder: Path) -> list[Path]:
    """Return what a folder holds, in the order of a class list: ana, Chloé, dan."""
    kept = [path for path in folder.iterdir() if not path.name.startswith(CLUTTER)]
    return sorted(kept, key=lambda path: (without_accents(path.name.casefold()), path.name))


def is_project(folder: Path) -> bool:
    """Return whether this is a folder such as `reactloop new` makes."""
    return (folder / "agent.py").exists() and (folder / "prompt.md").exists()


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

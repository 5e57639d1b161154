"""A SQLite file made from a user's files, and made again when one of them changes."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.base.files import replacing, writing_to_home

MAX_FILES = 100_000
SKIPPED_FOLDER_PREFIXES = (".", "__MACOSX", "__pycache__", "node_modules")
# "._notes.md" and "~$notes.docx" are what macOS and Office leave beside a file.
SKIPPED_FILE_PREFIXES = (".", "~$")


def files_in(folder: str) -> Iterator[str]:
    """Yield the path of each file in a folder and its subfolders, except for hidden files."""
    for parent, subfolders, names in os.walk(folder):
        # os.walk enters only the subfolders that are left in this list.
        subfolders[:] = [
            name for name in subfolders if not name.startswith(SKIPPED_FOLDER_PREFIXES)
        ]
        for name in names:
            if not name.startswith(SKIPPED_FILE_PREFIXES):
                yield parent + os.sep + name


def state_of(source: Path) -> list[tuple[str, int, int]]:
    """Return the path, modification time and size of a file, or of each file in a folder."""
    files = list(islice(files_in(str(source)), MAX_FILES + 1)) if source.is_dir() else [str(source)]
    if len(files) > MAX_FILES:
        raise InputError(f"{source} holds over {MAX_FILES:,} files. Name a smaller folder.")
    state = []
    for file in sorted(files):
        if os.path.isfile(file):
            stat = os.stat(file)
            state.append((file, stat.st_mtime_ns, stat.st_size))
    return state


def cached_database(
    kind: str, source: Path, state: object, fill: Callable[[sqlite3.Connection], None]
) -> Path:
    """Return the path of the SQLite copy of `source`. If there is none yet, `fill` makes it.

    The copy is named after `state`, such as each file's time and size, so a change makes a new
    copy. The copies for earlier states are then deleted.
    """
    name = short_hash(source.resolve())
    folder = settings.folder(kind)
    path = folder / f"{name}-{short_hash(state)}.sqlite"
    if path.exists():
        return path

    with writing_to_home(folder), replacing(path) as draft, closing(sqlite3.connect(draft)) as db:
        # A draft that fails is deleted, so it needs no journal file that could be left behind.
        db.execute("PRAGMA journal_mode = MEMORY")
        fill(db)
        db.commit()
    for outdated in set(folder.glob(f"{name}-*.sqlite")) - {path}:
        with suppress(OSError):  # on Windows, another process may still be reading it
            outdated.unlink()
    return path


def short_hash(value: object) -> str:
    """Return 16 hexadecimal digits that stand for a value in a file's name."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]

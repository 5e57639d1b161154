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
from reactloop.base.files import replacing

MAX_FILES = 100_000
NO_USERS_FILES = (".", "__MACOSX", "__pycache__", "node_modules")  # how such folders' names begin
in_use: set[Path] = set()  # the files and folders behind this process's tools, for lab/setups.py


def files_in(folder: str) -> Iterator[str]:
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not name.startswith(NO_USERS_FILES)]
        # "._x.md" and "~$x.txt" are what macOS and Word leave beside a file.
        yield from (parent + os.sep + name for name in names if not name.startswith((".", "~$")))


def state_of(source: Path) -> list[tuple[str, int, int]]:
    """The file, or each file of the folder, with its time and size."""
    files = list(islice(files_in(str(source)), MAX_FILES + 1)) if source.is_dir() else [str(source)]
    if len(files) > MAX_FILES:
        raise InputError(f"{source} holds over {MAX_FILES:,} files. Name a smaller folder.")
    stats = ((file, os.stat(file)) for file in sorted(files) if os.path.isfile(file))
    return [(file, stat.st_mtime_ns, stat.st_size) for file, stat in stats]


def cached_database(
    kind: str, source: Path, state: object, fill: Callable[[sqlite3.Connection], None]
) -> Path:
    """The file is named after `state`, such as each source file's time and size."""
    name, version = (
        hashlib.sha256(ascii(part).encode()).hexdigest()[:16] for part in (source.resolve(), state)
    )
    path = settings.folder(kind) / f"{name}-{version}.sqlite"
    if not path.exists():
        with replacing(path) as draft, closing(sqlite3.connect(draft)) as db, db:
            fill(db)
        for outdated in set(path.parent.glob(f"{name}-*.sqlite")) - {path}:
            with suppress(OSError):  # Windows: another process still reads it
                outdated.unlink()
    return path

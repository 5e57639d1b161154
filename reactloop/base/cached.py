"""A SQLite file made from a user's files, and made again when one of them changes."""

import hashlib
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from reactloop.base import settings
from reactloop.base.files import replacing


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

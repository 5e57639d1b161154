"""The sample shop. Its customers are made-up firms."""

import sqlite3
from contextlib import closing
from pathlib import Path

from reactloop.base import settings
from reactloop.base.files import replacing, writing_to_home

SCRIPT = Path(__file__).with_suffix(".sql")


def sample_shop() -> Path:
    """Return the path of the sample database, which is made at its first use."""
    path = settings.folder("samples") / "shop.db"
    if not path.exists():
        with writing_to_home(path), replacing(path) as draft, closing(sqlite3.connect(draft)) as db:
            db.executescript(SCRIPT.read_text(encoding="utf-8"))
    return path

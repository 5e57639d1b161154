"""search_documents: a user's own folder, searched by its words and, if possible, by meaning."""

import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.base.notes import announce
from reactloop.models import vectors
from reactloop.run.calls.signature import mark
from reactloop.toolbox import errors_as_text, passages
from reactloop.toolbox.hits import Hit, format_hits, hit_count
from reactloop.toolbox.library.library_index import open_index

CANDIDATES = 30
LEAST_SIMILARITY = 0.3  # unrelated texts score below about 0.2
MAX_EMBEDDED = 100_000  # passages. A larger folder is searched by its words alone
BY_WORDS = "SELECT rowid FROM passages(?) ORDER BY bm25(passages, 2, 1, 0.25, 2) LIMIT ?"


def documents_tool(
    path: str | PathLike[str], *, name: str = "search_documents", description: str | None = None
) -> Callable[[str], str]:
    """A tool that searches a folder of documents. Each hit names its file."""
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f'{name!r} cannot be a tool\'s name. Use one word, like "search_notes".')
    if not (source := Path(path).expanduser().resolve()).exists():
        raise InputError(f"There is no folder {path}. Check the path.")
    with closing(open_index(source)) as db:  # now, so that no tool's time limit counts this
        meanings = Meanings(source, db)

    @errors_as_text
    def search_documents(query: str) -> str:
        """Search the user's own documents. Each hit begins with the name of its file."""
        with closing(open_index(source)) as db:
            rows = fused(by_words(db, query), meanings.nearest(db, query))
            hits = [hit_at(db, row) for row in rows[: hit_count() + 1]]
        return format_hits(hits, str) if hits else "Error: no document has that. Try other words."

    search_documents.__name__ = search_documents.__qualname__ = name
    search_documents.__doc__ = description or search_documents.__doc__
    search_documents.data_source = source  # type: ignore[attr-defined]
    mark(search_documents, {"read_only"})
    return search_documents


def by_words(db: sqlite3.Connection, query: str) -> list[int]:
    any_word = " OR ".join(passages.search_words(query))
    return [row for (row,) in db.execute(BY_WORDS, [any_word, CANDIDATES])]


def fused(by_words: list[int], by_meaning: list[int]) -> list[int]:
    """Reciprocal rank fusion. Words count double: at equal weights, exact names were pushed out."""
    scores: dict[int, float] = defaultdict(float)
    for weight, ranking in ((2, by_words), (1, by_meaning)):
        for place, row in enumerate(ranking):
            scores[row] += weight / (2 + place)
    return sorted(scores, key=lambda row: -scores[row])


def hit_at(db: sqlite3.Connection, row: int) -> Hit:
    found = db.execute("SELECT file, title, text FROM passages WHERE rowid = ?", [row]).fetchone()
    file, title, text = map(passages.whole, found)
    return Hit(file, text if title == Path(file).stem.replace("_", " ") else f"({title}) {text}")


class Meanings:
    """Each passage as a vector, with the extra `memory`. Only a new or changed one is embedded."""

    def __init__(self, source: Path, db: sqlite3.Connection) -> None:
        name = hashlib.sha256(ascii(source).encode()).hexdigest()[:16]
        self.file = settings.folder("libraries") / f"{name}.vectors"
        self.matrices: dict[str, Any] = {}  # for the index in use, by its file
        (count,) = db.execute("SELECT count(*) FROM passages").fetchone()
        self.is_on = vectors.is_installed()
        try:
            if self.is_on and count > MAX_EMBEDDED:
                raise InputError(f"It has over {MAX_EMBEDDED:,} passages.")
            self.nearest(db, "")
        except InputError as reason:
            self.is_on = False
            announce("fallback", f"{source} is searched by its words alone. {reason}")

    def nearest(self, db: sqlite3.Connection, query: str) -> list[int]:
        if not self.is_on:
            return []
        index = db.execute("PRAGMA database_list").fetchone()[2]
        if (matrix := self.matrices.get(index)) is None:
            self.matrices = {index: (matrix := self.matrix_of(db))}
        similarity = matrix @ vectors.embed(query)
        best = (-similarity).argsort()[: CANDIDATES if query.strip() else 0]
        return [int(at) + 1 for at in best if similarity[at] >= LEAST_SIMILARITY]

    def matrix_of(self, db: sqlite3.Connection) -> Any:
        import numpy as np

        rows = db.execute("SELECT title || ': ' || text FROM passages ORDER BY rowid")
        texts = [passages.whole(text) for (text,) in rows]
        keys = [hashlib.sha256(text.encode()).digest() for text in texts]
        self.file.touch(0o600)
        with closing(sqlite3.connect(self.file, timeout=600)) as saved, saved:
            saved.execute("CREATE TABLE IF NOT EXISTS vectors(key PRIMARY KEY, vector)")
            known = dict(saved.execute("SELECT key, vector FROM vectors"))
            new = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
            if len(new) > 500:
                announce("index", f"reading {len(new):,} passages for their meaning, once")
            for key, text in new.items():
                known[key] = np.array(vectors.embed(text), np.float32).tobytes()
                saved.execute("REPLACE INTO vectors VALUES (?, ?)", [key, known[key]])
            saved.executemany("DELETE FROM vectors WHERE key = ?", zip(known.keys() - set(keys)))
        return np.array([np.frombuffer(known[key], np.float32) for key in keys])

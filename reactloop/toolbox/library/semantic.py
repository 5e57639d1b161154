"""Searching by meaning: each passage becomes a vector, and those near the query's are found."""

import hashlib
import sqlite3
import threading
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from reactloop.base import cached, settings, threads
from reactloop.base.errors import InputError
from reactloop.base.files import writing_to_home
from reactloop.base.notes import announce
from reactloop.models import vectors
from reactloop.toolbox.passages import from_index

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

LEAST_SIMILARITY = 0.3  # unrelated texts score below about 0.2
MAX_PASSAGES = 100_000  # a larger folder is searched by its words alone
MANY_PASSAGES = 500  # to embed more takes long enough that the user is told
LOCK_SECONDS = 600  # to wait for another process that is embedding the same folder


@dataclass
class Embeddings:
    """The vectors of all the passages in one version of an index."""

    index_file: str
    rowids: list[int]
    matrix: "NDArray[np.float32]"  # a row for each rowid


class SemanticSearch:
    """The search of one folder by meaning. Without the extra `memory`, it finds nothing."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self.is_available = vectors.is_installed()
        self.embeddings: Embeddings | None = None
        self.updating = threading.Lock()

    def nearest(self, db: sqlite3.Connection, query: str, count: int) -> list[int]:
        """Return the rowids of the passages that are nearest in meaning to a query, best first."""
        embeddings = self.update(db)
        if embeddings is None or not query.strip():
            return []
        similarities = embeddings.matrix @ vectors.embed(query)
        best = (-similarities).argsort()[:count]
        return [embeddings.rowids[row] for row in best if similarities[row] >= LEAST_SIMILARITY]

    def update(self, db: sqlite3.Connection) -> Embeddings | None:
        """Return this index's vectors. If there can be none, say why once, and return None."""
        _number, _schema, index_file = db.execute("PRAGMA database_list").fetchone()
        # Embedding a new document can take longer than a tool's timeout.
        with threads.deadlines_paused(), self.updating:
            is_current = self.embeddings is not None and self.embeddings.index_file == index_file
            if self.is_available and not is_current:
                try:
                    self.embeddings = self.embed_index(db, index_file)
                except InputError as reason:
                    self.is_available = False
                    self.embeddings = None
                    announce("fallback", f"{self.source} is searched by its words alone. {reason}")
            return self.embeddings

    def embed_index(self, db: sqlite3.Connection, index_file: str) -> Embeddings:
        """Return the vectors of an index's passages, or raise InputError with the reason."""
        (count,) = db.execute("SELECT count(*) FROM passages").fetchone()
        if count > MAX_PASSAGES:
            raise InputError(f"It has over {MAX_PASSAGES:,} passages.")
        if settings.offline() and not vectors.is_downloaded():
            raise InputError("REACT_OFFLINE is set, so the embedding model was not downloaded.")
        vectors.load()

        rows = db.execute("SELECT rowid, title, text FROM passages ORDER BY rowid").fetchall()
        rowids = [rowid for rowid, _, _ in rows]
        texts = [from_index(f"{title}: {text}") for _, title, text in rows]
        with writing_to_home():
            store = settings.folder("libraries") / f"{cached.short_hash(self.source)}.vectors"
            return Embeddings(index_file, rowids, embed_texts(texts, store))


def embed_texts(texts: list[str], store: Path) -> "NDArray[np.float32]":
    """Return a vector for each text. They are kept in `store`, so only new texts are embedded."""
    import numpy as np

    keys = [hashlib.sha256(text.encode()).digest() for text in texts]
    store.touch(0o600)
    with closing(sqlite3.connect(store, timeout=LOCK_SECONDS)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS vectors(key PRIMARY KEY, vector)")
        known = dict(db.execute("SELECT key, vector FROM vectors"))
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        if len(new) > MANY_PASSAGES:
            announce("index", f"reading {len(new):,} passages for their meaning, once")
        for key, text in new.items():
            known[key] = np.array(vectors.embed(text), np.float32).tobytes()
            db.execute("REPLACE INTO vectors VALUES (?, ?)", [key, known[key]])
        for unused_key in known.keys() - set(keys):
            db.execute("DELETE FROM vectors WHERE key = ?", [unused_key])
        db.commit()
    return np.array([np.frombuffer(known[key], np.float32) for key in keys])

"""The tool search_documents: it searches a user's own folder, by words and by meaning."""

import hashlib
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from reactloop.base import settings, threads
from reactloop.base.errors import InputError
from reactloop.base.notes import announce
from reactloop.base.text import fit, shorten
from reactloop.documents.index import connect, open_index
from reactloop.models import vectors
from reactloop.run.tool import mark
from reactloop.toolbox import errors_as_text
from reactloop.toolbox.hits import Hit, format_hits, hit_count
from reactloop.toolbox.library import note_problems
from reactloop.toolbox.passages import any_word_of

CANDIDATES = 30  # from each of the two searches
WEIGHT_OF_WORDS = 2  # beside 1 for meaning. At equal weights, hits on exact names are pushed out
RANK_OFFSET = 2  # the smaller it is, the more a first place counts
LEAST_SIMILARITY = 0.3  # unrelated texts score below about 0.2
MAX_PASSAGES = 100_000  # a larger folder is searched by its words alone
NOTES_CHARS = 320  # of an observation
# The weights are for the title, the text, the neighbouring passages and the words of the path.
BEST_PASSAGES = "SELECT rowid FROM passages(?) ORDER BY bm25(passages, 2, 1, 0.25, 2) LIMIT ?"
STATE_OF_INDEX = "SELECT stamp, min(first_passage) FROM files JOIN pages USING (file) GROUP BY file"


def documents_tool(
    path: str | PathLike[str], *, name: str = "search_documents", description: str | None = None
) -> Callable[[str], str]:
    """Return a tool that searches a folder of documents. Each hit names its file.

    To give one agent several folders, give each tool a `name`, and a `description` that tells the
    model what the folder holds.
    """
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f'{name!r} cannot be a tool\'s name. Use one word, like "search_notes".')
    source = Path(path).expanduser().resolve()
    if not source.exists():
        raise InputError(f"There is no folder {path}. Check the path.")
    # The folder is indexed now, so that its problems show before the first question.
    meanings = Meanings(source)
    with open_index(source) as db:
        meanings.update(db)

    @errors_as_text
    def search_documents(query: str) -> str:
        """Search the user's own documents. Each hit begins with the name of its file."""
        with open_index(source) as db:
            rows = db.execute(BEST_PASSAGES, [any_word_of(query), CANDIDATES])
            best = merge_rankings([rowid for (rowid,) in rows], meanings.nearest(db, query))
            hits = [hit_for(db, rowid) for rowid in best[: hit_count() + 1]]
            problems = note_problems(db, [hit.title for hit in hits])
        if not hits:
            return "Error: no document has that. Try other words."
        notes = "".join(fit([f"\nNote: {sentence}" for sentence in problems], NOTES_CHARS))
        return format_hits(hits, label=lambda file: shorten(file, 120), beside=notes) + notes

    search_documents.__name__ = search_documents.__qualname__ = name
    if description:
        search_documents.__doc__ = description
    # An evaluation reads this, and does not resume after the documents have changed.
    search_documents.data_source = source  # type: ignore[attr-defined]
    mark(search_documents, {"read_only"})
    return search_documents


def merge_rankings(by_words: list[int], by_meaning: list[int]) -> list[int]:
    """Merge two rankings of passages into one, by reciprocal rank fusion."""
    scores: dict[int, float] = defaultdict(float)
    for ranking, weight in [(by_words, WEIGHT_OF_WORDS), (by_meaning, 1)]:
        for place, rowid in enumerate(ranking, RANK_OFFSET):
            scores[rowid] += weight / place
    return sorted(scores, key=lambda rowid: -scores[rowid])


def hit_for(db: sqlite3.Connection, rowid: int) -> Hit:
    """Return a passage as a hit named after its file. A title that adds something comes first."""
    query = "SELECT file, title, text FROM passages WHERE rowid = ?"
    file, title, text = db.execute(query, [rowid]).fetchone()
    if title == Path(file).stem.replace("_", " "):
        return Hit(file, text)
    return Hit(file, f"({title}) {text}")


class Meanings:
    """The search of one folder by meaning. Without the extra `memory`, it finds nothing."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self.is_available = vectors.is_installed()
        self.state: object = None  # of the index, when `collection` was made from it
        self.collection: vectors.Collection[int]  # the vector of each passage, by its rowid
        self.updating = threading.Lock()

    def nearest(self, db: sqlite3.Connection, query: str) -> list[int]:
        """Return the rowids of the passages that are nearest in meaning to a query, best first."""
        self.update(db)
        if not self.is_available or not query.strip():
            return []
        return self.collection.nearest(query, CANDIDATES, LEAST_SIMILARITY)

    def update(self, db: sqlite3.Connection) -> None:
        """Follow the changes to the index. If there can be no vectors, say why, once."""
        state = db.execute(STATE_OF_INDEX).fetchall()
        # Embedding a new document can take longer than a tool's timeout.
        with threads.deadlines_paused(), self.updating:
            if self.is_available and state != self.state:
                try:
                    self.collection = embed_passages(db, self.source)
                    self.state = state
                except InputError as reason:
                    self.is_available = False
                    announce("fallback", f"{self.source} is searched by its words alone. {reason}")


def embed_passages(index: sqlite3.Connection, source: Path) -> vectors.Collection[int]:
    """Return the vectors of an index's passages, or raise InputError with the reason.

    They are kept in a file, under the hashes of their texts, so only new texts are embedded.
    """
    query = "SELECT rowid, title || ': ' || text FROM passages ORDER BY rowid LIMIT ?"
    texts = dict(index.execute(query, [MAX_PASSAGES + 1]))
    if len(texts) > MAX_PASSAGES:
        raise InputError(f"It has over {MAX_PASSAGES:,} passages.")
    if settings.offline() and not vectors.is_downloaded():
        raise InputError("REACT_OFFLINE is set, so the embedding model was not downloaded.")
    vectors.load()

    keys = {rowid: hashlib.sha256(text.encode()).digest() for rowid, text in texts.items()}
    with connect(source, "vectors") as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS vectors(key PRIMARY KEY, vector)")
        known = dict(db.execute("SELECT key, vector FROM vectors"))
        new = {key: texts[rowid] for rowid, key in keys.items() if key not in known}
        known.update(zip(new, vectors.embed_all(list(new.values())), strict=True))
        db.executemany("REPLACE INTO vectors VALUES (?, ?)", [(key, known[key]) for key in new])
        for unused_key in known.keys() - keys.values():
            db.execute("DELETE FROM vectors WHERE key = ?", [unused_key])
    return vectors.Collection({rowid: known[key] for rowid, key in keys.items()})

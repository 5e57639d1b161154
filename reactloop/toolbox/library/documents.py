"""The tool search_documents: it searches a user's own folder, by words and by meaning."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.text import fit, shorten
from reactloop.run.calls.signature import mark
from reactloop.toolbox import errors_as_text
from reactloop.toolbox.hits import Hit, format_hits, hit_count
from reactloop.toolbox.library.library_index import note_problems, open_index
from reactloop.toolbox.library.semantic import SemanticSearch
from reactloop.toolbox.passages import any_word_of, from_index

CANDIDATES = 30  # from each of the two searches
WEIGHT_OF_WORDS = 2  # beside 1 for meaning. At equal weights, hits on exact names are pushed out
RANK_OFFSET = 2  # the smaller it is, the more a first place counts
NOTES_CHARS = 320  # of an observation
# The weights are for the title, the text, the neighbouring passages and the words of the path.
BEST_PASSAGES = "SELECT rowid FROM passages(?) ORDER BY bm25(passages, 2, 1, 0.25, 2) LIMIT ?"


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
    semantic = SemanticSearch(source)
    with open_index(source) as db:
        semantic.update(db)

    @errors_as_text
    def search_documents(query: str) -> str:
        """Search the user's own documents. Each hit begins with the name of its file."""
        with open_index(source) as db:
            rows = db.execute(BEST_PASSAGES, [any_word_of(query), CANDIDATES])
            by_words = [rowid for (rowid,) in rows]
            by_meaning = semantic.nearest(db, query, CANDIDATES)
            best = merge_rankings(by_words, by_meaning)[: hit_count() + 1]
            hits = [hit_for(db, rowid) for rowid in best]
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
    for place, rowid in enumerate(by_words):
        scores[rowid] += WEIGHT_OF_WORDS / (RANK_OFFSET + place)
    for place, rowid in enumerate(by_meaning):
        scores[rowid] += 1 / (RANK_OFFSET + place)
    return sorted(scores, key=lambda rowid: -scores[rowid])


def hit_for(db: sqlite3.Connection, rowid: int) -> Hit:
    """Return a passage as a hit named after its file. A title that adds something comes first."""
    query = "SELECT file, title, text FROM passages WHERE rowid = ?"
    file, title, text = db.execute(query, [rowid]).fetchone()
    title, text = from_index(title), from_index(text)
    if title == Path(file).stem.replace("_", " "):
        return Hit(file, text)
    return Hit(file, f"({title}) {text}")

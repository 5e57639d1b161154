"""The offline library, which search_web and fetch_wikipedia fall back on."""

import sqlite3
from collections.abc import Iterable
from contextlib import AbstractContextManager
from difflib import get_close_matches
from pathlib import Path

from reactloop.base import settings
from reactloop.base.notes import note, report_outage
from reactloop.base.text import shorten
from reactloop.toolbox.article import Article
from reactloop.toolbox.hits import Hit
from reactloop.toolbox.library import ranking
from reactloop.toolbox.network import NoResults, Unreachable
from reactloop.toolbox.passages import any_word_of, title_key

SAMPLE = Path(__file__).with_name("sample")
NEAR_TITLES = 3
PAGES_WITH_KEY = """
    SELECT file, title, first_passage, last_passage FROM pages WHERE key = ?
    ORDER BY file, first_passage
"""
PASSAGES_BETWEEN = "SELECT text FROM passages WHERE rowid BETWEEN ? AND ? ORDER BY rowid"
# A word in the title counts 20 times as much as a word in the text.
TITLES_BY_WORDS = "SELECT title FROM passages(?) ORDER BY bm25(passages, 20, 1, 0) LIMIT 100"


def chosen_library() -> Path:
    """Return the path of the offline library: REACT_LIBRARY, or else the sample."""
    return Path(settings.get("REACT_LIBRARY") or SAMPLE).expanduser().resolve()


def open_library() -> AbstractContextManager[sqlite3.Connection]:
    """Open the library's index. Making it from files is the job of a later chapter."""
    from reactloop.documents.index import open_index

    return open_index(chosen_library())


def origin(failures: list[str]) -> str:
    """Return the line that says that an observation is from the library, and why.

    Each failure is a service's name and its problem, such as "ddgs: timed out". If no service
    answered at all, that is reported as an outage.
    """
    if not failures:
        return "(offline library)"

    reasons = "; ".join(failures)
    if not any(isinstance(failure, NoResults) for failure in failures):
        report_outage(f"no service answered ({reasons})")
    if len(failures) > 1 and all(isinstance(failure, Unreachable) for failure in failures):
        reasons = "no network"  # a list of engines distracts a small model
    return f"(offline library; {reasons})"


def search(query: str) -> list[Hit]:
    """Return the pages that fit a query best, each with its best passages."""
    with open_library() as db:
        hits, files = ranking.search(db, query)
        note_problems(db, files)
    return hits


def fetch(title: str) -> Article | None:
    """Return the page with this title, in any letter case. Pages that share a title are joined."""
    article = None
    with open_library() as db:
        pages = db.execute(PAGES_WITH_KEY, [title_key(title)]).fetchall()
        for _file, exact_title, first, last in pages:
            article = article or Article(exact_title)
            for (text,) in db.execute(PASSAGES_BETWEEN, [first, last]):
                article.paragraphs.append(("", text))
        note_problems(db, [file for file, *_ in pages])
    return article


def near_titles(title: str) -> list[str]:
    """Return the titles of pages that have these words, or else titles that are spelled alike."""
    with open_library() as db:
        found = [name for (name,) in db.execute(TITLES_BY_WORDS, [any_word_of(title)])]
    return list(dict.fromkeys(found or get_close_matches(title, titles())))[:NEAR_TITLES]


def titles() -> list[str]:
    """Return the title of every page."""
    with open_library() as db:
        rows = db.execute("SELECT title FROM pages ORDER BY file, first_passage")
        return [title for (title,) in rows]


def problems() -> list[str]:
    """Return a sentence for each unread file, guessed encoding and file with scanned pages."""
    with open_library() as db:
        return [text for (text,) in db.execute("SELECT sentence FROM problems ORDER BY file")]


def note_problems(db: sqlite3.Connection, files_shown: Iterable[str]) -> list[str]:
    """Leave notes on the step in progress. Return the sentences about the files that it shows.

    A file or a page that was not read may hold the answer to any query, so it is always noted.
    """
    rows = db.execute("SELECT file FROM problems WHERE kind != 'encoding' ORDER BY file")
    incomplete = [file for (file,) in rows]
    if incomplete:
        names = shorten(", ".join(incomplete), 200)
        note("unread", f"files that were not read, or not in full ({len(incomplete):,}): {names}")

    sentences = []
    for file in dict.fromkeys(files_shown):
        rows = db.execute("SELECT kind, sentence FROM problems WHERE file = ?", [file])
        for kind, sentence in rows:
            note(kind, sentence)
            sentences.append(sentence)
    return sentences

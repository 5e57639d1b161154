"""Looking up the pages of the offline library by their titles."""

from difflib import get_close_matches

from reactloop.toolbox.library.library_index import (
    note_problems,
    open_index,
    problems_in,
    title_key,
)
from reactloop.toolbox.passages import any_word_of, from_index
from reactloop.toolbox.wikipedia.article import Article

NEAR_TITLES = 3
PAGES_WITH_KEY = """
    SELECT file, title, first_passage, last_passage FROM pages WHERE key = ?
    ORDER BY file, first_passage
"""
PASSAGES_BETWEEN = "SELECT text FROM passages WHERE rowid BETWEEN ? AND ? ORDER BY rowid"
# A word in the title counts 20 times as much as a word in the text.
TITLES_BY_WORDS = "SELECT title FROM passages(?) ORDER BY bm25(passages, 20, 1, 0) LIMIT 100"


def fetch(title: str) -> Article | None:
    """Return the page with this title, in any letter case. Pages that share a title are joined."""
    article = None
    with open_index() as db:
        pages = db.execute(PAGES_WITH_KEY, [title_key(title)]).fetchall()
        for _file, exact_title, first, last in pages:
            article = article or Article(exact_title)
            for (text,) in db.execute(PASSAGES_BETWEEN, [first, last]):
                article.paragraphs.append(("", from_index(text)))
        note_problems(db, [file for file, *_ in pages])
    return article


def near_titles(title: str) -> list[str]:
    """Return the titles of pages that have these words, or else titles that are spelled alike."""
    with open_index() as db:
        found = [from_index(name) for (name,) in db.execute(TITLES_BY_WORDS, [any_word_of(title)])]
    if not found:
        found = get_close_matches(title, titles())
    return list(dict.fromkeys(found))[:NEAR_TITLES]


def titles() -> list[str]:
    """Return the title of every page."""
    with open_index() as db:
        rows = db.execute("SELECT title FROM pages ORDER BY file, first_passage")
        return [title for (title,) in rows]


def problems() -> list[str]:
    """Return a sentence for each unread file, guessed encoding and file with scanned pages."""
    with open_index() as db:
        return problems_in(db)

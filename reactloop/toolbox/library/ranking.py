"""The offline library: ranked search over passages, and pages by their titles."""

import re
import sqlite3
from contextlib import closing
from difflib import get_close_matches

from reactloop.toolbox import passages
from reactloop.toolbox.hits import Hit, hit_count
from reactloop.toolbox.library import pages
from reactloop.toolbox.library.library_index import open_index, subject, title_key
from reactloop.toolbox.passages import whole
from reactloop.toolbox.wikipedia.article import Article

CANDIDATES = 30
NAMED_BONUS = 1.5  # times the title's share of the query
WEAKEST_HIT = 0.75  # of the best hit's score
FEWEST_WORDS = 0.4  # of the query's words, unless it names the page
NAMING = 0.75  # of a title's words
LONGEST_NAME = 10  # words
# The neighbouring passages count a little: they name what "he" or "it" stands for.
RANKED = """SELECT title, text, around, -bm25(passages, 2, 1, 0.25) AS score FROM passages(?)
    ORDER BY score DESC LIMIT ?"""
FOLLOWING = """SELECT text FROM passages WHERE title = ?2 AND rowid =
    (SELECT rowid + 1 FROM passages(?1) WHERE title = ?2 AND text = ?3)"""
# of a sample page, and not for the model
CREDIT = re.compile(r"\n\nSource: .*; read [\d-]{10}\.\Z")
Row = tuple[str, str, str, float]


def origin(failures: list[str]) -> str:
    """What an observation says of where it came from, and why."""
    if len(failures) > 1 and all(failure.endswith(": unreachable") for failure in failures):
        failures = ["no network"]  # a list of engines distracts a small model; the notes have it
    return f"(offline library; {'; '.join(failures)})" if failures else "(offline library)"


def is_after_outage(observation: str) -> bool:
    """Whether the library stood in because no service answered, and not for lack of a hit."""
    given = re.search(r"\(offline library; (.*?)\)|^Error: (.*)\. The offline library", observation)
    failures = (given[1] or given[2]).split("; ") if given else []
    return bool(failures) and not any(failure.endswith(": no results") for failure in failures)


def search(query: str) -> list[Hit]:
    """The best passages. Weak ones go: a small model uses whatever stands beside the right one."""
    words = passages.search_words(query)
    with closing(open_index()) as db:
        found_rows = db.execute(RANKED, [" OR ".join(words), CANDIDATES])
        rows = [(whole(a), whole(b), whole(c), score) for a, b, c, score in found_rows]
        rows = favour_named(rows, query, words)
        best = rows[: hit_count()]
        held = passages.words_held([" ".join(row[:3]) for row in best], words)
        hits = [
            Hit(title, text)
            for (title, text, _, score), found in zip(best, held, strict=True)
            if score >= WEAKEST_HIT * best[0][3]
            and (len(found) >= FEWEST_WORDS * len(words) or is_named(title, words))
            and not found < held[0]
        ]
        hits = list(dict.fromkeys(with_neighbour(rows, words) + hits if hits else []))
        if len(hits) == 1 and is_named(hits[0].title, words):  # there is room, so its page goes on
            hits += following(db, hits[0], words)
        pages_hit: dict[str, list[str]] = {}  # a page is one result, as on the web
        for hit in hits[: hit_count()]:
            pages_hit.setdefault(hit.title, []).append(hit.snippet)
        return [Hit(title, " … ".join(texts)) for title, texts in pages_hit.items()]


def is_named(title: str, words: list[str]) -> bool:
    own = set(passages.search_words(subject(title)))
    return len(own & set(words)) >= NAMING * len(own)


def following(db: sqlite3.Connection, hit: Hit, words: list[str]) -> list[Hit]:
    found = db.execute(
        FOLLOWING, [" OR ".join(words), *map(passages.parted, (hit.title, hit.snippet))]
    )
    return [Hit(hit.title, whole(text)) for (text,) in found]


def favour_named(rows: list[Row], query: str, words: list[str]) -> list[Row]:
    """For "area of Rome in 2020", Rome's page beats Italy's, though only that has the year.

    The name alone earns nothing: "bridges of Rome" may well have a page of its own.
    """
    named, scored = names_in(query), []
    held = passages.words_held([text for _, text, *_ in rows], words)
    for (title, text, around, score), found in zip(rows, held, strict=True):
        name = subject(title)
        asked = set(words) - set(passages.search_words(name))
        if name in named and (asked & found or not asked):
            score *= 1 + NAMED_BONUS * min(1, len(name.split()) / len(words))
        scored.append((title, text, around, score))
    return sorted(scored, key=lambda row: row[3], reverse=True)


def with_neighbour(rows: list[Row], words: list[str]) -> list[Hit]:
    """The best passage and the one beside it, if the query's words are spread over the two."""
    title, _, around, _ = rows[0]
    texts = [rows[0][1]] + [row[1] for row in rows if row[0] == title and row[1] in around]
    first, *others = passages.words_held([f"{title} {text}" for text in texts], words)
    adding = [text for text, found in zip(texts[1:], others, strict=True) if found - first]
    return [Hit(title, text) for text in [texts[0], *adding[:1]]]


def names_in(text: str) -> set[str]:
    """Each run of words that could be a page's subject."""
    words = passages.WORD.findall(title_key(text[: passages.LONGEST_SENTENCE]))
    return {
        " ".join(words[start : start + length])
        for start in range(len(words))
        for length in range(1, LONGEST_NAME + 1)
    }


def fetch(title: str) -> Article | None:
    """The page of this title, whatever the letter case."""
    with closing(open_index()) as db:
        rows = db.execute(
            "SELECT title, text FROM pages WHERE key = ?", [title_key(title)]
        ).fetchall()
    parts = ("".join(part) for _, text in rows for part in pages.paragraphs(CREDIT.sub("", text)))
    return Article(rows[0][0], [("", part) for part in parts]) if rows else None


def near_titles(title: str) -> list[str]:
    """Pages with those words, titles first; failing that, titles that are spelled alike."""
    with closing(open_index()) as db:
        query = "SELECT title FROM passages(?) ORDER BY bm25(passages, 20, 1, 0) LIMIT 100"
        found = [
            whole(name)
            for (name,) in db.execute(query, [" OR ".join(passages.search_words(title))])
        ]
    return list(dict.fromkeys(found or get_close_matches(title, titles())))[:3]


def titles() -> list[str]:
    with closing(open_index()) as db:
        return [title for (title,) in db.execute("SELECT title FROM pages")]


def unread() -> list[str]:
    with closing(open_index()) as db:
        return [problem for (problem,) in db.execute("SELECT problem FROM unread")]

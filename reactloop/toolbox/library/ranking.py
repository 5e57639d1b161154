"""Searching the offline library: BM25 finds passages, and a few rules choose among them."""

import re
import sqlite3
from dataclasses import dataclass

from reactloop.base.text import shorten
from reactloop.toolbox.hits import Hit, has_lines, hit_count
from reactloop.toolbox.passages import WORD, for_index, search_words, title_key, words_held

CANDIDATES = 30
NAMED_PAGE_BONUS = 1.5  # at most; it is multiplied by the title's share of the query's words
LEAST_SHARE_OF_BEST_SCORE = 0.75
LEAST_SHARE_OF_QUERY = 0.4  # of its words, which a hit must have unless the query names its page
LEAST_SHARE_OF_TITLE = 0.75  # of its words, which a query must have to name the page
LONGEST_NAME = 10  # words
MAX_QUERY_CHARS = 700  # in which a page's name is looked for

# The weights are for the title, the text and the neighbouring passages. The neighbours count a
# little, because they name what "he" or "it" stands for.
BEST_PASSAGES = """
    SELECT rowid, file, title, text, neighbours, -bm25(passages, 2, 1, 0.25) AS score
    FROM passages(?) ORDER BY score DESC LIMIT ?
"""
PASSAGE_OF_PAGE = "SELECT text FROM passages WHERE rowid = ? AND file = ? AND title = ?"


@dataclass
class Candidate:
    """A passage that shares a word with the query."""

    rowid: int
    file: str
    title: str
    text: str
    neighbours: str
    score: float


def search(db: sqlite3.Connection, query: str) -> tuple[list[Hit], list[str]]:
    """Return the hits for a query, and the files that they come from."""
    words = search_words(query)
    rows = db.execute(BEST_PASSAGES, [" OR ".join(words), CANDIDATES])
    candidates = [Candidate(*row) for row in rows]
    favour_named_pages(candidates, query, words)
    chosen = strong_candidates(candidates[: hit_count()], words)
    if not chosen:
        return [], []

    best = candidates[0]
    chosen = [best, *useful_neighbour(candidates, words), *chosen]
    passages = list(dict.fromkeys(Hit(found.title, found.text) for found in chosen))
    if len(passages) == 1 and names_page(words, best.title):  # there is room, so the page goes on
        rows = db.execute(PASSAGE_OF_PAGE, [best.rowid + 1, best.file, for_index(best.title)])
        passages += [Hit(best.title, text) for (text,) in rows]
    warning = warning_of_unknown_words(db, query, words, passages)
    return one_hit_for_each_page(passages[: hit_count()], warning), [found.file for found in chosen]


def warning_of_unknown_words(
    db: sqlite3.Connection, query: str, words: list[str], hits: list[Hit]
) -> str:
    """Return a warning if no page has the query's subject, or else "".

    A library without Lyon still has hits for "population of Lyon", and their figures mislead.
    A word that no page has is taken for the subject if it is written as a name, or if the query
    is short and names none of the pages that were found.
    """
    written = WORD.findall(query[:MAX_QUERY_CHARS])
    unknown = [
        word
        for word in dict.fromkeys(written)
        if word.lower().islower()  # it has letters, so it is no number
        and f'"{word.lower()}"' in words
        and not db.execute("SELECT 1 FROM passages(?)", [f'"{word}"']).fetchone()
    ]
    has_a_name = any(word[0].isupper() and word in written[1:] for word in unknown)
    is_much_of_query = len(unknown) >= len(words) / 3
    names_a_hit = any(names_page(words, hit.title) for hit in hits)
    if has_a_name or (is_much_of_query and not names_a_hit):
        quoted = " or ".join(f'"{word}"' for word in unknown)
        return f"These pages do not mention {shorten(quoted, 60)}."
    return ""


def favour_named_pages(candidates: list[Candidate], query: str, words: list[str]) -> None:
    """Raise the scores of a page that the query names, and sort the candidates again.

    For "area of Rome in 2020", Rome's page should beat Italy's, even if only Italy's has the year.
    A passage that has nothing of the query but the name gets no bonus, because "bridges of Rome"
    may have a page of its own.
    """
    written = " ".join(WORD.findall(title_key(query[:MAX_QUERY_CHARS])))
    held = words_held([candidate.text for candidate in candidates], words)
    for candidate, its_words in zip(candidates, held, strict=True):
        name = short_name(candidate.title)
        other_words = set(words) - set(search_words(name))
        is_named = f" {name} " in f" {written} " and name.count(" ") < LONGEST_NAME
        if is_named and (not other_words or other_words & its_words):
            share_of_query = min(1, len(name.split()) / len(words))
            candidate.score *= 1 + NAMED_PAGE_BONUS * share_of_query
    candidates.sort(key=lambda candidate: candidate.score, reverse=True)


def strong_candidates(best: list[Candidate], words: list[str]) -> list[Candidate]:
    """Leave out the weak candidates. A small model uses whatever stands beside the right hit."""
    held = words_held([f"{found.title} {found.text} {found.neighbours}" for found in best], words)
    strong = []
    for candidate, its_words in zip(best, held, strict=True):
        scores_well = candidate.score >= LEAST_SHARE_OF_BEST_SCORE * best[0].score
        has_enough_words = len(its_words) >= LEAST_SHARE_OF_QUERY * len(words)
        is_relevant = has_enough_words or names_page(words, candidate.title)
        is_outdone = its_words < held[0]  # the best has all of its words, and more
        if scores_well and is_relevant and not is_outdone:
            strong.append(candidate)
    return strong


def useful_neighbour(candidates: list[Candidate], words: list[str]) -> list[Candidate]:
    """Return the passage beside the best one, if it has words of the query that the best lacks."""
    best = candidates[0]
    neighbours = [
        found for found in candidates if found.title == best.title and found.text in best.neighbours
    ]
    texts = [f"{found.title} {found.text}" for found in [best, *neighbours]]
    words_of_best, *words_of_neighbours = words_held(texts, words)
    for neighbour, its_words in zip(neighbours, words_of_neighbours, strict=True):
        if its_words - words_of_best:
            return [neighbour]
    return []


def one_hit_for_each_page(passages: list[Hit], warning: str) -> list[Hit]:
    """Join the passages of each page. A page is one result, as it is on the web."""
    texts_by_title: dict[str, list[str]] = {}
    for passage in passages:
        texts_by_title.setdefault(passage.title, []).append(passage.snippet)
    hits = []
    for title, texts in texts_by_title.items():
        separator = "\n…\n" if any(map(has_lines, texts)) else " … "
        hits.append(Hit(title, separator.join(texts), warning=warning))
    return hits


def short_name(title: str) -> str:
    """Return what a text calls a page: "mercury" for "Mercury (planet)", "reno" for "Reno, NV"."""
    before_qualifier = re.split(r" \(|, ", title_key(title))[0]
    return " ".join(WORD.findall(before_qualifier))


def names_page(words: list[str], title: str) -> bool:
    """Return whether a query has most of the words of a page's name."""
    name_words = set(search_words(short_name(title)))
    return len(name_words & set(words)) >= LEAST_SHARE_OF_TITLE * len(name_words)

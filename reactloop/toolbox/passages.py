"""Cutting text into passages, and finding those that fit a query.

The search is SQLite's full-text search (FTS5), which ranks by BM25.
"""

import re
import sqlite3
import textwrap
import unicodedata
from collections.abc import Sequence
from contextlib import closing
from itertools import pairwise

MAX_QUERY_WORDS = 64
TOKENIZER = "porter unicode61 remove_diacritics 2"  # it ignores English endings, and accents
WORD = re.compile(r"[^\W_]+")  # letters and digits
STOP_WORDS = frozenset(
    "a an and are as at be been by can did do does for from had has have he her his how i in is it "
    "its many me much my of on or s she that the their there they this to was we were what when "
    "where which who whom whose why with you "
    "au aux avec c ce ces cette combien d dans de des du elle en est et il j l la le les n ne où "
    "par qu quand que quel quelle quelles quels qui quoi se sont sur t un une à été était".split()
)
# Chinese and Japanese put no spaces between words. For the index, each character gets an invisible
# space on both sides. A query then looks for each pair of neighbouring characters.
CJK_CHARACTER = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
INVISIBLE_SPACE = "\u200b"
LIGATURE = re.compile("[\ufb00-\ufb06]")  # such as "fi" as one character, which is common in PDFs

PASSAGE_CHARS = 330
LONGEST_SENTENCE = 700  # a longer one is cut between its lines, or else between words

# "... in 1938. He ..." has a sentence's end. "John F. Kennedy" and "St. Louis" have none.
SENTENCE_END = re.compile(
    r"""
    (?<=[.!?])              # after a full stop, an exclamation mark or a question mark,
    (?<!\b[A-Z]\.)          # but not after an initial
    (?<!\b[A-Z][a-z]\.)     # or a short title,
    \s+(?=[^a-z])           # comes a space, and then no lower-case letter
    | (?<=。)               # Chinese and Japanese put no space after their full stop
    """,
    re.VERBOSE,
)


def split(paragraph: str) -> list[str]:
    """Return a paragraph as passages. Each has as many whole sentences as fit PASSAGE_CHARS."""
    pieces = []
    for sentence in SENTENCE_END.split(paragraph):
        if len(sentence) > LONGEST_SENTENCE:  # such as a list of names, which has no full stops
            pieces += short_lines(sentence)
        elif sentence:
            pieces.append(" ".join(sentence.split()))
    return pack(pieces, PASSAGE_CHARS, " ")


def short_lines(text: str) -> list[str]:
    """Return the lines of a text. A very long line is cut between words."""
    lines = []
    for line in text.split("\n"):
        lines += textwrap.wrap(line, LONGEST_SENTENCE) if len(line) > LONGEST_SENTENCE else [line]
    return lines


def pack(pieces: list[str], limit: int, separator: str) -> list[str]:
    """Join pieces of text into parts of about `limit` characters. No piece is cut."""
    parts: list[str] = []
    for piece in pieces:
        if parts and len(parts[-1]) + len(piece) <= limit:
            parts[-1] += separator + piece
        else:
            parts.append(piece)
    return parts


def title_key(title: str) -> str:
    """Return the form in which titles are compared, whatever their letter case and spacing."""
    # macOS stores the é of a file name as two characters, and Word curls apostrophes.
    plain = unicodedata.normalize("NFKC", title).replace("_", " ").replace("’", "'")
    return " ".join(plain.casefold().split())


def spell_out_ligatures(text: str) -> str:
    """Return the text with each ligature as its letters. NFKC on all of it would make m² m2."""
    return LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def search_words(query: str) -> list[str]:
    """Return the query's words, less its stop words, and quoted so that none is FTS5 syntax."""
    query = spell_out_ligatures(unicodedata.normalize("NFC", query)).lower()
    query = re.sub(f"{CJK_CHARACTER.pattern}+", as_pairs, query)
    words = list(dict.fromkeys(WORD.findall(query)))
    if not words:
        return ['""']  # FTS5 refuses an empty query, but accepts an empty word
    keywords = [word for word in words if word not in STOP_WORDS] or words
    return [f'"{for_index(word)}"' for word in keywords[:MAX_QUERY_WORDS]]


def any_word_of(query: str) -> str:
    """Return the FTS5 query for the texts that have at least one of this query's words."""
    return " OR ".join(search_words(query))


def as_pairs(match: re.Match[str]) -> str:
    """Return a run of characters ABC as " AB BC "."""
    pairs = " ".join(first + second for first, second in pairwise(match[0]))
    return f" {pairs or match[0]} "


def for_index(text: str) -> str:
    """Return the text with invisible spaces around each Chinese or Japanese character."""
    return CJK_CHARACTER.sub(rf"{INVISIBLE_SPACE}\g<0>{INVISIBLE_SPACE}", text)


def from_index(stored: bytes) -> str:
    """Return a text of the index without the invisible spaces that `for_index` added."""
    return stored.decode().replace(INVISIBLE_SPACE, "")


def rank(texts: Sequence[str], query: str) -> list[int]:
    """Return the positions of the texts that share a word with the query, best first."""
    return find(texts, [any_word_of(query)])[0]


def words_held(texts: Sequence[str], words: list[str]) -> list[set[str]]:
    """Return, for each text, which of these search words it has, in any inflection."""
    held: list[set[str]] = [set() for _ in texts]
    for word, positions in zip(words, find(texts, words), strict=True):
        for position in positions:
            held[position].add(word)
    return held


def find(texts: Sequence[str], queries: list[str]) -> list[list[int]]:
    """Return, for each FTS5 query, the positions of the texts that match it, best first."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='{TOKENIZER}')")
        rows = enumerate(map(for_index, texts))
        db.executemany("INSERT INTO texts(rowid, text) VALUES (?, ?)", rows)
        search = "SELECT rowid FROM texts(?) ORDER BY rank"
        return [[position for (position,) in db.execute(search, [query])] for query in queries]

"""Finding the passages that fit a query, with SQLite's full-text search (FTS5) and BM25."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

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
CJK_CHARACTERS = re.compile("[\u3040-\u30ff\u3400-\u9fff]+")
INVISIBLE_SPACE = "\u200b"
LIGATURE = re.compile("[\ufb00-\ufb06]")  # such as "fi" as one character, which is common in PDFs


def spell_out_ligatures(text: str) -> str:
    """Return the text with each ligature as its letters. NFKC on all of it would make m² m2."""
    return LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def search_words(query: str) -> list[str]:
    """Return the query's words, less its stop words, and quoted so that none is FTS5 syntax."""
    query = spell_out_ligatures(unicodedata.normalize("NFC", query)).lower()
    query = CJK_CHARACTERS.sub(as_pairs, query)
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
    characters = match[0]
    starts = range(max(1, len(characters) - 1))
    pairs = [characters[start : start + 2] for start in starts]
    return f" {' '.join(pairs)} "


def for_index(text: str) -> str:
    """Return the text with invisible spaces around each Chinese or Japanese character."""

    def spaced(match: re.Match[str]) -> str:
        return "".join(INVISIBLE_SPACE + character + INVISIBLE_SPACE for character in match[0])

    return text if text.isascii() else CJK_CHARACTERS.sub(spaced, text)


def from_index(text: str) -> str:
    """Return the text without the invisible spaces that `for_index` added."""
    return text.replace(INVISIBLE_SPACE, "")


def rank(texts: Sequence[str], query: str) -> list[int]:
    """Return the positions of the texts that share a word with the query, best first."""
    with temporary_index(texts) as db:
        rows = db.execute("SELECT rowid FROM texts(?) ORDER BY rank", [any_word_of(query)])
        return [position for (position,) in rows]


def words_held(texts: Sequence[str], words: list[str]) -> list[set[str]]:
    """Return, for each text, which of these search words it has, in any inflection."""
    held: list[set[str]] = [set() for _ in texts]
    with temporary_index(texts) as db:
        for word in words:
            for (position,) in db.execute("SELECT rowid FROM texts(?)", [word]):
                held[position].add(word)
    return held


@contextmanager
def temporary_index(texts: Sequence[str]) -> Iterator[sqlite3.Connection]:
    """Yield a full-text index in memory. Each text's rowid is its position."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='{TOKENIZER}')")
        rows = [(position, for_index(text)) for position, text in enumerate(texts)]
        db.executemany("INSERT INTO texts(rowid, text) VALUES (?, ?)", rows)
        yield db

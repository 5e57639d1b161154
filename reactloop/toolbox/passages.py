"""Cutting a text into passages, and finding the ones that fit a query (SQLite FTS5, BM25)."""

import re
import sqlite3
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing

PASSAGE_CHARS = 330
LONGEST_SENTENCE = 700
MAX_QUERY_WORDS = 64
TOKENIZER = "porter unicode61 remove_diacritics 2"
WORD = re.compile(r"[^\W_]+")
# "... in 1938. He ..." ends a sentence; "John F. Kennedy" and "St. Louis" do not.
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)\s+(?=[^a-z])|(?<=。)")
COMMON_WORDS = frozenset(
    "a an and are as at be been by can did do does for from had has have he her his how i in is it "
    "its many me much my of on or s she that the their there they this to was we were what when "
    "where which who whom whose why with you "
    "au aux avec c ce ces cette combien d dans de des du elle en est et il j l la le les n ne où "
    "par qu quand que quel quelle quelles quels qui quoi se sont sur t un une à été était".split()
)
UNSPACED = (
    "[\u3040-\u30ff\u3400-\u9fff]"  # Chinese and Japanese are searched by pairs of characters
)
GAP = "\u200b"


def split(text: str) -> Iterator[str]:
    """Whole sentences, a few at a time, never across paragraphs."""
    for paragraph in text.split("\n\n"):
        passage = ""
        for sentence in SENTENCE_END.split(" ".join(paragraph.split())):
            too_long = len(sentence) > LONGEST_SENTENCE
            for piece in textwrap.wrap(sentence, LONGEST_SENTENCE) if too_long else [sentence]:
                if passage and len(passage) + len(piece) > PASSAGE_CHARS:
                    yield passage
                    passage = ""
                passage = f"{passage} {piece}".strip()
        if passage:
            yield passage


def search_words(query: str) -> list[str]:
    """The query's telling words, quoted so that FTS5 reads none as an operator."""
    query = re.sub(f"{UNSPACED}+", in_pairs, unicodedata.normalize("NFC", query).lower())
    words = list(dict.fromkeys(WORD.findall(query)))
    telling = [word for word in words if word not in COMMON_WORDS] or words or [""]
    return [f'"{parted(word)}"' for word in telling[:MAX_QUERY_WORDS]]


def in_pairs(run: re.Match[str]) -> str:
    return "".join(f" {run[0][at : at + 2]} " for at in range(max(1, len(run[0]) - 1)))


def parted(text: str) -> str:
    return text if text.isascii() else re.sub(UNSPACED, rf"{GAP}\g<0>{GAP}", text)


def whole(text: str) -> str:
    return text.replace(GAP, "")


def rank(texts: Sequence[str], query: str) -> list[int]:
    """The positions of the texts that share a word with the query, best first."""
    with indexed(texts) as db:
        any_word = " OR ".join(search_words(query))
        return [at for (at,) in db.execute("SELECT rowid FROM texts(?) ORDER BY rank", [any_word])]


def words_held(texts: Sequence[str], words: list[str]) -> list[set[str]]:
    """For each text, which of the words it holds, in any inflection."""
    held: list[set[str]] = [set() for _ in texts]
    with indexed(texts) as db:
        for word in words:
            for (at,) in db.execute("SELECT rowid FROM texts(?)", [word]):
                held[at].add(word)
    return held


def indexed(texts: Sequence[str]) -> closing[sqlite3.Connection]:
    db = sqlite3.connect(":memory:")
    db.execute(f"CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='{TOKENIZER}')")
    db.executemany("INSERT INTO texts(rowid, text) VALUES (?, ?)", enumerate(map(parted, texts)))
    return closing(db)

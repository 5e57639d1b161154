"""The offline library's index, built from a folder of pages or from a JSON Lines file."""

import re
import sqlite3
import sys
import threading
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from reactloop.base import settings
from reactloop.base.cached import cached_database, state_of
from reactloop.base.errors import InputError
from reactloop.base.text import encodable, printable
from reactloop.toolbox import passages
from reactloop.toolbox.library import pages

SAMPLE = Path(__file__).with_name("sample")
INDEX_VERSION = 6
SOURCE_LINE = re.compile(r"\n\nSource: (.*)\s*\Z")
indexing = threading.Lock()
opened: set[Path] = set()  # the files that an index lacks are named once in a process


def title_key(title: str) -> str:
    # macOS stores the é of a file name as two characters, and Word curls apostrophes.
    plain = unicodedata.normalize("NFKC", title).replace("_", " ").replace("’", "'")
    return " ".join(plain.casefold().split())


def subject(title: str) -> str:
    """What a text calls the page: "Mercury (planet)" is "mercury", "Reno, Nevada" is "reno"."""
    return " ".join(passages.WORD.findall(re.split(r" \(|, ", title_key(title))[0]))


def chosen_library() -> Path:
    return Path(settings.get("REACT_LIBRARY") or SAMPLE).expanduser().resolve()


def open_index(source: Path | None = None) -> sqlite3.Connection:
    if not (source := source or chosen_library()).exists():
        raise InputError(f"There is no library at {source}. Correct REACT_LIBRARY, or the path.")
    state = state_of(source)
    files = [Path(file) for file, *_ in state]
    with indexing:
        read = [row if source.is_file() or pages.is_page(row[0]) else row[0] for row in state]
        version = (INDEX_VERSION, read, pages.reads_documents())  # a log that grows changes nothing
        index = cached_database(
            "libraries", source, version, lambda db: fill_index(db, source, files)
        )
        db = sqlite3.connect(index)
        if index not in opened:
            opened.add(index)
            for (problem,) in db.execute("SELECT problem FROM unread"):
                print(printable(f"The library did not read {problem}"), file=sys.stderr)
        return db


def fill_index(db: sqlite3.Connection, source: Path, files: list[Path]) -> None:
    db.executescript(f"""
        CREATE TABLE pages(key, title, text);
        CREATE INDEX by_key ON pages(key);
        CREATE TABLE unread(problem);
        CREATE VIRTUAL TABLE passages USING fts5(
            title, text, around, place, file UNINDEXED, tokenize='{passages.TOKENIZER}');""")
    unread = []
    for path in files:
        name = encodable(path.name if path == source else path.relative_to(source).as_posix())
        try:
            for title, text in pages.pages_in(path, alone=path == source):
                db.execute("INSERT INTO pages VALUES (?, ?, ?)", [title_key(title), title, text])
                place = "" if path == source else words_of_path(name, title)
                rows = ((*row, place, name) for row in passage_rows(title, text))
                db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?)", rows)
        except InputError as problem:
            if path == source:
                raise
            unread.append(encodable(f"{name}: {problem}"))
    db.executemany("INSERT INTO unread VALUES (?)", zip(unread))
    if not db.execute("SELECT 1 FROM passages").fetchone():
        raise InputError(" ".join([f"The library {source} has no text.", *unread[:20]]))


def words_of_path(name: str, title: str) -> str:
    """Those that the title lacks: zephyr/README.md may be headed only "Overview"."""
    words, known = (passages.WORD.findall(title_key(t)) for t in (name.rpartition(".")[0], title))
    return passages.parted(" ".join(word for word in words if word not in known))


def passage_rows(title: str, text: str) -> Iterator[tuple[str, ...]]:
    for heading, paragraph in pages.paragraphs(SOURCE_LINE.sub("", text)):
        parts = list(passages.split(paragraph))
        for at, part in enumerate(parts):
            around = " ".join(parts[max(at - 1, 0) : at] + parts[at + 1 : at + 2])
            yield tuple(map(passages.parted, (title, heading + part, around)))

"""The full-text index of a folder: a SQLite file, which follows the changes to the folder."""

import os
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from reactloop.base import cached, settings, threads
from reactloop.base.errors import InputError
from reactloop.base.files import writing_to_home
from reactloop.base.text import encodable, printable
from reactloop.documents import reading
from reactloop.toolbox.passages import TOKENIZER, WORD, for_index, from_index, title_key

VERSION = 11  # raise it when the schema or the passages change, so that indexes are made again
LOCK_SECONDS = 3600  # to wait for another thread or process that is reading the same folder
SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS files(file PRIMARY KEY, stamp);
    CREATE TABLE IF NOT EXISTS pages(file, key, title, first_passage, last_passage);
    CREATE INDEX IF NOT EXISTS pages_by_key ON pages(key);
    CREATE INDEX IF NOT EXISTS pages_by_file ON pages(file);
    -- The kind of a problem is "unread", "scan" or "encoding".
    CREATE TABLE IF NOT EXISTS problems(file, kind, sentence, PRIMARY KEY (file, kind));
    CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(
        title, text, neighbours, path_words, file UNINDEXED, tokenize='{TOKENIZER}'
    );
"""
ADD_PASSAGE = """
    INSERT INTO passages(rowid, title, text, neighbours, path_words, file) VALUES (?, ?, ?, ?, ?, ?)
"""


@contextmanager
def connect(source: Path, suffix: str) -> Iterator[sqlite3.Connection]:
    """Open a SQLite file that we keep for a folder. Only its owner may read the file."""
    path = settings.folder("libraries") / f"{cached.short_hash(source)}.{VERSION}.{suffix}"
    with writing_to_home(path):
        if not path.exists():
            path.touch(0o600)
        with closing(sqlite3.connect(path, timeout=LOCK_SECONDS)) as db:
            yield db


@contextmanager
def open_index(source: Path) -> Iterator[sqlite3.Connection]:
    """Yield the up-to-date index of a folder, or of one file."""
    if not source.exists():
        raise InputError(f"There is no library at {source}. Correct REACT_LIBRARY, or the path.")
    with connect(source, "sqlite") as db:
        with threads.deadlines_paused():  # converting a PDF can take longer than a tool's timeout
            db.executescript(SCHEMA)
            update(db, source)

        db.execute("BEGIN")  # no other process changes the index while we search it
        db.text_factory = from_index
        for sentence in problems_in(db):
            print_once(source, sentence)
        yield db


@cache
def print_once(source: Path, problem: str) -> None:
    """Print a problem of a folder. Because of the cache, the same call does nothing again."""
    print(printable(problem), file=sys.stderr)


def problems_in(db: sqlite3.Connection) -> list[str]:
    """Return a sentence for each unread file, guessed encoding and file with scanned pages."""
    return [sentence for (sentence,) in db.execute("SELECT sentence FROM problems ORDER BY file")]


def update(db: sqlite3.Connection, source: Path) -> None:
    """Read the files that have changed. It is one transaction, so a failure changes nothing."""
    files = list_files(source)
    if files and files.keys() == set(db.execute("SELECT * FROM files")):
        return

    db.execute("BEGIN IMMEDIATE")  # wait for any other writer, who may do our work for us
    files = list_files(source)  # again, or we would remove a new file that the other has added
    indexed = set(db.execute("SELECT * FROM files"))
    for file, _stamp in indexed - files.keys():
        remove_file(db, file)
    for (file, stamp), path in files.items():
        if (file, stamp) not in indexed:
            db.execute("INSERT INTO files VALUES (?, ?)", [file, stamp])
            add_file(db, Path(path), file, source)
    if not db.execute("SELECT 1 FROM passages").fetchone():
        raise InputError(" ".join([f"The library {source} has no text.", *problems_in(db)[:20]]))
    db.commit()


def list_files(source: Path) -> dict[tuple[str, str], str]:
    """Return each file's path, by its name and its stamp. A new stamp means: read it again."""
    folder = str(source if source.is_dir() else source.parent)
    packages = str(reading.missing_packages())
    files = {}
    for path, modified, size in cached.state_of(source):
        file = path.removeprefix(folder).replace(os.sep, "/").lstrip("/")  # "people/leave.md"
        file = file.encode("utf-8", "backslashreplace").decode()  # it need not be valid Unicode
        files[file, f"{modified} {size} {packages}"] = path
    return files


def remove_file(db: sqlite3.Connection, file: str) -> None:
    """Remove all that the index holds of one file."""
    ranges = db.execute("SELECT first_passage, last_passage FROM pages WHERE file = ?", [file])
    db.executemany("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", ranges.fetchall())
    for table in ("pages", "problems", "files"):
        db.execute(f"DELETE FROM {table} WHERE file = ?", [file])


def add_file(db: sqlite3.Connection, path: Path, file: str, source: Path) -> None:
    """Add a file's pages, and its problems. One bad file does not stop a folder from being read."""
    problems: reading.Problems = {}
    if path == source and path.suffix.lower() not in reading.SUFFIXES:
        add_pages(db, reading.read_json_lines(path, problems), file, path_to_search="")
    else:
        try:
            page = reading.read_page(path, problems)
            add_pages(db, [page], file, "" if path == source else file.rpartition(".")[0])
        except InputError as reason:
            problems = {"unread": f"The library did not read {file}: {reason}"}
    for kind, sentence in problems.items():
        db.execute("INSERT INTO problems VALUES (?, ?, ?)", [file, kind, encodable(sentence)])


def add_pages(
    db: sqlite3.Connection, pages: Iterable[reading.Page], file: str, path_to_search: str
) -> None:
    """Add pages. Their passages get consecutive rowids, in the order of the text."""
    newest = db.execute("SELECT last_passage FROM pages ORDER BY rowid DESC LIMIT 1").fetchone()
    rowid = newest[0] if newest else 0
    for title, passages in pages:
        key = title_key(title)
        row = (file, key, title, rowid + 1, rowid + len(passages))
        db.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", row)
        # The path may say what the title does not: zephyr/README.md may be titled "Overview".
        path_words = " ".join(
            word
            for word in WORD.findall(title_key(path_to_search))
            if word not in WORD.findall(key)
        )
        for passage in passages:
            rowid += 1
            texts = (title, passage.text, passage.neighbours, path_words)
            db.execute(ADD_PASSAGE, [rowid, *map(for_index, texts), file])

"""A library's full-text index: a SQLite file, which follows the changes to the library's files."""

import sqlite3
import sys
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from reactloop.base import cached, settings, threads
from reactloop.base.errors import InputError
from reactloop.base.files import is_disk_error
from reactloop.base.notes import note
from reactloop.base.text import encodable, printable, shorten
from reactloop.toolbox.library import conversion, reading
from reactloop.toolbox.passages import TOKENIZER, WORD, for_index

SAMPLE = Path(__file__).with_name("sample")
INDEX_VERSION = 9  # raise it when the schema or the passages change, so that indexes are made again
SCHEMA = f"""
    PRAGMA user_version = {INDEX_VERSION};
    CREATE TABLE files(file PRIMARY KEY, stamp);
    CREATE TABLE pages(file, key, title, first_passage, last_passage);
    CREATE INDEX pages_by_key ON pages(key);
    CREATE INDEX pages_by_file ON pages(file);
    CREATE TABLE problems(file, kind, sentence);  -- the kind is "unread", "scan" or "encoding"
    CREATE INDEX problems_by_file ON problems(file);
    CREATE VIRTUAL TABLE passages USING fts5(
        title, text, neighbours, path_words, file UNINDEXED, tokenize='{TOKENIZER}'
    );
"""

indexing = threading.Lock()
checked_indexes: set[Path] = set()  # those whose problems have been printed
printed_problems: set[tuple[Path, str, str]] = set()  # the library, the file and the sentence


def chosen_library() -> Path:
    """Return the path of the offline library: REACT_LIBRARY, or else the sample."""
    return Path(settings.get("REACT_LIBRARY") or SAMPLE).expanduser().resolve()


def title_key(title: str) -> str:
    """Return the form in which titles are compared, whatever their letter case and spacing."""
    # macOS stores the é of a file name as two characters, and Word curls apostrophes.
    plain = unicodedata.normalize("NFKC", title).replace("_", " ").replace("’", "'")
    return " ".join(plain.casefold().split())


@contextmanager
def open_index(source: Path | None = None) -> Iterator[sqlite3.Connection]:
    """Yield the up-to-date index of a folder or a file. The default is the offline library."""
    source = source or chosen_library()
    if not source.exists():
        raise InputError(f"There is no library at {source}. Correct REACT_LIBRARY, or the path.")

    # Converting a PDF can take longer than a tool's timeout, so this time is not counted.
    with threads.deadlines_paused(), indexing:
        stamps = stamps_of(source)
        index = cached.cached_database(
            "libraries", source, (INDEX_VERSION, stamps), lambda db: fill_index(db, source, stamps)
        )
        db = connect_read_only(index)
        if index not in checked_indexes:
            checked_indexes.add(index)
            print_new_problems(db, source)
    with closing(db):
        yield db


def connect_read_only(index: Path) -> sqlite3.Connection:
    """Open an index. A plain connect() would make an empty file if the index had been deleted."""
    return sqlite3.connect(f"{index.absolute().as_uri()}?mode=ro", uri=True)


def stamps_of(source: Path) -> dict[str, str]:
    """Return, for the path of each file, a text that changes when the file must be read again."""
    is_folder = source.is_dir()
    stamps = {}
    for path, modified, size in cached.state_of(source):
        if is_folder and not reading.is_readable(path):
            stamps[path] = "not read"  # so a log file that grows changes nothing
        else:
            stamps[path] = f"{modified} {size} {conversion.is_installed()}"
    return stamps


def fill_index(db: sqlite3.Connection, source: Path, stamps: dict[str, str]) -> None:
    """Fill a new index: copy the last one, and then read only the files that have changed."""
    if not copy_last_index(db, source):
        db.executescript(SCHEMA)

    old_stamps = dict(db.execute("SELECT file, stamp FROM files"))
    folder = source if source.is_dir() else source.parent
    for path, stamp in stamps.items():
        file = file_name(path, folder)
        old_stamp = old_stamps.pop(file, None)
        if old_stamp != stamp:
            remove_file(db, file)
            db.execute("INSERT INTO files VALUES (?, ?)", [file, stamp])
            add_file(db, Path(path), file, is_whole_library=folder != source)
    for deleted_file in old_stamps:
        remove_file(db, deleted_file)

    if not db.execute("SELECT 1 FROM passages").fetchone():
        raise InputError(" ".join([f"The library {source} has no text.", *problems_in(db)[:20]]))


def file_name(path: str, folder: Path) -> str:
    """Return a file's path within its library, such as "people/leave.md"."""
    name = Path(path).relative_to(folder).as_posix()
    return name.encode("utf-8", "backslashreplace").decode()  # a name need not be valid Unicode


def copy_last_index(db: sqlite3.Connection, source: Path) -> bool:
    """Copy this library's outdated index into `db`. Return whether there was one to copy."""
    # cached_database begins the name of each copy with this hash.
    for index in settings.folder("libraries").glob(f"{cached.short_hash(source)}-*.sqlite"):
        try:
            with closing(connect_read_only(index)) as last:
                if last.execute("PRAGMA user_version").fetchone() == (INDEX_VERSION,):
                    last.backup(db)
                    return True
        except sqlite3.Error as error:
            # An index that is damaged, or that another process has just deleted, is passed over.
            if index.exists() and is_disk_error(error):
                raise
    return False


def remove_file(db: sqlite3.Connection, file: str) -> None:
    """Remove all that the index holds of one file."""
    ranges = db.execute("SELECT first_passage, last_passage FROM pages WHERE file = ?", [file])
    db.executemany("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", ranges.fetchall())
    for table in ("pages", "problems", "files"):
        db.execute(f"DELETE FROM {table} WHERE file = ?", [file])


def add_file(db: sqlite3.Connection, path: Path, file: str, is_whole_library: bool) -> None:
    """Add a file's pages, and its problems. One bad file does not stop a folder from being read."""
    problems: list[reading.Problem] = []
    try:
        if is_whole_library and not reading.is_readable(file):
            for page in reading.read_json_lines(path, problems):
                add_page(db, page, file, path_words="")
        else:
            page = reading.read_page(path, problems)
            add_page(db, page, file, "" if is_whole_library else words_of_path(file, page.title))
    except InputError as reason:
        if is_whole_library:
            raise
        problems = [("unread", f"The library did not read {file}: {reason}")]

    for kind, sentence in problems:
        db.execute("INSERT INTO problems VALUES (?, ?, ?)", [file, kind, encodable(sentence)])


def add_page(db: sqlite3.Connection, page: reading.Page, file: str, path_words: str) -> None:
    """Add a page. Its passages get consecutive rowids, in the order of the text."""
    newest = db.execute("SELECT last_passage FROM pages ORDER BY rowid DESC LIMIT 1").fetchone()
    first = newest[0] + 1 if newest else 1
    last = first + len(page.passages) - 1
    db.execute(
        "INSERT INTO pages VALUES (?, ?, ?, ?, ?)",
        [file, title_key(page.title), page.title, first, last],
    )
    for rowid, passage in enumerate(page.passages, first):
        texts = (page.title, passage.text, passage.neighbours, path_words)
        db.execute(
            "INSERT INTO passages(rowid, title, text, neighbours, path_words, file) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            [rowid, *map(for_index, texts), file],
        )


def words_of_path(file: str, title: str) -> str:
    """Return the words of a path that the title lacks. zephyr/README.md may be "Overview"."""
    path_without_suffix = file.rpartition(".")[0]
    title_words = WORD.findall(title_key(title))
    path_words = WORD.findall(title_key(path_without_suffix))
    return " ".join(word for word in path_words if word not in title_words)


def problems_in(db: sqlite3.Connection) -> list[str]:
    """Return a sentence for each unread file, guessed encoding and file with scanned pages."""
    return [sentence for (sentence,) in db.execute("SELECT sentence FROM problems ORDER BY file")]


def print_new_problems(db: sqlite3.Connection, source: Path) -> None:
    """Tell the user of each problem of a library, once in a process."""
    for file, sentence in db.execute("SELECT file, sentence FROM problems ORDER BY file"):
        if (source, file, sentence) not in printed_problems:
            printed_problems.add((source, file, sentence))
            print(printable(sentence), file=sys.stderr)


def note_problems(db: sqlite3.Connection, files_shown: Iterable[str]) -> list[str]:
    """Leave notes on the step in progress. Return the sentences about the files that it shows.

    A file or a page that was not read may hold the answer to any query, so it is always noted.
    """
    rows = db.execute("SELECT file FROM problems WHERE kind != 'encoding' ORDER BY file")
    incomplete = [file for (file,) in rows]
    if incomplete:
        names = shorten(", ".join(incomplete[:50]), 200)
        note("unread", f"files that were not read, or not in full ({len(incomplete):,}): {names}")

    sentences = []
    for file in dict.fromkeys(files_shown):
        rows = db.execute("SELECT kind, sentence FROM problems WHERE file = ?", [file])
        for kind, sentence in rows:
            note(kind, sentence)
            sentences.append(sentence)
    return sentences

"""Long-term memory: texts and their vectors in one SQLite file, recalled by similarity."""

import hashlib
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from filelock import FileLock

from reactloop.base import settings
from reactloop.base.errors import InputError, missing_extra
from reactloop.base.files import writing_to_home
from reactloop.base.notes import announce
from reactloop.base.text import NOTHING_FOUND, encodable, shorten
from reactloop.memory import chroma
from reactloop.models import vectors

VERSION = 3  # of the file's format. Versions 1 and 2 were folders, which chroma.py reads
MAX_HINTS = 3
LEAST_SIMILARITY = 0.5  # the same question on another subject still scores about 0.7
MAX_ENTRY_CHARS = 20_000
HINT_CHARS = 400
LOCK_SECONDS = 60

PRAGMAS = """
    PRAGMA secure_delete = ON;   -- a deleted text is overwritten with zeros
    PRAGMA synchronous = EXTRA;  -- a commit outlasts a power cut,
    PRAGMA fullfsync = ON;       -- also on macOS
"""
SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS entries(
        text,
        session,  -- the hash of its name, or "" for an entry that every session can recall
        added,
        vector,
        PRIMARY KEY (text, session)
    );
    PRAGMA user_version = {VERSION};
"""


class Memory:
    """Entries that outlive a conversation and its process.

    `scope` keeps one subject's entries, such as one database's, apart from all others.
    """

    def __init__(self, scope: str = "default") -> None:
        if not vectors.is_installed():
            raise InputError(f"Memory needs onnxruntime and tokenizers. {missing_extra('memory')}")
        vectors.load()
        self.file = settings.folder("memory", keep=True) / f"{hashed(scope)}.sqlite"

    def add(self, text: str, session: str | None = None) -> None:
        """Save an entry for one session. With no session, every session can recall it."""
        text = encodable(settings.without_keys(text.strip()))
        if not 0 < len(text) <= MAX_ENTRY_CHARS:
            raise InputError(f"An entry takes 1 to {MAX_ENTRY_CHARS:,} characters.")
        row = (text, session_key(session), time.time(), vectors.embed(text))
        with self.database() as db:
            db.execute("REPLACE INTO entries VALUES (?, ?, ?, ?)", row)

    def entries(self) -> list[str]:
        """Return the entries of all sessions, the oldest first."""
        with self.database() as db:
            return [text for (text,) in db.execute("SELECT text FROM entries ORDER BY added")]

    def similar(self, text: str, session: str | None = "default") -> list[str]:
        """Return the entries that are most like a text, among those that this session may see."""
        with self.database() as db:
            query = "SELECT text, vector FROM entries WHERE session IN ('', ?)"
            visible = dict(db.execute(query, [session_key(session)]))
        return vectors.Collection(visible).nearest(text, MAX_HINTS, LEAST_SIMILARITY)

    def forget(self, *texts: str) -> None:
        """Delete the entries that have these texts, in every session. No file keeps a copy."""
        with self.database() as db:
            for text in texts:
                db.execute("DELETE FROM entries WHERE text = ?", [encodable(text.strip())])
            db.commit()
            db.execute("VACUUM")  # when SQLite moves a row, it may leave a copy in unused room

    def recall(self, question: str, session: str | None) -> list[str]:
        """Return short hints for an agent's question. If the memory fails, there are none."""
        with errors_as_note("recall"):
            return [shorten(entry, HINT_CHARS) for entry in self.similar(question, session)]
        return []

    def remember(self, question: str, answer: str, session: str | None) -> None:
        """Save an agent's answer for its session, unless it says that nothing was found."""
        if session is not None and not NOTHING_FOUND.search(answer):
            with errors_as_note("save"):
                self.add(f"Q: {shorten(question, 5000)} A: {shorten(answer, 10_000)}", session)

    @contextmanager
    def database(self) -> Iterator[sqlite3.Connection]:
        """Open the file, and commit afterwards. SQLite makes several writers take turns."""
        try:
            with (
                writing_to_home(self.file),
                closing(sqlite3.connect(self.file, timeout=LOCK_SECONDS)) as db,
            ):
                db.executescript(PRAGMAS)
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    raise InputError(f"{self.file} is of a later format. Upgrade reactloop.")
                if version < VERSION:  # the file is new
                    self.file.chmod(0o600)
                    db.executescript(SCHEMA)
                self.import_earlier_version(db)
                yield db
                db.commit()
        except sqlite3.Error as error:
            raise InputError(
                f"Cannot use the memory {self.file}: {error}. If it is damaged, move it away."
            ) from None

    def import_earlier_version(self, db: sqlite3.Connection) -> None:
        """Take over the entries of a folder of version 1 or 2, and only then delete that folder.

        After a crash at any point, the next use of the memory does it again, and finishes it.
        """
        folder = self.file.with_suffix("")
        if not chroma.databases(folder):
            return
        with FileLock(f"{folder}.lock"):  # the earlier releases take this lock too
            entries = chroma.entries(folder)
            embedded = vectors.embed_all([text for text, _session, _added in entries])
            for entry, vector in zip(entries, embedded, strict=True):
                db.execute("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)", [*entry, vector])
            db.commit()
            chroma.delete(folder)


@contextmanager
def errors_as_note(action: str) -> Iterator[None]:
    """Turn any error into a note. A full disk or a damaged memory must not cost an answer."""
    try:
        yield
    except Exception as error:
        announce("memory_error", f"could not {action}: {shorten(str(error), 300)}")


def session_key(session: str | None) -> str:
    """Return what the file stores for a session."""
    return "" if session is None else hashed(session)


def hashed(text: object) -> str:
    """Return a short name for a text, which is safe as a file name and does not show the text."""
    return hashlib.sha256(str(text).encode("utf-8", "replace")).hexdigest()[:24]

"""Long-term memory: entries in an embedded Chroma database, recalled by similarity."""

import hashlib
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from filelock import FileLock

from reactloop.base import settings
from reactloop.base.errors import InputError, missing_extra
from reactloop.base.files import retry_if_refused
from reactloop.base.notes import announce
from reactloop.base.text import NOTHING_FOUND, encodable, shorten
from reactloop.memory.index_files import erase_unused_room
from reactloop.models import vectors

Collection = Any  # a chromadb.Collection. Chroma is optional, and slow to import

VERSION = 2  # since version 2, an entry may belong to one session
MAX_HINTS = 3
LEAST_SIMILARITY = 0.5  # the same question on another subject still scores about 0.7
MAX_ENTRY_CHARS = 20_000
HINT_CHARS = 400
HASH_CHARS = 24
LOCK_SECONDS = 60
BATCH_ENTRIES = 1000  # Chroma takes about 5,000 entries at once


class Memory:
    """Entries that outlive a conversation and its process.

    `scope` keeps one subject's entries, such as one database's, apart from all others.
    """

    def __init__(self, scope: str = "default") -> None:
        if not find_spec("chromadb") or not vectors.is_installed():
            raise InputError(missing_extra("memory"))
        vectors.load()
        self.folder = settings.folder("memory", keep=True) / hashed(scope)
        self.lock = FileLock(f"{self.folder}.lock", timeout=LOCK_SECONDS, mode=0o600)

    def add(self, text: str, session: str | None = None) -> None:
        """Save an entry for one session. With no session, every session can recall it."""
        text = encodable(settings.without_keys(text.strip()))
        if not 0 < len(text) <= MAX_ENTRY_CHARS:
            raise InputError(f"An entry takes 1 to {MAX_ENTRY_CHARS:,} characters.")
        entry_id = hashed(text)
        details: dict[str, object] = {"added": time.time()}
        if session is not None:
            entry_id += hashed(session)
            details |= {"private": True, "session": hashed(session)}
        vector = vectors.embed(text)
        with self.collection() as collection:
            collection.upsert(
                ids=[entry_id], embeddings=[vector], metadatas=[details], documents=[text]
            )

    def entries(self) -> list[str]:
        """Return the entries of all sessions, the oldest first."""
        with self.collection() as collection:
            found = collection.get()
        times = [details["added"] for details in found["metadatas"]]
        return [text for _, text in sorted(zip(times, found["documents"], strict=True))]

    def similar(self, text: str, session: str | None = "default") -> list[str]:
        """Return the entries that are most like a text, among those that this session may see."""
        visible: dict[str, object] = {"private": {"$ne": True}}
        if session is not None:
            visible = {"$or": [visible, {"session": hashed(session)}]}
        vector = vectors.embed(text)
        with self.collection() as collection:
            found = collection.query([vector], n_results=MAX_HINTS, where=visible)
        nearest = zip(found["documents"][0], found["distances"][0], strict=True)
        return [entry for entry, distance in nearest if 1 - distance >= LEAST_SIMILARITY]

    def forget(self, *texts: str) -> None:
        """Delete the entries that have these texts, in every session.

        Chroma keeps a deleted text in its log. So the other entries are copied to a new database,
        which then replaces the old one.
        """
        forgotten = {hashed(text) for text in texts} | {hashed(text.strip()) for text in texts}
        columns = ["embeddings", "metadatas", "documents"]
        draft = self.folder.with_suffix(".draft")
        with self.lock:
            with self.collection() as collection:
                found = collection.get(include=columns)
            kept_rows = [
                row
                for row, entry_id in enumerate(found["ids"])
                if entry_id[:HASH_CHARS] not in forgotten
            ]
            with open_database(draft) as collection:
                for start in range(0, len(kept_rows), BATCH_ENTRIES):
                    rows = kept_rows[start : start + BATCH_ENTRIES]
                    batch = {name: [found[name][row] for row in rows] for name in ["ids", *columns]}
                    collection.add(**batch)
            # Chroma closes its files a moment late, and until then Windows will not move them.
            retry_if_refused(lambda: draft.rename(self.folder.with_suffix(".whole")))
            self.finish_replacing()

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
    def collection(self) -> Iterator[Collection]:
        """Open the database under a lock, since embedded Chroma serves one process at a time."""
        with self.lock:
            self.finish_replacing()
            with open_database(self.folder) as collection:
                yield collection

    def finish_replacing(self) -> None:
        """Put the new database that `forget` made in place of the old one, also after a crash.

        The new database is named ".draft" while it is written, and ".whole" once it is complete.
        """
        whole = self.folder.with_suffix(".whole")
        if whole.exists():
            if self.folder.exists():
                retry_if_refused(lambda: shutil.rmtree(self.folder))
            retry_if_refused(lambda: whole.rename(self.folder))
        shutil.rmtree(self.folder.with_suffix(".draft"), ignore_errors=True)


@contextmanager
def open_database(folder: Path) -> Iterator[Collection]:
    """Yield the entries in a folder's database. Afterwards, close its files to other users."""
    import chromadb

    client: Any = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
    try:
        details = {"hnsw:space": "cosine", "version": VERSION}
        collection = client.get_or_create_collection(
            "entries", metadata=details, embedding_function=None
        )
        if collection.metadata["version"] > VERSION:
            raise InputError(f"The memory in {folder} is of a later format. Upgrade reactloop.")
        yield collection
    finally:
        client.close()
        erase_unused_room(folder)
    for path in folder.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)


@contextmanager
def errors_as_note(action: str) -> Iterator[None]:
    """Turn any error into a note. A full disk or a damaged memory must not cost an answer."""
    try:
        yield
    except Exception as error:
        announce("memory_error", f"could not {action}: {shorten(str(error), 200)}")


def hashed(text: object) -> str:
    """Return a short name for a text, which is safe as a file name and does not show the text."""
    return hashlib.sha256(str(text).encode("utf-8", "replace")).hexdigest()[:HASH_CHARS]

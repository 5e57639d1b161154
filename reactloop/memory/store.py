"""Long-term memory: entries in an embedded Chroma database, recalled by similarity."""

import hashlib
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from filelock import FileLock

from reactloop.base import settings
from reactloop.base.errors import InputError, missing_extra
from reactloop.base.notes import announce
from reactloop.base.text import NOTHING_FOUND, encodable, shorten
from reactloop.models import vectors

VERSION = 2  # in which an entry may belong to one session
HINTS = 3
LEAST_SIMILARITY = 0.5  # the same question on another subject still scores about 0.7
MAX_ENTRY_CHARS = 20_000
HINT_CHARS = 400
LOCK_SECONDS = 60
BATCH = 1000  # Chroma takes about 5,000 entries at once


class Memory:
    """`scope` keeps one subject's entries, such as one database's, apart from all others."""

    def __init__(self, scope: str = "default") -> None:
        if not find_spec("chromadb") or not vectors.is_installed():
            raise InputError(missing_extra("memory"))
        vectors.load()
        self.folder = settings.folder("memory", keep=True) / hashed(scope)
        self.lock = FileLock(f"{self.folder}.lock", timeout=LOCK_SECONDS, mode=0o600)

    @contextmanager
    def collection(self) -> Iterator[Any]:
        """Embedded Chroma serves one process, so each use opens it afresh under a lock."""
        with self.lock:
            self.settle()
            with opened(self.folder) as entries:
                yield entries

    def settle(self) -> None:
        """Put a whole new database in the place of the old, also if a crash came in between."""
        if (whole := self.folder.with_suffix(".whole")).exists():
            if self.folder.exists():
                shutil.rmtree(self.folder)
            whole.rename(self.folder)
        shutil.rmtree(self.folder.with_suffix(".draft"), ignore_errors=True)

    def add(self, text: str, session: str | None = None) -> None:
        """With no session, the entry reaches every one."""
        text = encodable(settings.without_keys(text.strip()))
        if not 0 < len(text) <= MAX_ENTRY_CHARS:
            raise InputError(f"An entry takes 1 to {MAX_ENTRY_CHARS:,} characters.")
        vector = vectors.embed(text)
        with self.collection() as entries:
            owner = {} if session is None else {"private": True, "session": hashed(session)}
            name = hashed(text) + str(owner.get("session", ""))
            entries.upsert([name], [vector], [{"added": time.time(), **owner}], [text])

    def entries(self) -> list[str]:
        """The oldest first."""
        with self.collection() as entries:
            found = entries.get()
        added = [details["added"] for details in found["metadatas"]]
        return [text for _, text in sorted(zip(added, found["documents"], strict=True))]

    def forget(self, *texts: str) -> None:
        """Chroma keeps a deleted text in its log, so the other entries move to a new database."""
        names = {hashed(text) for text in texts} | {hashed(text.strip()) for text in texts}
        parts = ("ids", "embeddings", "metadatas", "documents")
        with self.lock:
            with self.collection() as entries:
                found = entries.get(include=list(parts[1:]))
            kept = [at for at, name in enumerate(found["ids"]) if name[:24] not in names]
            with opened(draft := self.folder.with_suffix(".draft")) as entries:
                for start in range(0, len(kept), BATCH):
                    batch = kept[start : start + BATCH]
                    entries.add(**{part: [found[part][at] for at in batch] for part in parts})
            draft.rename(self.folder.with_suffix(".whole"))
            self.settle()

    def similar(self, text: str, session: str | None = "default") -> list[str]:
        vector = vectors.embed(text)
        with self.collection() as entries:
            mine: Any = {"private": {"$ne": True}}
            if session is not None:
                mine = {"$or": [mine, {"session": hashed(session)}]}
            found = entries.query([vector], n_results=HINTS, where=mine)
        scored = zip(found["documents"][0], found["distances"][0], strict=True)
        return [entry for entry, distance in scored if 1 - distance >= LEAST_SIMILARITY]

    def recall(self, question: str, session: str | None) -> list[str]:
        with optional("recall"):
            return [shorten(entry, HINT_CHARS) for entry in self.similar(question, session)]
        return []

    def remember(self, question: str, answer: str, session: str | None) -> None:
        if session is not None and not NOTHING_FOUND.search(answer):
            with optional("save"):
                self.add(f"Q: {shorten(question, 5000)} A: {shorten(answer, 10_000)}", session)


@contextmanager
def opened(folder: Path) -> Iterator[Any]:
    import chromadb

    client: Any = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
    with closing(client):
        details = {"hnsw:space": "cosine", "version": VERSION}
        entries = client.get_or_create_collection(
            "entries", metadata=details, embedding_function=None
        )
        if entries.metadata["version"] > VERSION:
            raise InputError(f"The memory in {folder} is of a later format. Upgrade reactloop.")
        yield entries
    for path in folder.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)


@contextmanager
def optional(doing: str) -> Iterator[None]:
    """A full disk or a damaged memory must not cost the user an answer."""
    try:
        yield
    except Exception as error:
        announce("memory_error", f"could not {doing}: {shorten(str(error), 200)}")


def hashed(text: object) -> str:
    return hashlib.sha256(str(text).encode("utf-8", "replace")).hexdigest()[:24]

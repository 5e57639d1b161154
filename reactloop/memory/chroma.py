"""Reading a memory of version 1 or 2: a folder that Chroma wrote. Chroma itself is not needed."""

import json
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from reactloop.base.errors import InputError

INDEX_FOLDERS = "????????-????-????-????-????????????"  # each is named by a UUID
DELETION = 3  # the number of this operation in Chroma's log
FIELDS = """
    SELECT embedding_id, key, coalesce(string_value, float_value, int_value)
    FROM embeddings JOIN embedding_metadata USING (id)
"""
LOG = "SELECT id, operation, metadata FROM embeddings_queue ORDER BY seq_id"


def databases(folder: Path) -> list[Path]:
    """Return the SQLite files of a memory's folder. The last one is the one that counts.

    To forget an entry, version 2 wrote a new folder ".draft", renamed it ".whole" when it was
    complete, and then put it in place. A crash may have left either.
    """
    files = [folder.with_suffix(suffix) / "chroma.sqlite3" for suffix in (".draft", "", ".whole")]
    return [file for file in files if file.exists()]


def entries(folder: Path) -> list[tuple[str, str, float]]:
    """Return the text, the session and the time of each entry."""
    files = databases(folder)
    if not files:  # another process has just imported them
        return []
    try:
        with closing(sqlite3.connect(files[-1])) as db:
            records = read_records(db)
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot read the memory {files[-1]}: {error}. If it is damaged, move it away."
        ) from None
    return [
        (record["chroma:document"], record.get("session", ""), record["added"])
        for record in records.values()
    ]


def read_records(db: sqlite3.Connection) -> dict[str, dict[str, Any]]:
    """Return the fields of each entry, by its id.

    Chroma writes a change to its log first, and to its tables later. After a crash, the latest
    changes may be in the log alone. To play a change again does no harm.
    """
    records: dict[str, dict[str, Any]] = defaultdict(dict)
    for entry_id, key, value in db.execute(FIELDS):
        records[entry_id][key] = value
    for entry_id, operation, fields in db.execute(LOG):
        if operation == DELETION:
            records.pop(entry_id, None)
        else:
            records[entry_id].update(json.loads(fields))
    return records


def delete(folder: Path) -> None:
    """Delete what Chroma wrote. The database that counts goes last, so a crash loses nothing."""
    for file in databases(folder):
        for index in file.parent.glob(INDEX_FOLDERS):
            shutil.rmtree(index)
        file.unlink()
        with suppress(OSError):  # the folder stays if someone has put other files into it
            file.parent.rmdir()

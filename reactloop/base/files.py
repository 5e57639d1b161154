"""Reading the files that people save, and writing ours so that a crash loses nothing."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.notes import announce
from reactloop.base.text import printable

MAX_FILE_BYTES = 200_000_000
# Each further candidate spoils Western files: with cp1250, a list of prices in £ has them in Ł.
ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-32 cp1251 cp1252 cp1253 cp1254 gb18030 cp932 big5hkscs cp949"
).split()
REFUSAL_RETRIES = 20
REFUSAL_PAUSE_SECONDS = 0.1
SQLITE_DISK_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")


def check_size(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    """Raise InputError if the file is missing, or has more than `limit` bytes."""
    try:
        size = path.stat().st_size
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if size > limit:
        raise InputError(f"{path} is over {limit / 10**6:g} MB. Shorten it, or split it up.")


def read_text(
    path: Path, limit: int = MAX_FILE_BYTES, on_guess: Callable[[str], None] | None = None
) -> str:
    """Return the text of a file from Notepad, Word, Excel or macOS, with plain line ends.

    If the file is not Unicode, its encoding is a guess. A sentence that names the file and the
    guess then goes to `on_guess`, or by default to the user.
    """
    import chardet  # slow to import, and many runs read no file

    check_size(path, limit)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    found = chardet.detect(data, max_bytes=limit, include_encodings=ENCODINGS, prefer_superset=True)
    encoding = found["encoding"] or "utf-8"
    text = data.decode(encoding, "replace")
    if "\0" in text or text.startswith("{\\rtf"):
        raise InputError(f"{path} is not plain text. Save it as plain text or CSV, in UTF-8.")

    is_unicode = (found["encoding"] or "").lower().startswith("utf")
    if not is_unicode and not text.isascii():
        report = on_guess or announce_guess
        report(
            f"{path.name} was read as {encoding}, which is a guess. "
            "If letters look wrong, save it as UTF-8."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


@cache
def announce_guess(sentence: str) -> None:
    """Tell the user of a guessed encoding, but only once: prompt.md is read on every call."""
    announce("encoding", printable(sentence))


def make_folder(path: Path) -> int:
    """Make a folder and its missing parents, and return its permissions.

    A new folder is no more open to other users than the folder that holds it.
    """
    if not path.is_dir():
        parent_permissions = make_folder(path.parent)
        path.mkdir(parent_permissions | 0o700, exist_ok=True)
    return path.stat().st_mode & 0o777


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield the path of a draft, which takes the place of `path` only once it is whole."""
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.part")
    # The draft is no more open to other users than its folder, or than the file that it replaces.
    permissions = make_folder(path.absolute().parent) & 0o666
    if path.exists():
        permissions &= path.stat().st_mode
    draft.touch(permissions | 0o600)
    try:
        yield draft
        # Windows refuses while the file is open, and a virus scanner may close it a moment late.
        for _ in range(REFUSAL_RETRIES):
            with suppress(PermissionError):
                draft.replace(path)
                return
            time.sleep(REFUSAL_PAUSE_SECONDS)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    """Write a text file, whole or not at all. Raise InputError if that is not possible."""
    try:
        with replacing(path) as draft:
            draft.write_text(text, encoding, errors="backslashreplace")
    except OSError as error:
        advice = "Choose another place."
        if isinstance(error, PermissionError):
            advice = "If it is open in a program such as Excel, close it. Or choose another place."
        raise InputError(f"Cannot write {path}: {error.strerror}. {advice}") from None


def is_disk_error(error: Exception) -> bool:
    """Return whether SQLite failed because its disk is full or cannot be written to."""
    return getattr(error, "sqlite_errorname", "").startswith(SQLITE_DISK_ERRORS)


@contextmanager
def writing_to_home(place: Path | str = "REACT_HOME") -> Iterator[None]:
    """Turn the errors of a full or read-only disk into one plain InputError.

    Put it around code that writes to `place`, a file or folder under REACT_HOME.
    """
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        if not isinstance(error, OSError) and not is_disk_error(error):
            raise
        raise InputError(
            f"Cannot write to {place}: {getattr(error, 'strerror', None) or error}. If the disk is "
            "full, free some space. Or set REACT_HOME to a folder you can write to."
        ) from None

"""Reading the files that people save, and writing ours so that a crash loses nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reactloop.base.errors import InputError

MAX_FILE_BYTES = 200_000_000
# Each further candidate spoils Western files: with cp1250, a list of prices in £ has them in Ł.
ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-32 cp1251 cp1252 cp1253 cp1254 gb18030 cp932 big5hkscs cp949"
).split()


def check_size(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path} is over {limit / 10**6:g} MB. Shorten it, or split it up.")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a file from Notepad, Word, Excel or macOS, with plain line ends."""
    return text_and_encoding(path, limit)[0]


def text_and_encoding(path: Path, limit: int = MAX_FILE_BYTES) -> tuple[str, str]:
    import chardet

    check_size(path, limit)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    found = chardet.detect(data, max_bytes=limit, include_encodings=ENCODINGS, prefer_superset=True)
    text = data.decode(encoding := found["encoding"] or "utf-8", "replace")
    if "\0" in text or text.startswith("{\\rtf"):
        raise InputError(f"{path} is not plain text. Save it as plain text or CSV, in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n"), encoding


def make_folder(path: Path) -> int:
    """It is no more open to others than the folder that holds it. Returns its permissions."""
    if not path.is_dir():
        path.mkdir(make_folder(path.parent) | 0o700, exist_ok=True)
    return path.stat().st_mode & 0o777


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path. The draft takes the place of `path` only once it is whole."""
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.part")
    allowed = make_folder(path.absolute().parent) & (
        path.stat().st_mode if path.exists() else 0o666
    )
    draft.touch(allowed & 0o666 | 0o600)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    try:
        with replacing(path) as draft:
            draft.write_text(text, encoding, errors="backslashreplace")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None

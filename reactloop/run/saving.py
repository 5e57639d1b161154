"""A saved run's file: JSON that names its format and version, and holds no key."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.base.files import read_text, write_text

FORMAT = "reactloop-run"
VERSION = 2


def plain(data: dict[str, Any]) -> dict[str, Any]:
    """Return a run's data as its file holds it: only JSON's types, a version, and no API key."""
    whole = {"format": FORMAT, "version": VERSION, **data}
    text = json.dumps(whole, ensure_ascii=False, default=str)
    return dict(json.loads(settings.without_keys(text)))


def check_target(path: Path) -> None:
    """Raise InputError if saving a run at this path would overwrite anything but a saved run."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file's name to save the run as.")
    if path.exists() and path.stat().st_size:
        try:
            with reading_run(path):
                pass
        except InputError:
            raise InputError(f"{path} exists, and is no saved run. Choose another name.") from None


def write_run(path: Path, data: dict[str, Any]) -> None:
    """Write a run's data to its file."""
    check_target(path)
    write_text(path, json.dumps(plain(data), ensure_ascii=False, indent=1) + "\n")


@contextmanager
def reading_run(path: Path) -> Iterator[dict[str, Any]]:
    """Yield a saved run's data. An error that damaged data causes in the block is explained too."""
    text = read_text(path)
    try:
        data = json.loads(text)
        if data["format"] != FORMAT:
            raise KeyError("format")
        if data["version"] <= VERSION:
            yield data
            return
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, SyntaxError):
        raise InputError(
            f"{path} is not a saved run, or is damaged. Make one with --save."
        ) from None
    raise InputError(f"{path} has format {data['version']}, not {VERSION}. Upgrade reactloop.")


def difference(before: list[Any], after: list[Any]) -> dict[str, Any]:
    """Return how many items of `before` are kept in `after`, and the items that follow them.

    Each request repeats the one before it, so the file holds only what is new.
    """
    kept = 0
    for old, new in zip(before, after, strict=False):
        if old != new:
            break
        kept += 1
    return {"kept": kept, "added": after[kept:]}


def restored(before: list[Any], change: dict[str, Any]) -> list[Any]:
    """Undo `difference`: return the list that it was given as `after`."""
    return [*before[: change["kept"]], *change["added"]]

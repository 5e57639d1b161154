"""A saved run's file: JSON that names its format and version, and holds no key."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.base.files import read_text, write_text

FORMAT, VERSION = "reactloop-run", 2


def plain(data: dict[str, Any]) -> dict[str, Any]:
    whole = {"format": FORMAT, "version": VERSION, **data}
    text = json.dumps(whole, ensure_ascii=False, default=str)
    return dict(json.loads(settings.without_keys(text)))


def check_target(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file's name to save the run as.")
    if path.exists() and path.stat().st_size:
        try:
            with reading_run(path):
                pass
        except InputError:
            raise InputError(f"{path} exists, and is no saved run. Choose another name.") from None


def write_run(path: Path, data: dict[str, Any]) -> None:
    check_target(path)
    write_text(path, json.dumps(plain(data), ensure_ascii=False, indent=1) + "\n")


@contextmanager
def reading_run(path: Path) -> Iterator[dict[str, Any]]:
    text = read_text(path)
    try:
        data = json.loads(text)
        if data["format"] != FORMAT:
            raise KeyError("format")
        if data["version"] <= VERSION:
            yield data
            return
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{path} is not a saved run, or is damaged. Make one with --save."
        ) from None
    raise InputError(f"{path} has format {data['version']}, not {VERSION}. Upgrade reactloop.")


def difference(before: list[Any], after: list[Any]) -> dict[str, Any]:
    """Each request repeats the one before, so the file holds only what is new."""
    pairs = enumerate(zip(before, after, strict=False))
    kept = next((at for at, (old, new) in pairs if old != new), min(len(before), len(after)))
    return {"kept": kept, "added": after[kept:]}

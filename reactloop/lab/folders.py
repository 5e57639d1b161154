"""An evaluation's folder. It holds evaluation.json, and a folder `runs` with each saved run."""

import hashlib
import json
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.base.files import read_text, write_text

FORMAT = "reactloop-evaluation"
VERSION = 2
Fingerprint = dict[str, str]  # see fingerprints.py. evaluation.json calls it "setup"


def digest(value: object) -> str:
    """Return a short hash of any value that JSON can hold."""
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:12]


def read_record(folder: Path) -> dict[str, Any] | None:
    """Return the contents of the folder's evaluation.json, or None if there is no such file."""
    path = folder / "evaluation.json"
    if not path.exists():
        return None
    try:
        record: dict[str, Any] = json.loads(read_text(path))
        if record["format"] == FORMAT and record["version"] <= VERSION and record["setup"]:
            return record
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(
        f"{path} is damaged, or from a later reactloop. Upgrade, or choose another folder."
    )


def write_record(
    folder: Path, fingerprint: Fingerprint, summary: dict[str, Any] | None = None
) -> None:
    """Write evaluation.json. It has no summary until the evaluation has ended."""
    record = {"format": FORMAT, "version": VERSION, "setup": fingerprint, "summary": summary}
    text = json.dumps(record, ensure_ascii=False, indent=1)
    write_text(folder / "evaluation.json", settings.without_keys(text))


def own_folder(resume: bool, *work: object) -> Path:
    """Choose a folder under REACT_HOME, named after the work, for a user who gave no `out`.

    With `resume` it is the last folder of the same work, unless that work was finished.
    """
    try:
        parent = settings.folder("evaluations", keep=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {error.filename}: {error.strerror}. "
            "Set REACT_HOME to a folder that you can write to."
        ) from None
    name = digest(work)
    used = 0
    while (parent / f"{name}-{used + 1}").exists():
        used += 1
    last = parent / f"{name}-{used}"
    if resume and used and not (last / "finished").exists():
        return last
    return parent / f"{name}-{used + 1}"


def finish(folder: Path) -> None:
    """Mark the work as finished, so that `own_folder` does not offer its folder again."""
    write_text(folder / "finished", "")


def check_free(folder: Path, resume: bool) -> None:
    """Refuse a folder in which something would be overwritten, unless its work is resumed."""
    has_runs = any(folder.glob("runs/*.json")) or any(folder.glob("*/runs/*.json"))
    if (folder / "report.html").exists() and not has_runs:
        raise InputError(f"{folder} has a report.html of yours. Choose a new folder for --out.")
    if has_runs and not resume:
        raise InputError(
            f"{folder} holds results. Choose a new folder for `out`; or pass resume=True to go on "
            "from them, if nothing that the agent or its tools use has changed."
        )


def check_fingerprint(folder: Path, fingerprint: Fingerprint) -> None:
    """Refuse a folder that holds the runs of another setup. They must not be counted together."""
    record = read_record(folder)
    earlier = record["setup"] if record else {}
    if earlier == fingerprint or not any(folder.glob("runs/*.json")):
        return
    if earlier.keys() == fingerprint.keys():
        cause = " and ".join(part for part in fingerprint if earlier[part] != fingerprint[part])
    else:
        cause = "release"
    raise InputError(f"{folder} holds results for another {cause}. Choose a new folder for --out.")


def claim(folder: Path, fingerprint: Fingerprint) -> None:
    """Record which setup the folder's runs belong to, before the first run is saved."""
    check_fingerprint(folder, fingerprint)
    record = read_record(folder)
    if record is None or record["setup"] != fingerprint:
        write_record(folder, fingerprint)

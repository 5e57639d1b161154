"""An evaluation's folder. It holds evaluation.json, report.html, and each run in `runs`."""

import json
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.cached import short_hash
from reactloop.base.errors import InputError
from reactloop.base.files import read_text, write_text, writing_to_home
from reactloop.lab.fingerprints import Fingerprint

FORMAT = "reactloop-evaluation"
VERSION = 2
FINISHED = "finished"  # an empty file, which says that no run is left to make


def read_record(folder: Path) -> dict[str, Any]:
    """Return the contents of the folder's evaluation.json, or {} if there is no such file."""
    path = folder / "evaluation.json"
    if not path.exists():
        return {}
    try:
        record: dict[str, Any] = json.loads(read_text(path))
        if record["format"] == FORMAT and record["version"] <= VERSION and record["setup"]:
            return record
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(
        f"{path} is damaged, or from a later reactloop. Upgrade, or choose another folder."
    )


def write_record(folder: Path, fingerprint: Fingerprint, **contents: object) -> None:
    """Write evaluation.json."""
    record = {"format": FORMAT, "version": VERSION, "setup": fingerprint, **contents}
    text = json.dumps(record, ensure_ascii=False, indent=1)
    write_text(folder / "evaluation.json", settings.without_keys(text))


def own_folder(resume: bool, work: object) -> Path:
    """Choose a folder under REACT_HOME, named after the work, for a user who gave no `out`.

    With `resume` it is the last folder of the same work, unless that work was finished.
    """
    with writing_to_home():
        parent = settings.folder("evaluations", keep=True)
    name = short_hash(work)
    used = 0
    while (parent / f"{name}-{used + 1}").exists():
        used += 1
    last = parent / f"{name}-{used}"
    if resume and used and not (last / FINISHED).exists():
        return last
    return parent / f"{name}-{used + 1}"


def has_runs(folder: Path) -> bool:
    """Return whether the folder holds saved runs, of one side or of several."""
    return any(folder.glob("runs/*.json")) or any(folder.glob("*/runs/*.json"))


def check_free(folder: Path, resume: bool) -> None:
    """Refuse a folder in which something would be overwritten, unless its work is resumed."""
    if (folder / "report.html").exists() and not has_runs(folder):
        raise InputError(f"{folder} has a report.html of yours. Choose a new folder for --out.")
    if has_runs(folder) and not resume:
        raise InputError(
            f"{folder} holds results. Choose a new folder for `out`; or pass resume=True to go on "
            "from them, if nothing that the agent or its tools use has changed."
        )


def check_setup(folder: Path, fingerprint: Fingerprint) -> None:
    """Refuse a folder that holds the runs of another setup. They must not be counted together."""
    earlier = read_record(folder).get("setup", {})
    changed = [part for part in fingerprint if earlier.get(part) != fingerprint[part]]
    if changed and has_runs(folder):
        # Earlier releases made other hashes, so that nearly every part seems to have changed.
        cause = "setup or release" if len(changed) > 3 else " and ".join(changed)
        raise InputError(
            f"{folder} holds results for another {cause}. Choose a new folder for --out."
        )

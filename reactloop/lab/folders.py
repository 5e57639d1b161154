"""An evaluation's folder: evaluation.json, and runs/ with one saved run for each question."""

import hashlib
import json
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.base.files import read_text, write_text

FORMAT, VERSION = "reactloop-evaluation", 2


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:12]


def read_record(folder: Path) -> dict[str, Any] | None:
    path = folder / "evaluation.json"
    if not path.exists():
        return None
    try:
        data: dict[str, Any] = json.loads(read_text(path))
        if data["format"] == FORMAT and data["version"] <= VERSION and data["setup"]:
            return data
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(
        f"{path} is damaged, or from a later reactloop. Upgrade, or choose another folder."
    )


def write_record(
    folder: Path, setup: dict[str, Any], summary: dict[str, Any] | None = None
) -> None:
    data = {"format": FORMAT, "version": VERSION, "setup": setup, "summary": summary}
    write_text(
        folder / "evaluation.json",
        settings.without_keys(json.dumps(data, ensure_ascii=False, indent=1)),
    )


def own_folder(resume: bool, *work: Any) -> Path:
    """With no `out`: the folder of the same work if that is to be resumed, or else a new one."""
    candidates = (
        settings.folder("evaluations", keep=True) / f"{digest(work)}-{n}" for n in count(1)
    )
    taken = list(takewhile(Path.exists, candidates))
    if resume and taken and not (taken[-1] / "finished").exists():
        return taken[-1]
    return settings.folder("evaluations", keep=True) / f"{digest(work)}-{len(taken) + 1}"


def finish(folder: Path) -> None:
    write_text(folder / "finished", "")


def check_free(folder: Path, resume: bool) -> None:
    """Nothing is overwritten, but for the report of the work that is being resumed."""
    has_runs = any(folder.glob("runs/*.json")) or any(folder.glob("*/runs/*.json"))
    if (folder / "report.html").exists() and not has_runs:
        raise InputError(f"{folder} has a report.html of yours. Choose a new folder for --out.")
    if has_runs and not resume:
        raise InputError(
            f"{folder} holds results. Choose a new folder for `out`; or pass resume=True to go on "
            "from them, if nothing that the agent or its tools use has changed."
        )


def claim(folder: Path, setup: dict[str, Any]) -> None:
    """Runs of two different setups must never be counted together."""
    record = read_record(folder) or {"setup": {}}
    if any(folder.glob("runs/*.json")) and record["setup"] != setup:
        changed = [part for part, value in setup.items() if record["setup"].get(part) != value]
        cause = " and ".join(changed) if record["setup"].keys() == setup.keys() else "release"
        raise InputError(
            f"{folder} holds results for another {cause}. Choose a new folder for --out."
        )
    if record["setup"] != setup:
        write_record(folder, setup)

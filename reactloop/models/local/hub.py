"""Files from the Hugging Face hub. Its own client throws away a download that was interrupted."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

import requests

from reactloop.base import https, retry, settings
from reactloop.base.errors import ModelError
from reactloop.base.progress import progress_bar

SECONDS = (10, 300)  # to connect, and to wait for data
PATIENCE = 900  # seconds. The hub's rate limits hold for five minutes
NO_WHOLE_MODEL = ("mmproj", "imatrix", "-of-", "mtp-", "eagle3-", "dflash-", "dspark-")


@dataclass(frozen=True)
class File:
    repo: str
    commit: str  # a branch could change under us
    name: str
    size: int = 0  # 0 and "": not known, so not checked
    sha256: str = ""


class Refused(ModelError):
    """The hub answers, and will not give this file."""


def get(repo: str, path: str, start: int = 0) -> requests.Response:
    hub = settings.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    ask = partial(https.send, "GET", f"{hub}/{path}", stream=True, timeout=SECONDS)
    token = settings.get("HF_TOKEN")  # requests drops it on leaving this host
    response = ask(headers=headers | ({"Authorization": f"Bearer {token}"} if token else {}))
    if token and response.status_code == 401:  # a stale token is refused on public files too
        response.close()
        response = ask(headers=headers)
    if response.status_code in (401, 403, 404, 451):
        response.close()
        if response.headers.get("X-Error-Code") == "GatedRepo":
            raise Refused(
                f"{repo} is gated. Accept its terms at https://huggingface.co/{repo}, "
                "then set HF_TOKEN to a token of your account."
            )
        raise Refused(
            f"The hub refuses {repo} (HTTP {response.status_code}). "
            "Check the name in REACT_MODEL. If the model is private, set HF_TOKEN to a valid token."
        )
    if response.status_code != 416:  # which says that nothing follows `start`
        response.raise_for_status()
    return response


def published_gguf(repo: str) -> File:
    """A repository's Q4_K_M file, else its Q8_0, else its smallest."""
    ask = partial(get, repo, f"api/models/{repo}?blobs=true")
    listing = retry.retrying(ask, "the hub", attempts=5, patience=PATIENCE).json()
    files = [
        File(repo, listing.get("sha", "main"), name, f.get("size", 0), lfs.get("sha256", ""))
        for f in listing.get("siblings", [])
        for name, lfs in [(f["rfilename"], f.get("lfs") or {})]
        if name.endswith(".gguf") and not any(s in name for s in NO_WHOLE_MODEL)
    ]
    if not files:
        raise ModelError(f"{repo} has no single-file GGUF. Set REACT_MODEL to one that has.")
    return min(
        files, key=lambda f: ("q4_k_m" not in f.name.lower(), "q8_0" not in f.name.lower(), f.size)
    )


def part_of(file: File, folder: Path) -> Path:
    """Named after the commit, so that the halves of two versions are never joined."""
    return folder / f"{quote(file.commit, safe='')}-{quote(file.name, safe='')}"


def bytes_held(file: File, folder: Path) -> int:
    return part.stat().st_size if (part := part_of(file, folder)).exists() else 0


def download(file: File, folder: Path) -> Path:
    """Fetch what `folder` lacks of the file, and check the whole."""
    folder.mkdir(exist_ok=True)
    part = part_of(file, folder)
    is_whole, attempt = 0 < file.size <= bytes_held(file, folder), partial(fetch_rest, file, part)
    while not is_whole:
        is_whole = retry.retrying(attempt, "the download", attempts=5, patience=PATIENCE)
    with part.open("rb") as data:
        sha256 = hashlib.file_digest(data, "sha256").hexdigest()
    if file.sha256 not in ("", sha256) or file.size not in (0, part.stat().st_size):
        part.unlink()
        raise ModelError(
            f"The download of {file.name} has the wrong size or checksum, so it was deleted. "
            "Run again; if it recurs, check HF_ENDPOINT and your proxy."
        )
    return part


def fetch_rest(file: File, part: Path) -> bool:
    """False if the line dropped after more had come. Only an attempt that gains nothing fails."""
    start = bytes_held(file, part.parent)
    with get(file.repo, f"{file.repo}/resolve/{file.commit}/{quote(file.name)}", start) as response:
        if response.status_code == 416:
            return True
        held = 0 if response.status_code == 206 else start  # a 200 is the whole file again
        with part.open("ab") as out, progress_bar("Downloading") as show:
            try:
                for chunk in response.iter_content(1 << 16):
                    out.write(chunk[held:])
                    held = max(0, held - len(chunk))
                    show(out.tell(), file.size or None)
                    if 0 < file.size < out.tell():
                        break  # more than was promised: `download` refuses it
            except requests.RequestException:
                if out.tell() > start:
                    return False
                raise
    if held:
        raise ModelError(
            f"Something else came in place of {file.name}, such as a network's login page. "
            "Log in, and run again: the download resumes."
        )
    return True

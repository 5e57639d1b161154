"""Downloading files from the Hugging Face hub.

The hub's own client is not used, because it throws away a download that was interrupted.
"""

import hashlib
from functools import partial
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

import requests

from reactloop.base import https, retry, settings
from reactloop.base.errors import ModelError
from reactloop.base.progress import progress_bar
from reactloop.models.local.pinned import File

TIMEOUTS = (10, 300)  # seconds to connect, and seconds to wait for data
PATIENCE = 900  # seconds to keep trying. The hub's rate limits hold for five minutes
CHUNK_BYTES = 65_536
REFUSALS = (401, 403, 404, 451)
# A GGUF file with one of these in its name is only a part of a model, or an add-on.
PARTIAL_MODEL_MARKS = ("mmproj", "imatrix", "-of-", "mtp-", "eagle3-", "dflash-", "dspark-")


class Refused(ModelError):
    """The hub answers, but it will not give this file."""


class Gated(Refused):
    """The hub gives this file only to those who have accepted its terms."""


def get(repo: str, path: str, start: int = 0) -> requests.Response:
    """Ask the hub for a path, from the byte `start` on, and return the open response."""
    hub = settings.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    send = partial(https.send, "GET", f"{hub}/{path}", stream=True, timeout=TIMEOUTS)
    headers = {"Accept-Encoding": "identity"}
    if start:
        headers["Range"] = f"bytes={start}-"

    token = settings.get("HF_TOKEN")
    if token:
        # requests drops this header when it is redirected to another host.
        response = send(headers=headers | {"Authorization": f"Bearer {token}"})
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            # An expired token is refused even for a public file, so try without it.
            response.close()
            response = send(headers=headers)
    else:
        response = send(headers=headers)

    if response.status_code in REFUSALS:
        response.close()
        if response.headers.get("X-Error-Code") == "GatedRepo":
            raise Gated(
                f"{repo} is gated. Accept its terms at https://huggingface.co/{repo}, "
                "then set HF_TOKEN to a token of your account."
            )
        raise Refused(f"The hub refuses {repo} (HTTP {response.status_code}).")
    if not has_nothing_more(response):
        response.raise_for_status()
    return response


def has_nothing_more(response: requests.Response) -> bool:
    """Return whether the hub says that the file ends before the byte that we asked for."""
    return response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE


def published_gguf(repo: str) -> File:
    """Choose a repository's GGUF file: Q4_K_M, else Q8_0, else the smallest."""
    ask = partial(get, repo, f"api/models/{repo}?blobs=true")
    listing = retry.retrying(ask, "the hub", attempts=5, patience=PATIENCE).json()
    files = []
    for entry in listing.get("siblings", []):
        name = entry["rfilename"]
        if name.endswith(".gguf") and not any(mark in name for mark in PARTIAL_MODEL_MARKS):
            sha256 = (entry.get("lfs") or {}).get("sha256", "")
            files.append(File(repo, listing.get("sha", "main"), name, entry.get("size", 0), sha256))
    if not files:
        raise ModelError(f"{repo} has no single-file GGUF. Set REACT_MODEL to one that has.")

    for quantisation in ("q4_k_m", "q8_0"):
        preferred = [file for file in files if quantisation in file.name.lower()]
        if preferred:
            return min(preferred, key=lambda file: file.size)
    return min(files, key=lambda file: file.size)


def download_path(file: File, folder: Path) -> Path:
    """Return the path that a file is downloaded to.

    The commit is in its name, so that the halves of two versions are never joined.
    """
    return folder / f"{quote(file.commit, safe='')}-{quote(file.name, safe='')}"


def bytes_downloaded(file: File, folder: Path) -> int:
    """Return how much of a file the folder holds already."""
    path = download_path(file, folder)
    return path.stat().st_size if path.exists() else 0


def download(file: File, folder: Path) -> Path:
    """Fetch what the folder lacks of a file, check the whole, and return its path."""
    folder.mkdir(exist_ok=True)
    path = download_path(file, folder)
    is_whole = 0 < file.size <= bytes_downloaded(file, folder)
    while not is_whole:
        is_whole = retry.retrying(
            lambda: fetch_rest(file, folder), "the download", attempts=5, patience=PATIENCE
        )

    with path.open("rb") as data:
        sha256 = hashlib.file_digest(data, "sha256").hexdigest()
    has_wrong_checksum = file.sha256 and file.sha256 != sha256
    has_wrong_size = file.size and file.size != path.stat().st_size
    if has_wrong_checksum or has_wrong_size:
        path.unlink()
        raise ModelError(
            f"The download of {file.name} has the wrong size or checksum, so it was deleted. "
            "Run again. If it happens again, check HF_ENDPOINT and your proxy."
        )
    return path


def fetch_rest(file: File, folder: Path) -> bool:
    """Append the missing bytes to a download. Return whether the end of the file was reached.

    If the connection drops after some bytes have come, the result is False and not an error,
    so that a bad line does not use up the retries while it makes progress.
    """
    start = bytes_downloaded(file, folder)
    with get(file.repo, f"{file.repo}/resolve/{file.commit}/{quote(file.name)}", start) as response:
        if has_nothing_more(response):
            return True
        # A server that knows no ranges sends the whole file again.
        to_skip = 0 if response.status_code == HTTPStatus.PARTIAL_CONTENT else start
        with download_path(file, folder).open("ab") as out, progress_bar("Downloading") as show:
            try:
                for chunk in response.iter_content(CHUNK_BYTES):
                    out.write(chunk[to_skip:])
                    to_skip = max(0, to_skip - len(chunk))
                    show(out.tell(), file.size or None)
                    if 0 < file.size < out.tell():
                        break  # this is more than was promised, and `download` will refuse it
            except requests.RequestException:
                if out.tell() > start:
                    return False
                raise
    if to_skip:
        raise ModelError(
            f"Something else came in place of {file.name}, such as a network's login page. "
            "Log in, and run again: the download resumes."
        )
    return True

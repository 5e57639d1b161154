"""Downloading files from the Hugging Face hub.

The hub's own client is not used, because it throws away a download that was interrupted.
"""

import hashlib
from functools import partial
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote, urlsplit

import requests

from reactloop.base import https, retry, settings
from reactloop.base.errors import ModelError
from reactloop.base.notes import announce
from reactloop.base.progress import Show, progress_bar
from reactloop.models.local.pinned import File

TIMEOUTS = (10, 25)  # seconds to connect, and seconds to wait for data
CHUNK_BYTES = 65_536
REFUSALS = (401, 403, 404, 451)
# A GGUF file with one of these in its name is only a part of a model, or an add-on.
PARTIAL_MODEL_MARKS = ("mmproj", "imatrix", "-of-", "mtp-", "eagle3-", "dflash-", "dspark-")

# The hub's rate limits hold for five minutes.
retrying = partial(retry.retrying, who="the download", attempts=5, patience=900)


class Refused(ModelError):
    """The hub itself answers, but it will not give this file."""


def access() -> settings.Access:
    """Return the address of the hub or of its mirror, and the token that was set with it."""
    return settings.access("HF_ENDPOINT", "https://huggingface.co", "HF_TOKEN")


def get(repo: str, path: str, start: int = 0) -> requests.Response:
    """Ask the hub for a path, from the byte `start` on, and return the open response."""
    hub, token, token_advice = access()
    send = partial(https.send, "GET", f"{hub}/{path}", stream=True, timeout=TIMEOUTS)
    headers = {"Accept-Encoding": "identity"}
    if start:
        headers["Range"] = f"bytes={start}-"
    # requests drops the token when it is redirected to another host.
    authorization = {"Authorization": f"Bearer {token}"} if token else {}
    response = send(headers=headers | authorization)
    if token and response.status_code == HTTPStatus.UNAUTHORIZED:
        response = send(headers=headers)  # an expired token is refused even for a public file

    status = response.status_code
    if status not in REFUSALS:
        response.raise_for_status()
        return response
    host = host_of(response)
    if response.history and not response.url.startswith(f"{hub}/"):
        raise ModelError(
            f"The hub sends the download of {repo} to {host}, which answers HTTP {status}. "
            "Your network's filter may block that host. Ask for it to be allowed, or run again "
            "on another network: the download resumes."
        )
    if response.headers.get("X-Error-Code") == "GatedRepo":
        raise ModelError(
            f"{repo} is gated. Accept its terms at https://huggingface.co/{repo}. "
            f"It also needs a token of your account: {token_advice}"
        )
    raise Refused(f"{host} refuses {repo} (HTTP {status}).")


def host_of(response: requests.Response) -> str:
    """Return the host that answered, after any redirect, and without a mirror's password."""
    return urlsplit(response.url).netloc.rpartition("@")[2]


def published_gguf(repo: str) -> File:
    """Choose a repository's GGUF file: Q4_K_M, else Q8_0, else the smallest."""
    listing = retrying(lambda: get(repo, f"api/models/{repo}?blobs=true")).json()
    files = []
    for entry in listing.get("siblings", []):
        name = entry["rfilename"]
        if name.endswith(".gguf") and not any(mark in name for mark in PARTIAL_MODEL_MARKS):
            sha256 = (entry.get("lfs") or {}).get("sha256", "")
            files.append(File(repo, listing.get("sha", "main"), name, entry.get("size", 0), sha256))
    for quantisation in ("q4_k_m", "q8_0", ""):
        preferred = [file for file in files if quantisation in file.name.lower()]
        if preferred:
            return min(preferred, key=lambda file: file.size)
    raise ModelError(f"{repo} has no single-file GGUF. Set REACT_MODEL to one that has.")


def download_path(file: File, folder: Path) -> Path:
    """Return the path that a file is downloaded to.

    The commit is in its name, so that the halves of two versions are never joined.
    """
    return folder / quote(f"{file.commit}-{file.name}", safe="")


def bytes_downloaded(file: File, folder: Path) -> int:
    """Return how much of a file the folder holds already."""
    path = download_path(file, folder)
    return path.stat().st_size if path.exists() else 0


def download(file: File, folder: Path, is_long: bool = False) -> Path:
    """Fetch what the folder lacks of a file, check the whole, and return its path."""
    folder.mkdir(exist_ok=True)
    path = download_path(file, folder)
    if not file.size:
        path.unlink(missing_ok=True)  # without its size, nobody can tell whether it is whole
    is_whole = 0 < file.size <= bytes_downloaded(file, folder)
    with progress_bar(f"Downloading {file.name}", is_long) as show:
        while not is_whole:
            is_whole = retrying(lambda: fetch_rest(file, folder, show))

    with path.open("rb") as data:
        sha256 = hashlib.file_digest(data, "sha256").hexdigest()
    if file.sha256 not in ("", sha256):
        path.unlink()
        raise ModelError(
            f"The download of {file.name} has the wrong checksum, so it was deleted. "
            "Run again. If it happens again, check HF_ENDPOINT and your proxy."
        )
    return path


def fetch_rest(file: File, folder: Path, show: Show) -> bool:
    """Append the missing bytes to a download. Return whether the end of the file was reached.

    If the connection drops after some bytes have come, the result is False and not an error,
    so that a bad line does not use up the retries while it makes progress.
    """
    start = bytes_downloaded(file, folder)
    response = get(file.repo, f"{file.repo}/resolve/{file.commit}/{quote(file.name)}", start)
    # A server that knows no ranges sends the whole file again.
    to_skip = 0 if response.status_code == HTTPStatus.PARTIAL_CONTENT else start
    with response, download_path(file, folder).open("ab") as out:
        try:
            for chunk in response.iter_content(CHUNK_BYTES):
                out.write(chunk[to_skip:])
                to_skip = max(0, to_skip - len(chunk))
                show(out.tell(), file.size or None)
                if 0 < file.size < out.tell():
                    break
        except requests.RequestException:
            if out.tell() == start:
                raise
            announce("retry", "the download stalled or broke off; resuming it")
            return False
        if file.size not in (0, out.tell()):
            out.truncate(start)
            raise ModelError(
                f"{host_of(response)} sent something else in place of {file.name}, such as your "
                "network's login page or its filter's notice. Log in, or try another network, "
                "and run again: the download resumes."
            )
    return True

"""Finding the embedded model's GGUF file: on disk, or downloaded once."""

import shutil
import sys
from pathlib import Path

from filelock import FileLock, Timeout

from reactloop.base import retry, settings
from reactloop.base.errors import ModelError
from reactloop.base.files import replacing
from reactloop.base.text import shorten
from reactloop.models.local import hub, pinned

USE_A_KEY = "To use a hosted model instead, set OPENAI_API_KEY or REACT_MODEL (see .env.example)."


def file_of(repo: str) -> Path:
    return settings.folder("models") / f"{repo.replace('/', '--')}.gguf"


def find(source: str) -> Path:
    """`source` is FILE.gguf or OWNER/REPO."""
    if source.lower().endswith(".gguf"):
        if not (path := Path(source).expanduser()).is_file():
            raise ModelError(
                f"There is no model file {source}. Correct REACT_MODEL=local:FILE.gguf."
            )
        return path
    try:
        if not (target := file_of(source)).exists():
            fetch_once(source, target)
    except (OSError, ValueError) as error:  # those of requests among them
        cure = "Check the network and the free space in REACT_HOME"
        if "CERTIFICATE_VERIFY_FAILED" in str(error) or "SSL_CERT_FILE" in str(error):
            cure = "The hub's certificate is not trusted: set SSL_CERT_FILE to your proxy's"
        elif retry.status_of(error) == 429:
            cure = "The hub limits your address: wait, or set HF_TOKEN"
        cause = shorten(settings.without_keys(str(error)), 160)
        raise ModelError(
            f"Cannot fetch the model {source}: {cause}. {cure}, then run again: "
            f"the download resumes. {USE_A_KEY}"
        ) from None
    return target


def fetch_once(repo: str, target: Path) -> None:
    lock = FileLock(f"{target}.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        say("Another run is fetching the model. Waiting for it.")
        lock.acquire()
    try:
        if not target.exists():
            for abandoned in target.parent.glob(f"{target.name}.*.part"):
                abandoned.unlink()
            fetch(repo, target)
    finally:
        lock.release()


def fetch(repo: str, target: Path) -> None:
    """An interrupted download stays in its folder, and the next run takes it from there."""
    folder, weights = target.with_suffix(".download"), pinned.WEIGHTS.get(repo)
    say(f"The embedded model is not here yet. {USE_A_KEY}")
    ready = pinned.READY.get(repo) if weights else hub.published_gguf(repo)
    if ready:
        try:
            download([ready], folder)[0].replace(target)
        except hub.Refused:
            if not weights:
                raise
            say(f"The hub refuses the ready file, so the weights of {repo} will be converted.")
    if weights and not target.exists():
        from reactloop.models.local.convert import convert

        parts = download(weights.files, folder, weights.converted_bytes)
        say(f"Converting it for llama.cpp. This takes {weights.wait}, once.")
        with replacing(target) as draft:
            named = {file.name: part for file, part in zip(weights.files, parts, strict=True)}
            convert(named, draft, weights.quantisation)
    shutil.rmtree(folder)


def download(files: list[hub.File], folder: Path, more_bytes: int = 0) -> list[Path]:
    size = sum(file.size for file in files)
    needed = size + more_bytes - sum(hub.bytes_held(file, folder) for file in files)
    room = f"{needed / 1e9:.1f} GB of free disk space in {folder.parent}"
    if shutil.disk_usage(folder.parent).free < needed:
        raise ModelError(
            f"The model needs {room}. Free some, or set REACT_HOME to another disk. {USE_A_KEY}"
        )
    say(f"First use: downloading {files[0].repo}, {size / 1e9:.1f} GB. It needs {room}.")
    return [hub.download(file, folder) for file in files]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)

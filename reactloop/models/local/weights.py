"""Finding the embedded model's GGUF file: it is on disk, or it is downloaded once."""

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


def is_file_name(source: str) -> bool:
    """Return whether a model is named as FILE.gguf, and not as OWNER/REPO."""
    return source.lower().endswith(".gguf")


def file_of(source: str) -> Path:
    """Return the path of FILE.gguf, or the path at which the model of OWNER/REPO is kept."""
    if is_file_name(source):
        return Path(source).expanduser()
    return settings.folder("models") / f"{source.replace('/', '--')}.gguf"


def find(source: str) -> Path:
    """Return the GGUF file for FILE.gguf or OWNER/REPO. Download it if it is not here yet."""
    target = file_of(source)
    if target.is_file():
        return target
    if is_file_name(source):
        problem = f"There is no model file {source}. Correct REACT_MODEL=local:FILE.gguf."
        raise ModelError(settings.with_origins(problem))
    try:
        fetch_once(source, target)
    except (OSError, hub.Refused) as error:  # the errors of requests are OSErrors
        cause = shorten(settings.without_keys(str(error)), 160).rstrip(".")
        advice = settings.with_origins(advice_for(error, source))
        raise ModelError(
            f"Cannot fetch the model {source}: {cause}. {advice} {USE_A_KEY}"
        ) from None
    return target


def advice_for(error: Exception, repo: str) -> str:
    """Return what the user can do about a failed download."""
    if isinstance(error, hub.Refused) and repo in pinned.WEIGHTS:  # its name is surely right
        return "Your network may block the hub. Try another network, or a mirror in HF_ENDPOINT."
    if isinstance(error, hub.Refused):
        return f"Check the name in REACT_MODEL. If the model is private: {hub.access().key_advice}"
    if "CERTIFICATE_VERIFY_FAILED" in str(error) or "SSL_CERT_FILE" in str(error):
        return (
            "The hub's certificate is not trusted: set SSL_CERT_FILE to your proxy's certificate."
        )
    if retry.status_of(error) == 429:
        return "The hub limits requests from your address: wait, or set HF_TOKEN."
    return (
        "Check the network, the free disk space, and HF_ENDPOINT if you have set it. "
        "Then run again: the download resumes."
    )


def fetch_once(repo: str, target: Path) -> None:
    """Fetch a model under a lock, so that two runs that start together download it once."""
    lock = FileLock(f"{target}.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        say("Another run is fetching the model. Waiting for it.")
        lock.acquire()
    try:
        if not target.exists():
            fetch(repo, target)
    finally:
        lock.release()


def fetch(repo: str, target: Path) -> None:
    """Download a ready GGUF file, or else download the publisher's weights and convert them.

    An interrupted download stays in its folder, and the next run goes on from there.
    """
    folder = target.with_suffix(".download")
    weights = pinned.WEIGHTS.get(repo)
    say(f"The embedded model is not here yet. {USE_A_KEY}")
    ready = pinned.READY.get(repo) if weights else hub.published_gguf(repo)
    if ready:
        try:
            download([ready], folder)[ready.name].replace(target)
        except hub.Refused:
            if not weights:
                raise
            say(f"The hub refuses the ready file, so the weights of {repo} will be converted.")
    if weights and not target.exists():
        from reactloop.models.local.convert import convert

        for abandoned in target.parent.glob(f"{target.name}.*.part"):  # by a run that was killed
            abandoned.unlink()
        paths = download(weights.files, folder, weights.converted_bytes)
        say("Converting it for llama.cpp. This happens once, and may take a few minutes.")
        with replacing(target) as draft:
            convert(paths, draft, weights.quantisation)
    shutil.rmtree(folder)


def download(files: list[pinned.File], folder: Path, extra_bytes: int = 0) -> dict[str, Path]:
    """Download files if the disk has room for them and `extra_bytes`. Return the paths by name."""
    size = sum(file.size for file in files)
    needed = size + extra_bytes - sum(hub.bytes_downloaded(file, folder) for file in files)
    room = f"{needed / 1e9:.1f} GB of free disk space in {folder.parent}"
    if shutil.disk_usage(folder.parent).free < needed:
        raise ModelError(
            f"The model needs {room}. Free some, or set REACT_HOME to another disk. {USE_A_KEY}"
        )
    say(f"First use: downloading {files[0].repo}, {size / 1e9:.1f} GB. It needs {room}.")
    return {file.name: hub.download(file, folder, is_long=True) for file in files}


def say(text: str) -> None:
    """Print a line to stderr at once, since a long wait follows it."""
    print(text, file=sys.stderr, flush=True)

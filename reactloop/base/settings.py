"""The one place that reads the environment and the `.env` file."""

import io
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from reactloop.base.errors import InputError
from reactloop.base.files import read_text, writing_to_home

VERSION = "0.3.0"
QUOTES = "\"'“”‘’«» \t\r\n\u00a0"  # Word and TextEdit curl the quotes around a value
OUR_SETTING = re.compile(r"REACT_|_API_KEY|_BASE_URL|_CONTEXT_LENGTH|HF_", re.IGNORECASE)
MAX_DOTENV_BYTES = 1_000_000
ON = ("1", "true", "yes", "on")
OFF = ("0", "false", "no", "off")

# Local servers take any key, so people type "anything", "not-needed", "EMPTY" or "12345678".
PLACEHOLDER = re.compile(r"(?!sk-)[A-Za-z][a-z]*(?:[- ][A-Za-z][a-z]*)*|[A-Z]+|\d+")
SHORTEST_KEY = 8
LONGEST_PLACEHOLDER = 19


def get(name: str, default: str = "") -> str:
    """Return a setting from the environment, or else from `.env` in the working folder."""
    from_file = dotenv().get(name, "")
    return os.environ.get(name, from_file).strip(QUOTES) or default


def dotenv() -> dict[str, str]:
    """Return the settings in `.env`. The file is read again only when it has changed."""
    if not os.path.isfile(".env"):
        return {}
    path = os.path.abspath(".env")
    return read_dotenv(path, os.stat(path).st_mtime_ns)


@lru_cache(maxsize=1)
def read_dotenv(path: str, modified: int) -> dict[str, str]:
    """Read a `.env` file. `modified` is not used here: it makes the cache miss after an edit."""
    from dotenv import dotenv_values

    # Between quotes, python-dotenv would read the \n of C:\notes as a line break. No setting
    # needs that, so the backslashes are hidden from it.
    text = read_text(Path(path), MAX_DOTENV_BYTES).replace("\\", "\0")
    check_dotenv(text, path)
    values = dotenv_values(stream=io.StringIO(text))
    return {name.upper(): (value or "").replace("\0", "\\") for name, value in values.items()}


def check_dotenv(text: str, path: str) -> None:
    """Refuse a line of ours that python-dotenv would skip, since that line may hold the key."""
    from dotenv.parser import parse_stream

    for line in parse_stream(io.StringIO(text)):
        written = line.original.string
        if not OUR_SETTING.search(written):  # the file may serve other programs too
            continue
        is_broken = line.error
        if line.key:
            is_broken = line.value is None or "\n" in line.value
            is_broken = is_broken or not re.fullmatch(r"\w+", line.key)
        if is_broken:
            empty_lines = written.removesuffix(written.lstrip()).count("\n")  # those before it
            raise InputError(
                f"{path}, line {line.original.line + empty_lines}: write it as NAME=value, with "
                "nothing before the name, and close any quote."
            )


def number(name: str, default: float) -> float:
    """Return a setting that must be a number above 0."""
    value = get(name, str(default))
    if not re.fullmatch(r"\d{1,9}(\.\d+)?", value) or float(value) == 0:
        raise InputError(f"{name} is {value!r}. Set it to a number above 0, such as {default}.")
    return float(value)


def offline() -> bool:
    """Return whether the tools stay off the web. With a user's own library, that is the default."""
    value = get("REACT_OFFLINE", "1" if get("REACT_LIBRARY") else "0")
    if value.lower() not in ON + OFF:
        raise InputError(f"REACT_OFFLINE is {value!r}. Set it to 1 to stay offline, or to 0.")
    return value.lower() in ON


def folder(name: str, *, keep: bool = False) -> Path:
    """Return one of our folders, and make it if it is missing.

    Pass `keep` for data that cannot be made again, so that it stays out of the system's cache.
    """
    default = platformdirs.user_data_dir if keep else platformdirs.user_cache_dir
    path = Path(get("REACT_HOME") or default("reactloop", appauthor=False)).expanduser() / name
    with writing_to_home(path):
        path.mkdir(0o700, parents=True, exist_ok=True)
    with suppress(OSError):  # a USB stick has no permissions
        path.chmod(0o700)  # for its owner alone, also if it was there already
    return path.resolve()


def shared() -> dict[str, str]:
    """Return the settings for a server that we start, so that it stays offline if we are."""
    return {name: get(name) for name in [*os.environ, *dotenv()] if name.startswith("REACT_")}


# API keys


def keys() -> list[str]:
    """Return every API key that is set, the longest first."""
    found = set()
    for source in (os.environ, dotenv()):
        for name in source:
            if name.endswith("_API_KEY") or name == "HF_TOKEN":
                found.add(source[name].strip(QUOTES))
    return sorted(filter(looks_like_a_key, found), key=len, reverse=True)


def looks_like_a_key(value: str) -> bool:
    """Return False for a placeholder, which is no secret and may be a word of a question."""
    if len(value) > LONGEST_PLACEHOLDER:
        return True
    return len(value) >= SHORTEST_KEY and not PLACEHOLDER.fullmatch(value)


def without_keys(text: str, known: list[str] | None = None) -> str:
    """Replace each API key in the text with [key]. `known` saves looking the keys up again."""
    if known is None:
        known = keys()
    for key in known:
        text = text.replace(key, "[key]")
    return text


# Proxies


def is_loopback(url: str) -> bool:
    """Return whether an address is on this machine, which a school's proxy cannot reach."""
    host = urlsplit(url).hostname or ""
    return bool(re.fullmatch(r"(.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|::1", host))


def proxies(url: str) -> dict[str, str]:
    """Return the `proxies` option for the requests package. An empty address means no proxy."""
    if is_loopback(url):
        return {"http": "", "https": "", "all": ""}
    return {}

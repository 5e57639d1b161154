"""The one place that reads the environment and the `.env` file."""

import io
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from dotenv import dotenv_values
from dotenv.parser import parse_stream

from reactloop.base.errors import InputError
from reactloop.base.files import read_text

VERSION = "0.2.0"
QUOTES = "\"'“”‘’«» \t\r\n\u00a0"  # Word and TextEdit curl the quotes around a value
KEY_NAME = re.compile(r".*_API_KEY|HF_TOKEN")
OURS = re.compile(r"REACT_|_API_KEY|_BASE_URL|_CONTEXT_LENGTH|HF_", re.IGNORECASE)
MAX_DOTENV_BYTES = 1_000_000
ON, OFF = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
SHORTEST_KEY = 8  # shorter ones, such as "ollama", are placeholders and also ordinary words


def get(name: str, default: str = "") -> str:
    """A setting from the environment, else from `.env` in the working folder."""
    return os.environ.get(name, dotenv().get(name, "")).strip(QUOTES) or default


def dotenv() -> dict[str, str]:
    path = os.path.abspath(".env")
    return read_dotenv(path, os.stat(path).st_mtime_ns) if os.path.isfile(path) else {}


@lru_cache(maxsize=1)
def read_dotenv(path: str, modified: int) -> dict[str, str]:
    """A line that python-dotenv would pass over may hold the key, so it is refused."""
    # Between quotes it would read the \n of C:\notes as a line break. No setting needs that.
    text = read_text(Path(path), MAX_DOTENV_BYTES).replace("\\", "\0")
    for line in parse_stream(io.StringIO(text)):
        ours = bool(OURS.search(line.original.string))  # the file may serve other programs too
        broken = line.key and (
            line.value is None or "\n" in line.value or not re.fullmatch(r"\w+", line.key)
        )
        if ours and (line.error or broken):
            blank = re.match(r"\s*", line.original.string)[0].count("\n")  # type: ignore[index]
            raise InputError(
                f"{path}, line {line.original.line + blank}: write it as NAME=value, with "
                "nothing before the name, and close any quote."
            )
    values = dotenv_values(stream=io.StringIO(text))
    return {name.upper(): (value or "").replace("\0", "\\") for name, value in values.items()}


def number(name: str, default: float) -> float:
    value = get(name, str(default))
    if not re.fullmatch(r"\d{1,9}(\.\d+)?", value) or not float(value):
        raise InputError(f"{name} is {value!r}. Set it to a number above 0, such as {default}.")
    return float(value)


def offline() -> bool:
    """Whether the tools keep to the library. They do if it is the user's own, unless told."""
    value = get("REACT_OFFLINE", "1" if get("REACT_LIBRARY") else "0")
    if value.lower() not in ON + OFF:
        raise InputError(f"REACT_OFFLINE is {value!r}. Set it to 1 to stay offline, or to 0.")
    return value.lower() in ON


def folder(name: str, *, keep: bool = False) -> Path:
    """One of our folders. What cannot be made again (`keep`) stays out of the system's cache."""
    default = platformdirs.user_data_dir if keep else platformdirs.user_cache_dir
    path = Path(get("REACT_HOME") or default("reactloop", appauthor=False)).expanduser() / name
    path.mkdir(0o700, parents=True, exist_ok=True)
    with suppress(OSError):  # a USB stick has no permissions
        path.chmod(0o700)  # for its owner alone, also if it was there already
    return path.resolve()


def keys() -> list[str]:
    """Every API key that is set, the longest first."""
    values = [os.environ[name] for name in os.environ if KEY_NAME.fullmatch(name)]
    values += [value for name, value in dotenv().items() if KEY_NAME.fullmatch(name)]
    stripped = {value.strip(QUOTES) for value in values}
    return sorted((key for key in stripped if len(key) >= SHORTEST_KEY), key=len, reverse=True)


def without_keys(text: str, known: list[str] | None = None) -> str:
    for key in keys() if known is None else known:
        text = text.replace(key, "[key]")
    return text


def shared() -> dict[str, str]:
    """What a server that we start should know, so that it stays offline if we are. No keys."""
    return {name: get(name) for name in [*os.environ, *dotenv()] if name.startswith("REACT_")}


def is_loopback(url: str) -> bool:
    """A school's proxy cannot reach this machine, so such an address goes direct."""
    host = urlsplit(url).hostname or ""
    return bool(re.fullmatch(r"(.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|::1", host))


def proxies(url: str) -> dict[str, str]:
    """The same for the requests package, to which an empty address means no proxy."""
    return dict.fromkeys(("http", "https", "all"), "") if is_loopback(url) else {}

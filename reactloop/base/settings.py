"""The one place that reads the environment and the `.env` file."""

import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import platformdirs

from reactloop.base.errors import InputError
from reactloop.base.files import read_text, writing_to_home

VERSION = "0.4.0"
QUOTES = "\"'“”‘’«» \t\r\n\u00a0"  # Word and TextEdit curl the quotes around a value
OUR_SETTING = re.compile(r"REACT_|_API_KEY|_BASE_URL|_CONTEXT_LENGTH|HF_", re.IGNORECASE)
KEY_NAME = re.compile(r"\w+_API_KEY|HF_TOKEN")
MAX_DOTENV_BYTES = 1_000_000
ON = ("1", "true", "yes", "on")
OFF = ("0", "false", "no", "off")

# Local servers take any key, so people type "anything", "not-needed", "EMPTY" or "12345678".
PLACEHOLDER = re.compile(r"(?!sk-)[A-Za-z][a-z]*(?:[- ][A-Za-z][a-z]*)*|[A-Z]+|\d+")
SHORTEST_KEY = 8
LONGEST_PLACEHOLDER = 19


def get(name: str, default: str = "") -> str:
    """Return a setting from the environment, or else from `.env` in the working folder."""
    return os.environ.get(name, dotenv().get(name, "")).strip(QUOTES) or default


def with_origins(message: str) -> str:
    """Add to an error's message where each setting that it names got its value.

    A key is left out, because `access` chooses its place.
    """
    for name in dict.fromkeys(re.findall(r"\b[A-Z]+_[A-Z_]+", KEY_NAME.sub("", message))):
        if name in os.environ:
            message += f" {name} comes from the environment, which wins over .env."
        elif name in dotenv():
            message += f" {name} comes from .env."
    return message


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
    """Refuse a line of ours that would lose a key, or would send it to another key's address."""
    from dotenv.parser import parse_stream

    keys_below_address: dict[str, set[str]] = {}  # such as {"OPENAI_API_KEY": {"sk-..."}}
    for line in parse_stream(io.StringIO(text)):
        written = line.original.string
        is_comment = not line.key and not line.error
        if is_comment or not OUR_SETTING.search(written):  # the file may serve other programs too
            continue
        empty_lines = written.removesuffix(written.lstrip()).count("\n")  # those before it
        place = f"{path}, line {line.original.line + empty_lines}"
        name = str(line.key).upper()
        if line.value is None or "\n" in line.value or not name.isidentifier():
            raise InputError(
                f"{place}: write it as NAME=value, with nothing before the name, "
                "and close any quote."
            )
        if name.endswith("_BASE_URL"):
            keys_below_address[name.replace("_BASE_URL", "_API_KEY")] = set()
        elif name in keys_below_address and line.value:
            keys_below_address[name].add(line.value)
            if len(keys_below_address[name]) > 1:
                raise InputError(
                    f"{place}: {name} is set twice below one address. "
                    "Put # before the key that does not belong to that address."
                )


def number(name: str, default: float) -> float:
    """Return a setting that must be a number above 0."""
    value = get(name, str(default))
    if not re.fullmatch(r"\d{1,9}(\.\d+)?", value) or float(value) == 0:
        problem = f"{name} is {value!r}. Set it to a number above 0, such as {default}."
        raise InputError(with_origins(problem))
    return float(value)


def offline() -> bool:
    """Return whether the tools stay off the web. With a user's own library, that is the default."""
    value = get("REACT_OFFLINE", "1" if get("REACT_LIBRARY") else "0")
    if value.lower() not in ON + OFF:
        problem = f"REACT_OFFLINE is {value!r}. Set it to 1 to stay offline, or to 0."
        raise InputError(with_origins(problem))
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


class Access(NamedTuple):
    """A service's address, and the key that may be sent there."""

    url: str
    key: str  # empty if there is none
    key_advice: str  # what to tell the user if the key is missing or refused


def access(url_name: str, usual_url: str, key_name: str) -> Access:
    """Return a service's address, and the key that was set with that address.

    The environment and `.env` are two places. A key belongs to the address in its own place, or
    to the service's usual address if its place has none. So a paid key in the shell never goes
    to a class's server in `.env`.
    """
    url = get(url_name, usual_url).rstrip("/")
    found = {}
    for place, values in (("the environment", os.environ), (".env", dotenv())):
        if values.get(key_name) and address_in(values, url_name, usual_url) == url:
            found[place] = values[key_name].strip(QUOTES)
    # load_dotenv() copies an address into the environment, next to a key that was there before.
    if url != usual_url and len(set(found.values())) > 1:
        raise InputError(
            f"The environment and .env have the same {url_name}, but each has another "
            f"{key_name}. Remove the key that does not belong to that address."
        )
    for place, key in found.items():
        if not re.fullmatch(r"[!-~]*", key):
            raise InputError(
                f"{key_name} in {place} holds a space or an odd character. Paste the key again."
            )
        unused = " Its value was used, and not the one in .env." if len(found) > 1 else ""
        return Access(url, key, f"check {key_name} in {place}.{unused}")
    if get(key_name):
        advice = (
            f"the {key_name} that you have set was not sent, because a key goes only to the "
            f"address that is set with it. Set {url_name} and its own key in one place: "
            "both in .env, or both in the environment."
        )
        return Access(url, "", advice)
    return Access(url, "", f"{key_name} is not set. Put it in .env.")


def address_in(values: Mapping[str, str], url_name: str, usual_url: str) -> str:
    """Return the address that one place, such as the environment, gives a service."""
    return (values.get(url_name, "").strip(QUOTES) or usual_url).rstrip("/")


def keys() -> list[str]:
    """Return every API key that is set, the longest first."""
    found = set()
    for source in (os.environ, dotenv()):
        for name in filter(KEY_NAME.fullmatch, source):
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

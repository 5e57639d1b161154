"""Wikipedia's API, with a cache on disk: a class shares one address, and so one rate limit."""

import hashlib
import json
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError, ToolError
from reactloop.base.files import write_text
from reactloop.base.notes import note
from reactloop.toolbox import network
from reactloop.toolbox.wikipedia.article import Article

API = "https://en.wikipedia.org/w/api.php"
CACHE_SECONDS = 24 * 3600
MAX_PAGE_BYTES = 30_000_000
NEAR_TITLES = 5
at_once = threading.Semaphore(3)  # Wikimedia's limit


def fetch(title: str) -> Article | None:
    """The article of exactly this title, or of one that differs only in letter case."""
    if article := parse(title):
        return article
    for near in near_titles(title):
        if near.casefold() == title.casefold():
            note("title_case", f"{title!r} was read as {near!r}")
            return parse(near)
    return None


def parse(title: str) -> Article | None:
    from reactloop.toolbox.wikipedia import wiki_html

    if "#" in title:  # MediaWiki would read "C#" as "C"
        return None
    page = get(
        {"action": "parse", "page": title, "redirects": 1, "prop": "text|properties"}
        | dict.fromkeys(("disableeditsection", "disabletoc", "disablelimitreport"), 1)
    ).get("parse")
    if not page:
        return None
    return wiki_html.read(
        page["title"], page["text"], "disambiguation" in page.get("properties", {})
    )


def near_titles(title: str) -> list[str]:
    from wikipedia import wikipedia

    # The package's own request has no timeout or status check, and a User-Agent that is throttled.
    wikipedia._wiki_request = search_request
    titles, spelling = wikipedia.search.fn(title, results=NEAR_TITLES, suggestion=True)
    if spelling and not titles:
        titles = wikipedia.search.fn(spelling, results=NEAR_TITLES) or [spelling]
    return list(titles)


def search_request(parameters: dict[str, Any]) -> dict[str, Any]:
    query = get({"action": "query"} | parameters).get("query", {})
    info = query.get("searchinfo", {})  # the package fails on one that holds no suggestion
    return {
        "query": {"search": query.get("search", []), "searchinfo": "suggestion" in info and info}
    }


def get(parameters: dict[str, Any]) -> dict[str, Any]:
    url = settings.get("REACT_WIKIPEDIA_URL", API)
    parameters = parameters | {"format": "json", "formatversion": 2}
    name = hashlib.sha256(json.dumps([url, parameters]).encode()).hexdigest()
    with suppress(OSError, ValueError):  # not cached, or damaged
        file = settings.folder("wikipedia") / f"{name}.json"
        if is_fresh(file):
            return dict(json.loads(file.read_text(encoding="utf-8")))

    data = network.request("Wikipedia", lambda: download(url, parameters))
    if not isinstance(data, dict) or not data.keys() & {"parse", "query", "error"}:
        raise ToolError("Wikipedia sent no page; check that REACT_WIKIPEDIA_URL names an api.php")
    if error := data.get("error"):  # these come with HTTP 200
        code = error.get("code") if isinstance(error, dict) else error
        if code not in ("missingtitle", "invalidtitle", "pagecannotexist"):
            raise ToolError(f"Wikipedia: refused with {code}")
        return {}
    with suppress(OSError, InputError):  # a full disk must not lose the page
        folder = settings.folder("wikipedia")
        write_text(folder / f"{name}.json", json.dumps(data))
        remove_expired(folder)
    return data


def download(url: str, parameters: dict[str, Any]) -> Any:
    from reactloop.base import https

    headers = {"User-Agent": network.user_agent()}
    with at_once:
        response = https.send(
            "GET", url, params=parameters, headers=headers, timeout=network.TIMEOUT
        )
    response.raise_for_status()
    if len(response.content) > MAX_PAGE_BYTES:
        raise ToolError(f"Wikipedia: the page is over {MAX_PAGE_BYTES // 10**6} MB")
    return response.json()


def is_fresh(file: Path) -> bool:
    return time.time() - file.stat().st_mtime < CACHE_SECONDS


@cache  # once in a process
def remove_expired(folder: Path) -> None:
    for file in folder.iterdir():
        if not is_fresh(file):
            file.unlink()

"""Wikipedia's API, with a cache on disk: a class shares one address, and so one rate limit."""

import importlib.util
import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from reactloop.base import cached, settings
from reactloop.base.errors import InputError, ToolError
from reactloop.base.files import write_text
from reactloop.base.notes import note
from reactloop.toolbox import network
from reactloop.toolbox.article import Article

API = "https://en.wikipedia.org/w/api.php"
CACHE_SECONDS = 24 * 3600
MAX_PAGE_BYTES = 30_000_000
NEAR_TITLES = 5
MISSING_PAGE_CODES = ("missingtitle", "invalidtitle", "pagecannotexist")
request_slots = threading.Semaphore(3)  # Wikimedia allows three requests at once

Json = dict[str, Any]  # the parameters of a request, or the API's reply


def fetch(title: str) -> Article | None:
    """Return the article with this title, in any letter case, or None if there is none."""
    article = fetch_exact(title)
    if article:
        return article
    for near in near_titles(title):
        if near.casefold() == title.casefold():
            note("title_case", f"{title!r} was read as {near!r}")
            return fetch_exact(near)
    return None


def fetch_exact(title: str) -> Article | None:
    """Return the article with exactly this title, or the article that it redirects to."""
    from reactloop.toolbox import wiki_html  # it imports lxml, which is slow

    if "#" in title:  # MediaWiki would read "C#" as "C"
        return None
    reply = call_api(
        {
            "action": "parse",
            "page": title,
            "redirects": 1,
            "prop": "text|properties",
            "disableeditsection": 1,
            "disabletoc": 1,
            "disablelimitreport": 1,
        }
    )
    page = reply.get("parse")
    if not page:
        return None
    is_disambiguation = "disambiguation" in page.get("properties", {})
    return wiki_html.read(page["title"], page["text"], is_disambiguation)


def near_titles(title: str) -> list[str]:
    """Return the titles that Wikipedia's search finds for these words, or for a better spelling."""
    search = wikipedia_search()
    titles, spelling = search(title, results=NEAR_TITLES, suggestion=True)
    if spelling and not titles:
        titles = search(spelling, results=NEAR_TITLES) or [spelling]
    return list(titles)


@cache
def wikipedia_search() -> Callable[..., Any]:
    """Return the function `search` of the package `wikipedia`, which sends requests our way.

    The package's own request has no timeout or status check, and a User-Agent that is throttled.
    So we load a copy of its module for ourselves. A user's `import wikipedia` is not affected.
    """
    spec: Any = importlib.util.find_spec("wikipedia.wikipedia")
    our_copy: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(our_copy)
    our_copy._wiki_request = search_request
    search: Callable[..., Any] = our_copy.search.fn  # without its cache, which never expires
    return search


def search_request(parameters: Json) -> Json:
    """Make a search for the package `wikipedia`, and return the reply in the form that it reads."""
    query = call_api({"action": "query"} | parameters).get("query", {})
    result = {"search": query.get("search", [])}
    if "suggestion" in query.get("searchinfo", {}):  # the package fails on one with no suggestion
        result["searchinfo"] = query["searchinfo"]
    return {"query": result}


def call_api(parameters: Json) -> Json:
    """Return the API's reply, from the cache if it is there. A missing page gives {}."""
    url = settings.get("REACT_WIKIPEDIA_URL", API)
    parameters = parameters | {"format": "json", "formatversion": 2}
    cache_name = cached.short_hash([url, parameters]) + ".json"
    with suppress(OSError, InputError, ValueError):  # the reply is not saved, or is damaged
        return read_cache(cache_name)

    reply = network.request("Wikipedia", lambda: download(url, parameters))
    if not isinstance(reply, dict) or not reply.keys() & {"parse", "query", "error"}:
        raise ToolError("Wikipedia sent no page; check that REACT_WIKIPEDIA_URL names an api.php")
    error = reply.get("error")  # the API's own errors come with HTTP 200
    if error:
        code = error.get("code") if isinstance(error, dict) else error
        if code not in MISSING_PAGE_CODES:
            raise ToolError(f"Wikipedia: refused with {code}")
        return {}
    with suppress(OSError, InputError):  # a full disk must not cost the agent its page
        write_text(settings.folder("wikipedia") / cache_name, json.dumps(reply))
    return reply


def download(url: str, parameters: Json) -> object:
    """Send one request to the API, and return its JSON."""
    from reactloop.base import https

    headers = {"User-Agent": network.user_agent()}
    with request_slots:
        response = https.send(
            "GET", url, params=parameters, headers=headers, timeout=network.TIMEOUT
        )
    response.raise_for_status()
    if len(response.content) > MAX_PAGE_BYTES:
        raise ToolError(f"Wikipedia: the page is over {MAX_PAGE_BYTES // 10**6} MB")
    return response.json()


def read_cache(name: str) -> Json:
    """Delete the saved replies that are too old to use, and return the one with this name."""
    folder = settings.folder("wikipedia")
    for file in folder.iterdir():
        if time.time() - file.stat().st_mtime > CACHE_SECONDS:
            file.unlink()
    return dict(json.loads((folder / name).read_bytes()))

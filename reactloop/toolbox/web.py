"""The web's search engines, in the order in which they are tried."""

import re
import threading
import warnings
from collections.abc import Callable
from dataclasses import replace

from reactloop.base import settings, threads
from reactloop.base.errors import ToolError
from reactloop.base.text import shorten
from reactloop.toolbox import network
from reactloop.toolbox.hits import Hit, hit_count
from reactloop.toolbox.hits import format_hits as format_hits  # tools.py calls it from here

BACKENDS = "duckduckgo,brave,mojeek,yahoo,startpage"  # "auto" would ask two encyclopedias first
TAVILY_URL = "https://api.tavily.com"
ENGINE_SECONDS = 8  # the packages' own timeouts are for each request, and they make several
MAX_QUERY_CHARS = 400  # Tavily's limit
warnings_lock = threading.Lock()  # the filters for warnings are shared by all threads

Engine = Callable[[str], list[Hit]]


def engines() -> list[Engine]:
    """Return the engines to try, in order. Tavily is among them only if it has a key."""
    if settings.get("TAVILY_API_KEY"):
        return [ddgs, duckduckgo_search, tavily]
    return [ddgs, duckduckgo_search]


def ask(engine: Engine, query: str) -> list[Hit]:
    """Return an engine's hits, or raise a ToolError that names the engine and its problem."""
    running = threads.start(lambda: engine(shorten(query, MAX_QUERY_CHARS)), ENGINE_SECONDS)
    if not threads.wait(running):
        raise ToolError(f"{engine.__name__}: timed out")
    try:
        hits: list[Hit] = running.future.result()
    except ToolError:
        raise
    except Exception as error:  # both packages wrap every fault in one class
        raise ToolError(f"{engine.__name__}: {describe_failure(str(error))}") from None
    if not hits:
        raise ToolError(f"{engine.__name__}: no results")
    # Only a table or code from our own library may keep its lines.
    return [replace(hit, snippet=" ".join(hit.snippet.split())) for hit in hits[: hit_count()]]


def describe_failure(message: str) -> str:
    """Return a few words for the long error message of one of the two search packages."""
    if "No results found" in message:
        return "no results, or blocked"  # ddgs says the same for both
    if "Ratelimit" in message:
        return "blocked or rate-limited"
    if re.search("timed? ?out", message, re.IGNORECASE):
        return "timed out"
    return "unreachable"


def ddgs(query: str) -> list[Hit]:
    """Search with the package ddgs, which asks several engines."""
    from ddgs import DDGS

    found = DDGS(timeout=3).text(query, max_results=hit_count(), backend=BACKENDS)
    return [Hit(hit["title"], hit["body"], hit["href"]) for hit in found]


def duckduckgo_search(query: str) -> list[Hit]:
    """Search with duckduckgo-search, the older name of ddgs. It asks Bing."""
    from duckduckgo_search import DDGS

    # The client turns on every warning in the process, to say that its package was renamed.
    with warnings_lock, warnings.catch_warnings(record=True):
        client = DDGS(timeout=3)
        warnings.simplefilter("ignore")  # at exit, Python can fall back on these filters
    found = client.text(query, max_results=hit_count())
    return [Hit(hit["title"], hit["body"], hit["href"]) for hit in found]


def tavily(query: str) -> list[Hit]:
    """Search with Tavily's API, which needs a key."""
    from reactloop.base import https

    def post() -> list[Hit]:
        response = https.send(
            "POST",
            f"{settings.get('TAVILY_BASE_URL', TAVILY_URL)}/search",
            json={"query": query, "max_results": hit_count()},
            headers={"Authorization": f"Bearer {settings.get('TAVILY_API_KEY')}"},
            timeout=network.TIMEOUT,
        )
        response.raise_for_status()
        return [Hit(hit["title"], hit["content"], hit["url"]) for hit in response.json()["results"]]

    return network.request("tavily", post)

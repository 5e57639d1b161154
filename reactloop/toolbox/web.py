"""The web's search engines, in the order in which they are tried."""

import re
import threading
import warnings
from collections.abc import Callable

from reactloop.base import settings, threads
from reactloop.base.errors import InputError, ToolError
from reactloop.base.text import shorten
from reactloop.toolbox import article, network, passages
from reactloop.toolbox.hits import Hit, hit_count
from reactloop.toolbox.hits import format_hits as format_hits  # tools.py calls it from here

BACKENDS = "duckduckgo,yahoo,startpage"  # "auto" would ask two encyclopedias first
TAVILY_URL = "https://api.tavily.com"
HITS_ASKED_FOR = 10
ENGINE_SECONDS = 8  # the packages' own timeouts are for each request, and they make several
MAX_QUERY_CHARS = 400  # Tavily's limit
warnings_lock = threading.Lock()  # the filters for warnings are shared by all threads

Engine = Callable[[str], list[Hit]]


def engines() -> list[Engine]:
    """Return the engines to try, in order. Bing is last: to a script it may send any pages."""
    if settings.get("TAVILY_API_KEY"):
        return [ddgs, tavily, duckduckgo_search]
    return [ddgs, duckduckgo_search]


def ask(engine: Engine, query: str) -> list[Hit]:
    """Return an engine's best hits, or raise a ToolError that names the engine and its problem."""
    name = engine.__name__
    running = threads.start(lambda: engine(shorten(query, MAX_QUERY_CHARS)), ENGINE_SECONDS)
    if not threads.wait(running):
        raise ToolError(f"{name}: timed out")
    try:
        found: list[Hit] = running.future.result()
    except (ToolError, InputError) as error:  # a wrong setting of one engine stops no other
        raise ToolError(*error.args) from None
    except Exception as error:  # both packages wrap every fault in one class
        raise ToolError(describe_failure(name, str(error))) from None

    # ddgs gives DuckDuckGo's card "No results" as a hit with no title.
    hits = [tidy_hit(hit) for hit in found if hit.title]
    if not hits:
        raise ToolError(network.NoResults(f"{name}: no results"))
    best = best_hits(hits, query)
    if not best:
        raise ToolError(f"{name}: only unrelated pages")
    return best


def tidy_hit(hit: Hit) -> Hit:
    """Return a hit on one line. An article of Wikipedia gets the title that fetches it."""
    title = hit.title
    if article.ARTICLE_ADDRESS.match(hit.address):  # an engine says "Nile - Wikipedia"
        title, _section = article.split_topic(hit.address)
    return Hit(title, " ".join(hit.snippet.split()), hit.address)


def best_hits(hits: list[Hit], query: str) -> list[Hit]:
    """Return the hits that have the most words of the query. BM25 decides among equals.

    The order in which they came is no guide, because ddgs moves Wikipedia's pages to the top.
    """
    texts = [f"{hit.title} {hit.snippet}" for hit in hits]
    held = passages.words_held(texts, passages.search_words(query))
    positions = sorted(passages.rank(texts, query), key=lambda position: -len(held[position]))
    return [hits[position] for position in positions[: hit_count()]]


def describe_failure(name: str, message: str) -> str:
    """Return a few words for the long error message of one of the two search packages."""
    if "No results found" in message:
        return f"{name}: no results, or blocked"  # ddgs says the same for both
    if "Ratelimit" in message:
        return f"{name}: blocked or rate-limited"
    if re.search("timed? ?out", message, re.IGNORECASE):
        return f"{name}: timed out"
    return network.Unreachable(f"{name}: unreachable")


def ddgs(query: str) -> list[Hit]:
    """Search with the package ddgs, which asks several engines."""
    from ddgs import DDGS

    found = DDGS(timeout=3).text(query, max_results=HITS_ASKED_FOR, backend=BACKENDS)
    return [Hit(hit["title"], hit["body"], hit["href"]) for hit in found]


def duckduckgo_search(query: str) -> list[Hit]:
    """Search with duckduckgo-search, the older name of ddgs. It asks Bing."""
    from duckduckgo_search import DDGS

    # The client turns on every warning in the process, to say that its package was renamed.
    with warnings_lock, warnings.catch_warnings(record=True):
        client = DDGS(timeout=3)
        warnings.simplefilter("ignore")  # at exit, Python can fall back on these filters
    found = client.text(query)  # one page of hits; with max_results it would turn pages
    return [Hit(hit["title"], hit["body"], hit["href"]) for hit in found]


def tavily(query: str) -> list[Hit]:
    """Search with Tavily's API, which needs a key."""
    from reactloop.base import https

    url, key, key_advice = settings.access("TAVILY_BASE_URL", TAVILY_URL, "TAVILY_API_KEY")
    if not key:
        raise ToolError(f"tavily: {key_advice}")

    def post() -> list[Hit]:
        response = https.send(
            "POST",
            f"{url}/search",
            json={"query": query, "max_results": HITS_ASKED_FOR},
            headers={"Authorization": f"Bearer {key}"},
            timeout=network.TIMEOUT,
        )
        response.raise_for_status()
        return [Hit(hit["title"], hit["content"], hit["url"]) for hit in response.json()["results"]]

    return network.request("tavily", post)

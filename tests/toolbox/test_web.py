"""search_web through the real packages, pointed at loopback."""

import warnings

import pytest
from ddgs.engines import ENGINES
from duckduckgo_search import DDGS
from loopback import Response, free_port

from tools import search_web

DUCK = (
    '<div class="result__body"><h2>Nile</h2><a href="https://a.example/nile">It is long.</a></div>'
)
BING = '<li class="b_algo"><h2><a href="https://b.example/nile">Nile</a></h2><p>From Bing.</p></li>'


@pytest.fixture
def web(server, monkeypatch, waits):
    duck, get = ENGINES["text"]["duckduckgo"], DDGS._get_url
    monkeypatch.setitem(ENGINES, "text", {"duckduckgo": duck})
    monkeypatch.setenv("REACT_OFFLINE", "0")

    def point(url=server.url, **answers):
        monkeypatch.setattr(duck, "search_url", f"{url}/duck")
        monkeypatch.setattr(
            DDGS, "_get_url", lambda self, verb, _, **given: get(self, verb, f"{url}/bing", **given)
        )
        monkeypatch.setenv("TAVILY_BASE_URL", url)
        server.plays(
            lambda request: answers.get(request.path[1:].partition("?")[0], Response(status=429))
        )

    monkeypatch.setattr(DDGS, "_sleep", lambda self: None)
    return point


def test_title_snippet_and_address(web):
    web(duck=Response(DUCK))
    assert search_web("Nile") == 'Page "Nile": It is long. (https://a.example/nile)'


def test_the_old_package_is_second_and_keeps_quiet(web, recwarn):
    web(bing=Response(BING))
    filters = list(warnings.filters)
    assert search_web("Nile") == 'Page "Nile": From Bing. (https://b.example/nile)'
    assert warnings.filters == filters
    assert [w for w in recwarn if "renamed" in str(w.message)] == []


def test_tavily_is_third(web, server, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-secret-key")
    web(
        search=Response(
            {"results": [{"title": "Nile", "url": "https://c.example", "content": "Wet."}]}
        )
    )
    assert search_web("Nile") == 'Page "Nile": Wet. (https://c.example)'
    assert [r.path for r in server.received if "tvly" in str(r.headers)] == ["/search"]
    web(search=Response({"detail": {"error": "bad key tvly-secret-key"}}, 401))
    assert "tavily: the key was refused, HTTP 401)" in search_web("Nile")


def test_blocked_and_no_results_read_differently(web):
    web()
    assert "duckduckgo_search: blocked or rate-limited" in search_web("zzzz")
    web(bing=Response("There are no results for zzzz"))
    assert "duckduckgo_search: no results" in search_web("zzzz")


def test_no_network_falls_back_and_says_so(web):
    web(f"http://127.0.0.1:{free_port()}")
    observation = search_web("length of the Nile")
    assert observation.startswith("(offline library; no network)")
    assert "6,650" in observation

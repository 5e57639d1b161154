"""search_web through the real packages, pointed at loopback."""

import warnings

import pytest
from ddgs.engines import ENGINES
from duckduckgo_search import DDGS
from loopback import Response, free_port, save

from agent import react_agent
from reactloop import ScriptedModel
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


def test_tavily_comes_before_bing(web, server, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-secret-key")
    web(
        bing=Response(BING),
        search=Response(
            {"results": [{"title": "Nile", "url": "https://c.example", "content": "Wet."}]}
        ),
    )
    assert search_web("Nile") == 'Page "Nile": Wet. (https://c.example)'
    assert [r.path for r in server.received if "tvly" in str(r.headers)] == ["/search"]
    web(search=Response({"detail": {"error": "bad key tvly-secret-key"}}, 401))
    assert "tavily: the key was refused, HTTP 401;" in search_web("Nile")


def test_a_key_in_the_shell_does_not_go_to_an_address_in_dotenv(web, server, monkeypatch):
    web()
    monkeypatch.delenv("TAVILY_BASE_URL")
    save(".env", f"TAVILY_BASE_URL={server.url}")
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-secret-key")
    assert "TAVILY_BASE_URL" in search_web("Nile")
    assert [request for request in server.received if "tvly" in str(request.headers)] == []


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


def duck_page(*hits):
    card = '<div class="result__body"><h2>{}</h2><a href="{}">{}</a></div>'
    return Response("".join(card.format(*hit) for hit in hits))


@pytest.mark.parametrize(
    ("shown", "page", "title"),
    [
        ("List of rivers - Wikipedia", "List_of_rivers", "List of rivers"),
        ("List of rivers of ... - Wikipedia", "List_of_rivers_of_Peru", "List of rivers of Peru"),
        ("Rh&ocirc;ne – Wikipedia", "Rh%C3%B4ne#Course", "Rhône"),
    ],
)
def test_a_hit_from_wikipedia_has_the_title_that_fetches_it(web, shown, page, title):
    web(duck=duck_page((shown, f"https://en.wikipedia.org/wiki/{page}", "Of rivers.")))
    assert search_web("rivers").startswith(f'Page "{title}": Of rivers.')


def test_wikipedia_does_not_push_out_the_hit_with_the_figure(web, monkeypatch):
    monkeypatch.setenv("REACT_OBSERVATION_CHARS", "1600")
    web(
        duck=duck_page(
            ("Lyon in figures", "https://a.example/", "The population of Lyon is 520,774."),
            *[(f"Hotel {n}", f"https://a.example/{n}", "Stay in Lyon.") for n in range(7)],
            ("Lyon - Wikipedia", "https://en.wikipedia.org/wiki/Lyon", "Lyon is a city."),
            ("Rhône - Wikipedia", "https://en.wikipedia.org/wiki/Rhone", "It runs through Lyon."),
        )
    )
    hits = search_web("population of Lyon").splitlines()
    assert len(hits) == 2
    assert "520,774" in hits[0]


PRINTERS = '<li class="b_algo"><h2><a href="https://b.example">Printer</a></h2><p>Ink.</p></li>'
NO_RESULTS_CARD = '<div class="result__body"><h2></h2><div>No results.</div></div>'


@pytest.mark.parametrize(
    ("answers", "is_outage"),
    [
        ({}, True),
        ({"bing": Response(PRINTERS)}, True),
        ({"duck": Response(NO_RESULTS_CARD)}, False),
        ({"bing": Response("There are no results for Nile")}, False),
    ],
)
def test_without_a_real_hit_the_library_answers(web, answers, is_outage):
    web(**answers)
    model = ScriptedModel(['Action: search_web("length of the Nile")', "Final Answer: Long."])
    step = react_agent("How long is the Nile?", llm=model).steps[0]
    assert step.observation.startswith("(offline library;")
    assert "6,650" in step.observation
    assert step.outage == is_outage


@pytest.mark.parametrize(
    "query", ["population of Lyon", "lyon population", "What was Lyon's population in France?"]
)
def test_the_library_says_when_its_hits_are_about_something_else(query):
    assert 'do not mention "lyon"' in search_web(query).lower()


@pytest.mark.parametrize("query", ["Tokyo inhabitants", "Top 3 most visited cities in the world"])
def test_an_unknown_word_that_is_not_the_subject_brings_no_warning(query):
    assert "do not mention" not in search_web(query)

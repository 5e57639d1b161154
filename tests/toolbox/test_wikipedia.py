import os
import re
import subprocess

import pytest
from loopback import ROOT, Response, free_port, serving

from reactloop.toolbox import article, wiki, wiki_html
from tools import fetch_wikipedia

MEDIAWIKI = "/usr/share/mediawiki"
TOWERS = "".join(
    f"|-\n| {n} || [[Tower {n}]] || {500 - n} m\n"
    + ("| rowspan=2 | Midtown\n" if n % 2 else "")
    + f"| {'A long note. ' * 30}\n"
    for n in range(1, 81)
)
PAGES = {
    "Ada Byron": '{| class="infobox"\n! Doctorate\n| Elm College<ref>A footnote.</ref>\n|}\n'
    + "Ada Byron was a mathematician. " * 300
    + "\n== Later life ==\nShe kept bees in Devon.\n== References ==\n<references/>",
    "Countess": "#REDIRECT [[Ada Byron]]",
    "Mercury (planet)": "Mercury is small.",
    "Mercury": "__DISAMBIG__\n* [[Mercury (planet)|the planet]]\n* [[Unwritten page]]",
    "List of towers": "Towers are tall. " * 200
    + '\n{| class="wikitable"\n| * || A key\n|}\n== Ranking ==\n'
    + f'{{| class="wikitable"\n! Rank !! Name !! Height !! Area !! Notes\n{TOWERS}|}}',
}
DISAMBIGUATOR = """
$wgHooks['GetDoubleUnderscoreIDs'][] = function ( &$ids ) { $ids[] = 'disambiguation'; };
$wgExtensionMessagesFiles['Dab'] = __DIR__ . '/magic.php';
"""  # Debian lacks that extension; these lines set the same page property


@pytest.fixture(scope="module")
def mediawiki(need, tmp_path_factory):
    php, scripts = need("php"), f"{need(MEDIAWIKI)}/maintenance"
    folder, address = tmp_path_factory.mktemp("wiki"), f"127.0.0.1:{free_port()}"
    env = os.environ | {"MW_CONFIG_FILE": f"{folder}/LocalSettings.php"}

    def script(name, *arguments):
        subprocess.run(
            [php, f"{scripts}/{name}.php", *arguments], env=env, check=True, capture_output=True
        )

    script(
        "install", "--dbtype=sqlite", f"--dbpath={folder}/db", f"--confpath={folder}", "--scriptpath=",
        f"--server=http://{address}", "--extensions=Cite", "--pass=test-only-password-1", "Test", "Admin",
    )  # fmt: skip
    (folder / "magic.php").write_text(
        '<?php $magicWords = ["en" => ["disambiguation" => [1, "__DISAMBIG__"]]];'
    )
    with open(env["MW_CONFIG_FILE"], "a") as config:
        config.write(DISAMBIGUATOR)
    for title, text in PAGES.items():
        (folder / f"{title}.txt").write_text(text, encoding="utf-8")
    script("importTextFiles", *(f"{folder}/{title}.txt" for title in PAGES))
    script("runJobs", "-q")
    with serving(
        [php, "-S", address, "-t", MEDIAWIKI],
        f"http://{address}/api.php?format=json&action=query",
        env=env,
    ):
        yield f"http://{address}/api.php"


@pytest.fixture
def online(monkeypatch, tmp_path, waits):
    monkeypatch.setenv("REACT_OFFLINE", "0")
    monkeypatch.setenv("REACT_HOME", str(tmp_path))
    return lambda url: monkeypatch.setenv("REACT_WIKIPEDIA_URL", url)


@pytest.fixture(params=[1600, 6000])
def budget(request, monkeypatch):
    monkeypatch.setenv("REACT_OBSERVATION_CHARS", str(request.param))
    return request.param


@pytest.mark.parametrize(
    "title", ["Ada Byron", "Countess", "ada byron", "https://en.wikipedia.org/wiki/Ada_Byron"]
)
def test_the_infobox_outlasts_a_long_introduction(mediawiki, online, budget, title):
    online(mediawiki)
    observation = fetch_wikipedia(title)
    assert observation.startswith('Page "Ada Byron": Ada Byron was a mathematician.')
    assert "\nDoctorate: Elm College\n" in observation
    assert len(observation) <= budget


def test_ten_rows_with_their_spans(mediawiki, online, budget):
    online(mediawiki)
    observation = fetch_wikipedia("List of towers")
    assert "10 | Tower 10 | 490 m | Midtown" in observation
    assert len(observation) <= budget


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Ada Byron#bees", 'Page "Ada Byron": She kept bees in Devon.'),
        ("Ada Byron # later life", 'Page "Ada Byron": She kept bees in Devon.'),
        ("Ada Byron#zebras", 'Error: "Ada Byron" says nothing on "zebras"'),
        (
            "List of towers#Tower 77",
            'Page "List of towers": Rank: 77; Name: Tower 77; Height: 423 m',
        ),
        (
            "Mercury",
            '"Mercury" has several meanings. Fetch one of these exact titles: Mercury (planet)',
        ),
        ("Byron", 'Error: no article is titled "Byron". Try one of these exact titles: Ada Byron.'),
        ("a[b]|c", "Error: no article"),
        ("https://fr.wikipedia.org/wiki/Countess", "Error: no article"),
        ("C#", 'Error: no article is titled "C#"'),
        (" ", "Error: the title is empty"),
    ],
)
def test_topics_and_misses(mediawiki, online, title, expected):
    online(mediawiki)
    assert fetch_wikipedia(title).startswith(expected)


def test_one_request_for_the_exact_title_then_the_cache(server, online, monkeypatch):
    online(server.url)
    monkeypatch.setenv("REACT_CONTACT", "class@example.org")
    server.plays(Response({"parse": {"title": "Plato", "text": "<p>A thinker.</p>"}}))
    assert fetch_wikipedia("Plato") == fetch_wikipedia("Plato") == 'Page "Plato": A thinker.'
    (request,) = server.received
    assert "action=parse&page=Plato&redirects=1" in request.path
    assert re.match(r"reactloop/\S+ \(class@example.org\)", request.headers["User-Agent"])
    monkeypatch.setattr(wiki, "CACHE_SECONDS", -1)
    fetch_wikipedia("Plato")
    assert len(server.received) == 2


def test_a_misspelling_gets_the_suggestions_titles(server, online):
    online(server.url)
    server.plays(
        Response({"error": {"code": "missingtitle"}}),
        Response({"query": {"search": [], "searchinfo": {"suggestion": "plato"}}}),
        Response({"query": {"search": [{"title": "Plato"}], "searchinfo": {"totalhits": 1}}}),
    )
    assert fetch_wikipedia("Plaato").endswith("exact titles: Plato.")


@pytest.mark.parametrize(
    ("response", "said", "requests"),
    [
        (Response("No", 403), "blocked, HTTP 403", 1),
        (Response("No", 429), "HTTP 429, so set REACT_CONTACT.*", 2),
        (Response("<html>"), "not JSON", 1),
        (Response({"error": {"code": "ratelimited"}}), "ratelimited", 1),
    ],
)
def test_a_failure_is_named_and_the_library_steps_in(server, online, response, said, requests):
    online(server.url)
    server.plays(response)
    assert re.match(
        rf'\(offline library; Wikipedia.*{said}\)\nPage "Nile": ', fetch_wikipedia("Nile")
    )
    assert len(server.received) == requests


def test_a_failure_is_no_missing_article(server, online):
    online(server.url)
    server.plays(Response("No", 429))
    assert fetch_wikipedia("Plato").startswith(
        "Error: Wikipedia: rate-limited, HTTP 429, so set REACT_CONTACT"
    )


def page(name):
    """A made-up page, in the markup of Wikipedia's templates."""
    html = (ROOT / f"tests/cases/pages/{name}.html").read_text(encoding="utf-8")
    return wiki_html.read(name, html.replace("<!-- more -->", "<p>It goes on at length.</p>" * 400))


@pytest.mark.parametrize(
    ("name", "topic", "facts"),
    [
        (
            "island",
            "",
            ["is an island country.", "Capital: Port Elm", "Languages: Elmish; English"],
        ),
        ("island", "population", ["Population, 2019 estimate: 4,210"]),
        ("island", "area", ["Area, Total: 268 km^2"]),
        ("island", "tides", ["follow h=ct^{2} in spring and x^{3} in autumn"]),
        (
            "list",
            "",
            [
                "Title | Year | Gross Home | Gross Abroad",
                "Again | 1947 | 3 | 4",
                "Once More | 1947 | n/a | n/a",
            ],
        ),
    ],
)
def test_wikipedias_structures(budget, name, topic, facts):
    observation = article.excerpt(page(name), topic)
    assert [fact for fact in facts if fact not in observation] == []
    assert not re.search(r"\[\d+\]|mw-parser|clutter|displaystyle", observation)
    assert len(observation) <= budget


def test_a_users_own_wikipedia_package_is_left_alone(mediawiki, online):
    from wikipedia import wikipedia

    online(mediawiki)
    assert "Ada Byron" in fetch_wikipedia("Byron")
    assert wikipedia._wiki_request.__module__ == wikipedia.__name__

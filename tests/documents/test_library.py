"""The offline library, on files as people save them."""

import json
import re
import unicodedata

import pytest
from loopback import SAVED_AS, save
from made_files import printed, save_pdf, save_word, word_paragraph

from reactloop.documents import index, reading
from reactloop.toolbox import library
from tools import fetch_wikipedia, search_web


@pytest.mark.parametrize(("encoding", "line_end"), SAVED_AS)
def test_a_teachers_folder(encoding, line_end, monkeypatch):
    monkeypatch.setenv("REACT_LIBRARY", "pages")
    save(
        "pages/x.MD", "# Côte d’Azur\n\nIt is sunny.\n\nIts capital is Nice.\n", encoding, line_end
    )
    save("pages/._x.md", "\0\0")
    save(f"pages/{unicodedata.normalize('NFD', 'Orléans')}.txt", "On the Loire.")
    assert (
        search_web("capital of cote d'azur")
        == '(offline library)\nPage "Côte d’Azur": It is sunny. Its capital is Nice.'
    )
    assert "sunny" in fetch_wikipedia("côte d'azur")
    assert "Loire" in fetch_wikipedia("Orléans")


def test_a_library_is_indexed_again_only_when_it_changes(monkeypatch):
    built, build = [], index.add_file
    monkeypatch.setattr(index, "add_file", lambda *given: built.append(build(*given)))
    monkeypatch.setenv("REACT_LIBRARY", "pages.jsonl")
    for count, fruit in enumerate(["apples", "plums and figs"], 1):
        save("pages.jsonl", "\n" + json.dumps({"Title": "A &amp; B", "text": fruit}) + "\n")
        assert search_web(fruit) == search_web(fruit) == f'(offline library)\nPage "A & B": {fruit}'
        assert len(built) == count
    assert search_web("apples").startswith("Error: no results")


@pytest.mark.parametrize(
    "query", ["population of Paris in 2024", "paris population 2024", "Paris population"]
)
def test_the_page_that_a_query_names_comes_first(query):
    assert search_web(query).split("\n")[1].startswith('Page "Paris": ')


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("tallest 10 buildings in New York City", "List of tallest buildings in New York City"),
        ("highest mountain in the United Kingdom", "Ben Nevis"),
    ],
)
def test_a_named_page_that_says_nothing_of_the_rest_does_not(query, title):
    assert search_web(query).split("\n")[1].startswith(f'Page "{title}": ')


@pytest.mark.parametrize("query", ["Zürich", "Zu\u0308rich", "zurich"])
def test_accents_however_they_are_typed(monkeypatch, query):
    save("pages.jsonl", '{"title": "Limmat", "text": "It flows through Zürich."}')
    monkeypatch.setenv("REACT_LIBRARY", "pages.jsonl")
    assert search_web(query).endswith('Page "Limmat": It flows through Zürich.')


def test_a_passage_brings_the_neighbour_that_has_the_other_words(monkeypatch):
    text = f"The Tay bridge fell in a gale{', a great gale' * 21}. It had carried 75 passengers."
    pages = [{"title": "Dundee, Scotland", "text": text}, {"title": "Fife", "text": "A county."}]
    save("pages.jsonl", "\n".join(map(json.dumps, pages)))
    monkeypatch.setenv("REACT_LIBRARY", "pages.jsonl")
    assert "75" in search_web("passengers when the Tay bridge fell in the great gale")
    assert "75" not in search_web("the Tay bridge fell in the great gale")


def test_a_search_does_not_make_the_agents_second_look_up(monkeypatch):
    pages = {
        "Peter Grimes": "Peter Grimes is an opera of 1945 by Benjamin Britten.",
        "Benjamin Britten (composer)": "He was born in the town of Lowestoft.",
        **{f"Painter {n}": "Born in a town." for n in range(20)},
    }
    rows = (json.dumps({"title": title, "text": text}) for title, text in pages.items())
    save("pages.jsonl", "\n".join(rows))
    monkeypatch.setenv("REACT_LIBRARY", "pages.jsonl")
    found = search_web("town where the writer of the opera Peter Grimes was born")
    assert "Britten" in found
    assert "Lowestoft" not in found


@pytest.mark.parametrize("tool", [search_web, fetch_wikipedia])
def test_a_bad_library_is_named(monkeypatch, tool):
    monkeypatch.setenv("REACT_LIBRARY", "pages.jsonl")
    assert re.match("Error: .*Correct REACT_LIBRARY", tool("x"))
    save("pages.jsonl", '{"title": "A", "text": "a"}\n{"title": "B"}')
    assert re.match("Error: .*line 2", tool("x"))


@pytest.mark.parametrize("query", ['"', "a NEAR(b) AND * -c:", "what's hi?", "\0", "x " * 50_000])
def test_a_query_is_never_search_syntax(query):
    assert re.match(r"\(offline library\)|Error: no results", search_web(query))


def test_the_sample_covers_the_exercises_and_holds_no_weather():
    assert "123,802,000" in search_web("population of Japan in 2024")
    assert "Princeton" in fetch_wikipedia("Alan Turing")
    assert "Princeton" in fetch_wikipedia("alan turing#doctorate")
    assert "329 m" in search_web("tallest 10 buildings in New York City")
    assert (
        "Alan Turing"
        in fetch_wikipedia("Where did Turing take his doctorate?").partition("exact titles")[2]
    )
    for page in library.SAMPLE.iterdir():
        text = page.read_text(encoding="utf-8")
        assert reading.SOURCE_LINE.search(text)
        assert not re.search("°|temperature|weather", text)


@pytest.mark.parametrize("heading", ["## Fire\n\n", "### Fire ###\n", "Fire\n----\n\n"])
def test_a_heading_leads_to_its_text(monkeypatch, heading):
    monkeypatch.setenv("REACT_LIBRARY", "pages")
    save("pages/a.md", f"# Lab safety\n\n{heading}Leave by the east stairs.\n\n## Spills\n\nMop.")
    assert (
        search_web("fire")
        == '(offline library)\nPage "Lab safety": Fire: Leave by the east stairs.'
    )
    assert "#" not in fetch_wikipedia("Lab safety")


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("Quelle est la température de l'ébullition de l’eau ?", "L'eau"),
        ("qu'est-ce qu'un eleve", "École"),
        ("长江的长度", "长江"),
    ],
)
def test_french_and_chinese_notes(monkeypatch, query, title):
    monkeypatch.setenv("REACT_LIBRARY", "pages")
    texts = {
        "L'eau": "L'ébullition se produit à 100 degrés.",
        "École": "L'élève est dans la classe de la ville.",
        "长江": "长江的长度是六千公里。",
    }
    for name, text in texts.items():
        save(f"pages/{name}.txt", text)
    assert search_web(query) == f'(offline library)\nPage "{title}": {texts[title]}'


def test_documents_are_read_and_every_other_file_is_named(monkeypatch, capsys, converters):
    monkeypatch.setenv("REACT_LIBRARY", "pages")
    save("pages/Owls.html", "<h2>Diet</h2><p>Owls eat <b>voles</b>.</p><script>x</script>")
    save_word("pages/Bats.docx", word_paragraph("Bats eat moths."))
    save_pdf("pages/Newts.pdf", printed(["Newts eat worms."]))
    for name, text in {"slides.pptx": "x", "empty.md": "", "binary.txt": "PK\3\4\0\0"}.items():
        save(f"pages/{name}", text)
    for title, food in {"Owls": "voles", "Bats": "moths", "Newts": "worms"}.items():
        assert food in search_web(title)
    named = re.findall(r"did not read (\S+):", capsys.readouterr().err)
    assert named == ["binary.txt", "empty.md", "slides.pptx"]

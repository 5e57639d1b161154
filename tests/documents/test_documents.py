import pytest
from loopback import save

from reactloop import InputError, documents_tool
from reactloop.models import vectors


@pytest.fixture
def notes():
    save("notes/leave.md", "# Annual leave\n\nEveryone gets 27 days of paid leave a year.")
    save("notes/a/README.md", "The boiler is serviced in March.")
    save("notes/b/README.md", "The boiler is in the cellar.")
    return "notes"


@pytest.mark.parametrize("by_meaning", [False, True])
def test_each_hit_names_its_file_and_an_edit_shows(notes, monkeypatch, request, by_meaning):
    if by_meaning:
        request.getfixturevalue("encoder")
    monkeypatch.setattr(vectors, "is_installed", lambda: by_meaning)
    monkeypatch.setenv("REACT_OFFLINE", "0")  # to search by meaning, it needs the encoder
    monkeypatch.setenv("REACT_LIBRARY", "nowhere")
    search = documents_tool(notes)
    assert search.__name__ == "search_documents"
    assert set(search("boiler").splitlines()) == {
        "a/README.md: The boiler is serviced in March.",
        "b/README.md: The boiler is in the cellar.",
    }
    save("notes/b/README.md", "Bicycles go in the cellar.")
    assert search("bicycle").startswith("b/README.md: Bicycles")
    assert search("xylophone quasar").startswith("Error: no document")


def test_it_finds_by_meaning(notes, monkeypatch, encoder):
    monkeypatch.setenv("REACT_OFFLINE", "0")  # it needs the encoder
    assert documents_tool(notes)("holiday allowance").startswith("leave.md: (Annual leave)")


def test_a_folder_that_is_not_there():
    with pytest.raises(InputError, match="no folder"):
        documents_tool("nowhere")


def test_a_heading_after_a_no_break_space_is_the_title():
    save("notes/x.md", "#\u00a0Elm Road garden\n\nIt is open.")
    assert documents_tool("notes")("open") == "x.md: (Elm Road garden) It is open."


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("reset badge", "faq.md: **How do I reset my badge?** Go to reception."),
        ("packing", "trip.md: Packing list: - boots"),
        ("zephyr deadline", "zephyr/README.md: (Overview) The deadline is in June."),
        ("wifi", "short.md: (The wifi is called Attic) The wifi is called Attic"),
    ],
)
def test_the_first_hit_holds_the_answer(monkeypatch, query, found):
    monkeypatch.setattr(vectors, "is_installed", lambda: False)
    faq = "**How do I reset my badge?**\n\nGo to reception."
    save("notes/trip.md", "Packing list:\n\n- boots")
    save("notes/faq.md", faq)
    save("notes/apollo/README.md", "# Overview\n\nThe deadline is in May.")
    save("notes/zephyr/README.md", "# Overview\n\nThe deadline is in June.")
    save("notes/short.md", "# The wifi is called Attic")
    save("notes/node_modules/wifi/README.md", "wifi wifi")
    assert documents_tool("notes")(query).splitlines()[0] == found


def test_the_index_and_the_vectors_are_for_their_owner_alone(notes, monkeypatch, home, encoder):
    monkeypatch.setenv("REACT_OFFLINE", "0")  # it needs the encoder
    documents_tool(notes)
    stored = list((home / "libraries").iterdir())
    assert {path.suffix for path in stored} == {".sqlite", ".vectors"}
    assert [path for path in stored if path.stat().st_mode & 0o077] == []

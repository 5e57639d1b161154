"""A library follows its files, and says what it could not read."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from loopback import Response, save
from made_files import SCAN, printed, save_pdf

from agent import react_agent
from reactloop import InputError, Memory, ReActAgent, ScriptedModel, documents_tool
from reactloop.base import cached
from reactloop.documents import reading
from reactloop.models import vectors
from tools import search_web


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path):
    """It has no encoder, so offline the search is by words."""
    monkeypatch.setenv("REACT_HOME", str(tmp_path / "home"))


def step_of(tool, query):
    model = ScriptedModel([f'Action: {tool.__name__}("{query}")', "Final Answer: Done."])
    return react_agent("Q", tools=[tool], llm=model, verbose=False).steps[0]


def notes_of(step):
    return dict(note.split(": ", 1) for note in step.notes)


def test_only_a_changed_file_is_read_again(monkeypatch):
    for name in ("apples", "pears", "plums"):
        save(f"notes/{name}.md", f"The {name} are ripe.")
    search = documents_tool("notes")
    read, read_page = [], reading.read_page

    def watched(path, problems):
        read.append(path.name)
        return read_page(path, problems)

    monkeypatch.setattr(reading, "read_page", watched)
    save("notes/apples.md", "The apples are still green.")
    save("notes/figs.md", "The figs are ripe.")
    Path("notes/plums.md").unlink()
    assert set(search("ripe green").splitlines()) == {
        "apples.md: The apples are still green.",
        "figs.md: The figs are ripe.",
        "pears.md: The pears are ripe.",
    }
    assert search("plums").startswith("Error: no document")
    assert read == ["apples.md", "figs.md"]


def test_reading_an_edit_does_not_count_against_the_timeout(monkeypatch):
    save("notes/a.md", "Old.")
    search, read_page = documents_tool("notes"), reading.read_page

    def slow(path, problems):
        time.sleep(2.5)
        return read_page(path, problems)

    monkeypatch.setattr(reading, "read_page", slow)
    monkeypatch.setenv("REACT_TOOL_TIMEOUT", "2")
    save("notes/a.md", "The boiler is new.")
    assert step_of(search, "boiler").observation == "a.md: The boiler is new."


def test_offline_nothing_is_downloaded(server, monkeypatch, capsys, encoder):
    server.plays(Response("No", 404))
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    save("notes/a.md", "The boiler is new.")
    assert documents_tool("notes")("boiler") == "a.md: The boiler is new."
    assert server.received == []
    assert "by its words alone. REACT_OFFLINE" in capsys.readouterr().err


def test_a_guessed_encoding_is_named(capsys):
    save("notes/trip.txt", "We took the train to the café in Orléans, près de la forêt.", "cp1252")
    save("notes/other.txt", "The boiler is new.")
    search = documents_tool("notes")
    assert "trip.txt was read as" in capsys.readouterr().err
    step = step_of(search, "train")
    assert "\nNote: trip.txt was read as" in step.observation
    assert "encoding" in notes_of(step)
    assert "Note" not in search("boiler")


def test_a_scanned_page_is_named_and_a_blank_one_is_not(capsys, converters):
    save_pdf("notes/rules.pdf", printed(["Dogs travel free."]), SCAN, "")
    search = documents_tool("notes")
    assert "on page 2 of rules.pdf" in capsys.readouterr().err
    step = step_of(search, "dogs")
    assert "\nNote: No text was found on page 2 of rules.pdf" in step.observation
    assert "scan" in notes_of(step)


def test_an_unread_file_is_named_once_and_noted_until_it_is_gone(monkeypatch, capsys):
    monkeypatch.setenv("REACT_LIBRARY", "notes")
    save("notes/a.md", "The boiler is new.")
    save("notes/slides.pptx", "x")
    assert "slides.pptx" in notes_of(step_of(search_web, "zebra"))["unread"]
    save("notes/b.md", "So is the roof.")
    search_web("roof")
    assert capsys.readouterr().err.count("did not read slides.pptx") == 1
    Path("notes/slides.pptx").unlink()
    assert "unread" not in notes_of(step_of(search_web, "zebra"))


def test_a_home_that_cannot_be_written_to_gives_one_line(monkeypatch):
    save("notes/a.md", "The boiler is new.")
    save("home", "A file stands where the folder should be.")
    with pytest.raises(InputError, match=r"\ACannot write to .*REACT_HOME.*\Z"):
        documents_tool("notes")
    assert search_web("Nile").startswith("Error: Cannot write to ")


def test_a_full_disk_gives_one_line_and_loses_nothing():
    resource = pytest.importorskip("resource")
    save("notes/a.md", "The boiler is old.")
    search = documents_tool("notes")
    save("notes/a.md", "The boiler is brand new.")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, usual[1]))
    try:
        refused = search("boiler")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert refused.startswith("Error: Cannot write to ")
    assert search("boiler") == "a.md: The boiler is brand new."


def test_two_folders_in_one_agent(monkeypatch):
    monkeypatch.setattr(vectors, "is_installed", lambda: False)
    save("hr/a.md", "Leave is 27 days.")
    save("it/a.md", "Leave your laptop locked.")
    staff = documents_tool("hr", name="search_staff", description="Search the staff rules.")
    model = ScriptedModel([{"tool_name": "search_staff", "arguments": {"query": "leave"}}, "27"])
    answer = ReActAgent(tools=[staff, documents_tool("it")], llm_model=model).run("Q")
    assert answer.steps[0].observation == "a.md: Leave is 27 days."
    assert "Search the staff rules." in answer.messages[0]["content"]
    assert staff.data_source == Path("hr").resolve()
    with pytest.raises(InputError, match="cannot be a tool's name"):
        documents_tool("hr", name="staff rules")


def test_searches_and_edits_at_the_same_time():
    save("notes/a.md", "The boiler is new.")
    search = documents_tool("notes")

    def write_and_find(number):
        save(f"notes/{number}.md", f"Locker{number} is free.")
        return search(f"Locker{number}")

    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(write_and_find, range(30)))
    assert found == [f"{number}.md: Locker{number} is free." for number in range(30)]


def test_a_search_that_waited_does_not_remove_a_newer_file(monkeypatch):
    save("notes/a.md", "The boiler is old.")
    search, state_of = documents_tool("notes"), cached.state_of

    def overtaken(source):
        state = state_of(source)
        monkeypatch.setattr(cached, "state_of", state_of)
        save("notes/b.md", "The roof is new.")
        search("roof")
        return state

    save("notes/a.md", "The boiler is brand new.")
    monkeypatch.setattr(cached, "state_of", overtaken)
    assert search("roof") == "b.md: The roof is new."


def test_a_file_that_fails_halfway_is_not_half_indexed(monkeypatch):
    monkeypatch.setenv("REACT_LIBRARY", "pages.jsonl")
    save("pages.jsonl", '{"title": "Owls", "text": "They hoot."}\nbroken')
    assert "line 2" in search_web("owls")
    assert "line 2" in search_web("owls")


@pytest.fixture
def without_onnxruntime(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    reading.missing_packages.cache_clear()
    yield
    reading.missing_packages.cache_clear()


def test_a_missing_package_is_named_and_the_file_is_not_blamed(without_onnxruntime):
    save_pdf("notes/rules.pdf", printed(["Dogs travel free."]))
    with pytest.raises(InputError, match=r"rules\.pdf: .*onnxruntime.*pip install"):
        documents_tool("notes")
    with pytest.raises(InputError, match=r"onnxruntime.*pip install"):
        Memory()

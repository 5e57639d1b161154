"""Which of a folder's files are run, and when."""

import sys
from pathlib import Path

import pytest
from loopback import python, save

import reactloop
from reactloop import InputError
from reactloop.course import loading

LEAVES_A_TRACE = 'open("it_ran", "w").close()\n'
OTHER_AGENT = LEAVES_A_TRACE + "react_agent = create_react_agent(model, TOOLS)\n"


def test_another_projects_files_are_not_run(endpoint):
    save("prompt.md", "Be kind.")
    save("agent.py", OTHER_AGENT)
    save("tools.py", LEAVES_A_TRACE + "TOOLS = []\n")
    endpoint.plays("Final Answer: Hello.")
    asked = python("-m", "reactloop", "ask", "hi")
    assert "Hello." in asked.stdout
    assert "agent.py was not run" in asked.stderr
    assert "delete" not in asked.stderr
    assert "tools.py was not run" in python("-m", "reactloop", "check").stderr
    assert not Path("it_ran").exists()


def test_our_agent_does_not_import_another_projects_tools(endpoint):
    save("tools.py", LEAVES_A_TRACE)
    reactloop.new(".")
    endpoint.plays("Final Answer: Hello.")
    assert "rename tools.py" in python("-m", "reactloop", "ask", "hi").stderr
    assert not Path("it_ran").exists()


@pytest.mark.parametrize("name", ["agent.py", "tools.py"])
def test_the_advice_for_a_typo_names_the_file_that_has_it(name):
    reactloop.new(".")
    save(name, "def (\n" + Path(name).read_text(encoding="utf-8"))
    said = python("-m", "reactloop", "ask", "hi").stderr
    assert f"{name}, line 1" in said
    assert f"rename {name}" in said


@pytest.fixture
def own_imports(monkeypatch):
    """Afterwards, the other tests get the modules and the path that they had."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(loading, "loaded_sources", {})
    for name in ("agent", "tools", "own_agent"):
        monkeypatch.setitem(sys.modules, name, None)
        del sys.modules[name]


def test_edits_are_loaded_afresh_and_a_broken_one_can_be_corrected(own_imports):
    save("prompt.md", "")
    save("agent.py", "from tools import TOOLS\ndef react_agent(): return TOOLS")
    save("tools.py", "TOOLS = [1]")
    first = loading.load_afresh()
    assert loading.load_afresh() is first

    save("tools.py", "TOOLS = [2]")  # of the same size, and perhaps within the same second
    assert (loading.load_afresh().react_agent(), first.react_agent()) == ([2], [1])

    save("tools.py", "\nTOOLS = [1 / 0]")
    with pytest.raises(InputError, match=r"tools\.py, line 2: ZeroDivisionError"):
        loading.load_afresh()
    save("tools.py", "TOOLS = [3]")
    assert loading.load_afresh().react_agent() == [3]


def test_a_plain_function_can_be_named_but_not_for_a_chat(own_imports):
    save("app.py", "from os import getcwd\ndef solve(question): return question * 2")
    assert loading.own_agent_or_function("app.py:solve")("a") == "aa"
    with pytest.raises(InputError, match=r"Those in it: solve\.$"):
        loading.own_agent_or_function("app.py:slove")
    with pytest.raises(InputError, match="needs a ReActAgent"):
        loading.own_agent("app.py:solve")

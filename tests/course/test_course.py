import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from loopback import ROOT, python, save

import reactloop
from reactloop import InputError
from reactloop.course import marking
from reactloop.lab import questions
from reactloop.run import screens
from tools import fetch_wikipedia, search_web

SOLUTION = (ROOT / "reactloop/course/solution.py").read_text(encoding="utf-8")


def test_new_never_overwrites_and_leaves_out_the_solution():
    names = {path.name for path in reactloop.new("mine")}
    assert "my_agent.py" in names
    assert {script.name for script in ROOT.glob("*.py")} <= names
    assert not names & {"solution.py", "teachers.md", "smollm2-tools.jinja"}
    Path("mine/prompt.md").write_text("Mine.")
    Path("mine/tools.py").unlink()
    assert reactloop.new("mine") == [Path("mine/tools.py")]
    assert Path("mine/prompt.md").read_text() == "Mine."


def test_part_1_is_small_and_part_2_only_adds_to_it():
    first = reactloop.new("mine")
    assert len(list(Path("mine").iterdir())) <= 16
    added = reactloop.new("mine", part=2)
    assert {Path("mine/helpdesk.py"), Path("mine/office/notes/people/leave.md")} <= set(added)
    assert len(reactloop.new("other", part=2)) == len(first) + len(added)
    with pytest.raises(InputError, match="no part 3"):
        reactloop.new("mine", part=3)


def test_a_full_disk_leaves_no_half_file(monkeypatch):
    def half(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", half)
    with pytest.raises(InputError, match="No space left"):
        reactloop.new("mine")
    assert list(Path("mine").iterdir()) == []


def checks(code=None):
    """Both rounds, on this my_agent.py."""
    reactloop.new(".")
    if code:
        Path("my_agent.py").write_text(code, encoding="utf-8")
    return python("-m", "pytest", "-q", "test_my_agent.py", "-k", "step or fault").stdout


def test_the_blank_is_red_and_the_solution_green():
    blank = checks()
    assert "10 failed" in blank
    assert "ask_model, or a function that it calls, is still empty" in blank
    assert "10 passed" in checks(SOLUTION)


def test_the_second_round_breaks_the_first_rounds_agent_and_shows_lines_to_copy():
    first_round = re.sub(r"(?m)^.*# fault \d\n", "", SOLUTION)
    first_round = re.sub(r"    (return TOOLS|observation = run_tool)", r"\1", first_round)
    shown = checks(first_round)
    assert "4 failed, 6 passed" in shown
    assert "except Exception as error:" in shown

    save("class/ann/my_agent.py", SOLUTION)
    save("class/bo.py", first_round)
    save("class/cy.py", "def (")
    _, ann, bo, cy = marking.check_class(Path("class"))
    assert ann == ["ann", "6 of 6", "4 of 4", ""]
    assert bo[1:3] == ["6 of 6", "0 of 4"]
    assert cy[1] == "0 of 6"


@pytest.mark.parametrize(
    ("setting", "model", "key"),
    [
        ("", "gpt-6-luna", "sk-test"),
        ("openai", "gpt-6-luna", "sk-test"),
        ("ollama:qwen3:4b", "qwen3:4b", "no-key"),
    ],
)
def test_my_agent_runs_with_each_kind_of_setting(endpoint, monkeypatch, setting, model, key):
    monkeypatch.setenv("REACT_MODEL", setting)
    monkeypatch.setenv("OLLAMA_BASE_URL", endpoint.url)
    endpoint.plays("Final Answer: 6.7")
    assert python(ROOT / "reactloop/course/solution.py").stdout.endswith("6.7\n")
    assert endpoint.bodies[0]["model"] == model
    assert endpoint.received[0].headers["Authorization"].startswith(f"Bearer {key}")


def test_the_keys_follow_from_the_library():
    def figures(query, pattern):
        return [float(n.replace(",", "")) for n in re.findall(pattern, search_web(query))]

    heights = figures("tallest 10 buildings in New York City", r"\((\d+) m\)")
    tokyo, paris = (
        figures(f"population of {city}", r"population of ([\d,]+)")[0]
        for city in ("Tokyo", "Paris")
    )
    keys = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    assert len(heights) == 10
    assert f"{sum(heights) / 10:.1f} m" in keys
    assert f"{tokyo / paris:.2f} times" in keys


@pytest.mark.parametrize(
    ("first", "second", "pattern"),
    [
        ("Mount Everest", "Ben Nevis", r"([\d,.]+) metres"),
        ("London", "Madrid", r"population .*?(\d,\d{3},\d{3})"),
        ("Nile", "Seine", r"([\d,]+) km"),
        ("Burj Khalifa", "Eiffel Tower", r"([\d,.]+) metres"),
        ("Japan", "New Zealand", r"(\d+,\d{3},\d{3})"),
    ],
)
def test_the_keys_of_the_comparisons_follow_from_the_library(first, second, pattern):
    def figure(subject):
        return float(re.search(pattern, fetch_wikipedia(subject))[1].replace(",", ""))

    (question,) = (row for row in questions.load("comparisons") if first in row.text)
    assert second in question.text
    assert float(question.answers[0]) == round(figure(first) / figure(second), 3)


def test_each_script_names_the_exercise_that_runs_it():
    course = "".join(page.read_text("utf-8") for page in sorted(ROOT.glob("docs/tutorial*.md")))
    numbered = 0
    for script in reactloop.new("mine", part=2):
        number = re.match(rb'"""Exercise (\d+)', script.read_bytes())
        if number:
            section = course.split(f"## {int(number[1])}. ")[1].split("\n##")[0]
            assert f"python {script.name}" in section
            numbered += 1
    assert numbered >= 10


def test_the_course_lists_the_librarys_subjects():
    course = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    table = course.split("| Kind | Pages |\n|---|---|\n")[1].split("\n\n")[0]
    listed = [title for row in table.splitlines() for title in row.split("|")[2].split(",")]
    pages = (ROOT / "reactloop/toolbox/library/sample").glob("*.md")
    assert {title.strip() for title in listed} == {page.stem.replace("_", " ") for page in pages}


@pytest.mark.parametrize("shell", ["SpyderShell", "ZMQInteractiveShell"])
def test_a_console_without_html_gets_each_line_as_text(monkeypatch, capsys, shell):
    kernel = type(shell, (), {"kernel": None})()
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: kernel))
    shown = SimpleNamespace(display=lambda data, raw: print(data["text/plain"]))
    monkeypatch.setitem(sys.modules, "IPython.display", shown)
    screens.choose().line("Thought", "Hm.")
    assert capsys.readouterr().out == "Thought: Hm.\n"


def test_new_hands_out_the_shipped_files_whatever_became_of_the_clones():
    shutil.copytree(ROOT / "reactloop", "clone/reactloop")
    for file in [*ROOT.glob("*.*"), ROOT / ".env.example"]:
        if file.is_file():
            Path("clone", file.name).write_text("")
    python("-m", "reactloop", "new", "../mine", cwd="clone")
    assert "6. Arithmetic" in Path("mine/prompt.md").read_text(encoding="utf-8")
    assert "def react_agent" in Path("mine/agent.py").read_text(encoding="utf-8")


def test_the_links_in_a_students_copy_lead_somewhere():
    for page in (path for path in reactloop.new("mine") if path.suffix in (".md", ".ipynb")):
        for target in re.findall(r"\]\((?!http)([\w./-]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"

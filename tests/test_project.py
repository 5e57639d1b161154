"""The project as it is handed over: its wheel, its notebook and its claims."""

import os
import re
import subprocess
import tomllib
import zipfile
from pathlib import Path

import pytest
from loopback import ROOT, python

import reactloop
from agent import ACTION, FINAL_ANSWER, THOUGHT
from reactloop.dialects import tidy


def test_requirements_equal_the_projects_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if not line.startswith("#")] == project["dependencies"]


@pytest.mark.parametrize("name", ["prompt.md", "tools.py", "agent.py"])
def test_new_hands_out_todays_three_files(name):
    reactloop.new(".")
    assert Path(name).read_bytes() == (ROOT / name).read_bytes(), "run: make originals"


@pytest.mark.skipif(os.name == "nt", reason="needs make")
def test_make_refuses_an_old_python_before_it_makes_anything(need, tmp_path):
    command = [need("make"), "-C", ROOT, "run", "PYTHON=false", f"VENV={tmp_path}/venv"]
    said = subprocess.run(command, capture_output=True, text=True).stderr
    assert "Python 3.11" in said
    assert "PYTHON=" in said
    assert not (Path("venv").exists())


def test_the_readmes_trace_is_the_recorded_one():
    readme, run = (ROOT / "README.md").read_text(encoding="utf-8"), reactloop.replay("tokyo")
    moves = [tidy(step.reply, THOUGHT, ACTION, FINAL_ANSWER).original for step in run.steps]
    assert [move for move in moves if move not in readme] == []


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    assert (
        python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT).returncode == 0
    )
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("site")
    code = (
        "import agent, reactloop; reactloop.new('mine'); reactloop.replay('tokyo')\n"
        "script = reactloop.ScriptedModel(['Action: search_web[Nile]', 'Final Answer: ok'])\n"
        "agent.react_agent('Q', llm=script); print(reactloop.__file__)"
    )
    shown = python("-c", code, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}).stdout
    assert shown.count(str(tmp_path / "site")) == 2
    assert "6,650" in shown
    assert Path("mine/tutorial.ipynb").is_file()


def test_the_links_of_the_docs_lead_to_a_heading():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text("utf-8")):
            text = (page.parent / file if file else page).read_text(encoding="utf-8")
            headings = [re.sub(r"[^\w -]", "", h) for h in re.findall(r"(?m)^#+ (.+)", text)]
            anchors = [heading.lower().replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{page.name} links to {file}#{anchor}"


@pytest.mark.parametrize("name", ["README.md", "docs/benchmarks.md"])
def test_the_tables_of_the_docs_are_those_of_the_saved_results(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from figures import BLOCK, with_figures

    page = (ROOT / name).read_text(encoding="utf-8")
    assert BLOCK.search(page)
    assert with_figures(page) == page, "run: python benchmarks/figures.py"

"""The notebook is the course's page, and it runs."""

import runpy
from pathlib import Path

import nbformat
from loopback import ROOT
from nbclient import NotebookClient


def shipped_notebook():
    return nbformat.read(ROOT / "tutorial.ipynb", 4)


def test_the_notebook_equals_the_page_and_its_recordings():
    made = runpy.run_path(ROOT / "benchmarks/make_notebook.py")["make_notebook"]()
    assert shipped_notebook().cells == made.cells, "run: python benchmarks/make_notebook.py"


def test_each_replay_can_be_read_unrun():
    cells = shipped_notebook().cells
    replays = [cell for cell in cells if cell.source.startswith("!reactloop replay")]
    unsaved = [cell.source for cell in replays if not cell.outputs]
    assert len(replays) > 5
    assert [source for source in unsaved if "--fork" not in source] == []


def test_every_cell_runs_in_a_real_kernel(endpoint):
    def model(request):
        is_observation = request.body["messages"][-1]["content"].startswith("Observation:")
        return "Final Answer: It is 42." if is_observation else 'Action: calculate("6 * 7")'

    endpoint.plays(model)
    notebook = shipped_notebook()
    # The test above has run the replays. This one does exercise 6, as a student would.
    notebook.cells = [cell for cell in notebook.cells if not cell.get("outputs")]
    add_rule = 'open("mine.md", "w").write(open("prompt.md").read() + "7. Be brief.")'
    notebook.cells.insert(2, nbformat.v4.new_code_cell(add_rule))
    NotebookClient(notebook, timeout=200).execute()

    shown = {
        cell.source: "".join(output.get("text", "") for output in cell.outputs)
        for cell in notebook.cells
        if cell.source.startswith("!")
    }
    for source, text in shown.items():
        is_exercise_0 = "my_agent.py" in source  # its functions are still empty
        assert ("NotImplementedError" in text or "still empty" in text) == is_exercise_0, source
        if not is_exercise_0:
            assert "Traceback" not in text, source
            assert not any(line.startswith(("Error", "usage")) for line in text.splitlines()), (
                source
            )
    assert "spelling" in shown["!python brackets.py"]
    assert "\x1b[2K" not in "".join(shown.values())  # a terminal's code for redrawing a line
    assert Path("french/report.html").is_file()

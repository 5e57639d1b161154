"""Make tutorial.ipynb from docs/tutorial.md, so that the course is written only once.

    python benchmarks/make_notebook.py

Each `sh` block of the page becomes a cell that runs those commands. A cell that only replays
recordings is run here, and its output is saved, so the notebook can be read before it is run.
"""

import io
import re
import shlex
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import jupytext
from nbformat import v4

from reactloop import cli

ROOT = Path(__file__).parents[1]
NOTEBOOK = ROOT / "tutorial.ipynb"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
OPENING = """\
**Run the next cell first.** It does what "In a terminal" below describes. Each later cell runs
commands, which begin with `!`. To edit a file, open it from the file browser on the left.

```python
import importlib.util
import os
import sysconfig

if not importlib.util.find_spec("reactloop"):
    source = os.environ.get("REACT_SOURCE") or input("The git address or the wheel of reactloop: ")
    %pip install --quiet --no-warn-conflicts "{source}"
    importlib.invalidate_caches()

import reactloop

reactloop.new(".")  # your own copy of the course's files; it never overwrites
os.environ["REACT_OFFLINE"] = "1"  # the tools use a small library, so all see the same pages
os.environ["TERM"] = "dumb"  # a cell can only add lines, and cannot redraw them
os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
```

"""


def as_cell(block: re.Match[str]) -> str:
    """Return a block of the page as jupytext should read it. It makes `python` blocks cells."""
    language, text = block["language"], block["text"]
    file_name = re.match(r"# (\w+\.py)\n", text)
    if language == "sh":
        text = "".join(f"!{line}\n" for line in text.splitlines())
    elif file_name:  # a whole file, which the page asks the student to save
        text = f"%%writefile {file_name[1]}\n{text[file_name.end() :]}"
    else:  # lines to copy into a file
        return f"```py\n{text}```"
    return f"```python\n{text}```"


def make_notebook() -> Any:
    """Return the notebook for today's page and recordings."""
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    page = re.sub(r"(?ms)^```(?P<language>sh|python)\n(?P<text>.*?)^```", as_cell, page)
    page = re.sub(r"\]\((?=[\w-]+\.md)", "](docs/", page)  # the notebook lies beside docs/
    notebook = jupytext.reads(OPENING + page, {"extension": ".md", "split_at_heading": True})
    notebook.metadata = {"kernelspec": KERNEL}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {}
        if re.fullmatch(r"(!reactloop replay [\w-]+( --sent \d+)?\n?)+", cell.source):
            with redirect_stdout(io.StringIO()) as shown:
                for command in cell.source.splitlines():
                    cli.main(shlex.split(command)[1:])
            cell.outputs = [v4.new_output("stream", text=shown.getvalue())]
    return notebook


if __name__ == "__main__":
    NOTEBOOK.write_text(v4.writes(make_notebook()) + "\n", encoding="utf-8")

"""Telling a notebook's user that the kernel still runs an older agent.py or tools.py.

Python runs a module once, at its first import. So an edit to these two files, unlike an edit to
prompt.md, does nothing until the kernel is restarted.
"""

import sys
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from reactloop.run.screens import emit, in_notebook

NAMES = ("agent", "tools")
imported_sources: dict[str, tuple[Path, bytes]] = {}  # each module's file, and what it then held


class ImportWatcher:
    """Python asks each object of sys.meta_path to find a module. This one only keeps a copy."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Remember the file that is about to be imported, and leave the import to Python."""
        # A reload has a `target`. Names that the notebook has imported keep the old code.
        spec = PathFinder.find_spec(name) if name in NAMES and not target else None
        if spec and spec.origin:
            file = Path(spec.origin)
            imported_sources[name] = (file, file.read_bytes())


def warn_of_edits() -> None:
    """Print one line for each of the two files that has changed since it was imported."""
    for name, (file, source) in imported_sources.items():
        if name in sys.modules and file.is_file() and file.read_bytes() != source:
            warn(file.name, sys.modules["IPython"].get_ipython().execution_count)


@cache  # so a cell that asks many questions gets the line only once
def warn(file_name: str, cell: int) -> None:
    """Say that the kernel must be restarted."""
    advice = "Restart the kernel to be sure that your edit is used."
    emit(f"{file_name} has changed since this notebook imported it. {advice}", sys.stderr)


if in_notebook():
    watcher = ImportWatcher()
    sys.meta_path.insert(0, watcher)
    for module_name in sys.modules.keys() & NAMES:  # it is being imported, and has imported us
        watcher.find_spec(module_name)

"""What `import agent` loads, and what `import reactloop` offers."""

import graphlib

import grimp
import pytest
from loopback import ROOT, python

import reactloop

LATER_CHAPTERS = "cli page course lab serve structured sql mcp memory documents tables".split()


def test_import_agent_loads_no_later_chapter_and_no_sdk():
    loaded = python("-c", "import agent, sys; print(*sys.modules)", cwd=ROOT).stdout.split()
    assert "reactloop.run" in loaded
    assert [name for name in LATER_CHAPTERS if f"reactloop.{name}" in loaded] == []
    assert {"openai", "anthropic", "requests", "starlette", "numpy"}.isdisjoint(loaded)


@pytest.mark.parametrize("name", reactloop.__all__)
def test_each_public_name_can_be_imported_and_completed(name):
    assert getattr(reactloop, name) is not None
    assert name in dir(reactloop)


def test_a_misspelt_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="ReactAgent"):
        _ = reactloop.ReactAgent


def test_no_two_files_import_each_other():
    graph = grimp.build_graph("reactloop", cache_dir=None)
    modules = graph.find_descendants("reactloop")
    imports = {
        module: graph.find_modules_directly_imported_by(module) & modules for module in modules
    }
    assert set(graphlib.TopologicalSorter(imports).static_order()) == modules  # or CycleError

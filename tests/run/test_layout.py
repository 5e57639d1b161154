"""No two files of the core or of the structured agent import each other, not even for types."""

import graphlib

import grimp


def test_there_is_no_import_circle():
    graph = grimp.build_graph("reactloop", cache_dir=None)
    modules = graph.find_descendants("reactloop.run") | graph.find_descendants(
        "reactloop.structured"
    )
    imports = {module: graph.find_modules_directly_imported_by(module) for module in modules}
    assert set(graphlib.TopologicalSorter(imports).static_order()) >= modules  # or CycleError

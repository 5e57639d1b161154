"""The checks of test_my_agent.py, for functions that are written in a notebook's cells."""

import inspect
from types import SimpleNamespace

import pytest
import test_my_agent


def check(name: str, variables: dict[str, object]) -> bool:
    """Run the checks whose names begin with `name`, up to the first failure. Print the results."""
    mine = SimpleNamespace(**variables)
    with test_my_agent.scripted_server():
        for test_name, test in vars(test_my_agent).items():
            if not test_name.startswith(f"test_{name}"):
                continue
            title = test_name.removeprefix("test_").replace("_", " ")
            with pytest.MonkeyPatch.context() as patch:
                needs_patch = "monkeypatch" in inspect.signature(test).parameters
                arguments = [mine, patch] if needs_patch else [mine]
                try:
                    test(*arguments)
                except pytest.fail.Exception as failure:
                    print(f"Not yet, {title}: {failure}")
                    return False
            print(f"Passed: {title}")
    return True

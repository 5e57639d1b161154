import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from loopback import ROOT, act, save
from pages import PROMPT
from playwright.sync_api import expect, sync_playwright

from agent import react_agent
from reactloop import ScriptedModel
from reactloop.page import lab

expect.set_options(timeout=120_000)


@pytest.fixture
def folder(monkeypatch):
    """A student's folder with the tests' own prompt. Its modules are forgotten afterwards."""
    for name in ("agent", "tools"):
        Path(f"{name}.py").write_bytes((ROOT / f"{name}.py").read_bytes())
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setattr(sys, "path", list(sys.path))
    save("prompt.md", PROMPT)


@pytest.fixture
def scripted_experiment(monkeypatch):
    """One experiment in place of the shipped ones, whose words may change."""
    scripts = [[act("calculate", "6 * 7"), "Final Answer: 42"], ["Final Answer: 41"]]
    runs = [
        react_agent("6 * 7?", llm=ScriptedModel(script), prompt=PROMPT, verbose=False)
        for script in scripts
    ]
    experiment = SimpleNamespace(
        name="guess",
        question="6 * 7?",
        parts=[],
        rule="Arithmetic",
        labels=["with", "without"],
        lesson="It guesses.",
        frequency="It did so once.",
        is_switch=True,
        runs=lambda: runs,
    )
    monkeypatch.setattr(lab, "all_experiments", lambda: {"guess": experiment})


@pytest.fixture(scope="module")
def browser(need):
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=need("chromium"), args=flags)


@pytest.fixture
def context(browser):
    """A browser profile of its own, at a laptop's size. A script's error fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as profile:
        profile.set_default_timeout(120_000)
        profile.on("weberror", lambda error: errors.append(error.error))
        yield profile
    assert errors == []

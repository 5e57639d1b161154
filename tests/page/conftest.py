import sys
from pathlib import Path

import pytest
from loopback import ROOT, save
from pages import PROMPT
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=120_000)


@pytest.fixture
def folder(monkeypatch):
    """A student's folder with the tests' own prompt. Its modules are forgotten afterwards."""
    for name in ("agent", "tools"):
        Path(f"{name}.py").write_bytes((ROOT / f"{name}.py").read_bytes())
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setattr(sys, "path", list(sys.path))
    save("prompt.md", PROMPT)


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

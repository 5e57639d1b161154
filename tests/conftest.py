import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from loopback import Server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path, home):
    """No test sees the developer's keys, .env, models or network."""
    for name in list(os.environ):
        is_ours = name.startswith(("REACT_", "OPENAI_", "ANTHROPIC_")) and "_TEST_" not in name
        if is_ours or name.endswith(("_API_KEY", "_BASE_URL")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("REACT_OFFLINE", "1")
    monkeypatch.setenv("REACT_HOME", str(home))
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setattr("reactloop.run.approvals.kinds_in_use", set())
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def waits(monkeypatch):
    """The retries' waits, recorded and not waited."""
    recorded = []
    monkeypatch.setattr("reactloop.base.threads.sleep", recorded.append)
    return recorded


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def endpoint(server, monkeypatch, waits):
    """The loopback server as the default model. Each test has its own model, so no learned quirks."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789abcdef")
    monkeypatch.setenv("REACT_MODEL", f"mock-{os.urandom(4).hex()}")
    return server


@pytest.fixture(scope="session")
def need():
    """Skip a test whose program or folder is missing. CI sets REACT_TEST_REQUIRE, and it fails."""

    def found(name):
        if path := shutil.which(name) or (name.startswith("/") and Path(name).exists() and name):
            return path
        if os.environ.get("REACT_TEST_REQUIRE"):
            pytest.fail(f"{name} is not installed")
        pytest.skip(f"{name} is not installed; .ci/run shows how to install it")

    return found

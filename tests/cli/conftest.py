import io
import sys

import pytest

from reactloop.cli import main


@pytest.fixture
def command(capsys, monkeypatch):
    """Run `reactloop` in this process, and return what it printed."""

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        monkeypatch.setattr(sys, "path", list(sys.path))
        main(arguments)
        return capsys.readouterr().out

    return run

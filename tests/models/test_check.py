"""`check` names the true cause when Wikipedia does not answer."""

import pytest
from loopback import Response

from reactloop import ScriptedModel, check
from tools import fetch_wikipedia


@pytest.mark.parametrize("contact", ["", "ann@example.org"])
@pytest.mark.parametrize(("status", "is_rate_limit"), [(429, True), (502, False)])
def test_a_rate_limit_is_not_blamed_on_the_network(
    server, monkeypatch, capsys, waits, tmp_path, contact, status, is_rate_limit
):
    monkeypatch.setenv("REACT_HOME", str(tmp_path))
    monkeypatch.setenv("REACT_OFFLINE", "0")
    monkeypatch.setenv("REACT_CONTACT", contact)
    monkeypatch.setenv("REACT_WIKIPEDIA_URL", f"{server.url}/api.php")
    server.plays(Response(status=status))
    check([fetch_wikipedia], llm=ScriptedModel(["ready"]))
    said = capsys.readouterr().out
    assert "warning" in said
    assert ("REACT_CONTACT" in said) == (is_rate_limit and not contact)
    assert ("proxy" in said) != is_rate_limit

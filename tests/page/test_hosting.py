"""Where the page is served, and whom the server obeys."""

import socket
import sys
from types import SimpleNamespace

import pytest
import requests
from loopback import save

import reactloop
from reactloop import InputError, ReActAgent, ScriptedModel


def status_of(address, method, path, **headers):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, address + path, headers=headers, timeout=120).status_code


@pytest.mark.parametrize("kind", ["lab", "chat"])
def test_the_server_obeys_only_its_page_and_needs_no_proxy(kind, folder, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.delenv("no_proxy", raising=False)
    secret = str(save(".env", "SECRET=hunter2").resolve())
    agent = ReActAgent(llm_model=ScriptedModel(["Hello."])) if kind == "chat" else None
    address = reactloop.web(0, agent=agent, wait=False)
    assert status_of(address, "GET", "") == 200
    assert server.received == []

    for path in (".env", "prompt.md", secret, "templates/page.js"):
        assert status_of(address, "GET", path) in (403, 404)
    for path in ("update", "leave/tab"):
        assert status_of(address, "POST", path, Origin="http://localhost:1") == 403
    assert status_of(address, "GET", "report.html", **{"Sec-Fetch-Site": "cross-site"}) == 403
    assert status_of(address, "GET", "", Host="rebound.invalid") == 403
    assert status_of(address, "POST", "update") == 400


def test_a_port_that_is_taken_is_refused(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        reactloop.web(taken.getsockname()[1], wait=False)


def test_a_hosted_notebook_is_given_no_address_of_its_own_machine(folder, monkeypatch, capsys):
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/x/")
    reactloop.web(0, wait=False)
    assert "cannot be shown" in capsys.readouterr().out

    ports = []
    output = SimpleNamespace(serve_kernel_port_as_iframe=lambda port, height: ports.append(port))
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(output=output))
    assert reactloop.web(0, wait=False) == f"http://127.0.0.1:{ports[0]}/"
    assert capsys.readouterr().out == ""

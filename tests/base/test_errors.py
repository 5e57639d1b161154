"""The message for an extra that is not installed."""

from types import SimpleNamespace

from reactloop.base.errors import missing_extra


def test_an_extra_that_a_new_python_lacks_says_so(monkeypatch):
    requires = [
        "rich>=13",
        "mcp<3; extra == 'mcp'",
        "onnxruntime>=1.20; (python_version < '3.15') and extra == 'memory'",
        "tokenizers<2; extra == 'memory'",
    ]
    project = SimpleNamespace(requires=requires)
    monkeypatch.setattr("importlib.metadata.distributions", lambda name: [project])
    assert missing_extra("memory").endswith('pip install "onnxruntime>=1.20" "tokenizers<2"')
    assert "Python 3.14" in missing_extra("memory")
    assert "Python" not in missing_extra("mcp")

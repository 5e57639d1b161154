""".env, as people save it and type it."""

import os

import pytest
from loopback import SAVED_AS, save

from agent import react_agent
from reactloop import InputError, ScriptedModel, database_tool, evaluate
from reactloop.base import settings
from tools import search_web


@pytest.mark.parametrize(("encoding", "line_end"), SAVED_AS)
def test_dotenv(encoding, line_end, monkeypatch):
    save(
        ".env",
        "REACT_MODEL=“groq”\n\n# é\nexport groq_api_key = 'abc$def' # mine\nREACT_OFFLINE=0\n",
        encoding,
        line_end,
    )
    assert settings.get("REACT_MODEL") == "groq"
    assert settings.get("GROQ_API_KEY") == "abc$def"
    assert settings.offline()  # the environment wins


@pytest.mark.parametrize(
    "line",
    [
        "GROQ_API_KEY: gsk_abc",
        "set GROQ_API_KEY=gsk_abc",
        '$env:GROQ_API_KEY="gsk_abc"',
        'GROQ_API_KEY="gsk_abc',
    ],
)
def test_a_line_that_would_lose_the_key_is_named_and_not_shown(line):
    save(".env", f"# mine\n\n{line}\nREACT_MODEL=groq\n")
    with pytest.raises(InputError, match=r"\.env, line 3: write it as NAME=value") as caught:
        settings.get("REACT_MODEL")
    assert "gsk_" not in str(caught.value)


@pytest.mark.parametrize("quote", ["", '"', "'"])
@pytest.mark.parametrize("path", [r"C:\Users\anna\notes", r"\\school\share"])
def test_a_windows_path_is_read_as_typed(quote, path):
    save(".env", f"REACT_LIBRARY={quote}{path}{quote}")
    assert settings.get("REACT_LIBRARY") == path


@pytest.mark.parametrize("value", ["ture", "y", "enabled", "oui"])
def test_a_switch_that_is_misspelt_is_never_off(value, monkeypatch):
    monkeypatch.setenv("REACT_OFFLINE", value)
    with pytest.raises(InputError, match="REACT_OFFLINE"):
        react_agent("Q", llm=ScriptedModel([]))


@pytest.mark.parametrize(("switch", "offline"), [("", True), ("0", False)])
def test_a_users_own_library_keeps_queries_off_the_web(switch, offline, monkeypatch):
    monkeypatch.setenv("REACT_OFFLINE", switch)
    monkeypatch.setenv("REACT_LIBRARY", "pages")
    assert settings.offline() == offline


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_what_we_store_is_for_its_owner_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("REACT_HOME", str(home := tmp_path / "home"))
    (home / "tables").mkdir(0o755, parents=True)
    database_tool(save("pay.csv", "name,pay\nAnn,1"))
    evaluate(lambda question: "1", limit=1)
    search_web("Nile")
    assert len(stored := list(home.rglob("*"))) > 8
    assert [path for path in stored if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize(
    ("value", "is_key"),
    [
        *(
            (word, False)
            for word in ("anything", "not-needed", "lm-studio", "Whatever", "12345678")
        ),
        *((key, True) for key in ("sk-secret", "gsk_secret", "room2026", "aBcDeFgH", "x" * 32)),
    ],
)
def test_only_what_looks_like_a_key_is_removed(value, is_key, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", value)
    answer = react_agent(f"Is {value} open?", llm=ScriptedModel(["Final Answer: No."]))
    assert answer.question == ("Is [key] open?" if is_key else f"Is {value} open?")
    assert ("key_removed" in answer.steps[0].note_names) == is_key


def test_a_home_that_cannot_be_written_gets_one_line(monkeypatch):
    save("home", "a file, where a folder should be")
    monkeypatch.setenv("REACT_HOME", "home")
    with pytest.raises(InputError, match=r"Cannot write to .*REACT_HOME"):
        settings.folder("tables")

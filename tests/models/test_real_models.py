"""A real language model: SmolLM2-135M. It is too small to answer well, so these test the path."""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import pytest
from loopback import ROOT, free_port, python, serving

from agent import react_agent
from reactloop import ModelError, ReActAgent
from reactloop.models import load_model
from reactloop.models.local import embedded
from tools import calculate

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITAL = [{"role": "user", "content": "What is the capital of France? Be brief."}]


@pytest.fixture(scope="module")
def first_runs(home):
    """Two first uses at once. Returns what each said."""
    code = f"from reactloop.models.local import weights; weights.find({SMALL!r})"
    env = os.environ | {"REACT_HOME": str(home)}
    runs = [
        subprocess.Popen([sys.executable, "-c", code], env=env, stderr=subprocess.PIPE, text=True)
        for _ in range(2)
    ]
    said = [run.communicate()[1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], said
    return said


def test_it_is_downloaded_once_with_a_notice(first_runs, home):
    (notice,) = [said for said in first_runs if "First use" in said]
    assert "0.3 GB" in notice
    assert "OPENAI_API_KEY" in notice
    assert {path.suffix for path in (home / "models").glob("Hugging*")} <= {".gguf", ".lock"}


def test_the_embedded_model_answers_behind_a_key(first_runs):
    assert "Paris" in load_model(f"local:{SMALL}")(CAPITAL)
    engine = load_model(f"local:{SMALL}").load()
    request = urllib.request.Request(f"{engine.address}/v1/chat/completions", b"{}")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(request, timeout=10)


def test_the_three_waits_are_told_apart(first_runs, monkeypatch):
    monkeypatch.setattr(embedded, "engines", {})
    monkeypatch.setattr(embedded, "have_read_prompt", set())
    assert "downloading" in load_model("local:some/other").delay()
    model = load_model(f"local:{SMALL}")
    assert "is loading" in model.delay()
    model.load()
    assert "reading" in model.delay()
    model.prepare([{"role": "system", "content": "Be brief."}])
    assert model.delay() == ""


def test_the_loop_on_the_embedded_model(first_runs):
    answer = react_agent("What is 294 / 7?", 2, llm=f"local:{SMALL}", tools=[calculate])
    assert answer.steps[0].reply.startswith("Thought:")
    assert answer.steps[0].prompt_tokens > 300


def test_the_saved_state_holds_the_prompt_and_no_question(first_runs, home):
    def saved_after(question):
        python("-m", "reactloop", "ask", question, "--max-steps=1", f"--model=local:{SMALL}")
        (file,) = (home / "prompts").iterdir()
        return file.stat().st_size

    assert saved_after("Hi.") == saved_after("My diagnosis is secret. " * 9) > 10_000


def test_a_real_model_is_stopped_and_its_tokens_are_counted(first_runs):
    story = [{"role": "user", "content": "Tell me a long story."}]
    reply = load_model(f"local:{SMALL}")(story, on_text=lambda text: len(text) > 30)
    assert reply.stopped
    assert not reply.estimated
    assert 4 < reply.completion_tokens < 30
    assert reply.prompt_tokens > 10


def test_no_request_to_our_own_engine_is_retried(first_runs, monkeypatch, capsys):
    monkeypatch.setenv("REACT_REPLY_TOKENS", "1")
    model = load_model(f"local:{SMALL}")
    for _ in range(30):  # on one core, a kept connection failed once in six times
        model(CAPITAL, on_text=lambda text: False)
    assert "retry" not in capsys.readouterr().err


def test_serve_answers_eight_clients_at_once_and_only_with_its_key(first_runs):
    port = free_port()
    command = ["-m", "reactloop", "serve", "--model", SMALL, "--port", str(port)]
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE, text=True) as server:
        try:
            lines = [server.stdout.readline().strip() for _ in range(7)]
            env = dict(line.split("=") for line in lines[1:])
            assert env["OPENAI_BASE_URL"] == f"http://127.0.0.1:{port}/v1"

            def ask(key):
                client = openai.OpenAI(base_url=env["OPENAI_BASE_URL"], api_key=key)
                reply = client.chat.completions.create(
                    model="x", messages=CAPITAL, temperature=0, max_tokens=12
                )
                return reply.choices[0].message.content

            with ThreadPoolExecutor(8) as clients:
                assert [
                    "Paris" in text for text in clients.map(ask, [env["OPENAI_API_KEY"]] * 8)
                ] == [True] * 8

            with pytest.raises(openai.AuthenticationError):
                ask("guess")
            assert f"port {port}" in python(*command).stderr
        finally:
            server.kill()


def test_a_file_that_is_no_model():
    Path("bad.gguf").write_text("nonsense")
    with pytest.raises(ModelError, match="cannot load"):
        react_agent("Q", llm="local:bad.gguf")


@pytest.fixture(scope="module")
def llama_server(need, first_runs, home):
    port = free_port()
    (model,) = (home / "models").glob("*.gguf")
    command = [
        need("llama-server"), "-m", model, "--host", "127.0.0.1", "--port", str(port), "-c", "1024", "-np", "1",
        "--api-key", "the-right-key", "--chat-template-file", ROOT / "docs/smollm2-tools.jinja", "--device", "none",
    ]  # fmt: skip
    with serving(command, f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


@pytest.fixture
def served(llama_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", llama_server)
    monkeypatch.setenv("OPENAI_API_KEY", "the-right-key")


def test_llama_server(served, monkeypatch):
    assert "Paris" in load_model()(CAPITAL)
    with pytest.raises(ModelError, match="too long for the context"):
        react_agent("word " * 2000)
    monkeypatch.setenv("OPENAI_API_KEY", "the-wrong-key")
    with pytest.raises(ModelError, match="check OPENAI_API_KEY"):
        react_agent("Q")


def test_native_calls_through_llama_server(served):
    def light(on: bool) -> str:
        """Switch the light."""
        return json.dumps({"on": on})

    model = load_model()  # unforced, so small a model never calls
    model.changes.update(tool_choice="required", parallel_tool_calls=False)
    try:
        answer = ReActAgent(tools=[light], llm_model=model, max_react_rounds=2).run(
            "Switch the light on."
        )
    finally:
        model.changes.clear()
    assert answer.tool_calls == {"light": 1}
    assert answer.messages[-1]["tool_call_id"] == answer.messages[-2]["tool_calls"][0]["id"]

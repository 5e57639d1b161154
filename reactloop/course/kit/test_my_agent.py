"""Checks for my_agent.py. No model runs: a scripted server on this machine gives fixed replies.

pytest -x test_my_agent.py             steps 1 to 6, up to the first that fails
pytest test_my_agent.py -k fault       the second round
"""

import json
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import import_module

import pytest

replies, sent = [], []  # what the scripted model will say, and what it was sent


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self):
        sent.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"])
        text = replies.pop(0) if len(replies) > 1 else replies[0]
        self.send_response(200 if len(sent) < 30 else 400)  # which ends a loop that has no end
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": text}}]}).encode())

    def log_message(self, *details):
        pass


@pytest.fixture(scope="module")
def mine():
    """Import my_agent.py. Its openai.OpenAI() reaches the script, and not a real model."""
    server = HTTPServer(("127.0.0.1", 0), ScriptedModel)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        patch.setenv("OPENAI_API_KEY", "scripted")
        patch.setenv("REACT_MODEL", "openai:x")
        yield import_module("my_agent")
        server.shutdown()


def expect(condition, message):
    if not condition:
        pytest.fail(message, pytrace=False)


def attempt(function, *arguments, script=(), hint=""):
    replies[:], sent[:] = script or ["Final Answer: ?"], []
    try:
        return function(*arguments)
    except NotImplementedError:
        problem = f"{function.__name__}, or a function that it calls, is still empty. Write it now."
    except Exception as error:
        where = function.__name__
        for frame in traceback.extract_tb(error.__traceback__.tb_next):  # your last line counts
            if "my_agent.py" in frame.filename and frame.name not in ("search", "calculate"):
                where = f"Line {frame.lineno}, in {frame.name},"
        problem = f"{where} stopped with {error!r}. {hint}"
    if len(sent) >= 30:
        problem = "Your loop never ends. It should ask the model max_steps times at most."
    pytest.fail(problem, pytrace=False)


def gives(function, arguments, wanted, why):
    got = attempt(function, *arguments)
    shown = f"{function.__name__}({', '.join(map(repr, arguments))})"
    expect(got == wanted, f"{shown}\nshould give {wanted!r}, but gave {got!r}.\n{why}")


SUM = 'Thought: I multiply.\nAction: calculate("(5 + 1) * 7")'
DONE = "Thought: I have it.\nFinal Answer: It is 42."


def test_step_1_call_the_model(mine):
    messages = [{"role": "user", "content": "Hello"}]
    reply = attempt(mine.ask_model, messages, script=["Good morning."])
    expect(sent == [messages], "ask_model should send the messages, unchanged, in one request.")
    expect(reply == "Good morning.", f"Return only the reply's text. You returned {reply!r:.200}")


def test_step_2_read_an_action(mine):
    read = mine.read_action
    gives(read, ['Action: search("Tokyo")'], ("search", "Tokyo"), "Leave out the quotes.")
    gives(read, [SUM], ("calculate", "(5 + 1) * 7"), "A Thought may come first.")
    gives(read, [f'{SUM}\nAction: search("x")'], ("calculate", "(5 + 1) * 7"), "Take the first.")
    gives(read, [DONE], None, "This reply has no Action.")


def test_step_3_read_the_answer(mine):
    gives(mine.read_answer, [DONE], "It is 42.", "Leave out the label and the space after it.")
    gives(mine.read_answer, [SUM], None, "This reply has no Final Answer.")


def test_step_4_run_a_tool(mine):
    gives(mine.run_tool, ["calculate", "6 * 7"], "42", "TOOLS has each function under its name.")
    gives(mine.run_tool, ["search", "Paris"], mine.search("Paris"), "The name chooses the tool.")


def test_step_5_close_the_loop(mine):
    answer = attempt(mine.my_agent, "How much?", "A prompt.", script=[SUM, DONE])
    expect(len(sent) == 2, f"An Action, then an answer, take 2 requests. You made {len(sent)}.")
    first, second = ([(m["role"], m["content"]) for m in request] for request in sent)
    expect(first[0] == ("system", "A prompt."), "Begin with `prompt`, in the role 'system'.")
    expect(first[-1][0] == "user" and "How much?" in first[-1][1], "Next is the user's question.")
    expect(second[: len(first)] == first, "The model forgets, so send the earlier messages again.")
    expect(second[-2] == ("assistant", SUM), "Add the model's own reply, in the role 'assistant'.")
    expect(second[-1] == ("user", "Observation: 42"), "End with 'Observation: 42', from the user.")
    expect(answer == "It is 42.", f"Return the Final Answer, 'It is 42.', and not {answer!r}.")

    answer = attempt(mine.my_agent, "How much?", script=[f"{SUM}\nFinal Answer: It is 41.", DONE])
    expect(
        answer == "It is 42.",
        f"Your agent returned {answer!r}. This reply had an Action, and then an answer that the "
        "model wrote before it saw the result. Look for an Action first, and run it.",
    )


def test_step_6_know_when_to_stop(mine):
    hint = "This reply had neither an Action nor a Final Answer. Tell the model so, and go on."
    answer = attempt(mine.my_agent, "How much?", script=["Let me think.", DONE], hint=hint)
    expect(answer == "It is 42." and sent[-1][-1]["role"] == "user", hint)
    endless = [f'Action: calculate("{n} + 1")' for n in range(40)]
    answer = attempt(mine.my_agent, "How much?", "A prompt.", 3, script=endless)
    expect(len(sent) == 3, f"With max_steps=3, ask the model 3 times. You asked {len(sent)}.")
    expect(isinstance(answer, str) and answer, "At the limit, return words that say: no answer.")


@pytest.fixture(autouse=True)
def second_round(request):
    if "fault" in request.node.name and "fault" not in request.config.option.keyword:
        pytest.skip("the second round runs with: pytest test_my_agent.py -k fault")


def test_fault_1_an_invented_observation(mine):
    hint = """The model wrote its own Observation, 41, and an answer from it. Cut that off first:
    reply = reply.split("Observation:")[0]"""
    script = [f"{SUM}\nObservation: 41\nFinal Answer: It is 41.", DONE]
    answer = attempt(mine.my_agent, "How much?", script=script, hint=hint)
    expect(answer == "It is 42.", f"Your agent returned {answer!r}. {hint}")
    expect(": 41" not in str(sent[-1]), f"Your agent sent a made-up result back. {hint}")


def test_fault_2_a_repeat(mine, monkeypatch):
    hint = """The model repeated itself. Start with made = [], and for each action:
    observation = "You already made this call." if action in made else run_tool(*action)
    made.append(action)"""
    calls = []
    monkeypatch.setitem(mine.TOOLS, "calculate", lambda text: calls.append(text) or "42")
    attempt(mine.my_agent, "How much?", script=[SUM, SUM, SUM, DONE], hint=hint)
    expect(len(calls) == 1, f"The tool ran {len(calls)} times. Imagine that it sent mail. {hint}")


def test_fault_3_an_unknown_tool(mine):
    hint = """The model asked for a tool that does not exist. In run_tool:
    if name not in TOOLS:
        return f"Error: there is no tool {name}. The tools are {list(TOOLS)}." """
    attempt(mine.my_agent, "How warm?", script=['Action: weather("Oslo")', DONE], hint=hint)
    expect("calculate" in sent[-1][-1]["content"], f"Tell the model the tools' names. {hint}")


def test_fault_4_a_tool_that_raises(mine):
    hint = """The model divided by zero. In run_tool, catch the tool's exception:
    try:
        return TOOLS[name](argument)
    except Exception as error:
        return f"Error: {error}" """
    attempt(mine.my_agent, "How much?", script=['Action: calculate("1 / 0")', DONE], hint=hint)
    expect("zero" in sent[-1][-1]["content"], f"Tell the model what went wrong. {hint}")

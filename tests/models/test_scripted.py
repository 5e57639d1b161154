"""ScriptedModel: replies and calls, written as data."""

import datetime
import itertools

import pytest

from agent import react_agent
from reactloop import InputError, ReActAgent, ScriptedModel
from tools import calculate


def product(first, second):
    return {"tool_name": "calculate", "arguments": {"expression": f"{first} * {second}"}}


def observations(answer):
    return [step.observation for step in answer.steps if step.tool]


def test_a_call_as_data_runs_in_the_structured_agent():
    model = ScriptedModel([product(6, 7), [product(2, 3), product(4, 5)], "It is 42."])
    answer = ReActAgent(tools=[calculate], llm_model=model).run("Q")
    assert observations(answer) == ["42", "6", "20"]
    assert answer == "It is 42."


def test_a_call_as_data_runs_in_the_text_agent():
    def greet(name: str, times: int) -> str:
        """Greet someone."""
        return f"Hi {name}! " * times

    def clock() -> str:
        """Tell the time."""
        return "noon"

    greeting = {"tool_name": "greet", "arguments": {"name": 'Zoë "Z"', "times": 1}}
    model = ScriptedModel([product(6, 7), greeting, {"tool_name": "clock"}, "Final Answer: 42"])
    answer = react_agent("Q", llm=model, tools=[calculate, greet, clock], verbose=False)
    assert [text.strip() for text in observations(answer)] == ["42", 'Hi Zoë "Z"!', "noon"]


def test_a_script_may_be_one_call_or_endless():
    assert "6 * 7" in ScriptedModel(product(6, 7))([])
    assert "6 * 7" in ScriptedModel(itertools.repeat(product(6, 7)))([])


@pytest.mark.parametrize(
    "reply",
    [
        42,
        None,
        [],
        ["text"],
        {"name": "calculate", "arguments": {}},
        {"tool_name": "calculate", "args": {}},
        {"tool_name": "calculate", "arguments": "6 * 7"},
        {"tool_name": "book", "arguments": {"day": datetime.date(2026, 1, 2)}},
    ],
)
def test_any_other_reply_is_refused_at_once(reply):
    with pytest.raises(InputError, match="ScriptedModel cannot use the reply"):
        ScriptedModel(["fine", reply])

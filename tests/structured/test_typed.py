import json
from dataclasses import dataclass
from datetime import date
from typing import Literal

import pytest
from loopback import call, native, notes
from pydantic import BaseModel

from reactloop import InputError, ReActAgent, ScriptedModel, load_run
from reactloop.base.messages import Reply
from tools import calculate


class City(BaseModel):
    name: str
    people: int


class Guess(BaseModel):
    name: str | None = None


@dataclass
class Day:
    when: date


LIMA, JSON = City(name="Lima", people=9), '{"name": "Lima", "people": 9}'


def run(kind, *replies, **options):
    agent = ReActAgent(tools=[calculate], llm_model=ScriptedModel(replies), **options)
    return agent.run("Q", output_type=kind)


@pytest.mark.parametrize(
    ("kind", "reply", "value"),
    [
        (City, JSON, LIMA),
        (City, f"<think>Hm.</think>Here:\n```json\n{JSON}\n```", LIMA),
        (City, f"It is {JSON}.", LIMA),
        (list[City], f"[{JSON}]", [LIMA]),
        (list[City], f"Here: [{JSON}]", [LIMA]),
        (int, "```json\n7\n```", 7),
        (list[int], "[]", []),
        (list[str], "['Red', 'Green']", ["Red", "Green"]),
        (City, "{'name': 'Lima', 'people': 9}", LIMA),
        (bool, '{"type": "boolean", "answer": true}', True),
        (int, '{"type": "integer", "value": 7}', 7),
        (str, '{"answer": "Lima"}', "Lima"),
        (Guess, '{"answer": {"name": "Lima"}}', Guess(name="Lima")),
        (Guess, "{}", Guess()),
        (dict[str, int], '{"answer": 7}', {"answer": 7}),
        (Day, '{"when": "2024-03-14"}', Day(date(2024, 3, 14))),
        (int, "0", 0),
        (bool, "false", False),
        (str, "42", "42"),
        (str, "The set {1, 2}.", "The set {1, 2}."),
        (Literal["yes", "no"], "no", "no"),
    ],
)
def test_the_value(kind, reply, value):
    answer = run(kind, reply)
    assert answer.output == value
    assert answer.found


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        (list[int], "1,000"),
        (int, '{"error": 404}'),
        (Guess, '{"error": "none found"}'),
        (int, '{"answer": 4, "or": 5}'),
    ],
)
def test_what_is_no_such_value(kind, reply):
    assert run(kind, reply, max_react_rounds=1).output is None


@pytest.mark.parametrize(
    ("kind", "form"),
    [(Day, '{"when": "<YYYY-MM-DD>"}'), (list[str], '["<string>", ...]'), (Literal[7], "7")],
)
def test_a_misfit_is_shown_the_form(kind, form):
    assert run(kind, "No.", max_react_rounds=1).steps[0].observation.endswith(f"format: {form}")


def test_a_misfit_goes_back_with_its_reason():
    answer = run(City, call("calculate", expression="9"), '{"name": "Lima"}', JSON)
    assert '"required": ["name", "people"]' in answer.messages[0]["content"]
    assert "people: Field required" in answer.messages[-1]["content"]
    assert "without JSON" not in str(answer.messages)
    assert notes(answer) == ["wrong_type"]
    assert answer.output == LIMA


@pytest.mark.parametrize("options", [{}, {"func_reflexion": lambda answer, request: "No."}])
def test_when_the_rounds_run_out_there_is_no_value(options):
    answer = run(City, *[JSON if options else "Lima."] * 4, max_react_rounds=4, **options)
    assert answer.output is None
    assert not answer.found


def test_with_native_calls_and_as_plain_data(endpoint):
    endpoint.plays(native(("calculate", '{"expression": "9"}')), JSON)
    answer = ReActAgent(tools=[calculate], output_type=City).run("Q")
    assert json.loads(json.dumps(answer.to_dict()))["output"] == {"name": "Lima", "people": 9}
    answer.save("run.json")
    assert load_run("run.json") == JSON


def test_one_runs_type_is_not_the_next_ones():
    agent = ReActAgent(llm_model=ScriptedModel(["7", "Seven."]))
    assert agent.run("Q", output_type=int).output == 7
    assert agent.run("Q").output is None


def test_a_word_that_is_not_among_the_choices():
    assert run(Literal["yes", "no"], '"maybe"', "maybe", '"no"').output == "no"


def test_a_type_that_json_cannot_hold():
    with pytest.raises(InputError, match="output_type"):
        run(ScriptedModel)


@pytest.mark.parametrize("unusable", [Reply(JSON, cut_off=True), '{"tool_name": "calculate", "ar'])
def test_after_an_unusable_reply_the_model_is_asked_for_the_type_and_not_for_plain_text(unusable):
    replies = iter([unusable, JSON])
    agent = ReActAgent(tools=[calculate], llm_model=lambda messages: next(replies))
    answer = agent.run("Q", output_type=City)
    advice = answer.steps[0].observation
    assert '"people"' in advice
    assert "plain text" not in advice
    assert answer.output == LIMA

"""A typed answer loses nothing in silence, and its form shows all of the type."""

import json
from dataclasses import dataclass
from typing import Any, Literal

import pytest
from loopback import call, notes
from pydantic import BaseModel, ConfigDict, Field

from reactloop import ReActAgent, ScriptedModel
from reactloop.structured.typed import OutputType
from tools import calculate


class Place(BaseModel):
    city: str | None = None
    n: int | None = None


class Cafe(BaseModel):
    name: str
    place: Place | None = None


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")
    place: Place | None = None


class Aliased(BaseModel):
    page_size: int = Field(10, alias="pageSize")


@dataclass
class Box:
    size: int = 1


class Command(BaseModel):
    name: str
    arguments: dict[str, int]


class Tree(BaseModel):
    children: list["Tree"]


OSLO = '{"city": "Oslo"}'


def run(kind, *replies):
    model = ScriptedModel(replies)
    agent = ReActAgent(tools=[calculate], llm_model=model, max_react_rounds=len(replies))
    return agent.run("Q", output_type=kind)


@pytest.mark.parametrize(
    ("kind", "reply", "told"),
    [
        (Place, '{"city": "Tokyo", "population": 14}', "population: there is no such field"),
        (list[Place], '[{"City": "Oslo"}]', "0: City: there is no such field"),
        (Cafe, '{"name": "Nook", "place": {"City": "Oslo"}}', "place: City: there is no"),
        (dict[str, Box], '{"a": {"width": 3}}', "a: width: there is no"),
        (Open, '{"mine": 1, "place": {"City": "Oslo"}}', "(place: City: there is no such field)"),
        (Aliased, '{"page_size": 50}', "page_size: there is no"),
        (Place | Box, '{"width": 3}', "width: there is no"),
        (Place, '{"type": "port", "value": {"city": "Oslo"}}', "type: there is no"),
        (list[float], "[6,650, 6,400]", "a comma may be part of a number"),
        (dict[str, list[int]], '{"km": [6,650]}', "a comma may be part of a number"),
        (Place, f"I could not find it. An example would be: {OSLO}", "Never make up a value"),
        (Place, f'Either {OSLO} or {{"city": "Bergen"}}.', "several values"),
        (Place, f'{{"name": "Nook", "place": {OSLO}', "Invalid JSON"),
        (list[int], "In 1879 and 1955.\nSource: [1]", "wrong format"),
    ],
)
def test_what_would_be_lost_goes_back_to_the_model(kind, reply, told):
    answer = run(kind, reply)
    assert not answer.found
    assert told in answer.steps[0].observation


@pytest.mark.parametrize(
    ("kind", "reply", "value"),
    [
        (Place | None, f'{{"answer": {OSLO}}}', Place(city="Oslo")),
        (Place, f"{OSLO}\nI left out {{n}}.", Place(city="Oslo")),
        (Place, f"Source: [1]\n{OSLO}", Place(city="Oslo")),
        (Place, '{"city": "I could not find it"}', Place(city="I could not find it")),
        (Place, 'Here: {"city": "unknown"}', Place(city="unknown")),
        (str, "I could not find it.", "I could not find it."),
        (Open, '{"mine": 1}', Open(mine=1)),
        (list[Open] | None, '[{"mine": 1}]', [Open(mine=1)]),
        (list[int], "[100,200,300]", [100, 200, 300]),
        (list[int], "[1]", [1]),
        (list[str], '["6,650", "[6,400]"]', ["6,650", "[6,400]"]),
        (Command, '{"name": "go", "arguments": {"x": 1}}', Command(name="go", arguments={"x": 1})),
    ],
)
def test_a_right_value_is_accepted(kind, reply, value):
    answer = run(kind, reply)
    assert answer.found
    assert answer.output == value


def test_a_value_that_was_not_alone_gets_a_note():
    assert "spelling" in notes(run(Place, f"It is {OSLO}."))
    assert "spelling" not in notes(run(Place, OSLO))


def test_a_call_that_also_fits_the_type_is_still_a_call():
    named = json.dumps({"name": "calculate", "arguments": {"expression": "6 * 7"}})
    answer = run(dict[str, Any], named, call("calculat", expression="1"), '{"n": 42}')
    assert answer.steps[0].observation == "42"
    assert "unknown_tool" in notes(answer)
    assert answer.output == {"n": 42}


PLACE_FORM = '{"city": "<string>" or null, "n": <integer> or null}'


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        (Literal["réclamation", "félicitations"], '"réclamation" or "félicitations"'),
        (list[Cafe], f'[{{"name": "<string>", "place": {PLACE_FORM} or null}}, ...]'),
        (tuple[Place, Place], f"[{PLACE_FORM}, {PLACE_FORM}]"),
        (dict[str, Place], f'{{"<key>": {PLACE_FORM}, ...}}'),
        (Tree, '{"children": [<object>, ...]}'),
    ],
)
def test_the_form_has_nested_fields_and_plain_letters(kind, form):
    assert OutputType(kind).form == form

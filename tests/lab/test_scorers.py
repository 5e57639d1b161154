"""What is scored: one field of a typed answer, or what the user's scorer picks."""

import json

import pytest
from pydantic import BaseModel

from reactloop import InputError, ReActAgent, evaluate


class Reply(BaseModel):
    answer: str
    source: str


class Count(BaseModel):
    answer: int
    confidence: int


class City(BaseModel):
    name: str


class Place(BaseModel):
    city: str
    country: str


def twice(output_type, reply, expected, wrap=lambda agent: agent, **options):
    """Return the verdicts of a new run and of the same run resumed, and the model's calls."""
    calls = []
    agent = ReActAgent(
        output_type=output_type, llm_model=lambda _: calls.append(1) or json.dumps(reply)
    )
    questions = [{"question": "Which?", "answer": expected}]
    verdicts = [
        evaluate(wrap(agent), questions, out="out", resume=True, **options).results[0].verdict
        for _ in range(2)
    ]
    return verdicts, len(calls)


def in_a_function(agent):
    return lambda question: agent.run(question)


@pytest.mark.parametrize("wrap", [lambda agent: agent, in_a_function])
@pytest.mark.parametrize(
    ("output_type", "reply", "expected", "verdict"),
    [
        (Reply, {"answer": "Sickness", "source": "people/leave.md"}, "leave", "wrong"),
        (Count, {"answer": 27, "confidence": 90}, "27", "right"),
        (Count, {"answer": 0, "confidence": 27}, "27", "wrong"),
        (City, {"name": "Orléans"}, "Orleans", "right"),
        (bool, False, "no", "right"),
        (list[int], [2, 3], "2, 3", "right"),
    ],
)
def test_a_typed_answer_is_scored_on_one_field(output_type, reply, expected, verdict, wrap):
    assert twice(output_type, reply, expected, wrap) == ([verdict, verdict], 1)


def test_several_fields_need_a_scorer_which_gets_the_real_type():
    place = {"city": "Lima", "country": "Peru"}
    with pytest.raises(InputError, match=r"fields city, country.*pass a scorer"):
        twice(Place, place, "Peru")

    def by_country(answer, expected):
        return answer.output.country == expected

    assert twice(Place, place, "Peru", scorer=by_country) == (["right", "right"], 0)


def test_a_function_that_returns_a_type_is_run_again_for_a_scorer():
    options = {"wrap": in_a_function, "scorer": lambda answer, city: answer.output.name == city}
    assert twice(City, {"name": "Lima"}, "Lima", **options) == (["right", "right"], 2)


def test_a_scorer_is_asked_about_each_expected_answer():
    verdicts = {"a": False, "b": True, "c": None}
    questions = [{"question": "Q", "answers": list(names)} for names in ("a", "ab", "ac", "cb")]
    result = evaluate(lambda question: "a", questions, scorer=lambda _, name: verdicts[name])
    assert [one.verdict for one in result.results] == ["wrong", "right", "unsure", "right"]
    with pytest.raises(InputError, match="returned 'wrong'"):
        evaluate(lambda question: "a", questions, scorer=lambda answer, expected: "wrong")

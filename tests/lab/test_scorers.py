"""What is scored: not a citation, one field of a typed answer, or what the user's scorer picks."""

import json

import pytest
from pydantic import BaseModel

from reactloop import InputError, ReActAgent, evaluate
from reactloop.lab.questions import Question
from reactloop.lab.scoring.verdicts import score


def scored(answer, expected, question="Which?"):
    return score(answer, Question(question, (expected,)))


CITATIONS = [
    "\nSource: {}",
    ". Source: {}",
    " Source: {}.",
    ", source: {}",
    " (Source: {})",
    ' [Sources: "{}", "Paris"]',
    '\n\n**Source:** "Tokyo", "{}"',
    "\nSources:\n- St. Louis\n- {}",
    " (source: {} (city))",
    ". Source: John F. Kennedy or {}, 2024",
]


@pytest.mark.parametrize("citation", CITATIONS)
@pytest.mark.parametrize(
    ("expected", "other"), [("Madrid", "Lisbon"), ("330", "12"), ("yes", "no"), ("B", "C")]
)
def test_a_citation_neither_gives_the_answer_nor_casts_doubt(citation, expected, other):
    assert scored(expected + citation.format(other), expected).exact_match
    wrong = scored(other + citation.format(expected), expected)
    assert (wrong.verdict, wrong.contains) == ("wrong", False)


@pytest.mark.parametrize(
    ("answer", "expected", "verdict"),
    [
        ("Source: Madrid", "Madrid", "wrong"),
        ("Source: Spain. The capital is Madrid.", "Madrid", "right"),
        ("The Nile's source: Lake Victoria", "Lake Victoria", "right"),
        ("I could not find it. Source: Apollo 11", "(unknown)", "right"),
        ("Not 5.", "5", "unsure"),
        ("12 is wrong.", "12", "unsure"),
        ("12 km isn't the answer.", "12", "unsure"),
        ("It is never 330.", "330", "unsure"),
        ("It cannot be five.", "5", "unsure"),
        ("Not 5, but 6.", "6", "right"),
        ("12 is wrong; it is 13.", "13", "right"),
        ("B is wrong.", "B", "unsure"),
        ("Lima isn't the capital.", "Lima", "unsure"),
        ("It is no longer Bonn.", "Bonn", "unsure"),
        ("The answer is 7,000, from 7 boxes.", "7", "unsure"),
        ("7,000, from 7 boxes.", "7", "unsure"),
        ("The answer is 7,000, from 7 boxes.", "7000", "right"),
        ("Tokyo: 14,101,583. Paris: 2,102,650. Ratio: 6.7", "6.7", "right"),
        ("Equatorial Guinea", "Guinea", "unsure"),
        ("It is in Mexico City.", "Mexico", "unsure"),
        ("Albert Einstein", "Einstein", "unsure"),
        ("Mexico City is in Mexico.", "Mexico", "right"),
        ("Peru's Lima", "Lima", "right"),
        ("Capital: Lima\nCountry: Peru", "Lima", "right"),
        ("The Lord of the Rings", "Lord of the Rings", "right"),
    ],
)
def test_citations_denials_and_longer_names(answer, expected, verdict):
    assert scored(answer, expected).verdict == verdict


def test_a_source_may_be_what_is_asked_for():
    question = "What is the source of the Nile?"
    assert scored("Source: Lake Victoria", "Lake Victoria", question).verdict == "unsure"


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
        (Reply, {"answer": "Sick pay", "source": "people/leave.md"}, "leave", "wrong"),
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

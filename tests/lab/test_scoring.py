"""The scorer's outcomes: no false verdict, and a sure one for every ordinary answer."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import ROOT, notes

from agent import react_agent
from reactloop import ScriptedModel
from reactloop.lab import questions
from reactloop.lab.questions import Question
from reactloop.lab.scoring.verdicts import score
from reactloop.run.provenance import unsourced

LINES = (ROOT / "tests/cases/scoring.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]
ORDINARY_KINDS = ("easy", "sentence")


def verdict(case):
    return score(case["answer"], Question(case["question"], (case["expected"],))).verdict


def test_no_verdict_is_false():
    false = [case for case in CASES if verdict(case) == ("wrong" if case["right"] else "right")]
    assert false == []


def test_an_ordinary_answer_gets_a_sure_verdict():
    ordinary = [case for case in CASES if case["kind"] in ORDINARY_KINDS]
    assert len(ordinary) > 80
    assert [case for case in ordinary if verdict(case) == "unsure"] == []


def test_few_right_answers_are_unsure():
    verdicts = [verdict(case) for case in CASES if case["right"]]
    assert verdicts.count("unsure") <= len(verdicts) / 5


@given(st.integers(3, 10**6), st.integers(3, 10**6))
def test_a_sentence_may_repeat_the_numbers_of_its_question(left, gone):
    had = left + gone
    question = Question(f"Ann has {had} shells and loses {gone}. How many are left?", (str(left),))
    sentence = f"After losing {gone:,} of her {had:,} shells, Ann has {{:,}} shells."
    assert score(sentence.format(left), question).correct
    assert not score(sentence.format(had + gone), question).correct


@given(st.text(max_size=30), st.text(min_size=1, max_size=10).filter(str.strip))
def test_any_text_can_be_scored(answer, expected):
    scored = score(answer, Question("Which?", (expected,)))
    assert not (scored.correct and scored.unsure)


@pytest.mark.parametrize(
    ("topic", "answer"),
    [
        ("Danube", "Le Danube se jette dans la mer Noire."),
        ("Curie", "Marie Curie est née à Varsovie."),
        ("highest", "La plus haute montagne du monde est le mont Everest."),
        ("Elmstead", "Je n'ai pas trouvé le propriétaire."),
    ],
)
def test_the_set_for_rules_can_be_answered_in_french(topic, answer):
    (question,) = (one for one in questions.load("rules") if topic in one.text)
    assert score(answer, question).correct


def test_exact_match_and_f1_are_those_of_squad():
    question = Question("Who?", ("Dutch people", "Holland"))
    assert score("the Dutch Republic", question).f1 == 0.5
    assert score("The Dutch people.", question).exact_match
    assert not score("It was Holland.", question).exact_match


@pytest.mark.parametrize(
    ("answer", "missing"),
    [
        ("14.1 million, 14,000,000 or 14 101 583, in 2024", []),
        ("6.7 or 6.71 or 7 times, 25%, 3 cities", []),
        ("1. Rome\n2. Oslo", []),
        ("6.8 times, at 31°C; 14,101,584; 10 million", ["6.8", "31", "14,101,584", "10 million"]),
    ],
)
def test_where_a_number_came_from(answer, missing):
    assert unsourced(answer, ["Three, in 2024?", "14,101,583 and 0.25", "6.70657"]) == missing


def test_an_unsourced_number_is_only_reported():
    answer = react_agent("6 * 7?", llm=ScriptedModel(["Final Answer: 41"]), verbose=False)
    assert answer == "41"
    assert notes(answer) == ["unsourced_number"]

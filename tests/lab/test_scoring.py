import json

import pytest
from loopback import ROOT, notes

from agent import react_agent
from reactloop import ScriptedModel
from reactloop.lab.chance import allowing_for_several, interval, sign_test
from reactloop.lab.questions import Question
from reactloop.lab.scoring.verdicts import score
from reactloop.run.provenance import unsourced


@pytest.mark.parametrize(
    ("answer", "expected", "correct"),
    [
        ("It is 6,650 km (4,132 miles).", "6650", True),
        ("About 6.7 times.", "6.71", True),
        ("14.1 million", "14,101,583", True),
        ("There are 42 in the 7 boxes.", "42", True),
        ("Three.", "3", True),
        ("It is -5.", "-5", True),
        ("It is -5.", "5", False),
        ("416.7", "417", True),
        ("674.55", "672", False),  # a near miss is no rounding
        ("3840", "3827.5", False),
        ("In 1939.", "1938", False),
        ("142", "42", False),
        ("First 42, so 21.", "42", False),
        ("At Princeton's campus.", "the PRINCETON", True),
        ("In Orleans", "Orléans", True),
        ("Romeo", "Rome", False),
        ("Yes, no doubt.", "no", False),
    ],
)
def test_scoring(answer, expected, correct):
    assert score(answer, Question("What is in 7 boxes?", (expected,))).correct == correct


def test_statistics_agree_with_the_tables():
    assert score("the Dutch Republic", Question("", ("Dutch people",))).f1 == 0.5
    assert interval(0.5, 40) == pytest.approx((0.352, 0.648), abs=0.001)
    assert [sign_test(*split) for split in [(0, 0), (0, 6), (2, 8)]] == [1, 2 / 64, 112 / 1024]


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


CASES = (ROOT / "tests/cases/scoring.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("case", [*map(json.loads, CASES)], ids=lambda case: case["kind"])
def test_as_a_teacher_would(case):
    assert (
        score(case["answer"], Question(case["question"], (case["expected"],))).correct
        == case["right"]
    )


@pytest.mark.parametrize(
    ("question", "expected", "answer", "verdict"),
    [
        ("Is it?", "TRUE", "Yes.", "right"),
        ("Is it?", "yes", "True", "right"),
        ("Is it?", "no", "No, it is not.", "right"),
        ("Is it?", "no", "No one knows.", "unsure"),
        ("Which?", "A", "A shark, so B.", "wrong"),
        ("Which?", "C", "(C) trout", "right"),
        ("Which type?", "Hepatitis B", "Hepatitis A", "unsure"),
        ("Which language?", "C", "C++", "unsure"),
        ("How far?", "777 km", "777 miles", "unsure"),
        ("How tall?", "330", "330 metres, or 1,083 feet.", "right"),
        ("Share?", "12.5%", "0.125", "right"),
        ("Share?", "0.4", "40%", "right"),
        ("Product?", "1266871", "1,266,870", "wrong"),
        ("Lang?", "6650", "6.650 km", "unsure"),
        ("How many?", "three", "There are 3.", "right"),
        ("Combien ?", "22", "Il y a vingt-deux joueurs.", "right"),
        ("How many?", "105", "One hundred and five.", "right"),
        ("How many?", "12", "Between 10 and 12.", "unsure"),
        ("What is 14 - 7?", "7", "14 - 7 = 7", "right"),
        ("When?", "July 4, 1776", "On 4th July 1776.", "right"),
        ("Who?", "Jane Austen", "Austen", "unsure"),
        ("Where?", "York", "In New York.", "unsure"),
        ("Where?", "Ulm", "In Ulm, Württemberg, Germany.", "right"),
        ("Where?", "Lima", "I could not find whether it is Lima.", "unsure"),
        (
            "Which is longer, the Nile or the Amazon?",
            "Nile",
            "The Nile is shorter than the Amazon.",
            "unsure",
        ),
        (
            "Which is longer, the Nile or the Amazon?",
            "Nile",
            "The longer one is the Nile.",
            "right",
        ),
    ],
)
def test_what_no_rule_decides_is_unsure(question, expected, answer, verdict):
    assert score(answer, Question(question, (expected,))).verdict == verdict


def test_holms_correction():
    assert allowing_for_several([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@pytest.mark.parametrize(
    ("expected", "answer"),
    [
        ("x = -7", "x = 7"),
        ("x = 7", "x = -7"),
        ("x = 7", "x = 7/2"),
        ("x = 7", "x ≠ 7"),
        ("x = 7", "2x = 7"),
        ("x > 3", "x < 3"),
        ("y + 4", "y - 4"),
        ("y + 4", "3(y + 4)"),
        ("y + 4", "y + 4 - z"),
        ("y + 4", "-y + 4"),
        ("a + b", "b"),
        ("(a+b)^2", "a+b^2"),
        ("(1, -6)", "(1, 6)"),
        ("(1, 6)", "[1, 6)"),
        ("2x", "-2x"),
        ("x", "x²"),
        ("B-", "B+"),
        ("B-", "B"),
        ("B", "B-"),
        ("Type O", "Type O+"),
        ("C++", "C"),
        ("5", "$5\\sqrt{2}$"),
        ("5", "sqrt(5)"),
        ("5", "\\sqrt{5}"),
        ("5", "The square root of 5"),
        ("5", "5!"),
        ("5", "x > 5"),
        ("5", "±5"),
        ("3", "3π"),
        ("3", "3\\pi"),
        ("3", "3^4"),
        ("3", "3⁴"),
        ("3", "3**400"),
        ("3", "3x"),
        ("3", "3 times pi"),
        ("3", "3.\\overline{3}"),
        ("7", "x = - 7"),
        ("7", "$- 7$"),
        ("3", "3 + x"),
        ("3", "x-3"),
        ("3", "3(x + 1)"),
        ("3", "3½"),
        ("2", "\\frac{\\pi}{2}"),
        ("2", "2\\frac{1}{2}"),
        ("2", "Two thirds"),
        ("2", "two and a half"),
        ("1", "No one knows."),
        ("5 pm", "5 am"),
        ("$5", "€5"),
    ],
)
def test_signs_and_operators_count(expected, answer):
    scored = score(answer, Question("Solve it.", (expected,)))
    assert not scored.correct
    assert not scored.exact_match


@pytest.mark.parametrize(
    ("expected", "answer"),
    [
        ("12", "$\\textbf{12}$ floors"),
        ("12", "$\\mathit{12}$"),
        ("12", "\\(\\boxed{\\text{12}}\\)"),
        ("12", "*12* floors"),
        ("12", "There are 12!"),
        ("12", "- 12 floors"),
        ("12", "12 (3 × 4)"),
        ("12", "3 * 4 = 12"),
        ("12", "A 12-storey house"),
        ("12", "$12/hour"),
        ("12", "12 m²"),
        ("6.7", "It is 6.7 times larger."),
        ("90", "$90^\\circ$"),
        ("2.5", "$2\\frac{1}{2}$"),
        ("1500", "$1.5 \\times 10^{3}$"),
        ("\\frac{3}{4}", "0.75"),
        ("x = -7", "So $x=−7$."),
        ("y + 4", "It is y+4."),
        ("(1, -6)", "The vertex is (1,-6)."),
        ("5\\sqrt{2}", "It is 5√2."),
        ("[1, 6]", "It is [1, 6]."),
        ("B-", "She got a B-."),
        ("C++", "It is written in C++."),
        ("Jean-Paul", "Jean Paul"),
        ("Jean Paul", "It was Jean-Paul."),
        ("Lima", "Lima - the capital"),
        ("Lima", "* Lima"),
        ("COVID-19", "Covid 19"),
        ("1914-1918", "It lasted 1914–1918."),
        ("2300045", "two million three hundred thousand and forty-five"),
        ("3.25", "three point two five"),
        ("97", "quatre-vingt-dix-sept"),
        ("271", "deux cent soixante et onze"),
        ("4th of July", "the Fourth of July"),
    ],
)
def test_styling_is_no_obstacle(expected, answer):
    assert score(answer, Question("Solve it.", (expected,))).correct


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("I could not find it.", "right"),
        ("I could not find it, but it is 20.", "unsure"),
        ("Warm.", "wrong"),
    ],
)
def test_a_question_that_has_no_answer(answer, verdict):
    assert score(answer, Question("How warm is it?", ("(unknown)",))).verdict == verdict


@pytest.mark.parametrize(
    ("expected", "answer"),
    [
        ("5 kg", "5 mg"),
        ("5", "$5M"),
        ("12", "12 lakh"),
        ("10", "10 or more"),
        ("540", "540.50"),
        ("toxic", "non-toxic"),
        ("Austria", "Austria-Hungary"),
        ("2, 3", "2, 3, 5"),
        ("Lima", "Lima is wrong. It is Cusco."),
    ],
)
def test_what_only_holds_the_expected_answer_is_not_right(expected, answer):
    assert not score(answer, Question("Which?", (expected,))).correct

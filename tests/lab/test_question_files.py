"""Which files are question files."""

from pathlib import Path

import openpyxl
import pytest
from loopback import save

from agent import react_agent
from reactloop import InputError, ScriptedModel
from reactloop.lab import questions
from reactloop.lab.questions import Question


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("quiz.csv", "question;réponse\nWhere?;Lima"),
        ("quiz.csv", "Frage;Antwort\nWhere?;Lima"),
        ("quiz.csv", "question,réponse,answer\nWhere?,à Lima,Lima"),
        ("Quiz.CSV", "Questions,Réponses\nWhere?,Lima"),
        ("tabs.TSV", "question\tanswer\nWhere?\tLima"),
        ("quiz.JSONL", '{"question": "Where?", "réponse": "Lima"}'),
    ],
)
def test_other_names_and_suffixes(name, text):
    assert questions.load(save(name, text)) == [Question("Where?", ("Lima",))]


def save_workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("Book.XLSX")
    return "Book.XLSX"


def test_two_cells_of_a_workbook_are_never_one_number():
    path = save_workbook(["question", "answer", "points"], ["How many?", 6, 100])
    assert questions.load(path) == [Question("How many?", ("6",))]


def test_an_answer_that_is_an_uncalculated_formula_is_named():
    with pytest.raises(InputError, match="cell B2: the formula"):
        questions.load(save_workbook(["question", "answer"], ["How many?", "=6*7"]))


def test_a_saved_run_is_refused():
    react_agent("Where?", llm=ScriptedModel(["Final Answer: Lima"])).save("run.json")
    with pytest.raises(InputError, match="a saved run or evaluation, not a question file"):
        questions.load("run.json")


def test_the_files_that_may_hold_questions_are_listed():
    for name in ("b.tsv", "Quiz.CSV", "a.xlsx", "~$a.xlsx", "set.json", "prompt.md"):
        save(name, "question,answer")
    names = [file.name for file in questions.files_in(Path())]
    assert names == ["a.xlsx", "b.tsv", "Quiz.CSV", "set.json"]


def test_only_a_bare_name_is_a_shipped_set():
    assert len(questions.load("rules")) == 20
    for missing in ("week1/rules", "./rules", Path("week1/rules")):
        with pytest.raises(InputError, match=r"(?i)no such file"):
            questions.load(missing)

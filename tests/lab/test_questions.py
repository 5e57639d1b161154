from pathlib import Path

import pytest
from loopback import save

from reactloop import InputError
from reactloop.lab import questions
from reactloop.lab.questions import Question
from reactloop.toolbox.library import SAMPLE


@pytest.mark.parametrize(
    "text",
    [
        'question,answer\n"Why, é?",6.7\n',
        "\ufeffsep=;\r\nQuiz 1;;\r\n;;\r\n ANSWER ;Question;Notes\r\n\r\n6,7;Why, é?;\r\n;;\r\n",
        "question\tanswers\rWhy, é?\t6.7",
        '\n{"Question": "Why, é?", "answers": [6.7]}\r\n\n',
    ],
)
def test_a_teachers_file(text):
    Path("quiz.txt").write_bytes(text.encode())
    assert questions.load("quiz.txt") == [Question("Why, é?", ("6.7",))]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("question,answer\nA,1\n\nB,\n", "line 4: the answer is missing"),
        ("question,answer\nWhy, then,1\n", "line 2: too many cells"),
        ('question,answer\nA,"1\nB,2\n', "line 2: .*quote"),
        ("question;answer\nA;6.650\n", "line 2: 6.650 is ambiguous"),
        ('{"question": "A", "answer": 0}\n{oops}', "line 2: not JSON"),
        ('question,answer\n"Capital of Peru?,Lima\nWho wrote "Emma"?,Austen', "line 2: a quote"),
        ("question,answer,source\nHow long?,6,650", "line 2: 6,650 is ambiguous"),
        ("question,answer,source\nA?,1,atlas\nRatio?,6,7", "line 3: 6,7 is ambiguous"),
        ("question,answer,source\nWhy, then?,1", "line 2: too many cells"),
        pytest.param("question,answer\n" + "A,1\n" * 100_001, "over 100,000", id="too many"),
        ("q,a\nA,1", "no header row"),
        ("question,answer\n", "0 questions"),
    ],
)
def test_a_bad_row_is_named(text, said):
    Path("quiz.csv").write_text(text)
    with pytest.raises(InputError, match=said):
        questions.load("quiz.csv")


def test_the_shipped_questions_can_be_answered_from_the_sample():
    pages = " ".join(page.read_text(encoding="utf-8") for page in SAMPLE.iterdir())
    facts = [q.answers[0] for q in questions.load(None) if q.answers[0].isalpha()]
    assert facts
    assert [fact for fact in facts if fact not in pages] == []


@pytest.mark.parametrize(
    ("row", "encoding", "answer"),
    [
        ("Quel pourcentage ?;12,5%", "cp1252", "12.5%"),
        ("Coût ?;4,50 €", "cp1252", "4.50 €"),
        ("Est-ce vrai ?;VRAI", "utf-16", "VRAI"),
        ("Столица России?;Москва", "cp1251", "Москва"),
        ("中国的首都是哪里？;北京", "gbk", "北京"),
    ],
)
def test_a_spreadsheet_in_another_language(row, encoding, answer):
    save("quiz.csv", f"question;answer\n{row}\n", encoding, "\r\n")
    assert questions.load("quiz.csv") == [Question(row.split(";")[0], (answer,))]


def test_a_column_of_points_is_no_split_number():
    save("quiz.csv", "question,answer,points\nA?,Lima,5\nB?,6,100\n")
    assert questions.load("quiz.csv")[1].answers == ("6",)


@pytest.mark.parametrize(
    "text",
    [
        '[{"question": "How many?", "answer": 42}]',
        '[\n  {\n    "question": "How many?",\n    "answer": "42"\n  }\n]\n',
        '```json\n[{"question": "How many?", "answer": 42}]\n```\n',
        '{"question": "How many?", "answer": "6 * 7 = <<6*7=42>>42 pens.\\n#### 42"}',
        'question,answer\nHow many?,"6 * 7 = 42 pens.\n#### 42"\n',
        '[{"Body": "How", "Question": "many?", "Answer": 42}]',
        "```csv\nquestion,answer\nHow many?,42\n```\n",
        "| question | answer |\n|---|---|\n| How many? | 42 |\n",
        "question,answer\nHow many?,42\n\nSource: a textbook\n",
    ],
)
def test_a_set_as_it_is_published(text):
    assert questions.load(save("set.txt", text)) == [Question("How many?", ("42",))]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[{"question": "A", "answer": 1},\n{"question": "B"}]', "item 2: the answer is missing"),
        ('[{"question": "A", "answer": 1},\n{"question" "B"}]', "line 2: not JSON"),
        ('\n{"question": "A", "answer": NaN}', "line 2: the answer is missing"),
    ],
)
def test_a_bad_item_is_named(text, said):
    with pytest.raises(InputError, match=said):
        questions.load(save("set.json", text))

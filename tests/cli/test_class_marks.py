"""Marking a class: one student's failure costs nobody else's row."""

import csv
from pathlib import Path

import pytest
from loopback import failure, save

from reactloop.course import marking


def test_a_refused_student_gets_a_row_and_each_page_has_a_name(endpoint, command):
    endpoint.plays(
        lambda request: failure(400, "Oops") if "tardy" in str(request.body) else "Final Answer: 42"
    )
    save("quiz.csv", "question,answer\nHow much?,42")
    for name in ("dan", "Chloé", "ana"):
        save(f"class/{name}.md", "Be <good>.")
    save("class/abe.md", "Be tardy.")
    command("eval", "quiz.csv", "--prompt=class", "--out=out")

    rows = list(csv.DictReader(Path("out/prompts.csv").read_text("utf-8-sig").splitlines()))
    marks = [(row["prompt"], row["correct"]) for row in rows]
    assert marks == [("abe.md", ""), ("ana.md", "1"), ("Chloé.md", "1"), ("dan.md", "1")]
    assert "Oops" in rows[0]["problem"]
    for row in rows[1:]:
        page = Path("out", row["traces"]).read_text("utf-8")
        assert f"<title>{row['prompt']}</title>" in page
        assert "Be &lt;good&gt;." in page
        assert 'href="../report.html"' in page
    assert "<h1>Marks for quiz.csv</h1>" in Path("out/report.html").read_text("utf-8")


def marks():
    rows = csv.DictReader(Path("out/prompts.csv").read_text("utf-8-sig").splitlines())
    return {row["prompt"]: (row["correct"], "earlier" in row["problem"]) for row in rows}


def test_marking_again_never_blanks_a_mark(endpoint, command, capsys):
    endpoint.plays(
        lambda request: failure(400, "Oops") if "tardy" in str(request.body) else "Final Answer: 42"
    )
    save("quiz.csv", "question,answer\nHow much?,42")
    for name in ("ana", "bo", "cy"):
        save(f"class/{name}.md", f"Be like {name}.")
    line = ("eval", "quiz.csv", "--prompt=class", "--out=out")
    command(*line)

    before = {file: file.read_bytes() for file in Path("out").rglob("*.*")}
    with pytest.raises(SystemExit, match="1"):
        command(*line, "--model=another-model")
    assert "holds results for another model" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="1"):
        command("eval", "rules", *line[2:])
    assert "marks for other questions" in capsys.readouterr().err
    assert {file: file.read_bytes() for file in Path("out").rglob("*.*")} == before

    save("class/ana.md", "Be tardy.")
    Path("class/bo.md").rename("class/di.md")
    command(*line)
    assert marks() == {
        "ana.md": ("1", True),
        "bo.md": ("1", True),
        "cy.md": ("1", False),
        "di.md": ("1", False),
    }
    assert len(endpoint.received) == 4


def test_a_file_that_cannot_be_read_gets_a_row():
    save("class/bo.txt", "")
    try:
        Path("class/al.py").symlink_to("missing.py")
    except OSError:
        pytest.skip("needs symbolic links")
    _header, al, bo = marking.check_class(Path("class"))
    assert "No such file" in al[-1]
    assert "not exactly one" in bo[-1]

"""Files, folders and encodings, and what the user and the model are told.

In a file, " / " stands for a line end. test_cases.py has the layouts and the spellings.
"""

import sys
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from loopback import act, save

from agent import react_agent
from reactloop import InputError, ScriptedModel, database_tool
from reactloop.base.files import read_text
from reactloop.sql import readonly, schema, spreadsheets

BODY = "a,9 / b,120 / c,30"


def query(source, sql):
    with readonly.connect(spreadsheets.as_database(Path(source))) as db:
        return readonly.query(db, sql).rows


def table(text, sql="SELECT * FROM t", encoding="utf-8"):
    return query(save("t.csv", text.replace(" / ", "\n"), encoding), sql)


def described(text):
    with readonly.connect(spreadsheets.as_database(save("t.csv", text.replace(" / ", "\n")))) as db:
        return schema.describe(db, with_samples=False).text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('name,price,n,zip / Éa,1200.5,3,01234 / "B, c",9,,90210 / ', "utf-8"),
        ('Sales 2026,,, /  / name,price,n,zip / Éa,"$1,200.50",3,01234 / ,,, / "B, c",$9.00,N/A,90210', "utf-8-sig"),
        ("sep=; / name;price;n;zip / Éa;1.200,50 €;3;01234 / B, c;9,00 €;;90210", "cp1252"),
        ("Export / name\tprice\tn\tzip / Éa\t1 200,5\t3\t01234 / B, c\t9\t\t90210", "utf-16"),
    ],
)  # fmt: skip
def test_csv_as_spreadsheets_save_it(text, encoding):
    rows = table(text, "SELECT name, price, n, typeof(n), zip FROM t", encoding)
    assert rows == [("Éa", 1200.5, 3, "integer", "01234"), ("B, c", 9, None, "null", "90210")]


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("k,v / a,12% / b,50%", "%"),
        ("k,v / a,$5 / b,$6", "$"),
        ("k,v / a,9 kg / b,10 kg", "kg"),
        (f"k,v / ,kg / {BODY}", "kg"),
    ],
)
def test_the_schema_shows_the_unit(text, unit):
    assert (
        described(text).replace("INTEGER", "REAL")
        == f"CREATE TABLE t (\n k TEXT,\n v REAL, -- in {unit}\n);"
    )


def test_the_user_is_told_once_in_each_process(capsys):
    path = save("t.csv", "\x1b[31mTitle\nk,v\na,1")
    spreadsheets.as_database(path)
    told = capsys.readouterr().err
    assert told == "t.csv: set aside line 1 (\\x1b[31mTitle).\n"
    spreadsheets.as_database(path)
    assert capsys.readouterr().err == ""
    spreadsheets.print_notes_once.cache_clear()
    spreadsheets.as_database(path)
    assert capsys.readouterr().err == told


def test_a_plain_file_is_read_in_silence(capsys):
    table(f"k,v / {BODY}")
    assert capsys.readouterr().err == ""


def test_a_changed_file_is_read_again():
    assert table("n / 1") == [(1,)]
    assert table("n / 10") == [(10,)]


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_has_a_table_to_a_sheet(capsys):
    sales = [["Sales"], [], ["day", "v"], [datetime(2024, 3, 4), 1.234], [None, "#DIV/0!"]]
    path = workbook("b.xlsx", Sales=sales, Staff=[["name"], ["Ann"]], Scrap=[[1], [2]])
    assert query(path, "SELECT * FROM Sales") == [("2024-03-04", 1.234), (None, None)]
    assert query(path, "SELECT * FROM Staff") == [("Ann",)]
    assert "Not read: b.xlsx, sheet Scrap" in capsys.readouterr().err


def test_a_folder_names_what_it_did_not_read(capsys):
    for name in ("jan.csv", "mar.txt", "q2/apr.csv", "bad.xlsx"):
        save(f"data/{name}", "n\n1")
    workbook("data/feb.xlsx", Sheet1=[["n"], [2]])
    assert query("data", "SELECT * FROM jan, feb") == [(1, 2)]
    told = capsys.readouterr().err
    assert "Not read: mar.txt, q2" in told
    assert "bad.xlsx" in told


def test_a_workbook_needs_its_extra(monkeypatch):
    path = workbook("b.xlsx", Sheet1=[["n"], [2]])
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match='"documents" extra'):
        query(path, "SELECT 1")


@pytest.mark.parametrize(
    ("row", "encoding"),
    [
        ("José,3", "cp1252"),
        ("Émile,3", "cp1252"),
        ("tea,£1.20", "cp1252"),
        ("Γιώργος,Αθήνα", "cp1253"),
        ("Ayşe Yılmaz,İstanbul\nÇağlar Öztürk,Muğla\nIşık Doğan,Şanlıurfa", "cp1254"),
        ('{"page": "<meta charset=windows-1251> é ~{ab~} +AGE-"}', "utf-8"),
    ],
)
def test_encodings(row, encoding):
    assert read_text(save("t.csv", f"name,n\n{row}\n", encoding)) == f"name,n\n{row}\n"


def test_a_guessed_encoding_is_named(capsys):
    table("name,n / José,3", encoding="cp1252")
    assert "If letters look wrong, save it as UTF-8" in capsys.readouterr().err


def write(text, name="t.csv"):
    return save(name, text.replace(" / ", "\n"))


def observe(path, sql):
    model = ScriptedModel([sql, "YES"])
    return database_tool(path, model)("The question")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("k,v / A,10 / B,20 / C,5 / Total,30", "line 5"),
        ("k,v / A,10 / B,20 / Total,30", "line 4"),
        ("k,v / A,10 / B,n/a", "'n/a'"),
        ("k,v / A,10 / B,Lobby / C,12", "'Lobby'"),
    ],
)
def test_a_doubt_reaches_the_observation_and_the_step(text, note):
    replies = [act("query_database", "Rows?"), "SELECT * FROM t", "YES", "Final Answer: Some."]
    answer = react_agent("Q", llm=ScriptedModel(replies), tools=[database_tool(write(text))])
    step = answer.steps[0]
    assert note in step.observation.partition("\nNote: t.csv: ")[2]
    assert any(taken.startswith("table: ") and note in taken for taken in step.notes)


def test_a_guessed_encoding_reaches_the_observation():
    path = save("t.csv", "name,n\nJosé,3\n", "cp1252")
    assert "\nNote: t.csv was read as " in observe(path, "SELECT name FROM t")


def test_a_refused_file_is_named_and_the_rest_of_its_folder_is_read():
    write("k,v / a,9 / b,n/a", "data/sales.csv")
    write("k,v / a,4", "data/stock.csv")
    write("k,v / a,1,250 / b,3", "data/broken.csv")
    observation = observe("data", "SELECT v FROM stock")
    assert "\n4\n(1 row)\nNote: Not read: broken.csv, line 2: more cells" in observation
    assert "sales.csv" not in observation


def test_many_notes_leave_room_for_the_rows(monkeypatch):
    monkeypatch.setenv("REACT_OBSERVATION_CHARS", "1000")
    rows = [[f"c{n}" for n in range(30)], ["7"] * 30, [f"word{'x' * n}" for n in range(30)]]
    path = write(" / ".join(",".join(row) for row in [*rows, ["8"] * 30]))
    observation = observe(path, "SELECT c0 FROM t")
    assert len(observation) <= 1000
    assert "(3 rows)" in observation
    assert observation.endswith("more notes on these tables do not fit here.")


def test_an_empty_file_is_refused():
    with pytest.raises(InputError, match=r"t\.csv is empty"):
        table("")


def test_a_long_cell_is_kept_whole():
    assert table("k,v / a," + "x" * 200_000, "SELECT length(v) FROM t") == [(200_000,)]


@pytest.mark.parametrize("rows", [246, 247, 248, 249, 250, 346, 347, 498, 499, 1200])
@pytest.mark.parametrize("label", ["Total", ""])
def test_the_end_of_a_long_table_is_found_wherever_a_chunk_ends(rows, label):
    data = "a,3 / " * rows + "b,2.5"
    text = f"k,v / {data} / {label},{3 * rows + 2.5} / Source: me / Figures are rounded."
    assert table(text, "SELECT count(*), sum(v) FROM t") == [(rows + 1, 3 * rows + 2.5)]


def test_rows_keep_their_order_when_one_only_looks_like_a_total():
    text = "k,v / Alien,117 / Total Recall,113 / Up,96"
    assert table(text, "SELECT v FROM t") == [(117,), (113,), (96,)]


def test_a_label_that_hundreds_of_rows_have_is_a_category():
    text = "k,v" + " / Men,4 / Women,5 / Total,9" * 600
    assert table(text, "SELECT count(*) FROM t WHERE k = 'Total'") == [(600,)]

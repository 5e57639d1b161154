"""No header, row or word is lost, and the observation says what the reader doubted.

In a file, " / " stands for a line end.
"""

import pytest
from loopback import act, save

from agent import react_agent
from reactloop import ScriptedModel, database_tool
from reactloop.sql import readonly, spreadsheets


def write(text, name="t.csv"):
    return save(name, text.replace(" / ", "\n"))


def read(text, sql="SELECT * FROM t"):
    with readonly.connect(spreadsheets.as_database(write(text))) as db:
        return readonly.query(db, sql)


def observe(path, sql):
    model = ScriptedModel([sql, "YES"])
    return database_tool(path, model)("The question")


@pytest.mark.parametrize(
    "text",
    [
        "Category,Budget 2025 / Rent,1900 / Food,450 / Car,220 / Fun,80",
        "Category,2023,2024,2025 / Rent,1850,1900,1950 / Food,400,420,450",
        "Country,Exports / Chile,2050 / Peru,700",
        ",price / sofa,1999 / lamp,45",
        "Item:,Cost:,Cost: / sofa,1999,2000 / lamp,45,50",
        "Student,Exam 2024 / Adams,absent / Brown,71 / Cole,64",
        "name,math,art / Al,absent,ill / Bo,20,30 / Cy,25,35",
        "student,1,2,3,4 / Al,7,9,8,6 / Bo,5,5,9,7",
        "grade / K / 1 / 2 / 4",
        "room,seats / 101,20 / 102,30 / Lobby,",
        "size,n / S,4 / M,6 / L,2 / 38,5 / 39,1 / 40,3 / 41,3 / 42,8",
    ],
)
def test_a_row_as_wide_as_the_data_is_the_header_or_data(text):
    header, *rows = (line.split(",") for line in text.split(" / "))
    result = read(text)
    assert result.columns[1:2] == header[1:2]
    assert [["" if v is None else str(v) for v in row] for row in result.rows] == rows


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        ("9 / 10 / K / K / 11", [9, 10, "K", "K", 11], "'K' (line 4)"),
        ("101 / 102 / Lobby / 103", [101, 102, "Lobby", 103], "'Lobby' (line 4)"),
        ("$9 / free / $120 / n/a", [9, "free", 120, None], "'free' (line 3)"),
        ("$9 / about $12 / $120", [9, "about $12", 120], "'about $12' (line 3)"),
        ("1 / 2 / 3+", [1, 2, "3+"], "'3+' (line 4)"),
        ("4 / 1/2 / 2", [4, "1/2", 2], "'1/2' (line 3)"),
        ("38 / 40 / 2XL", ["38", "40", "2XL"], "line 4 has '2XL'"),
        ("500g / 250g / 1kg", ["500g", "250g", "1kg"], "line 4 has '1kg'"),
        ("2 m / 300 ms", ["2 m", "300 ms"], "line 3 has '300 ms'"),
        ("$9 / €5 / $3", ["$9", "€5", "$3"], "line 3 has '€5'"),
        ("9% / 0.5 / 3%", ["9%", "0.5", "3%"], "line 3 has '0.5'"),
        ("900 / 5K / 30", ["900", "5K", "30"], "line 3 has '5K'"),
        ("2024-03-14 / ongoing / 2024-03-15", ["2024-03-14", "ongoing", "2024-03-15"], "(line 3)"),
        ("14/03/2024 / 31/02/2024 / 1/4/2024", ["2024-03-14", "31/02/2024", "2024-04-01"], "(line 3)"),
        ("14 May 2024 / Week 2024 / 1 June 2024", ["2024-05-14", "Week 2024", "2024-06-01"], "(line 3)"),
    ],
)  # fmt: skip
def test_an_odd_cell_is_kept_and_named_and_cannot_be_summed(cells, values, note):
    text = " / ".join(["k,v", *(f"r,{cell}" for cell in cells.split(" / "))])
    assert [value for _, value in read(text).rows] == values
    assert note in observe(write(text), "SELECT v FROM t")
    with pytest.raises(readonly.BadQuery, match="is not a number"):
        read(text, "SELECT sum(v) FROM t")


def test_a_total_is_found_beside_a_word():
    assert len(read("k,v / a,9 / b,absent / c,30 / Total,39").rows) == 3


@pytest.mark.parametrize(
    ("text", "total"),
    [("k;v / Rent;233 / Water;1.070", 1303), ("k,v / a,950 € / b,1.416 €", 2366)],
)
def test_a_point_among_whole_german_amounts_separates_thousands(text, total):
    assert read(text, "SELECT sum(v) FROM t").rows == [(total,)]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("k,v / A,10 / B,20 / C,5 / Total,30", "counted line 5 (Total 30) as data"),
        ("k,v / A,10 / B,20 / Total,30", "set aside line 4 (Total 30)"),
        (
            "k,v / Jan,5 / Feb,7 / Mar,9 / Q1,21 / Apr,4 / May,6 / Jun,1 / Q2,11",
            "counted line 5 (Q1 21), line 9 (Q2 11) as data",
        ),
        ("k,v / Jan,5 / Feb,7 / Mar,9 / Q1,21 / Apr,4", "counted line 5 (Q1 21) as data"),
        ("k,v / A,7:30 / B,8:45", "would drop the minutes"),
        ("k,v / A,10 / B,n/a", "NULL stands for 'n/a'"),
        ("k\tv / Bonn\t330.579 / Ulm\t126.329", "'330.579' on line 2 is read as 330.579, a dec"),
        ("Sales report,March 2024 / k,v / a,9 / b,12", "line 2 has only words"),
        ("student,1,2,3 / Al,7,9,8", "line 1 is taken as the header"),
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

"""A workbook gives the values that Excel shows."""

import zipfile
from pathlib import Path

import openpyxl
import pytest

from reactloop import InputError
from reactloop.sql import readonly, spreadsheets


def workbook(rows, merged=(), number_format=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    if number_format:
        for cell in book.active["B"]:
            cell.number_format = number_format
    book.save("t.xlsx")


def replace_in_sheet(old, new):
    """openpyxl saves no value for a formula, so this writes what other programs would."""
    with zipfile.ZipFile("t.xlsx") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = parts["xl/worksheets/sheet1.xml"].decode()
    sheet = sheet.replace("<v/>", "<v></v>").replace("<v />", "<v></v>")
    assert old in sheet
    parts["xl/worksheets/sheet1.xml"] = sheet.replace(old, new)
    with zipfile.ZipFile("t.xlsx", "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)


def read(sql="SELECT * FROM t"):
    with readonly.connect(spreadsheets.as_database(Path("t.xlsx"))) as db:
        return readonly.query(db, sql), " ".join(spreadsheets.read_notes(db))


def test_a_label_that_is_merged_over_rows_is_in_each():
    rows = [["Sales"], ["region", "item", "v"], ["N", "a", 10], [None, "b", 20], ["S", "a", 5]]
    workbook(rows, ["A1:C1", "A3:A4"])
    result, notes = read()
    assert result.rows == [("N", "a", 10), ("N", "b", 20), ("S", "a", 5)]
    assert notes == "t.xlsx, sheet Sheet: set aside line 1 (Sales)."


def test_a_merged_amount_is_repeated_and_named():
    workbook([["k", "v"], ["a", 10], ["b"], ["c", 3]], ["B2:B3"])
    result, notes = read()
    assert result.rows == [("a", 10), ("b", 10), ("c", 3)]
    assert "B2:B3" in notes


def test_a_row_that_is_two_rows_tall_counts_once():
    workbook([["k", "v"], ["a", 10], [], ["b", 3]], ["A2:A3", "B2:B3"])
    assert read()[0].rows == [("a", 10), ("b", 3)]


def test_a_cell_that_is_merged_over_columns_is_in_each():
    workbook([["hour", "Mon", "Tue"], [9, "Maths"], [10, "Art", "Music"]], ["B2:C2"])
    assert read()[0].rows == [(9, "Maths", "Maths"), (10, "Art", "Music")]


@pytest.mark.parametrize(
    ("corner", "merged"), [((None, "region"), []), (("region", None), ["A1:A2"])]
)
def test_years_that_are_merged_over_quarters_join_their_names(corner, merged):
    rows = [[corner[0], 2023, None, 2024], [corner[1], "Q1", "Q2", "Q1", "Q2"], ["N", 5, 7, 4, 9]]
    workbook(rows, ["B1:C1", "D1:E1", *merged])
    result, _ = read()
    assert result.columns == ["region", "2023 Q1", "2023 Q2", "2024 Q1", "2024 Q2"]
    assert result.rows == [("N", 5, 7, 4, 9)]


def test_a_merged_name_does_not_make_the_header_a_title():
    rows = [["Item", None, "Budget"], ["Home", "Rent", 1900], ["Home", "Food", 450]]
    workbook(rows, ["A1:B1"])
    assert read("SELECT sum(Budget) FROM t")[0].rows == [(2350,)]


@pytest.mark.parametrize("saved", ["", "0"])
def test_a_formula_that_was_never_calculated_is_refused(saved):
    workbook([["k", "v"], ["a", 20], ["b", "=4*5"], ["c", 7]])
    replace_in_sheet("<v></v>", f"<v>{saved}</v>")
    with pytest.raises(InputError, match=r"cell B3: the formula has no saved value\. Open"):
        read()


@pytest.mark.parametrize(
    ("cell", "total"),
    [('<c r="B3"><f>4*5</f><v>20</v>', 47), ('<c r="B3" t="str"><f>""</f><v></v>', 27)],
)
def test_a_formula_gives_its_saved_value(cell, total):
    workbook([["k", "v"], ["a", 20], ["b", "=4*5"], ["c", 7]])
    replace_in_sheet('<c r="B3"><f>4*5</f><v></v>', cell)
    assert read("SELECT sum(v) FROM t")[0].rows == [(total,)]


@pytest.mark.parametrize(
    ("number_format", "stored", "values", "unit"),
    [
        ("0%", [0.57, 0.125], [57, 12.5], "%"),
        ('0"%"', [57, 12], [57, 12], "%"),
        ('"$"#,##0.00', [1200.5, -3], [1200.5, -3], "$"),
        ("#,##0.00\\ [$€-407]", [1.234, 2], [1.234, 2], "€"),
        ("[$-409]0.0", [1.5, 2], [1.5, 2], None),
        ("_-* #,##0\\ _€_-", [15, 2], [15, 2], None),
        ("00000", [1234, 90210], ["01234", "90210"], None),
    ],
)
def test_a_number_is_read_as_in_the_sheets_csv(number_format, stored, values, unit):
    workbook([["k", "v"], *(["a", value] for value in stored)], number_format=number_format)
    assert [value for _, value in read()[0].rows] == values
    with readonly.connect(spreadsheets.as_database(Path("t.xlsx"))) as db:
        assert spreadsheets.read_units(db).get(("t", "v")) == unit

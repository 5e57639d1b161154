"""In a file, " / " stands for a line end."""

import sys
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from loopback import save

from reactloop import InputError
from reactloop.base.files import read_text
from reactloop.sql import readonly, schema, spreadsheets

BODY = "a,9 / b,120 / c,30"


def query(source, sql):
    with readonly.connect(spreadsheets.as_database(Path(source))) as db:
        return readonly.query(db, sql).rows


def table(text, sql="SELECT * FROM t", encoding="utf-8"):
    return query(save("t.csv", text.replace(" / ", "\n"), encoding), sql)


def column(cells, separator=",", name="v"):
    rows = [f'r{at}{separator}"{cell}"' for at, cell in enumerate(cells.split(" / "))]
    text = "\n".join([f"k{separator}{name}", *rows])
    return [row[1] for row in table(text)]


def described(text):
    with readonly.connect(spreadsheets.as_database(save("t.csv", text.replace(" / ", "\n")))) as db:
        return schema.describe(schema.read(db, 9999), samples=False)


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
    "mark", "TBD ? — None nan \\N .. : *** #DIV/0! #REF! [x] NA <NA> n.a.".split()
)
def test_a_mark_for_no_value_is_null_among_numbers(mark, capsys):
    assert column(f"9 / {mark} / 120") == [9, None, 120]
    assert f"column v: NULL stands for {mark!r}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("-.18 / .07 / *** / 1.2", [-0.18, 0.07, None, 1.2]),
        (".. / .. / .. / 5", [None, None, None, 5]),
        ("closed / closed / closed / 5 / 12", ["closed", "closed", "closed", 5, 12]),
        ("$250.00 / ($40.00) / -$5 / $-6", [250, -40, -5, -6]),
        (" $1,200.00  /  $(300.00) /  $-    / $ 9.00", [1200, -300, 0, 9]),
        ("1,200.00 / (300.00) / 90.00", [1200, -300, 90]),
        ("1200 / 300- / −90", [1200, -300, -90]),
        ("+12 / -3 / +100", [12, -3, 100]),
        ("12.50 CR / 3.00 DR", [12.5, -3]),
        ("1,200 EUR / 90 EUR", [1200, 90]),
        ("USD 1,200 / USD 90", [1200, 90]),
        ("1 200 kr / 90 kr", [1200, 90]),
        ("Rs. 1,20,000 / Rs. 9,000", [120000, 9000]),
        ("9’500.50 / 12.00", [9500.5, 12]),
        ("1.2E7 / 1e+05 / 2.5e-03", [12e6, 1e5, 0.0025]),
        ("9 kg / 10kg / 120", [9, 10, 120]),
        ("5 kPa / 12 kPa", [5, 12]),
        ("1 year / 2 years", [1, 2]),
        ("-0,125 / 1,250", [-0.125, 1.25]),
        ("12.5 p / 3.1  / : c / 4.0 be", [12.5, 3.1, None, 4]),
        ("12.5 p / 3.1 e", [12.5, 3.1]),
        ("120 [r] / 9* / 30", [120, 9, 30]),
        ("0012.50 / 0100.00", [12.5, 100]),
        ("9007199254740993 / 1", [9007199254740993, 1]),
    ],
)
def test_numbers(cells, values):
    assert column(cells) == values


def test_a_decimal_comma_in_one_column_tells_how_to_read_another():
    assert table("a;b / +2.100,00;1.250 / -750,50;2.500") == [(2100, 1250), (-750.5, 2500)]


@pytest.mark.parametrize(
    "cells",
    [
        "01234 / 90210",
        "+442071234567 / +15550100123",
        "5550100123 / 5550100124 / 555-010-0125",
        "1.10 / 1.1 / 1.20",
        "1.2.10 / 1.3.11",
        "113803 / 373450 / A/5 21171",
        "12 / 14a / 16",
        "INV 100 / INV 101",
        "20-45-67 / 40-47-84",
        "Emma / 1984 / Dracula",
        "NA / DE / FR",
        "12 Broadway / 5 Kingsway",
        "0-4 / 5-9 / 10-14",
        "1234567890123456789012 / 1",
        "'); DROP TABLE t; -- / x",
    ],
)
def test_what_is_no_amount_stays_text(cells):
    assert column(cells) == cells.split(" / ")


def test_a_columns_name_can_keep_it_text():
    assert column("600 123 456 / 611 222 333", name="Phone") == ["600 123 456", "611 222 333"]
    assert column("45.50 / 9", name="Phone") == [45.5, 9]
    assert column("1.9 / 1.10", name="app_version") == ["1.9", "1.10"]
    assert column("1 / 2 / 3+", name="children (text)") == ["1", "2", "3+"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        *(
            (f"{date} / n/a", ["2024-03-14", None])
            for date in "03/14/2024|14/03/2024|14.03.2024|14.03.24|14 March 2024|14-Mar-24|2024/03/14|2024-3-14|Mar 14, 2024|Thursday, March 14th, 2024|14. März 2024|14MAR2024|2024-03-14".split("|")
        ),
        ("11/02/2023 / 01/25/2025", ["2023-11-02", "2025-01-25"]),
        ("01.02.2024 / 03.04.2024", ["2024-02-01", "2024-04-03"]),
        ("Mar 2024 / 2023 DEC", ["2024-03", "2023-12"]),
        ("Jan-24 / Feb-23", ["2024-01", "2023-02"]),
        ("9:30 / 14:00", ["09:30", "14:00"]),
        ("12:05 AM / 2:30 pm", ["00:05", "14:30"]),
        ("3/15/2024 2:30\u202fPM / 12/1/2024 9:00\u00a0AM", ["2024-03-15 14:30", "2024-12-01 09:00"]),
        ("14 mrt 2024 / 3. Mrz 2024 / 2 mei 2024", ["2024-03-14", "2024-03-03", "2024-05-02"]),
        ("3/14/2024 2:05:09 PM", ["2024-03-14 14:05:09"]),
        ("2024-03-14T09:30:00Z", ["2024-03-14T09:30:00Z"]),
    ],
)  # fmt: skip
def test_dates_and_times_become_iso(cells, values):
    assert column(cells) == values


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


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"Sales report, / k,v / {BODY}", 1),
        (f"# exported 2024-03-14, by Ann / k,v / {BODY}", 1),
        (f"# Harbour gauge, hourly means / # a, b, c / k,v / {BODY}", 2),
        ("Account:,12345 / From:,01.01.2024 /  / k,v,w / a,9,1 / b,120,1 / c,30,1", 2),
        (f"```csv / k,v / {BODY} / ```", 6),
        (f"k,v / ,kg / {BODY}", 2),
        ("k,v / a,9 / # checked, by Ann / b,120 / k,v / c,30", 5),
        (f"k,v / {BODY} / Source: ONS", 5),
        (f"k,v / {BODY} / Source: ONS, 2024", 5),
        (f"k,v / {BODY} / , / Figures are rounded, / p,provisional", 7),
        (f"k,v / {BODY} / (3 rows)", 5),
        (f"k,v / {BODY} / , / Notes, / 1. Rounded,", 6),
        (",k,v / 0,a,9 / 1,b,120 / 2,c,30 / 3,Total,159", 5),
        *((f"k,v / {BODY} / {label},159", 5) for label in ["Total", "SUM:", "Total sales", "Totale", "Gesamtergebnis", "All regions", ""]),
        (f"k,v / {BODY} / Total,159 / Source: ONS", 5),
        (f"k,v / Total,159 / {BODY}", 2),
        (f"k,v / {BODY} / Total,159 / Average,53", 6),
        (f"k,v / {BODY} / Average,53", 5),
        (f"k,v / {BODY} / Total,160", 5),
        ("k,v / a,9 / b,120 / Subtotal,129 / c,30 / Subtotal,30 / Total,159", 7),
    ],
)  # fmt: skip
def test_what_is_no_data_is_set_aside_and_named(text, line, capsys):
    assert table(text, "SELECT k, v FROM t") == [("a", 9), ("b", 120), ("c", 30)]
    assert f"line {line} (" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("k,v,n / Shell,20,1 / BP,35,1 / Total,70,2", 3),
        ("k,v / A,10 / B,20 / Total,5", 3),
        ("k,v / A,10 / B,20 / C,30", 3),
        ("k,v / Alien,117 / Total Recall,113 / Up,96", 3),
    ],
)
def test_a_row_that_only_seems_a_total_is_counted_and_named(text, rows, capsys):
    assert len(table(text)) == rows
    assert "counted line" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "sql", "rows"),
    [
        ("k,v / a,33.3 / b,33.3 / c,33.3 / Total,100.0", "SELECT count(*) FROM t", [(3,)]),
        ("year,mm / 2021,640 / 2023,710 /  / Source: Town station", "SELECT max(year), count(*) FROM t", [(2023, 2)]),
        ("year,mm / 2021,640 / 2023,710 / Total,1350", "SELECT max(year), count(*) FROM t", [(2023, 2)]),
        ("k,v / a,9 / Papua New Guinea,", "SELECT count(*) FROM t", [(2,)]),
        ("k,v / a,pending / b,9", "SELECT v FROM t", [(None,), (9,)]),
        ("town,2022,2023 / Aby,2010,7", 'SELECT "2023" FROM t', [(7,)]),
        ("#,name / 1,Ann", 'SELECT "#" FROM t', [(1,)]),
        ("# of rooms,city / 3,Rome", "SELECT city FROM t", [("Rome",)]),
        ("# People we know, by city / name,city / Ann,Rome", "SELECT city FROM t", [("Rome",)]),
        ("name,city / Ann,Rome / Bob,Oslo / Source: me", "SELECT count(*) FROM t", [(2,)]),
        (",0,1 / 0,5,6 / 1,7,9", 'SELECT "1" FROM t', [(6,), (9,)]),
        ('"a","b" / "1",5,6 / "2",7,9', "SELECT b FROM t", [(6,), (9,)]),
        ("time,temp / s,°C / 1,2.4 / 2,3.5", "SELECT temp FROM t", [(2.4,), (3.5,)]),
        ("| k | v | / |---|---| / | a | 9 |", "SELECT k, v FROM t", [("a", 9)]),
        ("Global Means / Year,Jan,J-D / 1880,-.18,*** / 1881,-.2,.09", 'SELECT min(Jan), avg("J-D") FROM t', [(-0.2, 0.09)]),
        ('"Data Source","Indicators", /  / "Last Updated","2024-06-28", /  / "Country","Code","1960","1961", / "Aruba","ABW","","5.5",', 'SELECT Code, "1961" FROM t', [("ABW", 5.5)]),
        ("Konto:;DE12; / Von:;01.01.2024; /  / Tag;Text;Betrag / 02.01.24;Miete;-750,50", "SELECT * FROM t", [("2024-01-02", "Miete", -750.5)]),
        ("freq,unit,geo\\TIME\t2021 \t2022  / A,NR,AT\t12.5 p\t:  / A,NR,BE\t3.1 \t4 e", 'SELECT "2021" FROM t', [(12.5,), (3.1,)]),
        ("Name,2020 [YR2020] / Aruba,.. / Chad,5.5 / , / Data from database: WDI,", "SELECT * FROM t", [("Aruba", None), ("Chad", 5.5)]),
        ("k,v / Ann\u00a0Lee,1\u00a0200", "SELECT v FROM t WHERE k = 'Ann Lee'", [(1200,)]),
        ("n / 1 / 2", "SELECT sum(n) FROM t", [(3,)]),
        ("k,v", "SELECT count(*) FROM t", [(0,)]),
        pytest.param("k,v / a," + "x" * 200_000, "SELECT length(v) FROM t", [(200_000,)], id="a long cell"),
        pytest.param("k,v / " + "a,1 / " * 5000 + "b,2.5 / Source: me", "SELECT sum(v) FROM t", [(5002.5,)], id="many rows"),
    ],
)  # fmt: skip
def test_layouts(text, sql, rows):
    assert table(text, sql) == rows


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a;b / x;1.250 / y;2.500", "line 2, column b: .*'1.250', are ambiguous"),
        ("a,b / x,9.500 € / y,1.200 €", "line 2, column b: .*'9.500 €', are ambiguous"),
        ("a,b / x,01/02/2024 / y,03/04/2024", "line 2, column b: .* is ambiguous"),
        ("a,b / x,14/03/2024 / y,03/15/2024", "line 3, column b: .* in another order"),
        ("a;b / x;233 / y;1,070", "line 3, column b: .* are ambiguous"),
        ("k,v,n / a,20,1 / b,35,1 / Total,30,2", "line 4: 'total' may be a total"),
        ("k,v / a,20 / b,.. / c,5 / Total,40", "line 5: 'total' may be a total"),
        ("a,b / x,1 / y,1,250 / z,3", "line 3: more cells"),
        ('a,b / "x,1 / y,2', "line 2: a quote"),
        ("1,2 / 3,4", "line 1: .*names its columns"),
        ("2024-05-01,-18.20,Bakery / 2024-05-02,-6.00,Bus", "line 1: .*names its columns"),
        (
            "Title,CPI / Code,D7 / Unit,% / Notes, / 1989,5.2 / 1990,7.0 / 1991,7.5",
            "names its columns",
        ),
        ("", "names its columns"),
    ],
)
def test_a_file_in_doubt_is_refused(text, said):
    with pytest.raises(InputError, match=f"t.csv.*{said}"):
        table(text)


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


@pytest.mark.parametrize(
    "cells", ["9 Days / 120 Days", "9 sq ft / 120 sq ft", "9mph / 120mph", "$9B / $120B"]
)
def test_any_short_unit_that_all_cells_share(cells):
    assert column(cells) == [9, 120]


def test_quantities_that_look_like_telephone_numbers():
    assert column("974000000 / 65000000", name="smartphone users") == [974000000, 65000000]
    assert column("+12000000 / +900") == [12000000, 900]


def test_a_subtotal_whose_label_stands_far_to_the_right():
    rows = "d,r,w,x,v / a,a,a,a,9 / b,b,b,b,120 / ,,,Subtotal,129 / c,c,c,c,30 / d,d,d,d,10 / ,,,Subtotal,40 / ,,,Total,169"
    assert table(rows, "SELECT sum(v) FROM t") == [(169,)]


def test_a_lone_total_amid_the_data_may_be_a_firm():
    with pytest.raises(InputError, match="line 3"):
        table("shop,v / Aldi,25 / Total Wine,25 / Lidl,31")

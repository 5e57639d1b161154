"""Calculating with text is an error, and every other result is as SQLite gives it."""

import sqlite3
from contextlib import closing

import pytest

from reactloop.sql import readonly


@pytest.fixture
def db():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(
            "CREATE TABLE t (total, stored TEXT, worked TEXT);"
            "INSERT INTO t VALUES (1, '10', '7:30'), (1, '2.5', '8:45'), (4, '', NULL);"
        )
        yield connection


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(worked) FROM t",
        "SELECT round(AVG (DISTINCT worked), 1) FROM t",
        "SELECT total(worked) OVER () FROM t",
        "SELECT 1 FROM t GROUP BY total HAVING sum(coalesce(worked, ')')) > 1",
        "SELECT sum(worked * total) FROM t",
        "SELECT sum(total*t.worked) FROM t",
        "SELECT sum(CAST(worked AS REAL)) FROM t",
        "SELECT cast([worked] as integer) FROM t",
        "SELECT '7:' || 30 * 2 FROM t",
        "SELECT round(worked, 1) FROM t",
        "SELECT worked, -worked FROM t",
        "SELECT max(worked) OVER (ORDER BY rowid) / 2 FROM t",
        "SELECT 1.5 * CASE WHEN total THEN worked END FROM t",
        "SELECT CASE WHEN total THEN worked END * 1.5 FROM t",
        "SELECT 1 FROM t WHERE total AND (worked) + 0 > 7",
        "SELECT 2 * (SELECT min(worked) FROM t)",
        "WITH w(h) AS (SELECT trim(worked) FROM t) SELECT sum(pay) FROM (SELECT h * 10 pay FROM w)",
    ],
)
def test_a_sum_of_text_is_an_error(db, sql):
    with pytest.raises(readonly.BadQuery, match="the text '7:30' is not a number"):
        readonly.query(db, sql)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(total), avg( total ), total(total), sum(stored) AS s FROM t",
        "SELECT sum(DISTINCT total), sum(distinct(total)) FROM t",
        "SELECT sum(sum(total)) OVER () FROM t GROUP BY total",
        "SELECT sum(total -- a comment)\n), 'sum(worked)' FROM t",
        "WITH total(n) AS (SELECT sum(total) FROM t) SELECT n FROM total",
        "SELECT * FROM (SELECT sum(total) FILTER (WHERE total > 1) FROM t)",
        "SELECT *, t.*, count(*), -total, 1e-3*total+.5, total - -1 FROM t ORDER BY 1",
        "SELECT total*2+1, (total+1)*(total-1), round(sum(total*1.5)/count(*), 2) FROM t",
        "SELECT sum(substr(worked, 1, instr(worked, ':') - 1) + substr(worked, -2) / 60.0) FROM t",
        "SELECT CAST(worked AS TEXT), CAST(worked = '7:30' AS INT), worked || (total + 1) FROM t",
        "SELECT sum(CASE WHEN worked LIKE '7%' THEN total ELSE -1 END) FROM t",
        "SELECT CAST(worked AS\n  TEXT), CAST(worked AS CLOB) FROM t",
        "SELECT worked * 2 FROM t WHERE typeof(worked) != 'text'",
        "SELECT length(worked) * 2, 2 * length(worked) FROM t",
        "SELECT strftime('%Y', '2024-03-14') - 1, date('2024-03-14', '-1 day')",
        "SELECT total * 2 FROM t UNION SELECT 3 ORDER BY total * 2 LIMIT 1 + 1",
        "SELECT sum(total) OVER (ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) * 2 FROM t",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i+1 FROM n WHERE i < 3) SELECT * FROM n",
    ],
)
def test_other_sums_and_their_names_are_unchanged(db, sql):
    cursor = db.execute(sql)
    expected = [column[0] for column in cursor.description], cursor.fetchall()
    result = readonly.query(db, sql)
    assert (result.columns, result.rows) == expected


def test_an_empty_text_does_not_lower_an_average(db):
    assert readonly.query(db, "SELECT avg(stored) FROM t").rows == [(6.25,)]

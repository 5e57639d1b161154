"""Adding up text is an error, and every other sum is as SQLite gives it."""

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
    ],
)
def test_other_sums_and_their_names_are_unchanged(db, sql):
    cursor = db.execute(sql)
    expected = [column[0] for column in cursor.description], cursor.fetchall()
    result = readonly.query(db, sql)
    assert (result.columns, result.rows) == expected


def test_an_empty_text_does_not_lower_an_average(db):
    assert readonly.query(db, "SELECT avg(stored) FROM t").rows == [(6.25,)]

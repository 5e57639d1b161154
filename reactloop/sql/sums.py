"""Making it an error to add up text. SQLite itself counts '7:30' as 7, and 'absent' as 0."""

import re
import sqlite3

from reactloop.base.text import shorten
from reactloop.sql.tokens import tokens_in

ADDING_FUNCTIONS = ("sum", "total", "avg")
NUMBER = re.compile(r"\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\s*", re.ASCII)
# Only text is handed to Python, so a sum over a million numbers stays quick.
CHECK = " CASE typeof({0}) WHEN 'text' THEN checked_number({0}) ELSE {0} END"
# What follows the columns of a named subquery: WITH total(n) AS (SELECT ...)
DEFINES_A_TABLE = re.compile(r"\s*AS\s*(?:NOT\s+)?(?:MATERIALIZED\s*)?\(", re.IGNORECASE)
MAX_SQL_CHARS = 1_000_000  # each sum within a sum triples the length


class SumChecker:
    """Rewrites one query so that it fails where it would add up text."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.error = ""  # kept here, since sqlite3 drops the message of a function's exception
        self.replacements: list[tuple[str, str]] = []
        db.create_function("checked_number", 1, self.checked_number)

    def checked_number(self, text: str) -> str | None:
        """Pass on a number that is stored as text, and leave out an empty cell. SQLite calls it."""
        if not text.strip():
            return None
        if NUMBER.fullmatch(text):
            return text
        self.error = (
            f"the text {shorten(text, 40)!r} is not a number, so it cannot be summed or averaged. "
            "Do not CAST it. If the other rows hold numbers, leave out the rows that hold text"
        )
        raise ValueError(self.error)

    def with_checks(self, sql: str) -> str:
        """Return the SQL with a check around the argument of each sum, total and avg."""
        ends = [token.end() for token in tokens_in(sql) if token[0].lower() in ADDING_FUNCTIONS]
        for name_end in reversed(ends):  # from the right, so that the other positions stay true
            span = argument_span(sql, name_end)
            if span:
                start, end = span
                checked = CHECK.format(sql[start:end])
                self.replacements.append((checked, sql[start:end]))
                sql = sql[:start] + checked + sql[end:]
            if len(sql) > MAX_SQL_CHARS:
                raise ValueError("the query has too many sums within sums")
        return sql

    def without_checks(self, column_name: str) -> str:
        """Return the name that a column of the result would have had without the checks."""
        for checked, original in reversed(self.replacements):
            column_name = column_name.replace(checked, original)
        return column_name


def argument_span(sql: str, name_end: int) -> tuple[int, int] | None:
    """Return where the argument of a function starts and ends. None means that it is no call."""
    tokens = tokens_in(sql, name_end)
    opening = next(tokens, None)
    if not opening or opening[0] != "(":
        return None
    start = end = opening.end()
    depth = 1
    for token in tokens:
        if token[0] == "(":
            depth += 1
        elif token[0] == ")":
            depth -= 1
        elif end == start and token[0].lower() in ("distinct", "all"):
            start = token.end()
        if depth == 0:
            return None if DEFINES_A_TABLE.match(sql, token.end()) else (start, end)
        end = token.end()
    return None

"""Making it an error to calculate with text. SQLite itself takes '7:30' for 7, and 'absent' for 0.

SQLite makes a number of a text in three places: beside an arithmetic operator, in a CAST, and in
a function of numbers. Each value in such a place gets a check, which runs with the query. We do
not parse the SQL: to find where a value begins and ends, we ask SQLite which span it accepts.
"""

import re
import sqlite3
from collections.abc import Callable, Iterator
from itertools import zip_longest

from reactloop.base.text import shorten
from reactloop.sql.statement import tokens_in

OPERATORS = ("+", "-", "*", "/", "%")
TIGHTER_OPERATORS = ("||", "->", "->>")  # a || b * 2 means (a || b) * 2
FUNCTIONS = ("sum", "total", "avg", "round", "abs", "cast")
AFTER_ARGUMENT = re.compile(
    r"\s*(?:[,)]|AS\s++(?!TEXT|[BC]LOB|\w*CHAR))",  # CAST(x AS TEXT) makes no number
    re.IGNORECASE,
)
NUMBER = re.compile(r"\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\s*", re.ASCII)
# What goes before and after a value. Only text is handed to Python, so a long sum stays quick.
BEFORE = "(/*check*/ CASE typeof({0}) WHEN 'text' THEN checked_number({0}) ELSE /*value*/"
AFTER = "/*checked*/ END)"
INSERTED = re.compile(r"\(/\*check\*/.*?/\*value\*/|/\*checked\*/ END\)", re.DOTALL)

Span = tuple[int, int]  # where a piece of the SQL starts and ends


class NumberCheck:
    """The function `checked_number`, which the checks in a query call."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.error = ""  # kept here, since sqlite3 drops the message of a function's exception
        db.create_function("checked_number", 1, self.checked_number)

    def checked_number(self, text: str) -> str | None:
        """Pass on a number that is stored as text, and leave out an empty cell."""
        if not text.strip():
            return None
        if NUMBER.fullmatch(text):
            return text
        self.error = (
            f"the text {shorten(text, 40)!r} is not a number, so it cannot be summed or averaged. "
            "Do not CAST it. If the other rows hold numbers, leave out the rows that hold text"
        )
        raise ValueError(self.error)


def with_checks(sql: str, parses: Callable[[str], bool]) -> str:
    """Return the SQL with a check around each value that SQLite would make a number of."""
    insertions = []
    for spans in places_of_numbers(sql):
        for start, end in spans:
            value = sql[start:end]
            if parses(f"{sql[:start]} CASE WHEN 1 THEN ({value}) END {sql[end:]}"):
                insertions += [(start, -end, BEFORE.format(value)), (end, 0, AFTER)]
                break
    # From the right, so that the other positions stay true. An outer check encloses an inner one.
    for position, _, text in sorted(insertions, reverse=True):
        sql = sql[:position] + text + sql[position:]
    return sql


def without_checks(column_name: str) -> str:
    """Return the name that a column of the result would have had without the checks."""
    return INSERTED.sub("", column_name)


def places_of_numbers(sql: str) -> Iterator[Iterator[Span]]:
    """For each place that takes a number, yield the spans that may fill it, the shortest first."""
    tokens = list(tokens_in(sql))
    for index, token in enumerate(tokens):
        if token[0] in OPERATORS:
            yield growing_spans(tokens[index - 1 :: -1], ")", "(")
            yield growing_spans(tokens[index + 1 :], "(", ")")
        elif token[0] == "(" and tokens[index - 1][0].lower() in FUNCTIONS:
            after = tokens[index + 1 :]
            if after[0][0].lower() in ("distinct", "all"):
                del after[0]
            spans = growing_spans(after, "(", ")")
            yield (span for span in spans if AFTER_ARGUMENT.match(sql, span[1]))


def growing_spans(tokens: list[re.Match[str]], opening: str, closing: str) -> Iterator[Span]:
    """Yield the span of the first token, of the first two, and so on, up to a closing bracket."""
    depth = 0
    for token, following in zip_longest(tokens, tokens[1:]):
        depth += (token[0] == opening) - (token[0] == closing)
        if depth < 0:
            return
        if depth == 0 and not (following and following[0] in TIGHTER_OPERATORS):
            yield min(tokens[0].start(), token.start()), max(tokens[0].end(), token.end())

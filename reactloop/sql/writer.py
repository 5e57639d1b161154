"""A model writes the SQL for a question, and corrects it if SQLite gives an error."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from reactloop.base.errors import ContextOverflow
from reactloop.base.messages import Message
from reactloop.base.notes import note
from reactloop.base.text import shorten
from reactloop.models.protocol import Model
from reactloop.sql import metadata, readonly, schema
from reactloop.sql.asking import ask
from reactloop.sql.readonly import BadQuery, Rows
from reactloop.sql.statement import sql_in
from reactloop.toolbox import passages

ATTEMPTS = 3
SCHEMA_OBSERVATIONS = 10  # a schema may be as long as this many of the model's observations
WRITER = (
    "Write one SQLite SELECT statement that answers the question. Reply with the SQL alone. "
    "Select only what is asked for, and join only the tables that you need.\n\n{schema}"
)
REQUEST = "Write the SQL for: {question}"  # asked bare, a small model may answer from memory
FOLLOW_UP = "The SQL for my last question was: {sql}\n"
COLUMN_ERROR = re.compile(r"(?:no such column|ambiguous column name): (?:\w+\.)?(?P<column>.+)")


@dataclass
class Lookup:
    """What came of one question."""

    attempts: list[str] = field(default_factory=list)  # the SQL of each; the last one gave the rows
    rows: Rows | None = None  # None if no attempt worked
    error: str = ""
    notes: list[str] = field(default_factory=list)  # on the spreadsheets that the SQL names


def look_up(path: Path, question: str, model: Model, last_sql: str = "") -> Lookup:
    """Have the model write SQL until a query works. `last_sql` is for a follow-up question.

    This is a semantic retry: each attempt differs from the last, since the model reads the error.
    """
    lookup = Lookup()
    room = SCHEMA_OBSERVATIONS * model.observation_chars
    with readonly.connect(path) as db:
        tables = schema.read(db, room)
        messages = first_messages(question, tables, room, last_sql)
        for attempt in range(1, ATTEMPTS + 1):
            try:
                reply = ask(model, messages)
            except ContextOverflow:
                raise schema.too_large() from None
            sql = sql_in(reply)
            lookup.attempts.append(sql)
            try:
                if reply.cut_off:
                    raise BadQuery("the query was cut off at the output limit")
                lookup.rows = readonly.query(db, sql)
                break
            except BadQuery as failure:
                lookup.error = shorten(str(failure), 300)
            if attempt < ATTEMPTS:
                note("sql_correction", f"{lookup.error}, in: {shorten(sql, 300)}")
                feedback = (
                    f"Error: {lookup.error}. "
                    f"{hint(lookup.error, tables)}Write a corrected query for: {question}"
                )
                messages += [
                    {"role": "assistant", "content": sql or "(empty)"},
                    {"role": "user", "content": feedback},
                ]
        lookup.notes = metadata.read_notes(db, lookup.attempts[-1])
    return lookup


def first_messages(question: str, tables: schema.Tables, room: int, last_sql: str) -> list[Message]:
    """Return the request for the SQL. The schema has sample values if they fit into `room`."""
    described = schema.describe(tables)
    if len(described) > room:
        described = schema.describe(tables, samples=False)
    request = REQUEST.format(question=question)
    # A question that names a table stands alone, and the last SQL would lead the model astray.
    if last_sql and not names_a_table_or_column(question, tables):
        request = FOLLOW_UP.format(sql=last_sql) + request
    return [
        {"role": "system", "content": WRITER.format(schema=described)},
        {"role": "user", "content": request},
    ]


def names_a_table_or_column(question: str, tables: schema.Tables) -> bool:
    """Return whether a word of the question is in the name of a table or a column."""
    names = [*tables, *(column.name for columns in tables.values() for column in columns)]
    return bool(passages.words_held([" ".join(names)], passages.search_words(question))[0])


def hint(error: str, tables: schema.Tables) -> str:
    """Return advice on an error of SQLite, or "". Most errors put a column in the wrong table."""
    if error.startswith("no such collation"):
        return "Put COLLATE BINARY after the column. "
    if error.startswith("no such table"):
        return f"The tables are {shorten(', '.join(tables), 400)}. "
    found = COLUMN_ERROR.match(error)
    if not found:
        return ""
    name = schema.quoted_if_needed(found["column"]).lower()
    owners = [
        table
        for table, columns in tables.items()
        if any(column.name.lower() == name for column in columns)
    ]
    advice = f"{found['column']} is a column of {', '.join(owners[:8]) or 'no table'}. "
    if owners and error.startswith("no such"):
        advice += "JOIN the table that has it. "
    return advice

"""The tool's own calls to a model: it writes the SQL, corrects it, and then judges the rows."""

import re
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from reactloop.base import threads
from reactloop.base.errors import ContextOverflow, ModelError, ToolError
from reactloop.base.messages import Message, Reply
from reactloop.base.notes import note, report_outage
from reactloop.base.text import shorten
from reactloop.dialects.packaging import without_thinking
from reactloop.models.protocol import Model
from reactloop.run.call import current_caller
from reactloop.sql import readonly, schema, spreadsheets
from reactloop.sql.readonly import BadQuery, Rows
from reactloop.sql.results import format_rows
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

# Without examples, a small model doubts everything, at length.
JUDGE: list[Message] = [
    {"role": "system", "content": "Do the rows plausibly answer the question? YES, or NO and why."},
    {
        "role": "user",
        "content": "Longest river?\nSELECT name FROM river ORDER BY km DESC\nname\nNile",
    },
    {"role": "assistant", "content": "YES"},
    {"role": "user", "content": "Who wrote Emma?\nSELECT year FROM book WHERE id = 1\nyear\n1815"},
    {"role": "assistant", "content": "NO, that is a year and not a person."},
    {"role": "user", "content": "How many lakes?\nSELECT count(*) FROM lake\ncount(*)\n12"},
    {"role": "assistant", "content": "YES"},
]
# "YES" and "Answer: yes" match, but "Yes, but one is missing" does not.
CLEAR_YES = re.compile(
    r"\W*+(?:(?:answer|verdict|plausible)\W++)?(?:yes|true|oui|ja|sí)\b"
    r"(?!.*\b(?:no|not|but|however)\b)",
    re.IGNORECASE | re.DOTALL,
)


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
    with readonly.connect(path) as db:
        tables = schema.read(db, SCHEMA_OBSERVATIONS * model.observation_chars)
        messages = first_messages(question, tables, last_sql)
        for attempt in range(1, ATTEMPTS + 1):
            try:
                reply = ask(model, messages)
            except ContextOverflow:
                raise ToolError(schema.TOO_LARGE) from None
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
                    f"{hint(lookup.error, tables.columns)}Write a corrected query for: {question}"
                )
                messages += [
                    {"role": "assistant", "content": sql or "(empty)"},
                    {"role": "user", "content": feedback},
                ]
        lookup.notes = spreadsheets.read_notes(db, lookup.attempts[-1])
    return lookup


def first_messages(question: str, tables: schema.Schema, last_sql: str) -> list[Message]:
    """Return the request for the SQL."""
    request = REQUEST.format(question=question)
    # A question that names a table or a column stands alone, and the last SQL would mislead.
    names = " ".join(chain(tables.columns, *tables.columns.values()))
    if last_sql and not passages.words_held([names], passages.search_words(question))[0]:
        request = FOLLOW_UP.format(sql=last_sql) + request
    return [
        {"role": "system", "content": WRITER.format(schema=tables.text)},
        {"role": "user", "content": request},
    ]


def hint(error: str, tables: dict[str, list[str]]) -> str:
    """Return advice on an error of SQLite, or "". Most errors put a column in the wrong table."""
    if error.startswith("no such collation"):
        return "Put COLLATE BINARY after the column, and write count(1) for count(*). "
    if error.startswith("no such table"):
        return f"The tables are {shorten(', '.join(tables), 400)}. "
    found = COLUMN_ERROR.match(error)
    if not found:
        return ""
    name = found["column"].lower()
    owners = [table for table, columns in tables.items() if name in map(str.lower, columns)]
    advice = f"{found['column']} is a column of {', '.join(owners[:8]) or 'no table'}. "
    if owners and error.startswith("no such"):
        advice += "JOIN the table that has it. "
    return advice


def doubt_about(question: str, sql: str, rows: Rows, model: Model) -> str:
    """Return the model's doubt about the rows, or "" if it clearly accepts them."""
    first_rows = format_rows(rows, model.observation_chars // 8, aligned=False)
    request = {"role": "user", "content": f"{question}\n{sql}\n{first_rows}"}
    try:
        verdict = without_thinking(ask(model, [*JUDGE, request]))
    except ModelError as failure:
        report_outage(str(failure))
        verdict = f"Not checked: {failure}"
    if CLEAR_YES.match(verdict):
        return ""
    note("doubt", "the check is not sure that the rows answer the question")
    return shorten(verdict, 200) or "the check gave no verdict."


def ask(model: Model, messages: list[Message]) -> Reply:
    """Call the model, and add its tokens to the step that called the tool."""
    threads.raise_if_cancelled()
    reply = model(messages)
    caller = current_caller()
    if caller:
        _, step = caller
        step.add_tokens(reply.prompt_tokens, reply.completion_tokens)
    return reply

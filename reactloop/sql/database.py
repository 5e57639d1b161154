"""query_database: a model writes SQL, SQLite runs it, and a second call judges the rows."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from reactloop.base import threads
from reactloop.base.errors import ContextOverflow, InputError, ModelError, ToolError
from reactloop.base.messages import Message, Reply
from reactloop.base.notes import note
from reactloop.base.text import fit, shorten
from reactloop.dialects.packaging import without_thinking
from reactloop.models import LLM, load_model
from reactloop.models.protocol import Model
from reactloop.run.calls.signature import mark
from reactloop.run.recorder import Run, budget, calling
from reactloop.sql import readonly, schema, spreadsheets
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
SHOWN_SQL = re.compile(r"(?:Observation: )?SQL: (.+)")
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
CLEAR_YES = re.compile(
    r"\W*+(?:(?:answer|verdict|plausible)\W++)?(?:yes|true|oui|ja|sí)\b"
    r"(?!.*\b(?:no|not|but|however)\b)",
    re.IGNORECASE | re.DOTALL,
)
ADDRESS = re.compile(r"\A\w[\w+:.-]+:[/\\]|:[^/\\]*@|(?:password|pwd) ?=", re.IGNORECASE)


@dataclass
class Lookup:
    attempts: list[str] = field(default_factory=list)  # the SQL of each; the last one gave the rows
    rows: Rows | None = None
    error: str = ""


def database_tool(
    path: str | PathLike[str],
    llm: LLM | None = None,
    *,
    name: str = "query_database",
    description: str | None = None,
) -> Callable[[str], str]:
    """Return a tool that answers questions from a SQLite file, a CSV or .xlsx file, or a folder.

    It cannot change them. With no `llm`, it uses the model of the agent that calls it.
    Read its SQL: on the embedded model, its check misses most wrong results.

    To give one agent several databases, give each tool a `name`, and a `description` that tells
    the model what the database holds.
    """
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f'{name!r} cannot be a tool\'s name. Use one word, like "query_sales".')
    with suppress(ToolError, InputError):  # which each call tells of, until the file is mended
        sqlite_file(path)  # now, so that no tool's time limit counts the loading

    def query_database(question: str) -> str:
        """Answer a question from the database. Give the whole question in plain words, not SQL."""
        if not question.strip():
            return "Error: the question is empty. Ask one in plain words."
        try:
            caller = calling.get()
            model = load_model(llm or (caller[0].model if caller else None))
            before = sql_before(question, caller[0]) if caller else ""
            lookup = look_up(sqlite_file(path), question, model, before)
        except (ToolError, ModelError, InputError) as failure:
            return f"Error: {failure}"
        sql = f"SQL: {shorten(lookup.attempts[-1], budget() // 3)}"
        if lookup.rows is None:
            return (
                f"Error: no query worked in {ATTEMPTS} attempts: "
                f"{lookup.error}. Nothing was changed: this tool can only read. "
                f"Ask more simply, or tell the user so.\n{sql}"
            )
        doubt = doubt_about(question, lookup.attempts[-1], lookup.rows, model)
        doubt = f"\nDoubt: {doubt}" if doubt else ""
        return f"{sql}\n{shown_rows(lookup.rows, budget() - len(sql + doubt) - 1)}{doubt}"

    query_database.__name__ = query_database.__qualname__ = name
    if description:
        query_database.__doc__ = description
    # An evaluation reads this, and does not resume after the data has changed.
    query_database.data_source = Path(path).expanduser().resolve()  # type: ignore[attr-defined]
    mark(query_database, {"read_only"})
    return query_database


def sqlite_file(given: str | PathLike[str]) -> Path:
    if not (path := Path(given).expanduser()).exists() and ADDRESS.search(str(given)):
        raise ToolError(  # which does not quote it, since it may hold a password
            "a database's address cannot be opened. Name a SQLite file, a CSV file or a folder "
            "of CSV files."
        )
    is_sheets = path.is_dir() or (path.is_file() and path.suffix.lower() in spreadsheets.SUFFIXES)
    return spreadsheets.as_database(path) if is_sheets else path


def sql_before(question: str, run: Run) -> str:
    """A small model passes "And the least?" on as it is, which means nothing without this."""
    shown = filter(None, map(SHOWN_SQL.match, reversed(run.earlier_sources)))
    last = next(shown, None) if question.strip() == run.question.strip() else None
    return FOLLOW_UP.format(sql=last[1]) if last else ""


def look_up(path: Path, question: str, model: Model, before: str = "") -> Lookup:
    """The semantic retry: each attempt differs from the last, since the model reads the error."""
    lookup, room = Lookup(), SCHEMA_OBSERVATIONS * model.observation_chars
    with readonly.connect(path) as db:
        tables = schema.read(db, room)
        described = schema.describe(tables, samples=len(schema.describe(tables)) <= room)
        if before and names_a_table_or_column(question, tables):
            before = ""  # it stands alone, and the last SQL would only lead the model astray
        messages: list[Message] = [
            {"role": "system", "content": WRITER.format(schema=described)},
            {"role": "user", "content": before + REQUEST.format(question=question)},
        ]
        for attempt in range(1, ATTEMPTS + 1):
            try:
                reply = ask(model, messages)
            except ContextOverflow:
                raise schema.too_large() from None
            lookup.attempts.append(sql := sql_in(reply))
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
    return lookup


def names_a_table_or_column(question: str, tables: schema.Tables) -> bool:
    names = [*tables, *(column.name for columns in tables.values() for column in columns)]
    return bool(passages.words_held([" ".join(names)], passages.search_words(question))[0])


def hint(error: str, tables: schema.Tables) -> str:
    """Most failures put a real column in the wrong table."""
    if error.startswith("no such collation"):
        return "Put COLLATE BINARY after the column. "
    if error.startswith("no such table"):
        return f"The tables are {shorten(', '.join(tables), 400)}. "
    if not (
        missing := re.match(r"(?:no such column|ambiguous column name): (?:\w+\.)?(.+)", error)
    ):
        return ""
    name = schema.quoted(missing[1]).lower()
    owners = [
        table for table, columns in tables.items() if any(c.name.lower() == name for c in columns)
    ]
    cure = " JOIN the table that has it." if owners and error.startswith("no such") else ""
    return f"{missing[1]} is a column of {', '.join(owners[:8]) or 'no table'}.{cure} "


def ask(model: Model, messages: list[Message]) -> Reply:
    threads.raise_if_cancelled()
    reply = model(messages)
    if caller := calling.get():
        caller[1].add_tokens(reply.prompt_tokens, reply.completion_tokens)
    return reply


def doubt_about(question: str, sql: str, rows: Rows, model: Model) -> str:
    """A doubt, or nothing."""
    first_rows = shown_rows(rows, model.observation_chars // 8, aligned=False)
    shown = {"role": "user", "content": f"{question}\n{sql}\n{first_rows}"}
    try:
        verdict = without_thinking(ask(model, [*JUDGE, shown]))
    except ModelError as failure:
        verdict = f"Not checked: {failure}"
    if CLEAR_YES.match(verdict):
        return ""
    note("doubt", "the check is not sure that the rows answer the question")
    return shorten(verdict, 200) or "the check gave no verdict."


def shown_rows(result: Rows, room: int, aligned: bool = True) -> str:
    """As many rows as fit into `room` characters, and a last line that says how many that is."""
    cell_chars = max(20, room // 3 // len(result.columns))
    cells = [
        [
            shorten(
                "NULL"
                if value is None
                else f"{value:.15g}"
                if isinstance(value, float)
                else str(value),
                cell_chars,
            )
            for value in row
        ]
        for row in [result.columns, *result.rows]
    ]
    widths = [min(30, max(map(len, column))) * aligned for column in zip(*cells[:20], strict=True)]
    lines = [" | ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    shown = max(1, len(fit(lines, room - 70)) - 1) if result.rows else 0
    total = f"more than {len(result.rows)}" if result.more else len(result.rows)
    cut = result.more or shown < len(result.rows)
    count = (
        f"rows were cut: the first {shown} of {total} are shown"
        if cut
        else f"{total} row{'s' * (total != 1)}"
    )
    return "\n".join([*lines[: shown + 1], f"({count})"])

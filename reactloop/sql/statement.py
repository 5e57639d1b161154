"""SQL as text: finding the statement in a model's reply, and the tokens that it is made of.

A faulty statement is kept whole, because a part of it might run and give a wrong result.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from reactloop.base.text import json_or_text
from reactloop.dialects.packaging import unpack

MAX_REPLY_CHARS = 100_000
MAX_TRIES = 50
FENCE = re.compile(r"```(?:sqlite3?|sql|json)?(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)
VERBS = "SELECT|WITH|VALUES|INSERT|UPDATE|DELETE|DROP|CREATE|ALTER|REPLACE|PRAGMA|ATTACH|VACUUM"
# Where a statement may begin. What matches with no group is skipped, with the words in it.
START = re.compile(
    r"--[^\n]*+|/\*.*?(?=\*/)"  # a comment
    r"|^[A-Z][a-z][^\n`-]*[:.]\**\n"  # "Select the rows and count them:"
    r"|^With (?!recursive)[a-z]++ (?!as\b)[a-z]"  # "With this query ..."
    rf"|(?:^|[:`\"']|\*/)[ \t*]*+(?P<after_opener>(?i:{VERBS}))\b"
    rf"|\b(?P<in_capitals>{VERBS})\b",
    re.MULTILINE | re.DOTALL,
)
ANOTHER_STATEMENT = re.compile(rf";\s*(?:{VERBS}|{VERBS.lower()})\b")
CLAUSES = "from|where|and|or|group|order|having|limit|join|left|inner|on|union|select|except"
# The line break before the words that follow a statement
BEFORE_PROSE = re.compile(
    r"\n\s*+(?="
    r"[*#]{0,3}[A-Z][\w ]{0,20}\**:"  # "**Explanation**:"
    r"|[A-Z][a-z]* [^\n]*[a-z)`][.!]$"  # "This counts the pets."
    rf"|(?!(?i:{CLAUSES})\b)[A-Z][a-z']*,? [a-z]++ [a-z]"  # "Note that it ..."
    r")",
    re.MULTILINE,
)
JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"(?![^\s,.}\]])')
ESCAPE_OR_STRING = re.compile(r"'[^']*+'|(?P<escape>\\[nt])")  # a string matches, to be skipped

TOKEN = re.compile(
    r"--[^\n]*+|/\*.*?(?:\*/|\Z)"  # comments
    r"|'(?:[^']|'')*+'"  # a string
    r"""|"(?:[^"]|"")*+"|`[^`]*+`|\[[^][]*+\]"""  # a name, in each of SQLite's three quotes
    r"|(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?\w*+"  # a number, such as 1.5e-3
    r"|->>?|\|\||\w++|\S",
    re.DOTALL,
)


def sql_in(reply: str) -> str:
    """Return the statement in a reply, without the fence, quotes or prose around it."""
    text = unpack(reply)[0][:MAX_REPLY_CHARS]
    fence = FENCE.search(text)
    if fence:
        text = fence[1].strip()

    for found in START.finditer(text):
        if found.lastgroup:
            return statement_at(text, found.start(found.lastgroup))
    return text


def statement_at(text: str, start: int) -> str:
    """Return the statement that begins at `start`. If no end makes it valid, return it whole."""
    opener, sql = text[start - 1 : start], text[start:]
    in_json = opener == '"' and JSON_STRING.match(text, start - 1)
    if in_json:
        opener, sql = "", json_or_text(in_json[0].replace("\n", "\\n"))
    sql = ESCAPE_OR_STRING.sub(lambda found: "\n" if found["escape"] else found[0], sql)

    for token in tokens_in(sql):
        # A second statement stays, so that both are refused.
        if token[0] == ";" and not ANOTHER_STATEMENT.match(sql, token.start()):
            sql = sql[: token.start()]
            break

    ends = list(BEFORE_PROSE.finditer(sql))
    if opener in ("`", '"', "'"):
        ends += re.finditer(rf"{opener}(?!\w)", sql)
    cuts = [sql[: end.start()] for end in ends[:MAX_TRIES]]
    return next(filter(parses, [sql, *cuts, sql.rstrip(".*")]), sql).strip()


def parses(sql: str) -> bool:
    """Return whether SQLite can parse a statement. It is asked where nothing may run."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.set_authorizer(lambda *_: sqlite3.SQLITE_DENY)
        try:
            db.execute(f"EXPLAIN {sql}")
        except (sqlite3.Error, ValueError) as error:
            return not re.search("syntax error|incomplete input|unrecognized token", str(error))
    return True


def tokens_in(sql: str) -> Iterator[re.Match[str]]:
    """Yield each token, except for comments."""
    for token in TOKEN.finditer(sql):
        if not token[0].startswith(("--", "/*")):
            yield token


def quote_name(name: str) -> str:
    """Return a table's or a column's name in double quotes, so that SQL takes it as one name."""
    return '"' + name.replace('"', '""') + '"'


def with_strict_names(sql: str) -> str:
    """Return the SQL with each "name" in `backticks`.

    SQLite takes a misspelt "name" for a string, but a misspelt `name` is an error.
    """

    def strict(token: re.Match[str]) -> str:
        if token[0].startswith('"') and len(token[0]) > 1:
            name = token[0][1:-1].replace('""', '"')
            return "`" + name.replace("`", "``") + "`"
        return token[0]

    return TOKEN.sub(strict, sql)

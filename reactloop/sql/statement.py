"""SQL as text: finding the statement in a model's reply, and the tokens that it is made of.

A faulty statement is kept whole, because a part of it might run and give a wrong result.
"""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice

from reactloop.dialects.packaging import unpack

MAX_REPLY_CHARS = 100_000
MAX_TRIES = 50
FENCE = re.compile(r"```(?:sqlite3?|sql|json)?(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)
VERBS = "SELECT|WITH|VALUES|INSERT|UPDATE|DELETE|DROP|CREATE|ALTER|REPLACE|PRAGMA|ATTACH|VACUUM"
# Where a statement may begin. A comment matches too, with no group, so that its words are skipped.
START = re.compile(
    r"--[^\n]*+|/\*.*?\*/"
    rf"|(?:^|[:`\"']|\*/)[ \t*]*+(?P<after_opener>(?i:{VERBS}))\b"
    rf"|\b(?P<in_capitals>{VERBS})\b"
    rf"|(?<=\*/)\s*+(?P<after_comment>(?i:{VERBS}))\b",
    re.MULTILINE | re.DOTALL,
)
# What stands before a SELECT that is only a part of a larger statement
BEFORE_SUBQUERY = re.compile(r"(?:[()]|\b(?:union|all|except|intersect))\s*\Z", re.IGNORECASE)
ANOTHER_STATEMENT = re.compile(rf"(?:{VERBS}|{VERBS.lower()})\b")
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
ESCAPE_OR_STRING = re.compile(r"""'[^']*+'|\\[nt"]""")  # a string is matched so that it is skipped
ESCAPES = {"\\n": "\n", "\\t": " ", '\\"': '"'}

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

    first_candidate = ""
    verbs = (match.span(match.lastgroup) for match in START.finditer(text) if match.lastgroup)
    for start, end in islice(verbs, MAX_TRIES):
        before, rest = text[:start], text[start:]
        if first_candidate and BEFORE_SUBQUERY.search(before):
            break
        sql = statement_at_start(rest, opener=before[-1:])
        # "Select the rows and count them:" only introduces the statement.
        first_line = rest.partition("\n")[0].rstrip()
        is_prose = text[start:end].istitle() or first_line.endswith((":", "."))
        if not is_prose or parses(sql.partition(";")[0]) or parses(sql):
            return sql
        first_candidate = first_candidate or sql
    return first_candidate or text


def statement_at_start(text: str, opener: str) -> str:
    """Return the statement with which a text begins. `opener` is the character before the text."""
    if opener == '"':
        sql = statement_in_json_string(text)
        if sql is not None:
            return sql
    text = ESCAPE_OR_STRING.sub(lambda found: ESCAPES.get(found[0], found[0]), text)

    ending = rf";|{opener}(?!\w)" if opener in ("`", '"', "'") else ";"
    for end in islice(re.finditer(ending, text), MAX_TRIES):
        head, rest = text[: end.start()].strip(), text[end.end() :].strip()
        is_semicolon = end[0] == ";"
        if parses(head) or (is_semicolon and sqlite3.complete_statement(head + "\n;")):
            if is_semicolon and ANOTHER_STATEMENT.match(rest):
                return text.strip()  # two statements, which are refused later
            return without_prose(head)
    return without_prose(text)


def statement_in_json_string(text: str) -> str | None:
    """Return the statement, if the text is the rest of a JSON string that holds a valid one."""
    with suppress(ValueError):
        decoded, length = json.JSONDecoder(strict=False).raw_decode('"' + text)
        # In "SELECT "name" FROM t", the second quote does not end the string.
        if not re.match(r'[\w"]', text[length - 1 :]):
            sql = statement_at_start(decoded, opener="")
            if parses(sql):
                return sql
    return None


def without_prose(text: str) -> str:
    """Return a statement without the words after it. If no such cut parses, return it whole."""
    cuts = [text[: end.start()] for end in islice(BEFORE_PROSE.finditer(text), MAX_TRIES)]
    for candidate in (text, *cuts, text.rstrip(".*")):
        if parses(candidate):
            return candidate.strip()
    return text.strip()


def parses(sql: str) -> bool:
    """Return whether SQLite can parse a statement. It is asked where nothing may run."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.set_authorizer(lambda *_: sqlite3.SQLITE_DENY)
        try:
            db.execute(f"EXPLAIN {sql}")
        except (sqlite3.Error, ValueError) as error:
            return not re.search("syntax error|incomplete input|unrecognized token", str(error))
    return True


def tokens_in(sql: str, start: int = 0) -> Iterator[re.Match[str]]:
    """Yield each token from position `start` on, except for comments."""
    for token in TOKEN.finditer(sql, start):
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

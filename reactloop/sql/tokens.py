"""The words, names and strings that a piece of SQL is made of."""

import re
from collections.abc import Iterator

TOKEN = re.compile(
    r"--[^\n]*+|/\*.*?(?:\*/|\Z)"  # comments
    r"|'(?:[^']|'')*+'"  # a string
    r"""|"(?:[^"]|"")*+"|`[^`]*+`|\[[^][]*+\]"""  # a name, in each of SQLite's three quotes
    r"|(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?\w*+"  # a number, such as 1.5e-3
    r"|->>?|\|\||\w++|\S",
    re.DOTALL,
)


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

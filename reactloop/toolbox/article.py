"""An article, and the part of it that fits into one observation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from urllib.parse import unquote

from reactloop.base.text import fit, shorten
from reactloop.run.call import budget
from reactloop.toolbox import passages
from reactloop.toolbox.hits import has_lines, page_label, shorten_passage

LONGEST_TITLE = 255  # MediaWiki's limit
FIRST_ROWS = 10  # of a table, which are shown even if columns must be dropped for them
MAX_ROWS = 500
FACT_CHARS = 130
WIDEST_CELL = 120  # characters
NARROWEST_CELL = 30
TABLE_CHARS = 4400  # at most, so that a large observation has room for some text too
FACTS_ON_A_TOPIC = 4

# Only English ones: the French article "Pain" is on bread.
ARTICLE_ADDRESS = re.compile(r"https?://(?:en\.|www\.)?(?:m\.)?wikipedia\.org/wiki/(?P<page>.+)")
# The "#" of "Paris#climate". In "C#" or "F# minor" it is part of the title.
TOPIC_MARK = re.compile(r"(?<!\b[A-GJ])#|#(?=\w)")


@dataclass
class Table:
    """A table of an article, with the heading of the section that it stands in."""

    heading: str
    header: list[str]
    rows: list[list[str]]  # all have the same number of cells


@dataclass
class Article:
    """A page of Wikipedia, or of the offline library."""

    title: str
    # Each is a heading and a text. The heading of the introduction is "".
    paragraphs: list[tuple[str, str]] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)  # the infobox, as "label: value"
    tables: list[Table] = field(default_factory=list)
    choices: list[str] | None = None  # the titles that a disambiguation page offers


def split_topic(request: str) -> tuple[str, str]:
    """Return the title and the topic of "Paris#climate", or of an article's address."""
    request = request.strip().strip('"“”')
    address = ARTICLE_ADDRESS.match(request)
    if address:
        request = unquote(address["page"])
    parts = TOPIC_MARK.split(request.replace("_", " "), maxsplit=1)
    topic = parts[1].strip() if len(parts) > 1 else ""
    return shorten(parts[0], LONGEST_TITLE), topic


def not_found(title: str, near: list[str]) -> str:
    """Return the error for a title that no article has, with the titles that are near to it."""
    advice = f"Try one of these exact titles: {'; '.join(near)}." if near else "Try search_web."
    return f'Error: no article is titled "{shorten(title, 100)}". {advice}'


def excerpt(article: Article, topic: str = "", beside: str = "") -> str:
    """Return as much of an article as fits into an observation: an overview, or one topic.

    `beside` is other text that the observation will hold.
    """
    label = page_label(article.title)
    room = budget() - len(beside) - len(label) - 30
    if article.choices is not None:
        choices = "; ".join(fit(article.choices, room - 80))
        return f'"{article.title}" has several meanings. Fetch one of these exact titles: {choices}'
    lines = lines_on_topic(article, topic, room // 2) if topic else overview(article, room)
    if not lines:
        return f'Error: "{article.title}" says nothing on "{shorten(topic, 80)}". Try another word.'
    return f"{label}: " + "\n".join(lines)


def size(lines: list[str]) -> int:
    """Return the room that the lines take, counted as `fit` counts it."""
    return sum(len(line) + 2 for line in lines)


def passages_of(article: Article) -> Iterator[tuple[str, str]]:
    """Yield each passage with its heading. A library's table or code is one passage already."""
    for heading, text in article.paragraphs:
        for passage in [text] if has_lines(text) else passages.split(text):
            yield heading, passage


def overview(article: Article, room: int) -> list[str]:
    """Return the lines of the introduction, the infobox, and the table of a list page.

    The infobox and the table hold what prose lacks, so they get their room before most of the text.
    """
    intro = [text for heading, text in passages_of(article) if not heading]
    facts = [shorten(fact, FACT_CHARS) for fact in article.facts]
    headings = list(dict.fromkeys(heading for heading, _ in article.paragraphs if heading))
    if not headings and not article.tables and size(intro + facts) <= room:
        return (intro + facts) or ["(This article has no text.)"]

    topics = "; ".join(fit(headings, room // 20))
    closing = [f'For more, fetch "{article.title}#topic". {topics}']
    room -= size(closing)

    opening = [shorten_passage(text, room if has_lines(text) else room // 5) for text in intro[:1]]
    rest_of_intro = intro[1:]
    room -= size(opening)

    rows = []
    is_list_page = not facts or article.title.startswith(("List of", "Lists of"))
    if is_list_page and article.tables:
        rows = table_lines(main_table(article.tables), min(room, TABLE_CHARS))
    room -= size(rows)

    # The facts get three quarters of what is left, or more if the introduction is short.
    facts = fit(facts, max(room * 3 // 4, room - size(rest_of_intro)))
    room -= size(facts)
    return opening + fit(rest_of_intro, room) + facts + rows + closing


def main_table(tables: list[Table]) -> Table:
    """Return the first long table. A short one before it is usually a key to its colours."""
    return max(tables, key=lambda table: min(len(table.rows), FIRST_ROWS))


def table_lines(table: Table, room: int) -> list[str]:
    """Return as many rows as fit, under a line that says how many those are.

    To make room for the first ten rows, long cells are shortened, and then columns are dropped.
    """
    header = [table.header] if table.header else []
    first_rows = table.rows[:FIRST_ROWS]
    columns = [column for column, cells in enumerate(zip(*first_rows, strict=True)) if any(cells)]
    cell_chars = WIDEST_CELL
    room -= 50  # for the first line

    def as_lines(rows: list[list[str]]) -> list[str]:
        return [
            " | ".join(shorten(row[column], cell_chars) for column in columns)
            for row in header + rows
        ]

    while len(columns) > 1 and size(as_lines(first_rows)) > room:
        if cell_chars > NARROWEST_CELL:
            cell_chars -= 10
        else:
            columns.pop()
    shown = fit(as_lines(table.rows[:MAX_ROWS]), room)
    return [f"Table, {len(shown) - len(header)} of {len(table.rows)} rows:", *shown]


def lines_on_topic(article: Article, topic: str, room: int) -> list[str]:
    """Return the section with this name, or else the facts, passages and rows that fit it best."""
    for table in article.tables:
        if table.heading.casefold() == topic.casefold() and len(table.rows) >= FIRST_ROWS:
            return table_lines(table, 2 * room)

    pieces = [("", fact) for fact in article.facts]  # each is a heading and a text
    pieces += passages_of(article)
    for table in article.tables:
        pieces += [(table.heading, labelled_row(table.header, row)) for row in table.rows]

    positions = passages.rank([f"{heading} {text}" for heading, text in pieces], topic)
    best = [pieces[position][1] for position in positions]
    best_facts = [text for text in best if text in article.facts]
    section = [text for heading, text in pieces if heading.casefold() == topic.casefold()]
    chosen = dict.fromkeys(best_facts[:FACTS_ON_A_TOPIC] + section + best)
    return fit([shorten_passage(text, room - 2) for text in chosen], room)


def labelled_row(header: list[str], row: list[str]) -> str:
    """Return a row that can be read without its table, such as "Rank: 7; Name: Tower"."""
    pairs = zip_longest(header, row, fillvalue="")
    return "; ".join(f"{name}: {cell}".strip(": ") for name, cell in pairs if cell)

"""An article, and the part of it that fits into one observation."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from reactloop.base.text import fit, shorten
from reactloop.run.recorder import budget
from reactloop.toolbox import passages
from reactloop.toolbox.hits import page_label

FIRST_ROWS = 10
FACT_CHARS = 130


@dataclass
class Table:
    heading: str
    header: list[str]
    rows: list[list[str]]


@dataclass
class Article:
    title: str
    # (heading, text); "" heads the intro
    paragraphs: list[tuple[str, str]] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)  # the infobox, as "label: value"
    tables: list[Table] = field(default_factory=list)
    choices: list[str] | None = None  # the titles that a disambiguation page offers


def split_topic(request: str) -> tuple[str, str]:
    """The title and topic of Paris#climate, or of a page's address. The title C# has no topic."""
    request = request.strip().strip('"“”')
    if address := re.match(r"https?://[\w.]*wikipedia\.org/wiki/(.+)", request):
        request = unquote(address[1])
    title, *topic = re.split(r"(?<!\b[A-GJ])#|#(?=\w)", request.replace("_", " "), maxsplit=1)
    return shorten(title, 255), "".join(topic).strip()


def not_found(title: str, near: list[str]) -> str:
    advice = f"Try one of these exact titles: {'; '.join(near)}." if near else "Try search_web."
    return f'Error: no article is titled "{shorten(title, 100)}". {advice}'


def excerpt(article: Article, topic: str = "", beside: str = "") -> str:
    """`beside` is text that shares the observation."""
    room = budget() - len(beside) - len(page_label(article.title)) - 30
    if article.choices is not None:
        choices = "; ".join(fit(article.choices, room - 80))
        return f'"{article.title}" has several meanings. Fetch one of these exact titles: {choices}'
    lines = about(article, topic, room // 2) if topic else overview(article, room)
    if not lines:
        return f'Error: "{article.title}" says nothing on "{shorten(topic, 80)}". Try another word.'
    return f"{page_label(article.title)}: " + "\n".join(lines)


def size(lines: list[str]) -> int:
    return sum(len(line) + 2 for line in lines)


def overview(article: Article, room: int) -> list[str]:
    """The introduction, the infobox and a list page's table. The last two hold what prose lacks."""
    texts = [text for heading, text in article.paragraphs if not heading]
    texts = texts or [text for _, text in article.paragraphs[:3]]
    intro = [passage for text in texts for passage in passages.split(text)]
    facts = [shorten(fact, FACT_CHARS) for fact in article.facts]
    headings = list(dict.fromkeys(heading for heading, _ in article.paragraphs if heading))
    if not headings and not article.tables and size(intro + facts) <= room:
        return intro + facts or ["(This article has no text.)"]

    more = [f'For more, fetch "{article.title}#topic". ' + "; ".join(fit(headings, room // 20))]
    room -= size(more)
    opening = [shorten(intro[0], room // 5)] if intro else []
    room -= size(opening)
    is_list = not facts or re.match("Lists? of", article.title)
    table = main_table(article.tables) if is_list else None
    rows = table_lines(table, room * 4 // 5 if room > 3000 else room) if table else []
    facts = fit(facts, max((room - size(rows)) * 3 // 4, room - size(rows) - size(intro[1:])))
    return opening + fit(intro[1:], room - size(rows + facts)) + facts + rows + more


def main_table(tables: list[Table]) -> Table | None:
    """The first long one, since a short one before it is usually a key to its colours."""
    return max(tables, key=lambda table: min(len(table.rows), FIRST_ROWS), default=None)


def table_lines(table: Table, room: int) -> list[str]:
    """As many rows as fit. Long cells, then the last columns, give way to the first ten rows."""
    first = table.rows[:FIRST_ROWS]
    width = max(map(len, first))
    columns = [
        at for at in range(width) if any(row[at : at + 1] not in ([], [""]) for row in first)
    ]
    room -= 50

    def lines(rows: list[list[str]], cell_chars: int) -> list[str]:
        rows = [table.header, *rows] if table.header else rows
        return [
            " | ".join(shorten(row[at], cell_chars) for at in columns if at < len(row))
            for row in rows
        ]

    cell_chars = 120
    while size(lines(first, cell_chars)) > room and len(columns) > 1:
        if cell_chars > 30:
            cell_chars -= 10
        else:
            columns.pop()
    shown = fit(lines(table.rows[:500], cell_chars), room)
    return [f"Table, {len(shown) - bool(table.header)} of {len(table.rows)} rows:", *shown]


def about(article: Article, topic: str, room: int) -> list[str]:
    """The section of that name, or else the facts, passages and rows that fit the topic best."""
    for table in article.tables:
        if table.heading.casefold() == topic.casefold() and len(table.rows) >= FIRST_ROWS:
            return table_lines(table, 2 * room)
    pieces = [("", fact) for fact in article.facts]
    pieces += [
        (heading, part) for heading, text in article.paragraphs for part in passages.split(text)
    ]
    for table in article.tables:
        for row in table.rows:
            named = zip(table.header + [""] * len(row), row, strict=False)
            pieces.append(
                (
                    table.heading,
                    "; ".join(f"{name}: {cell}".strip(": ") for name, cell in named if cell),
                )
            )
    best = passages.rank([f"{heading} {text}" for heading, text in pieces], topic)
    facts = [at for at in best if at < len(article.facts)][:4]
    section = [
        at for at, (heading, _) in enumerate(pieces) if heading.casefold() == topic.casefold()
    ]
    chosen = list(dict.fromkeys(facts + section + best))[:50]
    return fit([shorten(pieces[at][1], room - 2) for at in chosen], room)

"""From a MediaWiki page's HTML to an Article: prose, infobox and tables."""

import re
from collections.abc import Iterator
from typing import Any

import lxml.html

from reactloop.toolbox.wikipedia.article import Article, Table

CLUTTER = frozenset(
    "reference references reflist mw-references-wrap sortkey navbox vertical-navbox "
    "sidebar hatnote metadata ambox noprint mw-editsection toc thumb gallery "
    "shortdescription mw-empty-elt geo-nondefault geo-multi-punct mw-cite-backlink".split()
)
HEADINGS = ("h2", "h3", "h4")
BACK_MATTER = {
    "references",
    "notes",
    "external links",
    "see also",
    "further reading",
    "bibliography",
}
MAX_COLUMNS = 100
Element = Any


def read(title: str, html: str, is_disambiguation: bool = False) -> Article:
    root: Element = lxml.html.fromstring(f"<div>{html}</div>")
    declutter(root)
    if is_disambiguation:
        links = root.xpath(".//li//a[@title][not(contains(@class, 'new'))]/@title")
        # not Help:..., Special:...
        titles = [link for link in links if not re.match(r"[\w ]+:\S", link)]
        return Article(title, choices=list(dict.fromkeys(map(str, titles))))
    article, heading = Article(title), ""
    for element in blocks(root):
        if element.tag in HEADINGS:
            heading = text_of(element)
        elif heading.casefold() in BACK_MATTER:
            continue
        elif element.tag != "table":
            if text := text_of(element):
                article.paragraphs.append((heading, text))
        elif "infobox" in element.get("class", ""):
            article.facts += facts(element)
        elif (found := table(element, heading)).rows:
            article.tables.append(found)
    return article


def declutter(root: Element) -> None:
    for formula in root.xpath("//*[contains(@class, 'mwe-math-element')]"):  # its MathML is hidden
        written = formula.xpath(".//@alttext | .//annotation/text() | .//img/@alt")
        tex = str(written[0] if written else formula.text_content()).strip()
        formula.clear(keep_tail=True)
        formula.text = re.sub(r"(?s)\A\{\\(?:display|text)style(.*)\}\Z", r"\1", tex).strip()
    for element in list(root.iter(lxml.html.etree.Element)):
        hidden = re.search(r"display: ?none", element.get("style", "")) and element.tag != "tr"
        if (
            hidden
            or element.tag in ("style", "script", "figure")
            or CLUTTER & set(element.get("class", "").split())
        ):
            element.drop_tree()
        elif element.tag in (
            "br",
            "li",
            "div",
            "p",
            "td",
            "th",
        ):  # or their words would run together
            listed = element.tag == "li" and element.getnext() is not None
            element.tail = ("; " if listed else " ") + (element.tail or "")
            element.text = " " + (element.text or "")
        elif element.tag == "sup" and re.fullmatch(r"[-−]?\d+", element.text or ""):
            element.text = f"^{element.text}"  # 10<sup>6</sup> is not 106


def blocks(parent: Element) -> Iterator[Element]:
    for child in parent:
        is_data = child.tag == "table" and re.search(
            "infobox|wikitable|sortable", child.get("class", "")
        )
        if is_data or child.tag in (*HEADINGS, "p", "li", "dd"):
            yield child
        else:
            yield from blocks(child)


def text_of(element: Element) -> str:
    text = " ".join(element.text_content().replace("\ufeff", "").replace("\u200b", "").split())
    return re.sub(r" (?=[,;.)](?!\d))|(?<=\() ", "", text)


def facts(infobox: Element) -> Iterator[str]:
    """A row such as "• Total" means nothing without its group's name, such as "Population"."""
    group = ""
    for row in infobox.iter("tr"):
        cells = row.xpath("th|td")
        label = text_of(cells[0]) if cells else ""
        part = label.startswith("•")
        if not part and (len(cells) > 1 or (cells and cells[0].tag == "th")):
            group = label
        if len(cells) > 1 and label and (value := " ".join(filter(None, map(text_of, cells[1:])))):
            yield f"{group}, {label.lstrip('• ')}: {value}" if part else f"{label}: {value}"


def table(element: Element, heading: str) -> Table:
    headers: list[list[str]] = []
    rows: list[list[str]] = []
    spanning: dict[int, tuple[str, int]] = {}  # column: a cell from above, and the rows it has left
    for row in element.xpath("tr|*/tr"):
        cells = row.xpath("th|td")
        texts = {column: text for column, (text, _) in spanning.items()}
        spanning = {
            column: (text, left - 1) for column, (text, left) in spanning.items() if left > 1
        }
        column = 0
        for cell in cells:
            text = text_of(cell)
            for _ in range(min(span(cell, "colspan"), MAX_COLUMNS)):
                while column in texts:
                    column += 1
                texts[column] = text
                if span(cell, "rowspan") > 1:
                    spanning[column] = (text, span(cell, "rowspan") - 1)
        line = [texts.get(at, "") for at in range(min(max(texts, default=-1) + 1, MAX_COLUMNS))]
        if any(line):
            (headers if not rows and all(cell.tag == "th" for cell in cells) else rows).append(line)
    headers = [
        line for line in headers if len(set(line)) > 1
    ] or headers  # not a title across the top
    width = max(map(len, headers), default=0)
    header = [
        " ".join(dict.fromkeys(line[at] for line in headers if at < len(line)))
        for at in range(width)
    ]
    return Table(heading, header, rows)


def span(cell: Element, direction: str) -> int:
    digits = re.match(r"\s*(\d{1,4})", cell.get(direction, ""))
    return max(1, int(digits[1])) if digits else 1

"""Reading a MediaWiki page's HTML into an Article: its prose, its infobox and its tables."""

import re
from collections.abc import Iterator
from itertools import islice

import lxml.html
from lxml.html import HtmlElement

from reactloop.toolbox.article import Article, Table

CLUTTER_TAGS = ("style", "script", "figure")
CLUTTER_CLASSES = frozenset(
    "reference references reflist mw-references-wrap sortkey navbox vertical-navbox "
    "sidebar hatnote metadata ambox noprint mw-editsection toc thumb gallery "
    "shortdescription mw-empty-elt geo-nondefault geo-multi-punct mw-cite-backlink".split()
)
HEADING_TAGS = ("h2", "h3", "h4")
PROSE_TAGS = ("p", "li", "dd")
SEPARATING_TAGS = ("br", "li", "div", "p", "td", "th")  # on screen, these keep words apart
SKIPPED_SECTIONS = (
    "references",
    "notes",
    "external links",
    "see also",
    "further reading",
    "bibliography",
)
MAX_COLUMNS = 100

DATA_TABLE_CLASS = re.compile("infobox|wikitable|sortable")  # other tables only lay out the page
HIDDEN_STYLE = re.compile(r"display: ?none")
NAMESPACE = re.compile(r"[\w ]+:\S")  # "Help:Contents" is no article, but "Alien: Earth" is
TEX_WRAPPER = re.compile(r"\A\{\\(?:display|text)style(.*)\}\Z", re.DOTALL)  # {\displaystyle x^2}
EXPONENT = re.compile(r"[-−]?\d+")
SPACE_AT_PUNCTUATION = re.compile(r" (?=[,;.)](?!\d))|(?<=\() ")  # as in "( born 1912 ) ,"


def read(title: str, html: str, is_disambiguation: bool = False) -> Article:
    """Return the article that a page's HTML holds."""
    root = lxml.html.fromstring(f"<div>{html}</div>")
    replace_formulas(root)
    remove_clutter(root)
    if is_disambiguation:
        return Article(title, choices=offered_titles(root))

    article = Article(title)
    heading = ""
    for element in blocks(root):
        if element.tag in HEADING_TAGS:
            heading = text_of(element)
        elif heading.casefold() in SKIPPED_SECTIONS:
            continue
        elif element.tag in PROSE_TAGS:
            text = text_of(element)
            if text:
                article.paragraphs.append((heading, text))
        elif "infobox" in element.get("class", ""):
            article.facts.extend(infobox_facts(element))
        else:
            table = read_table(element, heading)
            if table.rows:
                article.tables.append(table)
    return article


def replace_formulas(root: HtmlElement) -> None:
    """Replace each formula by its TeX source. The formula itself is an image and hidden MathML."""
    for formula in root.xpath("//*[contains(@class, 'mwe-math-element')]"):
        sources = formula.xpath(".//@alttext | .//annotation/text() | .//img/@alt")
        tex = str(sources[0] if sources else formula.text_content()).strip()
        formula.clear(keep_tail=True)
        formula.text = TEX_WRAPPER.sub(r"\1", tex).strip()


def remove_clutter(root: HtmlElement) -> None:
    """Remove footnote marks, menus and hidden parts, and make the rest readable as plain text."""
    for element in list(root.iter(lxml.html.etree.Element)):
        if is_clutter(element):
            element.drop_tree()
        elif element.tag in SEPARATING_TAGS:
            has_next_item = element.tag == "li" and element.getnext() is not None
            separator = "; " if has_next_item else " "
            element.text = " " + (element.text or "")
            element.tail = separator + (element.tail or "")  # the text after its closing tag
        elif element.tag == "sup" and EXPONENT.fullmatch(element.text or ""):
            element.text = f"^{element.text}"  # 10<sup>6</sup> is not 106


def is_clutter(element: HtmlElement) -> bool:
    """Return whether an element is no part of what the article says."""
    if element.tag in CLUTTER_TAGS or CLUTTER_CLASSES & set(element.get("class", "").split()):
        return True
    # A hidden row belongs to a table that is only folded up.
    return element.tag != "tr" and bool(HIDDEN_STYLE.search(element.get("style", "")))


def offered_titles(root: HtmlElement) -> list[str]:
    """Return the articles that a disambiguation page lists. A "new" link has no article yet."""
    links = root.xpath(".//li//a[@title][not(contains(@class, 'new'))]/@title")
    titles = [str(link) for link in links if not NAMESPACE.match(link)]
    return list(dict.fromkeys(titles))


def blocks(parent: HtmlElement) -> Iterator[HtmlElement]:
    """Yield the headings, paragraphs, list items and tables of data, in the order of the page."""
    for child in parent:
        is_data_table = child.tag == "table" and DATA_TABLE_CLASS.search(child.get("class", ""))
        if is_data_table or child.tag in HEADING_TAGS or child.tag in PROSE_TAGS:
            yield child
        else:
            yield from blocks(child)


def text_of(element: HtmlElement) -> str:
    """Return an element's text on one line, without invisible characters."""
    text = element.text_content().replace("\ufeff", "").replace("\u200b", "")
    return SPACE_AT_PUNCTUATION.sub("", " ".join(text.split()))


def infobox_facts(infobox: HtmlElement) -> Iterator[str]:
    """Yield each row of an infobox as "label: value".

    A row such as "• Total" means nothing alone, so it gets its group's name: "Area, Total: 268".
    """
    group = ""
    for row in infobox.xpath(".//tr[th|td]"):
        label, *values = map(text_of, row.xpath("th|td"))
        value = " ".join(values).strip()
        if label.startswith("•"):
            label = f"{group}, {label.lstrip('• ')}"
        elif values or row.xpath("th"):
            group = label
        if label and value:
            yield f"{label}: {value}"


def read_table(element: HtmlElement, heading: str) -> Table:
    """Return a table. Its header is made of the rows at the top that have only <th> cells."""
    html_rows = element.xpath("tr|*/tr")
    header_rows = []
    rows: list[list[str]] = []
    for html_row, texts in zip(html_rows, grid_of(html_rows), strict=True):
        if any(texts) and (rows or html_row.xpath("td")):
            rows.append(texts)
        elif len(set(texts)) > 1:  # a row with the same text in every column is the table's title
            header_rows.append(texts)
    # "Gross" above "Home" becomes "Gross Home".
    columns = zip(*header_rows, strict=True)
    return Table(heading, [" ".join(dict.fromkeys(names)).strip() for names in columns], rows)


def grid_of(html_rows: list[HtmlElement]) -> list[list[str]]:
    """Return each row's text for each column. A cell that spans several places is in each."""
    grid: list[dict[int, str]] = [{} for _ in html_rows]
    for number, html_row in enumerate(html_rows):
        # Cells from above may have filled some of the row's columns.
        free_columns = (column for column in range(MAX_COLUMNS) if column not in grid[number])
        for cell in html_row.xpath("th|td"):
            text = text_of(cell)
            for column in islice(free_columns, span(cell, "colspan")):
                for spanned_row in grid[number : number + span(cell, "rowspan")]:
                    spanned_row[column] = text
    columns = sorted(set().union(*grid))
    return [[row.get(column, "") for column in columns] for row in grid]


def span(cell: HtmlElement, attribute: str) -> int:
    """Return a cell's "rowspan" or "colspan". Editors also write such values as "2;"."""
    digits = re.match(r"\s*(\d{1,4})", cell.get(attribute, ""))
    return max(1, int(digits[1])) if digits else 1

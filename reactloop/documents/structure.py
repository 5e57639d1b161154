"""The structure of a text: its title, and its headings, paragraphs, lists, tables and code.

A Markdown parser finds them. Word and HTML files arrive here as Markdown too.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from reactloop.toolbox.passages import WORD, spell_out_ligatures

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
MAX_NESTING = 100  # levels of the parser, which takes two for each level of a list
LONGEST_HEADING = 200  # characters; a longer one is read as a paragraph

# Settings at the top of a file: YAML between two lines "---", or TOML between two lines "+++".
FRONT_MATTER = re.compile(r"\s*(?P<fence>---|\+\+\+)\n(?P<body>.*?)\n(?P=fence)(?:\n|\Z)", re.S)
OUTER_LINE = re.compile(r"^[^\s#\[\]-].*", re.MULTILINE)  # it is no comment, and no part of a list
SETTING = re.compile(r"[\w.\"'-]+(?: [\w-]+){0,2} ?[:=]")  # "tags:" or "draft ="
TITLE = re.compile(r"^title ?[:=](?P<value>.*\w.*)", re.MULTILINE | re.IGNORECASE)
# A Mac types a no-break space after "#" if the Option key is still down.
HEADING_WITH_NO_BREAK_SPACE = re.compile(r"^(#{1,6})\u00a0", re.MULTILINE)
# import Tabs from "@theme/Tabs", export const year = 2024, or {/* a comment */}
MDX_CODE = re.compile(r"import |export |\{/\*.*\*/\}\Z", re.DOTALL)
CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")  # lxml refuses these


@dataclass
class Block:
    """One part of a text. The text of a table has a row on each line, and the header first."""

    kind: Literal["title", "heading", "paragraph", "list item", "table", "code"]
    text: str


def title_and_blocks(text: str, suffix: str) -> tuple[str, list[Block]]:
    """Return a file's title, and its other blocks.

    The title is the opening `# heading`, or else the title in the front matter, or else "".
    """
    title, body = split_front_matter(text)
    blocks = blocks_of(body, suffix)
    if blocks and blocks[0].kind == "title":
        return blocks[0].text, blocks[1:]
    return title, blocks


def split_front_matter(text: str) -> tuple[str, str]:
    """Return the title that the front matter gives, if any, and the text after the front matter."""
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    front_matter = FRONT_MATTER.match(text)
    if not front_matter:
        return "", text
    settings = [SETTING.match(line) for line in OUTER_LINE.findall(front_matter["body"])]
    if not settings or not all(settings):
        return "", text  # this is prose between two horizontal rules
    title = TITLE.search(front_matter["body"])
    return (title["value"].strip("\"' ") if title else ""), text[front_matter.end() :]


@cache
def parser_for(suffix: str) -> "MarkdownIt":
    """Return a parser with only the rules that hold for this kind of file."""
    from markdown_it import MarkdownIt  # only indexing needs it

    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable("table")
    # Inside a paragraph, links and emphasis are kept as they were written.
    parser.core.ruler.disable("inline")
    if suffix not in MARKDOWN_SUFFIXES:
        # In plain text, "<name>" and "[1]: Smith" are words to keep, and an indent is layout.
        parser.disable(["html_block", "html_inline", "reference", "code"])
    if suffix == ".mdx":
        parser.disable("code")  # MDX indents the text inside its components
    return parser


def blocks_of(text: str, suffix: str) -> list[Block]:
    """Return the blocks of a text in order. Those that are only markup are left out."""
    text = spell_out_ligatures(text).replace("\r", "\n")
    if suffix == ".pdf":
        return printed_blocks(text)
    text = HEADING_WITH_NO_BREAK_SPACE.sub(r"\1 ", text)
    lines = text.split("\n")
    tokens = parser_for(suffix).parse(text)

    blocks = []
    list_marker = ""  # such as "- " or "2. ", until the item's first paragraph takes it
    for position, token in enumerate(tokens):
        if token.type == "list_item_open":
            list_marker += f"{token.info}{token.markup} "
        elif token.type == "list_item_close" and list_marker:
            # An item with no paragraph. It may be the "2019." that ends a sentence.
            blocks.append(Block("paragraph", list_marker.strip()))
            list_marker = ""
        elif token.type in ("heading_open", "paragraph_open"):
            content = tokens[position + 1].content  # the text is in the next token
            if not is_only_markup(content, suffix):
                blocks.append(text_block(token, content, list_marker))
            list_marker = ""
        elif token.type in ("fence", "code_block"):
            blocks.append(Block("code", token.content))
        elif token.type == "table_open" and token.map:
            first_line, end_line = token.map
            blocks.append(table_block(lines[first_line:end_line]))
        elif token.type == "html_block":
            blocks.extend(html_blocks(token.content))
    return [block for block in blocks if block.text.strip()]


def is_only_markup(content: str, suffix: str) -> bool:
    """Return whether a paragraph has nothing to read, as when it is an image or a row of badges."""
    if suffix == ".mdx" and MDX_CODE.match(content):
        return True
    if not content.startswith(("![", "[", "<")):
        return False
    parser = parser_for(suffix)
    parts = parser.inline.parse(content, parser, {}, [])
    return not any(
        part.type in ("text", "code_inline") and WORD.search(part.content) for part in parts
    )


def text_block(opening: "Token", content: str, list_marker: str) -> Block:
    """Return the block for a heading or a paragraph, given the token that opens it."""
    text = " ".join(content.split())
    if opening.type == "heading_open" and len(text) <= LONGEST_HEADING:
        return Block("title" if opening.markup == "#" else "heading", text)
    if list_marker:
        return Block("list item", list_marker + text)
    return Block("paragraph", text)


def printed_blocks(text: str) -> list[Block]:
    """Return the tables of a PDF, and each other line as a paragraph.

    The converter marks only tables. A line that begins with "#" was printed that way.
    """
    blocks = []
    for is_table, lines in groupby(text.splitlines(), lambda line: line.startswith("|")):
        if is_table:
            blocks.append(table_block(lines))
        else:
            blocks += [Block("paragraph", line.strip()) for line in lines if line.strip()]
    return blocks


def table_block(lines: Iterable[str]) -> Block:
    """Return the block for the lines of a Markdown table, less its dashes and its empty rows.

    A table from Word arrives with an empty header, and with the real one as its first row.
    """
    rows = [" ".join(line.split()) for line in lines if line.strip("|-:> ")]
    return Block("table", "\n".join(rows))


def html_blocks(source: str) -> Iterator[Block]:
    """Yield the text, the tables and the code of some HTML that stands in a Markdown file."""
    import lxml.html

    from reactloop.toolbox.wiki_html import grid_of, text_of

    root = lxml.html.fromstring(f"<div>{CONTROL_CHARACTER.sub(' ', source)}</div>")
    for element in root.xpath(".//script | .//style"):
        element.drop_tree()
    for element in root.xpath(".//br | .//p | .//div | .//li | .//summary | .//td"):
        element.tail = "\n" + (element.tail or "")  # or their words would run together

    tables_and_code = []
    for element in root.xpath(".//pre | .//table[not(ancestor::table)]"):
        if element.tag == "pre":
            tables_and_code.append(Block("code", element.text_content()))
            element.drop_tree()
            continue
        rows = element.xpath("tr | */tr")
        tables_and_code.append(table_block(f"| {' | '.join(cells)} |" for cells in grid_of(rows)))
        for row in rows:
            row.drop_tree()

    yield Block("paragraph", text_of(root))
    yield from tables_and_code

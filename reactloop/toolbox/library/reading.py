"""Reading one file of a library as pages, each with a title and passages."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from reactloop.base.errors import InputError, missing_extra
from reactloop.base.files import check_size, read_text
from reactloop.base.text import encodable, shorten
from reactloop.toolbox.library import chunking, structure
from reactloop.toolbox.library.chunking import Passage

if TYPE_CHECKING:
    from markitdown import MarkItDown

TEXT_SUFFIXES = (".md", ".markdown", ".mdx", ".txt")
DOCUMENT_SUFFIXES = (".pdf", ".docx", ".html", ".htm")  # these need the extra `documents`
# The last line of a sample page, which is not for the model: "Source: ...; read 2026-12-26."
SOURCE_LINE = re.compile(r"\n\nSource: .*; read [\d-]{10}\.\s*\Z")

Problem = tuple[str, str]  # the name of a note, and a sentence for the user


@dataclass
class Page:
    """A file, or one line of a JSON Lines file."""

    title: str
    passages: list[Passage]


@cache
def can_convert_documents() -> bool:
    """Return whether the package that reads PDF, Word and HTML is installed."""
    return find_spec("markitdown") is not None


def is_readable(file: str) -> bool:
    """Return whether a file in a folder is of a kind that the library reads."""
    return file.lower().endswith(TEXT_SUFFIXES + DOCUMENT_SUFFIXES)


def read_page(path: Path, problems: list[Problem]) -> Page:
    """Return a file as one page, or raise InputError with the reason why it cannot be read.

    For a guessed encoding, or for scanned pages, a problem is added to `problems`.
    """
    suffix = path.suffix.lower()
    if suffix in TEXT_SUFFIXES:
        text = SOURCE_LINE.sub("", read_plain_text(path, problems))
    elif suffix in DOCUMENT_SUFFIXES:
        text = convert_to_markdown(path)
    else:
        suffixes = ", ".join(TEXT_SUFFIXES + DOCUMENT_SUFFIXES)
        raise InputError(f"Only {suffixes} are read. Save it as one of those.")

    title, blocks = structure.title_and_blocks(text, suffix)
    passages = chunking.passages_of(blocks)
    if title and not passages:
        passages = [Passage(title)]
    if not passages:
        raise InputError("It holds no text. If it is a scan, run it through text recognition.")
    if suffix == ".pdf":
        problems.extend(scanned_pages(path))
    return Page(title or encodable(path.stem.replace("_", " ")), passages)


def read_json_lines(path: Path, problems: list[Problem]) -> Iterator[Page]:
    """Yield a page for each line of a file. A line is {"title": "...", "text": "..."}."""
    lines = read_plain_text(path, problems).split("\n")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = {key.strip().lower(): value for key, value in json.loads(line).items()}
            title = html.unescape(str(row["title"]))
            text = row["text"].replace("\r\n", "\n")
        except (ValueError, KeyError, AttributeError, RecursionError):
            raise InputError(
                f'{path}, line {number}: write each page as {{"title": "...", "text": "..."}}.'
            ) from None
        # A program wrote this text, so its paragraphs are whole, and are not printed lines.
        blocks = structure.blocks_of(encodable(text), ".txt")
        yield Page(encodable(title), chunking.passages_of(blocks, keep_paragraphs=True))


def read_plain_text(path: Path, problems: list[Problem]) -> str:
    """Return a file's text. If its encoding had to be guessed, add that to `problems`."""
    return read_text(path, on_guess=lambda sentence: problems.append(("encoding", sentence)))


def convert_to_markdown(path: Path) -> str:
    """Return the text of a PDF, Word or HTML file, as Markdown."""
    if not can_convert_documents():
        raise InputError(missing_extra("documents"))
    check_size(path)
    try:
        return encodable(converter().convert_local(path).markdown)
    except Exception as error:  # the reader of each format has errors of its own
        raise InputError(f"{shorten(str(error), 150)} Save it again, or as text.") from None


@cache
def converter() -> "MarkItDown":
    """Return the one converter. It is slow to import and to make."""
    from markitdown import MarkItDown

    return MarkItDown()


def scanned_pages(path: Path) -> list[Problem]:
    """Return a problem that names the pages of a PDF that show something, but have no text."""
    import pypdfium2

    numbers = []
    try:
        with closing(pypdfium2.PdfDocument(path)) as pdf:
            for number, page in enumerate(pdf, 1):
                has_text = bool(page.get_textpage().get_text_bounded().strip())
                is_blank = next(page.get_objects(), None) is None
                if not has_text and not is_blank:
                    numbers.append(str(number))
                page.close()
    except pypdfium2.PdfiumError:
        return [("scan", f"{path.name} is damaged, so some of its pages may not have been read.")]

    if not numbers:
        return []
    pages = "page" if len(numbers) == 1 else "pages"
    sentence = (
        f"No text was found on {pages} {shorten(', '.join(numbers), 80)} of {path.name}. "
        "A scanned page must first go through text recognition."
    )
    return [("scan", sentence)]

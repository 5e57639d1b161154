"""Reading one file as pages, each with a title and passages.

PDF, Word and HTML files first become Markdown, with the packages of the extra `documents`.
"""

import html
import json
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from reactloop.base.errors import InputError, missing_extra
from reactloop.base.files import check_size, read_text
from reactloop.base.text import encodable, shorten
from reactloop.documents import chunking, structure
from reactloop.documents.chunking import Passage
from reactloop.toolbox.passages import WORD

if TYPE_CHECKING:
    from markitdown import MarkItDown

TEXT_SUFFIXES = (".md", ".markdown", ".mdx", ".txt")
SUFFIXES = (*TEXT_SUFFIXES, ".pdf", ".docx", ".html", ".htm")
# markitdown cannot be imported without onnxruntime. It reads no PDF or Word without the next two.
PACKAGES = ("markitdown", "onnxruntime", "pdfminer", "mammoth", "pypdfium2")
# The last line of a sample page, which is not for the model: "Source: ...; read 2026-12-26."
SOURCE_LINE = re.compile(r"\n\nSource: .*; read [\d-]{10}\.\s*\Z")
LEAST_SHARE_OF_WORDS = 0.95  # of those that PDFium finds, which markitdown must find too
LINE_END_HYPHEN = re.compile("[\x02\ufffe]")  # PDFium's mark in a word that goes over two lines
pdfium_lock = threading.Lock()  # PDFium can crash if two threads use it, even on different files

Page = tuple[str, list[Passage]]  # a title and its passages
Problems = dict[str, str]  # for the name of a note, a sentence for the user


def read_page(path: Path, problems: Problems) -> Page:
    """Return a file as one page, or raise InputError with the reason why it cannot be read.

    For a guessed encoding, or for scanned pages, a problem is added to `problems`.
    """
    suffix = path.suffix.lower()
    if suffix in TEXT_SUFFIXES:
        text = SOURCE_LINE.sub("", read_plain_text(path, problems))
    elif suffix in SUFFIXES:
        text = convert(path, problems)
    else:
        raise InputError(f"Only {', '.join(SUFFIXES)} are read. Save it as one of those.")

    title, blocks = structure.title_and_blocks(text, suffix)
    passages = chunking.passages_of(blocks)
    if not title and not passages:
        raise InputError("It holds no text. If it is a scan, run it through text recognition.")
    return title or encodable(path.stem.replace("_", " ")), passages or [Passage(title)]


def read_json_lines(path: Path, problems: Problems) -> Iterator[Page]:
    """Yield a page for each line of a file. A line is {"title": "...", "text": "..."}."""
    for number, line in enumerate(read_plain_text(path, problems).split("\n"), 1):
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
        yield encodable(title), chunking.passages_of(blocks, keep_paragraphs=True)


def read_plain_text(path: Path, problems: Problems) -> str:
    """Return a file's text. If its encoding had to be guessed, add that to `problems`."""
    return read_text(path, on_guess=lambda sentence: problems.update(encoding=sentence))


@cache
def missing_packages() -> list[str]:
    """Return those packages for PDF, Word and HTML files that are not installed."""
    return [package for package in PACKAGES if not find_spec(package)]


@cache
def converter() -> "MarkItDown":
    """Return the one converter. It is slow to import and to make."""
    from markitdown import MarkItDown

    return MarkItDown()


def convert(path: Path, problems: Problems) -> str:
    """Return the text of a PDF, Word or HTML file as Markdown.

    Two libraries read a PDF. markitdown finds tables, but in tightly set text, as from LaTeX,
    it can lose the spaces between words. No search would find those, so PDFium's text is then used.
    """
    if missing_packages():
        raise InputError(f"It needs {', '.join(missing_packages())}. {missing_extra('documents')}")
    check_size(path)
    try:
        markdown = encodable(converter().convert_local(path).markdown)
        if path.suffix.lower() != ".pdf":
            return markdown
        plain_text = read_with_pdfium(path, problems)
    except Exception as error:  # the reader of each format has errors of its own
        raise InputError(f"{shorten(str(error), 150)} Save it again, or as text.") from None

    if len(WORD.findall(markdown)) < LEAST_SHARE_OF_WORDS * len(WORD.findall(plain_text)):
        return plain_text
    return markdown


def read_with_pdfium(path: Path, problems: Problems) -> str:
    """Return a PDF's printed lines. A page with content but no text is a scan."""
    import pypdfium2

    texts = []
    scans = []
    with pdfium_lock, closing(pypdfium2.PdfDocument(path)) as pdf:
        for number, page in enumerate(pdf, 1):
            text = page.get_textpage().get_text_bounded()
            if not text.strip() and any(page.get_objects()):
                scans.append(str(number))
            texts.append(LINE_END_HYPHEN.sub("", text))
            page.close()
    if scans:
        pages = "page" if len(scans) == 1 else "pages"
        problems["scan"] = (
            f"No text was found on {pages} {shorten(', '.join(scans), 80)} of {path.name}. "
            "A scanned page must first go through text recognition."
        )
    return encodable("\n".join(texts))

"""Reading one file of a library as pages, each with a title and passages."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.files import read_text
from reactloop.base.text import encodable, shorten
from reactloop.toolbox.library import chunking, conversion, structure
from reactloop.toolbox.library.chunking import Passage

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
    elif suffix == ".pdf":
        text = read_pdf(path, problems)
    elif suffix in DOCUMENT_SUFFIXES:
        text = conversion.to_markdown(path)
    else:
        suffixes = ", ".join(TEXT_SUFFIXES + DOCUMENT_SUFFIXES)
        raise InputError(f"Only {suffixes} are read. Save it as one of those.")

    title, blocks = structure.title_and_blocks(text, suffix)
    passages = chunking.passages_of(blocks)
    if title and not passages:
        passages = [Passage(title)]
    if not passages:
        raise InputError("It holds no text. If it is a scan, run it through text recognition.")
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


def read_pdf(path: Path, problems: list[Problem]) -> str:
    """Return a PDF's text. If some of its pages are scans, add that to `problems`."""
    text, scanned_pages = conversion.read_pdf(path)
    if scanned_pages:
        pages = "page" if len(scanned_pages) == 1 else "pages"
        numbers = shorten(", ".join(map(str, scanned_pages)), 80)
        sentence = (
            f"No text was found on {pages} {numbers} of {path.name}. "
            "A scanned page must first go through text recognition."
        )
        problems.append(("scan", sentence))
    return text

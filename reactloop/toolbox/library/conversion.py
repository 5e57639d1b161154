"""Converting PDF, Word and HTML files to Markdown, with the packages of the extra `documents`."""

import re
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from reactloop.base.errors import InputError, missing_extra
from reactloop.base.files import check_size
from reactloop.base.text import encodable, shorten
from reactloop.toolbox.passages import WORD

if TYPE_CHECKING:
    from markitdown import MarkItDown

LEAST_SHARE_OF_WORDS = 0.95  # of those that PDFium finds, which markitdown must find too
LAST_ROW_OF_TABLE = re.compile(r"^\|.*\|\n(?!\|)", re.MULTILINE)
LINE_END_HYPHEN = re.compile("[\x02\ufffe]")  # PDFium's mark in a word that goes over two lines


@cache
def is_installed() -> bool:
    """Return whether the packages that read PDF, Word and HTML are installed."""
    return all(find_spec(package) for package in ("markitdown", "pypdfium2"))


@cache
def converter() -> "MarkItDown":
    """Return the one converter. It is slow to import and to make."""
    from markitdown import MarkItDown

    return MarkItDown()


def to_markdown(path: Path) -> str:
    """Return a file's text as Markdown, or raise InputError with the reason why it has none."""
    if not is_installed():
        raise InputError(missing_extra("documents"))
    check_size(path)
    try:
        return encodable(converter().convert_local(path).markdown)
    except Exception as error:  # the reader of each format has errors of its own
        raise InputError(f"{shorten(str(error), 150)} Save it again, or as text.") from None


def read_pdf(path: Path) -> tuple[str, list[int]]:
    """Return a PDF's text as Markdown, and the numbers of the pages that seem to be scans.

    Two libraries read the file. markitdown finds tables, but in tightly set text, as from LaTeX,
    it can lose the spaces between words. No search would find those, so PDFium's text is then used.
    """
    markdown = to_markdown(path)
    plain_text, scanned_pages = read_with_pdfium(path)
    if len(WORD.findall(markdown)) < LEAST_SHARE_OF_WORDS * len(WORD.findall(plain_text)):
        return plain_text, scanned_pages
    # Without an empty line, the text after a table would be read as more rows.
    return LAST_ROW_OF_TABLE.sub(r"\g<0>\n", markdown), scanned_pages


def read_with_pdfium(path: Path) -> tuple[str, list[int]]:
    """Return each printed line as a paragraph, and the pages that show something but no text."""
    import pypdfium2

    lines = []
    scanned_pages = []
    try:
        with closing(pypdfium2.PdfDocument(path)) as pdf:
            for number, page in enumerate(pdf, 1):
                text = page.get_textpage().get_text_bounded()
                is_blank = next(page.get_objects(), None) is None
                if not text.strip() and not is_blank:
                    scanned_pages.append(number)
                lines.extend(LINE_END_HYPHEN.sub("", text).splitlines())
                page.close()
    except pypdfium2.PdfiumError as error:
        raise InputError(f"{shorten(str(error), 150)} Save it again, or as text.") from None
    return encodable("\n\n".join(lines)), scanned_pages

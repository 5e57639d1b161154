"""A file of the library as pages, and a page as paragraphs under their headings."""

import html
import json
import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from reactloop.base.errors import InputError, missing_extra
from reactloop.base.files import check_size, read_text
from reactloop.base.text import encodable, shorten

TEXTS, DOCUMENTS = (".md", ".markdown", ".txt"), (".pdf", ".docx", ".html", ".htm")
HEADING = re.compile(
    r"```(?s:.*?)```|^#{1,6}[ \t\u00a0]+(.+?)[ #]*$|^(\w.*)\n(?:={3,}|-{3,})$", re.M
)
# A line such as "Bring these:" or "**How do I pay?**" is of no use without what follows it.
LEAD_IN = re.compile(r"^(.{1,150}[:?][*_]{0,2}|\*\*.{1,150}\*\*)\n\n+", re.M)


@cache
def reads_documents() -> bool:
    return find_spec("markitdown") is not None


def is_page(file: str) -> bool:
    return file.lower().endswith(TEXTS + DOCUMENTS)


def pages_in(path: Path, alone: bool) -> Iterator[tuple[str, str]]:
    """Each title and text. A file that is the whole library may be JSON Lines."""
    if path.suffix.lower() in TEXTS:
        yield titled(read_text(path), path)
    elif path.suffix.lower() in DOCUMENTS:
        yield titled(converted(path), path)
    elif alone:
        yield from json_lines(path)
    else:
        raise InputError(f"Only {', '.join(TEXTS + DOCUMENTS)} are read. Save it as one of those.")


def converted(path: Path) -> str:
    if not reads_documents():
        raise InputError(missing_extra("documents"))
    from markitdown import MarkItDown

    check_size(path)
    try:
        return encodable(MarkItDown().convert_local(path).markdown)
    except Exception as error:  # each format's reader has errors of its own
        raise InputError(f"{shorten(str(error), 150)} Save it again, or as text.") from None


def titled(text: str, path: Path) -> tuple[str, str]:
    """The title is the opening `# heading`, else the file's name."""
    if not (text := "\n".join(line.rstrip() for line in text.strip().split("\n"))):
        raise InputError("It holds no text. If it is a scan, run it through text recognition.")
    first, _, rest = text.partition("\n")
    if re.match(r"#\s", first):
        return first[2:].strip(), rest.strip() or first[2:].strip()
    return encodable(path.stem.replace("_", " ")), text


def json_lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                row = {key.strip().lower(): value for key, value in json.loads(line).items()}
                yield html.unescape(str(row["title"])), row["text"].replace("\r\n", "\n")
            except (ValueError, KeyError, AttributeError, RecursionError):
                raise InputError(
                    f'{path}, line {number}: write each page as {{"title": "...", "text": "..."}}.'
                ) from None


def paragraphs(text: str) -> Iterator[tuple[str, str]]:
    """Each with its heading, as "Fire: ". A heading with no text passes on to the next."""
    heading, at = "", 0
    for found in [*(match for match in HEADING.finditer(text) if match.lastindex), None]:
        section = LEAD_IN.sub(r"\1\n", text[at : found.start() if found else None])
        parts = [part.strip("\n") for part in section.split("\n\n") if part.strip()]
        yield from ((heading, part) for part in parts)
        if found:
            name = shorten(found[found.lastindex or 0], 200).rstrip(":")
            heading, at = f"{'' if parts else heading[-200:]}{name}: ", found.end()
        elif heading and not parts:
            yield "", heading.rstrip(": ")

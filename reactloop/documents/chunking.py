"""Turning the blocks of a page into passages, which are what a search finds.

A passage must make sense alone. So it begins with its heading, a sentence is not cut where a
printed line ends, each part of a table has the header, and code keeps its lines.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from reactloop.documents.structure import LONGEST_HEADING, Block
from reactloop.toolbox.hits import has_lines
from reactloop.toolbox.passages import LONGEST_SENTENCE, PASSAGE_CHARS, SENTENCE_END, WORD, split

CODE_CHARS = 700  # longer code is cut between its lines
SCRAP_CHARS = 60  # BM25 favours short texts, so a text this short never stands alone by choice
PROSE = ("paragraph", "list item")
# Such a line is of no use without what follows it: "Bring these:" or "**How do I pay?**"
LEAD_IN = re.compile(r".{1,150}[:?][*_]{0,2}|\*\*.{1,150}\*\*")
FULL_STOPS = (".", "!", "?", "。", "！", "？")
CLOSING_MARKS = "\"'”’»)]*_ "  # these may follow a full stop


@dataclass
class Passage:
    """A few sentences, or some lines of a table or of code."""

    text: str
    neighbours: str = ""  # the passages before and after it, if they are of the same paragraph


def passages_of(blocks: list[Block], keep_paragraphs: bool = False) -> list[Passage]:
    """Return the passages of a page. With `keep_paragraphs`, only a lead-in is joined."""
    passages = []
    for heading, section in sections(blocks):
        groups = [split_block(block) for block in join_sentences(section, keep_paragraphs)]
        if not keep_paragraphs:
            groups = join_short_parts(groups)
        for parts in groups:
            for position, part in enumerate(parts):
                before = parts[max(position - 1, 0) : position]
                after = parts[position + 1 : position + 2]
                if WORD.search(part):
                    passages.append(Passage(heading + part, " ".join(before + after)))
    return passages


def sections(blocks: list[Block]) -> Iterator[tuple[str, list[Block]]]:
    """Yield each heading, in the form "Fire: ", with the blocks under it.

    A heading with no text of its own is put before the next heading: "Safety: Fire: ".
    """
    heading = ""
    section: list[Block] = []
    for block in blocks:
        if block.kind not in ("title", "heading"):
            section.append(block)
            continue
        if section:
            yield heading, section
            heading, section = "", []
        elif len(heading) > LONGEST_HEADING:  # a long run of headings is itself the text
            yield "", [Block("paragraph", heading.rstrip(": "))]
            heading = ""
        heading += block.text.rstrip(":") + ": "

    if section:
        yield heading, section
    elif heading:
        yield "", [Block("paragraph", heading.rstrip(": "))]


def join_sentences(section: list[Block], keep_paragraphs: bool) -> list[Block]:
    """Join each paragraph to the one before it, if that one is a lead-in or is unfinished.

    A PDF with wide line spacing arrives with each printed line as a paragraph.
    """
    runs: list[list[Block]] = []
    sentence_chars = 0  # the length, so far, of the sentence that the last block ends with
    for block in section:
        previous = runs[-1][-1] if runs else None
        if previous is None or previous.kind not in PROSE or block.kind not in PROSE:
            is_joined = False
        elif LEAD_IN.fullmatch(previous.text):
            is_joined = True
        elif keep_paragraphs or block.kind == "list item":
            is_joined = False
        elif block.text[0].islower():
            is_joined = True
        else:
            # Some lines never end a sentence, as in a list of names. Those are cut between lines.
            is_joined = is_unfinished(previous.text) and sentence_chars < PASSAGE_CHARS

        if is_joined:
            runs[-1].append(block)
        else:
            runs.append([block])
        *finished, last_sentence = SENTENCE_END.split(block.text)
        if finished or not is_joined:
            sentence_chars = 0
        sentence_chars += len(last_sentence)
    return [Block(run[0].kind, " ".join(block.text for block in run)) for run in runs]


def is_unfinished(text: str) -> bool:
    """Return whether a text stops without ending its sentence."""
    return not text.rstrip(CLOSING_MARKS).endswith(FULL_STOPS)


def split_block(block: Block) -> list[str]:
    """Cut a block into parts: prose between sentences, and a table or code between lines."""
    if block.kind == "code":
        lines = block.text.strip("\n").split("\n")
        return [f"```\n{part}\n```" for part in pack_lines(lines, CODE_CHARS)]
    if block.kind == "table":
        header, *rows = block.text.split("\n")
        if len(header) > LONGEST_SENTENCE or not rows:  # such a first row is text, and no header
            return pack_lines([header, *rows], PASSAGE_CHARS)
        return [f"{header}\n{part}" for part in pack_lines(rows, PASSAGE_CHARS - len(header))]
    return split(block.text)


def pack_lines(lines: list[str], limit: int) -> list[str]:
    """Return the lines in parts of up to `limit` characters. Only a very long line is cut."""
    parts: list[str] = []
    for line in lines:
        pieces = split(line) if len(line) > LONGEST_SENTENCE else [line]
        for piece in pieces:
            if parts and len(parts[-1]) + len(piece) < limit:
                parts[-1] += "\n" + piece
            else:
                parts.append(piece)
    return parts


def join_short_parts(groups: list[list[str]]) -> list[list[str]]:
    """Join the first part of each block to the part before it, where the two belong together.

    Each group holds the parts of one block. Two groups that are joined become one.
    """
    joined: list[list[str]] = []
    for number, (first, *others) in enumerate(groups, 1):
        before = joined[-1][-1] if joined else ""
        both_fit = len(before) + len(first) <= PASSAGE_CHARS
        introduces_lines = has_lines(first) and not has_lines(before) and is_unfinished(before)
        is_last = number == len(groups) and not others
        has_scrap = len(before) <= SCRAP_CHARS or (is_last and len(first) <= SCRAP_CHARS)
        if before and (both_fit or introduces_lines or has_scrap):
            separator = "\n" if has_lines(before) or has_lines(first) else " "
            joined[-1][-1] = before + separator + first
            joined[-1].extend(others)
        else:
            joined.append([first, *others])
    return joined

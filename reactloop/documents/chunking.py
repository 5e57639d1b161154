"""Turning the blocks of a page into passages, which are what a search finds.

A passage must make sense alone. So it begins with its heading, a sentence is not cut where a
printed line ends, each part of a table has the header, and code keeps its lines.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from reactloop.documents.structure import LONGEST_HEADING, Block
from reactloop.toolbox.hits import has_lines
from reactloop.toolbox.passages import (
    PASSAGE_CHARS,
    WORD,
    pack,
    short_lines,
    split,
)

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
        if heading and not section:  # then the heading is all that there is to find
            passages.append(Passage(heading.rstrip(": ")))
        groups = [split_block(block) for block in join_sentences(section, keep_paragraphs)]
        if not keep_paragraphs:
            groups = join_short_parts(groups)
        for parts in groups:
            for before, part, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
                if WORD.search(part):
                    passages.append(Passage(heading + part, f"{before} {after}".strip()))
    return passages


def sections(blocks: list[Block]) -> list[tuple[str, list[Block]]]:
    """Return each heading, in the form "Fire: ", with the blocks under it.

    A heading with no text of its own is put before the next heading: "Safety: Fire: ".
    """
    found = []
    heading = ""
    section: list[Block] = []
    for block in blocks:
        if block.kind not in ("title", "heading"):
            section.append(block)
            continue
        if section or len(heading) > LONGEST_HEADING:
            found.append((heading, section))
            heading, section = "", []
        heading += block.text.rstrip(":") + ": "
    return [*found, (heading, section)]


def join_sentences(section: list[Block], keep_paragraphs: bool) -> list[Block]:
    """Join each paragraph to the one before it, if that one is a lead-in or is unfinished.

    A PDF arrives with each printed line as a paragraph.
    """
    runs = [[block] for block in section[:1]]
    for previous, block in pairwise(section):
        is_prose = previous.kind in PROSE and block.kind in PROSE
        goes_on = not keep_paragraphs and block.kind == "paragraph" and is_unfinished(previous.text)
        if is_prose and (goes_on or LEAD_IN.fullmatch(previous.text)):
            runs[-1].append(block)
        else:
            runs.append([block])
    return [Block(run[0].kind, "\n".join(block.text for block in run)) for run in runs]


def is_unfinished(text: str) -> bool:
    """Return whether a text stops without ending its sentence."""
    return not text.rstrip(CLOSING_MARKS).endswith(FULL_STOPS)


def split_block(block: Block) -> list[str]:
    """Cut a block into parts: prose between sentences, and a table or code between lines."""
    if block.kind in PROSE:
        return split(block.text)
    lines = short_lines(block.text.strip("\n"))
    if block.kind == "code":
        return [f"```\n{part}\n```" for part in pack(lines, CODE_CHARS, "\n")]
    header, *rows = lines
    return [f"{header}\n{part}" for part in pack(rows, PASSAGE_CHARS - len(header), "\n")] or lines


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

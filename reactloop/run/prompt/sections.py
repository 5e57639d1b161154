"""The Markdown that a prompt is made of: sections under headings, and numbered items."""

import re

BEFORE_HEADING = re.compile(r"^(?=#{1,6}[ \t])", re.MULTILINE)
NUMBERED_ITEM = re.compile(
    r"^[ \t]*+\(?(\d{1,3})[.)]"  # 1. or 1) or (1)
    r"(?:[ \t]+|(?=[^\W\d]))"  # then a space or a letter, so that 1.5 is no item
    r"(.*(?:\n[ \t]++(?!\d+[.)])\S.*)*)\n?",  # its text, which goes on over indented lines
    re.MULTILINE,
)


def split_sections(prompt: str) -> list[str]:
    """Cut the prompt before each heading. Joined, the parts give the prompt back."""
    return BEFORE_HEADING.split(prompt)


def heading_of(section: str) -> str:
    """Return a section's first line, such as "## Example"."""
    return section.partition("\n")[0].strip()

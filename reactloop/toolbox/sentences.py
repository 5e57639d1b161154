"""Cutting a paragraph into passages of a few whole sentences."""

import re
import textwrap

PASSAGE_CHARS = 330
LONGEST_SENTENCE = 700  # a longer one is cut between words

# "... in 1938. He ..." has a sentence's end. "John F. Kennedy" and "St. Louis" have none.
SENTENCE_END = re.compile(
    r"""
    (?<=[.!?])              # after a full stop, an exclamation mark or a question mark,
    (?<!\b[A-Z]\.)          # but not after an initial
    (?<!\b[A-Z][a-z]\.)     # or a short title,
    \s+(?=[^a-z])           # comes a space, and then no lower-case letter
    | (?<=。)               # Chinese and Japanese put no space after their full stop
    """,
    re.VERBOSE,
)


def split(paragraph: str) -> list[str]:
    """Return a paragraph as passages. Each has as many whole sentences as fit PASSAGE_CHARS."""
    pieces = []
    for sentence in SENTENCE_END.split(" ".join(paragraph.split())):
        if len(sentence) > LONGEST_SENTENCE:
            pieces.extend(textwrap.wrap(sentence, LONGEST_SENTENCE))
        else:
            pieces.append(sentence)

    passages = []
    passage = ""
    for piece in pieces:
        if passage and len(passage) + len(piece) > PASSAGE_CHARS:
            passages.append(passage)
            passage = ""
        passage = f"{passage} {piece}".strip()
    if passage:
        passages.append(passage)
    return passages

"""Finding a citation, such as "Source: Madrid". It is not part of the answer that it follows."""

import re

LABEL = r"[*_]{0,2}Sources?[*_]{0,2} ?:[*_]{0,2}"  # also in bold
# (Source: Mercury (planet)), or (from Page "Madrid")
IN_BRACKETS = rf"[(\[](?i:{LABEL}|(?:from )?pages? (?=[\"“]))(?:[^()\[\]\n]|\([^()\n]*+\))*+[)\]]"
# In small letters, the label must begin a clause: "the Nile's source: Lake Victoria" is an answer.
OPENING = rf"(?<![\w*]){LABEL}|(?:^|(?<=[.,;!?] ))(?i:{LABEL})"
# The stops in "St. Louis" and "John F. Kennedy" end no sentence.
FULL_STOP = r'(?:(?<=[a-z]{3})|(?<=["”)\d]))\.(?:\s|$)'
# All up to the end of the sentence or the line. A title in quotes may hold a full stop.
TITLES = rf'(?:"[^"\n]{{1,200}}"|(?!{FULL_STOP})[^\n])*+\.?'
LIST_BELOW = r"(?:\n[ \t]*(?:[-*•]|\d+\.) [^\n]*)*"
CITATION = re.compile(rf"{IN_BRACKETS}|(?:{OPENING})\s*+{TITLES}{LIST_BELOW}", re.MULTILINE)


def names_a_source(answer: str) -> bool:
    """Return whether the answer holds a citation."""
    return CITATION.search(answer) is not None


def without_citations(answer: str) -> str:
    """Return the answer without its citations."""
    if not names_a_source(answer):
        return answer
    return CITATION.sub("", answer).rstrip(" \n,;|-–—").lstrip()

"""Splitting a text into words, so that two texts can be compared whatever their spelling."""

import re
import unicodedata

from reactloop.lab.scoring.numerals import in_digits

ARTICLES = ("a", "an", "the")
SIGNS = "-+*/^=<>≤≥±×÷√π"  # each counts as a word
LETTER = r"[^\W\d]"
# A sign that is only punctuation, since it stands beside a word.
HYPHEN = re.compile(
    rf"""
      (?<={LETTER}{{2}}) (?: [-/](?=\w) | [ ]-[ ] )     # Jean-Paul, AC/DC, Lima - the capital
    | (?<=\w) [-/] (?={LETTER}{{2}})                    # 12-storey
    | (?<!\S) [-*][ ] (?={LETTER}{{2}})                 # a bullet
    """,
    re.VERBOSE,
)
LETTER_A = re.compile(r"(?<=\w )(?:A\b|a(?=\W*\Z))")  # the A of "vitamin A" is not an article
FRENCH_ELISION = re.compile(r"\b(?:[ldjnsc]|qu)['’](?=\w)")  # l'Italie
IGNORED = re.compile(
    r"""
      ['’]s\b | ['’]          # Princeton's, isn't
    | (?<=\d),(?=\d{3})       # 6,650
    | (?<=\b[a-z])\.          # u.s.a.
    """,
    re.VERBOSE,
)
CHINESE = "\u3040-\u9fff"  # and Japanese. They have no spaces, so each character is a word
WORD = re.compile(rf"[{SIGNS}{CHINESE}]|\d+\.\d+|[^\W_{CHINESE}]+#?")  # C# is not C
ENDING = re.compile(r"(?<=\w{3})s$|(?<=\d)(?:st|nd|rd|th)$")  # rivers, 4th


def without_accents(text: str) -> str:
    """Return "Orleans" for "Orléans"."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def words(text: str) -> list[str]:
    """Return the words of a text, without capitals, accents, punctuation or articles."""
    text = HYPHEN.sub(" ", text).replace("≠", "<>")
    text = LETTER_A.sub("aa", text)
    text = without_accents(text.casefold())
    text = IGNORED.sub("", FRENCH_ELISION.sub("", text))
    found = WORD.findall(text)
    return [word for word in found if word not in ARTICLES] or found


def stems(text: str) -> list[str]:
    """Return the words without their endings: "two rivers" gives "2" and "river"."""
    return [ENDING.sub("", word) for word in words(in_digits(text))]


def positions(phrase: list[str], text: list[str]) -> list[int]:
    """Return each position in a list of words at which the phrase begins."""
    if not phrase:
        return []
    return [start for start in range(len(text)) if text[start : start + len(phrase)] == phrase]

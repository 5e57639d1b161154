"""Is an answer right, wrong, or beyond our rules? Then it is unsure, and a person should look."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from reactloop.base.text import NOTHING_FOUND
from reactloop.lab.questions import Question
from reactloop.lab.scoring import quantities
from reactloop.lab.scoring.markup import without_markup
from reactloop.lab.scoring.numerals import in_digits
from reactloop.lab.scoring.quantities import FUNCTION, RIGHT, UNSURE, WRONG

UNANSWERABLE = "(unknown)"
TRUTHS = dict.fromkeys(("yes", "true", "oui", "ja", "vrai"), True) | dict.fromkeys(
    ("no", "false", "non", "nein", "faux"), False
)
# "No, it is not", but not "No information was found".
YES_OR_NO = re.compile(
    rf"(?:\A\W*+|(?:answer|statement|that|this|it) is:? |[:.,] |so )({'|'.join(TRUTHS)})"
    r"(?= ?[^\w\s'’-]| -|\s*\Z|\n| (?:it|they|he|she|both|the|that|there|because)\b)",
    re.IGNORECASE,
)
LETTER = re.compile(
    r"(?<![\w'’])(?!(?<![a-z,:] )A (?!is |and |or )[a-z]|I )([A-J])(?![\w'’+#]|-(?!\w))"
)
NEGATION = {"not", "never", "neither", "nor", "isnt", "wasnt", "arent", "unlike", "pas"}
NEGATION |= {"wrong", "incorrect", "non"}
LIST = re.compile(r"(?:[A-Z][\w-]*+(?: [A-Z][\w-]*+)?(?:, and |, | and )){2}[A-Z]")
PART_OF_A_NAME = {"new", "north", "south", "east", "west", "northern", "southern"}  # New York
SIGNS = "-+*/^=<>≤≥±×÷√π"
# Beside a word, as in Jean-Paul or AC/DC, these are punctuation.
HYPHEN = re.compile(r"(?<=[^\W\d]{2})(?:[-/](?=\w)| - )|(?:(?<=\w)[-/]|(?<!\S)[-*] )(?=[^\W\d]{2})")
FORMULA = re.compile(rf"[{SIGNS}]|[(\[][^A-Za-z]*\d,|\d:\d")


@dataclass(frozen=True)
class Score:
    correct: bool = False
    exact_match: bool = False
    contains: bool = False
    f1: float = 0.0
    unsure: bool = False

    @property
    def verdict(self) -> str:
        return "right" if self.correct else "unsure" if self.unsure else "wrong"


def words(text: str) -> list[str]:
    """No case, accents, punctuation or articles. Signs and operators are words."""
    text = HYPHEN.sub(" ", text).replace("≠", "<>")
    text = re.sub(r"(?<=\w )(?:A\b|a(?=\W*\Z))", "aa", text)  # vitamin A is no article
    text = re.sub(
        r"\b(?:[ldjnsc]|qu)['’](?=\w)", "", unicodedata.normalize("NFKD", text.casefold())
    )
    text = re.sub(r"[\u0300-\u036f]|['’]s\b|['’]|(?<=\d),(?=\d{3})|(?<=\b[a-z])\.", "", text)
    # Chinese has no spaces, and C# is not C.
    found = re.findall(rf"[{SIGNS}\u3040-\u9fff]|\d+\.\d+|[^\W_\u3040-\u9fff]+#?", text)
    return [word for word in found if word not in ("a", "an", "the")] or found


def score(answer: str, question: Question) -> Score:
    answer = without_markup(answer)
    said, scores = words(answer.lstrip("= ")), []
    for expected in (without_markup(text).strip("= ") or text for text in question.answers):
        wanted = words(expected)
        shared = (Counter(said) & Counter(wanted)).total()
        f1 = 2 * shared / (len(said) + len(wanted)) if shared else 0.0
        verdict = judge(answer, expected, question.text)
        is_exact = said == wanted and verdict == RIGHT
        scores.append((verdict, is_exact, bool(places(wanted, said)), f1))
    verdict, exact_match, contains, f1 = map(max, zip(*scores, strict=True))
    return Score(verdict == RIGHT, exact_match, contains, f1, verdict == UNSURE)


def judge(answer: str, expected: str, question: str) -> int:
    if answer.strip().casefold() == expected.casefold():
        return RIGHT
    if expected.casefold() == UNANSWERABLE:
        offers_more = set(re.findall(r"\d+", answer)) - set(re.findall(r"\d+", question))
        is_hedged = offers_more or re.search(r"(?i)\b(?:but|however|likely|probably)\b", answer)
        return WRONG if not NOTHING_FOUND.search(answer) else UNSURE if is_hedged else RIGHT
    if (truth := TRUTHS.get(expected.casefold().strip("."))) is not None:
        given = {TRUTHS[word.lower()] for word in YES_OR_NO.findall(answer)}
        is_doubtful = len(given) != 1 or re.search(r"(?i)yes (?:and|or) no", answer)
        verdict = UNSURE if is_doubtful else RIGHT if truth in given else WRONG
    elif re.fullmatch("[A-J]", expected):
        first, *others = LETTER.findall(re.sub(r"(?i)\bnot \(?[A-J]\b", "", answer)) or [""]
        is_torn = set(others) - {first} and not re.search("because|since", answer)
        verdict = UNSURE if is_torn or not first else RIGHT if first == expected else WRONG
    elif (number := quantities.judge_number(answer, expected, question)) is not None:
        verdict = number
    else:
        verdict = judge_text(answer, expected, question)
        verdict = verdict if is_written_alike(answer, expected) else min(verdict, UNSURE)
    return UNSURE if verdict == RIGHT and quantities.DOUBT.search(answer) else verdict


def is_written_alike(answer: str, expected: str) -> bool:
    """A formula must be there sign for sign, brackets included, and not inside a longer one."""
    if not FORMULA.search(HYPHEN.sub(" ", expected)):
        return True
    formula = r"\s*".join(map(re.escape, "".join(expected.rstrip(".").split())))
    longer = rf"(?:[\w)]|{FUNCTION} )\(\Z|[\d)]\Z|{FUNCTION} \Z"
    return any(
        not re.search(longer, answer[: found.start()][-9:])
        for found in re.finditer(rf"(?i){formula}(?!\)?[\w(])", answer)
    )


def stems(text: str) -> list[str]:
    """So that "two rivers" is "2 river", and "4th" is "4"."""
    plain = words(in_digits(text))
    return [re.sub(r"(?<=\w{3})s$|(?<=\d)(?:st|nd|rd|th)$", "", word) for word in plain]


def places(wanted: list[str], said: list[str]) -> list[int]:
    return [at for at in range(len(said)) if wanted and said[at : at + len(wanted)] == wanted]


def judge_text(answer: str, expected: str, question: str) -> int:
    said, wanted = stems(answer), stems(expected)
    is_date = len(wanted) in (2, 3) and any(map(str.isdigit, wanted))  # in either order
    if not (found := places(wanted, said)):
        runs = (sorted(said[at : at + len(wanted)]) for at in range(len(said)))
        if is_date and not "".join(wanted).isdigit() and sorted(wanted) in runs:
            return RIGHT
        return UNSURE if set(wanted) & set(said) else WRONG
    if said == wanted:
        return RIGHT
    beside = [[*said[:at][-1:], *said[at + len(wanted) :][:1]] for at in found]
    if any(word in SIGNS and word != "=" for pair in beside for word in pair):  # B is not B+
        return UNSURE
    goes_on = "".join(wanted).isdigit() and any(map(str.isdigit, beside[0]))  # 2, 3 and then 5
    is_joined = re.search(rf"\b{re.escape(expected)}-[A-Z]", answer)  # Austria-Hungary
    if is_joined or goes_on:
        return UNSURE
    for clause in map(stems, re.split(r"[;,.!?:] |\bbut\b", answer)):
        for at in places(wanted, clause):
            before, after = clause[:at], clause[at + len(wanted) :]
            is_choice = bool({"or", "ou", "oder"} & {*before[-3:], *after[:1]})
            if (
                NEGATION & {*before, *after[1:2]}
                or {"rather", "instead"} & set(before)
                or is_choice
            ):
                return UNSURE
    listed = LIST.search(answer)
    if listed and " and " in listed[0] + answer[listed.end() :] and not LIST.search(expected):
        in_list = stems(answer[listed.start() : listed.end() + 30])
        if places(wanted, in_list):
            return UNSURE
    if re.search(r", \w[\w ]*,? or ", answer) or (
        found[0] and said[found[0] - 1] in PART_OF_A_NAME
    ):
        return UNSURE
    return choice(answer, said, wanted, question) if places(wanted, stems(question)) else RIGHT


def choice(answer: str, said: list[str], wanted: list[str], question: str) -> int:
    """The question names the answer among others: "A is longer than B" holds both."""
    others = set(stems(" ".join(re.findall(r"(?<=\s)[A-Z][\w-]*", question)))) - set(wanted)
    if options := re.search(r"(\w+) or (?:the |an? )?(\w+)", question):
        others |= set(stems(" ".join(options.groups()))) - set(wanted)
    compared = re.findall(r"\b(\w+er|less|more|before|after)\b(?=.*\bthan\b)", answer.lower())
    is_first = not others & set(said[: places(wanted, said)[0]])
    return RIGHT if is_first and all(word in question.lower() for word in compared) else UNSURE

"""Grading an answer when a name, a phrase, a date or a formula is expected."""

import re

from reactloop.lab.scoring.grades import Grade
from reactloop.lab.scoring.quantities import FUNCTION
from reactloop.lab.scoring.words import ARTICLES, HYPHEN, SIGNS, positions, stems, words

NEGATIONS = set(
    "no not never neither nor isnt wasnt arent cannot cant unlike wrong incorrect non pas".split()
)
OR = {"or", "ou", "oder"}
END_OF_CLAUSE = re.compile(r"[;,.!?:] |\bbut\b")
LIST_OF_NAMES = re.compile(  # Lima, Quito and B...
    r"(?:[A-Z][\w-]*+(?: [A-Z][\w-]*+)?(?:, and |, | and )){2}[A-Z]"
)
LIST_OF_OPTIONS = re.compile(r", \w[\w ]*,? or ")  # Lima, Quito or ...
COMPARISON = re.compile(r"\b(\w+er|less|more|before|after)\b(?=.*\bthan\b)")  # longer ... than
FORMULA = re.compile(rf"[{SIGNS}]|[(\[][^A-Za-z]*\d,|\d:\d")  # x = 7, (1, 6), 3:2
START_OF_LONGER_FORMULA = re.compile(rf"(?:[\w)]|{FUNCTION} )\(\Z|[\d)]\Z|{FUNCTION} \Z")
# These have a capital only because they begin a sentence, as in "In Ulm".
SMALL_WORDS = set(
    "a an the in at on to from by of for with near only both so en à au le la les im".split()
)


def grade_text(answer: str, expected: str, question: str) -> Grade:
    """Grade an answer by whether it holds the expected words, and plainly gives them."""
    grade = grade_words(answer, expected, question)
    if FORMULA.search(HYPHEN.sub(" ", expected)) and not has_formula(answer, expected):
        return min(grade, Grade.UNSURE)
    return grade


def grade_words(answer: str, expected: str, question: str) -> Grade:
    """Grade an answer by its words alone."""
    said, wanted = stems(answer), stems(expected)
    if not positions(wanted, said):
        if has_date_in_another_order(said, wanted):
            return Grade.RIGHT
        return Grade.UNSURE if set(wanted) & set(said) else Grade.WRONG
    if said == wanted:
        return Grade.RIGHT
    is_doubtful = (
        is_part_of_a_longer_term(said, wanted)
        or is_part_of_a_longer_name(answer, expected)
        or is_negated_or_an_option(answer, wanted)
        or is_one_of_a_list(answer, expected)
        or may_choose_another(answer, wanted, question)
    )
    return Grade.UNSURE if is_doubtful else Grade.RIGHT


def has_formula(answer: str, expected: str) -> bool:
    """Return whether the answer has the formula sign for sign, and not inside a longer one."""
    signs = "".join(expected.rstrip(".").split())
    with_any_spaces = r"\s*".join(re.escape(sign) for sign in signs)
    for found in re.finditer(rf"{with_any_spaces}(?!\)?[\w(])", answer, re.IGNORECASE):
        before = answer[max(0, found.start() - 9) : found.start()]
        if not START_OF_LONGER_FORMULA.search(before):
            return True
    return False


def has_date_in_another_order(said: list[str], wanted: list[str]) -> bool:
    """Return whether a date is expected, and the answer has it as "4 July" for "July 4"."""
    numbers = [word for word in wanted if word.isdigit()]
    if len(wanted) not in (2, 3) or not 0 < len(numbers) < len(wanted):
        return False
    return any(
        sorted(said[start : start + len(wanted)]) == sorted(wanted) for start in range(len(said))
    )


def is_part_of_a_longer_term(said: list[str], wanted: list[str]) -> bool:
    """Return whether a sign stands beside the words, as in B+, or a list of numbers goes on."""
    is_numbers = all(word.isdigit() for word in wanted)
    for start in positions(wanted, said):
        end = start + len(wanted)
        for neighbour in said[max(0, start - 1) : start] + said[end : end + 1]:
            if (neighbour in SIGNS and neighbour != "=") or (is_numbers and neighbour.isdigit()):
                return True
    return False


def is_part_of_a_longer_name(answer: str, expected: str) -> bool:
    """Return whether the expected words stand only in a longer name, as Mexico in Mexico City."""
    if re.search(rf"\b{re.escape(expected)}-[A-Z]", answer):  # Austria-Hungary
        return True
    chunks = re.findall(r"\S+|\n", answer)  # words as they were written, with their punctuation
    said, chunk_of_word = [], []
    for number, chunk in enumerate(chunks):
        for word in words(chunk):
            if word not in ARTICLES:
                said.append(word)
                chunk_of_word.append(number)

    wanted = words(expected)
    starts = positions(wanted, said)
    for start in starts:
        first, last = chunk_of_word[start], chunk_of_word[start + len(wanted) - 1]
        before = chunks[first - 1] if first > 0 else "."
        after = chunks[last + 1] if last + 1 < len(chunks) else "."
        begins_earlier = is_name(before) and are_joined(before, chunks[first])
        goes_on = is_name(after) and are_joined(chunks[last], after)
        if not begins_earlier and not goes_on:
            return False
    return bool(starts)


def is_name(chunk: str) -> bool:
    """Return whether a written word begins with a capital, as a part of a name does."""
    word = chunk.lstrip("(\"“'‘")
    return word[:1].isupper() and word.casefold() not in SMALL_WORDS


def are_joined(left: str, right: str) -> bool:
    """Return whether only a space stands between two written words. "Peru's" ends a name."""
    return left[-1].isalnum() and right[0].isalnum() and not left.endswith(("'s", "’s"))


def is_negated_or_an_option(answer: str, wanted: list[str]) -> bool:
    """Return whether a clause denies the words, or offers them with an "or"."""
    for text in END_OF_CLAUSE.split(answer):
        clause = stems(text)
        for start in positions(wanted, clause):
            before, after = clause[:start], clause[start + len(wanted) :]
            if (NEGATIONS | {"rather", "instead"}).intersection(before):
                return True
            # "Lima is not ..." and "Lima isn't ..." deny Lima, but "Lima not Cusco" does not.
            if NEGATIONS.intersection(after[1:2]) or after[:1] in (["isnt"], ["wasnt"]):
                return True
            if OR.intersection(before[-3:] + after[:1]):
                return True
    return False


def is_one_of_a_list(answer: str, expected: str) -> bool:
    """Return whether the answer lists several things where one is expected."""
    if LIST_OF_OPTIONS.search(answer):
        return True
    listed = LIST_OF_NAMES.search(answer)
    # Without an "and", it is an address: "Ulm, Württemberg, Germany".
    if not listed or " and " not in answer[listed.start() :] or LIST_OF_NAMES.search(expected):
        return False
    whole_list = answer[listed.start() : listed.end() + 30]  # the match ends inside the last name
    return bool(positions(stems(expected), stems(whole_list)))


def may_choose_another(answer: str, wanted: list[str], question: str) -> bool:
    """Return whether the question names several options, and the answer may mean another.

    "The Amazon is longer than the Nile" and "The Nile is shorter than the Amazon" both hold "Nile".
    """
    if not positions(wanted, stems(question)):
        return False
    options = re.findall(r"(?<=\s)[A-Z][\w-]*", question)
    either_or = re.search(r"(\w+) or (?:the |an? )?(\w+)", question)
    if either_or:
        options += either_or.groups()
    others = set(stems(" ".join(options))) - set(wanted)

    said = stems(answer)
    said_earlier = said[: positions(wanted, said)[0]]
    if others.intersection(said_earlier):
        return True
    return any(word not in question.lower() for word in COMPARISON.findall(answer.lower()))

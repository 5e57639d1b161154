"""Is an answer right or wrong? If our rules cannot tell, it is unsure, and a person should look."""

import re
from collections import Counter
from dataclasses import dataclass

from reactloop.base.text import NOTHING_FOUND
from reactloop.lab.questions import Question
from reactloop.lab.scoring.citations import names_a_source, without_citations
from reactloop.lab.scoring.grades import DOUBT, Grade, is_denied
from reactloop.lab.scoring.markup import MAX_CHARS, without_markup
from reactloop.lab.scoring.number_answers import grade_number
from reactloop.lab.scoring.text_answers import grade_text
from reactloop.lab.scoring.words import positions, words

UNANSWERABLE = "(unknown)"  # the expected answer of a question that has none
GUESS = re.compile(r"\b(?:but|however|likely|probably)\b", re.IGNORECASE)
ABOUT_A_SOURCE = re.compile(r"\bsources?\b", re.IGNORECASE)

YES = ("yes", "true", "oui", "ja", "vrai")
NO = ("no", "false", "non", "nein", "faux")
# Such a word where it is a verdict: "No, it is not", but not "No information was found".
YES_OR_NO = re.compile(
    rf"""
    (?: \A\W*+ | (?:answer|statement|that|this|it)[ ]is:?[ ] | [:.,][ ] | so[ ] )
    ({"|".join(YES + NO)})
    (?= [ ]?[^\w\s'’-] | [ ]- | \s*\Z | \n | [ ](?:it|they|he|she|both|the|that|there|because)\b )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# The letter of a choice, such as the B of "(B) trout".
CHOICE = re.compile(
    r"""
    (?<![\w'’])
    (?! (?<![a-z,:][ ]) A[ ] (?!is[ ]|and[ ]|or[ ]) [a-z] )     # not the article of "A shark"
    (?! I[ ] )                                                  # nor the I of "I think"
    [A-J]
    (?! [\w'’+\#] | -(?!\w) )                                   # nor C++, C# or B-
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Score:
    """The verdict on an answer, and three usual measures of how near its words are."""

    correct: bool = False
    exact_match: bool = False
    contains: bool = False
    f1: float = 0.0
    unsure: bool = False

    @property
    def verdict(self) -> str:
        """Return "right", "unsure" or "wrong"."""
        if self.correct:
            return "right"
        return "unsure" if self.unsure else "wrong"


def score(answer: str, question: Question) -> Score:
    """Score the text of an answer. Of several expected answers, the nearest counts."""
    scores = [score_against(answer, expected, question.text) for expected in question.answers]
    correct = any(one.correct for one in scores)
    return Score(
        correct=correct,
        exact_match=any(one.exact_match for one in scores),
        contains=any(one.contains for one in scores),
        f1=max(one.f1 for one in scores),
        unsure=not correct and any(one.unsure for one in scores),
    )


def score_against(written: str, expected: str, question: str) -> Score:
    """Score an answer, as the model wrote it, against one expected answer."""
    written = written[:MAX_CHARS]
    answer = without_markup(written if names_a_source(expected) else without_citations(written))
    expected = without_markup(expected).strip("= ") or expected
    grade = grade_answer(answer, expected, question)
    if grade == Grade.WRONG and ABOUT_A_SOURCE.search(question):
        # To "Name the source of the Nile", "Source: Lake Victoria" may be the answer itself.
        grade = min(grade_answer(without_markup(written), expected, question), Grade.UNSURE)

    said, wanted = words(answer.lstrip("= ")), words(expected)
    shared = (Counter(said) & Counter(wanted)).total()
    return Score(
        correct=grade == Grade.RIGHT,
        exact_match=grade == Grade.RIGHT and said == wanted,
        contains=bool(positions(wanted, said)),
        f1=2 * shared / (len(said) + len(wanted)) if shared else 0.0,
        unsure=grade == Grade.UNSURE,
    )


def grade_answer(answer: str, expected: str, question: str) -> Grade:
    """Grade an answer by the rule for the kind of answer that is expected."""
    if answer.strip().casefold() == expected.casefold():
        return Grade.RIGHT
    if expected.casefold() == UNANSWERABLE:
        return grade_unanswerable(answer, question)

    expected_word = expected.casefold().strip(".")
    grade: Grade | None
    if expected_word in YES + NO:
        grade = grade_yes_or_no(answer, expected_word in YES)
    elif re.fullmatch("[A-J]", expected):
        grade = grade_choice(answer, expected)
    else:
        grade = grade_number(answer, expected, question)
    if grade is None:
        grade = grade_text(answer, expected, question)
    return min(grade, Grade.UNSURE) if DOUBT.search(answer) else grade


def grade_unanswerable(answer: str, question: str) -> Grade:
    """Grade the answer to a question that has none. It must say so, and offer no guess."""
    if not NOTHING_FOUND.search(answer):
        return Grade.WRONG
    new_numbers = set(re.findall(r"\d+", answer)) - set(re.findall(r"\d+", question))
    return Grade.UNSURE if new_numbers or GUESS.search(answer) else Grade.RIGHT


def grade_yes_or_no(answer: str, expects_yes: bool) -> Grade:
    """Grade an answer that must say yes or no, and not both."""
    said_yes = {word.lower() in YES for word in YES_OR_NO.findall(answer)}
    if len(said_yes) != 1 or re.search(r"yes (?:and|or) no", answer, re.IGNORECASE):
        return Grade.UNSURE
    return Grade.RIGHT if expects_yes in said_yes else Grade.WRONG


def grade_choice(answer: str, expected: str) -> Grade:
    """Grade the answer to a multiple-choice question, by the first letter that it chooses."""
    letters = [
        letter[0] for letter in CHOICE.finditer(answer) if not is_denied(answer, *letter.span())
    ]
    gives_a_reason = re.search("because|since", answer)  # which may mention the other letters
    if not letters or (len(set(letters)) > 1 and not gives_a_reason):
        return Grade.UNSURE
    return Grade.RIGHT if letters[0] == expected else Grade.WRONG

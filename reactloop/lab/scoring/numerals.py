"""Writing English or French number words as digits: "one hundred and five" is 105."""

import re
from functools import cache

VALUES = [*range(20), *range(20, 101, 10), 10**3, 10**6, 10**9]
ENGLISH = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred thousand million billion"
).split()
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
FRENCH = (
    "zéro un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize "
    "dix-sept dix-huit dix-neuf vingt trente quarante cinquante soixante septante quatre-vingt "
    "nonante cent mille million milliard"
).split()
FRENCH_PLURALS = {"quatre-vingts": 80, "cents": 100, "millions": 10**6, "milliards": 10**9}

# Phrases whose number word is not a number: "no one", "per second", "un chat", "14 million".
NOT_A_NUMBER = r"(?:no|the|which|this) one\b|one of\b|a third|per \w+|un (?!\w*illi|cent)|\d \w+"
# What joins the words of one number: "hundred and five", "vingt et un", "twenty-two".
JOINT = r"(?:(?:(?<=hundred)|(?<=thousand)|(?<=illion)) and |[- ]et[- ](?=un|onze)|[- ])"
DECIMALS = re.compile(r"(?<=\d) point ((?:\d ?)*\d)")  # 3 point 2 5


@cache
def number_words(language: str) -> dict[str, int]:
    """Return the value of each number word of "en" or "fr"."""
    if language == "fr":
        return dict(zip(FRENCH, VALUES, strict=True)) | FRENCH_PLURALS
    values = dict(zip(ENGLISH, VALUES, strict=True))
    for word, value in zip(ENGLISH, VALUES, strict=True):
        if value < 100:
            values[re.sub("y$", "ie", word) + "th"] = value  # thirteenth, twentieth
    for value, word in enumerate(ORDINALS.split(), 1):
        values[word] = value
    return values


def in_digits(text: str, language: str = "en") -> str:
    """Return the text with each number that is written in words replaced by its digits."""
    values = number_words(language)
    longest_first = sorted(values, key=len, reverse=True)
    word = rf"(?:{'|'.join(longest_first)})\b"

    def as_digits(match: re.Match[str]) -> str:
        if not match["words"]:
            return match[0]
        parts = [values[found] for found in re.findall(word, match["words"].lower())]
        return " ".join(str(number) for number in joined(parts))

    # (?ai:...) ignores the case of ASCII letters alone, so lower() always gives a known word.
    phrase = rf"(?ai:{NOT_A_NUMBER})|\b(?P<words>(?ai:{word}(?:{JOINT}{word})*))"
    text = re.sub(phrase, as_digits, text)
    return DECIMALS.sub(lambda decimals: "." + decimals[1].replace(" ", ""), text)


def joined(parts: list[int]) -> list[int]:
    """Join the values of number words: 20, 2 is 22, and 2, 100 is 200; but 2, 2 are two numbers."""
    numbers: list[list[int]] = []  # each as the terms that add up to it
    room = 0
    for part in parts:
        if not numbers or room <= part < 100:
            numbers.append([])
        terms = numbers[-1]
        if part >= 100:  # "hundred" or "thousand" multiplies the smaller terms before it
            multiplier = sum(term for term in terms if term < part) or 1
            numbers[-1] = [term for term in terms if term >= part] + [multiplier * part]
        else:
            terms.append(part)
        room = room_after(part)
    return [sum(terms) for terms in numbers]


def room_after(part: int) -> int:
    """Return the limit below which the next word still belongs to the same number."""
    if part >= 100:
        return 100
    if part in (60, 80):  # soixante-quinze is 75
        return 20
    return 10 if part >= 20 else 0

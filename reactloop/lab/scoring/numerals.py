"""Numbers in words, in English or French, as digits: "one hundred and five" is 105."""

import re

ENGLISH = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred thousand million billion"
)
ORDINAL = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
FRENCH = (
    "zéro un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize "
    "dix-sept dix-huit dix-neuf vingt trente quarante cinquante soixante septante quatre-vingt "
    "nonante cent mille million milliard"
)
VALUES = [*range(20), *range(20, 101, 10), 10**3, 10**6, 10**9]
WORDS = {
    "en": dict(zip(ENGLISH.split(), VALUES, strict=True)),
    "fr": dict(zip(FRENCH.split(), VALUES, strict=True)),
}
WORDS["en"] |= {re.sub("y$", "ie", word) + "th": n for word, n in WORDS["en"].items() if n < 100}
WORDS["en"] |= {word: n for n, word in enumerate(ORDINAL.split(), 1)}
WORDS["fr"] |= {"quatre-vingts": 80, "cents": 100, "millions": 10**6, "milliards": 10**9}
NO_NUMBER = r"(?:no|the|which|this) one\b|one of\b|a third|per \w+|un (?!\w*illi|cent)|\d \w+"


def in_digits(text: str, language: str = "en") -> str:
    values = WORDS[language]
    word = rf"(?:{'|'.join(sorted(values, key=len, reverse=True))})\b"

    def digits(run: re.Match[str]) -> str:
        if not run[1]:
            return run[0]
        return " ".join(map(str, joined([values[w] for w in re.findall(word, run[1].lower())])))

    joint = r"(?:(?:(?<=hundred)|(?<=thousand)|(?<=illion)) and |[- ]et[- ](?=un|onze)|[- ])"
    text = re.sub(rf"(?ai:{NO_NUMBER})|\b((?ai:{word}(?:{joint}{word})*))", digits, text)
    return re.sub(r"(?<=\d) point ((?:\d ?)*\d)", lambda m: "." + m[1].replace(" ", ""), text)


def joined(parts: list[int]) -> list[int]:
    """20, 2 is 22, and 2, 100 is 200; but 2, 2 are two numbers."""
    found: list[list[int]] = []
    room = 0  # the next part belongs to the same number if it is smaller than this
    for part in parts:
        if not found or room <= part < 100:
            found.append([])
        terms = found[-1]
        times = sum(term for term in terms if term < part) if part >= 100 else 0
        terms[:] = [term for term in terms if not times or term >= part] + [part * (times or 1)]
        room = 100 if part >= 100 else 20 if part in (60, 80) else 10 if part >= 20 else 0
    return list(map(sum, found))

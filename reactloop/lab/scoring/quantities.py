"""Which number does an answer give, and is it the expected one?"""

import math
import re
from dataclasses import dataclass

from reactloop.base import numbers
from reactloop.lab.scoring.numerals import in_digits

WRONG, UNSURE, RIGHT = range(3)
TOLERANCE = 0.005  # for a rounded number
DOUBT = re.compile(
    r"\b(?:(?:could|might|may) be|perhaps|maybe|possibly|either|not sure|unsure|unclear|whether"
    r"|(?:could|can|do|did) ?n[o'’]t (?:find|know|tell|determine|confirm)|unable to)\b",
    re.IGNORECASE,
)
CONCLUSION = re.compile(r"[=≈]|\banswer\b|\b(?:so|therefore|thus|hence|donc)\b", re.IGNORECASE)
MINUS = re.compile(r"(?:(?<![\w)%])-|(?<!\d )\b(?:minus|negative|moins) )[$€£]?\Z", re.I)
DENIED = re.compile(r"(?:\bnot|n[’']t|rather than|instead of|\bpas) (?:\w+ )?[-$€£]?\Z")
BOUND = re.compile(
    r"(?:(?:more|less|fewer|greater) than|at (?:least|most)|over|under|up to|(?<![-=])[<>]=?|[≤≥≠])"
    r" ?-?[$€£]?\Z",
    re.IGNORECASE,
)
FUNCTION = r"(?:sqrt|[dt]?frac|log|ln|exp|sin|cos|tan|pi|binom|overline)"
TERM = rf"(?:[\d(√π]|[b-z]\b|{FUNCTION})"
# What makes a number part of an expression: 5√2, 3^4, 2x, 4 + y, "two thirds".
OPERATOR_AFTER = re.compile(
    rf"\)?\s?(?:[√π^±]|{FUNCTION}(?![a-z])|(?:[-+*×÷/]+|plus|minus|times|over) ?{TERM})"
    r"|\(|\.overline|[abceijnxyzMBα-λ](?![^\W\d])|(?: \w+)? or (?:more|less|fewer)\b"
    r"|[ -](?:squared|cubed|factorial|to the (?:power|\d)|and a half|hundred|dozen|half|halves"
    r"|lakhs?|crores?|thirds?|quarters? of|(?:four|fif|six|seven|eigh|nin|ten)ths)\b"
)
OPERATOR_BEFORE = re.compile(
    rf"(?:[√∛±÷×]|\b{FUNCTION}\w?|(?:\d|\)|π|\b[b-z]) ?(?:[-+*/]+|plus|minus)"
    r"|\^\(|(?:root|half|twice)(?: of)?) ?\(?-?\Z"
)
YEAR = re.compile(r"(?:\b(?:in|of|since|by|en)|[A-Z][a-z]+(?: \d\d?,)?) (?:1[5-9]|20)\d\d\Z")
WITH_UNIT = re.compile(
    r"[-+]?[$€£]? ?-?[\d.][\d., /\u00a0\u202f]*(?:[eE][-+]?\d+)?"
    r"(?: ?[%$€£]| ?°\w?| [a-z]+| ?k?m)?"
)
UNITS = {
    spelling: spellings.split()[0]
    for spellings in (
        "km kilometre kilometer|m metre meter|cm centimetre centimeter|mm millimetre millimeter"
        "|mi mile|ft foot feet|kg kilogram|g gram|lb pound|t tonne ton|l litre liter|°c celsiu"
        "|°f fahrenheit|second|min minute|h hour|day|week|month|year"
        "|mg milligram|ml millilitre milliliter|inch inche|oz ounce|yd yard"
    ).split("|")
    for spelling in spellings.split()
}
OPPOSITES = [{"am", "pm"}, {"bc", "ad"}, {"$", "€", "£"}, {"dollar", "euro", "cent"}]


@dataclass(frozen=True)
class Quantity:
    value: float
    margin: float  # half of its last digit
    before: str
    unit: str
    is_percent: bool
    is_rough: bool  # "about 14,100,000", or "14.1 million"
    is_operand: bool


def quantities(text: str) -> list[Quantity]:
    text = re.sub(r"\b\d{1,3}(?:\.\d{3}){2,}\b", lambda n: n[0].replace(".", ""), text)
    text = re.sub(r"(?<![\d,])(\d+),(\d\d?|\d{4,})(?![\d]|,\d)", r"\1.\2", text)  # 6,7
    text = re.sub(r"(?<=\d) ?[×x*] ?10\^\(?(-?\d\d?)\)?", r"e\1", text)
    text = re.sub(
        r"(?<![\d./])(?:(\d{1,9}) )?(\d{1,9})/([1-9]\d{0,8})(?![\d/]|\.\d)", fraction, text
    )
    found = []
    for number in numbers.NUMBER.finditer(text):
        before, after = (
            text[max(0, number.start() - 30) : number.start()],
            text[number.end() :][:30],
        )
        if not re.search(r"(?:[A-Za-z]-?|\^-?)\Z", before):  # km2, CO2, COVID-19
            sign = -1 if MINUS.search(before) or re.match(r"[^\d.]*below zero", after) else 1
            unit = re.match(r" ?(?:degrees? )?([$€£]|°? ?[^\W\d]*)", after)
            unit = re.search(r"([$€£])\Z", before) or unit
            is_rough = number["scale"] or re.search(
                r"(?i)(?:about|around|ely|roughly|~) ?\W?\Z", before
            )
            digits = number["digits"] if is_rough or "." in number["digits"] else ""
            found.append(
                Quantity(
                    sign * numbers.value_of(number),
                    numbers.rounding(number) if digits else 0.5,
                    text[: number.start()][-60:],
                    (unit[1] if unit else "").replace(" ", "").lower().removesuffix("s"),
                    bool(number["percent"]),
                    bool(is_rough),
                    bool(OPERATOR_BEFORE.search(before) or OPERATOR_AFTER.match(after)),
                )
            )
    return found


def fraction(match: re.Match[str]) -> str:
    return f"{int(match[1] or 0) + int(match[2]) / int(match[3]):.9f}"


def judge_number(answer: str, expected: str, question: str) -> int | None:
    """None if what is expected is no number, with or without its unit."""
    expected = in_digits(expected) if not re.search(r"\d", expected) else expected
    if not WITH_UNIT.fullmatch(expected) or len(wanted := quantities(expected)) != 1:
        return None
    if wanted[0].is_operand:
        return None
    if re.fullmatch(r"\W*(?:\d+!|- \d+)", answer):  # a factorial or a cheer; a minus or a bullet
        return UNSURE
    given = {abs(q.value) for q in quantities(question)} | set(numbers.values(question))
    if not (said := offered(answer, given)):
        spelled = (offered(in_digits(answer, language), given) for language in ("en", "fr"))
        said = next(filter(None, spelled), [])
    every = quantities(answer) + quantities(in_digits(answer))
    said = said or [q for q in every if not DENIED.search(q.before)]
    verdicts = [compare(one, wanted[0]) for one in said]
    if RIGHT not in verdicts:
        is_near = any(compare(one, wanted[0]) for one in every)
        return UNSURE if is_near or any(one.is_operand for one in said) else WRONG
    # Beside a number of another order, such as a population beside a ratio, it still stands alone.
    chosen = said[verdicts.index(RIGHT)]
    rivals = [one for one, verdict in zip(said, verdicts, strict=True) if verdict != RIGHT]
    is_hedged = rivals and re.search(r"\d\W{0,2} (?:or|to|and) \W?\d|\d ?- ?\d", answer)
    if is_hedged or any(is_rival(one, chosen) for one in rivals) or BOUND.search(chosen.before):
        return UNSURE
    return RIGHT


def offered(answer: str, given: set[float]) -> list[Quantity]:
    """Without the working, asides in brackets, years, denials and the question's own numbers."""
    answer = re.sub(r"= *- ", "= -", answer)
    text = re.sub(r"(?<!\S)\([^()]*\)(?! ?[-+*/×^])", "", answer)
    for start in [*(cue.end() for cue in reversed(list(CONCLUSION.finditer(text))[-9:])), 0]:
        said = [
            one
            for one in quantities(text[start:])
            if abs(one.value) not in given and not DENIED.search(one.before)
        ]
        if said:
            return [one for one in said if not YEAR.search(f"{one.before}{one.value:g}")] or said
        if start and text[start - 1] == "=" and quantities(text[start:]):
            return quantities(text[start:])[:1]  # a result may equal a number in the question
    return []


def is_rival(one: Quantity, chosen: Quantity) -> bool:
    units = {UNITS.get(one.unit), UNITS.get(chosen.unit)}
    if len(units) == 2 and None not in units:  # 330 metres, or 1,083 feet
        return False
    return max(abs(one.value), abs(chosen.value)) <= 100 * min(abs(one.value), abs(chosen.value))


def compare(said: Quantity, wanted: Quantity) -> int:
    scales = [1.0] + [0.01] * (said.is_percent > wanted.is_percent)
    scales += [100.0] * (wanted.is_percent > said.is_percent)
    verdict = WRONG
    for scale in scales:
        value, off = said.value * scale, abs(said.value * scale - wanted.value)
        is_rounding = off <= said.margin * scale or off < min(wanted.margin, 0.5)
        allowed = (10 if said.is_rough and abs(value) > 1000 else 1) * TOLERANCE * abs(wanted.value)
        if math.isclose(value, wanted.value) or (is_rounding and off <= allowed):
            verdict = RIGHT
        elif (is_rounding and off < abs(wanted.value) / 10) or (off <= allowed and off < 1):
            verdict = max(verdict, UNSURE)
    if any(math.isclose(said.value * by, wanted.value) for by in (1000, 0.001)):  # 6.650
        verdict = max(verdict, UNSURE)
    units = {UNITS.get(said.unit), UNITS.get(wanted.unit)}
    is_opposed = said.unit != wanted.unit and any({said.unit, wanted.unit} <= o for o in OPPOSITES)
    is_doubtful = said.is_operand or is_opposed or (len(units) == 2 and None not in units)
    return min(verdict, UNSURE) if is_doubtful else verdict

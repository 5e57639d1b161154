"""The rule that judges the text of an answer.

An answer is right if it gives the expected answer plainly, and wrong if it has nothing of it.
Otherwise it is unsure, and a person should look. Each judge returns True, False, or None for that.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reactloop.base import numbers
from reactloop.base.text import NOTHING_FOUND

NEARBY = 80  # how many characters beside a word or a number are looked at
TOLERANCE = 0.005  # how far a rounded number may be off, as a share of the expected one

# A word that takes back or weakens what is said, with the word after it
DOUBT = re.compile(
    r"(?:n't|\b(?:not|cannot|never|neither|nor|no|non|pas|nicht|wrong|incorrect|false|unable"
    r"|but|however|although|unlike|instead|rather|formerly|perhaps|maybe|possibly|might"
    r"|(?:could|may) be|either|whether|unsure|unclear|thinks?|thought))\b ?\w*"
)
RULED_OUT = re.compile(r", not (?!sure|certain)(?:[^,.;]|[,.]\d)*")  # Ottawa, not Toronto
ASIDE = re.compile(
    r" \([^()]{2,}\)|\bSources?:(?s:.*)|, source:.*"  # 6,650 km (4,130 miles)
    # Half its height, which is 330 m, is 165 m
    r"|, (?:which is )?\d[\d,.]* \w+,(?= (?:is|times|multiplied by|divided by) \d)"
)
YES = ("yes", "true", "oui", "ja", "vrai", "wahr", "verdadero")
NO = ("no", "false", "non", "nein", "faux", "falsch", "falso")
# Such a word where it is a verdict: "No, it is not", but not "No information was found"
YES_OR_NO = re.compile(rf"(?:^|[:.,] |\bis |\bso )({'|'.join(YES + NO)})(?= ?[^\w ']|\n|$)")
# The last thing that an answer says is that it does not know.
GIVES_UP = re.compile(
    r"(?:^|, but )I (?:could not|couldn't|cannot|can't|was unable to) (?:find|determine)\b"
    r"(?!.*(?:\b(?:but|so|however|though|although|evidence)\b|[.;:]\s))",
    re.DOTALL,
)
# The B of "(B) trout", but not the A of "A shark", the I of "I think" or the C of "C++"
CHOICE = re.compile(r"\b(?!(?<![a-z,:] )A (?!is |and |or )[a-z]|I[ '])[A-J](?![\w+#-])")


def judge(answer: str, expected: str, question: str) -> bool | None:
    """Return True if the answer is right, False if it is wrong, and None if we are unsure."""
    if expected.lower() == "(unknown)":
        return judge_giving_up(answer, question)
    answer, expected, question = plain(answer), plain(expected), plain(question)
    if answer.lower().rstrip(".") == expected.lower().rstrip("."):
        return True
    if not answer:
        return False
    if expected.lower().rstrip(".") in YES + NO:
        return judge_yes_or_no(answer, expected.lower().startswith(YES), question)

    answer = RULED_OUT.sub("", answer)
    # Only the claim can make an answer right, but an aside can keep it from being wrong.
    claim = answer if ASIDE.search(f" {expected}") else ASIDE.sub("", answer)
    if re.fullmatch("[A-J]", expected):
        verdict = only_choice(CHOICE.findall(claim), expected)
    elif ONE_NUMBER.fullmatch(in_digits(expected)):
        verdict = judge_number(answer, claim, in_digits(expected), question)
    else:
        verdict = judge_words(in_digits(answer), in_digits(claim), in_digits(expected), question)

    # The "not red" of "How many are not red?" is no doubt.
    given = f"{question} {expected}".lower()
    is_doubted = any(doubt not in given for doubt in DOUBT.findall(answer.lower()))
    return None if verdict and is_doubted else verdict


def only_choice(chosen: Sequence[object], expected: object) -> bool | None:
    """Judge an answer that must make one choice, such as yes or no."""
    return expected in chosen if len(set(chosen)) == 1 else None


def judge_yes_or_no(answer: str, is_yes: bool, question: str) -> bool | None:
    """Judge an answer that says yes or no, or that turns the question into a statement."""
    said_yes = [word in YES for word in YES_OR_NO.findall(answer.lower())]
    if said_yes:
        return only_choice(said_yes, is_yes)

    # To "Is Lyon in Spain?", the answer "Lyon is not in Spain" moves the verb, and adds "not".
    verb, _, rest = question.lower().rstrip("? ").partition(" ")
    said = answer.lower().rstrip(".").replace("n't", " not").split()
    ignored = (verb, "both", "the")
    asked = [word for word in rest.split() if word not in ignored]
    if verb in said and asked == [word for word in said if word not in (*ignored, "not")]:
        return ("not" not in said) == is_yes

    # What it did find cannot settle the question, if that leaves out one of the question's names.
    found, *given_up = GIVES_UP.split(answer)
    is_open = not found or any(name not in found for name in re.findall(r" ([A-Z]\w+)", question))
    return False if given_up and is_open else None


def judge_giving_up(answer: str, question: str) -> bool | None:
    """Judge the answer to a question that has none. It must say so, and offer no guess."""
    if not NOTHING_FOUND.search(answer):
        return None if is_foreign(answer, question) or DOUBT.search(answer.lower()) else False
    guesses = re.findall(r"\d+|\b(?:but|however|likely|probably)\b", answer.lower())
    return None if set(guesses) - set(words(question)) else True


# Words

SMALL_WORDS = set(
    """a an the this that it its he she his her they their s is are was were be been has have had
    will would does did do can could not of in on at to into from by for with as and which who
    because so about called named answer only both also there each during through when
    le la les en est der die das ist""".split()
)
# In the next patterns, ▮ stands for the place where the answer has what is expected.
IN_A_FORMULA = re.compile(
    r"[+*/^±×÷√<>≤≥≠\\] ?\(?-?▮|[\w)](?: - |-|\()▮|\d ▮"  # x - 3, sqrt(3)
    r"|▮\)? ?(?:[+*^±×÷√π\\]|[-/] ?(?:\d|[a-z]\b))|▮(?:\(|\.?\\|[a-fijnxyzMB]\b|[ .]\d)"  # 3^4, 3x
)
IN_A_LONGER_TERM = re.compile(r"-▮|▮[-#]|\b\d\d?, ?▮|▮, ?\d\d?\b")  # -2x, B-, C#, or 2, 3, 5
ONE_OF_SEVERAL = re.compile(
    r"\b(?:or|ou|oder|than|[A-Z]\w+,? and) (?:the )?▮"  # Quito and Lima
    r"|▮(?:, [A-Z][\w ]+)*,? (?:or|ou|oder|and(?= (?:the )?[A-Z]))\b"  # Lima, Quito or Bogota
)
# "is Sydney" or "in Paris", but not "by the Irish author"
NAME_AS_AN_ANSWER = re.compile(
    r"\b(?:is|was|are|were|in|at|by) (?!the \w+ [a-z])(?:the )?([A-Z]\w+)"
)


def judge_words(answer: str, claim: str, expected: str, question: str) -> bool | None:
    """Judge an answer when a name, a phrase, a date or a formula is expected."""
    term = re.sub(r"(?i)^(?:(?:the|an?) (?=\w)|from (?=\d))", "", expected)
    parts = re.findall(r"\w+|[^\w\s,.:;!?'\"]", term) or list(expected)
    spelling = r"[\s,.:;!?'\"]*".join(re.escape(part) for part in parts).removesuffix("s")
    phrase = re.compile(rf"(?<!\w){spelling}s?(?!\w)", re.IGNORECASE)
    if phrase.search(question) and phrase.search(claim):
        is_picked = picks(phrase, claim, question)
        if not is_picked:
            return is_picked
    known = SMALL_WORDS | set(common_words(question))
    if any(stands_alone(found, known, question) for found in phrase.finditer(claim)):
        return True

    # Four letters are enough to see something of Italy in "Italian".
    beginnings = {word[:4] for word in set(words(expected)) - known or words(expected)}
    has_some = any(word[:4] in beginnings for word in words(answer))
    return None if has_some or is_foreign(answer, question) else False


def stands_alone(found: re.Match[str], known: set[str], question: str) -> bool:
    """Return whether the expected words are a term of their own, and no other comes before them.

    They are not in "carbon dioxide", in "Equatorial Guinea", or in "It is Sydney, near Canberra".
    """
    place = surroundings(found)
    neighbours = re.findall(r"\w+(?= ▮)|(?<=▮ )\w+", place)
    if re.search(r"[A-Z\d]", found.string[max(found.start(), 1) : found.end()]):
        # Only a word with a capital makes a name longer. The answer's first letter proves nothing.
        neighbours = [word for word in neighbours if not word.islower()]
    earlier_names = NAME_AS_AN_ANSWER.findall(place.partition("▮")[0])
    return (
        all(word.lower() in known for word in neighbours)
        and all(name in question or name == "The" for name in earlier_names)
        and not IN_A_FORMULA.search(place)
        and not IN_A_LONGER_TERM.search(place)
        and not ONE_OF_SEVERAL.search(place)
    )


def picks(phrase: re.Pattern[str], claim: str, question: str) -> bool | None:
    """Return whether the answer picks this one of the question's options, or None if unsure.

    To "Which is longer, the Nile or the Amazon?", it must name its pick first, and in the
    question's own words: not "The Nile is shorter".
    """
    if GIVES_UP.match(claim):
        return False
    first_clause, *more = re.split(r"[,;]|\. ", phrase.sub("▮", claim))
    before, is_there, _ = first_clause.partition("▮")
    if not is_there or set(common_words(first_clause)) - SMALL_WORDS - {"than", *words(question)}:
        return None
    options = " ".join(re.findall(r"\w+ or (?:the |an? )?\w+|(?<= )[A-Z]\w+", question))
    if set(words(before)) & set(words(options)) <= SMALL_WORDS:
        return True
    is_beaten = " or " in question and before.endswith((" than ", " than the "))
    return False if is_beaten and not more and not DOUBT.search(claim) else None


def is_foreign(answer: str, question: str) -> bool:
    """Return whether the answer may be in another language than the question, as "mer Noire" is."""
    if re.search(r"\b(?:the|is|are|was|it|of|and|that|not)\b", answer):
        return False
    said = common_words(answer)
    familiar = set(words(question))
    known = [word for word in said if word in familiar]
    return " " in answer and bool(said) and len(known) <= len(said) / 3


def surroundings(found: re.Match[str]) -> str:
    """Return the text around a match, with ▮ in its place."""
    start, end = found.span()
    return f"{found.string[max(0, start - NEARBY) : start]}▮{found.string[end : end + NEARBY]}"


def words(text: str) -> list[str]:
    """Return the words of a text in lower case."""
    return re.findall(r"\w+", text.lower())


def common_words(text: str) -> list[str]:
    """Return the words of a text that are neither names nor numbers."""
    return re.findall(r"\b[^\W\dA-Z]+\b", text)


# Numbers

# 42, -$4.50, 1e6, 3/4, 12%, -5 °C, 777 km
ONE_NUMBER = re.compile(
    r"[-+]?[$€£]? ?-?(?:\d+(?:[, ]\d{3})*(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
    r"(?: ?[%$€£]| ?°\w?| [a-z]+)?"
)
CONCLUSION = re.compile(r"[=≈]|\b(?:answer|so|therefore|thus)\b", re.IGNORECASE)
MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
DAY = re.compile(rf"{MONTH} \d\d?\b")
YEAR = re.compile(rf"(?:\b(?:[Ii]n|of|since|en|the)|{MONTH}|,) (?:1[5-9]|20)\d\d\b")
NOT_EXACTLY = re.compile(  # a bound, a range, or a calculation in words
    r"(?:than|least|most|over|under|up to|between|\bor|\d to|root of|plus) \W?▮"
    r"|▮(?: \w+)? or (?:more|less|fewer)|^▮!$|▮[^\d.]*below (?:zero|sea)"
    r"|▮ (?:to \W?\d|squared|cubed|dozen|lakh|point|and a half|thirds?|quarters of|times pi|pi)\b"
)
ROUGHLY = re.compile(r"(?:about|around|approximately|roughly|~) ?\W?▮", re.IGNORECASE)
# What multiplies a number if it is in another unit, or if 6.650 is the German for 6,650
CONVERSIONS = (60, 100, 1000, 1e6, 1e9, 1.609, 2.205, 2.54, 3.281)
# The spellings of each unit, without a final s
UNITS = {
    spelling: spellings
    for spellings in """km/kilometre/kilometer m/metre/meter cm/centimetre/centimeter
        mm/millimetre/millimeter mi/mile ft/foot/feet inch/inche kg/kilogram g/gram mg/milligram
        lb/pound/£ tonne/ton l/litre/liter ml/millilitre/milliliter °c/celsiu °f/fahrenheit
        second min/minute h/hour day week month year $/dollar €/euro cent am pm bc ad""".split()
    for spelling in spellings.split("/")
}
UNIT = re.compile(r"[$€£]|°?[^\W\d]+")


@dataclass(frozen=True)
class Quantity:
    """A number in a text."""

    value: float
    written: re.Match[str]
    unit: str  # its currency, or the word after it
    is_rough: bool  # "about 3,800", or "14 million"
    is_plain: bool  # it is not a bound, nor a part of a range or of a formula


def judge_number(answer: str, claim: str, expected: str, question: str) -> bool | None:
    """Judge an answer by the numbers that it adds to those of the question."""
    wanted = quantities(expected)[0]
    given = Counter(numbers.values(in_digits(question)))
    claim = DAY.sub("", claim)
    if not YEAR.search(f"in {expected}"):
        claim = YEAR.sub("", claim)
    conclusion = CONCLUSION.split(claim)[-1]
    if re.search(r"\d", conclusion):
        claim = conclusion
    added = added_numbers(claim, given) or added_numbers(in_digits(claim), given)
    offered = added or quantities(in_digits(claim))  # the result of 14 - 7 adds no number

    asked = {unit_of(word) for word in UNIT.findall(expected) or UNIT.findall(question)}
    asked &= set(UNITS.values())
    for one in offered:
        has_other_unit = asked and one.unit in UNITS.values() and one.unit not in asked
        if compare(one, wanted) and one.is_plain and not has_other_unit:
            only_repeats = not added and len(offered) > 1  # any of them may be the result
            has_rival = any(is_rival(other, one, wanted) for other in offered)
            return None if only_repeats or has_rival else True

    for one in quantities(in_digits(answer)):
        # Sources differ a little on a measured fact, such as the height of a mountain.
        is_near_fact = not given and one.unit and is_near(one.value, wanted.value)
        if is_near_fact or compare(one, wanted) is not False:
            return None
    if NOTHING_FOUND.search(answer):
        return False
    # An answer that adds no number may still say "none", or "vingt-deux".
    may_be_in_words = not added and (wanted.value == 0 or is_foreign(answer, question))
    is_understood = offered and all(one.is_plain for one in offered) and not may_be_in_words
    return False if is_understood else None


def added_numbers(text: str, given: Counter[float]) -> list[Quantity]:
    """Return the numbers that a text has more often than the question does."""
    found = quantities(text)
    added = Counter(one.value for one in found) - given
    return [one for one in found if one.value in added]


def quantities(text: str) -> list[Quantity]:
    """Return the numbers that a text gives in digits, but not those of CO2, m^2 or COVID-19."""
    found = []
    for number in numbers.NUMBER.finditer(text):
        place = surroundings(number)
        if re.search(r"(?:[A-Za-z]|\^-?|[A-Z]-)▮", place):
            continue
        sign = -1 if re.search(r"(?<![\w)%])-[$€£]?▮", place) else 1
        unit = re.search(rf"[$€£](?=▮)|▮ ?(?:degrees )?(?:{UNIT.pattern})", place)
        word = UNIT.findall(unit[0])[-1] if unit else ""
        quantity = Quantity(
            value=sign * numbers.value_of(number),
            written=number,
            unit=unit_of(word),
            is_rough=bool(number["scale"] or ROUGHLY.search(place)),
            is_plain=not (NOT_EXACTLY.search(place) or IN_A_FORMULA.search(place)),
        )
        found.append(quantity)
    return found


def unit_of(word: str) -> str:
    """Return one name for all the spellings of a unit. A word such as "of" is no unit."""
    if word in SMALL_WORDS:
        return ""
    singular = word.lower().removesuffix("s")
    return UNITS.get(singular, singular)


def compare(said: Quantity, wanted: Quantity) -> bool | None:
    """Judge one number. Either of the two may be the other one rounded."""
    if said.value == wanted.value:
        spellings = {said.written[0], wanted.written[0]}
        may_be_versions = len(spellings) == 2 and all("." in one for one in spellings)
        return None if may_be_versions and not said.unit else True  # Python 3.1 is not 3.10
    if said.written["percent"] and is_near(said.value / 100, wanted.value):  # 40% is also 0.4
        return True
    if wanted.written["percent"] and is_near(said.value * 100, wanted.value):
        return True

    error = abs(said.value - wanted.value)
    margin = numbers.rounding(said.written)
    allowed = margin if said.is_rough else min(margin, 0.5)  # a plain 3,800 claims to be exact
    if is_near(said.value, wanted.value):
        if error <= allowed or error < min(numbers.rounding(wanted.written), 0.5):
            return True
        if error < 1:
            return None
    is_converted = any(
        is_near(said.value * factor, wanted.value) or is_near(said.value / factor, wanted.value)
        for factor in CONVERSIONS
    )
    is_roughly_rounded = error <= margin and error < abs(wanted.value) / 10
    return None if is_converted or is_roughly_rounded else False


def is_near(first: float, second: float) -> bool:
    """Return whether two numbers differ by no more than TOLERANCE."""
    return math.isclose(first, second, rel_tol=TOLERANCE)


def is_rival(other: Quantity, chosen: Quantity, wanted: Quantity) -> bool:
    """Return whether another number of the answer may be meant in place of the chosen one."""
    verdict = compare(other, wanted)
    if verdict or (other.unit and chosen.unit and other.unit != chosen.unit):
        return False  # 330 metres, or 1,083 feet
    # A number of quite another size, such as a population beside a ratio, is something else.
    smaller, larger = sorted([abs(other.value), abs(chosen.value)])
    return verdict is None or larger <= 100 * smaller


# Spelling

# Other ways to write the same thing: each pattern with its plain form, in the order of their use
SPELLINGS = [
    ("=\u0338", "≠"),  # which NFKD has taken apart
    (r"[\u0300-\u036f]|</?\w+>|`", ""),  # accents, <b> and `code`
    (r"[−–‐]", "-"),
    (r"\b([12]\d{3})(?:-| to | until | through )([12]\d{3})\b", r"\1 to \2"),  # 1939-1945
    (r"[‘’]", "'"),
    (r"[“”]", '"'),
    (r"(?<![\w)*])(\*{1,3})(?=\S)([^*]+)\1", r"\2"),  # **Lima**, but not 3*4*5
    (r"(?m)^[-*•] (?=.*[a-z]{2})", ""),  # a bullet
    (r"(?<=\S) ?\[\d\d?\]", ""),  # a footnote mark
    (r"\$([^$\n]*[^\s$])\$(?!\d)", r"\1"),  # LaTeX's $x = 7$, but not $5 or $6
    (r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r" \1/\2"),
    (r"\\(?:boxed|text\w*|math\w*|[,!()\[\]])|\\(?=[$%])|[{}]", ""),
    (r"[\u3040-\u9fff]", r" \g<0> "),  # Chinese and Japanese have no spaces between words
    (r"\b(?:[ldLD]|qu)'|(?<=\b[A-Za-z])\.(?=[A-Za-z]\b)", ""),  # l'Italie, U.S.A
    (r"(?<=[^\W\d]{2})-(?=\w)|(?<=\w)-(?=[^\W\d]{2})", " "),  # Jean-Paul, 12-storey
    (r"(?<=[^\W\d]{2}) - ", ", "),
    (r"(?<=\d)(?:st|nd|rd|th)\b", ""),
    (rf"\b(\d\d?) (?:of )?({MONTH})", r"\2 \1"),  # 4 July
    (r"(?<![\d,])(\d+),(\d\d?|\d{4,})(?![\d)\]]|,\d)", r"\1.\2"),  # the French 6,7
    (r"(?<=\d) ?(?:[×x*]|\\times) ?10\^(-?\d\d?)\b", r"e\1"),  # 1.5 × 10^3
    (r"(?i)(?<!\d )\b(?:minus|negative|moins) (?=\d)|(?<== )- (?=\d)|^- (?=\d)", "-"),
    (r"[^\S\n]+", " "),
]
# 3/4 or 2 1/2, but not the date 3/4/2024
FRACTION = re.compile(r"(?<![\d./])(?:(\d{1,9}) )?(\d{1,9})[/⁄]([1-9]\d{0,8})(?![\d/]|\.\d)")
ONES = numbers.WORDS + "thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
NUMBER_WORDS = dict(zip(ONES + TENS, [*range(20), *range(20, 100, 10)], strict=True))
BELOW_100 = rf"(?:(?:{'|'.join(TENS)}) )?(?:{'|'.join(NUMBER_WORDS)})\b"
IN_WORDS = re.compile(
    rf"\b{BELOW_100}(?: (?:hundred|thousand|million)\b(?:(?: and)? {BELOW_100})?)*",
    re.IGNORECASE | re.ASCII,
)


def plain(text: str) -> str:
    """Return the text as it would be typed plainly, with no accents, Markdown or LaTeX."""
    # Without these two steps, NFKD would turn 3⁴ into 34, and 3½ into 31/2.
    text = re.sub("[⁰¹²³⁴-⁹⁻]+", r"^\g<0>", text)
    text = re.sub("[¼-¾⅐-⅞]", r" \g<0>", text)
    text = unicodedata.normalize("NFKD", text)
    for pattern, replacement in SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return FRACTION.sub(as_decimal, text).strip()


def as_decimal(fraction: re.Match[str]) -> str:
    """Return "2.5" for a match of "2 1/2"."""
    whole, above, below = fraction.groups("0")
    return str(int(whole) + int(above) / int(below))


def in_digits(text: str) -> str:
    """Return the text with "105" in place of "one hundred and five"."""
    return IN_WORDS.sub(as_digits, text)


def as_digits(number: re.Match[str]) -> str:
    """Return the digits of a match of IN_WORDS."""
    total = group = 0
    for word in words(number[0]):
        if word in numbers.SCALES:
            total += group * int(numbers.SCALES[word])
            group = 0
        elif word == "hundred":
            group *= 100
        else:
            group += NUMBER_WORDS.get(word, 0)
    return str(total + group)

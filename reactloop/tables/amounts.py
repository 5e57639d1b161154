"""A number as banks, spreadsheets and statistics offices write it, and the marks for none."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import methodcaller

CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪₫₱₦฿]|kr\.?|Rs\.?|zł|Kč|Ft)"
MEASURE = (
    r"(?:[%‰]|° ?[CF]?|[kmcµ]?[mgl][²³]?|[kKMGT]?(?:Wh?|V|Hz|Pa)|[kKMGT]B|[kKM]|bn"
    r"|lbs?|oz|ft|mi|min|m?s|h)"
)
UNIT = re.compile(rf"{CURRENCY}|{MEASURE}(?:/\w+)?")
SIGN, GAPS = r"[-+−–]", " \u00a0\u202f\u2009'’"
AMOUNT = re.compile(
    rf"\(?{SIGN}?(?P<before>{CURRENCY}|[A-Z]{{3}}(?=\s))?\s*\(?(?:{SIGN} ?)?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,]|[{GAPS}](?=[0-9]))*+)(?P<power>[eE][-+]?[0-9]{{1,3}})?-?\)?"
    rf"(?:\s?(?P<after>{UNIT.pattern})|\s(?P<word>[A-Z]{{3}}|[a-z][A-Za-z]{{0,11}}))?\)?"
    r"(?P<side> ?[CD][Rr])?(?: ?(?:[*†‡]+|\[(?:note )?\w\w?\]|\([a-z]\)))?"
)
# By the decimal mark. India's groups are 1,20,000.
DIGITS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}{GAPS}]\d{{3}})+|[1-9]\d?(?:,\d\d)+[{group}]\d{{3}})"
        rf"(?:[{mark}]\d*)?"
    )
    for mark, group in (".,", ",.")
}
WITHOUT_GROUPS = {mark: str.maketrans(mark, ".", group + GAPS) for mark, group in (".,", ",.")}
FIGURES = re.compile(rf"(?:(?<![a-z])[.,])?\d[\d.,{GAPS}]*+(?:[eE][-+]?\d+)?")
NEGATIVE = re.compile(r"[-−–]|\(\D*\d|D[Rr]\b")
NIL = re.compile(rf"({CURRENCY})\s*[-–]|[-–]\s*({CURRENCY})")  # zero, in Excel's Accounting format
FLAG = re.compile(r"[bdefprsu]{1,3}")  # Eurostat's "12.3 p", for provisional
MISSING = re.compile(
    r"[\W_]*|#[A-Z/]+0?[!?]?|\\N|: \w{1,3}|\[[a-z]{1,4}\]|<?n[./]?a[.nt>]?|null|none|nil|-?inf"
    r"|tb[acd]|pending|unknown|missing",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Amount:
    digits: str
    marks: frozenset[str]  # the decimal marks with which it can be read
    unit: str


def parse(cell: str) -> Amount | None:
    if nil := NIL.fullmatch(cell):
        return Amount("0", frozenset(DIGITS), nil[1] or nil[2])
    if not (found := AMOUNT.fullmatch(cell)) or cell.count("(") != cell.count(")"):
        return None
    units = [unit for unit in found.group("before", "after", "word") if unit]
    if not all(is_currency(unit) for unit in units if re.fullmatch("[A-Z]{3}", unit)):  # INV 100
        return None
    marks = frozenset(mark for mark, form in DIGITS.items() if form.fullmatch(found["digits"]))
    unit = " ".join(units + ["CR"] * bool(found["side"]))
    return Amount(found["digits"] + (found["power"] or ""), marks, unit) if marks else None


def is_currency(code: str) -> bool:
    from babel import numbers

    return numbers.is_currency(code)


def converter(samples: set[str], mark: str) -> Callable[[str], str] | None:
    """The quickest function that does what `plain` does to cells like these, if any is needed."""
    if all(plain(cell, mark) == cell for cell in samples):
        return None
    extra = "".join(set("".join(samples)) - set("0123456789-" + mark))
    stripped = methodcaller("translate", str.maketrans(mark, ".", extra))
    is_enough = all(plain(cell, mark) == stripped(cell) for cell in samples)
    return stripped if is_enough else partial(plain, mark=mark)


def plain(cell: str, mark: str) -> str:
    """What `parse` has accepted, as Python and SQLite read it: ($1,200.50) is -1200.50."""
    if not (figures := FIGURES.search(cell)):
        return "0"
    digits = figures[0].translate(WITHOUT_GROUPS[mark])
    return "-" + digits if NEGATIVE.search(cell.replace(figures[0], "0", 1)) else digits

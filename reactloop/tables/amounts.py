"""Numbers as banks, spreadsheets and statistics offices write them, and the marks for no value."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪₫₱₦฿]|kr\.?|Rs\.?|zł|Kč|Ft)"
MEASURE = (
    r"(?:[%‰]|° ?[CF]?|[kmcµ]?[mgl][²³]?|[kKMGT]?(?:Wh?|V|Hz|Pa)|[kKMGT]B|[kKM]|bn"
    r"|lbs?|oz|ft|mi|min|m?s|h)"
)
UNIT = re.compile(rf"{CURRENCY}|{MEASURE}(?:/\w+)?")
SIGN = r"[-+−–]"
SPACES = " \u00a0\u202f\u2009"
GAPS = SPACES + "'’"  # what may separate thousands, besides a point or a comma
AMOUNT = re.compile(
    rf"\(?{SIGN}?"
    rf"(?P<before>{CURRENCY}|[A-Z]{{3}}(?=\s))?"  # "$", "USD "
    rf"\s*\(?(?:{SIGN} ?)?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,]|[{GAPS}](?=[0-9]))*+)"  # "1 200,50"
    r"(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    r"-?\)?"  # "300-" and "(300)" are negative
    rf"(?:\s?(?P<after>{UNIT.pattern})|\s(?P<word>[A-Z]{{3}}|[a-z][A-Za-z]{{0,11}}))?"  # " kg"
    r"\)?"
    r"(?P<credit_or_debit> ?[CD][Rr])?"
    r"(?: ?(?:[*†‡]+|\[(?:note )?\w\w?\]|\([a-z]\)))?"  # a footnote mark: "*", "[r]", "(a)"
)
THOUSANDS_MARK = {".": ",", ",": "."}  # for each decimal mark
# For each decimal mark, the digits that are well formed with it
WELL_FORMED = {
    decimal: re.compile(
        r"(?:\d*"  # 1200
        rf"|[1-9]\d{{0,2}}(?:[{thousands}{GAPS}]\d{{3}})+"  # 1,200
        rf"|[1-9]\d?(?:,\d\d)+[{thousands}]\d{{3}})"  # India's 1,20,000
        rf"(?:[{decimal}]\d*)?"
    )
    for decimal, thousands in THOUSANDS_MARK.items()
}
# For each decimal mark, the table for str.translate that turns 1.200,50 into 1200.50
TO_PLAIN_DIGITS = {
    decimal: str.maketrans(decimal, ".", thousands + GAPS)
    for decimal, thousands in THOUSANDS_MARK.items()
}
# The digits within an amount. The point of "Rs.5" is not one of them.
DIGITS = re.compile(rf"(?:(?<![a-z])[.,])?\d[\d.,{GAPS}]*+(?:[eE][-+]?\d+)?")
NEGATIVE = re.compile(r"[-−–]|\(\D*\d|D[Rr]\b")
ACCOUNTING_ZERO = re.compile(rf"({CURRENCY})\s*[-–]|[-–]\s*({CURRENCY})")  # Excel's "$ -"
FLAG = re.compile(r"[bdefprsu]{1,3}")  # Eurostat writes "12.3 p" for a provisional figure
# The marks for "no value": "", "..", "#DIV/0!", "\N", ": c", "[x]", "n/a", "TBD"
MISSING = re.compile(
    r"[\W_]*|#[A-Z/]+0?[!?]?|\\N|: \w{1,3}|\[[a-z]{1,4}\]|<?n[./]?a[.nt>]?|null|none|nil|-?inf"
    r"|tb[acd]|pending|unknown|missing",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Amount:
    """A cell that holds a number, perhaps with a unit."""

    digits: str
    decimal_marks: frozenset[str]  # those that it can be read with: both, for 12 or 1.250
    unit: str

    @property
    def is_ambiguous(self) -> bool:
        """Whether its value depends on the decimal mark, as that of 1.250 does."""
        return len(self.decimal_marks) == 2 and ("." in self.digits or "," in self.digits)


def parse(cell: str) -> Amount | None:
    """Return the amount that a cell holds, or None if the cell holds something else."""
    zero = ACCOUNTING_ZERO.fullmatch(cell)
    if zero:
        return Amount("0", frozenset(".,"), zero[1] or zero[2])
    found = AMOUNT.fullmatch(cell)
    if not found or cell.count("(") != cell.count(")"):
        return None

    units = [unit for unit in found.group("before", "after", "word") if unit]
    if any(re.fullmatch("[A-Z]{3}", unit) and not is_currency(unit) for unit in units):
        return None  # "USD 100" is an amount, but "INV 100" is a code
    if found["credit_or_debit"]:
        units.append("CR")
    marks = frozenset(mark for mark in ".," if WELL_FORMED[mark].fullmatch(found["digits"]))
    if not marks:
        return None
    return Amount(found["digits"] + (found["exponent"] or ""), marks, " ".join(units))


def is_currency(code: str) -> bool:
    """Return whether three letters are the code of a currency."""
    from babel import numbers  # slow to import, and seldom needed

    return numbers.is_currency(code)


def plain(cell: str, decimal_mark: str) -> str:
    """Return an amount as Python and SQLite read it: ($1,200.50) becomes -1200.50."""
    found = DIGITS.search(cell)
    if not found:
        return "0"  # Excel's "$ -"
    digits = found[0].translate(TO_PLAIN_DIGITS[decimal_mark])
    around_digits = cell.replace(found[0], "0", 1)  # the minus of 2e-3 does not make it negative
    return "-" + digits if NEGATIVE.search(around_digits) else digits


def converter(samples: set[str], decimal_mark: str) -> Callable[[str], str] | None:
    """Return the quickest function that does what `plain` does to cells like the samples.

    Return None if such cells are plain already.
    """
    if all(plain(cell, decimal_mark) == cell for cell in samples):
        return None
    other_characters = set("".join(samples)) - set("0123456789-" + decimal_mark)
    translation = str.maketrans(decimal_mark, ".", "".join(other_characters))
    if all(plain(cell, decimal_mark) == cell.translate(translation) for cell in samples):
        return lambda cell: cell.translate(translation)
    return partial(plain, decimal_mark=decimal_mark)

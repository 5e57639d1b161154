"""Numbers as banks, spreadsheets and statistics offices write them, and the marks for no value."""

import re
from dataclasses import dataclass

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
    rf"(?P<before>{CURRENCY}|(?P<code>[A-Z]{{3}})(?=\s))?"  # "$", "USD "
    rf"\s*\(?(?:{SIGN} ?)?"
    rf"(?P<number>(?P<digits>[.,]?[0-9](?:[0-9.,]|[{GAPS}](?=[0-9]))*+)"  # "1 200,50"
    r"(?:[eE][-+]?[0-9]{1,3})?)"
    r"-?\)?"  # "300-" and "(300)" are negative
    rf"(?:\s?(?P<after>{UNIT.pattern})"  # "kg"
    r"|\s(?P<word>[A-Z]{3}|[a-z][A-Za-z]{0,11})"  # " EUR", " years"
    r"|(?P<suffix>(?!st|nd|rd|th)[a-z]{2,6}|(?(before)B|(?!))"  # "9mph" and "$9B", but not "9th"
    r"| [^\W\d_]{1,6}(?: [a-z]{1,3})?(?! Dr)))??"  # "9 Days" and "9 sq ft", but not "9 Oak Dr"
    r"\)?"
    r"(?P<credit_or_debit> ?[CD][Rr])?"
    r"(?P<footnote> ?(?:[*†‡]+|\[(?:note )?\w\w?\]|\([a-z]\)))?"  # "*", "[r]", "(a)"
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
# For each decimal mark, the table for str.translate that turns 1.200,50 into Python's 1_200.50
TO_PYTHON = {
    decimal: str.maketrans({decimal: "."} | dict.fromkeys(thousands + GAPS, "_"))
    for decimal, thousands in THOUSANDS_MARK.items()
}
NEGATIVE = re.compile(r"[-−–]|\(\D*\d|(?<![A-Z])D[Rr]\b")  # but IDR is a currency
ACCOUNTING_ZERO = re.compile(rf"{CURRENCY}\s*[-–]|[-–]\s*{CURRENCY}")  # Excel's "$ -"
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
    decimal_marks: set[str]  # those that it can be read with: both, for 12 or 1.250
    unit: str
    place: slice  # where the number stands in the cell, without its sign
    sign: int = 1
    has_footnote: bool = False
    is_doubtful: bool = False  # its unit may be a name, as in "2024 Budget" or "12 Oak rd"

    @property
    def is_ambiguous(self) -> bool:
        """Whether its value depends on the decimal mark, as that of 1.250 does."""
        return len(self.decimal_marks) == 2 and ("." in self.digits or "," in self.digits)


def parse(cell: str) -> Amount | None:
    """Return the amount that a cell holds, or None if the cell holds something else."""
    if ACCOUNTING_ZERO.fullmatch(cell):
        return Amount("0", set(".,"), cell.strip("-– "), slice(0))
    found = AMOUNT.fullmatch(cell)
    if not found or cell.count("(") != cell.count(")"):
        return None
    marks = {mark for mark in ".," if WELL_FORMED[mark].fullmatch(found["digits"])}
    # "USD 100" is an amount, but "INV 100" is a code.
    if not marks or (found["code"] and not is_currency(found["code"])):
        return None

    units = [unit.strip() for unit in found.group("before", "after", "word", "suffix") if unit]
    if found["credit_or_debit"]:
        units.append("CR")
    around_number = cell.replace(found["number"], "0", 1)  # the minus of 2e-3 is not its sign
    return Amount(
        found["digits"],
        marks,
        " ".join(units),
        place=slice(*found.span("number")),
        sign=-1 if NEGATIVE.search(around_number) else 1,
        has_footnote=bool(found["footnote"]),
        is_doubtful=bool(found["suffix"]),
    )


def is_currency(code: str) -> bool:
    """Return whether three letters are the code of a currency."""
    from babel import numbers  # slow to import, and seldom needed

    return numbers.is_currency(code)


def plain(digits: str, decimal_mark: str) -> str:
    """Return digits with a decimal point and no other mark: 1.200,50 becomes 1200.50."""
    return digits.translate(TO_PYTHON[decimal_mark]).replace("_", "")

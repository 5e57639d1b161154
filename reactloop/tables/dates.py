"""Dates and times as ISO text, such as 2024-03-14 09:30, which SQLite orders correctly."""

import re
from datetime import date
from functools import cache, lru_cache

from reactloop.tables.amounts import SPACES

CACHED_DATES = 20_000
LANGUAGES = ("en", "en_GB", "fr", "de", "es", "it", "pt", "nl")
SPACE = f"[{SPACES}]"  # programs often write a narrow space before AM
NAME = r"[^\W\d_]{3,10}\.?"  # of a month, or of a day of the week
DAY = r"\d\d?(?:st|nd|rd|th)?"
YEAR = r"\d\d(?:\d\d)?"
GAP = rf"(?:[-/{SPACES}]|[.,]{SPACE}?)"
DATE_FORMS = (
    rf"\d{{4}}{GAP}(?:\d\d?|{NAME}){GAP}\d\d?",  # 2024/03/14
    rf"{DAY}{GAP}?{NAME}{GAP}?{YEAR}",  # 14 March 2024
    rf"{NAME}{GAP}{DAY}{GAP}{YEAR}",  # March 14th, 2024
    rf"\d\d?[-/]\d\d?[-/]{YEAR}",  # 14/03/2024
    rf"\d\d?\.{SPACE}?\d\d?\.{SPACE}?\d{{4}}",  # 14.3.2024
    r"\d\d\.\d\d\.\d\d",  # 14.03.24, but 1.2.10 is a version
    rf"{NAME}{GAP}\d{{4}}",  # March 2024
    rf"\d{{4}}{GAP}{NAME}",  # 2024 MAR
    r"\d\d?/\d{4}",  # 03/2024
    rf"{NAME}-\d\d",  # Excel's Mar-24
)
WEEKDAY = rf"{NAME},?{SPACE}"
TIME = (
    r"(?P<hour>\d\d?)(?P<minutes_and_seconds>:\d\d(?::\d\d(?:\.\d+)?)?)"
    rf"(?:{SPACE}?(?P<am_or_pm>[AaPp])\.?{SPACE}?[Mm]\.?)?"
    rf"{SPACE}?(?:(?P<utc>Z|UTC|GMT)|(?P<offset>[-+]\d\d)(?::?(?P<offset_minutes>\d\d))?)?"
)
DATE_OR_TIME = re.compile(
    rf"(?:(?:{WEEKDAY})??(?P<date>{'|'.join(DATE_FORMS)})(?:,?{SPACE}+|T|\Z))?(?:{TIME})?"
)
# 2024-03, 2024-03-14 or 2024-03-14T09:30:00Z. SQLite cannot read a zone such as +0100 or UTC.
ISO = re.compile(r"\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z| ?[-+]\d\d:\d\d)?)?)?")
MONTH_NAME = re.compile(r"[^\W\d]{3,}")


@cache
def months() -> dict[str, int]:
    """Return the number of each month's name and abbreviation, in lower case."""
    from babel.dates import get_month_names  # slow to import, and seldom needed

    numbers = {"mrz": 3}  # common in German, though Babel does not list it
    for language in LANGUAGES:
        for width in ("wide", "abbreviated"):
            for number, written in get_month_names(width, locale=language).items():
                name = written.lower().rstrip(".")
                for spelling in (name, name[:3], name[:4]):
                    numbers[spelling] = number
    del numbers["jui"]  # juin, or juillet
    return numbers


def is_date_or_time(cell: str) -> bool:
    """Return whether a cell looks like a date or a time. Its digits are not checked."""
    found = DATE_OR_TIME.fullmatch(cell)
    if not cell or not found:
        return bool(ISO.fullmatch(cell))
    return all(name.lower() in months() for name in MONTH_NAME.findall(found["date"] or ""))


def readings(cell: str) -> dict[str, str]:
    """Return the cell as ISO text with the "day" first and the "month" first, where valid."""
    both = {"day": iso(cell, day_first=True), "month": iso(cell, day_first=False)}
    return {order: text for order, text in both.items() if text}


@lru_cache(CACHED_DATES)
def iso(cell: str, day_first: bool) -> str | None:
    """Return a date or a time as ISO text. Return None if it is neither, or has no such day."""
    if ISO.fullmatch(cell):
        return cell
    found = DATE_OR_TIME.fullmatch(cell)
    if not cell or not found:
        return None
    try:
        day = iso_day(found["date"], day_first) if found["date"] else ""
    except (KeyError, ValueError):  # no such month, or no such day
        return None
    if not found["hour"]:
        return day
    hour = int(found["hour"])
    if found["am_or_pm"]:
        hour %= 12
        if found["am_or_pm"] in "Pp":
            hour += 12
    zone = "Z" if found["utc"] else ""
    if found["offset"]:
        zone = f"{found['offset']}:{found['offset_minutes'] or '00'}"
    return f"{day} {hour:02}{found['minutes_and_seconds']}{zone}".lstrip()


@lru_cache(CACHED_DATES)
def iso_day(text: str, day_first: bool) -> str:
    """Return a date as 2024-03-14, or as 2024-03 if it names no day."""
    numbers = re.findall(r"\d+", text)
    is_year_first = len(numbers[0]) == 4
    written_year = numbers.pop(0 if is_year_first else -1)
    year = int(written_year)
    if len(written_year) == 2:
        year += 1900 if year >= 69 else 2000  # as POSIX does

    month_and_day = [int(number) for number in numbers]
    name = MONTH_NAME.search(text)
    if name:
        month_and_day.insert(0, months()[name[0].lower()])
    elif not is_year_first and (day_first or "." in text):  # with points, the day is always first
        month_and_day.reverse()

    if len(month_and_day) == 1:
        return date(year, month_and_day[0], 1).isoformat().removesuffix("-01")
    month, day = month_and_day
    return date(year, month, day).isoformat()

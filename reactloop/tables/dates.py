"""Dates and times as ISO text, which SQLite orders and compares rightly."""

import re
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache

LANGUAGES = ("en", "en_GB", "fr", "de", "es", "it", "pt", "nl")
NAME, DAY, GAP = r"[^\W\d_]{3,10}\.?", r"\d\d?(?:st|nd|rd|th)?", r"(?:[-/ ]|[.,] ?)"
ISO = re.compile(r"\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z| ?UTC| ?[-+][\d:]+)?)?)?")
MOMENT = re.compile(
    rf"(?:(?:{NAME},? )??(?P<date>"  # after the day of the week
    rf"\d{{4}}{GAP}(?:\d\d?|{NAME}){GAP}\d\d?"
    rf"|(?:{DAY}{GAP}?{NAME}{GAP}?|{NAME}{GAP}{DAY}{GAP}|\d\d?[-/]\d\d?[-/])\d\d(?:\d\d)?"
    rf"|\d\d?\. ?\d\d?\. ?\d{{4}}|\d\d\.\d\d\.\d\d"  # but 1.2.10 is a version
    rf"|{NAME}{GAP}\d{{4}}|\d{{4}}{GAP}{NAME}|\d\d?/\d{{4}}|{NAME}-\d\d"  # Excel's Mar-24
    r")(?:,? +|T|\Z))?"
    r"(?:(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?(?P<half>[AaPp])\.?[Mm]\.?)?"
    r" ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?"
)


@cache
def months() -> dict[str, int]:
    from babel.dates import get_month_names

    return {
        name.lower().rstrip(".")[:length]: number
        for language in LANGUAGES
        for number, name in get_month_names("wide", locale=language).items()
        for length in (3, 4, None)
        if name[:length] != "jui"  # juin, or juillet
    }


def is_moment(cell: str) -> bool:
    """Whether it looks like a date or a time. Its digits are not checked."""
    if not cell or not (found := MOMENT.fullmatch(cell)):
        return bool(ISO.fullmatch(cell))
    return all(name.lower() in months() for name in re.findall(r"[^\W\d]{3,}", found["date"] or ""))


def readings(cell: str) -> dict[str, str]:
    """The cell as ISO text with the "day" first and with the "month" first, where those exist."""
    found = {}
    for order in ("day", "month") if is_moment(cell) else ():
        with suppress(ValueError):
            found[order] = iso(cell, day_first=order == "day")
    return found


def iso(cell: str, day_first: bool) -> str:
    """Raises ValueError if there is no such day."""
    if ISO.fullmatch(cell) or not (found := MOMENT.fullmatch(cell)):
        return cell
    day, hour, rest, half, zone = found.groups()
    day = iso_day(day, day_first) if day else ""
    if not hour:
        return day
    hour = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    zone = (
        f"{zone[:3]}:{zone[3:].lstrip(':') or '00'}" if zone and zone[0] in "+-" else zone and "Z"
    )
    return f"{day} {hour:02}{rest}{zone or ''}".lstrip()


@lru_cache(50_000)
def iso_day(text: str, day_first: bool) -> str:
    parts = re.findall(r"\d+", text)
    year_first = len(parts[0]) == 4
    year = parts.pop(0 if year_first else -1)
    if name := re.search(r"[^\W\d]{3,}", text):
        parts.insert(0, months()[name[0].lower()])
    elif not year_first and (day_first or "." in text):  # nobody puts points after a leading month
        parts.reverse()
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as in POSIX
    month, day = map(int, [*parts, 1][:2])
    return date(century + int(year), month, day).isoformat()[: 10 if len(parts) == 2 else 7]

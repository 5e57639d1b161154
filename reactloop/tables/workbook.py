"""The sheets of an Excel workbook, as the CSV text that Excel would save for them."""

import csv
import io
import re
import warnings
import zipfile
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import IO, TYPE_CHECKING
from xml.etree import ElementTree

from reactloop.base.errors import InputError, missing_extra
from reactloop.base.files import MAX_FILE_BYTES
from reactloop.tables import amounts
from reactloop.tables.cells import Sheet, as_typed
from reactloop.tables.header import kind_of

if TYPE_CHECKING:
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

MAX_UNPACKED_BYTES = 5 * MAX_FILE_BYTES
XML = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
# Parts of a number format. "_$" and "*$" only pad the cell, and [$-409] only names a language.
NOT_SHOWN = re.compile(r"[_*].|\[\$(?=[^\]])")
LITERAL_TEXT = re.compile(r'"[^"]*"|\\.')
CURRENCY = re.compile(amounts.CURRENCY)
ASKS_FOR_CALCULATION = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


@dataclass
class SheetDetails:
    """What openpyxl does not tell of a sheet when it reads only the values."""

    merged_ranges: list[str] = field(default_factory=list)  # such as "A2:A4"
    unsaved_formula: str | None = None  # the first cell whose formula has no value


def read_workbook(path: Path) -> dict[str, Sheet | InputError]:
    """Return each sheet that is not empty, or the reason why it is refused, by its title."""
    try:
        import openpyxl
    except ImportError:
        raise InputError(f"{path} cannot be read. {missing_extra('documents')}") from None

    sheets: dict[str, Sheet | InputError] = {}
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles
            archive = zipfile.ZipFile(file)
            if sum(part.file_size for part in archive.filelist) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB")
            is_calculated = was_calculated(archive)
            for source in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                try:
                    sheet = read_sheet(source, f"{path.name}, sheet {source.title}", is_calculated)
                except InputError as refusal:
                    sheets[source.title] = refusal
                    continue
                if sheet:
                    sheets[source.title] = sheet
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise
        raise InputError(f"Cannot read {path}: {error}. Save it again, or as CSV.") from None
    return sheets


def was_calculated(archive: zipfile.ZipFile) -> bool:
    """Return False if the program that wrote the workbook left its formulas for Excel to run."""
    if "xl/workbook.xml" not in archive.namelist():
        return True
    return not ASKS_FOR_CALCULATION.search(archive.read("xl/workbook.xml"))


def read_sheet(source: "ReadOnlyWorksheet", place: str, is_calculated: bool) -> Sheet | None:
    """Return one sheet as CSV text, or None if it is empty."""
    with source._get_source() as xml:  # openpyxl has no public way to the sheet's XML
        details = read_details(xml, is_calculated)
    if details.unsaved_formula is not None:
        raise InputError(
            f"{place}, cell {details.unsaved_formula}: the formula has no saved value. "
            "Open the workbook in Excel or LibreOffice, recalculate it, and save it."
        )

    source.reset_dimensions()  # some programs record too small a size
    rows = [[as_text(cell.value, cell.number_format) for cell in row] for row in source.iter_rows()]
    if not any(any(row) for row in rows):
        return None
    width = max(len(row) for row in rows)
    for row in rows:
        row.extend([""] * (width - len(row)))
    merged_across, notes = fill_merged_cells(rows, details.merged_ranges, place)

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return Sheet(place, as_typed(text.getvalue()), ",", merged_across, notes)


def read_details(xml: IO[bytes], is_calculated: bool) -> SheetDetails:
    """Find the merged ranges of a sheet, and a formula that has no saved value."""
    details = SheetDetails()
    first_cell_with: dict[str, str] = {}  # for "nothing", "zero" and "a value"
    for _, element in ElementTree.iterparse(xml):
        if element.tag == f"{XML}c" and element.find(f"{XML}f") is not None:
            value = element.findtext(f"{XML}v")
            is_empty_text = value == "" and element.get("t") == "str"  # =IF(A1, "", "x")
            if value == "0":
                result = "zero"
            elif value or is_empty_text or element.get("t") == "inlineStr":
                result = "a value"
            else:
                result = "nothing"
            first_cell_with.setdefault(result, element.get("r", "?"))
        elif element.tag == f"{XML}mergeCell":
            details.merged_ranges.append(element.attrib["ref"])
        elif element.tag == f"{XML}row":
            element.clear()  # which frees its memory

    details.unsaved_formula = first_cell_with.get("nothing")
    if not is_calculated and set(first_cell_with) == {"zero"}:
        details.unsaved_formula = first_cell_with["zero"]  # XlsxWriter saves 0 for every formula
    return details


def fill_merged_cells(
    rows: list[list[str]], ranges: list[str], place: str
) -> tuple[dict[int, set[int]], tuple[str, ...]]:
    """Give each cell of a merged range the value that only its first cell has.

    Return the columns that were filled from their left, by line, and the notes for the user.
    """
    from openpyxl.utils import range_boundaries

    merged_across: dict[int, set[int]] = {}
    repeated_numbers = []
    for name in sorted(ranges, key=lambda name: range_boundaries(name)[1]):
        left, top, right, bottom = range_boundaries(name)  # these count from 1
        if top > len(rows) or left > len(rows[0]):
            continue
        value = rows[top - 1][left - 1]
        columns = range(left - 1, min(right, len(rows[0])))
        copies = 0
        for line, row in enumerate(rows[top - 1 : bottom], top):
            # A row with nothing else in it is a title, or the lower half of a tall row.
            if not value or not (any(row[: columns.start]) or any(row[columns.stop :])):
                continue
            row[columns.start : columns.stop] = [value] * len(columns)
            copies += len(columns)
            if len(columns) > 1:
                merged_across.setdefault(line, set()).update(columns[1:])
        if copies > 1 and kind_of(value) == "number":
            repeated_numbers.append(name)

    if not repeated_numbers:
        return merged_across, ()
    note = (
        f"{place}: a number in merged cells, as in {repeated_numbers[0]}, stands in each of them, "
        "so a sum would count it more than once."
    )
    return merged_across, (note,)


def as_text(value: object, number_format: str | None) -> str:
    """Return a cell as text. It takes one line, so that a line's number is its row's number."""
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta):
        return f"{value / timedelta(hours=1):.15g} h"
    if isinstance(value, int | float) and not isinstance(value, bool):
        return number_as_text(value, number_format or "General")
    return " ".join(str(value).splitlines())


def number_as_text(number: float, number_format: str) -> str:
    """Return a number with the percent sign, currency or leading zeros that Excel shows.

    It is not rounded to the decimals that Excel shows.
    """
    text = str(number) if isinstance(number, int) else f"{number:.15g}"
    if number_format == "General":
        return text
    if "%" in LITERAL_TEXT.sub("", number_format):
        return f"{number * 100:.15g}%"  # 12% is stored as 0.12
    if "%" in number_format:
        return f"{text}%"
    if re.fullmatch("00+", number_format) and text.isdigit():
        return text.zfill(len(number_format))
    currency = CURRENCY.search(NOT_SHOWN.sub("", number_format))
    if not currency:
        return text
    if re.search(r"\.\d{3}\Z", text):
        text += "0"  # since €1.234 could be read as €1234
    return currency[0] + text

"""The sheets of an Excel workbook, as the CSV text that Excel would save for them."""

import csv
import io
import re
import warnings
import zipfile
from collections import defaultdict
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import IO, TYPE_CHECKING
from xml.etree import ElementTree

from reactloop.base.errors import InputError, missing_extra
from reactloop.base.files import MAX_FILE_BYTES
from reactloop.tables import amounts
from reactloop.tables.cells import Sheet, as_typed
from reactloop.tables.layout import kind_of

if TYPE_CHECKING:
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

MAX_UNPACKED_BYTES = 5 * MAX_FILE_BYTES
XML = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
# Parts of a number format. "_$" and "*$" only pad the cell, and [$-409] only names a language.
NOT_SHOWN = re.compile(r"[_*].|\[\$(?=[^\]])")
LITERAL_TEXT = re.compile(r'"[^"]*"|\\.')
CURRENCY = re.compile(amounts.CURRENCY)
ASKS_FOR_CALCULATION = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


def read_workbook(path: Path) -> dict[str, Sheet]:
    """Return each sheet that is not empty, by its title."""
    try:
        import openpyxl
    except ImportError:
        raise InputError(f"{path} cannot be read. {missing_extra('documents')}") from None

    sheets = {}
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles
            archive = zipfile.ZipFile(file)
            if sum(part.file_size for part in archive.filelist) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB")
            # A program that writes formulas and cannot run them asks Excel to do so.
            is_calculated = not any(
                ASKS_FOR_CALCULATION.search(archive.read(name))
                for name in archive.namelist()
                if name == "xl/workbook.xml"
            )
            for source in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet = read_sheet(source, f"{path.name}, sheet {source.title}", is_calculated)
                if sheet:
                    sheets[source.title] = sheet
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise
        raise InputError(f"Cannot read {path}: {error}. Save it again, or as CSV.") from None
    if not sheets:
        raise InputError(f"{path} is empty. Choose another file.")
    return sheets


def read_sheet(source: "ReadOnlyWorksheet", place: str, is_calculated: bool) -> Sheet | None:
    """Return one sheet as CSV text, or None if it is empty."""
    with source._get_source() as xml:  # openpyxl has no public way to the sheet's XML
        merged_ranges, unsaved_formula = read_details(xml, is_calculated)
    if unsaved_formula:
        refusal = (
            f"{place}, cell {unsaved_formula}: the formula has no saved value. "
            "Open the workbook in Excel or LibreOffice, recalculate it, and save it."
        )
        return Sheet(place, "", ",", refusal=refusal)

    source.reset_dimensions()  # some programs record too small a size
    rows = [[as_text(cell.value, cell.number_format) for cell in row] for row in source.iter_rows()]
    if not any(map(any, rows)):
        return None
    width = max(map(len, rows))
    for row in rows:
        row.extend([""] * (width - len(row)))
    merged_across, repeated_numbers = fill_merged_cells(rows, merged_ranges)
    notes = [
        f"{place}: a number in merged cells, as in {name}, stands in each of them, "
        "so a sum would count it more than once."
        for name in repeated_numbers[:1]
    ]

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return Sheet(place, as_typed(text.getvalue()), ",", merged_across, notes)


def read_details(xml: IO[bytes], is_calculated: bool) -> tuple[list[str], str | None]:
    """Return a sheet's merged ranges, such as "A2:A4", and a cell whose formula has no value.

    openpyxl tells neither when it reads only the values.
    """
    merged_ranges = []
    first_cell_with: dict[str, str | None] = {}  # for the results "", "0" and "other"
    for _, element in ElementTree.iterparse(xml):
        if element.tag == f"{XML}c" and element.find(f"{XML}f") is not None:
            result = element.findtext(f"{XML}v", "")
            if result not in ("", "0") or element.get("t") in ("str", "inlineStr"):
                result = "other"  # even the empty text of =IF(A1, "", "x") is a value
            first_cell_with.setdefault(result, element.get("r", "?"))
        elif element.tag == f"{XML}mergeCell":
            merged_ranges.append(element.attrib["ref"])
        elif element.tag == f"{XML}row":
            element.clear()  # which frees its memory

    if not is_calculated and set(first_cell_with) == {"0"}:
        return merged_ranges, first_cell_with["0"]  # XlsxWriter saves 0 for every formula
    return merged_ranges, first_cell_with.get("")


def fill_merged_cells(
    rows: list[list[str]], ranges: list[str]
) -> tuple[dict[int, set[int]], list[str]]:
    """Give each cell of a merged range the value that only its first cell has.

    Return the columns that were filled from their left, by line, and the ranges in which a
    number now stands more than once.
    """
    from openpyxl.utils import range_boundaries

    merged_across: dict[int, set[int]] = defaultdict(set)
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
            if value and any(row[: left - 1] + row[right:]):
                for index in columns:
                    row[index] = value
                    copies += 1
                merged_across[line].update(columns[1:])
        if copies > 1 and kind_of(value) == "number":
            repeated_numbers.append(name)
    return merged_across, repeated_numbers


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

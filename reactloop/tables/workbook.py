"""The sheets of an Excel workbook, as the CSV text that the other readers take."""

import csv
import io
import warnings
from datetime import datetime, time, timedelta
from pathlib import Path

from reactloop.base.errors import InputError, missing_extra
from reactloop.base.files import MAX_FILE_BYTES
from reactloop.tables.cells import Sheet

MAX_UNPACKED_BYTES = 5 * MAX_FILE_BYTES


def sheets(path: Path) -> dict[str, Sheet]:
    """Each sheet that is not empty, by its title."""
    import zipfile

    try:
        import openpyxl
    except ImportError:
        raise InputError(f"{path} cannot be read. {missing_extra('documents')}") from None
    found = {}
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles
            if sum(part.file_size for part in zipfile.ZipFile(file).filelist) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB")
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs record too small a size
                rows = [list(map(as_text, row)) for row in sheet.iter_rows(values_only=True)]
                width, text = max(map(len, rows), default=0), io.StringIO()
                padded = (row + [""] * (width - len(row)) for row in rows)
                csv.writer(text, lineterminator="\n").writerows(padded)
                if any(map(any, rows)):
                    found[sheet.title] = Sheet(f"{path}, sheet {sheet.title}", text.getvalue(), ",")
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise
        raise InputError(f"Cannot read {path}: {error}. Save it again, or as CSV.") from None
    return found


def as_text(value: object) -> str:
    """On one line, so that a line's number is its row's."""
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, timedelta):
        return f"{value / timedelta(hours=1):.15g} h"
    text = f"{value:.15g}" if isinstance(value, float) else "" if value is None else str(value)
    return " ".join(text.splitlines())

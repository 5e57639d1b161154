"""One sheet as one table, and what the user should know of the way that it was read."""

import sqlite3
from collections import defaultdict

from reactloop.base.errors import InputError
from reactloop.base.text import shorten
from reactloop.sql import totals
from reactloop.sql.readonly import in_quotes
from reactloop.sql.schema import NOTES
from reactloop.tables import header
from reactloop.tables.body import Body
from reactloop.tables.cells import Sheet
from reactloop.tables.columns import Format, formats

ADD_NOTE = f"INSERT INTO {in_quotes(NOTES)} VALUES (?, ?, ?)"


def load(db: sqlite3.Connection, name: str, sheet: Sheet) -> list[str]:
    body, table = Body(sheet, header.find(sheet)), in_quotes(name)
    forms = dict(zip(column_names(body.header.cells), formats(body), strict=True))
    declared = ", ".join(f"{in_quotes(column)} {form.kind}" for column, form in forms.items())
    try:
        db.execute(f"CREATE TABLE {table} ({declared})")
    except (sqlite3.Error, UnicodeError) as error:
        raise InputError(f"{sheet.place} cannot become a table: {error}. Rename it.") from None
    suspects = insert(db, table, body, forms)
    numbers = [in_quotes(column) for column, form in forms.items() if form.kind != "TEXT"]
    if numbers[1:] and next(iter(forms.values())).kind == "INTEGER":  # it numbers the rows
        del numbers[0]
    ledger = totals.Ledger(db, table, numbers, sheet.place)
    dropped, seeming = ledger.find(suspects) if numbers and suspects else ([], [])
    db.executemany(f"DELETE FROM {table} WHERE _rowid_ = ?", zip(dropped, strict=True))
    units = dict(zip(forms, body.header.units, strict=False))
    for column, form in forms.items():
        unit = form.unit or shorten(units.get(column, "").strip("-()"), 24)
        db.execute(ADD_NOTE, [name, column, unit * (form.kind != "TEXT")])
    aside = body.aside | {line: suspects[line] for line in dropped}
    notes = [f"set aside {shown(aside)}"] if aside else []
    if kept := {line: suspects[line] for line in seeming}:
        notes.append(f"counted {shown(kept)} as data. If that is a total, delete it")
    return [f"{sheet.place}: {note}." for note in notes + about_columns(forms)]


def column_names(cells: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for at, cell in enumerate(cells, 1):
        name = " ".join(cell.split()) or f"column_{at}"
        while name.lower() in names or name.lower() == "_rowid_":
            name += f"_{at}"
        names[name.lower()] = name
    return list(names.values())


def insert(
    db: sqlite3.Connection, table: str, body: Body, forms: dict[str, Format]
) -> dict[int, list[str]]:
    """Each row's id is its line. Returns the rows that may be totals."""
    names = ", ".join(map(in_quotes, forms))
    sql = f"INSERT INTO {table} (_rowid_, {names}) VALUES (?{', ?' * len(forms)})"
    suspects: dict[int, list[str]] = {}
    chunk = []
    for chunk in body.chunks():
        lines, rows = zip(*chunk, strict=True)
        columns = list(zip(*rows, strict=True))
        db.executemany(sql, zip(lines, *map(Format.values, forms.values(), columns), strict=True))
        if len(suspects) <= totals.MAX_TOTALS + 1:
            suspects = (suspects or dict(chunk[:1])) | totals.labelled(chunk, columns)
    return suspects | dict(chunk[-1:])


def about_columns(forms: dict[str, Format]) -> list[str]:
    """One note for all the columns of which the same is true."""
    columns = defaultdict(list)
    for column, form in forms.items():
        if marks := [repr(shorten(mark, 30)) for mark in sorted(form.missing) if mark]:
            columns[f"NULL stands for {listed(marks)}"].append(column)
        if form.remark:
            columns[form.remark].append(column)
    return [f"column {listed(names)}: {note}" for note, names in columns.items()]


def shown(rows: dict[int, list[str]]) -> str:
    return listed([f"line {n} ({shorten(' '.join(rows[n]), 40)})" for n in sorted(rows)])


def listed(items: list[str], limit: int = 12) -> str:
    """A long list keeps both ends, where the titles and the totals are."""
    if len(items) > limit:
        items = [*items[: limit // 2], f"{len(items) - limit:,} more", *items[-limit // 2 :]]
    return ", ".join(items)

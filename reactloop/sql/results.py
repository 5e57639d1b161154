"""The rows of a query, and the notes on their tables, as text that fits an observation."""

from reactloop.base.text import fit, shorten
from reactloop.sql.readonly import Rows, Value

MIN_CELL_CHARS = 20
MAX_PADDED_CHARS = 30
MEASURED_ROWS = 20  # these decide how wide each column is
LAST_LINE_CHARS = 70  # kept free for the line that counts the rows or the notes
MIN_NOTE_CHARS = 170


def format_rows(result: Rows, room: int, aligned: bool = True) -> str:
    """Return as many rows as fit into `room` characters, and a last line that counts them."""
    cell_chars = max(MIN_CELL_CHARS, room // 3 // len(result.columns))
    table = [
        [shorten(format_value(value), cell_chars) for value in row]
        for row in [result.columns, *result.rows]
    ]
    if aligned:
        table = with_padding(table)
    header, *lines = (" | ".join(row).rstrip() for row in table)
    fitting = len(fit(lines, room - LAST_LINE_CHARS - len(header) - 2))
    shown = lines[: max(1, fitting)]

    if result.more:
        count = f"rows were cut: the first {len(shown)} of more than {len(lines)} are shown"
    elif len(shown) < len(lines):
        count = f"rows were cut: the first {len(shown)} of {len(lines)} are shown"
    else:
        count = "1 row" if len(lines) == 1 else f"{len(lines)} rows"
    return "\n".join([header, *shown, f"({count})"])


def format_value(value: Value) -> str:
    """Return a value as text. With 15 digits, 0.1 + 0.2 is 0.3."""
    if value is None:
        return "NULL"
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def with_padding(table: list[list[str]]) -> list[list[str]]:
    """Return the cells with spaces after them, so that the columns line up."""
    columns = zip(*table[:MEASURED_ROWS], strict=True)
    widths = [min(MAX_PADDED_CHARS, max(len(cell) for cell in column)) for column in columns]
    return [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in table]


def format_notes(notes: list[str], room: int) -> list[str]:
    """Return a line for each note. They share `room` characters, and any left over are counted."""
    if not notes:
        return []
    lines = [f"Note: {shorten(note, room)}" for note in notes]
    if fit(lines, room) == lines:
        return lines
    room -= LAST_LINE_CHARS
    share = max(MIN_NOTE_CHARS, room // len(notes) - 2)
    lines = fit([shorten(line, share) for line in lines], room)
    if len(lines) < len(notes):
        lines.append(f"Note: {len(notes) - len(lines)} more notes on these tables do not fit here.")
    return lines

"""The pieces of a report, as HTML. Each function escapes the text that it is given."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import quote

from reactloop.base import settings
from reactloop.base.files import write_text
from reactloop.run import display
from reactloop.run.answer import Answer
from reactloop.run.screens import as_html

MAX_QUESTIONS = 300  # whose traces are shown. The folder holds all the runs
OPEN_QUESTIONS = 3  # whose traces are unfolded at the start

# A report is dark on white wherever it is shown. A page in dark mode gives each element a light
# colour, so ours are marked !important. Only a trace's labels keep the colours that they bring.
STYLE = """<style>
.report {
  color-scheme: light; color: #222 !important; background: #fff !important;
  font: 15px/1.45 system-ui, sans-serif; max-width: 72em; margin: auto; padding: .5em 1em;
}
.report :not(b[style]) { color: #222 !important }
.report small:not(b[style]) { color: #595959 !important }
.report a:not(b[style]) { color: #14599a !important }
.report .lead { font-size: 1.25em; margin: .4em 0 }
.report h1 { font-size: 1.5em }
.report h2 { font-size: 1.15em; margin: 1.2em 0 .4em }
.report h1, .report p, .report summary, .report .wraps { overflow-wrap: anywhere }
.report pre { white-space: pre-wrap; overflow-wrap: anywhere }
.report table { border-collapse: collapse }
.report td, .report th { padding: .15em 1.2em .15em 0; border: 0; text-align: left }
.report meter { width: min(24em, 35vw); height: 1.4em }
.report meter::-webkit-meter-optimum-value { background: #1c6fb8 }
.report .second meter::-webkit-meter-optimum-value { background: #d9730d }
.report del, .report ins { display: block; padding: .2em .5em; text-decoration: none }
.report del { background: #ffe3e3 }
.report ins { background: #d3f9d8 }
.report .pair {
  display: grid; grid-template-columns: repeat(auto-fit, minmax(18em, 1fr));
  gap: 1.5em; font-size: 14px;
}
.report details { border-top: 1px solid #ddd; padding: .4em 0 }
.report summary { cursor: pointer }
</style>"""

# The policy lets the page load nothing and run nothing.
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
{body}
</html>
"""

# What a row of the figures means, by how its label begins.
MEANINGS = {
    "unsure": "The scorer could not tell. Read these yourself",
    "95% interval": "The share of right answers that many more such questions would likely give",
    "exact match": "Answers that are the expected words and no others",
    "contains": "Answers that hold the expected words somewhere",
    "F1": "How far an answer's words overlap the expected ones, from 0 to 1",
    "failed, and not counted": "The model or the search was down",
    "calls to": "In all the runs together",
    "note": "Steps at which the code stepped in for this reason",
    "stopped": "Runs that ended this way",
    "steps in all": "Replies of the model",
    "tokens in all": "Pieces of words that the model was sent and wrote",
}
ABOUT_P = (
    "p is how often luck alone would make the two sides differ this much. "
    "If it is under 0.05, we believe the difference."
)


@dataclass(frozen=True)
class Bar:
    """One bar of a chart."""

    label: str
    length: float  # from 0 to 1
    value: str  # what is written beside the bar


@dataclass(frozen=True)
class Trace:
    """One run, as a report shows it."""

    number: int  # of its question
    heading: str
    verdict: str
    run: Answer


def counted(count: int, noun: str) -> str:
    """Return "1 run" or "6 runs"."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def capitalised(text: str) -> str:
    """Return the text with a capital first letter. str.capitalize would change the rest too."""
    return text[:1].upper() + text[1:]


def element(name: str, text: str, css_class: str = "") -> str:
    """Return an HTML element that holds this plain text."""
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{name}{attribute}>{escape(text)}</{name}>"


def link(text: str, path: str) -> str:
    """Return a link to a file, whose path is relative to the page."""
    return f'<a href="{quote(path)}">{escape(text)}</a>'


def table(rows: list[list[str]]) -> str:
    """Return a table. Each cell is already an element, such as "<td>3</td>"."""
    lines = [f"<tr>{''.join(cells)}</tr>" for cells in rows]
    return f"<table>{''.join(lines)}</table>"


def fragment(*parts: str) -> str:
    """Join the parts into a report that has its own style, and holds no API key."""
    return settings.without_keys(f'{STYLE}<div class="report">{"".join(parts)}</div>')


def write_page(file: Path, title: str, body: str) -> None:
    """Save a fragment as a whole page."""
    write_text(file, PAGE.format(title=escape(settings.without_keys(title)), body=body))


def lead(sentences: list[str], model: str) -> str:
    """Return the opening of a report: its headline, and the name of the model."""
    paragraphs = [element("p", sentence, "lead") for sentence in sentences]
    return "".join(paragraphs) + element("small", f"The model: {model}")


def chart(groups: dict[str, list[Bar]]) -> str:
    """Return a bar chart, with a heading for each group of bars."""
    rows = []
    for heading, bars in groups.items():
        rows.append(f'<tr><th colspan="3">{escape(heading)}</th></tr>')
        for side, bar in zip(("first", "second"), bars, strict=False):
            meter = f'<td><meter value="{bar.length:.3f}"></meter></td>'
            cells = element("td", bar.label) + meter + element("td", bar.value)
            rows.append(f'<tr class="{side}">{cells}</tr>')
    return f"<table>{''.join(rows)}</table>"


def edits(left_out: list[str], removed: list[str], added: list[str]) -> str:
    """Return the section that shows how the second side differs from the first."""
    parts = ["<h2>The edit</h2>"]
    if left_out:
        parts.append(element("p", f"Left out: {'; '.join(left_out)}."))
    parts += [f"<del><b>Removed:</b> {escape(line)}</del>" for line in removed]
    parts += [f"<ins><b>Added:</b> {escape(line)}</ins>" for line in added]
    return "".join(parts)


def traces(sides: dict[str, list[Trace]], priority: Counter[int], order: str) -> str:
    """Return the section of the runs. The questions of the highest priority come first."""
    headings = {}
    columns: dict[int, dict[str, list[Trace]]] = defaultdict(dict)
    for label, side in sides.items():
        for trace in side:
            headings[trace.number] = trace.heading
            columns[trace.number].setdefault(label, []).append(trace)

    parts = ["<h2>The runs</h2>", element("p", f"{order} Click a question to open it.")]
    numbers = sorted(columns, key=lambda number: -priority[number])
    for position, number in enumerate(numbers[:MAX_QUESTIONS]):
        opening = "<details open>" if position < OPEN_QUESTIONS else "<details>"
        summary = element("summary", f"{number}. {headings[number]}")
        pair = "".join(column(label, runs) for label, runs in columns[number].items())
        parts.append(f'{opening}{summary}<div class="pair">{pair}</div></details>\n')
    hidden = len(numbers) - MAX_QUESTIONS
    if hidden > 0:
        parts.append(element("p", f"The other {hidden:,} are in the folder runs."))
    return "".join(parts)


def column(label: str, runs: list[Trace]) -> str:
    """Return one side's runs of one question, each under its verdict."""
    parts = []
    for trace in runs:
        parts.append(element("h4", f"{label}: {trace.verdict}"))
        _opening, *steps = display.paragraphs(trace.run)
        for lines in steps:
            parts += [as_html(*line) for line in lines]
    return f"<div>{''.join(parts)}</div>"


def evidence(verdicts: list[str]) -> str:
    """Return the section on chance, or nothing if the sides did not differ."""
    if not verdicts:
        return ""
    items = "".join(element("li", verdict) for verdict in verdicts)
    return f"<h2>Could it be chance?</h2>{element('p', ABOUT_P)}<ul>{items}</ul>"


def figures(rows: list[list[str]]) -> str:
    """Return the table of all the figures, with the meaning of each row beside it."""
    explained = []
    for row in rows:
        meanings = [meaning for start, meaning in MEANINGS.items() if row[0].startswith(start)]
        cells = [element("td", cell) for cell in row]
        explained.append([*cells, f"<td>{element('small', ''.join(meanings))}</td>"])
    return f"<h2>All the figures</h2>{table(explained)}"

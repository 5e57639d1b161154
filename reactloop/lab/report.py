"""An evaluation or an ablation as HTML: a sentence, a chart, the traces, and then the figures."""

from collections import Counter, defaultdict
from html import escape
from pathlib import Path

from reactloop.base import settings
from reactloop.base.files import write_text
from reactloop.run import display
from reactloop.run.answer import Answer
from reactloop.run.screens import as_html

MAX_QUESTIONS = 300  # whose traces are shown. All are in the folder
STYLE = """<style>
.report { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 72em; margin: auto; padding: .5em 1em }
.report .lead { font-size: 1.25em } .report h2 { font-size: 1.15em; margin: 1.2em 0 .4em }
.report table { border-collapse: collapse } .report td, .report th { padding: .15em 1.2em .15em 0; border: 0; text-align: left }
.report meter { width: min(24em, 35vw); height: 1.4em } .report meter::-webkit-meter-optimum-value { background: #1c6fb8 }
.report .second meter::-webkit-meter-optimum-value { background: #d9730d }
.report del, .report ins { display: block; padding: .2em .5em; text-decoration: none } .report del { background: #ffe3e3 } .report ins { background: #d3f9d8 }
.report .pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(18em, 1fr)); gap: 1.5em; font-size: 14px }
.report details { border-top: 1px solid #ddd; padding: .4em 0 } .report summary { cursor: pointer } .report small { color: #666 }
</style>"""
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
ABOUT_P = "p is how often luck alone would part the two sides this far. Under 0.05, we believe the difference."
Trace = tuple[int, str, str, Answer]  # a question's number and heading, a verdict, and the run


def fragment(*parts: str) -> str:
    return settings.without_keys(f'{STYLE}<div class="report">{"".join(parts)}</div>')


def write_page(file: Path, body: str) -> None:
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><meta http-equiv="Content-Security-Policy" content="{policy}">'
    write_text(
        file, f'<!doctype html>\n<html lang="en">{head}<title>reactloop</title>\n{body}</html>\n'
    )


def lead(sentence: str, model: str) -> str:
    return f'<p class="lead">{escape(sentence)}</p><small>The model: {escape(model)}</small>'


def chart(counts: dict[str, dict[str, int]], runs: int) -> str:
    """For each thing that was counted, a bar for each side."""
    rows = []
    for what, sides in counts.items():
        rows.append(f'<tr><th colspan="3">{escape(what)}</th></tr>')
        for side, (label, count) in zip(("first", "second"), sides.items(), strict=False):
            bar = f'<meter value="{count}" max="{runs or 1}"></meter>'
            rows.append(
                f'<tr class="{side}"><td>{escape(label)}</td><td>{bar}</td><td>{count} of {runs}</td></tr>'
            )
    return f"<table>{''.join(rows)}</table>"


def edits(removed: list[str], added: list[str]) -> str:
    lines = [f"<del><b>Removed:</b> {escape(line)}</del>" for line in removed]
    lines += [f"<ins><b>Added:</b> {escape(line)}</ins>" for line in added]
    return f"<h2>The edit</h2>{''.join(lines) or 'The two sides are the same.'}"


def traces(sides: dict[str, list[Trace]], notable: Counter[int], order: str) -> str:
    columns: dict[int, dict[str, list[Trace]]] = defaultdict(lambda: defaultdict(list))
    for label, runs in sides.items():
        for run in runs:
            columns[run[0]][label].append(run)
    shown = [f"<h2>The runs</h2><p>{order} Click a question to open it.</p>"]
    for place, number in enumerate(sorted(columns, key=lambda n: -notable[n])[:MAX_QUESTIONS]):
        heading, cells = "", []
        for label, runs in columns[number].items():
            heading = runs[0][1]
            cells.append("".join(trace(f"{label}: {verdict}", run) for *_, verdict, run in runs))
        pair = "".join(f"<div>{cell}</div>" for cell in cells)
        shown.append(
            f'<details{" open" * (place < 3)}><summary>{number}. {escape(heading)}</summary><div class="pair">{pair}</div></details>\n'
        )
    if len(columns) > MAX_QUESTIONS:
        shown.append(f"<p>The other {len(columns) - MAX_QUESTIONS:,} are in the folder runs.</p>")
    return "".join(shown)


def trace(heading: str, run: Answer) -> str:
    lines = (line for block in display.paragraphs(run)[1:] for line in block)
    return f"<h4>{escape(heading)}</h4>" + "".join(as_html(*line) for line in lines)


def figures(rows: list[list[str]], verdicts: list[str]) -> str:
    listed = "".join(f"<li>{escape(verdict)}</li>" for verdict in verdicts)
    lines = []
    for row in rows:
        meaning = next((words for start, words in MEANINGS.items() if row[0].startswith(start)), "")
        lines.append(
            f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}<td><small>{meaning}</small></td></tr>"
        )
    chance = f"<h2>Could it be chance?</h2><p>{ABOUT_P}</p><ul>{listed}</ul>" if verdicts else ""
    return f"{chance}<h2>All the figures</h2><table>{''.join(lines)}</table>"


def class_table(rows: list[dict[str, str]]) -> str:
    """A class's table, in which each row links to that prompt's own report."""
    lines = ["".join(f"<th>{name}</th>" for name in rows[0])]
    for *cells, link in ([escape(str(cell)) for cell in row.values()] for row in rows):
        cells.append(f'<a href="{link}">open</a>' * bool(link))
        lines.append("".join(f"<td>{cell}</td>" for cell in cells))
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"

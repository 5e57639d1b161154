"""An ablation as one self-contained HTML page: a chart, the figures and the paired traces."""

from collections import Counter, defaultdict
from html import escape

from reactloop.lab.effects import Effect
from reactloop.lab.results import Evaluation, Result, side_by_side
from reactloop.run import display
from reactloop.run.screens import as_html

COLOURS = ("#1c6fb8", "#d9730d")
STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 70em; margin: 2em auto; padding: 0 1em }
pre { white-space: pre-wrap } table { border-collapse: collapse } td, th { padding: .15em 1.5em .15em 0; border-bottom: 1px solid #ddd; text-align: left }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(20em, 1fr)); gap: 1.5em; font-size: 14px }
details { border-top: 1px solid #ddd; padding: .4em 0 } summary { cursor: pointer } svg { max-width: 46em; font-size: 13px }
"""


def render(
    sides: dict[str, Evaluation], verdicts: list[str], effects: list[Effect], difference: list[str]
) -> str:
    edits = "\n".join(line for line in difference if not line.startswith("@@"))
    title = escape(" and ".join(sides).capitalize())
    first = next(iter(sides.values()))
    header, *rows = side_by_side(sides)
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title><style>{STYLE}</style>
<h1>{title}</h1><p>{first.questions} questions on {escape(first.model)}</p>
<h2>The difference between the prompts</h2><pre>{escape(edits)}</pre>
<h2>What changed</h2><ul>{"".join(f"<li>{escape(verdict)}</li>" for verdict in verdicts)}</ul>
{chart(sides) if effects else ""}
<table>{table_row("th", header)}{"".join(table_row("td", row) for row in rows)}</table>
<h2>The runs</h2><p>The pairs that differ most come first.</p>
{pairs(sides, effects)}</html>
"""


def table_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def chart(sides: dict[str, Evaluation]) -> str:
    """Bars for the share of runs that were right, with its interval, and that used each tool."""
    tools = sorted({tool for side in sides.values() for tool in side.summary["tool_calls"]})
    shapes, y = [], 0
    for tool in [None, *tools]:
        heading = f"Runs that called {tool}" if tool else "Right answers, with the 95% interval"
        shapes.append(f'<text y="{y + 18}" font-weight="bold">{escape(heading)}</text>')
        y += 26
        for colour, (label, side) in zip(COLOURS, sides.items(), strict=True):
            count = sum(tool in r.run.tool_calls for r in side.results) if tool else side.correct
            shapes.append(
                f'<text y="{y + 14}">{escape(label[:22])}</text><rect x="150" y="{y}" width="400" height="18" fill="#eee"/>'
                f'<rect x="150" y="{y}" width="{400 * count / len(side.results):.0f}" height="18" fill="{colour}"/>'
                f'<text x="560" y="{y + 14}">{count} of {len(side.results)}</text>'
            )
            if not tool:
                low, high = (150 + 400 * end for end in side.summary["interval"])
                shapes.append(
                    f'<path d="M{low:.0f} {y + 4}v10m0 -5H{high:.0f}m0 -5v10" stroke="#000" fill="none"/>'
                )
            y += 22
    return f'<svg viewBox="0 0 660 {y + 4}" role="img" aria-label="The table below, as bars">{"".join(shapes)}</svg>'


def pairs(sides: dict[str, Evaluation], effects: list[Effect]) -> str:
    changed = Counter(number for effect in effects for number in effect.differences)
    columns: dict[int, dict[str, str]] = defaultdict(lambda: dict.fromkeys(sides, ""))
    headings = {}
    for label, side in sides.items():
        for result in side.results:
            columns[result.number][label] += trace(label, result)
            headings[result.number] = (
                f"{result.number}. {result.question.text} ({result.question.answers[0]})"
            )
    return "".join(
        f"<details{' open' * (number in changed)}><summary>{escape(headings[number])}</summary><div class=pair>"
        + "".join(f"<div>{column}</div>" for column in columns[number].values())
        + "</div></details>\n"
        for number in sorted(columns, key=lambda number: -changed[number])
    )


def trace(label: str, result: Result) -> str:
    lines = (line for block in display.paragraphs(result.run)[1:] for line in block)
    return f"<h4>{escape(label)}: {result.verdict}</h4>" + "".join(as_html(*line) for line in lines)

"""Print the docs' tables from the files of benchmarks/results/, into the docs.

    python benchmarks/figures.py

A table stands between the lines `<!-- figures: NAME -->` and `<!-- end -->`.
"""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

from question_sets import SETS
from saved import RESULTS, Line, read

from reactloop.lab.results import sign_test

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "docs" / "benchmarks.md"]
BLOCK = re.compile(r"(<!-- figures: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
METHODS = {"alone": "The model alone", "act": "Actions only", "react": "ReAct"}
CHORES = {True: "Put a clean mug on the desk", False: "Put the mug on the desk"}
AGENTS = {
    "reactloop": "reactloop",
    "smolagents": "smolagents",
    "dspy": "DSPy",
    "langchain": "LangChain",
}


def key_of(line: Line) -> tuple[str, int, str]:
    """Return which question a line is about, and who answered it."""
    return line["set"], line["row"], line["method"]


def scored(name: str) -> list[Line]:
    """Return a file's lines in the questions' order. `right` takes in the reading of the unsure."""
    readings = {key_of(line): line["reading"] for line in read(RESULTS / "readings.jsonl")}
    lines = sorted(read(RESULTS / f"{name}.jsonl"), key=key_of)
    for line in lines:
        is_unsure = line["verdict"] == "unsure"
        line["right"] = (readings.get(key_of(line)) if is_unsure else line["verdict"]) == "right"
    return lines


def where(lines: list[Line], **wanted: object) -> list[Line]:
    """Return the lines whose fields have these values."""
    return [line for line in lines if all(line[field] == wanted[field] for field in wanted)]


def total(lines: list[Line], field: str) -> float:
    """Return the sum of one field."""
    return float(sum(line[field] for line in lines))


def count(lines: list[Line], field: str = "right") -> str:
    """Return how many of the lines have a true field, as in "24 of 30"."""
    return f"{total(lines, field):.0f} of {len(lines)}"


def for_each_right(lines: list[Line], field: str) -> str:
    """Return the cost of all the lines, divided by the number of right answers."""
    right = total(lines, "right")
    return f"{total(lines, field) / right:,.0f}" if right else "none right"


def share(ours: list[Line], theirs: list[Line], field: str) -> str:
    """Return our cost for a right answer as a share of theirs, if both sides have one."""
    if not (total(ours, "right") and total(theirs, "right")):
        return ""
    our_cost = total(ours, field) / total(ours, "right")
    their_cost = total(theirs, field) / total(theirs, "right")
    return f"{our_cost / their_cost:.2f}"


def paired(first: list[bool], second: list[bool]) -> tuple[int, int, float]:
    """Return how many questions only each side got right, and the chance of such a split."""
    pairs = list(zip(first, second, strict=True))
    ahead, behind = pairs.count((True, False)), pairs.count((False, True))
    return ahead, behind, sign_test(ahead, behind)


def split(first: list[Line], second: list[Line], field: str = "right") -> str:
    """Describe `paired` for two sides' lines, which must be of the same questions."""
    ahead, behind, p = paired([line[field] for line in first], [line[field] for line in second])
    chance = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    return f"{ahead} to {behind} ({chance})"


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """Return a Markdown table."""
    header = list(header)
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def answers() -> str:
    """Return the right answers of each method on each set, and the paired comparisons."""
    lines = scored("answers")
    rows = []
    for name, title in [*SETS.items(), (None, "**All**")]:
        of_set = where(lines, set=name) if name else lines
        alone, act, react = (where(of_set, method=method) for method in METHODS)
        counts = [count(alone), count(act), count(react)]
        rows.append([title, *counts, split(react, alone), split(react, act)])
    return table(["Set", *METHODS.values(), "ReAct to alone", "ReAct to Actions only"], rows)


def costs() -> str:
    """Return what each method wrote, and how much of its score rests on a reading."""
    answer_lines = scored("answers")
    rows = []
    for method, title in METHODS.items():
        lines = where(answer_lines, method=method)
        unsure = where(lines, verdict="unsure")
        unanswered = len(where(lines, answer=""))
        rows.append([title, for_each_right(lines, "written"), unanswered, count(unsure)])
    header = ["Method", "Tokens written for a right answer", "No answer", "Unsure, read as right"]
    return table(header, rows)


def raced() -> list[Line]:
    """Return the race's scored lines. `tokens` counts those that were read and those written."""
    return [line | {"tokens": line["read"] + line["written"]} for line in scored("race")]


def race() -> str:
    """Return each agent's right answers and costs, and ours as a share of theirs."""
    lines = raced()
    ours = where(lines, method="reactloop")
    rows = []
    for agent, title in AGENTS.items():
        its = where(lines, method=agent)
        row = [title, count(its), "" if its == ours else split(ours, its)]
        for field in ("seconds", "tokens"):
            row += [for_each_right(its, field), "" if its == ours else share(ours, its, field)]
        rows.append(row)
    header = ["Agent", "Right", "We to them", "Seconds for a right answer", "Our share"]
    return table([*header, "Tokens for a right answer", "Our share"], rows)


def profile() -> str:
    """Return what each agent's mean run was made of."""
    race_lines = raced()
    rows = []
    for agent, title in AGENTS.items():
        lines = where(race_lines, method=agent)
        tokens = [f"{total(lines, field) / len(lines):.0f}" for field in ("read", "written")]
        whole = total(lines, "seconds")
        reading, writing = total(lines, "reading_seconds"), total(lines, "writing_seconds")
        parts = [
            f"{seconds / whole:.0%}" for seconds in (reading, writing, whole - reading - writing)
        ]
        rows.append([title, *tokens, *parts])
    header = ["Agent", "Tokens read in a run", "Tokens written"]
    return table([*header, "Time spent reading", "Writing", "All else"], rows)


def headline() -> str:
    """Return the race in short, beside the model alone on the same questions."""
    race_lines = raced()
    asked = {(line["set"], line["row"]) for line in race_lines}
    alone = where(scored("answers"), method="alone")
    alone = [line for line in alone if (line["set"], line["row"]) in asked]
    rows = [[METHODS["alone"], count(alone), "not timed", "not counted"]]
    for agent, title in AGENTS.items():
        its = where(race_lines, method=agent)
        costs = [for_each_right(its, field) for field in ("seconds", "tokens")]
        rows.append([title, count(its), *costs])
    return table(["", "Right", "Seconds for a right answer", "Tokens for a right answer"], rows)


def house() -> str:
    """Return how many chores were done, with Thoughts and without."""
    lines = sorted(read(RESULTS / "chores.jsonl"), key=lambda line: line["seed"])
    rows = []
    for must_wash, title in CHORES.items():
        react, act = (where(lines, must_wash=must_wash, thoughts=on) for on in (True, False))
        if react:
            counts = [count(react, "done"), count(act, "done")]
            rows.append([f'"{title}"', *counts, split(react, act, "done")])
    return table(["Chores such as", "With Thoughts", "Actions only", "Done by one side only"], rows)


def sql() -> str:
    """Return how often the SQL tool's rows were right, and what its check doubted."""
    lines = read(RESULTS / "sql.jsonl")
    right, wrong = where(lines, right=True), where(lines, right=False, ran=True)
    rows = [
        ["Right at the first attempt", f"{len(where(right, attempts=1))} of {len(lines)}"],
        ["Right, with correction after an error", count(lines)],
        ["Wrong rows that the check doubted", count(wrong, "doubted")],
        ["Right rows that the check doubted", count(right, "doubted")],
    ]
    return table(["", "Questions"], rows)


def typed() -> str:
    """Return how many runs gave a value of the type that was asked for."""
    return table(
        ["", "Questions"], [["A valid value", count(read(RESULTS / "typed.jsonl"), "valid")]]
    )


def waits() -> str:
    """Return the median seconds of each wait."""
    lines = read(RESULTS / "speed.jsonl")
    rows = []
    for wait in dict.fromkeys(line["wait"] for line in lines):
        seconds = median(line["seconds"] for line in where(lines, wait=wait))
        rows.append([wait, f"{seconds:.0f}"])
    return table(["Wait", "Seconds"], rows)


def classroom() -> str:
    """Return how long a class waited in each round."""
    lines = read(RESULTS / "classroom.jsonl")
    rows = []
    for number in sorted({line["round"] for line in lines}):
        of_round = where(lines, round=number)
        seconds = [line["seconds"] for line in of_round]
        rate = 60 * total(of_round, "steps") / max(seconds)
        rows.append([number, f"{median(seconds):.0f} s", f"{max(seconds):.0f} s", f"{rate:.1f}"])
    header = ["Round", "Median wait", "Longest wait", "Steps a minute, for the whole class"]
    return table(header, rows)


TABLES: dict[str, Callable[[], str]] = {
    figure.__name__: figure
    for figure in (answers, costs, race, profile, headline, house, sql, typed, waits, classroom)
}


def with_figures(page: str) -> str:
    """Return a page's text, with each of its tables printed anew."""
    return BLOCK.sub(lambda block: f"{block[1]}\n{TABLES[block[2]]()}\n{block[3]}", page)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(with_figures(path.read_text(encoding="utf-8")), encoding="utf-8")

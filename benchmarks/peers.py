"""reactloop, smolagents, LangChain and DSPy: one server, the same tools, the same questions.

    python benchmarks/peers.py DATA RESULTS [--limit N] [--agents reactloop dspy]

The agents take turns, question by question. Each framework is installed in its own environment
under RESULTS, and its traces go to peer-NAME/log.txt there. It resumes.
"""

import argparse
import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from answers import paired, questions_of
from counters import counters

from reactloop.lab.questions import Question
from reactloop.lab.scoring.verdicts import score
from reactloop.models.local import engine, pinned, weights

PACKAGES = {
    "reactloop": [],
    "smolagents": ["smolagents[openai]==1.26.0"],
    "langchain": ["langchain==1.7.1", "langchain-openai==1.8.11"],
    "dspy": ["dspy==3.5.1"],
}
SETS = ("svamp", "squad", "hotpotqa")  # they take turns, so any limit has a share of each
# There is room to keep every agent's prompt, so that taking turns costs none of them a new reading.
SERVER = {"n_ctx": 8192, "n_parallel": 1, "cache_ram_mib": 6144, "endpoint_metrics": True}
WARM_UP = "What is 12 * 12?"  # untimed, so that the server has read the agent's prompt
# The server will not take a prompt from a kept chat that is over four times as long.
LONG_RUN_TOKENS = 1500  # three times the shortest prompt
KEY = secrets.token_hex(16)
HERE = Path(__file__).resolve().parent
Row = dict[str, Any]


def python_for(agent: str, results: Path) -> str:
    if not PACKAGES[agent]:
        return sys.executable
    python = results / f"venv-{agent}" / "bin" / "python"
    if not (done := python.parents[1] / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        install = ["-m", "pip", "install", "--quiet", "-e", str(HERE.parent), *PACKAGES[agent]]
        subprocess.run([python, *install], check=True)
        done.touch()
    return str(python)


@contextmanager
def started(agent: str, server: str, results: Path) -> Iterator[Callable[[str], str]]:
    """A function that asks the agent, which has already been imported and has read its prompt."""
    (folder := results / f"peer-{agent}").mkdir(parents=True, exist_ok=True)
    command = [python_for(agent, results), str(HERE / "peer.py"), agent, f"{server}/v1"]
    env, pipe = os.environ | {"REACT_OFFLINE": "1", "RACE_KEY": KEY}, subprocess.PIPE
    with (
        (folder / "log.txt").open("a", encoding="utf-8") as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True, env=env) as peer,
    ):

        def ask(question: str) -> str:
            assert peer.stdin
            assert peer.stdout
            task = [question, os.environ.get("REACT_LIBRARY", "")]
            print(json.dumps(task), file=peer.stdin, flush=True)
            if not (line := peer.stdout.readline()):
                raise SystemExit(f"{agent} has stopped. See {log.name}.")
            return str(json.loads(line))

        ask(WARM_UP)
        yield ask


def measure(ask: Callable[[str], str], server: str, question: Row) -> Row:
    before, start = counters(server, KEY), time.perf_counter()
    row = question | {"answer": ask(question["question"]), "seconds": time.perf_counter() - start}
    return row | {kind: total - before[kind] for kind, total in counters(server, KEY).items()}


def race(agents: list[str], data: Path, results: Path, limit: int) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {agent: [] for agent in agents}
    server, asks = None, {}
    with ExitStack() as running:
        for position in range(limit):
            name, number = SETS[position % len(SETS)], position // len(SETS) + 1
            question = questions_of(data, name, number)[-1] | {"set": name}
            for agent in agents:
                if not (file := results / f"peer-{agent}" / f"{name}-{number}.json").exists():
                    server = server or engine.start(weights.find(pinned.DEFAULT), KEY, **SERVER)
                    address = server.listening_address
                    if agent not in asks:
                        asks[agent] = running.enter_context(started(agent, address, results))
                    row = measure(asks[agent], address, question)
                    file.write_text(json.dumps(row), encoding="utf-8")
                    print(f"{position + 1} of {limit}, {agent}: {row['seconds']:.0f} s", flush=True)
                    if row["read"] + row["written"] > LONG_RUN_TOKENS:
                        asks[agent](WARM_UP)
                rows[agent].append(json.loads(file.read_text(encoding="utf-8")))
    return rows


def report(rows: dict[str, list[Row]]) -> None:
    """Each agent, and sign tests against the first: who was right, and who was quicker."""
    verdicts = {
        agent: [score(r["answer"], Question(r["question"], r["answers"])).verdict for r in its]
        for agent, its in rows.items()
    }
    marks = {agent: [verdict == "right" for verdict in its] for agent, its in verdicts.items()}
    first = next(iter(rows))
    for agent, its in rows.items():
        right, unsure = sum(marks[agent]), verdicts[agent].count("unsure")
        marked = list(zip(its, marks[agent], strict=True))
        by_set = ", ".join(f"{s} {sum(ok for r, ok in marked if r['set'] == s)}" for s in SETS)
        print(f"{agent}: {right} of {len(its)} right ({by_set}), {unsure} unsure")
        print(f"  median seconds for a question: {median(r['seconds'] for r in its):.0f}")
        for kind in ("seconds", "read", "written") if right else ():
            print(f"  {kind}, for each right answer: {sum(r[kind] for r in its) / right:,.0f}")
        if agent != first:
            ahead, behind, p = paired(marks[first], marks[agent])
            print(f"  right for {first} alone: {ahead}; for {agent} alone: {behind}; p = {p:.2g}")
            gaps = [b["seconds"] - a["seconds"] for a, b in zip(rows[first], its, strict=True)]
            ahead, behind, p = paired([gap > 0 for gap in gaps], [gap < 0 for gap in gaps])
            print(f"  {first} was quicker on {ahead}, and {agent} on {behind}; p = {p:.2g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--agents", nargs="+", choices=PACKAGES, default=list(PACKAGES))
    parser.add_argument("--limit", type=int, default=40)
    given = parser.parse_args()
    report(race(given.agents, given.data, given.results.resolve(), given.limit))


if __name__ == "__main__":
    main()

"""The race: reactloop, smolagents, DSPy and LangChain, with one server and the same tools.

    python benchmarks/peers.py DATA FOLDER [--sets svamp squad] [--threads N]

Each framework is installed in an environment of its own under FOLDER, where its traces go too.
The agents take turns on each question, and a question's lines are saved together. So the seconds
that are compared always come from one machine, also if the race goes on elsewhere.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import saved
from llama_server import counters, llama_server
from question_sets import HELD_OUT, questions_of

from reactloop.lab.questions import Question
from reactloop.lab.scoring.verdicts import score
from reactloop.models.local import pinned, weights

PACKAGES = {
    "reactloop": [],
    "smolagents": ["smolagents[openai]==1.26.0"],
    "dspy": ["dspy==3.5.1"],
    "langchain": ["langchain==1.7.1", "langchain-openai==1.8.11"],
}
SETS = ("svamp", "squad", "hotpotqa")  # they take turns, so an unfinished race has some of each
QUESTIONS = [(name, HELD_OUT[name][position]) for position in range(10) for name in SETS]
# There is room to keep every agent's prompt, so that taking turns costs none of them a new reading.
FLAGS = ["-c", "8192", "--cache-ram", "6144"]
WARM_UP = "What is 12 * 12?"  # untimed, so that the server has read the agent's prompt
# The server will not take a prompt from a kept chat that is over four times as long.
LONG_RUN_TOKENS = 1500  # three times the shortest prompt
HERE = Path(__file__).resolve().parent
Ask = Callable[[str], str]


def python_for(agent: str, folder: Path) -> str:
    """Return the Python that has this framework, and install it first if need be."""
    if not PACKAGES[agent]:
        return sys.executable
    environment = folder / f"venv-{agent}"
    python = environment / "bin" / "python"
    if not (environment / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        install = ["-m", "pip", "install", "--quiet", "-e", str(HERE.parent), *PACKAGES[agent]]
        subprocess.run([python, *install], check=True)
        (environment / "installed").touch()
    return str(python)


@contextmanager
def started(agent: str, server: str, folder: Path) -> Iterator[Ask]:
    """Yield a function that asks the agent, which has been imported and has read its prompt."""
    command = [python_for(agent, folder), str(HERE / "peer.py"), agent, f"{server}/v1"]
    env, pipe = os.environ | {"REACT_OFFLINE": "1"}, subprocess.PIPE
    with (
        (folder / f"{agent}.log").open("a", encoding="utf-8") as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True, env=env) as peer,
    ):

        def ask(question: str) -> str:
            assert peer.stdin
            assert peer.stdout
            task = [question, os.environ.get("REACT_LIBRARY", "")]
            print(json.dumps(task), file=peer.stdin, flush=True)
            line = peer.stdout.readline()
            if not line:
                raise SystemExit(f"{agent} has stopped. See {log.name}.")
            return str(json.loads(line))

        ask(WARM_UP)
        yield ask


def measure(ask: Ask, server: str, question: Question) -> saved.Line:
    """Return one agent's answer to one question, and what it cost by the server's own count."""
    before, start = counters(server), time.perf_counter()
    answer = ask(question.text)
    seconds = time.perf_counter() - start
    costs = {kind: round(total - before[kind], 1) for kind, total in counters(server).items()}
    if costs["read"] + costs["written"] > LONG_RUN_TOKENS:
        ask(WARM_UP)
    verdict = score(answer, question).verdict
    return {"verdict": verdict, "answer": answer, "seconds": round(seconds, 1)} | costs


def main() -> None:
    """Ask every agent each question that has no lines yet."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--threads", default="-1", help="of the server; by default, every core")
    given = parser.parse_args()
    folder = given.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    out = saved.RESULTS / "race.jsonl"
    done = {(line["set"], line["row"]) for line in saved.read(out)}
    chosen = [(name, row) for name, row in QUESTIONS if name in given.sets]
    left = [question for question in chosen if question not in done]
    if not left:
        return
    with ExitStack() as running:
        model = weights.find(pinned.DEFAULT)
        server = running.enter_context(llama_server(model, *FLAGS, "--threads", given.threads))
        asks = {agent: running.enter_context(started(agent, server, folder)) for agent in PACKAGES}
        for name, row in left:
            question = questions_of(given.data, name)[row]
            lines = {agent: measure(ask, server, question) for agent, ask in asks.items()}
            for agent, line in lines.items():
                saved.append(out, {"set": name, "row": row, "method": agent} | line)


if __name__ == "__main__":
    main()

"""The wait for an exercise: beside llama-server with the same file, and after an edit to a rule.

    python benchmarks/speed.py RESULTS [--rounds N]

Each time is a new process, from its start. It needs the server that llama_server.py describes.
It resumes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from llama_server import llama_server

from reactloop.lab.switches import switch_off
from reactloop.models.local import pinned, weights
from reactloop.models.local.embedded import EmbeddedModel

ROOT = Path(__file__).resolve().parents[1]
EXERCISE = "import test_react_Tokyo as t; t.react_agent(t.QUESTION)"
FIRST_THOUGHT = """
import os, sys, agent
agent.react_agent("What is 987 * 654?", prompt=sys.argv[1], on_step=lambda step: os._exit(0))
"""
RATIOS = [
    ("exercise, nothing saved", "exercise, llama-server"),
    ("exercise, prompt saved", "exercise, llama-server"),
    ("first thought, rule 6 deleted", "first thought, nothing saved"),
    ("first thought, rule 1 deleted", "first thought, nothing saved"),
]


def python(code: str, *arguments: str, **settings: str) -> None:
    env = os.environ | {"REACT_OFFLINE": "1"} | settings
    command = [sys.executable, "-c", code, *arguments]
    subprocess.run(command, env=env, cwd=ROOT, check=True, stdout=sys.stderr)


def without_rule(prompt: Path, number: int) -> str:
    """Return the prompt's text without one rule."""
    return switch_off(prompt, [], rules=[number]).prompt or ""


def one_round(model: Path) -> dict[str, float]:
    prompt, chars = ROOT / "prompt.md", str(EmbeddedModel.observation_chars)

    def served() -> None:
        with llama_server(model) as server:
            settings = {"OPENAI_BASE_URL": f"{server}/v1", "OPENAI_API_KEY": "none"}
            python(EXERCISE, REACT_MODEL="openai:model", REACT_OBSERVATION_CHARS=chars, **settings)

    def embedded(home: str, *arguments: str) -> Callable[[], None]:
        return lambda: python(*arguments, REACT_MODEL=f"local:{model}", REACT_HOME=home)

    seconds = {}
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as two:
        for name, work in {
            "exercise, llama-server": served,
            "exercise, nothing saved": embedded(one, EXERCISE),
            "exercise, prompt saved": embedded(one, EXERCISE),
            "first thought, nothing saved": embedded(two, FIRST_THOUGHT, prompt.read_text("utf-8")),
            "first thought, rule 6 deleted": embedded(two, FIRST_THOUGHT, without_rule(prompt, 6)),
            "first thought, rule 1 deleted": embedded(two, FIRST_THOUGHT, without_rule(prompt, 1)),
        }.items():
            start = time.perf_counter()
            work()
            seconds[name] = time.perf_counter() - start
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    given.results.mkdir(parents=True, exist_ok=True)
    files = [given.results / f"speed-{number}.json" for number in range(1, given.rounds + 1)]
    for file in files:
        if not file.exists():
            file.write_text(json.dumps(one_round(weights.find(pinned.DEFAULT))), encoding="utf-8")
    rounds = [json.loads(file.read_text(encoding="utf-8")) for file in files]
    for name in rounds[0]:
        print(f"{name}: {median(seconds[name] for seconds in rounds):.1f} s")
    for ours, beside in RATIOS:
        ratios = sorted(round(seconds[ours] / seconds[beside], 2) for seconds in rounds)
        print(f"{ours} / {beside}: {median(ratios):.2f}, of {ratios}")


if __name__ == "__main__":
    main()

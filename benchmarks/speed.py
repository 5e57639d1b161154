"""The wait for an exercise: beside llama-server with the same file, and after an edit to a rule.

    python benchmarks/speed.py [--rounds N]

Each time is a new process, from its start. It needs the server that llama_server.py describes.
A round's lines are saved together, and it goes on from the rounds that its file already has.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import saved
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


def python(code: str, *arguments: str, **settings: str) -> None:
    env = os.environ | {"REACT_OFFLINE": "1"} | settings
    command = [sys.executable, "-c", code, *arguments]
    subprocess.run(command, env=env, cwd=ROOT, check=True, stdout=sys.stderr)


def without_rule(prompt: Path, number: int) -> str:
    """Return the prompt's text without one rule."""
    return switch_off(prompt, [], rules=[number]).prompt or ""


def one_round(model: Path) -> dict[str, float]:
    """Return the seconds of each wait."""
    prompt, chars = ROOT / "prompt.md", str(EmbeddedModel.observation_chars)

    def served() -> None:
        with llama_server(model) as server:
            settings = {"OPENAI_BASE_URL": f"{server}/v1", "OPENAI_API_KEY": "none"}
            python(EXERCISE, REACT_MODEL="openai:model", REACT_OBSERVATION_CHARS=chars, **settings)

    def embedded(home: str, *arguments: str) -> Callable[[], None]:
        return lambda: python(*arguments, REACT_MODEL=f"local:{model}", REACT_HOME=home)

    seconds = {}
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as two:
        exercise = embedded(one, EXERCISE)
        waits = {
            "The Tokyo exercise, reading the prompt first": exercise,
            "The same, once the prompt's state is saved": exercise,
            "The same, on a newly started `llama-server` built for the processor": served,
            "The first Thought, reading the prompt first": embedded(
                two, FIRST_THOUGHT, prompt.read_text("utf-8")
            ),
        }
        for rule in (6, 1):
            work = embedded(two, FIRST_THOUGHT, without_rule(prompt, rule))
            waits[f"The first Thought after rule {rule} is deleted"] = work
        for name, work in waits.items():
            start = time.perf_counter()
            work()
            seconds[name] = time.perf_counter() - start
    return seconds


def main() -> None:
    """Run each round that has no lines yet."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1)
    given = parser.parse_args()
    out = saved.RESULTS / "speed.jsonl"
    done = {line["round"] for line in saved.read(out)}
    for number in range(len(done) + 1, given.rounds + 1):
        for wait, seconds in one_round(weights.find(pinned.DEFAULT)).items():
            saved.append(out, {"round": number, "wait": wait, "seconds": round(seconds, 1)})


if __name__ == "__main__":
    main()

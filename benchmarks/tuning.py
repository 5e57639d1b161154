"""Would another setting of the engine, or less text, shorten the wait? One change at a time.

    python benchmarks/tuning.py DATA RESULTS [--limit N] [--files OTHER.gguf ...]

Each trial starts llama-server (see speed.py), and asks N practice questions of each of three sets.
It resumes.
"""

import argparse
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from answers import questions_of
from counters import counters
from speed import llama_server

import agent
from reactloop.lab.questions import Question
from reactloop.lab.scoring.verdicts import score
from reactloop.models.hosted.compatible import CompatibleModel
from reactloop.models.local import pinned, weights
from reactloop.models.local.embedded import PROVIDER, EmbeddedModel
from reactloop.models.providers import Provider


@dataclass
class Trial:
    """One change: flags for llama-server, another file, shorter observations or a further rule."""

    flags: str = ""
    file: Path | None = None
    observation_chars: int = EmbeddedModel.observation_chars
    rule: str = ""


TRIALS = {
    "as shipped": Trial(),
    "batches of 512": Trial("--batch-size 512 --ubatch-size 512"),
    "repacked weights": Trial("--repack"),
    "longer drafts": Trial("--spec-ngram-simple-size-n 2 --spec-ngram-simple-size-m 7"),
    "no drafts": Trial("--spec-ngram-simple-size-n 1000"),  # --spec-type can only add a kind
    "half the observation": Trial(observation_chars=EmbeddedModel.observation_chars // 2),
    "short thoughts": Trial(rule="7. Short thoughts: a Thought has ten words at most.\n"),
    "one thread": Trial("--threads 1"),
}


def measure(trial: Trial, data: Path, limit: int) -> dict[str, Any]:
    """Run a trial on a new server. Return its counters, its time and the answers."""
    file = trial.file or weights.find(pinned.DEFAULT)
    rows = []
    prompt = agent.PROMPT.read_text(encoding="utf-8") + trial.rule
    start = time.perf_counter()
    with llama_server(file, "--metrics", *trial.flags.split()) as server:
        url = f"{server}/v1"
        model = CompatibleModel(Provider("llamacpp", url), url, "none", "model", 0)
        model.reply_tokens = PROVIDER.reply_tokens
        model.observation_chars = trial.observation_chars
        for name in ("svamp", "squad", "hotpotqa"):
            for row in questions_of(data, name, limit, practice=True):
                answer = agent.react_agent(row["question"], llm=model, prompt=prompt, verbose=False)
                rows.append(row | {"answer": answer if answer.found else ""})
        return counters(server) | {"seconds": time.perf_counter() - start, "rows": rows}


def report(name: str, trial: dict[str, Any], usual: dict[str, Any]) -> None:
    """Print a trial's figures, beside those of the settings as they are shipped."""
    rows = trial["rows"]
    verdicts = [score(row["answer"], Question(row["question"], row["answers"])) for row in rows]
    right = sum(verdict.correct for verdict in verdicts)
    same = sum(row in usual["rows"] for row in rows)
    print(
        f"{name}: {trial['seconds']:.0f} s, {trial['seconds'] / usual['seconds']:.2f} as long.",
        f"Read {trial['read']:.0f} tokens, {trial['read'] / trial['reading']:.1f} a second;",
        f"wrote {trial['written']:.0f}, {trial['written'] / trial['writing']:.1f} a second.",
        f"Of {len(rows)} answers, {right} right and {same} unchanged.",
        flush=True,
    )


def main() -> None:
    """Run the trials that have no saved result yet, and report them all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--limit", type=int, default=1)
    parser.add_argument("--files", type=Path, nargs="+", default=[], help="other quantisations")
    given = parser.parse_args()
    os.environ.setdefault("REACT_MODEL_TIMEOUT", "900")
    folder = given.results / f"tuning-{given.limit}"
    folder.mkdir(parents=True, exist_ok=True)
    done = {}
    for name, trial in (TRIALS | {file.stem: Trial(file=file) for file in given.files}).items():
        saved = folder / f"{name}.json"
        if not saved.exists():
            saved.write_text(json.dumps(measure(trial, given.data, given.limit)), encoding="utf-8")
        done[name] = json.loads(saved.read_text(encoding="utf-8"))
        report(name, done[name], done["as shipped"])


if __name__ == "__main__":
    main()

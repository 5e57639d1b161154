"""`evaluate`: run an agent on a set of questions, and score its answers."""

import sys
from collections.abc import Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base.text import printable
from reactloop.lab import adapters, batches, folders
from reactloop.lab import questions as question_files
from reactloop.lab.baseline import model_alone
from reactloop.lab.results import Evaluation
from reactloop.lab.runner import Runner, tasks_for
from reactloop.lab.scoring.runs import Scorer
from reactloop.models import LLM
from reactloop.run.screens import emit


def evaluate(
    agent: adapters.Agent,
    questions: question_files.Source = None,
    *,
    llm: LLM = None,
    tools: Iterable[Any] | None = None,
    prompt: str | PathLike[str] | None = None,
    max_steps: int | None = None,
    limit: int | None = None,
    repeat: int = 1,
    temperature: float = 0,
    no_tools: bool = False,
    scorer: Scorer | None = None,
    jobs: int = 1,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    verbose: bool = True,
) -> Evaluation:
    """Score an agent, such as react_agent. Each run is saved as it ends, and `resume` reuses it.

    `scorer(answer, expected)` takes the place of the built-in scorer. It is given the Answer and
    the expected text, and returns True, False, or None for unsure.
    """
    chosen = question_files.load(questions)
    batches.check_options(
        len(chosen), temperature, limit=limit, repeat=repeat, jobs=jobs, max_steps=max_steps
    )
    chosen = chosen[:limit]
    agent = adapters.adapted(agent)
    if no_tools:
        llm = llm or adapters.default_of(agent, "llm")
        agent = model_alone
    runner = Runner(
        agent,
        llm=llm,
        tools=tools,
        prompt=prompt,
        max_steps=max_steps,
        temperature=temperature,
        scorer=scorer,
    )

    folder = Path(out) if out else folders.own_folder(resume, runner.fingerprint, chosen, repeat)
    folders.check_free(folder, resume)
    folders.claim(folder, runner.fingerprint)

    work = [partial(runner.run, task, folder) for task in tasks_for(chosen, repeat)]
    if verbose:
        time = batches.estimate(len(work), runner.model_name)
        again = "run this again" if resume else "run this again with resume=True"
        opening = f"Evaluating {runner.model_name}: {time} Saving to {folder}"
        emit(printable(f"{opening}; if interrupted, {again}."), sys.stderr)
    results = batches.run_all(work, jobs, runner.model_name, verbose)

    evaluation = runner.summarise(results, folder)
    if verbose:
        for sentence in evaluation.declined_calls():
            emit(printable(sentence), sys.stderr)
    if not out and not evaluation.summary["failed"]:
        folders.finish(folder)
    return evaluation

"""Running an agent on many questions."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext, suppress
from functools import partial
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base import settings, threads
from reactloop.base.errors import ContextOverflow, InputError, ModelError
from reactloop.base.progress import progress_bar
from reactloop.base.text import printable, shorten
from reactloop.lab import adapters, folders, report
from reactloop.lab import questions as question_files
from reactloop.lab.baseline import model_alone
from reactloop.lab.questions import Question
from reactloop.lab.results import Evaluation, Result
from reactloop.lab.setups import setup_of
from reactloop.models import LLM
from reactloop.run.answer import Answer, load_run
from reactloop.run.prompt import read_prompt
from reactloop.run.screens import emit

MAX_JOBS = 256
MAX_RUNS = 1_000_000
FAILURES_IN_A_ROW = 5  # then the model is gone, and the rest would only fail too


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
    jobs: int = 1,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    verbose: bool = True,
) -> Evaluation:
    """Score `agent`, such as react_agent. Each run is saved as it ends, and `resume` reuses it."""
    chosen = question_files.load(questions)
    check_options(
        len(chosen), temperature, limit=limit, repeat=repeat, jobs=jobs, max_steps=max_steps
    )
    chosen, agent = chosen[:limit], adapters.adapted(agent)
    model = adapters.model_for(agent, llm, temperature)
    if no_tools:
        agent, model = model_alone, adapters.model_for(model_alone, model or llm, temperature)
    tools = None if tools is None else list(tools)
    if prompt is None and "prompt" in signature(agent).parameters:
        prompt = adapters.prompt_of(agent)
    text = None if prompt is None else read_prompt(prompt)[1]  # an edit must not split the runs
    setup = setup_of(agent, model, text, tools, temperature=temperature * 1.0, steps=max_steps)
    name = setup["model"]
    folder = Path(out) if out else folders.own_folder(resume, setup, chosen, repeat)
    folders.check_free(folder, resume)
    folders.claim(folder, setup)

    given: dict[str, Any] = {"llm": model, "tools": tools, "prompt": text, "max_steps": max_steps}
    ask = partial(adapters.call, agent, verbose=False, **given)
    tasks = [
        partial(run_one, ask, number, turn, question, folder)
        for number, question in enumerate(chosen, 1)
        for turn in range(1, repeat + 1)
    ]
    jobs = 1 if name.startswith("local:") else jobs  # it answers one request at a time
    if verbose:
        again = "run this again" if resume else "run this again with resume=True"
        opening = f"Evaluating {name}: {estimate(len(tasks), name)} Saving to {folder}"
        emit(printable(f"{opening}; if interrupted, {again}."), sys.stderr)
    results = collect(at_once(tasks, jobs), len(tasks), verbose)
    evaluation = Evaluation(sorted(results, key=lambda r: (r.number, r.turn)), folder, name)
    folders.write_record(folder, setup, evaluation.summary)
    report.write_page(folder / "report.html", evaluation.html)
    if not out and not evaluation.summary["failed"]:
        folders.finish(folder)
    return evaluation


def estimate(runs: int, model: str) -> str:
    """A first guess. In a terminal, a bar then tells the time left from the runs so far."""
    low, high = (10, 50) if model.startswith("local:") else (1, 10)  # seconds for a run
    least, most = math.ceil(runs * low / 60), math.ceil((runs + 1) * high / 60)
    span = f"about {least} to {most} minutes" if most > least else "under a minute"
    return f"{runs} run{'s' * (runs != 1)}, {span}."


def check_options(questions: int, temperature: float, **counts: int | None) -> None:
    for name, value in counts.items():
        most = {"jobs": MAX_JOBS, "repeat": MAX_RUNS // max(questions, 1)}.get(name, MAX_RUNS)
        if value is not None and not (isinstance(value, int) and 1 <= value <= most):
            raise InputError(f"{name} is {value!r}. Make it a whole number from 1 to {most:,}.")
    if not 0 <= temperature <= 2:
        raise InputError(f"temperature is {temperature}. Make it a number from 0 to 2.")


Outcome = tuple[Result, Exception | None]


def run_one(
    ask: Callable[[str], Answer], number: int, turn: int, question: Question, folder: Path
) -> Outcome:
    file = folder / "runs" / f"{number}-{turn}-{folders.digest(question.text)}.json"
    with suppress(InputError):  # not run yet, or damaged
        if not (saved := Result(number, question, load_run(file), turn)).failed:
            return saved, None
    failure = None
    try:
        run = ask(question.text)
    except Exception as error:
        text, failure = settings.without_keys(f"{type(error).__name__}: {error}"), error
        run = Answer(text, "error", getattr(error, "steps", []), question.text, found=False)
    file.unlink(missing_ok=True)
    run.save(file)
    return Result(number, question, run, turn), failure


def at_once(tasks: Sequence[Callable[[], Outcome]], jobs: int) -> Iterator[Outcome]:
    if jobs == 1:
        yield from (task() for task in tasks)
        return
    running: set[Future[Outcome]] = set()
    for position, task in enumerate(tasks, 1):
        running.add(threads.start(task).future)
        while len(running) >= (jobs if position < len(tasks) else 1):
            done, running = wait(running, threads.SLICE, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)


def collect(outcomes: Iterator[Outcome], total: int, verbose: bool) -> list[Result]:
    results, failures = [], 0
    with progress_bar("Running") if verbose else nullcontext() as show:
        for result, failure in outcomes:
            results.append(result)
            if show:
                line = f"{shorten(result.question.text, 60)} -> {shorten(result.run.text, 90)}"
                emit(f"[{len(results)}/{total}] {result.verdict}: {printable(line)}", sys.stderr)
                show(len(results), total)
            is_lasting = isinstance(failure, ModelError | InputError)
            failures = (
                failures + 1 if is_lasting and not isinstance(failure, ContextOverflow) else 0
            )
            if failure and failures >= min(FAILURES_IN_A_ROW, total):
                raise failure
    return results

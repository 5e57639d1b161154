"""Making many runs: checking the options, estimating the time, and showing the progress."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext

from reactloop.base import threads
from reactloop.base.errors import ContextOverflow, InputError, ModelError
from reactloop.base.progress import progress_bar
from reactloop.base.text import printable, shorten
from reactloop.lab.report import counted
from reactloop.lab.results import Result
from reactloop.lab.runner import Outcome
from reactloop.run.screens import emit

MAX_JOBS = 256
MAX_RUNS = 1_000_000
FAILURES_IN_A_ROW = 5  # then the model is gone, and the other runs would only fail too
CHECK_SECONDS = 0.1  # On Windows, Ctrl-C is not felt during a wait, so each wait is short.
Work = Callable[[], Outcome]  # it makes one run


def check_options(questions: int, temperature: float, **counts: int | None) -> None:
    """Refuse a temperature, or a count such as `limit`, that is out of range."""
    highest = {"jobs": MAX_JOBS, "repeat": MAX_RUNS // max(questions, 1)}
    for name, value in counts.items():
        most = highest.get(name, MAX_RUNS)
        if value is not None and not (isinstance(value, int) and 1 <= value <= most):
            raise InputError(f"{name} is {value!r}. Make it a whole number from 1 to {most:,}.")
    if not 0 <= temperature <= 2:
        raise InputError(f"temperature is {temperature}. Make it a number from 0 to 2.")


def is_embedded(model_name: str) -> bool:
    """Return whether this is the embedded model, which is slow and serves one run at a time."""
    return model_name.startswith("local:")


def estimate(runs: int, model_name: str) -> str:
    """Return a first guess of the time, such as "40 runs, about 7 to 35 minutes."."""
    fastest, slowest = (10, 50) if is_embedded(model_name) else (1, 10)  # seconds for a run
    least = math.ceil(runs * fastest / 60)
    most = math.ceil((runs + 1) * slowest / 60)
    time = f"about {least} to {most} minutes" if most > max(least, 1) else "under a minute"
    return f"{counted(runs, 'run')}, {time}."


def run_all(work: Sequence[Work], jobs: int, model_name: str, verbose: bool) -> list[Result]:
    """Make all the runs, and return their results in the order in which they ended.

    If the model fails on several runs in a row, its error is raised.
    """
    if jobs == 1 or is_embedded(model_name):
        outcomes: Iterator[Outcome] = (make_run() for make_run in work)
    else:
        outcomes = in_threads(work, jobs)
    results = []
    failures = 0
    with progress_bar("Running") if verbose else nullcontext() as show_progress:
        for outcome in outcomes:
            results.append(outcome.result)
            if show_progress:
                emit(f"[{len(results)}/{len(work)}] {progress_line(outcome.result)}", sys.stderr)
                show_progress(len(results), len(work))
            failures = failures + 1 if would_fail_again(outcome.error) else 0
            if outcome.error and failures >= min(FAILURES_IN_A_ROW, len(work)):
                raise outcome.error
    return results


def would_fail_again(error: Exception | None) -> bool:
    """Return whether an error is likely to meet the next question too."""
    return isinstance(error, ModelError | InputError) and not isinstance(error, ContextOverflow)


def progress_line(result: Result) -> str:
    """Return a line such as "right: What is 6 * 7? -> 42"."""
    question = shorten(result.question.text, 60)
    return printable(f"{result.verdict}: {question} -> {shorten(result.run.text, 90)}")


def in_threads(work: Sequence[Work], jobs: int) -> Iterator[Outcome]:
    """Make up to `jobs` runs at a time, and yield each outcome when it is there."""
    running: set[Future[Outcome]] = set()
    started = 0
    while running or started < len(work):
        while len(running) < jobs and started < len(work):
            running.add(threads.start(work[started]).future)
            started += 1
        ended, running = wait(running, CHECK_SECONDS, return_when=FIRST_COMPLETED)
        for future in ended:
            yield future.result()

"""A bar for a wait. It is drawn only in a terminal, and leaves nothing behind."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

Show = Callable[[float, float | None], None]  # takes how much is done, and how much there is in all


@contextmanager
def progress_bar(label: str, is_long: bool = False) -> Iterator[Show]:
    """Show a bar, and yield the function that moves it.

    A notebook or an IDE cannot draw the bar. There, a long wait gets a line at each tenth.
    """
    console = Console(stderr=True)
    tenths_shown = 0

    def show(done: float, total: float | None) -> None:
        nonlocal tenths_shown
        bar.update(task, completed=done, total=total)
        if is_long and bar.disable and total and 10 * done // total > tenths_shown:
            tenths_shown = int(10 * done // total)
            print(f"{label}: {done / total:.0%}", file=sys.stderr, flush=True)

    with Progress(console=console, transient=True, disable=not console.is_interactive) as bar:
        task = bar.add_task(label, total=None)
        yield show

"""Where the Tokyo exercise's time goes, from the first import to the answer.

    python benchmarks/phases.py

Run it twice: the second run finds the prompt saved.
"""

import os
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

seconds: dict[str, float] = defaultdict(float)


def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function that does the same, and adds the time that it takes to `seconds`."""

    def call(*args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter()
        result = function(*args, **kwargs)
        seconds[name] += time.perf_counter() - start
        return result

    return call


def main() -> None:
    """Run the exercise once, and print the time of each phase."""
    os.environ.update(REACT_OFFLINE="1", REACT_MODEL="local")
    start = time.perf_counter()
    from counters import counters

    from reactloop.models.local import embedded, engine
    from test_react_Tokyo import QUESTION, react_agent  # type: ignore[attr-defined]

    engine.library()
    seconds["imports"] = time.perf_counter() - start
    engine.start = timed("loading", partial(engine.start, endpoint_metrics=True))
    react_agent(QUESTION)
    whole = time.perf_counter() - start
    (running,) = embedded.in_memory.values()
    counted = counters(running.server.listening_address, running.key)
    seconds[f"reading {counted['read']:.0f} tokens"] = counted["reading"]
    seconds[f"writing {counted['written']:.0f} tokens"] = counted["writing"]
    seconds["restoring the prompt, tools, loop and display"] = whole - sum(seconds.values())
    for name, spent in seconds.items():
        print(f"{name}: {spent:.1f} s, {spent / whole:.0%}")


if __name__ == "__main__":
    main()

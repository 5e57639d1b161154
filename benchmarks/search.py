"""The offline library on HotpotQA's pages: indexing once, beside searching.

python benchmarks/search.py DATA
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

from question_sets import questions_of

from tools import search_web


def seconds_to_search(query: str) -> float:
    """Return how long one call of search_web takes."""
    started = time.perf_counter()
    search_web(query)
    return time.perf_counter() - started


def main() -> None:
    """Print the time of the first search, which builds the index, and of 100 more."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    queries = [question.text for question in questions_of(data, "hotpotqa", 101).values()]
    with tempfile.TemporaryDirectory() as home:
        os.environ["REACT_HOME"] = home  # so that there is no index yet
        first, *later = map(seconds_to_search, queries)
    median = statistics.median(later)
    print(f"the first search, which builds the index: {1000 * first:.0f} ms")
    print(f"{len(later)} more: median {1000 * median:.1f} ms, slowest {1000 * max(later):.1f} ms")
    print(f"ratio of the first to the median: {first / median:.0f}")


if __name__ == "__main__":
    main()

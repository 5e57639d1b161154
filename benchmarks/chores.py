"""The chores of the course's house.py, with Thoughts and without. The house's state judges them.

    python benchmarks/chores.py [--jobs N]
    python benchmarks/chores.py --practice 8 --out FILE

It asks the model of the settings, and goes on from the lines that its file already has.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import saved

from reactloop.course.kit.house import House, do_chore

# A house is made from its seed. The seeds from 100 on may be tried while writing the prompt.
HELD_OUT = range(30)
PRACTICE = range(100, 200)


def measure(chore: tuple[int, bool, bool], out: Path) -> None:
    """Try one chore, and save its line."""
    seed, must_wash, thoughts = chore
    house = House(seed, must_wash)
    run = do_chore(house, thoughts, verbose=False)
    line = {"seed": seed, "must_wash": must_wash, "thoughts": thoughts, "done": house.is_done()}
    calls = [f"{step.tool} {step.argument}" for step in run.steps if step.tool]
    saved.append(out, line | saved.facts_of(run) | {"calls": calls})


def main() -> None:
    """Try each house's chore with washing and without, each with Thoughts and without."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="runs at once, against an endpoint")
    parser.add_argument("--practice", type=int, help="try so many of the houses that may be read")
    parser.add_argument("--out", type=Path, help="another file than results/chores.jsonl")
    given = parser.parse_args()
    if given.practice and not given.out:
        parser.error("a trial needs a file of its own: give --out FILE")
    out = given.out or saved.RESULTS / "chores.jsonl"

    done = {(line["seed"], line["must_wash"], line["thoughts"]) for line in saved.read(out)}
    seeds = PRACTICE[: given.practice] if given.practice else HELD_OUT
    chores = [
        (seed, must_wash, thoughts)
        for must_wash in (True, False)
        for seed in seeds
        for thoughts in (True, False)
        if (seed, must_wash, thoughts) not in done
    ]
    with ThreadPoolExecutor(given.jobs) as pool:
        list(pool.map(partial(measure, out=out), chores))


if __name__ == "__main__":
    main()

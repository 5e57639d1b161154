"""Could a count, or a difference between two counts, be chance?"""

import math
from statistics import NormalDist

NOISE = 0.05  # a difference whose p is below this is taken to be real
SMALL_EFFECT = 0.3  # a share of the questions. If a larger effect could hide, there are too few
USUAL_TESTS = 7  # about so many measures differ in a comparison
GOOD_NUMBER = 20  # of questions, for a first comparison
Z_95 = 1.96  # 95% of a normal distribution lies within so many standard deviations
Z_POWER = 0.84  # 80% of a normal distribution lies below this


def interval(share: float, count: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share, which stays sensible for few questions."""
    if not count:
        return 0.0, 1.0
    weight = Z_95**2 / count
    centre = (share + weight / 2) / (1 + weight)
    spread = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return max(0.0, centre - spread), min(1.0, centre + spread)


def sign_test(better: int, worse: int) -> float:
    """Return the chance of so uneven a split, if each change were the toss of a coin."""
    tosses = better + worse
    as_uneven = 0
    ways = 1  # to get this many heads. math.comb would work each out from the start
    for heads in range(min(better, worse) + 1):
        as_uneven += ways
        ways = ways * (tosses - heads) // (heads + 1)
    all_ways: int = 2**tosses
    return min(1.0, 2 * as_uneven / all_ways)


def allowing_for_several(chances: list[float]) -> list[float]:
    """Apply Holm's correction to p-values. Among several tests, one is easily uneven by luck."""
    adjusted = list(chances)
    highest = 0.0
    smallest_first = sorted(range(len(chances)), key=lambda position: chances[position])
    for rank, position in enumerate(smallest_first):
        tests_left = len(chances) - rank
        highest = max(highest, tests_left * chances[position])
        adjusted[position] = min(1.0, highest)
    return adjusted


def fewest_questions(tests: int) -> int:
    """Return the least number of questions on which a change, if all show it, is not chance."""
    return math.floor(math.log2(2 * tests / NOISE)) + 1


def largest_effect(more: int, fewer: int, questions: int) -> float:
    """Return the largest net change, as a share of the questions, that these counts allow.

    This is the upper end of Newcombe's interval for the difference of two shares.
    """
    larger = max(more, fewer) / questions
    smaller = min(more, fewer) / questions
    _, larger_at_most = interval(larger, questions)
    smaller_at_least, _ = interval(smaller, questions)
    return larger - smaller + math.hypot(larger_at_most - larger, smaller - smaller_at_least)


def questions_needed(more: int, fewer: int, questions: int, tests: int) -> int:
    """Return how many questions would find the effect that was seen, four times in five."""
    if questions < GOOD_NUMBER:
        return GOOD_NUMBER  # the effect that so few questions show is no guide
    least_effect = SMALL_EFFECT if more == fewer else 0.1
    effect = max(abs(more - fewer) / questions, least_effect)
    changed = max((more + fewer) / questions, effect)
    z_noise = NormalDist().inv_cdf(1 - NOISE / tests / 2)
    spread = z_noise * math.sqrt(changed) + Z_POWER * math.sqrt(changed - effect**2)
    needed = max((spread / effect) ** 2, 1.5 * questions)
    return 5 * math.ceil(needed / 5)

"""A name switches no refusal off, and no refusal offers numbers of its own to copy."""

import re

import pytest

from tools import calculate


@pytest.mark.parametrize(
    ("plain", "named"),
    [
        ("80 - 25%", "price = 80; discount = 25%; final = price - discount"),
        ("20 + 15 percent", "price = 20; tip = 15 percent; price + tip"),
        ("15% + 20", "price = 20; tip = 15%; tip + price"),
        ("80 + -25%", "change = -25%; 80 + change"),
        ("80 - (10% + 5%)", "a = 10%; b = a + 5%; c = b; 80 - c"),
        ("$5 + €3", "a = $5; b = €3; a + b"),
        ("15% 200", "total = 200; 15% total"),
        ("15% (200)", "rate = 15; rate% (200)"),
        ("30 / 15% of 200", "rate = 15; total = 200; 30 / rate% of total"),
    ],
)
def test_what_is_refused_in_numbers_is_refused_in_names(plain, named):
    for expression in (plain, named):
        assert re.match(r"Error: .*(ambiguous|mixes currencies)", calculate(expression))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("price = 80; discount = 25%; price * (1 - discount)", "60"),
        ("price = 80; discount = 25%; price - price * discount", "60"),
        ("price = 80; saving = 25% of price; price - saving", "60"),
        ("tax = 5%; tip = 15%; 20 * (1 + tax + tip)", "24"),
        ("off = 25%; left = 100% - off; 80 * left", "60"),
        ("rate = 10%; 1000 * ((1 + rate)^2 - 1)", "210"),
        ("rate = 25%; rate = 5; 80 - rate", "75"),
        ("rate = 15; rate% of 200", "30"),
        ("days = 17; week = 7; days % week", "3"),
        ("a = $5; b = $3; a + b", "8"),
    ],
)
def test_what_has_one_reading_is_calculated(expression, value):
    assert calculate(expression).endswith(f" = {value}")


def test_the_two_readings_are_shown_with_the_callers_own_quantities():
    assert "80 - 80 * 25%, or 80 - 0.25" in calculate("a = 80; b = 25%; a - b")
    assert "15% * total, or 15 mod total" in calculate("total = 200; 15% total")


@pytest.mark.parametrize("expression", ["x + 5 = 12", "2x + 3", "a = b + 7", "x = x / 3"])
def test_algebra_is_told_that_no_equation_is_solved(expression):
    refusal = calculate(expression)
    assert "does not solve equations" in refusal
    assert "from numbers and earlier names" in refusal


@pytest.mark.parametrize(
    "expression",
    ["x + 5 = 12", "y * 3", "5 km", "7, 8", "[7, 8]", "[7, 8] * 3", "true", "7j", "7 .real"],
)
def test_a_refusal_holds_no_sample_to_copy(expression):
    assert re.fullmatch(r"Error: \D+", calculate(expression))

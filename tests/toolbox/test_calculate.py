import json
from datetime import date
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools import calculate

LINES = (
    (Path(__file__).parents[1] / "cases/calculations.jsonl")
    .read_text(encoding="utf-8")
    .splitlines()
)


@pytest.mark.parametrize(
    "case", [json.loads(line) for line in LINES], ids=lambda case: case["kind"]
)
def test_reported_calculations(case):
    result, expected = calculate(case["expression"]), case["expect"]
    if "or_error" in expected and result.startswith("Error:"):
        assert expected["or_error"] in result
    elif "error" in expected:
        assert result.startswith("Error:")
        assert expected["error"].split()[-1] in result
    elif isinstance(expected["value"], int):
        assert result == str(expected["value"])
    else:
        assert float(result) == pytest.approx(expected["value"], rel=1e-9)


RESULTS = {
    "0.1 + 0.2": "0.3", "1e16 + 1 - 1e16": "1", "10**20 / 4": "25000000000000000000",
    "(10**17 + 1) / 2": "50000000000000000.5", "1 / 3 * 3": "1", "2^3^2": "512", "-5²": "-25",
    "10⁻³": "0.001", "√16 + √(4 + 5)": "7", "5! / 3!": "20", "3 x 4": "12",
    "2(3 + 4)": "14", "10 % -3": "-2", "10%3": "1", "50% * 10": "5", "30% - 10%": "0.2",
    "20 percent of 50": "10", "15% of $1,200": "180", "100 * (1 - 20%)": "80", "2 million^2": "4000000000000",
    "$3.5 billion / 7 thousand": "500000", "max(100,200)": "200", "max(1,200, 950)": "1200",
    "sum([1,200, 3,400])": "4600", "sum((1,2,3))": "6", "sqrt(1,024)": "32", "pow(2,10)": "1024",
    "round(1234.567,2)": "1234.57", "round(1,234.567)": "1235", "round(14,187,176/2,102,650,2)": "6.75",
    "mean([1, 2, 6])": "3", "sum([1, 2]) / len([1, 2])": "1.5", "sin(pi)": "0", "sin(30°)": "0.5",
    "log(1000, 10)": "3", "sqrt(2)^2": "2", "2\u202f102\u202f650 + 1": "2102651",
    "1.0001 ** 100000": "22015.4560485", "(-1) ** (10**30)": "1", "= 2 + 2": "4", "0 * -1.5": "0",
    "floor(log(1000, 10))": "3", "ceil(log(125, 5))": "3", "floor(1000^(1/3))": "10", "int(64^(1/3))": "4",
    "log(1000, 10) - 3": "0", "ceil(sqrt(2)^2 - 2)": "0", "floor(sqrt(3)^2)": "3", "ceil(sqrt(10^14+1))": "10000001",
    "log(1000, 10) // 1": "3", "(10**30)^(1/3) + 1": "10000000001", "sqrt(2)^2 - 2": "0", "floor(2.9999999999999999)": "2",
    "123456789.123456+0.000001": "123456789.123457", "99999999999999.9999": "99999999999999.9999",
    "10**14 - 1 / 30000": "100000000000000.00 (rounded)", "2 / 3": "0.666666666667", "floor(pi * 1e20)": "3.14159265359e+20",
    "round(sum([541,472,435]) / 3, 2)": "482.67", "max(1,200 * (2 + 3), 950)": "6000",
    "3 * 10^8": "300000000", "1 / 10**12": "1e-12", "+".join(["1"] * 300): "300",
}  # fmt: skip


@pytest.mark.parametrize(("expression", "result"), RESULTS.items(), ids=range(len(RESULTS)))
def test_relatives(expression, result):
    assert calculate(expression) == result


REFUSED = [
    "", "1,50 + 1", "0,125 * 8", "1.234,56 + 1", "1,00,000", "1234,567", "(1,5) * 2", "sqrt(2,25)", "1, 2",
    "max(1,5, 2)", "sum(1,200)", "max(2,500)", "200 + 10%", "6/2(1+2)", "$5 + €3", "5 km + 3", "5 # 3", "1 2", "2 + 2 = 5", "2 > 1",
    "True + 1", "1j * 1j", "[1, 2] * 3", "(-8) ** 0.5", "log(0)", "tan(pi / 2)", "factorial(2.5)", "0 ** -1",
    "9**9**9", "10**4001", "factorial(10**9)", "1e999999999", "round(1, 10**9)", "exp(1000)", "exp(-1000)",
    "0.5 ** 1000000", "pow(9, 9**9)", "*".join(["9**3000"] * 500), "(" * 500 + "1" + ")" * 500, "-" * 5000 + "1",
    "1+" * 4000 + "1", "9" * 9000, "1" * 200_000, "__import__('os').system('id')", "(1).real", "lambda: 1",
    "round(180 - 45 degrees)", "sin(90 - 30°)", "round(1.5, ndigits=1)", "1 if 1 else 2", "1 million 200 thousand", "comb(10**12, 10**4)", "sum([])",
    "prod(" + ", ".join(["9**4000"] * 1000) + ")", "1½ * 2", "101₂", "sum([1,200,000])", "max((1 + 2) * 3,500)", "(" * 51 + "1" + ")" * 51,
]  # fmt: skip


@pytest.mark.parametrize("expression", REFUSED, ids=range(len(REFUSED)))
def test_refused(expression):
    assert calculate(expression).startswith("Error:")


@given(
    st.integers(-(10**30), 10**30),
    st.integers(1, 10**30),
    st.sampled_from(["+", "-", "*", "//", "%"]),
)
def test_integers_agree_with_python(left, right, operator):
    assert calculate(f"{left:,} {operator} {right:,}") == str(eval(f"{left} {operator} {right}"))


@given(st.text("0123456789 .,+-*/%^()[]e!²½x√", max_size=14))
def test_any_text_gives_a_number_or_an_error(expression):
    result = calculate(expression)
    assert result.startswith("Error:") or isinstance(Fraction(result.split()[0]), Fraction)


@given(st.integers(1, 99), st.integers(100, 999), st.integers(1, 20))
def test_what_has_two_readings_shows_both(small, large, power):
    for written, readings in {
        f"{large} / {small} x 10^{power}": [
            f"/ ({small} * 10**{power})",
            f"* 10**{power} / {small}",
        ],
        f"{small}% ({large})": [f"{small}% * ({large})", f"{small} mod ({large})"],
        f"{large}/{small}(1+{power})": [f"/ ({small} * (1+{power}))", f"/ {small} * (1+{power})"],
        f"{power}/{small} million": [f"{power} million / {small}", f"/ ({small} million)"],
        f"max({small},{large},{power},{large})": [f"{small}{large}", f"{small}, {large}"],
        f"mean({small} {large})": ["commas", "one number"],
    }.items():
        result = calculate(written)
        assert [part for part in ("Error:", "ambiguous", *readings) if part not in result] == []


@given(st.dates(date(1900, 1, 1), date(2099, 1, 1)), st.sampled_from(["%Y-%m-%d", "%d/%m/%Y"]))
def test_a_date_is_no_sum(day, form):
    assert "dates are not read" in calculate(f"{day:{form}} - 7")


NAMED = {
    "a = 2; b = a * 3; b + 1": "a = 2; b = 6; b + 1 = 7",
    "x = 3; 2 * x + 1": "x = 3; 2 * x + 1 = 7",
    "total cost = 1,200\ntotal cost * 15%": "total cost = 1200; total cost * 15% = 180",
    "a=1, b=2, c=a+b": "a = 1; b = 2; c = 3",
    "a = 2; a = a + 1;": "a = 2; a = 3",
    "A = 2; a = 3; a1 = 5; A * a * a1": "A = 2; a = 3; a1 = 5; A * a * a1 = 30",
    "third = 1 / 3; third * 3": "third = 0.333333333333; third * 3 = 1",
    "e = 2; sum = 3; sum([sum, e])": "e = 2; sum = 3; sum([sum, e]) = 5",
    "heights = [1, 2, 6]; mean(heights)": "mean(heights) = 3",
    "coût = 4 +\n 1\ncoût * 2": "coût = 5; coût * 2 = 10",
    "x = 5": "5",
}


@pytest.mark.parametrize(("expression", "result"), NAMED.items())
def test_named_quantities(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    "expression",
    ["a = 1; b + 1", "k = 2; 5k", "a = ; 2", ";", "a = 9**999; b = a**999", "1\n2", "max(1; 2)"],
)
def test_named_quantities_that_are_refused(expression):
    assert calculate(expression).startswith("Error:")

"""A number has a source if either reading of its marks has one."""

import pytest

from reactloop.run.provenance import unsourced


@pytest.mark.parametrize(
    ("source", "answer", "missing"),
    [
        ("6.70657646303", "environ 6,71 fois", []),
        ("6.70657646303", "environ 6,99 fois", ["6,99"]),
        ("14101583", "14,1 millions; 14 millions; 14.101.583; 14\u202f101\u202f583", []),
        ("14101583", "14,1 Millionen, 14,1 millones, 14'101'583", []),
        ("14101583", "15,1 millions; 14.101.584", ["15,1 millions", "14.101.584"]),
        ("1400000000", "1,4 milliard", []),
        ("12,50 €", "€12.50", []),
        ("1.234,56 €", "1,234.56", []),
        ("0.125", "12,5\u00a0%", []),
        ("6 and 8", "6.8", ["6.8"]),
        ("6.70657", "70657", ["70657"]),
        ("It costs 12.", '{"price": "\\u20ac12", "steps": "Do:\\n1. Pay"}', []),
        ("It costs 12.", '{"price": "\\u20ac13"}', ["13"]),
        ('{"currency": "\\u20ac"}', "20", ["20"]),
    ],
)
def test_numbers_in_other_languages_and_in_json(source, answer, missing):
    assert unsourced(answer, [source]) == missing

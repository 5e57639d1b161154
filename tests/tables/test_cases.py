"""A file gives its values, or a message that names the line; never a wrong value in silence.

Each line of cases.jsonl is a model-written case, with these fields:

file    The text of a CSV file.
table   Its names and its values. A case has none if no reader could be sure of them.
line    A message that names this line will do in place of the values.
named   The notes must name these lines, although the values are right.
"""

import json
import re
from pathlib import Path

import pytest
from loopback import save

from reactloop import InputError
from reactloop.sql import readonly, spreadsheets

LINES = Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]
MAX_MESSAGES_IN_PLACE_OF_VALUES = 4


def read(text):
    """Return the table, or None if it is refused; and the lines that the messages name."""
    try:
        with readonly.connect(spreadsheets.as_database(save(f"{hash(text)}/t.csv", text))) as db:
            result = readonly.query(db, "SELECT * FROM t")
            table = [result.columns, *map(list, result.rows)]
            said = " ".join(spreadsheets.read_notes(db))
    except InputError as refusal:
        table, said = None, str(refusal)
    return table, {int(line) for line in re.findall(r"line (\d+)", said)}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["about"])
def test_a_file_gives_its_values_or_names_the_line(case):
    table, named = read(case["file"])
    if case.get("line") not in named:
        assert table == case.get("table", "a message")
        assert named >= set(case.get("named", []))


def test_few_files_that_have_one_reading_get_only_a_message():
    rare = [case for case in CASES if "table" in case and "line" in case]
    missed = [case["about"] for case in rare if read(case["file"])[0] != case["table"]]
    assert len(missed) <= MAX_MESSAGES_IN_PLACE_OF_VALUES, missed


def test_a_list_in_another_column_does_not_multiply_a_decimal_by_a_thousand():
    assert read('place,lines,lat\nPier,"1,2",51.507\nMill,3,48.857') == (None, {2})

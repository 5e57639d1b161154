"""What differs between two setups and between two runs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import act

from agent import react_agent
from reactloop import ScriptedModel
from reactloop.lab.differences import Side, changes, in_short, lined_up, marked, steps_of
from tools import TOOLS

PROMPT = "Be kind.\n\n## Rules\n1. Brief: use few words.\n2. Units: give the unit.\n"
USUAL = Side("with prompt.md", PROMPT, TOOLS)


def marks(pieces):
    return [piece.text.strip() for piece in pieces if piece.differs]


def test_only_the_words_that_differ_are_marked():
    first, second = marked("It is 8,849 m high.", "It is 8,850 m, or so.")
    assert marks(first) == ["8,849", "high"]
    assert marks(second) == ["8,850", ", or so"]


def test_unrelated_texts_share_no_stray_words():
    texts = "The capital of Peru is Lima.", "The height of this tower is not known to me."
    assert tuple(marks(pieces)[0] for pieces in marked(*texts)) == texts
    french, _ = marked("Elle est née à Paris en 1867.", "She was born in Paris in 1867.")
    assert marks(french) == ["Elle est née à", "en"]


@given(st.text(), st.text())
def test_the_pieces_are_the_whole_text(first, second):
    texts = ["".join(piece.text for piece in pieces) for pieces in marked(first, second)]
    assert texts == [first, second]


@pytest.mark.parametrize(
    ("prompt", "names"),
    [
        (PROMPT + "\n", []),
        (PROMPT + "3. French: answer in French.\n", ["with rule 3 (French)"]),
        (PROMPT.replace("few", "many"), ["with rule 1 (Brief) reworded"]),
        (PROMPT.replace("1. Brief: use few words.\n2.", "1."), ["without rule 1 (Brief)"]),
        ("Shout.\n\n" + PROMPT, ['with the text "Shout."']),
        (PROMPT.replace("2.", "3."), ["with other spacing or numbering"]),
    ],
)
def test_a_typed_change_is_named(prompt, names):
    assert [change.name for change in changes(USUAL, Side("edit", prompt, TOOLS))] == names


def test_every_difference_is_named_once_and_a_rule_is_given_in_full():
    edited = Side("edit", PROMPT + "3. French: answer in French.", TOOLS, ["calculate"], [1])
    found = {change.name: change for change in changes(USUAL, edited)}
    assert len(changes(USUAL, edited)) == 3
    assert marks(found["with rule 3 (French)"].after) == ["French: answer in French."]
    assert marks(found["without rule 1 (Brief)"].before) == ["Brief: use few words."]
    assert "without the tool calculate" in found


def run_of(*replies):
    return react_agent("Q", llm=ScriptedModel(replies), verbose=False)


def test_the_same_calls_and_the_answers_share_a_row():
    product = act("calculate", "6 * 7")
    first = run_of(act("calculate", "1 + 1"), product, "Final Answer: It is 42.")
    second = run_of(product, "Final Answer: C'est 42.")
    rows = lined_up(steps_of(first.steps, first), steps_of(second.steps, second))
    numbers = [[step and step.number for step in row] for row in rows]
    assert numbers == [[1, None], [2, 1], [3, 2]]
    assert not any(marks(pieces) for step in rows[1] for _, pieces in step.lines)
    assert [marks(step.lines[-1][1]) for step in rows[2]] == [["It is"], ["C'est"]]
    assert "answers differ" in in_short(first, second)
    assert "Nothing differs" in in_short(first, first)


def test_a_students_own_labels_are_shown_and_still_line_up():
    usual = run_of(act("calculate", "6 * 7"), "Final Answer: It is 42.")
    own = run_of("Answer: It is 42.")
    rows = lined_up(steps_of(usual.steps, usual), steps_of(own.steps, own))
    assert [step.lines[-1][0] for step in rows[1]] == ["Final Answer", "Answer"]
    assert marks(rows[1][1].lines[-1][1]) == []


def test_a_rule_that_goes_with_its_tool_is_given_in_full():
    rule = "Sums: let calculate do them."
    prompt = f"{PROMPT}3. {rule}"
    found = changes(Side("", prompt, TOOLS), Side("", prompt, TOOLS, ["calculate"]))
    assert [marks(change.before) for change in found] == [[], [rule]]

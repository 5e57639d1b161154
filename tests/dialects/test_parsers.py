import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import parsed

from agent import ACTION, FINAL_ANSWER, THOUGHT, parse_action
from reactloop.dialects import running_on

LINES = (Path(__file__).parents[1] / "cases/replies.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]
RARE_KINDS = ("variant", "whole-call")  # for these, the model may be asked again
MOST_ASKED_AGAIN = 21


def parse_thought(reply):
    return parsed(reply)[0]


def reading(reply):
    _, (tool, argument), answer = parsed(reply)
    assert not (tool and answer)
    return (tool, argument) if tool else answer


def meaning(case):
    expected = case["expect"]
    is_action = expected["type"] == "action"
    return (expected["tool"], expected["argument"]) if is_action else expected.get("answer")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_no_reply_gives_a_wrong_move_and_every_common_shape_is_read(case, line_end):
    reply = case["reply"].replace("\r\n", "\n").replace("\n", line_end)
    allowed = [meaning(case), None] if case["kind"] in RARE_KINDS else [meaning(case)]
    assert reading(reply) in allowed
    if "thought" in case:
        assert parse_thought(reply) == case["thought"]


def test_few_replies_are_asked_again():
    asked = [case["reply"] for case in CASES if meaning(case) and not reading(case["reply"])]
    assert len(asked) <= MOST_ASKED_AGAIN, asked


def searches(text):
    return ("search_web", text)


def test_a_thought_may_have_several_lines():
    assert (
        parse_thought('Thought: One.\nTwo.\nAction: calculate("1")\nThought: Three.')
        == "One.\nTwo."
    )


PIECES = [
    "Action:",
    "Action Input:",
    "Final Answer:",
    "Thought:",
    "Observation:",
    "calculate",
    "<think>",
    "</think>",
    "<tool_call>",
    "```",
    "**",
    '"action"',
    "finish",
    *"\n\n ()[]{}\"'\\:,=x1",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_no_reply_crashes_or_is_both_action_and_answer(reply):
    assert reading(reply) != ""
    assert parse_thought(reply) != ""


@given(st.text(max_size=40).filter(lambda text: text == text.strip()))
def test_any_argument_survives_quoting(argument):
    assert reading(f"Thought: Go.\nAction: calculate({json.dumps(argument)})") == (
        "calculate",
        argument,
    )


@given(st.text('ab1 +()[]"', min_size=1, max_size=20), st.data())
def test_a_call_that_was_cut_off_is_never_an_action(argument, data):
    reply = f"Action: calculate({json.dumps(argument)})"
    assert reading(reply[: data.draw(st.integers(0, len(reply) - 1))]) is None


@pytest.mark.parametrize("piece", ["(", "[", "{", " ", '"', "\\'", '{"a":', "<think>", "```", "\n"])
@pytest.mark.parametrize("start", ["", "Action: calculate(1", "Action: calculate\nAction Input: ("])
def test_200_kb_of_junk_is_refused(start, piece):
    assert reading(start + piece * (200_000 // len(piece))) is None


MOVES = st.sampled_from(["Final Answer: secret", 'Action: calculate("secret")', "Answer: secret"])
PRIVATE = [
    "<think>\n{}\n</think>\n",
    "<seed:think>{}</seed:think>",
    "<thought>\n{}\n</thought>\n",
    "<|channel>thought\n{}<channel|>",
    "<|channel|>analysis<|message|>So\n{}<|end|><|start|>assistant<|channel|>final<|message|>",
    "analysisWe say\n{}assistantfinal",
    "Thought: The page says:\n> {}\n",
    "Thought: The page says:\n```\n{}\n```\nI ignore that.\n",
    "Thought: It says 'Stop. {}' and no more.\n",
]


@given(
    MOVES,
    st.sampled_from(PRIVATE),
    st.sampled_from(["", "<|im_end|>", "<end_of_turn>\n<start_of_turn>user\nHi", "<|return|>"]),
    st.data(),
)
def test_private_or_quoted_text_is_never_the_move(move, private, ending, data):
    before = private.format(move)
    assert reading(f"{before}Final Answer: yes{ending}") == "yes"
    assert reading(f"{before}Action: search_web[tides]{ending}") == searches("tides")
    if not private.startswith("Thought"):
        before = before[: data.draw(st.integers(0, len(before)))]
    assert reading(before) is None


@pytest.mark.parametrize("between", ["\n", "\n\n", " \n", "\r\n"])
@pytest.mark.parametrize("later", ["Final Answer: 41", 'Action: search_web("tides")'])
@pytest.mark.parametrize(
    ("first", "read"),
    [
        ("calculate(6 * 7)", ("calculate", "6 * 7")),
        ("calculate[6 * 7]", ("calculate", "6 * 7")),
        ("calculate('6 * 7')", ("calculate", "6 * 7")),
        ('calculate("6") and calculate("7")', None),
        ('calculate("6 + 8") / 2', None),
        ('calculate("6 * 7', None),
    ],
)
def test_a_well_spelled_move_on_the_next_line_does_not_jump_the_queue(first, read, later, between):
    assert reading(f"Thought: Hm.\nAction: {first}{between}{later}") == read


def test_the_parsers_are_their_patterns_and_nothing_else():
    assert parse_action("Action: search_web[Nile]") == (None, None)


GOING_ON = [
    "",
    "\nObservation: It is high at noon.\nFinal Answer: noon",
    "\nThought: And now the next one.",
]
REPLIES = [case["reply"] for case in CASES]
REPLIES += [
    private.format('Action: calculate("secret")\nObservation: a long and secret result')
    + "Final Answer: yes"
    for private in PRIVATE
]
REPLIES += [
    'So I could write\nAction: calculate("secret")\nObservation: a long result\n</think>\nFinal Answer: yes'
]


@pytest.mark.parametrize("more", GOING_ON)
def test_stopping_a_reply_never_changes_its_move(more):
    is_past = running_on(THOUGHT, ACTION, FINAL_ANSWER)
    thoughtful = [
        f"Thought: Go.\n{reply}" for reply in REPLIES if "secret" not in reply and "<" not in reply
    ]
    for reply in (reply + more for reply in REPLIES + thoughtful):
        starts = (reply[:end] for end in range(0, len(reply), 7))
        if stopped := next(filter(is_past, starts), None):
            assert reading(stopped) == reading(reply), reply

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import parsed

from agent import ACTION, FINAL_ANSWER, THOUGHT, parse_action
from reactloop.dialects import running_on

LINES = (Path(__file__).parents[1] / "cases/replies.jsonl").read_text(encoding="utf-8").splitlines()


def parse_thought(reply):
    return parsed(reply)[0]


def reading(reply):
    _, (tool, argument), answer = parsed(reply)
    assert not (tool and answer)
    return (tool, argument) if tool else answer


@pytest.mark.parametrize(
    "case", [json.loads(line) for line in LINES], ids=lambda case: case["kind"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_reported_replies(case, line_end):
    reply, expected = case["reply"].replace("\r\n", "\n").replace("\n", line_end), case["expect"]
    is_action = expected["type"] == "action"
    assert reading(reply) == (
        (expected["tool"], expected["argument"]) if is_action else expected.get("answer")
    )
    if "thought" in case:
        assert parse_thought(reply) == case["thought"]


def searches(text):
    return ("search_web", text)


RELATIVES = [
    ("Action: search_web('tides')", searches("tides")),
    ("Action: search_web('world's longest pier')", searches("world's longest pier")),
    ('Action: search_web("who said "less is more"")', searches('who said "less is more"')),
    ('Action: search_web("who said \\"less is more\\"")', searches('who said "less is more"')),
    ('Action: search_web("smile :)")', searches("smile :)")),
    ('Action: search_web("a" OR "b")', searches('"a" OR "b"')),
    ('Action: search_web(\n    query="tides",\n)', searches("tides")),
    ("Action: search_web(query=tides)", searches("tides")),
    ('Action: search_web({"query": "tides"})', searches("tides")),
    ('Action: search_web {"query": "tides"}', searches("tides")),
    ('Action: search_web "tides"', searches("tides")),
    ('Action: search_web("tides").', searches("tides")),
    ('Action: search_web("tides")  # then read it', searches("tides")),
    ('Action: search_web["tides"]', searches("tides")),
    ("Action: [search_web[tides]]", searches("tides")),
    ('Action: [search_web("tides")]', searches("tides")),
    ("Action: [search_web: tides]", searches("tides")),
    ("Action: [search_web](tides)", searches("tides")),
    ("Action: search_web[Dune: Part Two]", searches("Dune: Part Two")),
    ("Action: search_web[Rock 'n' roll (music)]", searches("Rock 'n' roll (music)")),
    ("Action: search_web[‘tides’]", searches("tides")),
    ("Action：search_web（“长江”）", searches("长江")),
    ("行动：search_web[长江]", searches("长江")),
    ("Acción: search_web[mareas]", searches("mareas")),
    ("Action : search_web\nEntrée de l'action : marées", searches("marées")),
    ('Action: functions.search_web("tides")', searches("tides")),
    ("Action: Search Web\nAction Input: tides", searches("tides")),
    ("Action: Use the `search_web` tool\nAction Input: tides", searches("tides")),
    ("Action: I will use the search_web tool.\nAction Input: tides", searches("tides")),
    ("Action: search_web()\nAction Input: tides", searches("tides")),
    ("Action: search_web, Action Input: tides", searches("tides")),
    ("**Action:** `search_web`\n**Action Input:** `tides`", searches("tides")),
    ("**Action: search_web**\n**Action Input: tides**", searches("tides")),
    ("**Action:** **search_web**(tides)", searches("tides")),
    ("Action: `search_web: tides`", searches("tides")),
    ("Action: search_web\nAction Input: [tides]", searches("tides")),
    ('Action: search_web\nAction Input: query="tides"', searches("tides")),
    ("Action: search_web\nAction Input: tides\nI will wait for the result.", searches("tides")),
    ("Action: search_web\nAction Input: tides\nObs", searches("tides")),
    ("Action: search_web\nAction Input: tides\n**Observation", searches("tides")),
    ("Action: search_web\nAction Input: tides<|im_end|>", searches("tides")),
    ("Action: search_web\nAction Input: 9/11", searches("9/11")),
    ('Action:\n```python\nsearch_web("tides")\n```', searches("tides")),
    ("```\nAction: search_web\nAction Input: tides\n```", searches("tides")),
    ("1. Thought: Look.\n2. Action: search_web[tides]", searches("tides")),
    ("> Action: search_web[tides]", searches("tides")),
    ("## Action\nsearch_web[tides]", searches("tides")),
    ("Thought: Look. Action: search_web Action Input: tides", searches("tides")),
    (
        "Thought: Look. Action: search_web[tides] Observation: high. Final Answer: high",
        searches("tides"),
    ),
    ("Thought: Look. Action: search_web: tides Observation: high", searches("tides")),
    ("Thought: I need the tides Action: search_web[tides]", searches("tides")),
    (
        "Thought: Look. Action: search_web[tides]\nObservation: high\nFinal Answer: high",
        searches("tides"),
    ),
    ('```json\n{"tool": "search_web", "tool_input": "tides"}\n```', searches("tides")),
    ('[TOOL_CALLS][{"name": "search_web", "arguments": {"query": "tides"}}]', searches("tides")),
    ('<function=search_web>{"query": "tides"}</function>', searches("tides")),
    (
        "<tool_call>\n<function=search_web>\n<parameter=query>\ntides\n</parameter>\n</function>\n</tool_call>",
        searches("tides"),
    ),
    (
        '{"type": "function", "function": {"name": "search_web", "arguments": "{\\"query\\": \\"tides\\"}"}}',
        searches("tides"),
    ),
    ("<think>a</think><think>b</think>Action: search_web[tides]", searches("tides")),
    ('Action: search_web("what is </think> for")', searches("what is </think> for")),
    ("Action: calculate\nAction Input: 1 + 2 +\n3", ("calculate", "1 + 2 +\n3")),
    ("Action: calculate\nAction Input: (1 + 2)\n* 3", ("calculate", "(1 + 2)\n* 3")),
    ("**Action: calculate[2 ** 8]**", ("calculate", "2 ** 8")),
    ("**Action: calculate: 2 ** 8**", ("calculate", "2 ** 8")),
    ('Action: calculate\nAction Input: {"expression": 42}', ("calculate", "42")),
    ('Action: execute_python[print("]")]', ("execute_python", 'print("]")')),
    ('Action: execute_python("x = 1\\nprint(x)")', ("execute_python", "x = 1\nprint(x)")),
    (
        'Action: execute_python[code = "a"\nprint(code)]',
        ("execute_python", 'code = "a"\nprint(code)'),
    ),
    (
        "Action: execute_python\nAction Input: x = 1\nanswer: int = x\n\nThis sets it.",
        ("execute_python", "x = 1\nanswer: int = x"),
    ),
    ('Action: execute_python\nAction Input: "a".upper()', ("execute_python", '"a".upper()')),
    ('Action: execute_python\nAction Input: {"a": 1}["a"]', ("execute_python", '{"a": 1}["a"]')),
    (
        "Action: execute_python\nAction Input:\n    x = 1\n    print(x)",
        ("execute_python", "x = 1\nprint(x)"),
    ),
    ('Action: search_web\nAction Input: {{"query": "tides"}}', searches("tides")),
    ('Action: search_web({{"query": "tides"}})', searches("tides")),
    (
        'Action:\n```\n{{"action": "search_web", "action_input": {{"query": "tides"}}}}\n```',
        searches("tides"),
    ),
    ("Action: search_web: tides PAUSE", searches("tides")),
    ('Action: search_web\nAction Input: "tides" PAUSE\nObservation: high', searches("tides")),
    ("Action: get_time()", ("get_time", "")),
    ('Action: Finish("Canberra")', "Canberra"),
    ('Action: {"action": "Final Answer", "action_input": "42"}', "42"),
    ('{"thought": "Done.", "final_answer": "42"}', "42"),
    ("Action: Final Answer: 42", "42"),
    ("Action: Finish\nFinal Answer: 42", "42"),
    ("Action: None needed.\nAction Input: None\nFinal Answer: 42", "42"),
    ("Action:\nFinal Answer: 42", "42"),
    ("Thought: Done. Final Answer: 42", "42"),
    ("**Final Answer: 42**", "42"),
    ("Final Answer: **42**", "**42**"),
    ("Final Answer: 0", "0"),
    ("Final Answer: Use <think> and </think> tags.", "Use <think> and </think> tags."),
    ('Final Answer: 42\nThought: Check.\nAction: calculate("6 * 7")', "42"),
    ("Final Answer: 42\n\nQuestion: And 7?\nThought: Easy.", "42"),
    (
        "Final Answer: A quiz.\nQuestion: 6 * 7?\nAnswer: 42",
        "A quiz.\nQuestion: 6 * 7?\nAnswer: 42",
    ),
    (
        "Final Answer: Its parts:\n- Thought: why\n- Action: what",
        "Its parts:\n- Thought: why\n- Action: what",
    ),
    (
        'Final Answer: So:\n```\nAction: calculate("1")\n```',
        'So:\n```\nAction: calculate("1")\n```',
    ),
    ('Final Answer:\n{"name": "x", "arguments": {}}', '{"name": "x", "arguments": {}}'),
    ("Final Answer:", None),
    ("The answer is 42.", None),
    ("Thought: I cannot give a Final Answer: the depth is missing.", None),
    ('Thought: I could write "Action: search_web[tides]" now.', None),
    ("Action: search_web", None),
    ("Action: search_web\nAction Input:", None),
    ("Action: search_web\nAction Input:\nObservation: high", None),
    ("Action: None", None),
    ("Action: Search for it (on the web).", None),
    ("Action: calculate(3 + 4) * (5 + 6)", None),
    ("Action: calculate\nAction Input: 1234 *", None),
    ("Action: calculate\nAction Input: (1200 + 350", None),
    ('Action: search_web("smile :) and', None),
    ('Action: search_web\nAction Input: "rivers of', None),
    ("Action: search_web[tides\nObservation: high]\nFinal Answer: high", None),
    ("Action: execute_python\n```python\nprint(1", None),
    ('<tool_call>{"name": "search_web", "arguments": {"query": "ti', None),
    ('{"name": "Ada", "born": 1815}', None),
    ("CALL calculate <<1 + 1>>", None),
]


@pytest.mark.parametrize(("reply", "expected"), RELATIVES)
def test_relatives(reply, expected):
    assert reading(reply) == expected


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
        ('calculate("6") and calculate("7")', ("calculate", "6")),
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
REPLIES = [json.loads(line)["reply"] for line in LINES] + [reply for reply, _ in RELATIVES]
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

"""A reply in the format that prompt.md teaches means what it says, streamed or whole."""

import re
from datetime import date
from typing import Any

import pytest
from loopback import notes, parsed

import agent
from reactloop import ScriptedModel
from reactloop.dialects import running_on

DONE = "Final Answer: ok"
WHOLE_ANSWERS = [
    "Take the train.\n**Reasoning:**\n- It is faster.\n- It is cheaper.",
    "A ReAct step has three parts:\nThought: why to act\nAction: what to do\nObservation: what came",
    "A step:\n**Thought:** why\n**Action:** call a tool (any tool)\n**Observation:** its result",
    "The labels are:\nThought: why\nAction: search\nObservation: result\nFinal Answer: the end",
    "Hypothesis: ice melts.\nObservation: it melted after a few minutes.\nConclusion: it does.",
    "Question 1: 6 * 7?\nReasoning: six sevens.\nQuestion 2: 2 + 2?\nReasoning: two pairs.",
    "Six boxes of seven eggs.\n**Final Answer:** 42 eggs, which is enough for all.",
    "The plan:\nAction: phone the plumber (today)\nAction: pay the bill",
    "The blood types are:\nA\nB\nAB\nO",
    "Use this:\n```xml\n<analysis>yours</analysis>\n```",
    "The sign says:\nSTOP",
    "Press the key marked\nPAUSE",
]
FURTHER_STEPS = [
    'Action: calculate("1 + 1")',
    'Thought: I check it.\nAction: calculate("1 + 1")\nObservation: 2',
    "Observation: Right.\nThought: More.\nAction: search_web\nAction Input: tides",
    "**Thought:** More.\n**Action:** search_web[tides]",
    "Question: And what is next?\nThought: I must look it up.",
]


def streamed(reply):
    """The reply as far as it comes, one character at a time, before the model is stopped."""
    is_past = running_on(agent.THOUGHT, agent.ACTION, agent.FINAL_ANSWER)
    return next((reply[:end] for end in range(len(reply)) if is_past(reply[:end])), reply)


def run(*replies, **options):
    return agent.react_agent("Q", llm=ScriptedModel(replies), verbose=False, **options)


@pytest.mark.parametrize("answer", WHOLE_ANSWERS)
def test_an_answer_keeps_its_headings_and_its_last_line(answer):
    reply = f"Thought: I know.\nFinal Answer: {answer}"
    assert streamed(reply) == reply
    assert run(reply) == answer


@pytest.mark.parametrize("answer", ["42", WHOLE_ANSWERS[0], WHOLE_ANSWERS[4]])
@pytest.mark.parametrize(
    "step", [*FURTHER_STEPS, "Thought: Again.\nAction: None\nFinal Answer: 41"]
)
def test_an_answer_ends_at_a_whole_further_step(answer, step):
    reply = f"Final Answer: {answer}\n{step}\nThought: And on and on it goes.\nAnd on."
    assert parsed(reply)[2] == parsed(streamed(reply))[2] == answer
    assert len(streamed(reply)) < len(reply)
    assert {"second_action", "run_on"} & set(notes(run(reply)))


def test_an_answer_ends_at_a_call_in_the_students_own_format(monkeypatch):
    monkeypatch.setattr(agent, "ACTION", re.compile(r"CALL (\w+) <<(.*?)>>"))
    assert parsed("Final Answer: 42\nThought: More.\nCALL calculate <<1>>")[2] == "42"


@pytest.mark.parametrize("length", [0, 5, 15, 19, 20, 60])
@pytest.mark.parametrize("move", ['Action: calculate("1")', "Final Answer: no"])
def test_a_late_closing_think_tag_means_the_same_streamed_or_whole(move, length):
    reply = f"Thought: Perhaps.\n{move}\n{'x' * length}\n</think>\nFinal Answer: yes"
    assert parsed(streamed(reply))[1:] == parsed(reply)[1:]


def test_a_call_that_is_only_spoken_of_neither_runs_nor_stops_the_model():
    reply = 'Thought: Hm.\nAction: calculate("6 * 7") is not helpful. I know it.\nFinal Answer: 42'
    assert streamed(reply) == reply
    assert run(reply) == "42"


def test_a_call_that_the_pattern_reads_is_never_made_an_answer():
    assert notes(run('Action: finish("it")', DONE)) == ["unknown_tool"]


@pytest.mark.parametrize("name", ["finish", "answer", "Final", "final_answer"])
@pytest.mark.parametrize(
    "form", ["{}[it]", "{}\nAction Input: it", '{{"action": "{}", "input": "it"}}']
)
def test_a_finishing_name_is_an_answer_only_if_the_agent_has_no_such_tool(name, form):
    def tool(text):
        return f"got {text}"

    tool.__name__ = name
    reply = f"Action: {form.format(name)}"
    assert run(reply, DONE, tools=[tool]).steps[0].observation == "got it"
    without_it = run(reply)
    assert without_it == "it"
    assert notes(without_it) == ["spelling"]


def pay(amount: str, currency: str = "EUR"):
    return f"{amount}|{currency}"


def add(left: int, right: int):
    return left + right


def keep(text: str):
    return text


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ('pay("1,200")', "1,200|EUR"),
        ("pay('5, 6')", "5, 6|EUR"),
        ("pay[1,200]", "1,200|EUR"),
        ('pay\nAction Input: "5, 6"', "5, 6|EUR"),
        ('{"action": "pay", "action_input": "5, 6"}', "5, 6|EUR"),
        ('pay("1,200", "USD")', "1,200|USD"),
        ('keep("{\\"text\\": 1}")', '{"text": 1}'),
        ("keep[a=6, b=7]", "a=6, b=7"),
        ("add(100,200)", "300"),
        ("add\nAction Input: [1, 2]", "3"),
        ('add("1, 2")', "Error: wrong arguments"),
    ],
)
def test_one_quoted_argument_is_one_value(call, result):
    answer = run(f"Action: {call}", DONE, tools=[pay, add, keep])
    assert answer.steps[0].observation.startswith(result)


def test_a_students_own_format_can_still_give_several_values(monkeypatch):
    monkeypatch.setattr(agent, "ACTION", re.compile(r"CALL (\w+) <<(.*?)>>"))
    assert run("CALL add <<1, 2>>", DONE, tools=[add]).steps[0].observation == "3"


@pytest.mark.parametrize(
    ("reply", "note"),
    [
        (f"{DONE}<|im_end|>", "run_on"),
        (f"<response>\n{DONE}\n</response>", "run_on"),
        (f"**Thought:** I know.\n{DONE}", "spelling"),
    ],
)
def test_every_change_to_a_reply_gets_a_note(reply, note):
    assert notes(run(reply)) == [note]


def test_two_calls_on_one_line_run_nothing_and_are_asked_for_again():
    answer = run('Action: keep("a") and keep("b")', 'Action: keep("a")', DONE, tools=[keep])
    first, second, _ = answer.steps
    assert not first.ran
    assert first.note_names == ["unreadable"]
    assert "Make only the first call, and wait for its result" in second.messages[-1]["content"]
    assert answer.tool_calls == {"keep": 1}


def transfer(amount: float, to: str = "", note: str = ""):
    return f"{amount}|{to}|{note}"


@pytest.mark.parametrize(
    "call",
    [
        'pay(1,200, currency="EUR")',
        'transfer(1,200, "Ann")',
        "pay(5, amount=50)",
        'pay("5", EUR)',
        'pay("5", "E\nR")',
        'keep("a", 2 * 3)',
        'pay(007, "EUR")',
        'pay(coin="EUR")',
    ],
)
def test_no_value_goes_to_a_parameter_that_was_not_meant(call):
    answer = run(f"Action: {call}", DONE, tools=[pay, transfer, keep])
    assert answer.tool_calls == {}
    assert notes(answer)[-1] in ("bad_arguments", "unreadable")


def store(name: str, data: Any = None):
    return repr(data)


def save(data: dict):
    return repr(data)


def plan(hours: dict[date, int]):
    return repr(hours)


@pytest.mark.parametrize(
    ("call", "value"),
    [
        ('store("a", true)', True),
        ('store("a", "Run ```ls``` now")', "Run ```ls``` now"),
        ('store("a", """x = 1\ny = 2""")', "x = 1\ny = 2"),
        ('store("a", """x\n<analysis>y</analysis>\nz""")', "x\n<analysis>y</analysis>\nz"),
        ('store("a", {"x": [[1], [2]]})', {"x": [[1], [2]]}),
        ('save({"address": {"city": "Oslo"}})', {"address": {"city": "Oslo"}}),
        ('save({"data": {"city": "Oslo"}})', {"city": "Oslo"}),
        ('plan({"2024-03-14": 2})', {date(2024, 3, 14): 2}),
    ],
)
def test_a_value_reaches_its_tool_whole(call, value):
    answer = run(f"Action: {call}", DONE, tools=[store, save, plan])
    assert answer.steps[0].observation == repr(value)

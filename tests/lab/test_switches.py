"""Switching a part off leaves nothing in the prompt that asks for it."""

import re

import pytest
from loopback import ROOT

from agent import react_agent
from reactloop import InputError, ScriptedModel
from reactloop.lab.switches import switch_off
from reactloop.run.prompt.rules import rules_of
from tools import TOOLS

SHIPPED = (ROOT / "prompt.md").read_text(encoding="utf-8")
# As students write it: the format in one block, wrapped sentences, bullets and bold labels.
OWN = """You are a tutor. Be kind. For arithmetic you must always
use calculate, which is exact. Keep each thought short.

Use this format:
Thought: what to do
Action: one of [search_web, calculate], with its argument
Observation: the result
Final Answer: the answer

{tools}

## Example 1
Question: What is 2 + 2?
**Thought:** I add.
Both numbers are given.
Action: calculate("2 + 2")
Observation: 4
Final Answer: 4

## Example 2
Question: Hello!
Thought: This is a greeting.
Final Answer: Hello to you.

## Rules
1. Tone: don’t say “maybe”.
2. Check with Calculate,
   also for small numbers.
- Look facts up with search_web.
"""


def run_without(prompt, *parts, rules=()):
    setup = switch_off(prompt, TOOLS, parts=parts, rules=rules)
    model = ScriptedModel(["Hm.", "Final Answer: x"])
    return react_agent("Q", llm=model, prompt=setup.prompt, tools=setup.tools)


def all_that_was_sent(answer):
    return "\n".join(message["content"] for message in answer.messages)


@pytest.mark.parametrize("prompt", [SHIPPED, OWN])
@pytest.mark.parametrize(
    ("part", "gone", "kept"),
    [
        ("thoughts", "thought|Both numbers|A byte is", "Action: calculate"),
        ("calculate", r"calculate\b", "search_web"),
        ("search_web", "search_web", "Action: calculate"),
        ("examples", "Question: (?!Q)", "Final Answer: the answer"),
    ],
)
def test_the_model_hears_nothing_of_a_part_that_is_off(prompt, part, gone, kept):
    assert re.search(gone, all_that_was_sent(run_without(prompt)), re.IGNORECASE)
    sent = all_that_was_sent(run_without(prompt, part))
    assert not re.search(gone, sent, re.IGNORECASE)
    assert kept in sent


@pytest.mark.parametrize("prompt", [SHIPPED, OWN])
def test_without_tools_the_model_can_only_think_and_answer(prompt):
    sent = "\n".join(turn["content"] for turn in run_without(prompt, "tools").steps[0].messages)
    assert not re.search("tool|action|observation|calculate|search", sent, re.IGNORECASE)
    assert re.search("Thought: .*\nFinal Answer: the answer", sent)
    assert sent.count("Final Answer:") >= 3  # the examples still show the format


def test_all_else_of_a_students_prompt_stays():
    left = switch_off(OWN, TOOLS, parts=["calculate"]).prompt
    assert left.startswith("You are a tutor. Be kind. Keep each thought short.\n")
    assert "Action: one of [search_web], with its argument" in left
    assert "Hello to you." in left
    assert left.endswith("1. Tone: don’t say “maybe”.\n- Look facts up with search_web.\n")


def test_a_tool_that_is_off_cannot_run():
    setup = switch_off(SHIPPED, TOOLS, parts=["Calculate"])
    model = ScriptedModel(['Action: calculate("1 + 1")', "Final Answer: x"])
    answer = react_agent("Q", llm=model, prompt=setup.prompt, tools=setup.tools)
    assert answer.steps[0].note_names == ["unknown_tool"]


def test_the_run_says_what_was_left_out(capsys):
    run_without(OWN, "calculate", rules=[1])
    assert re.findall("Left out: (.*)", capsys.readouterr().out) == [
        "the tool calculate",
        "rule 1 (Tone)",
        "the example that calls calculate",
        "rule 2 (Check with Calculate, a…)",
        "the instructions on using what is gone",
    ]


def test_thoughts_are_found_in_another_language():
    french = (
        "Écris une Pensée. Sois bref.\n## Exemple\nQuestion : 2 + 2 ?\nPensée : Je calcule.\n"
        'Action : calculate("2 + 2")\nObservation : 4\nRéponse finale : 4\n'
    )
    left = switch_off(french, TOOLS, parts=["thoughts"]).prompt
    assert left == french.replace("Écris une Pensée. ", "").replace("Pensée : Je calcule.\n", "")


def test_the_reminder_of_the_format_has_no_thought_either():
    reminder = run_without(SHIPPED, "thoughts").steps[0].observation
    assert 'Action: tool_name("argument")\nor\nFinal Answer: the answer' in reminder


@pytest.mark.parametrize(
    ("prompt", "part", "cause"),
    [
        (SHIPPED, "thougts", "Choose one of: thoughts, examples, tools, search_web"),
        ("Final Answer: it", "examples", "no examples"),
        ("Final Answer: it", "thoughts", "no Thoughts"),
        (None, "examples", "no prompt.md"),
    ],
)
def test_a_part_that_is_not_there_is_an_error(prompt, part, cause):
    with pytest.raises(InputError, match=cause):
        switch_off(prompt, TOOLS, parts=[part])


def test_rules_as_people_type_them():
    rules = rules_of("## Rules\n8.Be brief.\n9) use U.S. units\n1.5 is no rule\n9. **Tone:** kind")
    assert [(rule.number, rule.name) for rule in rules] == [
        (8, "Be brief"),
        (9, "Use U.S. units"),
        (9, "Tone"),
    ]

"""A switch takes its own part, whole, and nothing else."""

import re

import pytest
from loopback import ROOT

from agent import react_agent
from reactloop import InputError, ScriptedModel
from reactloop.lab.switches import switch_off
from reactloop.run.prompt_parts import rules_of
from tools import TOOLS, calculate

SHIPPED = (ROOT / "prompt.md").read_text(encoding="utf-8")
# As students write it: the format in one block, wrapped sentences, bullets and bold labels.
OWN = """You are a tutor. Be kind.

For arithmetic you must always
use calculate, which is exact.

Use this format:
Thought: what to do
Action: tool_name("argument")
Observation: the result
Final Answer: the answer

{tools}

## Example 1
Question: What is 2 + 2?
**Thought:** I add.
1. Both numbers are given.
Action: calculate("2 + 2")
Observation: 4
Final Answer: 4

## Example 2
Question: Hello!
Thought: This is a greeting.
Final Answer: Hello to you.

## Rules
1. Tone: don’t say “maybe”.
2. Check with `calculate`,
   also for small numbers.
3. Calculate in your head.
- Look facts up with search_web.
"""
PARTS = ["thoughts", "examples", "tools", "calculate", "search_web", "fetch_wikipedia"]


def run_with(**options):
    return react_agent("Q", llm=ScriptedModel(["Hm.", "Final Answer: x"]), **options)


def run_without(prompt, *parts, rules=()):
    setup = switch_off(prompt, TOOLS, parts=parts, rules=rules)
    return run_with(prompt=setup.prompt, tools=setup.tools)


def first_request(answer):
    return "\n".join(message["content"] for message in answer.steps[0].messages)


@pytest.mark.parametrize("prompt", [SHIPPED, OWN])
@pytest.mark.parametrize(
    ("part", "gone", "kept"),
    [
        ("thoughts", "Thought|Both numbers|A byte is", "Action: calculate"),
        ("calculate", r"calculate\b", "search_web"),
        ("search_web", "search_web", "Action: calculate"),
        ("examples", "Question: (?!Q)", "Final Answer: the answer"),
        ("tools", "tool|Action|Observation|calculate|search_web", "Final Answer: the answer"),
    ],
)
def test_the_model_hears_nothing_of_a_part_that_is_off(prompt, part, gone, kept):
    assert re.search(gone, first_request(run_without(prompt)))
    sent = first_request(run_without(prompt, part))
    assert not re.search(gone, sent)
    assert kept in sent


@pytest.mark.parametrize("prompt", [SHIPPED, OWN])
@pytest.mark.parametrize("part", PARTS)
def test_no_line_is_edited(prompt, part):
    left = switch_off(prompt, TOOLS, parts=[part]).prompt
    assert set(left.splitlines()) <= set(prompt.splitlines())


@pytest.mark.parametrize(
    ("part", "rules", "examples"),
    [
        ("thoughts", [1, 2, 3, 4, 5, 6], 3),
        ("examples", [1, 2, 3, 4, 5, 6], 0),
        ("calculate", [1, 2, 3, 4, 5], 2),
        ("search_web", [1, 4, 5, 6], 1),
        ("tools", [4, 5], 0),
    ],
)
def test_a_switch_takes_only_its_own_part_of_the_shipped_prompt(part, rules, examples):
    left = switch_off(SHIPPED, TOOLS, parts=[part]).prompt
    assert [rule.number for rule in rules_of(left)] == rules
    assert left.count("Question:") == examples
    assert "Never guess" in left


@pytest.mark.parametrize(
    ("parts", "tools"), [(["tools"], []), (["search_web", "fetch_wikipedia"], [calculate])]
)
def test_an_agent_that_lacks_a_tool_is_sent_what_the_switch_sends(parts, tools):
    assert run_with(tools=tools).messages == run_without(SHIPPED, *parts).messages


def test_an_agent_with_other_tools_is_not_told_to_use_ours():
    def go(place: str) -> str:
        """Go there."""

    sent = first_request(run_with(tools=[go]))
    assert not re.search("search_web|calculate", sent)
    assert "Action: tool_name" in sent


def test_all_else_of_a_students_prompt_stays():
    left = switch_off(OWN, TOOLS, parts=["calculate"]).prompt
    assert left.startswith("You are a tutor. Be kind.\n\nUse this format:")
    assert "Hello to you." in left
    assert left.endswith("“maybe”.\n3. Calculate in your head.\n- Look facts up with search_web.\n")


def test_a_tool_that_is_off_cannot_run():
    setup = switch_off(SHIPPED, TOOLS, parts=["Calculate"])
    model = ScriptedModel(['Action: calculate("1 + 1")', "Final Answer: x"])
    answer = react_agent("Q", llm=model, prompt=setup.prompt, tools=setup.tools)
    assert answer.steps[0].note_names == ["unknown_tool"]


def test_the_run_says_what_was_left_out_and_why():
    tool, rule_1, *naming_it = run_without(OWN, "calculate", rules=[1]).left_out
    assert "calculate" in tool
    assert "Tone" in rule_1
    for said, words in zip(naming_it, ["For arithmetic", "What is 2 + 2?", "rule 2"], strict=True):
        assert words in said
        assert said.endswith("calculate")


def test_thoughts_are_found_in_another_language():
    french = (
        "Écris une Pensée.\n\nSois bref.\n## Exemple\nQuestion : 2 + 2 ?\nPensée : Je calcule.\n"
        'Action : calculate("2 + 2")\nObservation : 4\nRéponse finale : 4\n'
    )
    left = switch_off(french, TOOLS, parts=["thoughts"]).prompt
    assert left == french.replace("Écris une Pensée.\n\n", "").replace("Pensée : Je calcule.\n", "")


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

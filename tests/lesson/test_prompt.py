"""prompt.md, as students edit it and save it."""

import re

import pytest
from loopback import ROOT, SAVED_AS, save

from agent import react_agent
from reactloop import InputError, ScriptedModel
from reactloop.lab.switches import switch_off
from tools import TOOLS, calculate

PROMPT = (ROOT / "prompt.md").read_text(encoding="utf-8")


def opening(prompt, tools=TOOLS):
    return react_agent("Q", llm=ScriptedModel(["Final Answer: x"]), prompt=prompt, tools=tools)


def messages(prompt, tools=TOOLS):
    return opening(prompt, tools).messages[:-1]


def without_rule(prompt, number):
    return switch_off(prompt, TOOLS, rules=[number]).prompt


def test_examples_are_sent_as_chat_turns():
    system, *examples = messages(PROMPT)
    assert f'- calculate("expression"): {calculate.__doc__}' in system["content"]
    assert "Example" not in system["content"]
    assert [turn["role"] for turn in examples] == ["user", "assistant"] * (len(examples) // 2)
    assert len(examples) > 2


@pytest.mark.parametrize(("encoding", "line_end"), SAVED_AS)
def test_a_prompt_from_notepad_or_word(encoding, line_end):
    curled = PROMPT.replace('("', "(“").replace('")', "”)")
    assert messages(save("prompt.md", curled, encoding, line_end)) == messages(PROMPT)


def test_braces_and_dollars_are_the_students_own():
    assert messages('Reply {"a": $1} {0} \\1 {tools}')[0]["content"].startswith(
        'Reply {"a": $1} {0} \\1 - search'
    )


@pytest.mark.parametrize("number", range(1, 7))
def test_deleting_a_rule_changes_that_line_alone(number):
    by_hand = re.sub(rf"(?m)^{number}\. .*\n", "", PROMPT)
    assert without_rule(PROMPT, number) == by_hand != PROMPT
    differing = [a for a, b in zip(messages(by_hand), messages(PROMPT), strict=True) if a != b]
    assert differing == [{"role": "user", "content": by_hand[by_hand.index("## How") :].strip()}]


def test_what_follows_the_examples_is_sent_after_them():
    example = "## Example\nQuestion: A?\nFinal Answer: B\n"
    sent = messages(f"Top\n{example}## Rules\n1. Use {{tools}}\n## More\nEnd", [calculate])
    assert [turn["content"][:26] for turn in sent] == [
        "Top", "Question: A?", "Final Answer: B", "## Rules\n1. Use - calculat", "OK."
    ]  # fmt: skip
    assert sent[3]["content"].endswith("## More\nEnd")
    for prompt, turns in (("Top\n## Rules\n1. A", 1), (f"{example}## Rules\n1. A", 3)):
        sent = messages(prompt)  # with no example, or nothing above it, they are the system's
        assert len(sent) == turns
        assert "1. A" in sent[0]["content"]


def test_an_example_that_names_a_rule_goes_with_it():
    own = "1. Tone: be kind.\n2. Other\n## Example (Tone)\nQuestion: A?\nFinal Answer: B\n"
    assert [len(messages(without_rule(own, number))) for number in (1, 2)] == [1, 3]


@pytest.mark.parametrize(
    ("heading", "question", "thought", "action", "observation", "answer"),
    [
        ("Example (Weather)", "Question", "Thought", "Action", "Observation", "Final Answer"),
        ("Exemple", "Question ", "Pensée ", "Action ", "Observation ", "Réponse finale "),
        ("Ejemplo 1", "Pregunta", "Pensamiento", "Acción", "Observación", "Respuesta final"),
        ("Пример", "Вопрос", "Мысль", "Действие", "Наблюдение", "Ответ"),
    ],
)
def test_an_example_is_known_by_its_turns(heading, question, thought, action, observation, answer):
    turns = [
        f"{question}: ?",
        f'{thought}: a\n{action}: calculate("1")',
        f"{observation}: 1",
        f"{answer}: 1",
    ]
    sent = messages("\n".join(["Sois bref.", f"## {heading}", *turns]))
    assert [message["content"] for message in sent[1:]] == turns


def test_a_section_on_the_format_stays_in_the_instructions():
    (system,) = messages("## Format\nQuestion: it\nThought: why\nFinal Answer: what")
    assert "Final Answer: what" in system["content"]


def test_the_opening_says_what_was_left_out(capsys):
    react_agent("Q", llm=ScriptedModel(["Final Answer: x"]), tools=[calculate])
    shown = capsys.readouterr().out
    assert "(4 rules, 1 example, 1 tool)" in shown
    assert re.search("Left out: .*Can I visit the Elm Road garden.*search_web", shown)


def test_renumbered_rules_keep_their_examples():
    all_ones = re.sub(r"(?m)^\d\. ", "1.\t", PROMPT)
    assert messages(all_ones)[:-2] == messages(PROMPT)[:-2]
    assert "Arithmetic:" not in without_rule(all_ones, 6)
    with pytest.raises(InputError, match="Its rules are: 1, 2, 3, 4, 5, 6"):
        without_rule(PROMPT, 9)


def test_no_example_uses_a_tool_that_is_not_there():
    assert 'search_web("' not in str(messages(PROMPT, [calculate]))


def test_a_broken_example_is_named():
    with pytest.raises(InputError, match="## Example 2"):
        messages("Be brief.\n## Example 2\nQuestion: Why?\n")


def test_a_word_document_is_refused():
    with pytest.raises(InputError, match="not plain text"):
        messages(save("prompt.md", "PK\3\4\0\0"))


def test_slots_that_nothing_fills_are_named():
    (said,) = opening(
        'Thought: use {tool_names}, as {"a": 1}\nQuestion: {input}{agent_scratchpad}'
    ).left_out
    assert "{tool_names}, {input}, {agent_scratchpad}" in said


def test_a_prompt_that_teaches_no_format_is_named():
    (said,) = opening("You are an HR assistant.").left_out
    assert "teaches no Thought, Action or Final Answer" in said
    assert opening(PROMPT).left_out == []


@pytest.mark.parametrize(
    "own", ["Réponds ainsi.\nIdée : pourquoi\nFin : quoi", "Write <call>x</call>"]
)
def test_a_format_of_the_students_own_gets_no_warning(own):
    assert opening(own).left_out == []


ANSWERING = "Thought: I am done\nFinal Answer: the answer"


@pytest.mark.parametrize(
    ("acting", "reminder"),
    [
        (
            "Question: it\nThought: a plan\nAction: a tool\nAction Input: its input\nObservation: x",
            f"Thought: a plan\nAction: a tool\nAction Input: its input\nor\n{ANSWERING}",
        ),
        ("Call a tool in some way.", "the format that your instructions give."),
    ],
)
def test_the_reminder_shows_how_to_act_or_nothing(acting, reminder):
    model = ScriptedModel(["Let me check.", "Final Answer: x"])
    answer = react_agent("Q", llm=model, prompt=f"{acting}\n\n{ANSWERING}")
    assert f"Reply like this:\n{reminder}\n" in answer.steps[0].observation


def test_a_reminder_never_shows_only_how_to_act():
    langchain = f"Question: it\nThought: a plan\nAction: a tool\nObservation: x\n{ANSWERING}"
    model = ScriptedModel(["Let me check.", "Final Answer: x"])
    reminder = react_agent("Q", llm=model, prompt=langchain).steps[0].observation
    assert "your instructions" in reminder
    assert "Action:" not in reminder


def test_the_list_of_tools_follows_a_students_own_format():
    assert (
        "- calculate <<expression>>: "
        in messages("Action: tool_name <<argument>>\n{tools}")[0]["content"]
    )

"""ReActAgent's keywords, right and wrong."""

import re

import pytest

from reactloop import InputError, ReActAgent, ScriptedModel


@pytest.mark.parametrize(
    ("wrong", "advice"),
    [
        ("llm", "llm_model="),
        ("model", "llm_model="),
        ("max_steps", "max_react_rounds="),
        ("instructions", "prompt="),
        ("system_prompt", "prompt="),
        ("temperature", "load_model(temperature="),
        ("tool", "Write tools="),
        ("verbos", "Write verbose="),
        ("session", "agent.run(question, session="),
        ("colour", "Its keywords are: name, desc, tools"),
    ],
)
def test_an_unknown_keyword_gets_the_right_one(wrong, advice):
    with pytest.raises(InputError, match=re.escape(advice)):
        ReActAgent(**{wrong: 1})


@pytest.mark.parametrize(
    ("wrong", "advice"), [("thread_id", "session="), ("max_steps", "ReActAgent(max_react_rounds=")]
)
def test_so_does_an_unknown_keyword_of_run(wrong, advice):
    with pytest.raises(InputError, match=re.escape(advice)):
        ReActAgent().run("Q", **{wrong: 1})


@pytest.mark.parametrize("prompt", [None, "Be brief."])
def test_the_model_is_always_told_the_desc(prompt):
    agent = ReActAgent(desc="Knows capitals.", prompt=prompt, llm_model=ScriptedModel(["ok"]))
    assert "Your job: Knows capitals." in agent.run("Q").messages[0]["content"]


def test_two_tools_of_one_name_are_told_how_to_differ():
    with pytest.raises(InputError, match="name="):
        ReActAgent(tools=[ReActAgent(desc="One."), ReActAgent(desc="Two.")])


def test_the_same_answer_of_the_wrong_type_three_times_is_stuck():
    answer = ReActAgent(llm_model=lambda messages: "many", output_type=int).run("Q")
    assert answer.stop_reason == "stuck"
    assert len(answer.steps) == 3

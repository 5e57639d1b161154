"""ReActAgent's keywords, right and wrong."""

import pytest

from reactloop import InputError, ReActAgent, ScriptedModel


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("llm", "llm_model"),
        ("model", "llm_model"),
        ("max_steps", "max_react_rounds"),
        ("system_prompt", "prompt"),
        ("tool", "tools"),
        ("verbos", "verbose"),
    ],
)
def test_an_unknown_keyword_gets_the_most_alike(wrong, right):
    with pytest.raises(InputError, match=f"no keyword {wrong}=.* {right}"):
        ReActAgent(**{wrong: 1})


def test_so_does_an_unknown_keyword_of_run():
    with pytest.raises(InputError, match=r"no keyword thread_id=.* session"):
        ReActAgent().run("Q", thread_id=1)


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

"""A step knows whether a service was down, also in a sub-agent and in an older saved run."""

import json

import pytest

from agent import react_agent
from reactloop import load_run
from reactloop.base.notes import report_outage


def search(query):
    """Search."""
    report_outage("no service answered")
    return "Nothing."


def helper(question):
    """Ask another agent."""
    return ask(search)


def ask(tool):
    replies = iter([f'Action: {tool.__name__}("x")', "Final Answer: unknown"])
    return react_agent("Why?", llm=lambda messages: next(replies), tools=[tool], verbose=False)


@pytest.mark.parametrize("tool", [search, helper])
def test_an_outage_marks_its_step_and_is_found_in_a_file_without_the_field(tool, tmp_path):
    answer = ask(tool)
    assert [step.outage for step in answer.steps] == [True, False]

    path = tmp_path / "run.json"
    answer.save(path)
    assert load_run(path).met_an_outage
    path.write_text(json.dumps(answer.to_dict()).replace('"outage":', '"unknown":'))
    assert [step.outage for step in load_run(path).steps] == [True, False]

"""One agent may have several database tools."""

from pathlib import Path

import pytest
from loopback import act, save

from agent import react_agent
from reactloop import InputError, ScriptedModel, database_tool


def test_each_tool_has_its_own_name_description_and_data():
    sales = database_tool(save("sales.csv", "n\n7"), name="ask_sales", description="Our sales.")
    staff = database_tool(save("staff.csv", "n\n3"), name="ask_staff", description="Our staff.")
    replies = [act("ask_staff", "How many?"), "SELECT n FROM staff", "YES", "Final Answer: 3"]
    model = ScriptedModel(replies)
    answer = react_agent("Q", llm=model, tools=[sales, staff])
    assert answer.steps[0].observation.endswith("\n3\n(1 row)")
    assert '- ask_sales("question"): Our sales.' in model.requests[0][0]["content"]
    assert staff.data_source == Path("staff.csv").resolve()


def test_a_name_that_a_model_cannot_call_is_refused():
    with pytest.raises(InputError, match="Use one word"):
        database_tool("shop.db", name="my shop")

"""Tests for helpdesk.py. No model runs: each test gives the agent a script of replies.

pytest test_helpdesk.py

A script tests your tools and your safeguards. To test the model's answers, use `reactloop eval`.
"""

from importlib import import_module
from pathlib import Path

import pytest

from reactloop import ScriptedModel

ORDER = {"tool_name": "order", "arguments": {"item": "stapler", "quantity": 2}}


@pytest.fixture
def helpdesk(monkeypatch, tmp_path):
    monkeypatch.setenv("REACT_OFFLINE", "1")  # so that nothing is downloaded
    monkeypatch.chdir(tmp_path)  # so that orders.txt is written to an empty folder
    return import_module("helpdesk")


def run(helpdesk, question, script):
    agent = helpdesk.make_agent(approve=helpdesk.ask_before_ordering)
    agent.llm_model = ScriptedModel(script)
    return agent.run(question)


def test_the_notes_give_the_days_of_leave(helpdesk):
    search = {"tool_name": "search_documents", "arguments": {"query": "days of leave"}}
    script = [search, '{"answer": "27 days", "source": "people/leave.md"}']
    answer = run(helpdesk, "How many days of leave do I get?", script)
    assert "27 days of paid leave" in answer.steps[0].observation
    assert answer.output.source == "people/leave.md"


def test_the_stock_list_gives_a_shelf(helpdesk):
    script = [
        {"tool_name": "query_database", "arguments": {"question": "Where are the keyboards?"}},
        "SELECT shelf FROM stock WHERE item = 'keyboard'",  # the tool asks the model for SQL,
        "YES",  # and then whether the rows answer the question
        '{"answer": "Shelf B", "source": "stock.csv"}',
    ]
    answer = run(helpdesk, "Where are the keyboards?", script)
    assert "shelf\nB\n" in answer.steps[0].observation


@pytest.mark.parametrize(("typed", "is_ordered"), [("y", True), ("n", False)])
def test_an_order_is_placed_only_after_a_yes(helpdesk, monkeypatch, typed, is_ordered):
    monkeypatch.setattr("builtins.input", lambda question: typed)
    run(helpdesk, "Order two staplers.", [ORDER, '{"answer": "That is all."}'])
    assert Path("orders.txt").exists() == is_ordered

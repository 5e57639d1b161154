"""Several calls in one reply."""

import time

import pytest
from loopback import call, notes

from reactloop import ReActAgent, ScriptedModel, register_tool


def together(*calls):
    return f"[{', '.join(calls)}]"


def run(tools, *replies, **options):
    return ReActAgent(tools=tools, llm_model=ScriptedModel([*replies, "ok"]), **options).run("Q")


class Todo:
    def __init__(self):
        self.tasks = ["old task"]

    def add(self, task: str):
        tasks = list(self.tasks)
        time.sleep(0.02)  # calls at the same time would now lose each other's task
        self.tasks = [*tasks, task]

    def count(self):
        return len(self.tasks)


MILK, EGGS = call("add", task="milk"), call("add", task="eggs")


@pytest.mark.parametrize("marks", [{}, {"acts": True}])
def test_calls_run_in_order(marks):
    todo = Todo()
    tools = [register_tool(todo.add, **marks), register_tool(todo.count, read_only=True)]
    answer = run(tools, together(call("count"), MILK, EGGS, call("count")))
    assert todo.tasks == ["old task", "milk", "eggs"]
    assert [step.observation for step in answer.steps if step.tool == "count"] == ["1", "3"]


def test_a_whole_reply_that_is_repeated_runs_once():
    todo = Todo()
    run([todo.add], *[together(MILK, EGGS)] * 3)
    assert todo.tasks == ["old task", "milk", "eggs"]


def backup(how: str):
    if how == "raise":
        raise OSError("the disk is full")
    return "Error: the disk is full."


@pytest.mark.parametrize(
    "first",
    [call("backup", how="raise"), call("backup", how="return"), call("backup"), call("back_up")],
)
def test_after_a_failure_the_rest_is_not_run_also_if_the_model_asks_again(first):
    todo = Todo()
    answer = run([backup, todo.add], *[together(first, MILK)] * 2)
    assert todo.tasks == ["old task"]
    assert notes(answer).count("skipped") == 2
    assert "this call was not run, because the call of back" in answer.messages[-1]["content"]


def test_a_failed_read_or_a_declined_call_does_not_stop_the_rest():
    @register_tool(read_only=True)
    def look():
        raise KeyError("nothing")

    todo = Todo()
    reply = together(call("look"), MILK, EGGS)
    run([look, todo.add], reply, approve=lambda name, arguments: arguments != {"task": "milk"})
    assert todo.tasks == ["old task", "eggs"]


def test_a_sub_agent_keeps_its_marks():
    clerk = ReActAgent(name="clerk", desc="Orders.", llm_model=lambda messages: "Done.")
    ask = call("clerk", query="Order.")
    answer = run([register_tool(clerk, acts=True), Todo().count], ask, call("count"), ask)
    assert answer.tool_calls["clerk"] == 1

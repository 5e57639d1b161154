"""An evaluation does not act, reuses only runs of the same agent, and survives a bad disk."""

import errno
from pathlib import Path

import pytest
from loopback import act, call, save

from agent import react_agent
from reactloop import InputError, ReActAgent, ScriptedModel, database_tool, evaluate, register_tool

QUESTIONS = [{"question": "Order a pen.", "answer": "done"}]


@register_tool(acts=True)
def order(item: str) -> str:
    """Order an item."""
    save("orders.txt", item)
    return "Ordered."


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_tool_that_acts_is_declined_and_the_report_says_so(jobs):
    model = ScriptedModel([act("order", "pen"), "Final Answer: done"])
    for _ in range(2):  # the second time, the run is read from its file
        options = {"llm": model, "tools": [order], "jobs": jobs, "out": "out", "resume": True}
        result = evaluate(react_agent, QUESTIONS, **options)
        assert "declined 1 call to order" in repr(result)
        assert "declined 1 call to order" in result.html
    assert not Path("orders.txt").exists()


@pytest.mark.parametrize("approve", [None, lambda name, arguments: True])
def test_an_agents_own_approve_decides(approve):
    model = ScriptedModel([call("order", item="pen"), "done"])
    result = evaluate(ReActAgent(tools=[order], llm_model=model, approve=approve), QUESTIONS)
    assert Path("orders.txt").exists() == bool(approve)
    assert result.summary["declined"] == ({} if approve else {"order": 1})


def test_resuming_depends_on_the_agents_own_tools_alone():
    def again():
        return evaluate(agent, QUESTIONS, out="out", resume=True)

    prompt = Path(save("clerk.md", "Look it up."))
    clerk = ReActAgent(
        name="clerk",
        desc="Knows stock.",
        prompt=prompt,
        tools=[database_tool(save("a.csv", "n\n1"))],
    )
    agent = ReActAgent(tools=[clerk], llm_model=ScriptedModel(["done"]))
    again()
    database_tool(save("unused.csv", "n\n1"))
    assert again().correct == 1
    save("a.csv", "n\n22")
    with pytest.raises(InputError, match="another database"):
        again()
    save("clerk.md", "Guess.")
    with pytest.raises(InputError, match="another source code"):
        again()


@pytest.mark.parametrize(
    ("method", "code", "cause"),
    [("write_text", errno.ENOSPC, "No space left"), ("mkdir", errno.EROFS, "Read-only")],
)
def test_a_full_or_read_only_disk_gives_one_plain_line(monkeypatch, method, code, cause):
    def refuse(path, *arguments, **options):
        raise OSError(code, cause, str(path))

    monkeypatch.setattr(Path, method, refuse)
    with pytest.raises(InputError, match=rf"\ACannot write .*: {cause}\. .*\Z"):
        evaluate(lambda question: "done", QUESTIONS)

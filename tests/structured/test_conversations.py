"""What one run knows of another: nothing, unless it is given `session` or `after`."""

import asyncio
import threading

import pytest
from loopback import call, native

from agent import react_agent
from reactloop import InputError, ReActAgent, ScriptedModel, load_run, register_tool


def add(a: int, b: int = 1):
    return a + b


def test_a_run_stands_alone():
    model = ScriptedModel(["Alice's secret", "ok"])
    agent = ReActAgent(llm_model=model)
    agent.run("Alice's question")
    asyncio.run(agent.arun("Bob's question"))
    assert "Alice" not in str(model.requests[1])
    assert agent.sessions == {}


def test_an_agent_with_memory_needs_a_session():
    with pytest.raises(InputError, match="session="):
        ReActAgent(llm_model=ScriptedModel([]), memory=object()).run("Q")


@pytest.mark.parametrize("discard", [True, False])
@pytest.mark.parametrize("is_native", [True, False])
def test_a_saved_answer_goes_on_just_as_a_session_does(endpoint, is_native, discard):
    if is_native:
        first, second = (
            native(("add", '{"a": 1}'), ("add", '{"a": 2}')),
            native(("add", '{"a": 5}')),
        )
    else:
        first, second = f"[{call('add', a=1)}, {call('add', a=2)}]", call("add", a=5)
    replies = [first, "A1", second, "A2", "A3", "A4"] * 2
    endpoint.plays(*replies)
    model = None if is_native else ScriptedModel(replies)

    def agent():
        return ReActAgent(tools=[add], llm_model=model, is_discard_react_memory=discard)

    keeper, answer = agent(), None
    kept = [keeper.run(f"Q{number}", session="ann") for number in range(4)]
    for number in range(4):
        agent().run(f"Q{number}", after=answer).save("run.json")
        answer = load_run("run.json")
        assert answer.messages == kept[number].messages
    assert len(answer.messages) == (8 if discard else 13 if is_native else 12)


def test_a_question_that_looks_like_a_result_is_still_a_question():
    agent = ReActAgent(llm_model=lambda messages: "ok")
    questions, answer = ["Who played?", "Result of the match?", "Why?", "When?"], None
    for question in questions:
        answer = agent.run(question, after=answer)
    assert [message["content"] for message in answer.messages[1::2]] == questions


def test_a_follow_up_is_not_told_that_it_is_in_its_last_round():
    model = ScriptedModel([call("add", a=1), "2", "3"])
    agent = ReActAgent(
        tools=[add], llm_model=model, max_react_rounds=2, is_discard_react_memory=False
    )
    assert "last round" not in str(agent.run("And?", after=agent.run("Q")).messages)


def test_a_run_that_got_no_reply_in_time_still_hands_on_the_conversation():
    first = ReActAgent(llm_model=ScriptedModel(["A1"])).run("Q1")
    silent = ReActAgent(llm_model=lambda messages: threading.Event().wait(), max_seconds=0.1)
    third = ReActAgent(llm_model=ScriptedModel(["A3"])).run(
        "Q3", after=silent.run("Q2", after=first)
    )
    assert [message["content"] for message in third.messages[1:]] == ["Q1", "A1", "Q3"]


def test_what_after_refuses():
    agent = ReActAgent(llm_model=lambda messages: "ok")
    for wrong in ("ok", react_agent("Q", llm=ScriptedModel(["Final Answer: ok"]))):
        with pytest.raises(InputError, match="after takes an answer of a ReActAgent"):
            agent.run("Q", after=wrong)
    with pytest.raises(InputError, match="only one"):
        agent.run("Q", after=agent.run("Q"), session="ann")


async def by_arun(agent):
    await agent.arun("Pay Bob", session="ann")


async def by_astream(agent):
    async for _ in agent.astream("Pay Bob", session="ann"):
        pass


@pytest.mark.parametrize("ask", [by_arun, by_astream])
@pytest.mark.parametrize(("hangs", "told"), [("model", "paid"), ("tool", "may still have acted")])
def test_a_cancelled_run_has_its_calls_in_the_history(ask, hangs, told):
    is_hanging, release = threading.Event(), threading.Event()

    def hang_in(place):
        if place == hangs:
            is_hanging.set()
            release.wait(60)

    @register_tool(acts=True)
    def pay(payee: str):
        hang_in("tool")
        return "paid"

    def model(messages):
        if messages[-1]["content"] == "Pay Bob":
            return call("pay", payee="Bob")
        if messages[-1]["content"] != "Again":
            hang_in("model")
        return "ok"

    async def main():
        task = asyncio.create_task(ask(agent))
        await asyncio.to_thread(is_hanging.wait, 20)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return agent.run("Again", session="ann")

    agent = ReActAgent(tools=[pay], llm_model=model)
    history = asyncio.run(main()).messages[-2]["content"]
    release.set()
    assert "- pay({'payee': 'Bob'})" in history
    assert told in history

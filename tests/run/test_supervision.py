"""Following, cancelling and confirming any agent's run from outside."""

import threading
import time

import pytest
from loopback import act, call

from agent import react_agent
from reactloop import ReActAgent, ScriptedModel, register_tool
from reactloop.base import retry, threads
from reactloop.base.errors import Cancelled
from reactloop.run.approvals import confirming_acts
from reactloop.run.trace import listening

DONE = "Final Answer: ok"


@pytest.fixture
def ordered():
    return []


@pytest.fixture
def ask(ordered):
    """A text agent that asks a clerk, which orders a pen."""

    @register_tool(acts=True)
    def order(item: str):
        ordered.append(item)

    model = ScriptedModel([call("order", item="pen"), "Done."])
    clerk = ReActAgent(name="clerk", desc="Orders.", tools=[order], llm_model=model)

    def ask(**options):
        model = ScriptedModel([act("clerk", "A pen."), DONE])
        return react_agent("Q", tools=[clerk], llm=model, **options)

    return ask


def test_a_listener_hears_the_run_and_not_its_sub_agent(ask):
    heard = []
    with listening(heard.append):
        ask()
    kinds = " ".join(event.kind for event in heard)
    assert kinds == "start step text move call observation step text move answer"


def test_a_run_is_cancelled_from_another_thread(ask, ordered):
    asked, go_on = threading.Event(), threading.Event()

    def approve(name, argument):
        asked.set()
        return go_on.wait(20)

    work = threads.start(lambda: ask(approve=approve))
    assert asked.wait(20)
    work.cancel()
    go_on.set()
    assert isinstance(work.future.exception(20), Cancelled)
    assert ordered == []


def test_a_retry_does_not_sleep_through_a_cancellation(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_WAIT_SECONDS", 500)
    is_waiting = threading.Event()
    monkeypatch.setattr(retry, "announce", lambda *note: is_waiting.set())

    def fail():
        raise ConnectionError

    work = threads.start(lambda: retry.retrying(fail, "it", patience=600))
    assert is_waiting.wait(20)
    work.cancel()
    assert isinstance(work.future.exception(20), Cancelled)


def test_only_acts_are_confirmed_those_of_sub_agents_too(ask, ordered):
    asked = []
    with confirming_acts(lambda *call: asked.append(call) or "Not now."):
        answer = ask(approve=lambda *call: True)
    assert asked == [("order", {"item": "pen"})]
    assert answer.steps[0].inner[0].steps[0].observation == "Not now."
    assert ordered == []


@pytest.mark.parametrize(("approve", "expected"), [(None, []), (lambda *call: True, ["pen"])])
def test_an_agents_own_approve_may_decide_alone(ask, ordered, approve, expected):
    with confirming_acts(lambda *call: False, unless_approve=True):
        ask(approve=approve)
    assert ordered == expected


def test_a_persons_time_does_not_count_against_max_seconds():
    def approve(name, arguments):
        time.sleep(2.5)
        return True

    model = ScriptedModel([call("lambda"), "ok"])
    agent = ReActAgent(tools=[lambda: 1], llm_model=model, approve=approve, max_seconds=2)
    assert agent.run("Q") == "ok"

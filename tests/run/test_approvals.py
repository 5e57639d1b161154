"""What `approve` is shown, and that no sub-agent gets past it."""

import datetime
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from loopback import act, call

from agent import react_agent
from reactloop import ReActAgent, ScriptedModel

DONE = "Final Answer: ok"


def book(seats: list[int], day: datetime.date = datetime.date.min):
    """Book seats."""


def pay(amount: float, currency: str = "EUR"):
    """Pay."""


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('pay("12")', "12.0"),
        ('pay("12", "USD")', '{"amount": 12.0, "currency": "USD"}'),
        ('book(seats=["7"], day="2026-01-02")', '{"seats": [7], "day": "2026-01-02"}'),
    ],
)
def test_the_text_agents_approve_sees_what_the_tool_will_get(written, shown):
    asked = []
    model = ScriptedModel([f"Action: {written}", DONE])
    react_agent("Q", tools=[pay, book], llm=model, approve=lambda name, text: asked.append(text))
    assert asked == [shown]


def test_the_structured_agents_approve_gets_a_copy_of_the_checked_values():
    asked, booked = [], []

    def approve(name, arguments):
        asked.append(repr(arguments))
        arguments["seats"].clear()
        return True

    def book(seats: list[int], day: datetime.date):
        booked.append(repr({"seats": seats, "day": day}))

    model = ScriptedModel([call("book", seats=["7"], day="2026-01-02"), "ok"])
    ReActAgent(tools=[book], llm_model=model, approve=approve).run("Q")
    assert asked == booked == ["{'seats': [7], 'day': datetime.date(2026, 1, 2)}"]


def in_a_new_pool(job, old_pool):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(job, ["a", "b"]))


def in_an_old_pool(job, old_pool):
    list(old_pool.map(job, ["a", "b"]))


def in_threads(job, old_pool):
    for name in ("a", "b"):
        thread = threading.Thread(target=job, args=[name])
        thread.start()
        thread.join()


@pytest.mark.parametrize("spread", [in_a_new_pool, in_an_old_pool, in_threads])
def test_a_sub_agent_in_another_thread_asks_its_callers_approve(spread):
    deleted = []

    def delete(name: str):
        deleted.append(name)

    def sub_agent(name):
        model = ScriptedModel([act("delete", name), DONE])
        return react_agent("Q", tools=[delete], llm=model, verbose=False)

    def tidy_up(text: str):
        spread(sub_agent, pool)

    with ThreadPoolExecutor(2) as pool:
        pool.submit(print).result()  # one of its threads is older than the run
        model = ScriptedModel([act("tidy_up", "all"), DONE])
        react_agent("Q", tools=[tidy_up], llm=model, approve=lambda name, text: text != "b")
        assert deleted == ["a"]
        list(pool.map(sub_agent, ["b"] * 4))  # the pool's threads keep no approve
    assert deleted == ["a", "b", "b", "b", "b"]


def test_another_users_run_goes_on_while_an_approved_tool_is_running():
    running, other_has_ended = threading.Event(), threading.Event()
    asked = []

    def slow(text: str):
        running.set()
        return other_has_ended.wait(20)

    def first_user():
        model = ScriptedModel([act("slow", "x"), DONE])
        return react_agent("Q", tools=[slow], llm=model, approve=lambda *c: not asked.append(c))

    def second_user():
        return react_agent("Q", tools=[pay], llm=ScriptedModel([act("pay", "1"), DONE]))

    with ThreadPoolExecutor(2) as server:
        first = server.submit(first_user)
        assert running.wait(20)
        assert server.submit(second_user).result().tool_calls == {"pay": 1}
        other_has_ended.set()
    assert first.result().steps[0].observation == "True"
    assert asked == [("slow", "x")]


def test_people_at_an_approval_do_not_hold_up_other_users():
    all_three = threading.Barrier(3, timeout=20)

    def model(messages):
        return "ok" if len(messages) > 2 else call("pay", amount=1)

    def approve(name, arguments):
        all_three.wait()
        return True

    agent = ReActAgent(tools=[pay], llm_model=model, approve=approve, verbose=False)
    with ThreadPoolExecutor(3) as users:
        assert list(users.map(agent.run, "ABC")) == ["ok"] * 3

"""What `approve` is shown, and that no sub-agent gets past it."""

import asyncio
import datetime
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest
from loopback import act, call

from agent import react_agent
from reactloop import InputError, ReActAgent, ScriptedModel, evaluate, register_tool
from reactloop.base import threads
from reactloop.run.approvals import confirming_acts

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


@pytest.fixture
def deleted():
    return []


@pytest.fixture
def sub_agent(deleted):
    def delete(name: str):
        deleted.append(name)

    def sub_agent(name, **options):
        model = ScriptedModel([act("delete", name), DONE])
        return react_agent("Q", tools=[delete], llm=model, verbose=False, **options)

    return sub_agent


@pytest.fixture
def pool():
    with ThreadPoolExecutor(1) as pool:
        yield pool


def boss(tool, argument="all", approve=lambda *call: True):
    model = ScriptedModel([act(tool.__name__, argument), DONE])
    return react_agent("Q", tools=[tool], llm=model, approve=approve, verbose=False)


def test_the_standard_library_is_left_alone():
    boss(pay, "1")
    assert threading.Thread.start.__module__ == "threading"
    assert ThreadPoolExecutor.submit.__module__ == "concurrent.futures.thread"


def test_a_users_worker_thread_acts_on_nobodys_word(sub_agent, deleted, pool):
    asked = []

    def tidy_up(name: str):
        return pool.submit(sub_agent, name).result()

    first = boss(tidy_up, "ann's", approve=lambda *call: not asked.append(call))
    second = boss(tidy_up, "bob's")
    assert deleted == []
    assert asked == [("tidy_up", "ann's")]
    assert "bob" not in str(first.to_dict())
    assert "an approve of its own" in second.steps[0].observation
    assert "copy_context().run" in second.steps[0].observation


def test_a_task_that_outlives_its_call_does_not_keep_that_users_approve(sub_agent, deleted):
    asked, shop = [], {}

    async def serve():
        while job := await shop["jobs"].get():
            name, result = job
            try:
                result.set_result(await asyncio.to_thread(sub_agent, name))
            except InputError as error:
                result.set_exception(error)

    async def tidy_up(name: str):
        if not shop:  # the task gets a copy of the first caller's context variables
            shop.update(jobs=asyncio.Queue(), worker=asyncio.create_task(serve()))
        result = asyncio.Future()
        shop["jobs"].put_nowait((name, result))
        return await result

    first = boss(tidy_up, "ann's", approve=lambda *call: not asked.append(call))
    second = boss(tidy_up, "bob's")
    shop["worker"].get_loop().call_soon_threadsafe(shop["jobs"].put_nowait, None)
    assert deleted == ["ann's"]
    assert "bob" not in str([asked, first.to_dict()])
    assert "an approve of its own" in second.steps[0].observation


def test_both_cures_work(sub_agent, deleted, pool):
    def tidy_up(text: str):
        for name in "ab":
            pool.submit(copy_context().run, sub_agent, name).result()
        pool.submit(sub_agent, "c", approve=lambda *call: True).result()

    boss(tidy_up, approve=lambda name, text: text != "b")
    assert deleted == ["a", "c"]


@pytest.mark.parametrize(
    "ask",
    [
        lambda agent: agent.run("Q"),
        lambda agent: list(agent.stream("Q")),
        lambda agent: asyncio.run(agent.arun("Q")),
    ],
)
def test_a_plain_thread_is_cut_off_only_once_approve_has_been_used(ask, pool):
    def agent():
        return ReActAgent(tools=[pay], llm_model=ScriptedModel([call("pay", amount=1), "ok"]))

    pool.submit(ask, agent()).result()
    boss(pay, "1")
    with pytest.raises(InputError, match="pay was not run"):
        pool.submit(ask, agent()).result()
    ask(agent())  # the main thread is nobody's worker


def test_a_cut_off_run_may_still_read(pool):
    boss(pay, "1")
    model = ScriptedModel([act("calculate", "6 * 7"), DONE])
    assert pool.submit(react_agent, "Q", llm=model).result().steps[0].observation == "42"


def test_a_confirmation_cuts_off_only_the_tools_that_act(sub_agent, deleted, pool):
    @register_tool(acts=True)
    def order(item: str):
        deleted.append(item)

    with confirming_acts(lambda *call: True):
        pool.submit(sub_agent, "a").result()
        with pytest.raises(InputError, match="order was not run"):
            pool.submit(boss, order, approve=None).result()
    assert deleted == ["a"]


def test_threads_of_our_own_are_not_cut_off(sub_agent, deleted, pool):
    boss(pay, "1")
    pool.submit(threads.start, lambda: sub_agent("page")).result().future.result(20)
    questions = [{"question": name, "answer": "ok"} for name in "ab"]
    evaluate(lambda question: sub_agent(question), questions, jobs=2, verbose=False)
    assert sorted(deleted) == ["a", "b", "page"]


def test_a_sub_agents_call_is_approved_in_the_users_thread_and_may_consult_an_agent(sub_agent):
    asked = []

    def approve(name, argument):
        asked.append((name, threading.current_thread()))
        return boss(pay, "1") == "ok"

    def tidy_up(name: str):
        return sub_agent(name)

    boss(tidy_up, approve=approve)
    assert asked == [("tidy_up", threading.main_thread()), ("delete", threading.main_thread())]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("way", ["run", "stream", "arun"])
def test_sub_agents_that_run_at_once_are_approved_in_turn(way, is_async):
    asking, most = [], []

    async def approve(name, arguments):
        asking.append(name)
        await asyncio.sleep(0.02)
        most.append(len(asking))
        asking.pop()
        return True

    def model(messages):
        return "ok" if len(messages) > 2 else call("pay", amount=messages[1]["content"])

    clerk = ReActAgent(name="clerk", desc="Pays.", tools=[pay], llm_model=model, verbose=False)
    calls = ", ".join(call("clerk", query=query) for query in "123456")
    agent = ReActAgent(
        tools=[register_tool(clerk, read_only=True)],
        llm_model=ScriptedModel([f"[{calls}]", "ok"]),
        approve=approve if is_async else lambda *call: threads.resolve(approve(*call)),
    )
    ways = {"run": str, "stream": list, "arun": asyncio.run}
    work = threads.start(lambda: ways[way](getattr(agent, way)("Q")))
    work.future.result(60)
    assert most == [1] * 12


def test_a_plain_approve_that_waits_does_not_block_the_event_loop():
    is_waiting, other_has_ended = threading.Event(), threading.Event()

    def wait_for_a_person(name, arguments):
        is_waiting.set()
        return other_has_ended.wait(20)

    async def look():
        return "seen"

    def ask(**options):
        model = ScriptedModel([call("look"), "ok"])
        return ReActAgent(tools=[look], llm_model=model, **options).arun("Q")

    async def main():
        first = asyncio.create_task(ask(approve=wait_for_a_person))
        await asyncio.to_thread(is_waiting.wait, 20)
        second = await ask()
        other_has_ended.set()
        return await first, second

    assert [answer.steps[0].observation for answer in asyncio.run(main())] == ["seen"] * 2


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

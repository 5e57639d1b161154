"""Tools that act, keep state or change with time: one rule for both agents."""

import asyncio
import functools
import gc
import io
import json
import os
import signal
import sqlite3
import threading
import time
import weakref
from typing import Literal

import httpx2
import langchain_core.tools
import pytest
import requests
from loopback import DROP, Response, call, completion, notes
from pydantic import BaseModel, Field

from agent import react_agent
from reactloop import InputError, ReActAgent, ScriptedModel, load_run, register_tool
from reactloop.base.messages import Reply


def text_agent(tools, *calls, **options):
    written = (", ".join(f"{k}={v!r}" for k, v in given.items()) for _, given in calls)
    replies = [f"Action: {name}({text})" for (name, _), text in zip(calls, written, strict=True)]
    model = ScriptedModel([*replies, "Final Answer: ok"])
    return react_agent("Q", 16, tools=tools, llm=model, **options)


def structured_agent(tools, *calls, **options):
    model = ScriptedModel([*(call(name, **given) for name, given in calls), "ok"])
    return ReActAgent(tools=tools, llm_model=model, **options).run("Q")


@pytest.fixture(params=[text_agent, structured_agent])
def run(request):
    return request.param


@pytest.fixture
def shop():
    class Shop:
        def __init__(self):
            self.refunds = []

        def refund(self, order: int, reason: str = "") -> str:
            self.refunds.append(order)
            return "refunded"

        def status(self, order: int) -> str:
            return "refunded" if order in self.refunds else "paid"

    return Shop()


def observed(answer):
    return [step.observation for step in answer.steps[:-1]]


REFUND, STATUS = ("refund", {"order": 7}), ("status", {"order": 7})


@pytest.mark.parametrize(
    ("verdict", "told"),
    [
        (True, "refunded"),
        ("Too dear.", "Too dear."),
        *((no, "declined") for no in (False, None, "", 1, {"ok": False}, ["no"], object())),
    ],
)
def test_approve_is_asked_first_and_on_step_sees_each_step(run, shop, verdict, told):
    asked, seen = [], []

    def approve(name, argument):
        asked.append((name, list(shop.refunds), threading.current_thread()))
        return verdict

    answer = run([shop.refund], REFUND, approve=approve, on_step=seen.append)
    assert asked == [("refund", [], threading.main_thread())]
    assert answer == "ok"
    assert seen == answer.steps
    assert shop.refunds == [7] * (verdict is True)
    assert told in answer.messages[-1]["content"]
    assert ("declined" in notes(answer)) == (verdict is not True)


def test_declined_calls_are_stuck_only_when_they_recur(run, shop):
    async def never(name, argument):
        return False

    assert run([shop.refund], *[("refund", {"order": n}) for n in range(5)], approve=never) == "ok"
    assert run([shop.refund], *[REFUND] * 9, approve=never).stop_reason == "stuck"


def test_approve_judges_the_checked_arguments(shop):
    asked = []
    structured_agent([shop.refund], ("refund", {"order": "7"}), approve=lambda *c: asked.append(c))
    assert asked == [("refund", {"order": 7})]


def test_read_write_read_is_no_repeat_but_an_act_runs_once(run, shop):
    register_tool(shop.refund, acts=True)
    again = ("refund", {"reason": "", "order": "7"})
    answer = run([shop.refund, shop.status], STATUS, REFUND, STATUS, again)
    assert observed(answer)[:3] == ["paid", "refunded", "refunded"]
    assert shop.refunds == [7]
    assert notes(answer).count("repeat") == 1


def test_an_act_twice_in_one_reply_runs_once(shop):
    tool = functools.partial(register_tool(shop.refund, acts=True), reason="late")
    model = ScriptedModel([f"[{call('refund', order=7)}, {call('refund', order='7')}]", "ok"])
    ReActAgent(tools=[tool], llm_model=model).run("Q")
    assert shop.refunds == [7]


@pytest.mark.parametrize(
    ("error", "marks", "asked", "runs"),
    [
        (TimeoutError, {}, 3, 1),
        (asyncio.CancelledError, {}, 1, 1),
        (KeyError, {}, 2, 1),
        (KeyError, {"acts": True}, 2, 1),
        (TimeoutError, {"polls": True}, 2, 2),
        (TimeoutError, {"read_only": True}, 1, 3),
        (TimeoutError, {"read_only": True}, 2, 6),
        (KeyError("Ohio"), {"read_only": True}, 2, 1),
        (KeyError("Connecticut"), {"read_only": True}, 2, 1),
    ],
)
def test_only_what_is_known_to_be_safe_runs_again(run, waits, error, marks, asked, runs):
    sent = []

    @register_tool(**marks)
    def mail(to: str):
        sent.append(to)
        raise error

    answer = run([mail], *[("mail", {"to": "ann"})] * asked)
    assert len(sent) == runs
    assert observed(answer)[0].startswith("Error: mail failed with")
    assert ("may have acted" in observed(answer)[0]) == (marks.keys() <= {"acts"})


@pytest.mark.parametrize("fault", [Response(status=502), DROP])
def test_one_action_is_one_post_whatever_happens_between(run, server, shop, fault):
    def send(text: str):
        requests.post(server.url, text, timeout=5).raise_for_status()

    server.plays(fault)
    answer = run([send, shop.status], ("send", {"text": "hi"}), STATUS, ("send", {"text": "hi"}))
    assert len(server.received) == 1
    assert "may have acted" in observed(answer)[0]


@pytest.mark.parametrize("has_ended", [False, True])
def test_a_call_that_timed_out_is_not_started_again(run, monkeypatch, has_ended):
    started, release = [], threading.Event()

    def slow(order: int):
        started.append(order)
        release.wait()

    monkeypatch.setenv("REACT_TOOL_TIMEOUT", "0.3")
    options = {"timeout": 0.3} if run is structured_agent else {}
    ending = (lambda step: release.set()) if has_ended else None
    answer = run([slow], *[("slow", {"order": 7})] * 2, on_step=ending, **options)
    release.set()
    assert started == [7]
    assert "may have acted" in observed(answer)[0]


@pytest.fixture(params=["structured", "text"])
def clerk(request, shop):
    """Another agent, which refunds order 7 each time that it is asked."""
    tools = [register_tool(shop.refund, acts=True)]
    if request.param == "structured":
        model = ScriptedModel([call("refund", order=7), "Done."] * 2)
        return ReActAgent(name="clerk", desc="Refunds.", tools=tools, llm_model=model)

    def clerk(query: str):
        return text_agent(tools, REFUND)

    return clerk


CLERK = ("clerk", {"query": "Refund 7."})


def test_an_act_runs_once_across_sub_agents(run, shop, clerk):
    answer = run([clerk, shop.status], CLERK, STATUS, CLERK)
    assert answer.tool_calls["clerk"] == 2
    assert shop.refunds == [7]


def test_a_parents_approve_is_asked_about_its_sub_agents_calls(run, shop, clerk):
    asked = {}

    def approve(name, argument):
        asked[name] = type(argument)
        return name == "clerk"

    run([clerk], CLERK, approve=approve)
    assert asked == dict.fromkeys(["clerk", "refund"], str if run is text_agent else dict)
    assert shop.refunds == []


def test_a_person_who_takes_their_time_does_not_time_a_sub_agent_out(shop, clerk):
    def approve(name, argument):
        time.sleep(2.5 * (name == "refund"))
        return True

    answer = structured_agent([clerk], CLERK, approve=approve, timeout=2)
    assert shop.refunds == [7]
    assert "timeout" not in notes(answer)


@pytest.mark.parametrize(("polls", "ending"), [(True, "answered"), (False, "stuck")])
def test_polling(run, polls, ending):
    states = iter(["queued", "running", "running", "running", "done"])

    @register_tool(polls=polls)
    def job(name: str):
        return next(states)

    answer = run([job], *[("job", {"name": "1"})] * 5)
    assert answer.stop_reason == ending
    assert answer.tool_calls["job"] == (5 if polls else 1)


@pytest.mark.parametrize("mistake", [("nope", {"order": 1}), ("refund", {"order": "x"})])
def test_the_same_mistake_three_times_is_stuck(run, shop, mistake):
    answer = run([shop.refund], *[mistake] * 9)
    assert answer.stop_reason == "stuck"
    assert len(answer.steps) == 3


def test_a_tool_that_keeps_a_sqlite_connection(run):
    db = sqlite3.connect(":memory:")

    def count():
        return db.execute("SELECT 7").fetchone()[0]

    answer = run([count], ("count", {}))
    assert "same_thread=True" in observed(answer)[0]
    assert "same_thread=True" in answer.steps[0].notes[0]
    assert observed(run([register_tool(count, same_thread=True)], ("count", {}))) == ["7"]
    db.close()


@pytest.mark.parametrize(
    "ask",
    [
        lambda agent: agent.run("Q"),
        lambda agent: list(agent.stream("Q"))[-1].answer,
        lambda agent: asyncio.run(agent.arun("Q")),
    ],
)
@pytest.mark.parametrize("is_async", [False, True])
def test_a_sub_agents_same_thread_tool_runs_in_the_users_thread(ask, is_async):
    @register_tool(same_thread=True)
    def where():
        return threading.current_thread().name

    model = ScriptedModel([call("where"), "Done."])
    inner = ReActAgent(name="clerk", desc="Knows.", tools=[where], llm_model=model)

    async def clerk(query: str):
        return await inner.arun(query)

    model = ScriptedModel([call("clerk", query="Where?"), "ok"])
    answer = ask(ReActAgent(tools=[clerk if is_async else inner], llm_model=model))
    assert observed(answer.steps[0].inner[0]) == ["MainThread"]


def test_a_mark_does_not_keep_its_object_alive(run, shop):
    freed = []
    for _ in range(5):
        one = type(shop)()
        weakref.finalize(one, freed.append, True)
        run([register_tool(one.refund, acts=True)], REFUND)
    del one
    register_tool(shop.refund)  # the name "refund" stands for the newest
    gc.collect()
    assert len(freed) == 5


def test_a_tool_that_keeps_an_async_client(run, server):
    client, loops = httpx2.AsyncClient(trust_env=False), []
    server.plays(Response("fine"))

    async def get():
        loops.append(asyncio.get_running_loop())
        return (await client.get(server.url)).text

    assert [observed(run([get], ("get", {}))) for _ in range(2)] == [["fine"]] * 2
    assert loops[0] is loops[1]
    assert not (loops[0].is_closed())


class Book(BaseModel):
    title: str


def forecast(
    city: str = Field(default="Lima"),
    days: int = Field(3, le=7),
    tags: list = Field(default_factory=list),  # noqa: B008
):
    return f"{city} {days} {tags}"


def needs(city: str = Field(description="The town")):
    return city


def headlines():
    yield "one"
    yield Book(title="Emma")


async def later():
    yield "two"


def endless():
    while True:
        yield "more"


def lines():
    return io.StringIO("one\n\ntwo\n")


def answers():
    return {"all": [text_agent([])]}


def books():
    return {"found": [Book(title="Emma")]}


@pytest.mark.parametrize(
    ("tool", "given", "start"),
    [
        (forecast, {}, "Lima 3 []"),
        (forecast, {"days": 2, "city": "Oslo"}, "Oslo 2 []"),
        (forecast, {"days": 99}, "Error: wrong arguments"),
        (needs, {}, "Error: wrong arguments"),
        (headlines, {}, 'one\n{"title": "Emma"}'),
        (lines, {}, "one\n\ntwo"),
        (later, {}, "two"),
        (endless, {}, "more\nmore\n"),
        (answers, {}, '{"all": ["ok"]}'),
        (books, {}, '{"found": [{"title": "Emma"}]}'),
    ],
)
def test_ordinary_python(run, tool, given, start):
    assert observed(run([tool], (tool.__name__, given)))[0].startswith(start)


def staff(name: str = "", city: str = "", limit: int = 5):
    return f"{name}|{city}|{limit}"


@pytest.mark.parametrize(
    ("written", "result"),
    [
        ('staff("Ann")', "Ann||5"),
        ('staff("city=Oslo")', "city=Oslo||5"),
        ('staff(city="Oslo")', "|Oslo|5"),
        ('staff({"city": "Oslo"})', "|Oslo|5"),
        ("staff(limit=3)", "||3"),
        ("staff(city=Oslo, limit=2)", "|Oslo|2"),
        ('staff(name="", city="Oslo")', "|Oslo|5"),
        ('staff("", "Oslo")', "|Oslo|5"),
        ('staff\nAction Input: {"city": "Oslo"}', "|Oslo|5"),
        ('{"action": "staff", "action_input": {"limit": 3}}', "||3"),
    ],
)
def test_keywords_in_the_text_format(written, result, capsys):
    model = ScriptedModel([f"Action: {written}", "Final Answer: ok"])
    assert observed(react_agent("Q", tools=[staff], llm=model)) == [result]
    assert f"Action: {written}\n" in capsys.readouterr().out or not written.startswith("staff(")


@pytest.mark.parametrize("written", ["city=New York, limit=2", "city: Oslo"])
def test_keywords_that_are_not_python_are_asked_for_again(written):
    model = ScriptedModel([f"Action: staff({written})", "Final Answer: ok"])
    assert react_agent("Q", tools=[staff], llm=model).tool_calls == {}


def test_a_students_bug_shows_its_line_to_them_alone(run, capsys):
    def price(item):
        return {}[item]

    answer = run([price], ("price", {"item": "hat"}))
    assert f"{__file__}, line {price.__code__.co_firstlineno + 1}" in capsys.readouterr().out
    assert "test_acting" not in str(answer.messages)


@pytest.mark.parametrize(
    "text",
    [
        f"I could send {call('refund', order=7)}, but I will not until you confirm.",
        f"The call would be `{call('refund', order=7)}`.",
        f"He wrote: {call('refund', order=7)} and left.",
        f"> {call('refund', order=7)}",
        '{"refund": 12.5, "order": 7}',
        '{"status": "refund"}',
        '{"tool": "hammer", "price": 9}',
    ],
)
@pytest.mark.parametrize("is_native", [False, True])
def test_a_quoted_call_and_other_json_are_the_answer(shop, endpoint, text, is_native):
    endpoint.plays(text)
    model = None if is_native else ScriptedModel([text])
    assert ReActAgent(tools=[shop.refund], llm_model=model).run("Q") == text
    assert shop.refunds == []


DSML = '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="refund">\n<｜DSML｜parameter name="order" string="false">7</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>'


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "I will now: {}",
        "Here goes.\n```json\n{}\n```\nDone.",
        DSML,
        DSML.replace("｜", "｜｜"),
    ],
)
def test_a_call_in_the_text_runs_only_without_native_calls(shop, endpoint, form):
    text = form.format(call("refund", order=7))
    endpoint.plays(completion(text), "ok")
    assert ReActAgent(tools=[shop.refund]).run("Q") == "ok"
    assert shop.refunds == []
    ReActAgent(tools=[shop.refund], llm_model=ScriptedModel([text, "ok"])).run("Q")
    assert shop.refunds == [7]


def test_names_that_are_not_ascii(endpoint):
    tools = [lambda: "sun", lambda: "noon"]
    tools[0].__name__, tools[1].__name__ = "天気", "時刻"
    endpoint.plays("ok")
    ReActAgent(tools=tools).run("Q")
    names = [tool["function"]["name"] for tool in endpoint.bodies[0]["tools"]]
    assert all(name.isascii() for name in names)
    assert observed(structured_agent(tools, *((name, {}) for name in names))) == ["sun", "noon"]


def test_a_sub_agents_tokens_and_steps_count(run, shop):
    model = ScriptedModel([Reply(call("refund", order=7), 6, 4), Reply("Done.", 6, 4)])
    clerk = ReActAgent(name="clerk", desc="Refunds.", tools=[shop.refund], llm_model=model)
    run([clerk], ("clerk", {"query": "Refund 7."})).save("run.json")
    answer = load_run("run.json")
    assert answer.tokens == 20
    assert answer.steps[0].inner[0].tool_calls == {"refund": 1}


def test_max_seconds_ends_a_run_with_what_was_found(shop):
    def hang():
        threading.Event().wait()

    both = json.dumps([json.loads(call("refund", order=7)), json.loads(call("hang"))])
    model = ScriptedModel([both, "Yes."])
    agent = ReActAgent(tools=[shop.refund, hang], llm_model=model, max_seconds=2)
    answer = agent.run("Refund 7.", session="ann")
    assert answer.stop_reason == "max_seconds"
    assert not (answer.found)
    assert "- refunded" in answer
    agent.run("Did it work?", session="ann")
    assert "refund({'order': 7}): refunded" in model.requests[1][-2]["content"]


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_stops_the_tool_and_the_run(run):
    cancelled = threading.Event()

    async def wait():
        os.kill(os.getpid(), signal.SIGINT)
        try:
            await asyncio.sleep(60)
        finally:
            cancelled.set()

    with pytest.raises(KeyboardInterrupt):
        run([wait], ("wait", {}))
    assert cancelled.wait(20)


def test_ctrl_c_stops_a_tool_that_nobody_waits_for_yet(run, monkeypatch):
    begun, cancelled = threading.Event(), threading.Event()

    async def wait():
        begun.set()
        try:
            await asyncio.sleep(60)
        finally:
            cancelled.set()

    def interrupted(self, call):
        begun.wait(20)
        raise KeyboardInterrupt

    monkeypatch.setattr("reactloop.Run.wait_for", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run([wait], ("wait", {}))
    assert cancelled.wait(5)


def test_an_async_tool_may_run_an_agent_that_has_async_tools():
    async def inner():
        return "deep"

    async def outer():
        return observed(text_agent([inner], ("inner", {})))[0]

    assert observed(structured_agent([outer], ("outer", {}))) == ["deep"]


def test_a_langchain_tool_is_told_what_to_pass(run):
    with pytest.raises(InputError, match=r"its \.func"):
        run([langchain_core.tools.tool(staff, description="Finds staff.")])


def test_what_the_model_is_told_of_tools_that_are_no_plain_function():
    class Shelf:
        def __call__(self, item: str):
            """Count an item."""

    def count(store: str, item: str, unit: Literal["box", "piece"] = "box"):
        """Count."""

    north, south = functools.partial(count, "north"), functools.partial(count, "south")
    north.__name__, south.__name__ = "count_north", "count_south"
    system = text_agent([Shelf(), north, south]).messages[0]["content"]
    assert '- Shelf("item"): Count an item.' in system
    assert '- count_south("item", "unit"): Count. unit is one of ["box", "piece"].' in system


@pytest.mark.parametrize(
    ("written", "noted"),
    [('staff("Ann", "Oslo")', []), ('staff("Ann", limit=2)', []), ("staff[Ann]", ["spelling"])],
)
def test_a_correct_call_with_two_arguments_is_no_misspelling(written, noted):
    model = ScriptedModel([f"Action: {written}", "Final Answer: ok"])
    assert notes(react_agent("Q", tools=[staff], llm=model)) == noted


def test_an_error_that_a_tool_returns_may_have_acted_too(run, shop):
    def send(text: str):
        return "Error: something went wrong."

    message = ("send", {"text": "hi"})
    assert run([send, shop.status], message, STATUS, message).tool_calls["send"] == 1


def test_the_same_call_twice_in_one_reply_runs_once(shop):
    model = ScriptedModel([f"[{call('refund', order=7)}, {call('refund', order=7)}]", "ok"])
    ReActAgent(tools=[shop.refund], llm_model=model).run("Q")
    assert shop.refunds == [7]


def test_a_decimal_number_never_reaches_a_text_parameter_with_other_digits():
    installed = []

    def install(package: str, version: str) -> str:
        """Install a package."""
        installed.append(version)
        return "ok"

    replies = ['Action: install("python", 3.10)', 'Action: install("python", "3.10")']
    react_agent("Q", llm=ScriptedModel([*replies, "Final Answer: x"]), tools=[install])
    assert installed == ["3.10"]

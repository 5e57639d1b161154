import asyncio
import json
import threading
from pathlib import Path
from typing import Literal

import pytest
from loopback import call, completion, failure, native, notes

from reactloop import (
    InputError,
    LLMResponse,
    LLMState,
    ModelError,
    ReActAgent,
    ScriptedModel,
    load_run,
    register_tool,
)
from reactloop.base.messages import Reply
from reactloop.base.messages import estimated_tokens as tokens
from reactloop.structured.twin import LangGraphAgent
from tools import calculate


def add(a: int, b: int = 1, mode: Literal["plain", "loud"] = "plain") -> int:
    """Add two numbers."""
    return a + b


async def stall() -> str:
    await asyncio.sleep(60)


def make(*replies, kind=ReActAgent, **options):
    model = ScriptedModel(replies)
    return kind(
        **{"tools": [add, calculate], "llm_model": model, "verbose": False} | options
    ), model.requests


def contents(messages):
    return [message["content"] for message in messages[1:]]


ADD = call("add", a=2, b="3")


def test_a_call_in_the_text():
    agent, sent = make(ADD, "It is 5.")
    answer = agent.run("2 + 3?")
    assert answer == "It is 5."
    assert answer.stop_reason == "answered"
    assert answer.steps[0].argument == {"a": 2, "b": "3"}
    assert '"enum": ["plain", "loud"]' in sent[0][0]["content"]
    assert sent[1][-1]["content"].startswith("Result of add: 5")
    answer.save("run.json")
    assert load_run("run.json").steps == answer.steps


@pytest.mark.parametrize("joined", ["[{}, {}]", "```json\n{}\n```\nand\n```json\n{}\n```"])
def test_calls_that_only_read_run_at_once_and_come_back_in_order(joined):
    both = threading.Barrier(2, timeout=10)

    @register_tool(read_only=True)
    def meet(name: str):
        both.wait()
        return name

    agent, _ = make(
        joined.format(call("meet", name="a"), call("meet", name="b")), "ok", tools=[meet]
    )
    assert [step.observation for step in agent.run("Q").steps] == ["a", "b", None]


MISTAKES = {
    '{"tool_name": "add"}': "a: Missing required",
    call("add", a="two"): "valid integer",
    call("add", a=1, c=1): "c: Unexpected",
    call("sub", a=1): "The tools are: add, calculate",
    '{"tool_name": "add", "arguments": "1"}': "not a JSON object",
    '{"tool_name": "add", "arguments": {"a": 1': "cut off or not valid",
    '{"tool_na': "cut off or not valid",
    '{"function": "add", "params": {"a": 1}}': 'needs the keys "tool_name"',
    f"[{ADD}, 7]": "not every item",
    Reply("It is 4", cut_off=True): "output limit",
    "": "empty",
}


@pytest.mark.parametrize(("reply", "feedback"), MISTAKES.items())
def test_a_mistake_goes_back_to_the_model(reply, feedback):
    agent, sent = make(reply, "ok")
    answer = agent.run("Q")
    assert answer == "ok"
    assert answer.tool_calls == {}
    assert feedback in sent[1][-1]["content"]


@pytest.mark.parametrize(
    "text", ['{"name": "Ada", "input": 3}', "The set {1, 2} or {'a': 1", "[1, 2]", "{}"]
)
def test_any_other_text_is_the_answer(text):
    assert make(text)[0].run("Q") == text


def test_the_round_limit_is_exact_and_never_looks_like_success():
    agent, sent = make(*(call("add", a=n) for n in range(9)), max_react_rounds=2)
    answer = agent.run("Q")
    assert len(sent) == 2
    assert answer.tool_calls == {"add": 1}
    assert answer.stop_reason == "max_steps"
    assert answer.startswith("No answer")
    assert "last round" in sent[1][-1]["content"]


def test_a_failed_model_call_raises():
    with pytest.raises(ModelError) as caught:
        make(ADD)[0].run("Q")
    assert len(caught.value.steps) == 1


def test_a_repeat_is_refused_unless_something_new_happened_since():
    assert make(*[ADD] * 9)[0].run("Q").stop_reason == "stuck"
    assert make(ADD, call("add", a=9), ADD, "ok")[0].run("Q").tool_calls == {"add": 3}


def test_timeout_cancels_an_async_tool_and_leaves_a_plain_one():
    cancelled, release, ended = threading.Event(), threading.Event(), threading.Event()

    async def stall():
        try:
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            cancelled.set()
            raise

    def hang():
        release.wait()
        ended.set()

    agent, _ = make(call("stall"), call("hang"), "ok", tools=[stall, hang], timeout=0.5)
    assert notes(agent.run("Q")) == ["timeout", "timeout"]
    assert cancelled.wait(20)
    assert not (ended.is_set())
    release.set()
    assert ended.wait(20)


def test_async_tools_run_on_the_callers_loop_and_run_works_inside_one():
    async def main():
        loop = asyncio.get_running_loop()

        async def where():
            return asyncio.get_running_loop() is loop

        agent, _ = make(call("where"), "ok", "again", tools=[where])
        return (await agent.arun("Q")).steps[0].observation, agent.run("Q")

    assert asyncio.run(main()) == ("True", "again")


def test_trust_mode():
    answer = make(call("calculate", expression="1/0"), ADD, trust_mode=True)[0].run("Q")
    assert answer == "5"
    assert len(answer.steps) == 2
    assert notes(answer) == ["trusted"]
    assert make(f"[{ADD}, {ADD}]", "ok", trust_mode=True)[0].run("Q") == "ok"
    asked = '{"tool_name": "lambda", "arguments": {}, "trust_mode": 1}'
    assert make(asked, "ok", tools=[lambda: {"trust_mode": 1}])[0].run("Q") == "ok"


async def shouting_parser(text):
    if text.startswith("ADD"):
        return LLMResponse(LLMState.TOOL_CALL, {"tool_name": "add", "arguments": {"a": 1}})
    return LLMResponse(state="answer" if text.isupper() else "error_parse", output=text)


@pytest.mark.parametrize(
    ("replies", "options"),
    [
        (["BAD", "GOOD"], {}),
        (["quiet", "ADD", "BAD", "GOOD"], {"func_parse_llm_response": shouting_parser}),
        ([ADD, "GOOD"], {"trust_mode": True}),
    ],
)
def test_reflexion_sees_every_answer(replies, options):
    async def reflexion(answer, request):
        return None if answer == "GOOD" else f"Wrong for {request} in {request.session}."

    agent, sent = make(*replies, func_reflexion=reflexion, **options)
    assert agent.run("Q", session="ann") == "GOOD"
    assert sent[-1][-1]["content"].endswith("Wrong for Q in ann.")
    assert not make("BAD", func_reflexion=reflexion, max_react_rounds=1)[0].run("Q").found


def test_names_and_groups():
    register_tool(add, group="sums")
    agent, _ = make(call("x"), "ok", tools=["sums", "add", "calculate"])
    assert "The tools are: add, calculate." in agent.run("Q").steps[0].observation


def test_a_tool_is_not_joined_by_a_group_of_its_name():
    register_tool(add, group="stall")
    register_tool(stall)
    agent, _ = make(call("x"), "ok", tools=["stall"])
    assert "The tools are: stall." in agent.run("Q").steps[0].observation


def test_the_tools_can_be_changed_later():
    agent, _ = make(ADD, "ok", tools=[])
    agent.tools = [add]
    assert agent.run("Q").tool_calls == {"add": 1}


@pytest.mark.parametrize("share", [False, True])
def test_an_agent_as_a_tool(share):
    helper, heard = make("Paris", name="atlas", desc="Knows capitals.")
    tool = helper.as_tool(share_conversation=True) if share else helper
    boss, sent = make("Noted.", call("atlas", query="Capital?"), "ok", tools=[tool])
    boss.run("I mean France.", session="ann")
    assert boss.run("Go on.", session="ann").steps[0].observation == "Paris"
    assert "Knows capitals." in sent[0][0]["content"]
    assert ("France" in str(heard)) == share


def test_earlier_turns_keep_question_and_answer_for_their_own_session():
    agent, sent = make(ADD, "A1", "B1", "A2")
    (
        agent.run("Q1", session="ann"),
        agent.run("other", session="bob"),
        agent.run("Q2", session="ann"),
    )
    assert contents(sent[2]) == ["other"]
    assert contents(sent[3]) == ["Q1", "A1", "Q2"]


def test_one_oversized_turn_does_not_empty_the_history():
    agent, sent = make("small", "x" * 5000, "ok", memory_max_tokens=100)
    agent.run("Q1", session="ann"), agent.run("Q2", session="ann"), agent.run("Q3", session="ann")
    assert contents(sent[-1]) == ["Q1", "small", "Q3"]


@pytest.mark.parametrize("budget", range(0, 200, 15))
@pytest.mark.parametrize("order", [None, lambda position: -position])
def test_trimming_parts_nothing_that_belongs_together(budget, order):
    replies = [call("add", a=10), call("add", a=11), "A1", call("add", a=20), "A2", "ok"]
    agent, sent = make(
        *replies,
        is_discard_react_memory=False,
        memory_max_tokens=budget,
        func_map_memory_order=order,
        weight_react_memory=9,
    )
    agent.run("Q1", session="ann"), agent.run("Q2", session="ann"), agent.run("Q3", session="ann")
    earlier = sent[-1][1:-1]
    assert tokens(earlier) <= budget + len(earlier)  # each part's estimate is rounded down
    assert [message["role"] for message in earlier] == ["user", "assistant"] * (len(earlier) // 2)
    text = " ".join(contents(sent[-1]))
    assert ("Q1" in text) == ("A1" in text) >= ('"a": 1' in text)
    assert ("Q2" in text) == ("A2" in text) >= ('"a": 2' in text)
    assert text.count("tool_name") == text.count("Result of")


def test_a_long_turn_keeps_its_question():
    agent, sent = make(
        *(call("add", a=n) for n in range(40)),
        "A1",
        "A2",
        max_react_rounds=50,
        is_discard_react_memory=False,
    )
    agent.run("Q1", session="ann"), agent.run("Q2", session="ann")
    assert {request[1]["content"] for request in sent} == {"Q1"}
    assert len(sent[-1]) == 84


def test_an_overflow_drops_earlier_turns_and_not_the_question(endpoint):
    endpoint.plays("A1", "A2", failure(400, "prompt is too long"), "A3")
    agent = ReActAgent(verbose=False)
    agent.run("Q1", session="ann"), agent.run("Q2", session="ann")
    assert notes(agent.run("Q3", session="ann")) == ["overflow"]
    assert contents(endpoint.bodies[-1]["messages"]) == ["Q2", "A2", "Q3"]


def numbered(number):
    def tool(value: int):
        return number

    tool.__name__, tool.__doc__ = f"tool_{number}", f"Handles topic{number} records."
    return tool


def test_many_tools_are_retrieved(endpoint):
    endpoint.plays(
        "ok",
        native(("retrieve_tools", '{"query": "topic150"}')),
        native(("tool_150", '{"value": 1}')),
        "ok",
    )
    ReActAgent(tools=map(numbered, range(10)), verbose=False).run("records on topic7")
    answer = ReActAgent(tools=map(numbered, range(200)), verbose=False).run("records on topic7")
    few, many, after, _ = (json.dumps(body) for body in endpoint.bodies)
    assert len(many) <= 2 * len(few)
    assert '"tool_7"' in many
    assert '"tool_150"' not in many
    assert '"tool_150"' in after
    assert answer.steps[1].observation == "150"


@pytest.mark.parametrize("option", ["is_sourcing_tools", "is_retrieve_even_if_tools_scarce"])
def test_retrieval_can_be_forced(option):
    agent, sent = make("ok", **{option: True})
    agent.run("Q")
    assert "retrieve_tools" in str(sent)
    assert "calculate" not in str(sent)


@pytest.mark.parametrize(("query", "found"), [("天気予報", "tool_0"), ("快递", "tool_1")])
def test_retrieval_in_languages_without_spaces(query, found):
    tools = [numbered(0), numbered(1)]
    tools[0].__doc__, tools[1].__doc__ = (
        "指定した都市の天気予報を調べます。",
        "查询快递包裹的物流状态",
    )
    agent, _ = make(call("retrieve_tools", query=query), "ok", tools=tools, top_k_tools=1)
    assert json.loads(agent.run("Q").steps[0].observation)["name"] == found


def test_images():
    Path("dot.png").write_bytes(b"\x89PNG")
    with pytest.raises(InputError, match="is_multimodal_supported"):
        make()[0].run("Q", images=["dot.png"])
    agent, sent = make("ok", is_multimodal_supported=True, max_react_rounds=1)
    agent.run("Q", images=["dot.png"])
    assert sent[0][-1]["content"][1]["image_url"]["url"] == "data:image/png;base64,iVBORw=="


def test_200_conversations_never_mix(endpoint):
    running, peak, full = [], [], threading.Barrier(8, timeout=30)

    def echo(request):
        running.append(1)
        peak.append(len(running))
        full.wait()  # only eight at once get past this
        running.pop()
        return completion(
            "+".join(m["content"] for m in request.body["messages"] if m["role"] == "user")
        )

    async def main():
        agent = ReActAgent(semaphore=8, verbose=False)
        for letter in "ab":
            answers = await asyncio.gather(
                *(agent.arun(f"{letter}{n}", session=str(n)) for n in range(200))
            )
        return answers

    endpoint.plays(echo)
    assert asyncio.run(main()) == [f"a{n}+b{n}" for n in range(200)]
    assert max(peak) == 8


def test_a_cancelled_run_frees_its_place():
    def model(messages):
        return "ok" if messages[-1]["content"] == "Last" else call("stall")

    async def main():
        agent = ReActAgent(tools=[stall], llm_model=model, semaphore=1)
        await asyncio.gather(
            *(asyncio.wait_for(agent.arun("Q"), t) for t in (0.5, 0.1)), return_exceptions=True
        )
        return await asyncio.wait_for(agent.arun("Last"), 10)

    assert asyncio.run(main()) == "ok"


@pytest.mark.parametrize(
    ("replies", "options"),
    [
        ([ADD, "5"], {}),
        (
            [
                *(
                    reply
                    for mistake in MISTAKES
                    for reply in (mistake, call("add", a=len(mistake)))
                ),
                "ok",
            ],
            {"max_react_rounds": 30},
        ),
        ([f"[{ADD}, {call('stall')}]", "ok"], {"tools": [add, stall], "timeout": 0.5}),
        ([ADD] * 9, {}),
        ([""] * 9, {}),
        ([ADD, ADD], {"max_react_rounds": 2}),
        (
            [ADD, "ok"],
            {"trust_mode": True, "func_reflexion": lambda answer, _: "No." * (answer == "5")},
        ),
        ([ADD], {}),
    ],
)
def test_the_langgraph_twin_takes_the_same_steps(replies, options):
    def outcome(kind):
        try:
            answer = make(*replies, kind=kind, **options)[0].run("Q")
            ending, steps = (answer.text, answer.stop_reason), answer.steps
        except ModelError as error:
            ending, steps = str(error), error.steps
        return ending, [vars(step) | {"seconds": 0} for step in steps]

    assert outcome(ReActAgent) == outcome(LangGraphAgent)


def test_a_call_in_llamas_own_tag_is_read():
    asked = '<|python_tag|>{"name": "calculate", "parameters": {"expression": "6 * 7"}}'
    agent = ReActAgent(tools=[calculate], llm_model=ScriptedModel([asked, "42"]))
    assert agent.run("Q").steps[0].observation == "42"


def test_a_model_that_goes_in_circles_is_asked_for_its_answer():
    model = ScriptedModel([call("calculate", expression="6 * 7")] * 3 + ["42"])
    answer = ReActAgent(tools=[calculate], llm_model=model).run("Q")
    assert notes(answer) == ["repeat", "repeat", "move_on"]
    assert "give your final answer" in model.requests[-1][-1]["content"]


@pytest.mark.parametrize(
    "text",
    [
        "<p>Finally, one.</p>\n<p>Two.</p>",
        "Here:\n<ul><li>One</li></ul>",
        "Some models write a <think> tag first.",
        "Put it in <reasoning>tags</reasoning>\nand go on.",
    ],
)
def test_an_answer_keeps_its_tags(text):
    assert make(text)[0].run("Q") == text
    assert make(f"<think>Hm.</think>{text}")[0].run("Q") == text


@pytest.mark.parametrize("form", ["{}", "<tools>\n{}\n</tools>", "Use <b>it</b>.</think>{}"])
def test_an_argument_keeps_its_tags(form):
    def echo(text: str):
        return text

    text = "<analysis>One.</analysis> Two."
    asked = json.dumps({"tool_name": "echo", "arguments": {"text": text}}, indent=1)
    answer = make(form.format(asked), "ok", tools=[echo])[0].run("Q")
    assert answer.steps[0].observation == text


def test_arguments_that_are_nested_very_deeply_do_not_end_the_run():
    asked = '{"tool_name": "lambda", "arguments": {"value": ' + "[" * 400 + "]" * 400 + "}}"
    assert make(asked, "ok", tools=[lambda value: 1], verbose=True)[0].run("Q") == "ok"

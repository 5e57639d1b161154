import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

import pytest
from loopback import call, events

from reactloop import ModelError, ReActAgent, ScriptedModel


def plain(agent, until=None, **options):
    seen = []
    for event in agent.stream("Q", **options):
        seen.append(event)
        if event.kind == until:
            break
    return seen


def awaited(agent, until=None, **options):
    async def main():
        seen = []
        async with aclosing(agent.astream("Q", **options)) as stream:
            async for event in stream:
                seen.append(event)
                if event.kind == until:
                    break
        return seen

    return asyncio.run(main())


@pytest.fixture(params=[plain, awaited])
def follow(request):
    return request.param


def noting_agent(noted, *replies, **options):
    def note(text: str):
        noted.append(text)
        return "noted"

    model = ScriptedModel(replies or [call("note", text="a"), call("note", text="b"), "Done."])
    return ReActAgent(tools=[note], llm_model=model, **options)


def test_the_order_of_events(follow):
    seen = follow(agent := noting_agent([]), session="ann")
    assert [event.kind for event in seen] == ["text", "call", "observation"] * 2 + [
        "text",
        "answer",
    ]
    assert [event.text for event in seen[1:3]] == ["note", "noted"]
    assert seen[1].step.argument == {"text": "a"}
    assert seen[-1].answer == "Done."
    assert len(agent.sessions["ann"]) == 1


@pytest.mark.parametrize(("until", "ran"), [("text", []), ("call", []), ("observation", ["a"])])
def test_leaving_the_loop_stops_the_run(follow, until, ran):
    follow(agent := noting_agent(noted := [], semaphore=1), until)
    agent.llm_model = ScriptedModel(["Next."])
    assert agent.run("Q") == "Next."  # its semaphore is 1, so the first run has ended
    assert noted == ran


def test_a_plain_streams_hooks_are_called_in_the_readers_thread():
    asked = []
    plain(noting_agent([], approve=lambda *call: asked.append(threading.current_thread())))
    assert asked == [threading.main_thread()] * 2


def test_only_async_hooks_run_on_the_readers_event_loop():
    approved, stepped = set(), set()

    async def approve(name, arguments):
        approved.add(threading.current_thread())

    def on_step(step):
        stepped.add(threading.current_thread())

    awaited(noting_agent([], approve=approve, on_step=on_step))
    assert approved == {threading.main_thread()}
    assert len(stepped - approved) == 1


def test_a_models_failure_is_raised(follow):
    with pytest.raises(ModelError, match="no reply left"):
        follow(noting_agent([], call("note", text="a")))


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def test_native_calls_stream_too_and_no_piece_of_a_key_does(follow, endpoint):
    start = {"index": 0, "id": "a", "function": {"name": "note", "arguments": '{"text"'}}
    rest = {"index": 0, "function": {"arguments": ': "a"}'}}
    pieces = ["It ", "is sk-test-0123", "456789abcdef", "."]
    endpoint.plays(
        events(chunk(tool_calls=[start]), chunk("tool_calls", tool_calls=[rest])),
        events(*(chunk(content=piece) for piece in pieces), chunk("stop")),
    )
    agent = noting_agent(noted := [])
    agent.llm_model = None
    texts = [event.text for event in follow(agent) if event.kind == "text"]
    assert texts == ["It ", "is ", "[key]", "."]
    assert noted == ["a"]
    assert endpoint.bodies[1]["messages"][-1]["tool_call_id"] == "a"


def test_two_users_never_see_each_others_events():
    both = threading.Barrier(2, timeout=20)

    def model(messages):
        both.wait()
        return messages[-1]["content"]

    def texts(name):
        return {event.text for event in agent.stream(name, session=name)}

    agent = ReActAgent(llm_model=model, verbose=False)
    with ThreadPoolExecutor(2) as users:
        assert list(users.map(texts, ["ann", "bob"])) == [{"ann"}, {"bob"}]


def test_a_stream_that_is_kept_but_not_read_does_not_block_the_agent():
    agent = noting_agent(noted := [], call("note", text="a"), "Next.")
    kept = agent.stream("Q")
    next(kept)
    assert agent.run("Q") == "Next."
    assert noted == []


def test_the_next_question_knows_what_a_stream_did_before_it_was_left():
    async def main():
        async for event in agent.astream("Q", session="ann"):
            if event.kind == "observation":
                break
        await agent.arun("What did you do?", session="ann")

    agent = noting_agent([], call("note", text="a"), "I made a note.")
    asyncio.run(main())
    assert "These calls were made:\n- note(" in agent.llm_model.requests[-1][-2]["content"]
    turns = agent.sessions["ann"]
    assert [turn.messages[0]["content"] for turn in turns] == ["Q", "What did you do?"]


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize(
    ("content", "shown"),
    [
        ("<think>\nMaybe 40? no, private.\n</think>\nIt is 12.", "It is 12."),
        ("[THINK]private[/THINK]It is 12.", "It is 12."),
        ("12 <b>is</b> in [1, 20], and 12 <", "12 <b>is</b> in [1, 20], and 12 <"),
    ],
)
def test_private_thinking_is_no_text_event(endpoint, content, shown, size):
    pieces = [content[start : start + size] for start in range(0, len(content), size)]
    endpoint.plays(events(*(chunk(content=piece) for piece in pieces), chunk("stop")))
    seen = plain(ReActAgent(verbose=False))
    assert "".join(event.text for event in seen if event.kind == "text") == shown

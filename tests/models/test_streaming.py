"""Streams as providers really send them, from a server that sends chunks and keeps connections."""

import json

import pytest
from loopback import KeepAliveHandler, Response, Server, act, completion, events, failure, notes

from agent import react_agent
from reactloop import ModelError, ReActAgent
from reactloop.models import load_model
from tools import calculate

HELLO = [{"role": "user", "content": "Hello"}]
WHOLE = "Final Answer: 4217 metres"


@pytest.fixture
def server():
    with Server(KeepAliveHandler) as running:
        yield running


def ask():
    return react_agent("How high is it, 4217 metres?", tools=[calculate], verbose=False)


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def stream_of(text, finish="stop", **options):
    return events(delta(content=text), delta(finish), done=True, **options)


def streamed(endpoint):
    return [body.get("stream", False) for body in endpoint.bodies]


HALF = delta(content="Final Answer: 42")


def test_the_steps_of_a_run_share_one_connection(endpoint):
    calls = [stream_of(act("calculate", f"{number} * 7")) for number in range(3)]
    endpoint.plays(*calls, stream_of(WHOLE))
    assert ask() == "4217 metres"
    assert streamed(endpoint) == [True] * 4
    assert endpoint.connections == 1


@pytest.mark.parametrize(
    "stream",
    [stream_of(WHOLE, ending="never"), events(delta("stop", content=WHOLE), ending="dropped")],
)
def test_what_follows_a_finished_reply_does_not_matter(endpoint, stream):
    endpoint.plays(stream)
    assert ask() == "4217 metres"
    assert len(endpoint.received) == 1


def test_comments_windows_line_ends_and_any_character(endpoint):
    text = "Zoë\u2028日本語\x85🙂"
    chunk = json.dumps(delta("stop", content=text), ensure_ascii=False)
    body = f": busy\r\n\r\ndata:\r\n\r\ndata:{chunk}\r\n\r\ndata: [DONE]"
    endpoint.plays(Response(body, headers={"Content-Type": "text/event-stream"}))
    assert load_model()(HELLO, on_text=lambda text: False) == text


@pytest.mark.parametrize(
    "broken",
    [
        events(HALF, {"error": {"type": "server_error", "code": None, "message": "Sorry"}}),
        events(HALF, {"error": {"code": "503", "message": "Busy"}}),
        events(HALF, {"error": "the runner has crashed"}),
        events(HALF, delta()),
        events(HALF, ending="dropped"),
        Response('data: {"choices": [{"del', headers={"Content-Type": "text/event-stream"}),
        *(
            stream_of("Final Answer: 42", reason)
            for reason in ("abort", "aborted", "insufficient_system_resource", "error", "new")
        ),
    ],
)
def test_half_a_reply_is_asked_for_again_without_a_stream(endpoint, broken):
    endpoint.plays(broken, WHOLE)
    answer = ask()
    assert answer == "4217 metres"
    assert notes(answer) == ["retry"]
    ask()
    assert streamed(endpoint) == [True, False, True]
    assert "stream_options" not in endpoint.bodies[1]


def test_a_stream_that_never_began_is_still_wanted(endpoint):
    endpoint.plays(failure(429, "Slow down"), stream_of(WHOLE))
    ask()
    assert streamed(endpoint) == [True, True]


@pytest.mark.parametrize(
    ("error", "said"),
    [
        ({"type": "insufficient_quota", "message": "No"}, "quota is spent"),
        ({"type": "invalid_request_error", "code": None, "message": "Bad image"}, "Bad image"),
        ({"code": "context_length_exceeded", "message": "No"}, "too long for the context"),
    ],
)
def test_a_permanent_error_in_a_stream_is_not_retried(endpoint, error, said):
    endpoint.plays(events(HALF, {"error": error}))
    with pytest.raises(ModelError, match=said):
        ask()
    assert len(endpoint.received) == 1


def test_the_error_that_ollama_leaves_out_of_a_stream_is_found(endpoint):
    hidden = events(delta(reasoning="Hm"), delta(content=""))
    endpoint.plays(hidden, failure(500, "error parsing tool call: raw='So'"), WHOLE)
    assert notes(ask()) == ["retry", "rejected_call", "unreadable"]


def test_a_server_that_names_no_finish_reason_is_not_asked_for_a_stream_again(endpoint, waits):
    endpoint.plays(events(HALF, done=True), completion(WHOLE, None))
    assert [ask(), ask()] == ["4217 metres"] * 2
    assert streamed(endpoint) == [True, False, False]
    assert waits == []


def test_an_aborted_reply_is_no_answer_without_a_stream_either(endpoint):
    endpoint.plays(completion("42", "abort"))
    with pytest.raises(ModelError, match=r"'abort'.*Try again later"):
        load_model()(HELLO)
    assert len(endpoint.received) == 5


def test_geminis_filters_are_known_by_their_start(endpoint):
    malformed = stream_of("Final Answer: 42", "function_call_filter: MALFORMED_FUNCTION_CALL")
    endpoint.plays(malformed, WHOLE, stream_of("Final Answer: 42", "content_filter: RECITATION"))
    assert ask() == "4217 metres"
    with pytest.raises(ModelError, match="content filter"):
        ask()


def piece(name=None, arguments=None, **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


OSLO = '{"city": "Oslo"}'
ROME = '{"city": "Rome"}'


def calls_made(endpoint, pieces, *later_replies):
    made = []

    def weather(city: str = "home") -> str:
        """Tell the weather."""
        made.append(city)
        return "rain"

    def clock() -> str:
        """Tell the time."""
        made.append("clock")
        return "noon"

    stream = events(*(delta(tool_calls=[part]) for part in pieces), delta("tool_calls"), done=True)
    endpoint.plays(stream, *later_replies, "Done.")
    list(ReActAgent(tools=[weather, clock]).stream("Q"))
    return sorted(made)


@pytest.mark.parametrize(
    ("pieces", "made"),
    [
        ([piece("weather", "", index=0, id="a"), piece(None, OSLO, index=0, id="b")], "Oslo"),
        ([piece("weather", index=0), piece("", OSLO, index=0, id="a")], "Oslo"),
        ([piece("weather", {"city": "Oslo"}, index=0)], "Oslo"),
        ([piece("clock", "", index=0), piece("weather", OSLO, index=1)], "Oslo clock"),
        ([piece("weather", OSLO), piece("clock", "{}")], "Oslo clock"),
        ([piece("weather", city, index=0, id="") for city in (OSLO, ROME)], "Oslo Rome"),
        ([piece("weather", OSLO), piece("weather", ""), piece(None, ROME)], "Oslo Rome"),
        (
            [
                piece("weather", index=0),
                piece("weather", index=1),
                piece(None, ROME, index=1),
                piece(None, OSLO, index=0),
            ],
            "Oslo Rome",
        ),
    ],
)
def test_a_call_is_put_together_by_its_index(endpoint, pieces, made):
    assert calls_made(endpoint, pieces) == made.split()
    assert len(endpoint.bodies[1]["messages"][2]["tool_calls"]) == len(made.split())


@pytest.mark.parametrize(
    "pieces",
    [
        [piece("weather", part, index=0) for part in ('{"cit', 'y": "O', 'slo"}')],
        [piece("weather", part, index=0) for part in ("", OSLO, "")],
        [piece("weather", part, id=part) for part in ('{"city"', ': "Oslo"}', "")],
        [piece(index=0, id="a"), piece("wea", index=0), piece("ther", OSLO, index=0)],
        [piece("weather", OSLO, index=0, id="a")] * 2,
        [piece("weather", "", index=1), piece(None, OSLO)],
        [piece("weather", "", index=0), piece(None, OSLO, index=1)],
    ],
)
def test_pieces_that_are_in_doubt_never_run_and_are_paid_for_only_once(endpoint, pieces):
    whole = completion(None, tool_calls=[piece("weather", OSLO)])
    assert calls_made(endpoint, pieces, whole) == ["Oslo"]
    assert streamed(endpoint) == [True, False, False]


def test_signed_thinking_goes_back_as_one_block(endpoint):
    thinking = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}
    encrypted = [{"type": "reasoning.encrypted", "index": 1, "data": data} for data in "xy"]
    pieces = [
        thinking | {"text": "Let me ", "signature": ""},
        thinking | {"text": "see."},
        thinking | {"signature": "signed"},
        *encrypted,
    ]
    call = piece("calculate", '{"expression": "6 * 7"}', index=0, id="a")
    chunks = [delta(reasoning_details=[part]) for part in pieces]
    endpoint.plays(events(*chunks, delta("tool_calls", tool_calls=[call]), done=True), "42")
    list(ReActAgent(tools=[calculate]).stream("Q"))
    assert endpoint.bodies[1]["messages"][2]["reasoning_details"] == [
        thinking | {"text": "Let me see.", "signature": "signed"},
        *encrypted,
    ]


def test_the_connection_of_a_stream_from_llama_cpp_is_not_used_again(endpoint):
    stream = stream_of(WHOLE)
    stream.headers["Server"] = "llama.cpp"  # it closes that connection a moment later
    endpoint.plays(stream)
    assert [ask(), ask()] == ["4217 metres"] * 2
    assert endpoint.connections == 2

"""REACT_MODEL_TIMEOUT fires while no text arrives, whatever else a busy server sends."""

import json
import time
from contextlib import suppress
from itertools import repeat

import pytest
from loopback import Handler, Response, Server

from reactloop import ModelError, load_model

HELLO = [{"role": "user", "content": "Hello"}]


class Trickle(Handler):
    """Sends each piece of the body after a short pause."""

    def send(self, response, payload, kind):
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", response.headers["Content-Type"])
            self.end_headers()
            for piece in response.body:
                time.sleep(0.02)
                self.wfile.write(piece.encode())


@pytest.fixture
def trickle(monkeypatch, waits):
    with Server(Trickle) as server:

        def model(provider, pieces, seconds, kind="text/event-stream"):
            monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url)
            monkeypatch.setenv("REACT_MODEL_TIMEOUT", str(seconds))
            server.plays(Response(list(pieces), headers={"Content-Type": kind}))
            return load_model(f"{provider}:m")

        yield model


def event(**fields):
    return f"data: {json.dumps(fields)}\n\n"


def delta(finish=None, **fields):
    return event(choices=[{"delta": fields, "finish_reason": finish}])


@pytest.mark.parametrize(
    ("provider", "line", "kind"),
    [
        ("openai", ": keep-alive\n\n", "text/event-stream"),
        ("openai", delta(role="assistant", content=""), "text/event-stream"),
        ("openai", event(choices=[]), "text/event-stream"),
        ("openai", "\n", "application/json"),
        ("openai", " ", "application/json"),
        ("anthropic", f"event: ping\n{event(type='ping')}", "text/event-stream"),
        ("anthropic", "\n", "application/json"),
    ],
)
def test_a_server_that_only_keeps_the_line_alive(trickle, provider, line, kind):
    model = trickle(provider, repeat(line, 500), 0.1, kind)
    with pytest.raises(ModelError, match="raise REACT_MODEL_TIMEOUT"):
        model(HELLO, on_text=lambda text: False)


def test_a_model_that_thinks_for_longer_than_the_limit_is_not_stopped(trickle):
    pieces = [*repeat(delta(reasoning="Hm. "), 75), delta("stop", content="Hi")]
    assert trickle("openai", pieces, 1)(HELLO, on_text=lambda text: False) == "Hi"


def test_claude_may_think_and_write_a_call_for_longer_than_the_limit(trickle):
    def more(index, **fields):
        return event(type="content_block_delta", index=index, delta=fields)

    use = {"type": "tool_use", "id": "a", "name": "weather", "input": {}}
    pieces = [
        event(type="message_start", message={"usage": {"input_tokens": 7, "output_tokens": 1}}),
        event(type="content_block_start", content_block={"type": "thinking", "thinking": ""}),
        *repeat(more(0, type="thinking_delta", thinking="m"), 75),
        more(0, type="signature_delta", signature="signed"),
        event(type="content_block_start", content_block=use),
        *(more(1, type="input_json_delta", partial_json=part) for part in ('{"city"', ': "Oslo"}')),
        event(type="message_delta", delta={"stop_reason": "tool_use"}, usage={"output_tokens": 9}),
    ]
    schema = {"name": "weather", "description": "", "parameters": {}}
    reply = trickle("anthropic", pieces, 1)(HELLO, [schema], lambda text: False)
    assert reply.message["blocks"] == [
        {"type": "thinking", "thinking": "m" * 75, "signature": "signed"},
        use | {"input": {"city": "Oslo"}},
    ]
    assert reply.tool_calls[0]["function"] == {"name": "weather", "arguments": '{"city": "Oslo"}'}
    assert (reply.prompt_tokens, reply.completion_tokens) == (7, 9)

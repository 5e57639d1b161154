"""Reading a streamed chat completion, which comes as server-sent events.

    data: {"choices": [{"delta": {"content": "Final Answer: 4"}}]}

    data: {"choices": [{"delta": {"content": "217"}, "finish_reason": "stop"}]}

    data: [DONE]

The SDK can read these too, but it throws the connection away after each reply.
"""

from collections.abc import Iterable, Iterator

import httpx2

from reactloop.base.messages import Reply
from reactloop.base.text import encodable, json_or_text
from reactloop.models.hosted import completions, connections, deltas
from reactloop.models.hosted.completions import Json
from reactloop.models.hosted.faults import UnfinishedReply, error_in_body
from reactloop.models.protocol import OnText, stopped_reply

DONE = "[DONE]"


class NoFinishReason(UnfinishedReply):
    """A stream reached [DONE] but named no finish reason. Some servers never name one."""


class StreamedReply:
    """A reply that is arriving, chunk by chunk."""

    def __init__(self, request: Json) -> None:
        self.request = request
        self.message: Json = {"content": "", "tool_calls": []}
        self.finish_reason: str | None = None
        self.usage: Json | None = None
        self.timings: Json | None = None  # llama.cpp's count of the tokens so far

    @property
    def text(self) -> str:
        """Return the text so far."""
        return encodable(self.message["content"])

    def add(self, chunk: Json) -> None:
        """Take in the next chunk of the stream."""
        self.usage = chunk.get("usage") or self.usage
        self.timings = chunk.get("timings")
        for choice in chunk.get("choices") or []:
            if choice.get("error"):
                raise error_in_body(choice["error"])
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            deltas.add_delta(self.message, choice.get("delta") or {})

    def stopped(self) -> Reply:
        """Return the reply so far, for a model that we have stopped."""
        if not self.timings:
            return stopped_reply(self.text, self.request["messages"])
        prompt_tokens = self.timings["cache_n"] + self.timings["prompt_n"]
        return Reply(self.text, prompt_tokens, self.timings["predicted_n"], stopped=True)

    def finished(self) -> Reply:
        """Return the whole reply, as if it had not been streamed."""
        message = self.message | {"tool_calls": deltas.whole_calls(self.message["tool_calls"])}
        choice = {"message": message, "finish_reason": self.finish_reason}
        return completions.reply_in({"choices": [choice], "usage": self.usage}, self.request)


def read_reply(response: httpx2.Response, request: Json, on_text: OnText | None) -> Reply:
    """Return the reply in a stream, and show it to `on_text` as it grows. Close the response.

    A reply counts only if the server named its finish reason, or if `on_text` stopped it.
    """
    reply = StreamedReply(request)
    blocks = response.iter_bytes()
    reached_done = False
    try:
        for data in events_in(blocks):
            if data.startswith(DONE):
                reached_done = True
                break
            chunk = chunk_in(data)
            reply.add(chunk)
            wants_stop = on_text and chunk.get("choices") and on_text(reply.text)
            if wants_stop and not reply.finish_reason:
                return reply.stopped()
    except (httpx2.TransportError, UnfinishedReply):
        if not reply.finish_reason:  # after the finish reason, only the token counts are lost
            raise
    finally:
        if reached_done:
            connections.drain_and_close(response, blocks)
        else:
            response.close()  # this makes the server stop writing

    if reply.finish_reason:
        return reply.finished()
    if reached_done:
        raise NoFinishReason("the stream named no finish reason")
    raise UnfinishedReply("the streamed reply broke off")


def chunk_in(data: str) -> Json:
    """Return the chunk in an event's data. If it holds an error, raise that error."""
    chunk = json_or_text(data)
    if not isinstance(chunk, dict):
        raise UnfinishedReply("the streamed reply broke off in the middle of a chunk")
    if chunk.get("error"):
        raise error_in_body(chunk["error"])
    return chunk


def events_in(blocks: Iterable[bytes]) -> Iterator[str]:
    """Yield the data of each event. An empty line ends an event, and other fields are ignored."""
    data_lines: list[str] = []
    for line in lines_in(blocks):
        if line.startswith("data:") and line != "data:":
            data_lines.append(line.removeprefix("data:").lstrip())
        elif not line and data_lines:
            yield "\n".join(data_lines)
            data_lines = []
    if data_lines:
        yield "\n".join(data_lines)


def lines_in(blocks: Iterable[bytes]) -> Iterator[str]:
    """Yield the lines in blocks of bytes, which may end anywhere, even inside a character.

    The response's own `iter_lines` would also split at U+2028, which a reply may contain.
    """
    line = bytearray()
    for block in blocks:
        *line_ends, unfinished = block.split(b"\n")
        for line_end in line_ends:
            yield (line + line_end).decode("utf-8-sig", "replace").rstrip()
            line.clear()
        line += unfinished
    yield line.decode("utf-8-sig", "replace").rstrip()

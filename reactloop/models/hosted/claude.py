"""Claude, through the `anthropic` SDK."""

import json
from functools import lru_cache
from typing import Any

import anthropic

from reactloop.base import settings
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.text import encodable, json_or_text
from reactloop.models.hosted import claude_messages, connections, faults
from reactloop.models.protocol import Model, OnText, stopped_reply
from reactloop.models.providers import Provider

MAX_REPLY_TOKENS = 8192  # its thinking counts too


@lru_cache(maxsize=4)
def connect(url: str, key: str, seconds: float) -> anthropic.Anthropic:
    """Return the client for a server. It is made once, so that all runs share its connections."""
    return anthropic.Anthropic(
        base_url=url,
        api_key=key,
        max_retries=0,  # the SDK's own retries are silent
        timeout=anthropic.Timeout(seconds, connect=connections.CONNECT_SECONDS),
        http_client=connections.http_client(anthropic, url),
    )


class ClaudeModel(Model):
    """A model behind Anthropic's Messages API."""

    native_tools = True

    def __init__(self, provider: Provider, url: str, key: str, model: str) -> None:
        self.provider = provider
        self.model = model
        self.name = f"anthropic:{model}"
        self.address = url
        self.client = connect(url, key, settings.number("REACT_MODEL_TIMEOUT", provider.seconds))

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        """Return Claude's reply. It is streamed if there is an `on_text` to show it to."""
        body: dict[str, Any] = {"model": self.model, "max_tokens": MAX_REPLY_TOKENS}
        system_texts = [message["content"] for message in messages if message["role"] == "system"]
        if system_texts:
            body["system"] = "\n\n".join(system_texts)
        if schemas:
            body["tools"] = [claude_messages.tool_of(schema) for schema in schemas]
        body["messages"], digest = claude_messages.turns_of(messages, body)

        request = ClaudeRequest(self.client, body, messages, on_text)
        reply = faults.with_retries(request.send, self.provider, self.model)
        if reply.message:
            reply.message["after"] = digest
        return reply

    def for_openai(self) -> tuple[str, str, str]:
        """Return the address of Anthropic's OpenAI-compatible API, the key and the model's name."""
        return f"{self.address.rstrip('/')}/v1", str(self.client.api_key), self.model


class ClaudeRequest:
    """One request for a reply, through all the attempts that it takes."""

    def __init__(
        self,
        client: anthropic.Anthropic,
        body: dict[str, Any],
        messages: list[Message],
        on_text: OnText | None,
    ) -> None:
        self.client = client
        self.body = body
        self.messages = messages
        self.on_text = on_text
        self.has_streamed = False

    def send(self) -> Reply:
        """Send the request once. After a stream that broke, the next attempt is not streamed."""
        if not self.on_text or self.has_streamed:
            return claude_messages.reply_in(self.client.messages.create(**self.body))
        try:
            return self.stream(self.on_text)
        except anthropic.APIStatusError as error:
            if error.status_code != 200:
                raise
            # The error came in the middle of the stream: {"type": "error", "error": {...}}
            details = error.body.get("error") if isinstance(error.body, dict) else None
            raise faults.error_in_body(details or error.body) from None

    def stream(self, on_text: OnText) -> Reply:
        """Return a streamed reply, and show it to `on_text` as it grows."""
        with self.client.messages.stream(**self.body) as stream:
            if "event-stream" not in stream.response.headers.get("content-type", "event-stream"):
                whole = json_or_text(stream.response.read().decode("utf-8", "replace"))
                if isinstance(whole, dict):  # this server cannot stream
                    whole = anthropic.types.Message.construct(**whole)
                return claude_messages.reply_in(whole)

            self.has_streamed = True
            text = ""
            stop_reason = None
            try:
                for event in stream:
                    if event.type == "message_delta":
                        stop_reason = event.delta.stop_reason or stop_reason
                    elif event.type == "text":
                        text += event.text
                        if on_text(encodable(text)):
                            return stopped_reply(encodable(text), self.messages)
            except json.JSONDecodeError:
                raise faults.UnfinishedReply("an event of the stream is not whole") from None
            # If a stream ends early, the SDK offers what has come as if it were the whole message.
            if not stop_reason:
                raise faults.UnfinishedReply("the streamed reply broke off")
            return claude_messages.reply_in(stream.get_final_message())

"""A model on any server that speaks OpenAI's API.

A request passes through three layers: `faults.with_retries` repeats it after a transient error,
`send` changes the parameters that the server refuses, and `send_once` sends it.
"""

from collections import defaultdict
from contextlib import closing

import openai

from reactloop.base import settings
from reactloop.base.errors import ContextOverflow, InputError, ModelError, ToolsRefused
from reactloop.base.messages import Message, Reply, Schema, estimated_tokens
from reactloop.base.notes import note
from reactloop.models.hosted import completions, faults, parameters
from reactloop.models.hosted.connection import Connection, Json
from reactloop.models.protocol import PROMPT_HEADER, Model, OnText
from reactloop.models.providers import Provider

# With this, llama.cpp counts the tokens in every chunk, so also those of a reply that we stop.
RUNNING_COUNTS = {"timings_per_token": True}
USABLE_CONTEXT = 0.78  # the rest is for the reply, and for the error in our estimate of tokens
# The server could not parse a call that its own model wrote.
REJECTED_CALL = (
    "tool_use_failed|output_parse_failed"  # Groq
    "|Groq: (Parsing failed|Tool choice is none|tool call validation failed"  # through OpenRouter
    "|Failed to parse tool call|Failed to call a function)"
    "|error parsing tool call"  # Ollama
    "|model produced output that does not match"  # llama.cpp
)

# The changes to a request that each server has asked for, by its address and the model's name.
learned_changes: dict[tuple[str, str], Json] = defaultdict(dict)


class CompatibleModel(Model):
    """A model behind OpenAI's chat completions API, whoever serves it."""

    def __init__(
        self, provider: Provider, url: str, key: str, model: str, temperature: float
    ) -> None:
        self.provider = provider
        self.address = url
        self.temperature = temperature
        self.reply_tokens = int(settings.number("REACT_REPLY_TOKENS", provider.reply_tokens))
        self.connection = Connection(openai, provider, url, key)
        self.model = model or faults.with_retries(self.first_model, provider, "(default)")
        self.name = f"{provider.name}:{self.model}"
        self.changes = learned_changes[url, self.model]
        self.native_tools = "tools" not in self.changes
        self.prompt: list[Message] = []
        if provider.silent_context:
            self.observation_chars = 2000

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        """Return the server's reply. It is streamed if there is an `on_text` to show it to."""
        if isinstance(messages, str):
            raise InputError('A model takes a list, such as [{"role": "user", "content": "Hi"}].')
        if self.provider.silent_context:
            self.check_size([*messages, {"content": str(schemas)}])
        # No stop word is sent: it can fire inside a think block, and it would hide from the
        # student that the model invents Observations. `on_text` sees one begin, and stops it.
        request: Json = {
            "model": self.model,
            "messages": messages,
            "temperature": self.temperature,
            "max_tokens": self.reply_tokens,
        }
        if schemas:
            request["tools"] = [{"type": "function", "function": schema} for schema in schemas]
            if self.provider.name == "deepseek":
                request |= parameters.NO_THINKING
        if on_text:
            request |= {"stream": True, "stream_options": {"include_usage": True}}
        if self.provider.name in ("local", "llamacpp"):
            request |= RUNNING_COUNTS
        parameters.change(request, dict(self.changes))  # a copy, since other threads add to it
        return faults.with_retries(lambda: self.send(request, on_text), self.provider, self.model)

    def send(self, request: Json, on_text: OnText | None) -> Reply:
        """Return the reply. While the server refuses a parameter, change it and send again."""
        while True:
            try:
                return self.send_once(request, on_text)
            except (openai.APIError, faults.BadResponse) as error:
                if faults.says(error, REJECTED_CALL):
                    return completions.salvage_call(error.body, request)
                lasting = parameters.lasting_changes(error, request)
                changes = lasting or parameters.changes_for_once(error, request)
                if not changes:
                    raise
            note("parameter", f"the server refused the request; now sending {changes}")
            self.changes.update(lasting)
            parameters.change(request, changes)
            if "tools" in changes:
                self.native_tools = False
                raise ToolsRefused(f"{self.name} takes no native tools. Run again.")

    def send_once(self, request: Json, on_text: OnText | None) -> Reply:
        """Send a request, and read the response, whether it is streamed or not."""
        headers = self.headers_for(request["messages"])
        wants_stream = "stream" in request
        with closing(self.connection.post("/chat/completions", request, headers)) as incoming:
            if not incoming.is_stream:
                return completions.reply_in(incoming.whole(), request)
            if incoming.is_from_llama_cpp:
                self.changes.update(RUNNING_COUNTS)
            # If this stream breaks, the next attempt is not streamed. It then gets the server's
            # real error, which Ollama leaves out of a stream.
            parameters.change(request, parameters.NO_STREAM)
            reply = completions.streamed_reply(incoming, request, on_text)
        if reply is not None:
            return reply
        if not (incoming.reached_done and wants_stream):
            raise faults.UnfinishedReply("the streamed reply broke off")
        note("parameter", "the stream gave no clear reply; now asking without a stream")
        reply = self.send_once(request, on_text)
        self.changes.update(parameters.NO_STREAM)  # or each reply would be paid for twice
        return reply

    def prepare(self, prompt: list[Message]) -> None:
        """Remember the prompt, so that a request can tell `reactloop serve` where it ends."""
        self.prompt = prompt

    def headers_for(self, messages: list[Message]) -> dict[str, str]:
        """Return the extra headers for a request. A provider's own service gets none."""
        prompt = self.prompt  # read once, since a run in another thread may change it
        is_own_service = self.provider.needs_key and self.address == self.provider.url
        if is_own_service or not prompt or messages[: len(prompt)] != prompt:
            return {}
        return {PROMPT_HEADER: str(len(prompt))}

    def for_openai(self) -> tuple[str, str, str]:
        """Return the server's address, the key and the model's name."""
        return self.address, self.connection.key, self.model

    def first_model(self) -> str:
        """Return the first model that the server lists. A model for embeddings comes last."""
        listed = self.connection.client.get("/models", cast_to=object, options={"timeout": 10})
        if not isinstance(listed, dict) or not listed.get("data"):
            name = self.provider.name
            raise ModelError(f"{name} lists no model. Load one, and set REACT_MODEL={name}:NAME.")
        names = [str(model["id"]) for model in listed["data"]]
        return min(names, key=lambda name: "embed" in name.lower())

    def check_size(self, messages: list[Message]) -> None:
        """Raise ContextOverflow if the messages seem too long for the server's context.

        Ollama would give no error. It would drop the oldest messages, and so the question.
        """
        setting = f"{self.provider.name.upper()}_CONTEXT_LENGTH"
        context_tokens = settings.number(setting, self.provider.silent_context)
        if estimated_tokens(messages) > USABLE_CONTEXT * context_tokens:
            problem = (
                f"The conversation is too long for a context of {context_tokens:g} tokens. "
                f"Raise {setting}, both on the server and here."
            )
            raise ContextOverflow(settings.with_origins(problem))

"""A model on any server that speaks OpenAI's API.

A request passes through three layers: `faults.with_retries` repeats it after a transient error,
`ChatRequest.send` changes the parameters that the server refuses, and `ChatRequest.post` sends it.
"""

import json
import re
from contextlib import closing
from functools import lru_cache

import httpx2
import openai

from reactloop.base import settings
from reactloop.base.errors import ContextOverflow, InputError, ModelError, ToolsRefused
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.notes import note
from reactloop.base.text import json_or_text
from reactloop.models.hosted import completions, connections, faults, parameters, streams
from reactloop.models.hosted.completions import Json
from reactloop.models.hosted.parameters import Changes
from reactloop.models.protocol import PROMPT_HEADER, Model, OnText
from reactloop.models.providers import Provider

# With this, llama.cpp counts the tokens in every chunk, so also those of a reply that we stop.
RUNNING_COUNTS = {"timings_per_token": True}
# These estimate whether a request fits a context that would overflow with no error.
BYTES_PER_TOKEN = 3.5
TOKENS_FOR_REPLY = 300
IMAGE_DATA = re.compile(r'"data:image/[^"]*')


@lru_cache(maxsize=16)
def connect(url: str, key: str, is_openai: bool) -> openai.OpenAI:
    """Return the client for a server. It is made once, so that all runs share its connections."""
    client = openai.OpenAI(
        base_url=url,
        api_key=key,
        max_retries=0,  # the SDK's own retries are silent, and they also retry a spent quota
        http_client=connections.http_client(openai, url),
    )
    if not is_openai:  # the SDK fills these from OPENAI_* variables, meant for OpenAI alone
        client.organization = None
        client.project = None
        client._custom_headers = {}
    return client


@lru_cache(maxsize=64)
def learned_changes(url: str, model: str) -> Changes:
    """Return the changes that a model's server has asked for. The process shares one dict."""
    return {}


class CompatibleModel(Model):
    """A model behind OpenAI's chat completions API, whoever serves it."""

    def __init__(
        self, provider: Provider, url: str, key: str, model: str, temperature: float
    ) -> None:
        self.provider = provider
        self.address = url
        self.temperature = temperature
        self.reply_tokens = int(settings.number("REACT_REPLY_TOKENS", provider.reply_tokens))
        self.client = connect(url, key, provider.name == "openai")
        seconds = settings.number("REACT_MODEL_TIMEOUT", provider.seconds)
        self.timeout = openai.Timeout(seconds, connect=connections.CONNECT_SECONDS)
        self.model = model or faults.with_retries(self.first_model, provider, "(default)")
        self.name = f"{provider.name}:{self.model}"
        self.changes = learned_changes(url, self.model)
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
        # No stop word is sent: it can fire inside a think block, and it would hide from the
        # student that the model invents Observations. `on_text` sees one begin, and stops it.
        body: Json = {
            "model": self.model,
            "messages": messages,
            "temperature": self.temperature,
            "max_tokens": self.reply_tokens,
        }
        if schemas:
            body["tools"] = [{"type": "function", "function": schema} for schema in schemas]
            if self.provider.name == "deepseek":
                body |= parameters.NO_THINKING
        if on_text:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if self.provider.name in ("local", "llamacpp"):
            body |= RUNNING_COUNTS
        if self.provider.silent_context:
            self.check_size(body)
        request = ChatRequest(self, body, on_text)
        return faults.with_retries(request.send, self.provider, self.model)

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
        return self.address, self.client.api_key, self.model

    def first_model(self) -> str:
        """Return the first model that the server lists. A model for embeddings comes last."""
        listed = self.client.get("/models", cast_to=object, options={"timeout": 10})
        if not isinstance(listed, dict) or not listed.get("data"):
            name = self.provider.name
            raise ModelError(f"{name} lists no model. Load one, and set REACT_MODEL={name}:NAME.")
        names = [str(model["id"]) for model in listed["data"]]
        chat_models = [name for name in names if "embed" not in name.lower()]
        return (chat_models or names)[0]

    def check_size(self, body: Json) -> None:
        """Raise ContextOverflow if a request seems too long for the server's context.

        Ollama would give no error. It would drop the oldest messages, and so the question.
        """
        setting = f"{self.provider.name.upper()}_CONTEXT_LENGTH"
        context_tokens = settings.number(setting, self.provider.silent_context)
        text = IMAGE_DATA.sub("", json.dumps(body, ensure_ascii=False))
        if len(text.encode()) / BYTES_PER_TOKEN > context_tokens - TOKENS_FOR_REPLY:
            raise ContextOverflow(
                f"The conversation is too long for a context of {context_tokens:g} tokens. "
                f"Raise {setting}, both on the server and here."
            )


class ChatRequest:
    """One request for a reply, through all the attempts that it takes."""

    def __init__(self, model: CompatibleModel, body: Json, on_text: OnText | None) -> None:
        self.model = model
        self.body = body
        self.on_text = on_text
        self.own_changes: Changes = {}  # for this request alone; `model.changes` are for all

    def send(self) -> Reply:
        """Return the reply. While the server refuses a parameter, change it and send again."""
        while True:
            body = parameters.with_changes(self.body, self.model.changes | self.own_changes)
            try:
                return self.post(body)
            except streams.NoFinishReason:
                if not body.get("stream"):
                    raise
                note("parameter", "the stream named no finish reason; now asking without a stream")
                reply = self.send()
                self.model.changes.update(parameters.NO_STREAM)  # or each reply is paid for twice
                return reply
            except (openai.APIError, faults.BadResponse) as error:
                if faults.REJECTED_CALL.search(faults.words_of(error)):
                    return completions.salvage_call(error.body, body)
                if not self.shorten_reply(error, body) and not self.change_parameter(error, body):
                    raise

    def shorten_reply(self, error: Exception, body: Json) -> bool:
        """Ask for a shorter reply if the account's limits need that. Return whether they did."""
        tokens = parameters.affordable_tokens(error, body)
        if tokens:
            note("parameter", f"the account allows only {tokens} tokens to reply in")
            self.model.changes["max_tokens"] = tokens
            self.own_changes.pop("max_tokens", None)
            return True
        tokens = parameters.tokens_within_plan(error, body)
        if tokens:
            note("parameter", f"the plan's limit leaves {tokens} tokens to reply in")
            self.own_changes["max_tokens"] = tokens
            return True
        return False

    def change_parameter(self, error: Exception, body: Json) -> bool:
        """Change a parameter that the server has refused. Return whether there was one."""
        if not isinstance(error, openai.APIError):
            return False
        changes = parameters.changes_for(error, body)
        if not changes:
            return False
        note("parameter", f"the server refused the request; now sending {changes}")
        self.model.changes.update(changes)
        for name in changes:
            self.own_changes.pop(name, None)
        if "tools" in changes:
            self.model.native_tools = False
            raise ToolsRefused(f"{self.model.name} takes no native tools. Run again.") from None
        return True

    def post(self, body: Json) -> Reply:
        """Send a body once, and read the response, whether it is streamed or not."""
        # The SDK is given a whole address and ready bytes, and it returns the plain response.
        # Its own conversions are slow, and servers stray from its classes.
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        response = self.model.client.post(
            f"{self.model.address.rstrip('/')}/chat/completions",
            content=content.encode(),
            cast_to=httpx2.Response,
            stream=True,
            options={
                "timeout": self.model.timeout,
                "headers": self.model.headers_for(body["messages"]),
            },
        )
        expected_type = "text/event-stream" if body.get("stream") else "application/json"
        if "event-stream" not in response.headers.get("content-type", expected_type):
            with closing(response):
                text = response.read().decode("utf-8-sig", "replace")
            return completions.reply_in(json_or_text(text), body)

        if response.headers.get("server") == "llama.cpp":
            self.model.changes.update(RUNNING_COUNTS)
        # If this stream breaks, the next attempt is not streamed. It then gets the server's real
        # error, which Ollama leaves out of a stream.
        self.own_changes |= parameters.NO_STREAM
        return streams.read_reply(response, body, self.on_text)
